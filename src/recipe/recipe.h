/* A recipe as flat lists of rules, with its mixins and what it extends merged in. Each rule keeps
 * its condition and its location in the file. */
#pragma once

#include "doc/doc.h"
#include "recipe/build_rules.h"
#include "spec/gpu_arch.h"
#include "spec/match.h"

typedef struct {
    Version version;
    bool preferred, deprecated;
    SourceRule source;
    Loc loc;
} VersionRule;

typedef struct {
    const char *value;
    const Cond *when; /* a value that is listed several times needs one of its conditions */
} ValueRule;

/* A variant exists where some rule for it holds, and the last such rule defines it. */
typedef struct {
    const char *name, *help;
    const Cond *when;
    VariantKind kind;
    Strs defaults;
    const Cond *default_if; /* `default: "cpu=avx"`: on where this holds; facts only */
    VEC(ValueRule) values;  /* none: any value */
    VEC(Strs) groups;       /* the chosen values lie within one of them */
    bool sticky;            /* keeps its default unless a request or a rule sets it */
    bool propagate;         /* when on, becomes the default of everything below */
    /* With `architectures: cuda` or `amd`, values are parsed as GPU architectures, and `values`
     * restricts only the processor. `defaults` then applies only if neither config nor the
     * machine's GPUs give a value; having no value at all is an error. */
    GpuKind architectures;
    Loc loc;
} VariantRule;

/* `cuda_arch=${cuda_arch}` in a dependency: the dependency gets every value of the package. */
typedef struct {
    const char *from; /* the package's variant */
    const char *to;   /* the dependency's */
} Forward;

/* `${version}` is already expanded, into one rule for each version. */
typedef struct {
    const Spec *spec;
    const Cond *when;
    unsigned types; /* DepType bits */
    VEC(Forward) forwards;
    Loc loc;
} DependRule;

/* A conflict: conditions that must not all hold. `broken` is stored as one too. */
typedef struct {
    const Cond *clash; /* its parents are the enclosing blocks */
    const char *message;
    Loc loc;
} ConflictRule;

typedef struct {
    Specs specs; /* earlier ones are preferred */
    bool exactly_one;
    const Cond *when;
    const char *message;
    Loc loc;
} RequireRule;

typedef struct {
    const Spec *spec; /* the virtual, and its versions */
    const Cond *when;
    Loc loc;
} ProvideRule;

typedef struct {
    Strs virtuals;
    const Cond *when;
    Loc loc;
} TogetherRule;

/* A patch that a Spack package puts on a dependency, whose node then has `tag` under PATCHES_TERM.
 */
typedef struct {
    const char *on;
    const char *tag;  /* NAMESPACE.DEPENDENT:HEX */
    const Cond *when; /* about the dependency */
    PatchRule patch;
} DependencyPatch;

/* What a recipe has if it was read from a package.py. It has no steps: the driver builds it. */
typedef struct {
    const char *repo;   /* its namespace */
    Strs repos;         /* the roots of all Spack repositories in use, highest precedence first */
    const char *digest; /* of the code that takes part in its build */
    Strs files;         /* that its record depends on, besides its own */
    Strs extends;       /* the packages that it is an extension of, such as python */
    VEC(DependencyPatch) dependency_patches;
    const char *fault; /* why it cannot be loaded, in which case it has no versions; or NULL */
    Loc fault_loc;
} SpackPackage;

/* A dependency that is handed GPU memory, and so needs the package's GPU back end. */
typedef struct {
    const char *name;
    const Cond *when;
    Loc loc;
} GpuAwareRule;

typedef struct {
    const char *name;
    const char *dir;     /* holds its patches */
    const char *path;    /* of recipe.yaml or package.py */
    Strs bases;          /* the paths of the recipes that it extends, nearest first */
    SpackPackage *spack; /* NULL for a YAML recipe */
    const char *summary, *homepage, *license;
    const char *git; /* the repository that it states for the whole package; or NULL */
    bool submodules; /* a Spack package's checkouts have them by default */
    Strs mixins;
    Strs tags;          /* a `build-tools` package may appear twice in a graph */
    bool external_only; /* `buildable: false`: it has to be declared or detected */

    VEC(VersionRule) versions; /* newest first */
    VEC(VariantRule) variants;
    VEC(DependRule) depends;
    VEC(ConflictRule) conflicts;
    VEC(RequireRule) requirements;
    VEC(ProvideRule) provides;
    VEC(TogetherRule) provides_together;
    VEC(GpuAwareRule) gpu_aware;

    VEC(BuildBlock) blocks;     /* in the order in which they merge */
    const Doc *detect, *update; /* as written; their users check them */
} Recipe;

/* Reads DIR/recipe.yaml. The package is named after DIR. `mixin_dir` is hpcpkg's data/mixins, from
 * which the bundled recipes are found too. */
bool recipe_load(Arena *arena, const char *dir, const char *mixin_dir, Recipe **out, Err *err);
/* As recipe_load, with `text` in place of the file's content. */
bool recipe_load_text(Arena *arena, const char *dir, Str text, const char *mixin_dir, Recipe **out,
                      Err *err);
/* As recipe_load_text. Even if it fails, it adds to `inputs` the other files that it has read or
 * looked for, except the bundled mixins. */
bool recipe_load_tracked(Arena *arena, const char *dir, Str text, const char *mixin_dir,
                         Strs *inputs, Recipe **out, Err *err);
/* As recipe_load. A line with ${version} in it also gets a rule for each of `expected`. */
bool recipe_load_expecting(Arena *arena, const char *dir, Versions expected, const char *mixin_dir,
                           Recipe **out, Err *err);
const char *recipe_bundled_repo(Arena *arena, const char *mixin_dir);
/* Whether the file is the recipe or one that it extends, as opposed to a mixin. */
bool recipe_has_file(const Recipe *recipe, const char *path);
const VersionRule *recipe_version(const Recipe *recipe, Version version);
bool recipe_has_version_in(const Recipe *recipe, const Range *range);
void recipe_sort_versions(Recipe *recipe);
/* The virtuals that it can provide. */
Strs recipe_virtuals(Arena *arena, const Recipe *recipe);
/* The rule that defines a variant of a concrete node, or NULL. */
const VariantRule *recipe_variant(const Recipe *recipe, const char *name, const Node *node,
                                  const Facts *facts);

/* Merges the blocks that hold for a node. */
BuildRules recipe_select(Arena *arena, const Recipe *recipe, const Node *node, const Facts *facts);
/* Computes a digest of everything in `rules` that can affect the build, including the content of
 * local patches. It leaves out file locations, URLs that have a checksum, the `check` hook and
 * `memory_per_job`. */
bool build_rules_digest(Arena *arena, const BuildRules *rules, const char **hex, Err *err);
