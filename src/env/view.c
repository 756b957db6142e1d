#include "env/view.h"

#include "base/file.h"
#include "base/path.h"
#include "base/sha256.h"
#include "env/runtime.h"
#include "env/view_files.h"
#include "spec/match.h"
#include "store/install_format.h"
#include "store/sharing.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum { MOST_CLASHES_SHOWN = 10, GENERATION_LENGTH = 16 };

/* Files among a view's generations. The first has the path of the manifest that the view belongs
 * to. The second is there while the user's files may still be in an older generation. */
#define OWNER_FILE ".owner"
#define MOVING_FILE ".moving"

/* A package of the view, and the directory in the view that stands for its prefix. */
typedef struct {
    const Node *node;
    const char *directory; /* "" for the root */
} Member;
typedef VEC(Member) Members;

typedef struct {
    const Node *owner;
    const char *source; /* the path in that package's prefix */
    bool is_directory;  /* otherwise the view has a link to the source */
} Place;

typedef struct {
    Arena *arena;
    Map places; /* by path in the view; a directory comes before its content */
    Strs clashes;
    const Member *member; /* that is being added */
    const char *prefix;
    Map real_prefixes; /* of all the packages, by hash */
    Err *err;
} Merge;

static bool matches_any(const Workspace *workspace, const Node *node, Specs specs)
{
    vec_each (spec, &specs)
        if (node_matches(node, *spec, workspace->facts))
            return true;
    return false;
}

/* A field that is empty for a package leaves no empty part in its directory. */
static bool add_member(Workspace *workspace, const EnvView *view, const Node *node, Members *out,
                       Err *err)
{
    Arena *arena = workspace->arena;
    const ModuleFormat *projection = view->projections.items;
    const char *text = "";
    while (projection && projection->when &&
           !node_matches(node, projection->when, workspace->facts))
        projection++;
    if (projection && !install_format_name(arena, projection, workspace->store, node, &text, err))
        return false;
    if (projection && (*projection->text == '/' || strstr(projection->text, "{prefix") ||
                       !path_stays_inside(str_fmt(arena, "./%s", text)))) {
        err_record(err, ERR_USAGE, projection->loc,
                   "the projection puts %s at %s, outside the view", node_label(arena, node), text);
        return err_hint(err, "a projection is a relative path with no '..'");
    }
    vec_push(arena, out, (Member){node, path_absolute(arena, str_fmt(arena, "/%s", text)) + 1});
    return true;
}

static bool choose_members(Workspace *workspace, const EnvView *view, Nodes roots, Members *out,
                           Err *err)
{
    Arena *arena = workspace->arena;
    Nodes reached = view->link == VIEW_LINK_ALL ? runtime_nodes(arena, roots) : (Nodes){0};
    vec_each (root, &roots) {
        Nodes below =
            node_closure(arena, *root, view->link == VIEW_LINK_RUN ? DEP_RUN : 0, DEP_RUN);
        vec_push(arena, &reached, *root);
        vec_extend(arena, &reached, &below);
    }
    Map seen = {0};
    vec_each (item, &reached) {
        Node *node = *item;
        bool is_installed = false;
        if (!node->external && !map_get(&seen, node->hash) &&
            !store_has(workspace->store, node, &is_installed, err))
            return false;
        if (is_installed && (!view->select.len || matches_any(workspace, node, view->select)) &&
            !matches_any(workspace, node, view->exclude) &&
            !add_member(workspace, view, node, out, err))
            return false;
        map_put(arena, &seen, node->hash, node);
    }
    return true;
}

/* A broken link has no content, and equals nothing. */
static bool compare_content(Merge *merge, const char *left, const char *right, bool *is_same)
{
    Err problem = err_new(merge->err->arena);
    const char *left_sum, *right_sum;
    *is_same = sha256_file(merge->arena, left, &left_sum, &problem) &&
               sha256_file(merge->arena, right, &right_sum, &problem) &&
               str_eq(left_sum, right_sum);
    if (!errno_is_fault(problem.system_error))
        return true;
    *merge->err = problem;
    return false;
}

