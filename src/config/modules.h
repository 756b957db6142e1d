/* Spack's `modules:` section. It is read only by commands that write or find module files, so a
 * fault in it stops no other. */
#pragma once

#include "config/reader.h"

#define DEFAULT_MODULE_SET "default"
/* The level of a hierarchy that is not a virtual. */
#define COMPILER_LEVEL "compiler"

typedef enum { MODULE_TCL, MODULE_LMOD } ModuleKind;

/* A format string, such as "{name}/{version}". */
typedef struct {
    const char *text;
    Loc loc;
    const Spec *when; /* NULL for every package */
} ModuleFormat;
typedef VEC(ModuleFormat) ModuleFormats;

typedef enum { EDIT_SET, EDIT_PREPEND, EDIT_APPEND, EDIT_UNSET, EDIT_REMOVE } VariableEditKind;

typedef struct {
    VariableEditKind kind;
    ModuleFormat name, value;
} VariableEdit;

typedef enum {
    AUTOLOAD_UNSTATED,
    AUTOLOAD_NONE,
    AUTOLOAD_RUN,
    AUTOLOAD_DIRECT,
    AUTOLOAD_ALL
} Autoload;

/* The settings under `all`, or under a spec. */
typedef struct {
    const Spec *when; /* NULL for `all` */
    Autoload autoload;
    ModuleFormats suffixes, conflicts;
    Strs loads, excluded_variables;
    VEC(VariableEdit) edits;
} ModuleRule;

typedef struct {
    const char *directory; /* relative to a prefix */
    ModuleFormats variables;
} PrefixInspection;

/* What one module set says about one kind of module file. */
typedef struct {
    ModuleKind kind;
    const char *set;
    bool is_configured; /* false for a default set that config does not mention */
    const char *root;
    bool arch_folder, best_for_node, exclude_implicits, hide_implicits;
    long hash_length;
    ModuleFormats projections; /* the first that matches applies, and the last matches all */
    Specs include, exclude, defaults;
    VEC(ModuleRule) rules; /* `all` comes first */
    VEC(PrefixInspection) inspections;
    Strs hierarchy; /* in the order of their directories; empty for a flat tree */
    Specs core_compilers, core_specs;
} ModuleSettings;

typedef struct {
    const char *set;
    ModuleKind kind;
} EnabledModules;
typedef VEC(EnabledModules) EnabledModulesList;

/* "tcl" or "lmod" */
const char *module_kind_name(ModuleKind kind);
/* An absolute `root` (or NULL) takes the place of the one in config. */
bool config_module_settings(Arena *arena, const Layout *layout, const Config *config,
                            const Notices *notices, const char *set, ModuleKind kind,
                            const char *root, ModuleSettings *out, Err *err);
/* What the `enable` lists of all sets name. */
bool config_enabled_modules(Arena *arena, const Config *config, EnabledModulesList *out, Err *err);
/* Whether the default set asks for the best build for each node and, if so, its `defaults`. */
bool config_best_for_node(Arena *arena, const Config *config, bool *is_asked, Specs *defaults,
                          Err *err);
/* Whether these scopes mention a module set. */
bool scopes_have_module_set(Arena *arena, Docs scopes, const char *set);
/* Reads the `projections` of a view, in the order in which they are tried. If there are any, the
 * last matches every package. */
bool reader_projections(ConfigReader *reader, const Doc *doc, ModuleFormats *out);
