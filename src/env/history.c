#include "env/history.h"

#include "base/file.h"
#include "base/path.h"
#include "base/redact.h"
#include "doc/json.h"
#include "store/sharing.h"

#include <stdio.h>

enum { HISTORY_FORMAT = 1 };
#define GENERATION_NAME "generation.json"

static const char *history_dir(const Env *env)
{
    return path_join(env->workspace->arena, env->manifest.dir, ENV_STATE_NAME "/history");
}

static const char *generation_dir(const Env *env, long number)
{
    return str_fmt(env->workspace->arena, "%s/%ld", history_dir(env), number);
}

const char *history_path(const Env *env, long number, const char *name)
{
    return path_join(env->workspace->arena, generation_dir(env, number), name);
}

static const char *state_path(const Env *env, HistorySlot slot)
{
    return path_join(env->workspace->arena, history_dir(env),
                     slot == HISTORY_PENDING ? "pending.json" : "state.json");
}

bool history_may_be_pending(const Env *env)
{
    return file_may_exist(state_path(env, HISTORY_PENDING));
}

/* Leaves `*out` NULL if the file is absent. */
static bool read_file(const Env *env, const char *path, Doc **out, Err *err)
{
    long format = 0;
    if (!json_read_file(env->workspace->arena, path, out, err)) {
        *out = NULL;
        return err_forgive_absence(err);
    }
    if (!doc_long(doc_get(*out, "format"), "format", &format, err))
        return false;
    if (format < 1)
        return err_at(err, (*out)->loc, "this is not a record of an environment's history");
    if (format == HISTORY_FORMAT)
        return true;
    err_record(err, ERR_FAILED, (Loc){0},
               "%s has format %ld, but this hpcpkg supports only up to %d", path, format,
               HISTORY_FORMAT);
    return err_hint(err, "use a newer hpcpkg; the history was left untouched");
}

static bool hint_at_removal(const char *path, const char *loss, Err *err)
{
    return !err->system_error && !err->hint &&
           err_hint(err, "restore it, or remove %s, which forgets %s", path, loss);
}

bool history_read_state(const Env *env, HistorySlot slot, HistoryState *out, Err *err)
{
    Doc *doc;
    *out = (HistoryState){0};
    return (read_file(env, state_path(env, slot), &doc, err) &&
            doc_long(doc_get(doc, "current"), "current", &out->current, err) &&
            doc_long(doc_get(doc, "previous"), "previous", &out->previous, err) &&
            doc_long(doc_get(doc, "last"), "last", &out->last, err) &&
            doc_strs(env->workspace->arena, doc_get(doc, "undone"), "undone", &out->undone, err)) ||
           hint_at_removal(history_dir(env), "the generations and changes no package", err);
}

/* Everyone who may change the environment has to be able to add to its history. */
static bool share(const Env *env, const char *path, Err *err)
{
    Sharing sharing;
    return sharing_of_config(env->workspace->store, "all", &sharing, err) &&
           sharing_apply_own(sharing, path, err);
}

static bool make_directory(const Env *env, const char *path, Err *err)
{
    Sharing sharing;
    return workspace_need(env->workspace, NEED_STORE, err) &&
           sharing_of_config(env->workspace->store, "all", &sharing, err) &&
           sharing_make_missing(sharing, path, err) &&
           file_sync_parents(path, env->manifest.dir, err);
}

bool history_write_state(const Env *env, HistorySlot slot, const HistoryState *state, Err *err)
{
    JsonWriter json = {.buf = {.arena = env->workspace->arena}};
    json_begin_map(&json, NULL);
    json_long(&json, "format", HISTORY_FORMAT);
    json_long(&json, "current", state->current);
    json_long(&json, "previous", state->previous);
    json_long(&json, "last", state->last);
    json_strings(&json, "undone", state->undone);
    json_end_map(&json);
    return workspace_need(env->workspace, NEED_STORE, err) &&
           file_replace(state_path(env, slot), json_text(&json), true, err) &&
           share(env, state_path(env, slot), err);
}

bool history_settle(const Env *env, Err *err)
{
    const char *settled = state_path(env, HISTORY_SETTLED);
    if (rename(state_path(env, HISTORY_PENDING), settled) != 0)
        return err_system(err, "cannot write %s", settled);
    return file_sync(history_dir(env), err);
}

