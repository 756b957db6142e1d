#include "store/holds.h"

#include "base/file.h"
#include "base/path.h"
#include "base/sha256.h"
#include "doc/json.h"
#include "store/internal.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#define HOLD_START "hold-"
#define HOLD_END ".json"

static const char *path_of(const Store *store, const char *holder)
{
    return str_fmt(store->arena, "%s/" HOLD_START "%s" HOLD_END, store->state_dir,
                   sha256_hex(store->arena, str_of(holder)));
}

bool holds_probe(const Store *store, const char *holder, bool *out, Err *err)
{
    return file_probe(path_of(store, holder), out, err);
}

static const char *twin_of(Arena *arena, const char *hold)
{
    return str_fmt(arena, "%s.token", hold);
}

/* Makes a hard link to a new token, so that the hold of a holder's earlier place ends. Across file
 * systems there can be no link, and the hold goes by the holder's path alone. */
static bool link_token(Arena *arena, const char *token, const char *twin, Err *err)
{
    struct stat a, b;
    bool is_linked =
        stat(token, &a) == 0 && stat(twin, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
    if (is_linked)
        return true;
    const char *fresh = file_temp_name(arena, file_sweep_temps_beside(twin));
    if (!file_replace(token, str_of(""), true, err))
        return false;
    if (link(token, fresh) != 0)
        return errno == EXDEV || errno == EPERM || errno == EOPNOTSUPP ||
               err_system(err, "cannot create %s", twin);
    if (rename(fresh, twin) == 0)
        return file_sync(path_dir(arena, twin), err);
    err_record_errno(err, "cannot create %s", twin);
    unlink(fresh);
    return false;
}

void holds_note_age(Arena *arena, Map *ages, const char *hash, long age)
{
    const long *known = map_get(ages, hash);
    if (!known || *known > age)
        map_put(arena, ages, hash, arena_copy(arena, &age, sizeof age));
}

static void write_retired(JsonWriter *json, const Hold *hold)
{
    Map is_used = {0};
    vec_each (node, &hold->nodes)
        map_put(json->buf.arena, &is_used, (*node)->hash, *node);
    json_begin_map(json, "retired");
    map_each (entry, &hold->retired)
        if (!map_get(&is_used, entry->key))
            json_long(json, entry->key, *(const long *)entry->value);
    json_end_map(json);
}

bool holds_set(Store *store, const Hold *hold, Err *err)
{
    Arena *arena = store->arena;
    const char *holder = hold->holder;
    const char *path = path_of(store, holder);
    Strs hashes = {0};
    vec_each (node, &hold->nodes) {
        const Store *found_in;
        if (!store_find_holder(store, *node, &found_in, err))
            return false;
        if (!(*node)->external && found_in == store)
            vec_push(arena, &hashes, (*node)->hash);
    }
    /* A store that was never written to has nothing to protect. */
    if (!hashes.len && (!hold->retired.entries.len || file_is_absent(store->state_dir)))
        return file_remove(twin_of(arena, path), err) && file_remove(path, err);
    JsonWriter json = {.buf = {.arena = arena}};
    json_begin_map(&json, NULL);
    json_string(&json, "holder", holder);
    json_strings(&json, "hashes", hashes);
    if (hold->retired.entries.len)
        write_retired(&json, hold);
    json_end_map(&json);
    Str text = json_text(&json), old;
    Err absent = err_new(arena);
    mode_t mask = dir_umask(store->state_dir);
    bool ok = (file_read(arena, path, &old, &absent) && str_eq(old.ptr, text.ptr)) ||
              file_replace(path, text, true, err);
    ok = ok && (!hold->token || link_token(arena, hold->token, twin_of(arena, path), err));
    umask(mask);
    return ok;
}

static bool has_moved(Arena *arena, const char *hold, const char *holder)
{
    struct stat twin;
    return file_is_absent(path_dir(arena, holder)) && stat(twin_of(arena, hold), &twin) == 0 &&
           twin.st_nlink > 1;
}

static bool read_hold(Arena *arena, const char *path, Holds *out, Err *err)
{
    Doc *doc;
    Strs hashes = {0};
    if (!json_read_file(arena, path, &doc, err) ||
        !doc_strs(arena, doc_get(doc, "hashes"), "hashes", &hashes, err)) {
        if (err->system_error)
            return err_forgive_absence(err);
        return err_hint(err, "remove %s; installing its environment writes it again", path);
    }
    /* A holder in another user's directory may be unreadable and still exist. */
    const char *holder = doc_get_text(doc, "holder");
    if (!holder || (file_is_absent(holder) && !has_moved(arena, path, holder)))
        return true;
    vec_each (hash, &hashes)
        map_put(arena, &out->used, *hash, holder);
    const Doc *retired = doc_get(doc, "retired");
    for (size_t i = 0; retired && i < retired->entries.len; i++) {
        const DocEntry *entry = &retired->entries.items[i];
        long age = 0;
        if (!doc_long(entry->value, "an age", &age, err))
            return err_hint(err, "remove %s; installing its environment writes it again", path);
        holds_note_age(arena, &out->retired, entry->key, age);
    }
    return true;
}

bool holds_read(Store *store, Holds *out, Err *err)
{
    Arena *arena = store->arena;
    Strs names;
    *out = (Holds){0};
    if (!dir_list(arena, store->state_dir, &names, err))
        return err_forgive_absence(err);
    vec_each (name, &names)
        if (str_starts(*name, HOLD_START) && str_ends(*name, HOLD_END) &&
            !read_hold(arena, path_join(arena, store->state_dir, *name), out, err))
            return false;
    return true;
}

const long *holds_retired_age(const Holds *holds, const char *hash)
{
    return map_get(&holds->used, hash) ? NULL : map_get(&holds->retired, hash);
}
