/* What the parts of recipe_load share. Nothing outside this directory includes it. */
#pragma once

#include "recipe/recipe.h"

#define BUILD_KEYS                                                                                \
    "url", "patches", "resources", "vars", "env", "run_env", "dependent_env", "flags", "outputs", \
        "link_only", "args", "cmake", "autotools", "makefile", "steps", "memory_per_job",         \
        "device_code", "specific_kernels", "libraries", "unresolved_libraries", "tests",          \
        "test_env", "transports", "abi", "abi_libraries"

/* A line of `depends` or `provides`. It is parsed once all versions and variants are known. */
typedef struct {
    Template template;
    const Cond *when;
    unsigned types; /* 0 for `provides` */
} SpecLine;

typedef struct {
    const char *name;
    const Cond *when;
    bool open; /* still being read */
} MixinUse;

/* A variant that a mixin defined. */
typedef struct {
    size_t rule; /* index into the recipe's variants */
    const char *file;
} VariantOrigin;

typedef struct {
    Arena *arena;
    Err *err;
    Recipe *recipe;
    const char *mixin_dir;
    VEC(MixinUse) uses;
    VEC(VariantOrigin) origins;
    VEC(SpecLine) lines;
    Map variant_names;     /* a set */
    Map versions;          /* by key, to the VersionRule as it was read */
    size_t blocks;         /* so far, with those of mixins */
    size_t repeated_bytes; /* of lines that placeholders repeat */
    Mentions mentions;     /* of every template */
    Specs conditions;      /* those that are about the package itself */
    Strs absent_variants;  /* names that conditions may use without a definition */
    VEC(DocEntry) systems; /* each `cmake`, `autotools` and `makefile` */
} Loader;

/* A map of the recipe or of a mixin, and where it applies. */
typedef struct {
    const Doc *doc;
    const Cond *when;
    const char *dir; /* of its file */
} Block;

/* loader.c: values that several keys take */

bool load_condition(Loader *loader, const char *text, Loc loc, const Cond *parent,
                    const Cond **out);
/* Refuses an unquoted key whose colon may have been meant as part of a range. */
bool load_key_is_clear(Loader *loader, const DocEntry *entry);
bool load_key_condition(Loader *loader, const DocEntry *entry, const Cond *parent,
                        const Cond **out);
/* A condition that always or never holds. */
const Cond *load_constant_condition(Loader *loader, bool holds, Loc loc);
/* As with doc_text, a NULL `doc` succeeds and leaves `out` as it is. */
bool load_template(Loader *loader, const Doc *doc, const char *what, Template *out);
bool load_templates(Loader *loader, const Doc *doc, const char *what, Templates *out);
/* As doc_text, but a key with no value counts as absent. */
bool load_prose(Loader *loader, const Doc *doc, const char *what, const char **out);
/* A relative path that cannot leave the directory it is joined to. */
bool load_inner_path(Loader *loader, const Doc *doc, const char *what, const char **out);
/* Fails unless the map has this key. */
bool load_required(Loader *loader, const Doc *map, const char *what, const char *key);
/* Whether the value is one of YAML's words for true and false. */
bool load_is_bool(Loader *loader, const Doc *doc, bool *value);

/* One file for each group of keys */

bool load_versions(Loader *loader, const Doc *top);
bool load_patches(Loader *loader, const Block *block, BuildRules *rules);
bool load_resources(Loader *loader, const Block *block, BuildRules *rules);
bool load_variants(Loader *loader, const Block *block);
bool load_spec_lines(Loader *loader, const Block *block);
bool load_expand_spec_lines(Loader *loader);
bool load_constraints(Loader *loader, const Block *block);
bool load_build_rules(Loader *loader, const Block *block);
bool load_steps(Loader *loader, const Doc *steps, BuildRules *rules);
/* Checks, once all is read, that every name in a template or a condition is defined. */
bool load_check_names(Loader *loader);
