#include "build/toolchain.h"

#include "base/file.h"
#include "base/path.h"
#include "config/external_settings.h"
#include "wrapper/names.h"
#include "wrapper/protocol.h"

static const Language LANGUAGES[] = {
    {"c", "compilers.c", "C", "cflags", {"CC"}, "cc"},
    {"cxx", "compilers.cxx", "CXX", "cxxflags", {"CXX"}, "c++"},
    {"fortran", "compilers.fortran", "FORTRAN", "fflags", {"FC", "F77"}, "f95"},
    {"hip", "hipcc", "HIP", NULL, {NULL}, "hipcc"},
};

typedef struct {
    const char *package;
    const char *programs[COUNT_OF(LANGUAGES)];
    /* The major version from which it takes --start-no-unused-arguments; 0 if it is no clang. */
    long quiet_since;
} Family;

static const Family FAMILIES[] = {
    {"gcc", {"gcc", "g++", "gfortran"}, 0},
    {"llvm", {"clang", "clang++", "flang"}, 14},
    {"llvm-amdgpu", {"amdclang", "amdclang++", "amdflang"}, 6},
    {"aocc", {"clang", "clang++", "flang"}, 4},
    {"intel-oneapi-compilers", {"icx", "icpx", "ifx"}, 2023},
    {"nvhpc", {"nvc", "nvc++", "nvfortran"}, 0},
};

static Family family_of(const Node *compiler)
{
    for (size_t i = 0; i < COUNT_OF(FAMILIES); i++)
        if (str_eq(FAMILIES[i].package, compiler->name))
            return FAMILIES[i];
    return (Family){0};
}

const Language *language_for(const char *dependency)
{
    for (size_t i = 0; i < COUNT_OF(LANGUAGES); i++)
        if (str_eq(LANGUAGES[i].dependency, dependency))
            return &LANGUAGES[i];
    return NULL;
}

const char *language_wrapper(const Language *language, const Node *compiler)
{
    const char *program = family_of(compiler).programs[language - LANGUAGES];
    return program ? program : language->generic_name;
}

static void set_list(const Scope *scope, Plan *plan, const char *name, Strs list, char separator)
{
    if (list.len)
        map_put(scope->arena, &plan->env, name,
                strs_join(scope->arena, list, (char[]){separator, 0}));
}

static const Node *compiler_for(const Node *node, const Language *language)
{
    vec_each (edge, &node->edges)
        if (str_eq(edge->node->name, language->dependency) ||
            strs_contain(edge->virtuals, language->dependency))
            return edge->node;
    return NULL;
}

bool toolchain_compiles(const Node *node, const Node *dependency)
{
    for (size_t i = 0; i < COUNT_OF(LANGUAGES); i++)
        if (compiler_for(node, &LANGUAGES[i]) == dependency)
            return true;
    return false;
}

/* The externals whose `flags` and `extra_rpaths` a command gets: those that are linked, and
 * `compiler` or, with NULL, every compiler of the node. */
static Nodes externals_for(const Scope *scope, const Node *compiler)
{
    Nodes linked = node_closure(scope->arena, scope->node, DEP_LINK | DEP_TEST, DEP_LINK);
    Nodes visible = scope_visible_nodes(scope), found = {0};
    vec_each (node, &visible) {
        if (!(*node)->external)
            continue;
        bool applies = compiler ? compiler == *node : toolchain_compiles(scope->node, *node);
        vec_each (each, &linked)
            applies |= *each == *node;
        if (applies)
            vec_push(scope->arena, &found, *node);
    }
    return found;
}

static void add_external_lists(const Scope *scope, const Node *compiler, const char *name,
                               char separator, Strs *out)
{
    Nodes externals = externals_for(scope, compiler);
    vec_each (node, &externals) {
        Strs list = external_settings_list(scope->arena, &(*node)->attributes, name, separator);
        vec_extend(scope->arena, out, &list);
    }
}

/* Appends the externals' flags, the recipe's and then the spec's, so that the user's take
 * priority. `compiler` is NULL for the flags of a link. */
