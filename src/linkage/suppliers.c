#include "linkage/suppliers.h"

#include "base/file.h"
#include "base/path.h"
#include "linkage/sonames.h"
#include "wrapper/names.h"

#include <fnmatch.h>

static bool has_node(Nodes nodes, const Node *node)
{
    vec_each (each, &nodes)
        if (str_eq((*each)->hash, node->hash))
            return true;
    return false;
}

static Nodes compilers_of(Arena *arena, Nodes nodes)
{
    Strs languages = STRS("c", "cxx", "fortran");
    Nodes compilers = {0};
    vec_each (node, &nodes)
        vec_each (edge, &(*node)->edges)
            vec_each (name, &edge->virtuals)
                if (strs_contain(languages, *name) && !has_node(compilers, edge->node))
                    vec_push(arena, &compilers, edge->node);
    return compilers;
}

static Strs library_directories(Arena *arena, const Node *node, const char *prefix)
{
    const char *stated = map_get(&node->attributes, "libdir");
    Strs names = str_split(arena, stated ? stated : "", ':'), directories = {0};
    vec_extend(arena, &names, &STRS("lib", "lib64", path_join(arena, "lib", NATIVE_MULTIARCH)));
    vec_each (name, &names)
        strs_add(arena, &directories, **name == '/' ? *name : path_join(arena, prefix, *name));
    return directories;
}

static Strs extra_directories(Arena *arena, const Node *node)
{
    const char *stated = map_get(&node->attributes, "extra_rpaths");
    Strs all = str_split(arena, stated ? stated : "", ':'), directories = {0};
    vec_each (directory, &all)
        if (!path_is_system(*directory))
            vec_push(arena, &directories, *directory);
    return directories;
}

static Nodes with_root(Arena *arena, Node *root, unsigned types)
{
    Nodes nodes = node_closure(arena, root, types, types);
    vec_push(arena, &nodes, root);
    return nodes;
}

Supplier supplier_at(const Loader *loader, const Node *node, const char *prefix,
                     const Map *libraries)
{
    Arena *arena = loader->arena;
    const char *real = file_real_path(arena, loader_file(loader, prefix));
    const Strs *patterns = libraries ? map_get(libraries, node->name) : NULL;
    return (Supplier){
        .node = node,
        .prefix = prefix,
        .real_prefix = real ? real : prefix,
        .is_system = path_is_system(prefix) || (real && path_is_system(real)),
        .libraries = patterns ? *patterns : (Strs){0},
        .directories = library_directories(arena, node, prefix),
        .extra = extra_directories(arena, node),
    };
}

Suppliers suppliers_of(Loader *loader, Node *root, const Map *prefixes, const Map *libraries,
                       const Map *recorded)
{
    Arena *arena = loader->arena;
    Suppliers suppliers = {loader, .recorded = recorded};
    Graph graph = graph_of(arena, root);
    Nodes nodes = graph_nodes(arena, &graph), linked = with_root(arena, root, DEP_LINK),
          runtime = with_root(arena, root, DEP_RUNTIME), compilers = compilers_of(arena, runtime);
    vec_each (item, &nodes) {
        Supplier supplier = supplier_at(loader, *item, map_get(prefixes, (*item)->hash), libraries);
        supplier.is_linked = has_node(linked, *item);
        supplier.is_runtime = has_node(runtime, *item);
        supplier.is_compiler = has_node(compilers, *item);
        vec_push(arena, &suppliers.all, supplier);
    }
    return suppliers;
}

bool supplier_claims(const Supplier *supplier, const char *file_name)
{
    vec_each (pattern, &supplier->libraries)
        if (fnmatch(*pattern, file_name, 0) == 0)
            return true;
    vec_each (provision, &supplier->node->provides)
        if (!supplier->is_compiler && soname_resembles(file_name, provision->name))
            return true;
    return soname_resembles(file_name, supplier->node->name);
}

static bool list_paths(Arena *arena, const Supplier *supplier, Strs *out, Err *err)
{
    Strs directories = {0}, paths;
    vec_extend(arena, &directories, &supplier->directories);
    vec_extend(arena, &directories, &supplier->extra);
    vec_push(arena, &directories, path_join(arena, supplier->prefix, "bin"));
    vec_each (directory, &directories) {
        if (!dir_match(arena, *directory, "*", &paths, err))
            return false;
        vec_extend(arena, out, &paths);
    }
    DirEntries files = {0};
    if (!supplier->node->external && file_is_dir(supplier->prefix) &&
        !dir_walk(arena, supplier->prefix, &files, err))
        return false;
    vec_each (file, &files)
        if (strstr(path_base(file->path), ".so") && !str_starts(file->relative, "."))
            vec_push(arena, out, file->path);
    return true;
}

bool supplier_files(Arena *arena, const Supplier *supplier, Map *out, Err *err)
{
    Strs paths = {0};
    *out = (Map){0};
    if (!list_paths(arena, supplier, &paths, err))
        return false;
    vec_each (path, &paths)
        if (!map_get(out, path_base(*path)))
            map_put(arena, out, path_base(*path), *path);
    return true;
}

