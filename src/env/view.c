#include "env/view.h"

#include "base/file.h"
#include "base/path.h"
#include "base/sha256.h"
#include "env/runtime.h"
#include "spec/match.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum { MOST_CLASHES_SHOWN = 10, GENERATION_LENGTH = 16 };

typedef struct {
    const Node *owner;
    const char *target; /* NULL for a folder */
} Place;

typedef struct {
    Arena *arena;
    Map places; /* by path in the view; a folder comes before its content */
    Strs clashes;
    const Node *owner;
    const char *prefix, *real_prefix;
    Err *err;
} Merge;

static bool matches_any(const Workspace *workspace, const Node *node, Specs specs)
{
    vec_each (spec, &specs)
        if (node_matches(node, *spec, workspace->facts))
            return true;
    return false;
}

static Nodes choose_nodes(Workspace *workspace, const EnvView *view, Nodes roots)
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
    Nodes chosen = {0};
    vec_each (item, &reached) {
        Node *node = *item;
        if (!node->external && !map_get(&seen, node->hash) && store_has(workspace->store, node) &&
            (!view->select.len || matches_any(workspace, node, view->select)) &&
            !matches_any(workspace, node, view->exclude))
            vec_push(arena, &chosen, node);
        map_put(arena, &seen, node->hash, node);
    }
    return chosen;
}

static bool is_same_content(const char *left, const char *right, Arena *arena)
{
    Err ignored = err_new(arena);
    const char *left_sum, *right_sum;
    return left && right && sha256_file(arena, left, &left_sum, &ignored) &&
           sha256_file(arena, right, &right_sum, &ignored) && str_eq(left_sum, right_sum);
}

/* False if the place belongs to something else. */
static bool claim(Merge *merge, const char *relative, const char *target)
{
    Arena *arena = merge->arena;
    const Place *taken = map_get(&merge->places, relative);
    if (!taken) {
        map_put(arena, &merge->places, relative,
                arena_copy(arena, &(Place){merge->owner, target}, sizeof(Place)));
        return true;
    }
    if ((!taken->target && !target) || is_same_content(taken->target, target, arena))
        return true;
    vec_push(arena, &merge->clashes,
             str_fmt(arena, "%s: %s and %s", relative, node_label(arena, taken->owner),
                     node_label(arena, merge->owner)));
    return false;
}

/* Every package that has such a file has its own, and no program needs it. */
static bool is_left_out(const char *relative)
{
    return str_eq(relative, PREFIX_META) || str_eq(relative, "share/info/dir") ||
           str_eq(path_base(relative), "perllocal.pod");
}

/* A link such as lib64 -> lib has to merge with another package's real lib64. */
static bool leads_to_own_folder(const Merge *merge, const char *path)
{
    const char *real = file_real_path(merge->arena, path);
    const char *parent = file_real_path(merge->arena, path_dir(merge->arena, path));
    return real && parent && file_is_dir(real) && path_within(real, merge->real_prefix) &&
           !path_within(parent, real);
}

