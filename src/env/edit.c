#include "env/edit.h"

#include "base/file.h"
#include "base/path.h"
#include "base/redact.h"
#include "doc/yaml.h"
#include "doc/yaml_edit.h"
#include "env/spack_lock.h"
#include "spec/implies.h"

static const char NEW_MANIFEST[] = "# 'hpcpkg add SPEC' adds to specs, and 'hpcpkg install' "
                                   "installs them.\n"
                                   "hpcpkg:\n"
                                   "  specs: []\n"
                                   "  unify: true\n"
                                   "  view: true\n";

typedef struct {
    Env *env;
    Arena *arena;
    Str text;
    Lockfile lockfile;
    Strs reports;
    Err *err;
} Draft;

bool env_lock(const Env *env, LockFile **out, Err *err)
{
    Arena *arena = env->workspace->arena;
    const char *path = env->workspace->layout.manifest_lock;
    *out = lock_file_new(arena, path, env->workspace->notices);
    return dir_make(path_dir(arena, path), err) && lock_wait(*out, MANIFEST_LOCK, err);
}

static bool edit_key(Arena *arena, const EnvManifest *manifest, YamlAction action, const char *key,
                     const Doc *value, Str *text, Err *err)
{
    YamlEdit edit = {.action = action, .value = value};
    if (manifest->top_key)
        vec_push(arena, &edit.keys, manifest->top_key);
    vec_push(arena, &edit.keys, key);
    return yaml_edit(arena, *text, manifest->path, &edit, text, err);
}

static bool text_for_lockfile(Arena *arena, const Lockfile *lockfile, Str *out, Err *err)
{
    EnvManifest made = {.path = ENV_MANIFEST_NAME, .top_key = "hpcpkg"};
    *out = str_of(NEW_MANIFEST);
    vec_each (root, &lockfile->roots)
        if (!edit_key(arena, &made, YAML_APPEND, "specs", doc_new_text(arena, root->spec), out,
                      err))
            return false;
    return true;
}

/* Copies includes that have a relative path, so that they resolve from the new directory too. */
static bool copy_includes(Arena *arena, const EnvManifest *manifest, const char *dir, Err *err)
{
    Docs items = doc_items(arena, doc_get(manifest->body, "include"));
    Strs inside = {0};
    vec_each (item, &items) {
        const char *path = (*item)->text ? (*item)->text : doc_get_text(*item, "path");
        path = path && str_starts(path, "$env/") ? path + strlen("$env/") : path;
        if (!path || strchr("/~$", *path) || !file_exists(path_join(arena, manifest->dir, path)) ||
            file_exists(path_absolute(arena, path_join(arena, dir, path))))
            continue;
        if (!path_stays_inside(path)) {
            err_record(err, ERR_USAGE, (*item)->loc, "the include %s would not be found from %s",
                       path, dir);
            return err_hint(err, "make that path absolute, or use the manifest where it is: -e %s",
                            str_shell_quote(arena, manifest->dir));
        }
        vec_push(arena, &inside, path);
    }
    /* These have their variables expanded, as in $os/packages.yaml. */
    vec_each (path, &manifest->includes) {
        const char *relative = *path + strlen(manifest->dir) + 1;
        if (path_within(*path, manifest->dir) && !str_eq(*path, manifest->dir) &&
            !file_exists(path_join(arena, dir, relative)))
            strs_add(arena, &inside, relative);
    }
    vec_each (path, &inside) {
        const char *from = file_real_path(arena, path_join(arena, manifest->dir, *path));
        const char *to = path_absolute(arena, path_join(arena, dir, *path));
        if (from && (!dir_make(path_dir(arena, to), err) || !file_copy(from, to, err)))
            return false;
    }
    return true;
}