static bool add_flags(const Scope *scope, const Node *compiler, const char *name, Strs *out,
                      Err *err)
{
    const Setting *stated = settings_find(&scope->rules.flags, name);
    const Variant *requested = variants_find(&scope->node->flags, name);
    Strs texts = {0};
    add_external_lists(scope, compiler, str_fmt(scope->arena, SETTING_FLAGS "%s", name), ' ', out);
    if (stated && !scope_expand_all(scope, &stated->values, &texts, err))
        return false;
    vec_each (text, &texts) {
        Strs words = str_split(scope->arena, *text, ' ');
        vec_extend(scope->arena, out, &words);
    }
    /* A Spack package's flag_handler decides where the spec's go. */
    if (requested && !node_namespace(scope->arena, scope->node))
        vec_extend(scope->arena, out, &requested->values);
    return true;
}

static bool is_at_least(const Node *compiler, const char *name, long major)
{
    return str_eq(compiler->name, name) && strtol(compiler->version.text, NULL, 10) >= major;
}

/* Appends the directories in a dependency's `property`, or else the `usual` ones. System
 * directories are left out. */
static bool add_directories(const Scope *dependency, const char *property, Strs usual, Strs *out,
                            Err *err)
{
    Arena *arena = dependency->arena;
    const Node *node = dependency->node;
    const char *prefix =
        node->external ? node->external : store_build_prefix(dependency->site->store, node);
    Strs paths;
    if (!scope_directories(dependency, prefix, property, usual, &paths, err))
        return false;
    vec_each (each, &paths) {
        const char *path = *each;
        const char *multiarch = path_join(arena, path, NATIVE_MULTIARCH);
        if (dir_is_system(arena, path))
            continue;
        strs_add(arena, out, path);
        if (node->external && file_is_dir(multiarch))
            strs_add(arena, out, multiarch);
    }
    return true;
}

static bool add_compiler_flags(const Scope *scope, const Language *language, const Node *compiler,
                               Strs *out, Err *err)
{
    Arena *arena = scope->arena;
    Strs target = host_target_flags(scope->site->host, scope->node->target, compiler->name,
                                    compiler->version);
    /* clang warns of a flag that the command's mode has no use for, and -Werror makes that fatal.
     */
    long quiet_since = family_of(compiler).quiet_since;
    bool is_clang = quiet_since && is_at_least(compiler, compiler->name, quiet_since) &&
                    !str_eq(language->dependency, "fortran");
    if (is_clang)
        vec_push(arena, out, "--start-no-unused-arguments");
    Strs stated = {0};
    if (!add_flags(scope, compiler, "cppflags", &stated, err) ||
        !add_flags(scope, compiler, language->flags, &stated, err))
        return false;
    /* NVIDIA's compilers may take a second target for an error instead of using the last. */
    vec_each (flag, &stated)
        if (str_starts(*flag, "-tp"))
            target.len = 0;
    vec_extend(arena, out, &target);
    /* gcc turns the copy of a short string into as many as 16 stores of constants, which relocation
     * cannot find. With stores of 16 bytes, its default for most CPUs, no prefix is that short. */
    if (is_at_least(compiler, "gcc", 12) && str_eq(NATIVE_CPU, "x86_64"))
        vec_push(arena, out, "-mstore-max=128");
    vec_extend(arena, out, &stated);
    if (is_clang)
        vec_push(arena, out, "--end-no-unused-arguments");
    return true;
}

/* Many of Spack's packages declare only one of C and C++, or only Fortran, and Spack lets them find
 * the system's compiler for the rest. Here they get the graph's. */
static const Node *sibling_compiler(const Scope *scope, const Language *language)
{
    return strs_contain(STRS("c", "cxx"), language->dependency) &&
                   node_namespace(scope->arena, scope->node)
               ? node_compiler(scope->node)
               : NULL;
}

const Node *toolchain_compiler(const Scope *scope, const Language *language)
{
    const Node *declared = compiler_for(scope->node, language);
    return declared ? declared : sibling_compiler(scope, language);
}

