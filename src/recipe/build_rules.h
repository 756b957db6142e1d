/* The part of a recipe that says how to build. The solver never looks at it. */
#pragma once

#include "doc/doc.h"
#include "recipe/template.h"
#include "spec/match.h"

/* Where a package's sources come from. With no field set, the package can be concretized but not
 * built. */
typedef struct {
    Template url;
    Strs sha256;      /* any one of them will do */
    const char *tree; /* Nix-style hash of the unpacked tree, in hex */
    const char *git, *branch, *tag, *commit;
    bool submodules;
    bool unexpanded;     /* `expand: false`: the download is used as it is */
    const char *bundled; /* a directory that ships with hpcpkg */
    bool none;           /* `source: none`: buildable, from its steps alone */

    /* Only Spack's packages have these. */
    Strs other_urls;         /* of the same archive */
    const char *sha2;        /* in place of `sha256`, as "sha512:HEX" */
    bool chooses_submodules; /* a function of the package says which */
    bool is_users_file;      /* `url` is the name of a file in the working directory */
    const char *unsupported; /* why it cannot be fetched, in place of all the above */
} SourceRule;

typedef struct {
    const char *file;   /* absolute, in the recipe's directory; or else */
    SourceRule source;  /* a URL and its checksum */
    const char *sha256; /* of the patch itself, if that is in an archive; or NULL */
    bool reverse;
    long level;      /* patch -p */
    const char *dir; /* relative to the source; or NULL */
    Loc loc;
} PatchRule;

typedef enum {
    PLACE_AT_DESTINATION, /* the unpacked resource becomes that directory */
    PLACE_BY_ARCHIVE, /* it goes below it, named as its archive's top directory, or else `name` */
    PLACE_BY_MOVES,   /* only the listed paths go below it */
} Placement;

typedef struct {
    const char *from; /* relative to the unpacked resource */
    const char *to;   /* relative to the destination */
} ResourceMove;

typedef struct {
    const char *name;
    SourceRule source;
    const char *destination; /* relative to the source */
    Placement placement;
    VEC(ResourceMove) moves;
    Loc loc;
} ResourceRule;

/* The phases, in the order in which they run. A later block replaces the steps of configure, build
 * and install, and appends to the other phases. */
typedef enum {
    PHASE_AFTER_PATCH,
    PHASE_BEFORE_CONFIGURE,
    PHASE_CONFIGURE,
    PHASE_BUILD,
    PHASE_INSTALL,
    PHASE_AFTER_INSTALL,
    PHASE_CHECK,
    PHASE_COUNT
} Phase;

/* The actions of a step. Each comment gives the recipe syntax and the order of `args`. */
typedef enum {
    ACTION_RUN,     /* run: [program, argument, ...] */
    ACTION_REPLACE, /* replace: {from: TEXT, to: TEXT, files: [GLOB, ...]}; `regex: true` */
    ACTION_REMOVE,  /* remove: [GLOB, ...] */
    ACTION_COPY,    /* copy: [GLOB, ..., destination] */
    ACTION_MOVE,    /* move: [GLOB, ..., destination] */
    ACTION_MKDIR,   /* mkdir: [directory, ...] */
    ACTION_LINK,    /* link: [target, name] */
    ACTION_WRITE,   /* write: {file: PATH, text: TEXT} */
} Action;

typedef struct {
    Action action;
    Templates args;
    Template dir;  /* `dir:` beside the action; no text means the source directory */
    bool regex;    /* of a replace */
    bool optional; /* `optional: true` beside the action: matching nothing is no error */
    Loc loc;
} StepRule;
typedef VEC(StepRule) StepRules;

/* An entry of a map. A later one of the same name replaces it, in its place. */
typedef struct {
    const char *name;
    Templates values;
    const Cond *test; /* in place of values, for the switches of cmake and autotools */
    bool on;          /* set by recipe_select: whether `test` holds */
} Setting;
typedef VEC(Setting) Settings;

typedef struct {
    const char *code;            /* of a Spack package, in place of steps: "NAMESPACE:DIGEST" */
    const char *system_compiler; /* no recipe sets it: see build/system_compiler.h */
    Template url;                /* for versions that have none of their own */
    VEC(PatchRule) patches;
    VEC(ResourceRule) resources;
    Settings vars;
    /* In these three, a name that ends in "+" is a search path, and its values go in front. */
    Settings env, run_env, dependent_env;
    Settings flags;      /* cflags and the like; lists append */
    Settings outputs;    /* name to globs */
    Templates link_only; /* directories for the link line that stay out of every RPATH */
    /* Patterns of sonames, for the linkage check. Neither is part of a hash. */
    Templates libraries, unresolved_libraries;
    /* For splicing, and not hashed either: the name of its ABI, and for each part of that, the
     * patterns of the sonames that the part goes by. */
    Template abi;
    Settings abi_libraries;
    /* For `hpcpkg test`, and not hashed either. checks_read reads each of the `tests` maps. */
    Docs tests;
    Settings test_env;
    Templates args; /* `args`, at the top or under cmake, autotools or makefile */
    Settings cmake_define, cmake_option;
    Settings autotools_enable, autotools_with;
    StepRules steps[PHASE_COUNT];
    bool has_steps[PHASE_COUNT]; /* tells `build: []` from no `build` */
    bool unexpanded;             /* set by recipe_select: the version has `expand: false` */
    uint64_t memory_per_job;     /* bytes; 0 if not stated */
    enum { DEVICE_CODE_UNSTATED, DEVICE_CODE_REQUIRED, DEVICE_CODE_NONE } device_code;
    Settings specific_kernels; /* glob to architectures; it steers a check, and is not hashed */
    Settings transports; /* name to a glob, and perhaps text to find there; not hashed either */
} BuildRules;

typedef struct {
    const Cond *when;
    BuildRules *rules;
} BuildBlock;

/* These return the names that recipes use. */
const char *phase_name(Phase phase);
const char *action_name(Action action);
const Setting *settings_find(const Settings *settings, const char *name);
/* Merges a later block into `into`, which must not share its lists with a recipe. */
void build_rules_merge(Arena *arena, BuildRules *into, const BuildRules *later);
/* Whether the rule says where files come from, or that none are needed. */
bool source_is_stated(const SourceRule *source);