static bool first_text(Workspace *workspace, const char *dir, const char *from, bool with_view,
                       Lockfile *lockfile, Str *out, Err *err)
{
    Arena *arena = workspace->arena;
    EnvManifest manifest = {.path = ENV_MANIFEST_NAME, .top_key = "hpcpkg"};
    if (from && !file_exists(from))
        return err_usage(err, "%s does not exist", from);
    const char *converted = NULL;
    if (from && str_ends(from, ".lock") && !spack_lock_manifest(workspace, from, &converted, err))
        return false;
    if (converted) {
        *out = str_of(converted);
        from = NULL;
    } else if (from && str_ends(from, ".lock")) {
        if (!lockfile_read(arena, from, lockfile, err))
            return false;
        from = env_manifest_in(arena, path_dir(arena, from));
        if (!from && lockfile->groups.len) {
            err_record(err, ERR_USAGE, (Loc){0},
                       "this lockfile has groups, and needs its manifest");
            return err_hint(err, "put the manifest in the same directory");
        }
        /* With no manifest to compare with, the lockfile is accepted under any settings. */
        if (!from)
            lockfile->settings = LOCKFILE_ANY_SETTINGS;
    }
    bool ok = from ? env_manifest_read(workspace, from, workspace->notices, &manifest, err) &&
                         file_read(arena, from, out, err) &&
                         copy_includes(arena, &manifest, dir, err)
                   : converted || text_for_lockfile(arena, lockfile, out, err);
    return ok && (with_view || edit_key(arena, &manifest, YAML_SET, "view",
                                        doc_new_text(arena, "false"), out, err));
}

bool env_create(Workspace *workspace, const char *dir, const char *from, bool with_view, Err *err)
{
    Arena *arena = workspace->arena;
    const char *existing = env_manifest_in(arena, dir);
    if (existing)
        return err_fail(err, "an environment already exists: %s", existing);
    const char *lock_path = path_join(arena, dir, ENV_LOCK_NAME);
    Lockfile lockfile = {0}, replaced;
    Str text;
    return first_text(workspace, dir, from, with_view, &lockfile, &text, err) &&
           dir_make(dir, err) &&
           (!lockfile.settings || (lockfile_read(arena, lock_path, &replaced, err) &&
                                   lockfile_write(arena, lock_path, &lockfile, err))) &&
           (redact_adds_secret("", text.ptr) ? file_replace_private : file_replace)(
               path_join(arena, dir, ENV_MANIFEST_NAME), text, true, err);
}

/* Returns NULL for a matrix, a reference to a definition, or text that is not a spec. */
static const Spec *plain_spec(Arena *arena, const Doc *item)
{
    Err ignored = err_new(arena);
    const char *text = NULL;
    Spec *spec;
    return doc_item_text(arena, item, "a spec", &text, &ignored) &&
                   spec_parse(arena, text, item->loc, &spec, &ignored)
               ? spec
               : NULL;
}

static Docs entries_like(const Draft *draft, const Spec *wanted, bool exactly)
{
    Arena *arena = draft->arena;
    Docs items = doc_items(arena, doc_get(draft->env->manifest.body, "specs")), found = {0};
    vec_each (item, &items) {
        const Spec *spec = plain_spec(arena, *item);
        if (spec && spec_implies(arena, spec, wanted) &&
            (!exactly || spec_implies(arena, wanted, spec)))
            vec_push(arena, &found, *item);
    }
    return found;
}

static bool change_specs(Draft *draft, YamlAction action, const Doc *item)
{
    return edit_key(draft->arena, &draft->env->manifest, action, "specs", item, &draft->text,
                    draft->err);
}

static bool check_package(Workspace *workspace, const Spec *spec, Err *err)
{
    const Recipe *recipe;
    Strs providers = {0};
    if (!spec->name)
        return spec->hash ||
               err_usage(err, "'%s' has no package name", spec_format(workspace->arena, spec));
    return workspace_need(workspace, NEED_REPOS, err) &&
           (repos_locate(workspace->repos, spec->name) ||
            (repos_providers(workspace->repos, spec->name, &providers, err) &&
             (providers.len || repos_get(workspace->repos, spec->name, &recipe, err))));
}

