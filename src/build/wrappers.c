#include "build/wrappers.h"

#include "base/file.h"
#include "base/path.h"
#include "binary/bytes.h"
#include "build/toolchain.h"
#include "recipe/index/stamp.h"
#include "wrapper/names.h"
#include "wrapper/protocol.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static bool is_of_package(const Node *node, const char *package)
{
    return package && (str_eq(node->name, package) ||
                       (str_starts(node->name, package) && node->name[strlen(package)] == '-'));
}

/* Whether the program belongs to a dependency that the build uses as a tool, as it may use clang
 * for BPF beside the gcc that compiles its C. HIP brings AMD's clang for device code. */
static bool is_tool(const Plan *plan, const CompilerName *name)
{
    vec_each (tool, &plan->tools)
        if (is_of_package(*tool, name->package))
            return true;
    return str_eq(name->package, "llvm-amdgpu") && map_get(&plan->compilers, "hipcc");
}

/* The names of the compilers in a directory. */
typedef struct {
    Stamp stamp;
    Strs names;
} Listing;

/* /usr/bin has thousands of names, so they are neither copied nor sorted. */
static bool list_compilers(Arena *arena, const char *directory, Strs *out, Err *err)
{
    *out = (Strs){0};
    DIR *listing = opendir(directory);
    for (const struct dirent *entry; listing && (errno = 0, entry = readdir(listing));)
        if (compiler_name_find(entry->d_name))
            vec_push(arena, out, str_dup(arena, entry->d_name));
    bool ok = !errno_is_fault(errno) || err_system(err, "cannot list %s", directory);
    if (listing)
        closedir(listing);
    return ok;
}

/* The directories on the build's PATH that are the system's, or else the others. */
static Strs directories_on_path(Arena *arena, const Plan *plan, bool of_system)
{
    Strs all = str_split(arena, map_get(&plan->env, "PATH"), ':'), chosen = {0};
    vec_each (directory, &all) {
        if (path_is_system(*directory) != of_system)
            continue;
        /* /bin is usually a link to /usr/bin. */
        const char *real = of_system ? file_real_path(arena, *directory) : NULL;
        strs_add(arena, &chosen, real ? real : *directory);
    }
    return chosen;
}

bool wrappers_list_system(Arena *arena, Plan *plan, Map *listings, Err *err)
{
    Strs directories = directories_on_path(arena, plan, true);
    plan->compiler_listings = listings;
    vec_each (directory, &directories) {
        if (map_get(listings, *directory))
            continue;
        Listing *listing = arena_make(arena, Listing);
        listing->stamp = stamp_of(AT_FDCWD, *directory);
        if (!list_compilers(arena, *directory, &listing->names, err))
            return false;
        map_put(arena, listings, *directory, listing);
    }
    return true;
}

static bool add_names(Arena *arena, const Plan *plan, bool of_system, Strs *out, Err *err)
{
    Strs directories = directories_on_path(arena, plan, of_system), names;
    vec_each (directory, &directories) {
        const Listing *known =
            plan->compiler_listings ? map_get(plan->compiler_listings, *directory) : NULL;
        if (known && stamp_unchanged(known->stamp, stamp_of(AT_FDCWD, *directory)))
            names = known->names;
        else if (!list_compilers(arena, *directory, &names, err))
            return false;
        vec_each (name, &names)
            if (!is_tool(plan, compiler_name_find(*name)))
                vec_push(arena, out, *name);
    }
    strs_sort_unique(out);
    return true;
}

static bool link_helper(Arena *arena, const Plan *plan, const char *helper, const char *name,
                        Err *err)
{
    const char *link = path_join(arena, plan->wrapper_dir, name);
    if (!file_exists(helper)) {
        err_record(err, ERR_FAILED, (Loc){0}, "%s is missing", helper);
        return err_hint(err, "rebuild or reinstall hpcpkg");
    }
    return symlink(helper, link) == 0 || errno == EEXIST ||
           err_system(err, "cannot create %s", link);
}

