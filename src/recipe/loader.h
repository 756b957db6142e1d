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
    const char *path;
    const Cond *when;
    bool open; /* still being read */
} MixinUse;

/* A variant that a mixin or an extended recipe defined. */
typedef struct {
    size_t rule;      /* index into the recipe's variants */
    const char *file; /* of the mixin; NULL once an extended recipe is complete */
} VariantOrigin;

typedef struct {
    Arena *arena;
    Err *err;
    Recipe *recipe;
    const char *mixin_dir;
    Strs *inputs;      /* see recipe_load_tracked */
    Versions expected; /* see recipe_load_expecting */
    VEC(MixinUse) uses;
    VEC(VariantOrigin) origins;
    VEC(SpecLine) lines;
    Map variant_names;     /* a set */
    Map versions;          /* of the file at hand: by key, to the VersionRule as it was read */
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
    const char *dir;  /* of its file */
    const char *repo; /* whose mixins it sees before the bundled ones; NULL for a bundled file */
} Block;
typedef VEC(Block) Blocks;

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

/* load_extends.c */

/* The whole of the recipe.yaml in `dir`. */
Block load_top_block(Loader *loader, const Doc *doc, const char *dir);
/* Whether a file may exist. Either way, it becomes one of the recipe's inputs. */
bool load_probe(Loader *loader, const char *path);
/* Appends the recipe that the last of `chain` extends, the one that this extends, and so on. */
bool load_bases(Loader *loader, Blocks *chain);

/* One file for each group of keys */

/* `chain` has the top block of each file, and a recipe comes before the one that it extends. */
bool load_versions(Loader *loader, Blocks chain);
bool load_patches(Loader *loader, const Block *block, BuildRules *rules);
bool load_resources(Loader *loader, const Block *block, BuildRules *rules);
bool load_variants(Loader *loader, const Block *block);
/* Lets the next file restate the variants so far, as it may those of a mixin. */
void load_inherit_variants(Loader *loader);
bool load_spec_lines(Loader *loader, const Block *block);
bool load_expand_spec_lines(Loader *loader);
bool load_constraints(Loader *loader, const Block *block);
bool load_build_rules(Loader *loader, const Block *block);
bool load_steps(Loader *loader, const Doc *steps, BuildRules *rules);
/* Checks, once all is read, that every name in a template or a condition is defined. */
bool load_check_names(Loader *loader);
