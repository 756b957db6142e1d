#include "config/edit.h"

#include "base/file.h"
#include "base/lock.h"
#include "base/path.h"
#include "config/config.h"
#include "config/scopes.h"
#include "doc/yaml.h"

typedef struct {
    const char *path;
    Str before, text;
} Draft;

typedef struct {
    Arena *arena;
    const Layout *layout;
    Map drafts; /* path to Draft */
    Err *err;
} Revision;

static bool open_draft(Revision *revision, const char *path, Draft **out)
{
    if ((*out = map_get(&revision->drafts, path)))
        return true;
    Draft *draft = *out = arena_make(revision->arena, Draft);
    *draft = (Draft){.path = path, .before = str_of("")};
    map_put(revision->arena, &revision->drafts, path, draft);
    bool ok = !file_exists(path) || file_read(revision->arena, path, &draft->before, revision->err);
    draft->text = draft->before;
    return ok;
}

static bool read_draft(Revision *revision, const Draft *draft, Doc **out)
{
    return yaml_read_text(revision->arena, draft->text, draft->path, out, revision->err);
}

static bool choose_draft(Revision *revision, Strs keys, Draft **out)
{
    Arena *arena = revision->arena;
    const char *dir = revision->layout->config_dir;
    Doc *doc;
    if (!open_draft(revision, path_join(arena, dir, "config.yaml"), out) ||
        !read_draft(revision, *out, &doc))
        return false;
    const Doc *held = scopes_merge(arena, (Docs){.items = &doc, .len = 1});
    vec_each (key, &keys)
        held = doc_get(held, *key);
    const char *section = path_join(arena, dir, str_fmt(arena, "%s.yaml", keys.items[0]));
    return held || !file_exists(section) || open_draft(revision, section, out);
}

static bool loads(Revision *revision, const char *path, Str text, Err *err)
{
    Doc *doc;
    Config config;
    return yaml_read_text(revision->arena, text, path, &doc, err) &&
           config_from_scopes(revision->arena, revision->layout, (Docs){.items = &doc, .len = 1},
                              NULL, &config, err);
}

static bool apply(Revision *revision, const YamlEdit *edit, Draft **out)
{
    Err *err = revision->err;
    if (!choose_draft(revision, edit->keys, out))
        return false;
    Draft *draft = *out;
    if (!yaml_edit(revision->arena, draft->text, draft->path, edit, &draft->text, err))
        return false;
    /* Taking something out is always allowed, since it may be what mends the file. */
    if (edit->action == YAML_REMOVE || loads(revision, draft->path, draft->text, err))
        return true;
    /* A fault that the edit brought in has no place in the file. */
    if (loads(revision, draft->path, draft->before, err))
        err->loc = (Loc){0};
    return false;
}

static bool save(Revision *revision, ConfigEdited *out)
{
    map_each (entry, &revision->drafts) {
        const Draft *draft = entry->value;
        if (str_eq(draft->text.ptr, draft->before.ptr))
            continue;
        /* People link their config to a repository of dotfiles. */
        const char *real = file_real_path(revision->arena, draft->path);
        if (!file_replace(real ? real : draft->path, draft->text, true, revision->err))
            return false;
        out->changed = true;
    }
    return true;
}

bool config_edit(Arena *arena, const Layout *layout, YamlEdits edits, ConfigEdited *out, Err *err)
{
    Revision revision = {.arena = arena, .layout = layout, .err = err};
    ConfigEdited result = {0};
    const char *dir = layout->config_dir;
    LockFile *locks = lock_file_new(arena, path_join(arena, dir, ".config.lock"), NULL);
    bool ok = dir_make(dir, err) && lock_wait(locks, "config", err);
    for (size_t i = 0; ok && i < edits.len; i++) {
        Draft *draft = NULL;
        ok = apply(&revision, &edits.items[i], &draft);
        result.file = ok ? draft->path : NULL;
    }
    ok = ok && save(&revision, &result);
    lock_file_close(locks);
    if (out)
        *out = result;
    return ok;
}

static bool edit_one(Arena *arena, const Layout *layout, YamlEdit edit, ConfigEdited *out, Err *err)
{
    return config_edit(arena, layout, (YamlEdits){.items = &edit, .len = 1}, out, err);
}

bool config_set(Arena *arena, const Layout *layout, Strs keys, const char *text, ConfigEdited *out,
                Err *err)
{
    return edit_one(arena, layout, (YamlEdit){YAML_SET, keys, doc_new_text(arena, text)}, out, err);
}

bool config_append(Arena *arena, const Layout *layout, Strs keys, const char *text,
                   ConfigEdited *out, Err *err)
{
    return edit_one(arena, layout, (YamlEdit){YAML_APPEND, keys, doc_new_text(arena, text)}, out,
                    err);
}

bool config_remove(Arena *arena, const Layout *layout, Strs keys, ConfigEdited *out, Err *err)
{
    return edit_one(arena, layout, (YamlEdit){YAML_REMOVE, keys, NULL}, out, err);
}
