/* Opens config, recipes, the host and the store, each at most once and only when asked. */
#pragma once

#include "build/plan.h"
#include "cache/caches.h"
#include "config/config.h"
#include "config/detected.h"
#include "host/host.h"
#include "recipe/repo.h"
#include "store/store.h"

typedef struct Workspace {
    struct Workspace *parent; /* that owns the store and the caches; or NULL */
    const char *group;        /* of the environment, whose config this has; or NULL */
    Arena *arena;
    const Notices *notices;
    Layout layout;
    Strs repo_dirs, config_files;    /* from the command line */
    Docs environment_scopes;         /* above the user's config, and below `config_files` */
    ConfigFaults environment_faults; /* of its includes */
    bool offline;

    /* Set by workspace_need. */
    Config *config;
    Repos *repos;
    Host *host;
    const Facts *facts;
    Store *store;
    Caches *caches;
    bool has_detected;
    UnusableExternals unusable;

    Specs requests; /* all that this command has been asked to concretize or install */
    /* Nodes that a solve may reuse whatever config says, in place of any installs of their names.
     */
    Nodes offered;
} Workspace;

typedef enum {
    NEED_CONFIG = 1, /* each of the others implies it */
    NEED_REPOS = 2,
    NEED_HOST = 4,
    NEED_STORE = 8,
    NEED_DETECTED = 16, /* the machine's tools, among the externals of `config` */
    NEED_CACHES = 32,
} Need;

/* A workspace with other environment scopes, that shares this one's store and caches. */
Workspace *workspace_derive(Workspace *parent, Docs environment_scopes);
bool workspace_need(Workspace *workspace, unsigned needs, Err *err);
/* For opening other repositories than those in use. Needs the config. */
ReposOptions workspace_repos_options(Workspace *workspace, Strs dirs);
/* Needs the repositories, the host and the store. */
BuildSite workspace_build_site(const Workspace *workspace, long jobs);
void workspace_close(Workspace *workspace);
