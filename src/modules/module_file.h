/* The text of module files for Environment Modules and Lmod. Every value is quoted, so that it
 * stays text. */
#pragma once

#include "config/modules.h"
#include "modules/change.h"

/* Stands for the prefix in the mark of a file that is not an install's. */
#define NO_PREFIX "the tree"

/* The comment by which hpcpkg knows its own files. Neither part has a line break. */
typedef struct {
    const char *prefix;
    const char *owner; /* the module set that wrote it; NULL for a tree without config */
} ModuleMark;

typedef struct {
    const char *variable, *value;
} VariableValue;
typedef VEC(VariableValue) VariableValues;

/* A directory that a module adds to MODULEPATH, if the variables have these values. */
typedef struct {
    const char *directory;
    VariableValues conditions;
} ModuleBranch;

typedef struct {
    const Node *node;
    const char *prefix;
    ModuleMark mark;
    const char *summary;     /* or NULL */
    const char *description; /* what follows the name and version in its help */
    Strs conflicts, loads;
    Changes changes;
    VariableValues removals; /* elements to take out of search paths */
    /* These two are for Lmod's hierarchy. */
    Strs families;
    VEC(ModuleBranch) branches;
} Module;

typedef struct {
    const char *hash;
    const char *name, *text; /* of its own module */
} ChooserBuild;

/* A module that runs a command when it is loaded, and acts as the build whose hash that prints. */
typedef struct {
    const char *package, *owner;
    const char *variable; /* keeps the hash until the module is unloaded */
    const char *program;  /* unless PROGRAM_VARIABLE names another */
    Strs arguments;
    VEC(ChooserBuild) builds;
} ModuleChooser;

/* For the nodes that cannot run the hpcpkg that wrote a tree, as when their CPU family differs. */
#define PROGRAM_VARIABLE "HPCPKG_PROGRAM"

/* Another version by which a module can be loaded, such as "default". */
typedef struct {
    const char *symbol, *name;
} ModuleSymbol;

/* What a directory's rc file says. */
typedef struct {
    VEC(ModuleSymbol) symbols;
    Strs hidden; /* names for Tcl, and paths for Lmod */
} ModuleRc;

const char *module_extension(ModuleKind kind);
/* "py-foo" becomes "PY_FOO". */
const char *module_variable_name(Arena *arena, const char *text);
const char *module_text(Arena *arena, ModuleKind kind, const Module *module);
const char *module_chooser_text(Arena *arena, ModuleKind kind, const ModuleChooser *chooser);
const char *module_rc_text(Arena *arena, ModuleKind kind, const char *owner, const ModuleRc *rc);
/* Returns false if the text is not that of a file of this kind that hpcpkg wrote. */
bool module_read_mark(Arena *arena, ModuleKind kind, const char *text, ModuleMark *out);