static bool add(Draft *draft, const Spec *spec)
{
    Arena *arena = draft->arena;
    const char *text = spec_format(arena, spec);
    bool is_there = entries_like(draft, spec, true).len;
    vec_push(arena, &draft->reports,
             str_fmt(arena, is_there ? "%s is already in the environment" : "Added %s", text));
    return is_there || (check_package(draft->env->workspace, spec, draft->err) &&
                        change_specs(draft, YAML_APPEND, doc_new_text(arena, text)));
}

static bool is_locked(const Draft *draft, const Spec *wanted)
{
    vec_each (root, &draft->lockfile.roots) {
        const Spec *spec = plain_spec(draft->arena, doc_new_text(draft->arena, root->spec));
        if (spec && spec_implies(draft->arena, spec, wanted))
            return true;
    }
    return false;
}

/* Handles a spec that the manifest does not list by itself. It may come from a matrix, or be left
 * only in the lockfile by an interrupted removal. */
static bool check_unlisted(Draft *draft, const Spec *spec)
{
    Arena *arena = draft->arena;
    Err *err = draft->err;
    Specs requests;
    if (!env_requests(draft->env, &requests, err))
        return false;
    const char *text = spec_format(arena, spec);
    Strs listed = {0};
    vec_each (request, &requests) {
        vec_push(arena, &listed, spec_format(arena, *request));
        if (!spec_implies(arena, *request, spec))
            continue;
        err_record(err, ERR_FAILED, (*request)->loc, "%s comes from %s", text,
                   draft->env->manifest.has_groups ? "a group, a matrix or a definition"
                                                   : "a matrix or a definition");
        return err_hint(err, "edit it there, or list it under the matrix's 'exclude'");
    }
    if (is_locked(draft, spec)) {
        vec_push(arena, &draft->reports, str_fmt(arena, "Removed %s", text));
        return true;
    }
    err_record(err, ERR_FAILED, (Loc){0}, "no spec of the environment matches %s", text);
    return err_suggest(err, text, listed);
}

static bool drop(Draft *draft, const Spec *spec)
{
    Arena *arena = draft->arena;
    if (!spec->name && !spec->hash)
        return err_usage(draft->err, "'%s' has no package name", spec_format(arena, spec));
    Docs items = entries_like(draft, spec, true);
    if (!items.len)
        items = entries_like(draft, spec, false);
    vec_each (item, &items) {
        if (!change_specs(draft, YAML_REMOVE, *item))
            return false;
        vec_push(arena, &draft->reports,
                 str_fmt(arena, "Removed %s", spec_format(arena, plain_spec(arena, *item))));
    }
    return items.len || check_unlisted(draft, spec);
}

static bool read_again(Env *env, Err *err)
{
    Workspace *workspace = env->workspace;
    return env_manifest_read(workspace, env->manifest.path, NULL, &env->manifest, err);
}

static bool edit(Env *env, Specs specs, bool (*change)(Draft *, const Spec *), Err *err)
{
    Arena *arena = env->workspace->arena;
    Draft draft = {.env = env, .arena = arena, .err = err};
    LockFile *locks;
    /* Read the lockfile first, so that a damaged one fails before anything is changed. */
    bool ok = env_lock(env, &locks, err) && read_again(env, err) &&
              lockfile_read(arena, env->lock_path, &draft.lockfile, err) &&
              file_read(arena, env->manifest.path, &draft.text, err);
    const char *before = draft.text.ptr, *real = file_real_path(arena, env->manifest.path);
    vec_each (spec, &specs)
        ok = ok && change(&draft, *spec);
    ok = ok &&
         (str_eq(before, draft.text.ptr) ||
          file_replace(real ? real : env->manifest.path, draft.text, true, err)) &&
         read_again(env, err);
    lock_file_close(locks);
    for (size_t i = 0; ok && i < draft.reports.len; i++)
        notice(env->workspace->notices, "%s", draft.reports.items[i]);
    return ok;
}

bool env_add(Env *env, Specs specs, Err *err)
{
    return edit(env, specs, add, err);
}

bool env_remove(Env *env, Specs specs, Err *err)
{
    return edit(env, specs, drop, err);
}