bool suppliers_was_recorded(const Suppliers *suppliers, const Supplier *supplier, const char *name)
{
    const char *packages = map_get(suppliers->recorded, name);
    return packages && supplier->is_runtime &&
           strs_contain(str_split(suppliers->loader->arena, packages, ' '), supplier->node->name);
}

const Supplier *suppliers_recorded(const Suppliers *suppliers, const char *name)
{
    vec_each (supplier, &suppliers->all)
        if (suppliers_was_recorded(suppliers, supplier, name))
            return supplier;
    return NULL;
}

const Supplier *suppliers_expected(const Suppliers *suppliers, const char *soname)
{
    const Supplier *recorded = suppliers_recorded(suppliers, soname);
    /* The first is the package itself, which may be a front end to the library of its name. */
    for (size_t i = 1; !recorded && i < suppliers->all.len; i++) {
        const Supplier *supplier = &suppliers->all.items[i];
        if (supplier->is_linked && soname_is_named(soname, supplier->node->name))
            return supplier;
    }
    return recorded;
}

/* A store may lie inside an external's prefix, so the innermost prefix counts. */
const Supplier *suppliers_holding(const Suppliers *suppliers, const char *path)
{
    Arena *arena = suppliers->loader->arena;
    const char *directory = path_dir(arena, loader_file(suppliers->loader, path));
    const char *real = file_real_path(arena, directory);
    const Supplier *best = NULL;
    vec_each (supplier, &suppliers->all) {
        if (supplier->is_system || !path_within(real ? real : directory, supplier->real_prefix))
            continue;
        size_t len = strlen(supplier->real_prefix), best_len = best ? strlen(best->real_prefix) : 0;
        if (len > best_len || (len == best_len && best && supplier->is_linked && !best->is_linked))
            best = supplier;
    }
    vec_each (supplier, &suppliers->all)
        vec_each (extra, &supplier->extra)
            if (!best && real && str_eq(real, file_real_path(arena, *extra)))
                best = supplier;
    return best;
}

static bool find_copy(Loader *loader, const Supplier *supplier, const char *soname,
                      const SharedObject **out, Err *err)
{
    Strs directories = {0};
    if (!supplier->is_system)
        vec_extend(loader->arena, &directories, &supplier->directories);
    vec_extend(loader->arena, &directories, &supplier->extra);
    *out = NULL;
    for (size_t i = 0; !*out && i < directories.len; i++)
        if (!loader_open(loader, path_join(loader->arena, directories.items[i], soname), out, err))
            return false;
    return *out || !supplier->is_system || loader_find_system(loader, soname, out, err);
}

/* An external's prefix may hold much besides that package, so a library that merely lies there
 * gives way to one that a package is known for. */
typedef enum { RANK_BUILT, RANK_CLAIMED, RANK_RECORDED, RANK_INCIDENTAL, RANK_NONE } Rank;

static Rank rank_of(const Suppliers *suppliers, const Supplier *supplier, const char *soname)
{
    if (!supplier->is_linked)
        return RANK_NONE;
    if (!supplier->node->external)
        return RANK_BUILT;
    if (supplier_claims(supplier, soname))
        return RANK_CLAIMED;
    if (suppliers_was_recorded(suppliers, supplier, soname))
        return RANK_RECORDED;
    return supplier->is_system || suppliers_recorded(suppliers, soname) ? RANK_NONE
                                                                        : RANK_INCIDENTAL;
}

bool suppliers_copies(Suppliers *suppliers, const char *soname, Copies *out, Err *err)
{
    Arena *arena = suppliers->loader->arena;
    const Copies *known = map_get(&suppliers->copies, soname);
    *out = known ? *known : (Copies){0};
    if (known)
        return true;
    for (Rank rank = RANK_BUILT; !out->len && rank < RANK_NONE; rank++) {
        vec_each (supplier, &suppliers->all) {
            const SharedObject *object = NULL;
            if (rank_of(suppliers, supplier, soname) == rank &&
                !find_copy(suppliers->loader, supplier, soname, &object, err))
                return false;
            if (object)
                vec_push(arena, out, (Copy){supplier, object});
        }
    }
    map_put(arena, &suppliers->copies, soname, arena_copy(arena, out, sizeof *out));
    return true;
}

/* These libraries only ever gain symbol versions, so the newest is the one with the most. */
static const SharedObject *newer(const SharedObject *a, const SharedObject *b)
{
    return !a || (b && b->versions.defined.len > a->versions.defined.len) ? b : a;
}

bool suppliers_newest_runtime(Suppliers *suppliers, const char *soname, bool anywhere,
                              const SharedObject **out, Err *err)
{
    const SharedObject *object = NULL;
    *out = NULL;
    vec_each (supplier, &suppliers->all) {
        if (!supplier->is_compiler && !(anywhere && supplier->is_linked))
            continue;
        if (!find_copy(suppliers->loader, supplier, soname, &object, err))
            return false;
        *out = newer(*out, object);
    }
    if (anywhere && !loader_find_system(suppliers->loader, soname, &object, err))
        return false;
    *out = newer(*out, object);
    return true;
}