static bool is_same_file(const char *left, const char *right)
{
    struct stat a, b;
    return stat(left, &a) == 0 && stat(right, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

/* Claims a path in the view. `*descends` says that a directory's content is still to be claimed. */
static bool claim(Merge *merge, const char *relative, Place place, bool *descends)
{
    Arena *arena = merge->arena;
    const Place *taken = map_get(&merge->places, relative);
    *descends = place.is_directory && (!taken || taken->is_directory);
    if (!taken)
        map_put(arena, &merge->places, relative, arena_copy(arena, &place, sizeof place));
    if (!taken || *descends || is_same_file(taken->source, place.source))
        return true;
    bool is_same = false;
    if (!taken->is_directory && !place.is_directory &&
        !compare_content(merge, taken->source, place.source, &is_same))
        return false;
    /* Python packages that share a namespace each compile its __init__.py. Any one copy will do,
     * since Python checks it against the source. */
    if (!is_same && !str_eq(path_base(path_dir(arena, relative)), "__pycache__"))
        vec_push(arena, &merge->clashes,
                 str_fmt(arena, "%s: %s and %s", relative, node_label(arena, taken->owner),
                         node_label(arena, place.owner)));
    return true;
}

/* These files exist in many packages, and no program needs them. */
static bool is_left_out(const char *relative)
{
    return str_eq(relative, PREFIX_META) || str_eq(relative, ".spack") ||
           str_eq(relative, "share/info/dir") || str_eq(path_base(relative), "perllocal.pod");
}

/* A link such as lib64 -> lib has to merge with another package's real lib64. So does a link to a
 * directory inside another package of the view. */
static bool follow_link(const Merge *merge, const char *path, bool *merges)
{
    const char *parent = file_real_path(merge->arena, path_dir(merge->arena, path));
    const char *real = parent ? file_real_path(merge->arena, path) : NULL;
    struct stat info;
    if (!real || stat(real, &info) != 0)
        return !errno_is_fault(errno) || err_system(merge->err, "cannot read %s", path);
    if (S_ISDIR(info.st_mode) && !path_within(parent, real))
        map_each (prefix, &merge->real_prefixes)
            *merges |= path_within(real, prefix->value) && !str_eq(real, prefix->value);
    return true;
}

/* Links are not followed below a link that was followed, so that cycles end. */
static bool add_directory(Merge *merge, const char *directory, bool follows_links)
{
    Arena *arena = merge->arena;
    Strs names;
    if (!dir_list(arena, path_join(arena, merge->prefix, directory), &names, merge->err))
        return false;
    vec_each (name, &names) {
        const char *relative = path_join(arena, directory, *name);
        const char *path = path_join(arena, merge->prefix, relative);
        struct stat info;
        if (is_left_out(relative))
            continue;
        if (lstat(path, &info) != 0)
            return err_system(merge->err, "cannot read %s", path);
        bool is_link = S_ISLNK(info.st_mode), is_directory = S_ISDIR(info.st_mode), descends;
        if ((is_link && follows_links && !follow_link(merge, path, &is_directory)) ||
            !claim(merge, path_join(arena, merge->member->directory, relative),
                   (Place){merge->member->node, path, is_directory}, &descends) ||
            (descends && !add_directory(merge, relative, follows_links && !is_link)))
            return false;
    }
    return true;
}

static bool report_clashes(Merge *merge, const EnvView *view)
{
    Strs shown = merge->clashes;
    if (!shown.len)
        return true;
    size_t count = shown.len;
    shown.len = count < MOST_CLASHES_SHOWN ? count : MOST_CLASHES_SHOWN;
    Err *err = merge->err;
    err_record(err, ERR_FAILED, (Loc){0}, "packages conflict over %zu file%s in the view %s", count,
               count == 1 ? "" : "s", view->root);
    err->detail = strs_join(err->arena, shown, "\n");
    return err_hint(err, "the packages are installed, but the view is unchanged; in the manifest, "
                         "list one of them under the view's 'exclude', give the view 'projections' "
                         "that tell them apart, or set 'view: false'");
}

static bool make_links(Merge *merge, const char *dir, Map *targets)
{
    if (!dir_make(dir, merge->err))
        return false;
    map_each (entry, &merge->places) {
        const Place *place = entry->value;
        const char *path = path_join(merge->arena, dir, entry->key);
        if ((place->is_directory ? mkdir(path, 0777) : symlink(place->source, path)) != 0)
            return err_system(merge->err, "cannot create %s", path);
        map_put(merge->arena, targets, entry->key, place->is_directory ? "" : place->source);
    }
    return true;
}

/* Claims the member's directory and those above it, and then its files. */
static bool add_prefix(Merge *merge)
{
    Strs parts = str_split(merge->arena, merge->member->directory, '/');
    const char *directory = "";
    bool descends = true;
    for (size_t i = 0; descends && i < parts.len; i++) {
        directory = path_join(merge->arena, directory, parts.items[i]);
        if (!claim(merge, directory, (Place){merge->member->node, merge->prefix, true}, &descends))
            return false;
    }
    return !descends || add_directory(merge, "", true);
}

static bool add_members(Merge *merge, const Store *store, Members members)
{
    vec_each (member, &members) {
        const char *real = file_real_path(merge->arena, store_prefix(store, member->node));
        if (!real)
            return err_system(merge->err, "cannot read %s", store_prefix(store, member->node));
        map_put(merge->arena, &merge->real_prefixes, member->node->hash, real);
    }
    vec_each (member, &members) {
        merge->member = member;
        merge->prefix = store_prefix(store, member->node);
        if (!add_prefix(merge))
            return false;
    }
    return true;
}

/* A generation appears whole or not at all. */
static bool make_generation(Workspace *workspace, const EnvView *view, Members members,
                            Sharing sharing, const char *dir, Err *err)
{
    Merge merge = {.arena = arena_new(), .err = err};
    Map targets = {0};
    const char *temp = file_temp_name(merge.arena, file_sweep_temps_beside(dir));
    bool ok = add_members(&merge, workspace->store, members) && report_clashes(&merge, view) &&
              sharing_make_missing(sharing, path_dir(merge.arena, dir), err) &&
              make_links(&merge, temp, &targets) && sharing_apply_tree(sharing, temp, err) &&
              file_sync_tree(temp, err) && view_files_record(merge.arena, dir, &targets, err) &&
              (rename(temp, dir) == 0 || err_system(err, "cannot create %s", dir));
    Err ignored = err_new(merge.arena);
    if (!ok)
        file_remove(temp, &ignored);
    arena_free(merge.arena);
    return ok;
}

/* The name also covers each prefix's file manifest, since a prefix can gain an output or be rebuilt
 * from a working tree without a new hash. */
static bool name_generation(Workspace *workspace, Members members, const char **out, Err *err)
{
    Arena *arena = workspace->arena;
    Strs lines = {0};
    vec_each (member, &members) {
        const char *prefix = store_prefix(workspace->store, member->node), *digest;
        if (!sha256_file(arena, path_join(arena, prefix, PREFIX_MANIFEST), &digest, err))
            return false;
        vec_push(arena, &lines, str_fmt(arena, "%s %s%s", prefix, digest, member->directory));
    }
    strs_sort_unique(&lines);
    *out = str_slice(arena, sha256_hex(arena, str_of(strs_join(arena, lines, "\n"))),
                     GENERATION_LENGTH);
    return true;
}

/* Sets `*out` to the target of the root link, or NULL. An empty directory is removed; anything else
 * that hpcpkg did not create is the user's, and an error. */
static bool read_root(Arena *arena, const char *root, const char *home, const char **out, Err *err)
{
    *out = file_link_target(arena, root);
    if (*out ? path_within(*out, home) : errno == ENOENT || (errno == EINVAL && rmdir(root) == 0))
        return true;
    if (!*out && errno != ENOTDIR && errno != ENOTEMPTY && errno != EEXIST)
        return err_system(err, "cannot create the link %s", root);
    err_record(err, ERR_FAILED, (Loc){0}, "%s exists, and is not a view that hpcpkg made", root);
    return err_hint(err, "move it away, or give the view another root in the manifest");
}

static const char *home_name(Arena *arena, const EnvView *view)
{
    return str_fmt(arena, ".%s.generations", path_base(view->root));
}

/* Returns the directory of a view's generations. */
static const char *home_of(Arena *arena, const EnvView *view)
{
    return path_join(arena, path_dir(arena, view->root), home_name(arena, view));
}

/* Lists the generations beside `current`. */
static bool list_others(Arena *arena, const char *current, Strs *out, Err *err)
{
    const char *home = path_dir(arena, current);
    Strs names;
    *out = (Strs){0};
    if (!dir_list(arena, home, &names, err))
        return false;
    vec_each (name, &names)
        if (strlen(*name) == GENERATION_LENGTH && **name != '.' &&
            !str_eq(*name, path_base(current)))
            vec_push(arena, out, path_join(arena, home, *name));
    return true;
}

/* A generation is renamed before it is removed, so that a partial one is never reused. */
static bool remove_generation(Arena *arena, const char *path, Err *err)
{
    const char *aside = file_temp_name(arena, file_sweep_temps_beside(path));
    if (rename(path, aside) != 0 && errno != ENOENT)
        return err_system(err, "cannot remove %s", path);
    return file_sync(path_dir(arena, path), err) && file_remove(aside, err);
}

/* Removes the listings of generations that are gone, and what killed updates have left. */
static bool remove_leftovers(Arena *arena, const char *current, Err *err)
{
    const char *home = path_dir(arena, current);
    Strs names;
    dir_remove_abandoned(home);
    if (!dir_list(arena, home, &names, err))
        return false;
    vec_each (name, &names) {
        if (strlen(*name) != GENERATION_LENGTH + strlen("..links") || !str_ends(*name, ".links"))
            continue;
        const char *generation = str_slice(arena, *name + 1, GENERATION_LENGTH);
        bool is_there;
        if (!file_probe(path_join(arena, home, generation), &is_there, err) ||
            (!is_there && !file_remove(path_join(arena, home, *name), err)))
            return false;
    }
    return true;
}

/* Brings the user's files into the current generation, and removes the older ones. MOVING_FILE
 * names the previous generation, which is kept for programs that still run from it. */
static bool finish_update(Arena *arena, const EnvView *view, const char *current, Err *err)
{
    const char *moving = path_join(arena, path_dir(arena, current), MOVING_FILE);
    Str previous;
    Strs others;
    if (!file_read(arena, moving, &previous, err))
        return err_forgive_absence(err);
    if (!list_others(arena, current, &others, err))
        return false;
    vec_each (other, &others)
        if (!view_files_move(view->root, *other, current, err) ||
            (!str_eq(path_base(*other), previous.ptr) && !remove_generation(arena, *other, err)))
            return false;
    return remove_leftovers(arena, current, err) && file_remove(moving, err);
}

static bool switch_root(Arena *arena, const char *root, const char *target, const char *dir,
                        Err *err)
{
    if (!file_sync(path_dir(arena, dir), err))
        return false;
    const char *link = file_temp_name(arena, file_sweep_temps_beside(dir));
    if (symlink(target, link) == 0 && rename(link, root) == 0)
        return file_sync(path_dir(arena, root), err);
    err_record_errno(err, "cannot create the link %s", root);
    unlink(link);
    return false;
}

static bool check_users_files(Arena *arena, const EnvView *view, const char *dir, Err *err)
{
    Strs others;
    if (!list_others(arena, dir, &others, err))
        return false;
    vec_each (other, &others)
        if (!view_files_check(view->root, *other, dir, err))
            return false;
    return true;
}

static bool advance(Arena *arena, const EnvView *view, const char *old, const char *target,
                    const char *dir, Err *err)
{
    return file_replace(path_join(arena, path_dir(arena, dir), MOVING_FILE),
                        str_of(old ? path_base(old) : ""), true, err) &&
           switch_root(arena, view->root, target, dir, err);
}

/* A manifest that cannot be read counts as still naming the view. */
static bool names_view(Workspace *workspace, const char *manifest_path, const EnvView *view)
{
    Arena *arena = workspace->arena;
    Err ignored = err_new(arena);
    EnvManifest manifest;
    if (!env_manifest_read(workspace, manifest_path, NULL, &manifest, &ignored))
        return !file_is_absent(manifest_path);
    vec_each (other, &manifest.views)
        if (is_same_file(home_of(arena, other), home_of(arena, view)))
            return true;
    return false;
}

static bool read_owner(Arena *arena, const EnvView *view, const char **out, Err *err)
{
    Str text;
    *out = NULL;
    if (!file_read(arena, path_join(arena, home_of(arena, view), OWNER_FILE), &text, err))
        return err_forgive_absence(err);
    *out = text.ptr;
    return true;
}

bool view_check_owner(Workspace *workspace, const EnvManifest *manifest, const EnvView *view,
                      Err *err)
{
    Arena *arena = workspace->arena;
    const char *owner;
    if (!read_owner(arena, view, &owner, err))
        return false;
    if (!owner || str_eq(owner, manifest->path) ||
        is_same_file(path_dir(arena, owner), manifest->dir) || !names_view(workspace, owner, view))
        return true;
    err_record(err, ERR_FAILED, (Loc){0}, "the view %s belongs to the environment %s", view->root,
               path_dir(arena, owner));
    return err_hint(err, "give one of the two another root in its manifest");
}

static bool write_owner(Arena *arena, const EnvManifest *manifest, const EnvView *view, Err *err)
{
    const char *owner;
    return read_owner(arena, view, &owner, err) &&
           (str_eq(owner, manifest->path) ||
            file_replace(path_join(arena, home_of(arena, view), OWNER_FILE), str_of(manifest->path),
                         true, err));
}

static bool update(Workspace *workspace, const EnvManifest *manifest, const EnvView *view,
                   Members members, Sharing sharing, bool switches, Err *err)
{
    Arena *arena = workspace->arena;
    const char *name, *old;
    if (!name_generation(workspace, members, &name, err) ||
        !read_root(arena, view->root, home_name(arena, view), &old, err))
        return false;
    const char *target = path_join(arena, home_name(arena, view), name);
    const char *dir = path_join(arena, home_of(arena, view), name);
    bool is_made;
    if (!file_probe(dir, &is_made, err) ||
        (!is_made && !make_generation(workspace, view, members, sharing, dir, err)) ||
        !write_owner(arena, manifest, view, err))
        return false;
    if (str_eq(old, target))
        return finish_update(arena, view, dir, err);
    if (!check_users_files(arena, view, dir, err))
        return false;
    if (!switches)
        return true;
    if (!advance(arena, view, old, target, dir, err) || !finish_update(arena, view, dir, err))
        return false;
    notice(workspace->notices, "The view %s has %zu package%s", view->root, members.len,
           members.len == 1 ? "" : "s");
    return true;
}

static bool link_roots(Workspace *workspace, const EnvManifest *manifest, const EnvView *view,
                       Nodes roots, bool switches, Err *err)
{
    Members members = {0};
    Sharing sharing;
    if (!workspace_need(workspace, NEED_STORE | NEED_HOST, err) ||
        !view_check_owner(workspace, manifest, view, err) ||
        !choose_members(workspace, view, roots, &members, err) ||
        !sharing_of_config(workspace->store, "all", &sharing, err))
        return false;
    mode_t mask = sharing_umask(sharing);
    bool ok = update(workspace, manifest, view, members, sharing, switches, err);
    umask(mask);
    return ok;
}

bool view_prepare(Workspace *workspace, const EnvManifest *manifest, const EnvView *view,
                  Nodes roots, Err *err)
{
    return link_roots(workspace, manifest, view, roots, false, err);
}

bool view_update(Workspace *workspace, const EnvManifest *manifest, const EnvView *view,
                 Nodes roots, Err *err)
{
    return link_roots(workspace, manifest, view, roots, true, err);
}

bool view_projected_directories(Workspace *workspace, const EnvView *view, Nodes roots, Strs *out,
                                Err *err)
{
    Members members = {0};
    *out = (Strs){0};
    if (view->projections.len && !(workspace_need(workspace, NEED_STORE | NEED_HOST, err) &&
                                   choose_members(workspace, view, roots, &members, err)))
        return false;
    vec_each (member, &members)
        if (*member->directory && !strchr(member->directory, ':'))
            strs_add(workspace->arena, out,
                     path_join(workspace->arena, view->root, member->directory));
    return true;
}
