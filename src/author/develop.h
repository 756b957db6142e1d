/* Builds a package from a working tree, which is only read, and lists such trees in a manifest. */
#pragma once

#include "install/install.h"

typedef struct {
    long jobs;
    bool from_scratch, skip_patches;
} DevelopOptions;

/* Makes a copy of `release` whose source is the working tree. With no `tree`, that is the one that
 * it has already, or else the current directory. */
bool develop_node(Workspace *workspace, Node *release, const char *tree, Node **out, Err *err);
/* Always builds, and replaces the last install on success. The dependencies have to be installed.
 */
bool develop_build(Workspace *workspace, Node *node, const DevelopOptions *options,
                   const InstallObserver *observer, Err *err);

/* Creates the directory `tree` with the node's source, unpatched. */
bool develop_check_out(Workspace *workspace, Node *node, const char *tree,
                       const InstallObserver *observer, Err *err);
/* Adds an entry to the manifest's `develop`, or replaces it. `tree` is absolute. */
bool develop_declare(Workspace *workspace, const Spec *spec, const char *tree, Err *err);
/* Removes entries from there; with no names, all of them. */
bool develop_undeclare(Workspace *workspace, Strs names, Err *err);
