#include "config/edit.h"

#include "base/file.h"
#include "base/lock.h"
#include "base/path.h"
#include "config/reader.h"
#include "config/scopes.h"
#include "config/secrets.h"
#include "doc/yaml.h"

typedef struct {
    const char *path;
    Str before, text;
    bool gains_secret;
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
    bool ok =
        !file_may_exist(path) || file_read(revision->arena, path, &draft->before, revision->err);
    draft->text = draft->before;
    return ok;
}

static bool is_section(Arena *arena, const char *key)
{
    return strs_contain(config_sections(arena), str_slice(arena, key, strcspn(key, ":")));
}

/* Finds the map of sections: the whole file, or what is below the top key of a manifest. */
static bool read_body(Revision *revision, const char *path, Str text, Doc **out, Err *err)
{
    if (!yaml_read_text(revision->arena, text, path, out, err))
        return false;
    Doc *below =
        revision->layout->manifest_key ? doc_get(*out, revision->layout->manifest_key) : NULL;
    *out = below ? below : *out;
    return true;
}

static bool read_held(Revision *revision, const Draft *draft, Strs keys, const Doc **out)
{
    Doc *body;
    if (!read_body(revision, draft->path, draft->text, &body, revision->err))
        return false;
    *out = scopes_merge(revision->arena, (Docs){.items = &body, .len = 1});
    vec_each (key, &keys)
        *out = doc_get(*out, *key);
    return true;
}

static bool choose_draft(Revision *revision, Strs keys, Draft **out)
{
    Arena *arena = revision->arena;
    const char *dir = revision->layout->config_dir;
    const Doc *held;
    if (revision->layout->manifest)
        return open_draft(revision, revision->layout->manifest, out);
    if (!open_draft(revision, path_join(arena, dir, "config.yaml"), out) ||
        !read_held(revision, *out, keys, &held))
        return false;
    const char *section = path_join(arena, dir, str_fmt(arena, "%s.yaml", keys.items[0]));
    return held || !file_may_exist(section) || open_draft(revision, section, out);
}

static bool loads(Revision *revision, const char *path, Str text, Config *config, Err *err)
{
    Arena *arena = revision->arena;
    Doc *body, *sections = doc_new(arena, DOC_MAP);
    if (!read_body(revision, path, text, &body, err))
        return false;
    vec_each (entry, &body->entries)
        if (!revision->layout->manifest || is_section(arena, entry->key))
            vec_push(arena, &sections->entries, *entry);
    if (revision->layout->manifest && !reader_unify(doc_get(body, "unify"), &config->unify, err))
        return false;
    return config_from_scopes(arena, revision->layout, (Docs){.items = &sections, .len = 1}, NULL,
                              config, err);
}

static size_t count_alike(ConfigFaults faults, const ConfigFault *wanted)
{
    size_t count = 0;
    vec_each (fault, &faults)
        count += str_eq(fault->package, wanted->package) &&
                 str_eq(fault->error.message, wanted->error.message);
    return count;
}

/* The file must load, and may keep the faults that it had, but may gain none. */
static bool check_draft(Revision *revision, const Draft *draft)
{
    Err *err = revision->err;
    Config before = {0}, after;
    Err earlier = err_new(err->arena);
    bool loaded = loads(revision, draft->path, draft->before, &before, &earlier);
    bool ok = loads(revision, draft->path, draft->text, &after, err);
    for (size_t i = 0; ok && i < after.faults.len; i++) {
        const ConfigFault *fault = &after.faults.items[i];
        ok = count_alike(after.faults, fault) <= count_alike(before.faults, fault) ||
             fault_raise(fault, err);
    }
    /* If the edit caused the error, its line number is not one of the file on disk. */
    if (!ok && loaded)
        err->loc = (Loc){0};
    else if (!ok)
        *err = earlier;
    return ok;
}