bool history_abandon(const Env *env, const HistoryState *settled, Err *err)
{
    return file_remove(state_path(env, HISTORY_PENDING), err) && file_sync(history_dir(env), err) &&
           file_remove(generation_dir(env, settled->last + 1), err);
}

static bool read_generation(Arena *arena, const Doc *doc, Generation *out, Err *err)
{
    const Doc *shown = doc_get(doc, "shown");
    if (!shown)
        return err_at(err, doc->loc, "this is not the record of a generation");
    vec_each (entry, &shown->entries) {
        Strs *hashes = arena_make(arena, Strs);
        if (!doc_strs(arena, entry->value, "shown", hashes, err))
            return false;
        map_put(arena, &out->shown, entry->key, hashes);
    }
    return doc_long(doc_get(doc, "parent"), "parent", &out->parent, err) &&
           doc_long(doc_get(doc, "installed_at"), "installed_at", &out->installed_at, err) &&
           doc_text(doc_get(doc, "cause"), "cause", &out->cause, err) &&
           doc_strs(arena, doc_get(doc, "packages"), "packages", &out->packages, err);
}

static int by_number(const void *a, const void *b)
{
    long left = ((const Generation *)a)->number, right = ((const Generation *)b)->number;
    return (left > right) - (left < right);
}

bool history_list(const Env *env, long last, Generations *out, Err *err)
{
    Arena *arena = env->workspace->arena;
    Strs names = {0};
    *out = (Generations){0};
    if (last && !dir_list(arena, history_dir(env), &names, err))
        return false;
    vec_each (name, &names) {
        Generation generation = {.cause = ""};
        Doc *doc;
        if (!str_to_long(*name, &generation.number) || generation.number > last)
            continue;
        if (!read_file(env, history_path(env, generation.number, GENERATION_NAME), &doc, err) ||
            (doc && !read_generation(arena, doc, &generation, err)))
            return hint_at_removal(generation_dir(env, generation.number), "that generation", err);
        if (doc)
            vec_push(arena, out, generation);
    }
    vec_sort(out, by_number);
    return true;
}

const Generation *history_find(Generations all, long number)
{
    vec_each (generation, &all)
        if (generation->number == number)
            return generation;
    return NULL;
}

bool history_read_lockfile(const Env *env, long number, Lockfile *out, Err *err)
{
    if (!lockfile_read(env->workspace->arena, history_path(env, number, ENV_LOCK_NAME), out, err)) {
        err->hint = NULL;
        return hint_at_removal(generation_dir(env, number), "that generation", err);
    }
    return true;
}

static bool copy_manifest(const Env *env, long number, Err *err)
{
    const char *copy = history_path(env, number, path_base(env->manifest.path));
    Str text;
    if (!file_read(env->workspace->arena, env->manifest.path, &text, err))
        return false;
    if (redact_adds_secret("", text.ptr))
        return file_replace_private(copy, text, true, err);
    return file_replace(copy, text, true, err) && share(env, copy, err);
}

bool history_add(const Env *env, const Generation *generation, const Lockfile *lockfile,
                 bool with_manifest, Err *err)
{
    JsonWriter json = {.buf = {.arena = env->workspace->arena}};
    json_begin_map(&json, NULL);
    json_long(&json, "format", HISTORY_FORMAT);
    json_long(&json, "parent", generation->parent);
    json_long(&json, "installed_at", generation->installed_at);
    json_string(&json, "cause", generation->cause);
    json_begin_map(&json, "shown");
    map_each (entry, &generation->shown)
        json_strings(&json, entry->key, *(const Strs *)entry->value);
    json_end_map(&json);
    json_strings(&json, "packages", generation->packages);
    json_end_map(&json);
    long number = generation->number;
    const char *lock = history_path(env, number, ENV_LOCK_NAME);
    const char *record = history_path(env, number, GENERATION_NAME);
    /* An interrupted command may have left a directory with this number. */
    return file_remove(generation_dir(env, number), err) &&
           make_directory(env, generation_dir(env, number), err) &&
           lockfile_write(env->workspace->arena, lock, lockfile, err) && share(env, lock, err) &&
           (!with_manifest || copy_manifest(env, number, err)) &&
           file_replace(record, json_text(&json), true, err) && share(env, record, err);
}