/* Below a link that was followed, links stay links, so that a cycle of them ends. */
static bool add_folder(Merge *merge, const char *folder, bool follows_links)
{
    Arena *arena = merge->arena;
    Strs names;
    if (!dir_list(arena, path_join(arena, merge->prefix, folder), &names, merge->err))
        return false;
    vec_each (name, &names) {
        const char *relative = path_join(arena, folder, *name);
        const char *path = path_join(arena, merge->prefix, relative);
        struct stat info;
        if (is_left_out(relative))
            continue;
        if (lstat(path, &info) != 0)
            return err_system(merge->err, "cannot read %s", path);
        bool is_link = S_ISLNK(info.st_mode);
        bool is_folder =
            S_ISDIR(info.st_mode) || (is_link && follows_links && leads_to_own_folder(merge, path));
        if (claim(merge, relative, is_folder ? NULL : path) && is_folder &&
            !add_folder(merge, relative, follows_links && !is_link))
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
    err_record(err, ERR_FAILED, (Loc){0}, "packages clash over %zu file%s in the view %s", count,
               count == 1 ? "" : "s", view->root);
    err->detail = strs_join(err->arena, shown, "\n");
    return err_hint(err, "the packages are installed and the view is as it was; in the manifest, "
                         "list one of them under the view's 'exclude', or set 'view: false'");
}

static bool make_links(Merge *merge, const char *dir)
{
    if (!dir_make(dir, merge->err))
        return false;
    map_each (entry, &merge->places) {
        const Place *place = entry->value;
        const char *path = path_join(merge->arena, dir, entry->key);
        if ((place->target ? symlink(place->target, path) : mkdir(path, 0777)) != 0)
            return err_system(merge->err, "cannot create %s", path);
    }
    return true;
}

/* A generation appears whole or not at all. */
static bool make_generation(Workspace *workspace, const EnvView *view, Nodes nodes, const char *dir,
                            Err *err)
{
    Merge merge = {.arena = arena_new(), .err = err};
    bool ok = true;
    vec_each (node, &nodes) {
        merge.owner = *node;
        merge.prefix = store_prefix(workspace->store, *node);
        const char *real = file_real_path(merge.arena, merge.prefix);
        merge.real_prefix = real ? real : merge.prefix;
        ok = ok && add_folder(&merge, "", true);
    }
    const char *temp = file_temp_name(merge.arena, dir);
    ok = ok && report_clashes(&merge, view) && make_links(&merge, temp) &&
         (rename(temp, dir) == 0 || err_system(err, "cannot create %s", dir));
    arena_free(merge.arena);
    return ok;
}

static const char *generation_name(Workspace *workspace, Nodes nodes)
{
    Arena *arena = workspace->arena;
    Strs prefixes = {0};
    vec_each (node, &nodes)
        vec_push(arena, &prefixes, store_prefix(workspace->store, *node));
    strs_sort_unique(&prefixes);
    return str_slice(arena, sha256_hex(arena, str_of(strs_join(arena, prefixes, "\n"))),
                     GENERATION_LENGTH);
}

/* An empty folder gives way; anything else that hpcpkg did not make is somebody's. */
static bool check_root(const char *root, const char *link, const char *home, Err *err)
{
    if (link ? path_within(link, home) : rmdir(root) == 0 || errno == ENOENT)
        return true;
    err_record(err, ERR_FAILED, (Loc){0}, "%s exists, and is not a view that hpcpkg made", root);
    return err_hint(err, "move it away, or give the view another root in the manifest");
}

/* The one before stays, for programs that started in it. */
static bool remove_older(Arena *arena, const char *dir, Strs kept, Err *err)
{
    Strs names;
    if (!dir_list(arena, dir, &names, err))
        return false;
    vec_each (name, &names)
        if (!strs_contain(kept, *name) && !file_remove(path_join(arena, dir, *name), err))
            return false;
    return true;
}

bool view_update(Workspace *workspace, const EnvView *view, Nodes roots, Err *err)
{
    Arena *arena = workspace->arena;
    if (!workspace_need(workspace, NEED_STORE | NEED_HOST, err))
        return false;
    Nodes nodes = choose_nodes(workspace, view, roots);
    const char *name = generation_name(workspace, nodes);
    const char *home = str_fmt(arena, ".%s.generations", path_base(view->root));
    const char *target = path_join(arena, home, name), *old = file_link_target(arena, view->root);
    const char *dir = path_join(arena, path_dir(arena, view->root), target);
    if (!check_root(view->root, old, home, err))
        return false;
    if (!file_is_dir(dir) && !make_generation(workspace, view, nodes, dir, err))
        return false;
    if (str_eq(old, target))
        return true;
    const char *link = file_temp_name(arena, dir);
    if (symlink(target, link) != 0 || rename(link, view->root) != 0)
        return err_system(err, "cannot create the link %s", view->root);
    notice(workspace->notices, "The view %s has %zu package%s", view->root, nodes.len,
           nodes.len == 1 ? "" : "s");
    return remove_older(arena, path_dir(arena, dir), STRS(name, old ? path_base(old) : ""), err);
}