bool wrappers_link(Arena *arena, const Plan *plan, Err *err)
{
    Strs names = map_keys(arena, &plan->compilers);
    if (!add_names(arena, plan, true, &names, err))
        return false;
    /* A further name for the first link costs less than a new one, where the file system allows it.
     */
    const char *first = names.len ? path_join(arena, plan->wrapper_dir, names.items[0]) : NULL;
    vec_each (name, &names)
        if ((name == names.items || linkat(AT_FDCWD, first, AT_FDCWD,
                                           path_join(arena, plan->wrapper_dir, *name), 0) != 0) &&
            !link_helper(arena, plan, plan->wrapper, *name, err))
            return false;
    return link_helper(arena, plan,
                       path_join(arena, path_dir(arena, plan->wrapper), WRAPPERS_PRELOAD),
                       WRAPPERS_PRELOAD, err);
}

bool wrappers_link_dependencies(Arena *arena, const Plan *plan, Err *err)
{
    Strs names = {0};
    if (!add_names(arena, plan, false, &names, err))
        return false;
    vec_each (name, &names)
        if (!link_helper(arena, plan, plan->wrapper, *name, err))
            return false;
    return true;
}

Strs wrappers_undeclared(Arena *arena, const Plan *plan)
{
    Strs marks = dir_glob(arena, plan->wrapper_dir, WRAPPER_UNDECLARED "*");
    vec_each (mark, &marks)
        *mark = path_base(*mark) + strlen(WRAPPER_UNDECLARED);
    return marks;
}

const char *wrappers_unwrap(Arena *arena, const Plan *plan, const char *text)
{
    const char *lead = str_fmt(arena, "%s/", plan->wrapper_dir);
    Buf out = {.arena = arena};
    for (const char *at; (at = strstr(text, lead));) {
        buf_add_bytes(&out, text, (size_t)(at - text));
        at += strlen(lead);
        const char *program =
            str_slice(arena, at, strspn(at, "abcdefghijklmnopqrstuvwxyzC0123456789+-_."));
        const CompilerName *name = compiler_name_find(program);
        const char *real =
            name && !name->flag
                ? map_get(&plan->env, str_fmt(arena, WRAPPER_COMPILER "%s", name->language))
                : NULL;
        buf_add(&out, real ? real : program);
        text = at + strlen(program);
    }
    buf_add(&out, text);
    return buf_text(&out);
}

/* The first line of .comment that names a compiler, unless that can be one of the graph's. */
static const char *find_stranger(Arena *arena, const Plan *plan, Str comments)
{
    bool has_clang = false, has_match = false;
    const char *gcc = NULL, *clang = NULL;
    Nodes nodes = node_closure(arena, plan->node, DEP_ANY, DEP_ANY);
    vec_each (node, &nodes) {
        bool is_llvm = is_of_package(*node, "llvm") || str_eq((*node)->name, "hip");
        bool is_gcc = str_eq((*node)->name, "gcc");
        const char *version = (*node)->version.text;
        /* What other compilers write there is not known. */
        if (!is_gcc && !is_llvm && toolchain_compiles(plan->node, *node))
            return NULL;
        has_clang |= is_llvm;
        has_match |= is_gcc && memmem(comments.ptr, comments.len, version, strlen(version));
    }
    while (comments.len) {
        const char *line = str_slice(arena, comments.ptr, strnlen(comments.ptr, comments.len));
        gcc = str_starts(line, "GCC: ") ? line : gcc;
        clang = strstr(line, "clang version") ? line : clang;
        comments = bytes_after(comments, strlen(line) + 1);
    }
    /* The C library's start files name some gcc in every program. */
    return clang ? has_clang ? NULL : clang : has_match ? NULL : gcc;
}

bool wrappers_check_file(Arena *arena, const Plan *plan, const char *path, const ElfFile *elf,
                         ElfDynamic dynamic, Err *err)
{
    /* Only a file that was linked here without the wrapper has this RPATH. One that came ready-made
     * in the source may be by any compiler. */
    const char *rpath = dynamic.runpath.text ? dynamic.runpath.text : dynamic.rpath.text;
    const ElfSection *comments = elf_section(elf, ".comment");
    const char *stranger = comments && rpath && str_eq(rpath, map_get(&plan->env, "LD_RUN_PATH"))
                               ? find_stranger(arena, plan, comments->data)
                               : NULL;
    if (!stranger || (plan->spack.has_system_compiler && str_starts(stranger, "GCC: ")))
        return true;
    err_record(err, ERR_FAILED, (Loc){0}, "%s was built by a compiler that is not in the graph: %s",
               path + strlen(plan->prefix) + 1, stranger);
    return err_hint(err, "add c, cxx or fortran to build_depends, and make the build run $CC, $CXX "
                         "or $FC instead of a compiler's absolute path");
}