static bool configure_language(const Scope *scope, Plan *plan, const Language *language, Err *err)
{
    Arena *arena = scope->arena;
    const Node *declared = compiler_for(scope->node, language);
    const Node *compiler = toolchain_compiler(scope, language);
    Scope provider;
    Strs path = {0}, flags = {0};
    if (!compiler)
        return true;
    if (!scope_open(arena, scope->site, compiler, &provider, err) ||
        !scope_property(&provider, language->property, &path, err))
        return false;
    if (!path.len && !declared)
        return true;
    if (!path.len) {
        err_record(err, ERR_FAILED, (Loc){0}, "%s gives no path for its %s compiler",
                   node_label(arena, compiler), language->dependency);
        return err_hint(err, "give the external the attribute '%s' under extra_attributes",
                        language->property);
    }
    const char *wrapper = language_wrapper(language, compiler);
    map_put(arena, &plan->compilers, language->generic_name, path.items[0]);
    map_put(arena, &plan->compilers, wrapper, path.items[0]);
    map_put(arena, &plan->env, str_fmt(arena, WRAPPER_COMPILER "%s", language->suffix),
            path.items[0]);
    for (size_t i = 0; i < COUNT_OF(language->variables) && language->variables[i]; i++)
        map_put(arena, &plan->env, language->variables[i],
                path_join(arena, plan->wrapper_dir, wrapper));
    if (language->flags && !add_compiler_flags(scope, language, compiler, &flags, err))
        return false;
    set_list(scope, plan, str_fmt(arena, WRAPPER_FLAGS "%s", language->suffix), flags,
             WRAPPER_FLAG_SEPARATOR);
    /* A compiler outside the system's directories has run-time libraries of its own. */
    return add_directories(&provider, "libdir", STRS("lib", "lib64"), &plan->rpaths, err);
}

/* In the order in which their directories are searched. An external's prefix may hold much else,
 * and a toolkit's often holds another copy of a library, as CUDA's may hold an NCCL. */
typedef enum { ORIGIN_BUILT, ORIGIN_EXTERNAL, ORIGIN_TOOLKIT, ORIGIN_COUNT } Origin;

static Origin origin_of(const Scope *dependency)
{
    if (!dependency->node->external)
        return ORIGIN_BUILT;
    bool is_toolkit = dependency->recipe && strs_contain(dependency->recipe->tags, "toolkit");
    return is_toolkit ? ORIGIN_TOOLKIT : ORIGIN_EXTERNAL;
}

static bool add_linked(const Scope *dependency, Plan *plan, Strs *includes, Err *err)
{
    /* Linking against a library that was linked against a stub needs that stub too. */
    return add_directories(dependency, "includedir", STRS("include"), includes, err) &&
           add_directories(dependency, "other_includedirs", (Strs){0}, includes, err) &&
           add_directories(dependency, "libdir", STRS("lib", "lib64"), &plan->rpaths, err) &&
           (dependency->node->external ||
            scope_expand_all(dependency, &dependency->rules.link_only, &plan->link_only, err));
}

static bool configure_directories(const Scope *scope, Plan *plan, Err *err)
{
    Arena *arena = scope->arena;
    Nodes linked = node_closure(arena, scope->node, DEP_LINK | DEP_TEST, DEP_LINK);
    VEC(Scope) dependencies = {0};
    Strs includes[2] = {{0}}, libdirs = {0};
    vec_push(arena, &plan->rpaths, path_join(arena, plan->prefix, "lib"));
    vec_push(arena, &plan->rpaths, path_join(arena, plan->prefix, "lib64"));
    if (!scope_expand_all(scope, &scope->rules.link_only, &plan->link_only, err))
        return false;
    vec_each (node, &linked) {
        Scope dependency;
        if (!scope_open(arena, scope->site, *node, &dependency, err))
            return false;
        vec_push(arena, &dependencies, dependency);
    }
    for (Origin origin = 0; origin < ORIGIN_COUNT; origin++)
        vec_each (dependency, &dependencies)
            if (origin_of(dependency) == origin &&
                !add_linked(dependency, plan, &includes[origin != ORIGIN_BUILT], err))
                return false;
    Strs extra = {0};
    add_external_lists(scope, NULL, SETTING_RPATHS, ':', &extra);
    vec_each (directory, &extra)
        if (!dir_is_system(arena, *directory))
            strs_add(arena, &plan->rpaths, *directory);
    strs_sort_unique(&plan->link_only);
    /* One directory for each external, one for a compiler's libraries, and one for LINKAGE_PINS. */
    size_t room = 2;
    vec_each (node, &linked)
        room += (*node)->external != NULL;
    map_put(arena, &plan->env, WRAPPER_RPATH_ROOM, str_fmt(arena, "%zu", room));
    vec_extend(arena, &libdirs, &plan->rpaths);
    vec_extend(arena, &libdirs, &plan->link_only);
    set_list(scope, plan, WRAPPER_INCLUDES, includes[0], ':');
    set_list(scope, plan, WRAPPER_SYSTEM_INCLUDES, includes[1], ':');
    set_list(scope, plan, WRAPPER_LIBDIRS, libdirs, ':');
    if (plan->link_only.len)
        map_put(arena, &plan->env, WRAPPER_STUBS, path_join(arena, plan->stage, "stubs"));
    return true;
}

