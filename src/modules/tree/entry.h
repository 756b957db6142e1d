/* What the parts of a module tree share: the tree, and the place of each module in it. */
#pragma once

#include "modules/module_file.h"
#include "workspace/workspace.h"

typedef struct {
    Workspace *workspace;
    ModuleSettings settings;
    const char *owner; /* see ModuleMark */
    bool belongs_to_environment;
} ModuleTree;

/* A level of a hierarchy, with the package that fills it. */
typedef struct {
    const char *name; /* COMPILER_LEVEL, or a virtual */
    Node *provider;
    const char *version; /* as its directory has it */
} Level;
typedef VEC(Level) Levels;

/* A directory for MODULEPATH. */
typedef struct {
    const char *top; /* the root, or its folder for an architecture */
    Levels levels;   /* what has to be loaded to see it; a core compiler is not among them */
    const char *directory;
} Branch;

typedef struct {
    Install install; /* or an external that fills a level */
    Branch branch;
    const char *name, *path;
    Levels filled; /* the levels that it opens */
    bool is_hidden;
    bool is_retired;         /* see store/holds.h; it gives way to any other build */
    const char *description; /* what tells it from other builds, once it is to be composed */
    const char *text;        /* of its file, once that is settled */
} ModuleEntry;
typedef VEC(ModuleEntry *) ModuleEntries;

/* Adds an entry to the ModuleEntries that `groups` has under `key`. */
void entries_group(Arena *arena, Map *groups, const char *key, ModuleEntry *entry);

/* The modules that a tree is to have. */
typedef struct {
    ModuleEntries entries;
    Map branches; /* directory to Branch, for those with modules */
    /* These two are filled once clashes of names are settled. */
    Map by_hash; /* to the ModuleEntry of an install */
    Map by_name; /* to the ModuleEntries of all branches */
} ModulePlan;
