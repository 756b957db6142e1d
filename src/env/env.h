/* An environment: a directory with a manifest, its lockfile and its views. */
#pragma once

#include "env/lockfile.h"
#include "env/manifest.h"
#include "resolve/resolve.h"

/* Holds the directory of the active environment. */
#define ENV_VARIABLE "HPCPKG_ENV"

typedef struct Env {
    Workspace *workspace;
    EnvManifest manifest;
    const char *lock_path;
    Strs chosen_groups;   /* that the command is limited to; none means all */
    Map group_workspaces; /* by the group's name; see group_open */
    Map node_workspaces;  /* by hash; see group_workspace_of */

    /* Brings the module trees in line with the lockfile; or NULL. They lie in a layer above. */
    bool (*update_modules)(void *context, bool was_interrupted, Err *err);
    void *context;
    bool has_resumed_rollback; /* this command has completed one that was interrupted */
} Env;

/* Returns the directory that holds named environments. */
const char *env_named_dir(Arena *arena, const Layout *layout);
Strs env_names(Arena *arena, const Layout *layout);
/* The manifest of the environment that has this directory or name. */
bool env_locate(Arena *arena, const Layout *layout, const char *place, const char **out, Err *err);
/* Opens an environment by its directory or its name, and lays its config over the user's. The
 * workspace's config must not be open yet. */
bool env_open(Workspace *workspace, const char *place, Env **out, Err *err);

/* The specs of all of the manifest's groups, as matrix_requests gives them. */
bool env_requests(Env *env, Specs *out, Err *err);

typedef struct {
    ResolveOptions resolve;
    bool force;         /* keep nothing that the lockfile has for the chosen groups */
    bool save;          /* write the lockfile if it has changed */
    bool ends_rollback; /* follow the manifest even where that undoes one; see mismatch.h */
    const struct Upgrade *upgrade; /* or NULL */
    Lockfile *before;              /* gets the lockfile as it was; or NULL */
} EnvSolveOptions;

/* The lockfile, brought up to date with the manifest, and with this machine's externals. */
bool env_solve(Env *env, const EnvSolveOptions *options, Lockfile *out, Err *err);
/* After `removed` have left the manifest: drops the roots that it no longer has, from the lockfile
 * and from the views. */
bool env_prune(Env *env, Specs removed, Err *err);
/* Puts the lockfile's installed roots in force: in the views and the modules, and protected from gc
 * and uninstall. */
bool env_publish(Env *env, Err *err);
/* Fails if another environment owns one of the views. */
bool env_check_views(Env *env, Err *err);