/* Finds the var of an external's recipe that has this value. An attribute can replace it. */
static bool find_var(const Scope *external, const char *value, const char **name, Err *err)
{
    *name = NULL;
    vec_each (var, &external->rules.vars) {
        Strs values = {0};
        if (!scope_property(external, var->name, &values, err))
            return false;
        *name = strs_contain(values, value) ? var->name : *name;
    }
    return true;
}

/* Without a library that every link is given, configure says only that the compiler is broken. */
static bool check_external_library(const Scope *scope, Plan *plan, const char *flag, Err *err)
{
    const char *path = flag + (str_starts(flag, "-Wl,") ? strlen("-Wl,") : 0);
    if (*path != '/' || file_exists(path))
        return true;
    Nodes externals = externals_for(scope, NULL);
    vec_each (node, &externals) {
        Scope external;
        const char *var;
        if (!scope_open(scope->arena, scope->site, *node, &external, err) ||
            !find_var(&external, path, &var, err))
            return false;
        if (!var)
            continue;
        Err lack = err_new(scope->arena);
        err_record(&lack, ERR_FAILED, (Loc){0}, "%s has to link %s of %s, which does not exist",
                   scope->node->name, path, (*node)->name);
        (void)err_hint(&lack, "give the external %s 'extra_attributes: {%s: PATH}'", (*node)->name,
                       var);
        plan->obstacle = arena_copy(scope->arena, &lack, sizeof lack);
    }
    return true;
}

bool toolchain_configure(const Scope *scope, Plan *plan, Err *err)
{
    if (!configure_directories(scope, plan, err))
        return false;
    for (size_t i = 0; i < COUNT_OF(LANGUAGES); i++)
        if (!configure_language(scope, plan, &LANGUAGES[i], err))
            return false;
    Strs link_flags = {0}, libraries = {0};
    if (!add_flags(scope, NULL, "ldflags", &link_flags, err) ||
        !add_flags(scope, NULL, "ldlibs", &libraries, err))
        return false;
    vec_each (flag, &libraries)
        if (!check_external_library(scope, plan, *flag, err))
            return false;
    set_list(scope, plan, WRAPPER_LINK_FLAGS, link_flags, WRAPPER_FLAG_SEPARATOR);
    set_list(scope, plan, WRAPPER_LIBRARIES, libraries, WRAPPER_FLAG_SEPARATOR);
    set_list(scope, plan, WRAPPER_RPATHS, plan->rpaths, ':');
    /* This covers link commands that bypass the wrappers. */
    set_list(scope, plan, "LD_RUN_PATH", plan->rpaths, ':');
    map_put(scope->arena, &plan->env, WRAPPER_STAGE, plan->stage);
    map_put(scope->arena, &plan->env, WRAPPER_PREFIX, plan->prefix);
    map_put(scope->arena, &plan->env, WRAPPER_DIR, plan->wrapper_dir);
    Nodes visible = scope_visible_nodes(scope);
    vec_each (node, &visible)
        if (!toolchain_compiles(scope->node, *node))
            vec_push(scope->arena, &plan->tools, *node);
    return true;
}
