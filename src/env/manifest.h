/* An environment's hpcpkg.yaml or spack.yaml. It needs no store or recipes. */
#pragma once

#include "config/modules.h"
#include "workspace/workspace.h"

#define ENV_MANIFEST_NAME "hpcpkg.yaml"
#define ENV_LOCK_NAME "hpcpkg.lock"
/* The directory beside the manifest that holds the default view and the write lock. */
#define ENV_STATE_NAME ".hpcpkg-env"

/* The group of the specs that are in no other. */
#define ENV_DEFAULT_GROUP "default"

/* Specs that are concretized together, with config of their own. A partition is the groups whose
 * config describes one kind of machine. */
typedef struct {
    const char *name;
    Loc loc;
    Doc *specs;          /* a list, as the manifest's own `specs` is */
    Strs needs;          /* the groups that it builds on, directly or not */
    bool is_explicit;    /* its roots are installed for their own sake, and kept by gc */
    Docs scopes;         /* those of the manifest, and then those of its `override` */
    bool has_own_config; /* from an override, or from the preference for what it needs */

    const char *partition; /* NULL if its override has no `host` */
    HostOptions host;      /* what that states */
    const char *host_text; /* the same, as the lockfile records it; or NULL */
} EnvGroup;
typedef VEC(const EnvGroup *) EnvGroups;

typedef struct {
    const char *root;
    Specs select, exclude;
    enum { VIEW_LINK_ALL, VIEW_LINK_RUN, VIEW_LINK_ROOTS } link;
    ModuleFormats projections;
    Strs groups;           /* whose roots it shows */
    bool names_groups;     /* the manifest has chosen those */
    const char *partition; /* that this copy of the view is for; or NULL */
    bool is_default;       /* activation puts it on the search paths */
} EnvView;

typedef struct {
    const char *dir, *path; /* absolute */
    const char *top_key;    /* "hpcpkg" or "spack"; NULL if the keys stand at the top */
    const Doc *body;        /* what is below that key; see matrix_requests for its specs */
    const Doc *written;     /* the same, with config and unsupported keys too */
    Docs scopes;            /* its includes and its own config, lowest first */
    Strs includes;          /* the paths that it includes, here or for a group */
    ConfigFaults faults;    /* of its includes */
    EnvGroups groups;       /* each after those that it needs; never none */
    bool has_groups;        /* false if there is only the default group, and that is implied */
    VEC(EnvView) views;
} EnvManifest;

/* The manifest in a directory, or NULL. */
const char *env_manifest_in(Arena *arena, const char *dir);
/* Warns of each key that only Spack supports. */
bool env_manifest_read(const Workspace *workspace, const char *path, const Notices *notices,
                       EnvManifest *out, Err *err);
/* NULL if no group has the name. */
const EnvGroup *env_manifest_group(const EnvManifest *manifest, const char *name);
/* Records the error for such a name. Returns false. */
bool env_manifest_refuse_group(const EnvManifest *manifest, const char *name, Loc loc, Err *err);
