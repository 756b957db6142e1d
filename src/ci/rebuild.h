/* The work of a pipeline job, for one node of the lockfile. It never concretizes. */
#pragma once

#include "env/env.h"
#include "install/install.h"

typedef struct {
    const char *mirror; /* see destination_open */
    const char *key;    /* see keys_choose */
    long jobs;
    bool test_roots;
    /* How an install shows its progress, and the errors of its tasks. */
    InstallObserver (*observe)(Workspace *workspace, const Installation *installation,
                               bool verbose);
    bool verbose;
} RebuildOptions;

typedef struct {
    Node *node;
    bool is_root;
    Workspace *workspace; /* with the config of its group */
} LockedNode;
typedef VEC(LockedNode) LockedNodes;

/* The nodes whose hashes start like these, with this machine's externals. Each is taken from a
 * group that the command names or that belongs to this machine, if one has it. */
bool ci_find_locked(Env *env, Strs hashes, LockedNodes *out, Err *err);
/* Takes the node's dependencies from the caches, builds it, signs it and pushes it. Whatever
 * happens, it leaves a report in CI_REPORTS_DIR. As with install_run, an error that the observer
 * has shown has no message. */
bool ci_rebuild(const LockedNode *locked, const RebuildOptions *options, Err *err);