/* Rewrites the edit's keys to where they belong in a manifest. */
static bool fit_to_manifest(Revision *revision, const Draft *draft, YamlEdit *edit)
{
    Arena *arena = revision->arena;
    Strs keys = edit->keys;
    const Doc *short_form;
    if (edit->action != YAML_REMOVE && !is_section(arena, keys.items[0])) {
        (void)err_usage(revision->err, "config has no section '%s'", keys.items[0]);
        return str_nearest(keys.items[0], config_sections(arena))
                   ? err_suggest(revision->err, keys.items[0], config_sections(arena))
                   : err_hint(revision->err, "'hpcpkg config edit' opens the whole manifest");
    }
    if (!read_held(revision, draft, STRS("unify"), &short_form))
        return false;
    edit->keys = (Strs){0};
    if (revision->layout->manifest_key)
        vec_push(arena, &edit->keys, revision->layout->manifest_key);
    /* A manifest's own `unify` would hide the one under `concretizer`. */
    if (short_form && strs_equal(keys, STRS("concretizer", "unify")))
        vec_push(arena, &edit->keys, "unify");
    else
        vec_extend(arena, &edit->keys, &keys);
    return true;
}

static bool apply(Revision *revision, YamlEdit edit, Draft **out)
{
    Err *err = revision->err;
    if (!choose_draft(revision, edit.keys, out))
        return false;
    Draft *draft = *out;
    draft->gains_secret |= edit.action != YAML_REMOVE && edit.value &&
                           config_hide_secrets(revision->arena, edit.keys.items[edit.keys.len - 1],
                                               edit.value) != edit.value;
    if ((revision->layout->manifest && !fit_to_manifest(revision, draft, &edit)) ||
        !yaml_edit(revision->arena, draft->text, draft->path, &edit, &draft->text, err))
        return false;
    /* A removal is always allowed, since it may be what repairs a broken file. */
    return edit.action == YAML_REMOVE || check_draft(revision, draft);
}

static bool save(Revision *revision, ConfigEdited *out)
{
    map_each (entry, &revision->drafts) {
        const Draft *draft = entry->value;
        if (str_eq(draft->text.ptr, draft->before.ptr))
            continue;
        /* Write through a symbolic link, since people link their config to a dotfiles
         * repository. */
        const char *real = file_real_path(revision->arena, draft->path);
        const char *path = real ? real : draft->path;
        if (!(draft->gains_secret ? file_replace_private : file_replace)(path, draft->text, true,
                                                                         revision->err))
            return false;
        out->changed = true;
        out->made_private = draft->gains_secret ? path : out->made_private;
    }
    return true;
}

bool config_edit(Arena *arena, const Layout *layout, YamlEdits edits, ConfigEdited *out, Err *err)
{
    layout = layout_for_edits(arena, layout);
    Revision revision = {.arena = arena, .layout = layout, .err = err};
    const char *path = layout->manifest ? layout->manifest_lock
                                        : path_join(arena, layout->config_dir, ".config.lock");
    LockFile *locks = lock_file_new(arena, path, NULL);
    *out = (ConfigEdited){0};
    bool ok = dir_make(path_dir(arena, path), err) &&
              lock_wait(locks, layout->manifest ? MANIFEST_LOCK : "config", err);
    for (size_t i = 0; ok && i < edits.len; i++) {
        Draft *draft = NULL;
        ok = apply(&revision, edits.items[i], &draft);
        out->file = ok ? draft->path : NULL;
    }
    ok = ok && save(&revision, out);
    lock_file_close(locks);
    return ok;
}

bool config_edit_one(Arena *arena, const Layout *layout, YamlEdit edit, ConfigEdited *out, Err *err)
{
    return config_edit(arena, layout, (YamlEdits){.items = &edit, .len = 1}, out, err);
}

bool config_remove(Arena *arena, const Layout *layout, Strs keys, ConfigEdited *out, Err *err)
{
    return config_edit_one(arena, layout, (YamlEdit){YAML_REMOVE, keys, NULL}, out, err);
}

bool config_editable(Arena *arena, const Layout *layout, const char *section, const Doc **out,
                     Err *err)
{
    layout = layout_for_edits(arena, layout);
    Revision revision = {.arena = arena, .layout = layout, .err = err};
    Draft *draft;
    return choose_draft(&revision, STRS(section), &draft) &&
           read_held(&revision, draft, STRS(section), out);
}

const char *config_path_text(Arena *arena, const Layout *layout, const char *path)
{
    bool moves =
        layout_for_edits(arena, layout)->manifest && path_within(path, layout->environment);
    path += moves ? strlen(layout->environment) : 0;
    return str_fmt(arena, "%s%s", moves ? "$env" : "", str_replace(arena, path, "$", "$$"));
}

void config_report_privacy(const ConfigEdited *edited, const Notices *notices)
{
    if (edited->made_private)
        notice(notices, "Only you can read %s now, since it holds a secret", edited->made_private);
}
