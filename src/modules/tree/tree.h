/* Keeps a tree of module files in step with the store. */
#pragma once

#include "modules/tree/entry.h"
#include "workspace/query.h"

/* A `root` (or NULL) takes the place of the one in config. */
bool module_tree_open(Workspace *workspace, const char *set, ModuleKind kind, const char *root,
                      ModuleTree *out, Err *err);

typedef struct {
    Installs added;    /* these get a module, unless config excludes them */
    bool adds_all;     /* as if `added` had every install of the store */
    Installs dropped;  /* these lose theirs */
    bool drops_others; /* otherwise an install that has a module keeps it */
    /* With this, from store_touched, a module that cannot be affected is taken to be up to date. */
    const Map *touched;
} TreeRequest;

typedef struct {
    size_t current, written; /* the modules that are up to date, and those of them that were not */
    Strs removed;            /* paths */
    Strs entrances;          /* the directories for `module use` */
    Nodes refused;           /* these got no module, and a warning has said why */
} TreeOutcome;

/* Writes the files that differ and removes the stale ones. It changes no file that hpcpkg did not
 * write. */
bool module_tree_update(const ModuleTree *tree, const TreeRequest *request, TreeOutcome *out,
                        Err *err);
/* Fails unless the install's module has been written. */
bool module_tree_find(const ModuleTree *tree, const Install *install, ModuleEntry *out, Err *err);
/* Updates every tree that config enables. It fails if an install that this command has changed got
 * no module. `query` is the active environment's, if there is one. `checks_all` is for after an
 * update that was interrupted. */
bool module_trees_follow(const Query *query, bool checks_all, Err *err);
