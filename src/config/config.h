/* The configuration, merged from its scopes. Its sections have the same structure as in Spack. */
#pragma once

#include "base/map.h"
#include "config/faults.h"
#include "config/layout.h"
#include "doc/doc.h"
#include "host/host.h"
#include "spec/graph.h"
#include "spec/spec.h"

typedef struct {
    const Spec *spec;
    Version version;
    const char *prefix;
    Strs modules;   /* environment modules, in the order in which they load */
    Map attributes; /* `extra_attributes` as text, nested keys joined by ".": "compilers.c" */
    Node *node;     /* for an install of Spack's: sealed, with its dependencies as edges */
    bool detected;
    bool is_recorded; /* by `external find`, so that it follows an upgrade in place */
    Loc loc;
} External;
typedef VEC(External) Externals;

/* An entry of `require`, `prefer` or `conflict`. */
typedef struct {
    Specs specs;
    bool exactly_one;
    const Spec *when; /* or NULL */
    const char *message;
    Loc loc;
} Requirement;
typedef VEC(Requirement) Requirements;

typedef enum { AUDIENCE_UNSTATED, AUDIENCE_USER, AUDIENCE_GROUP, AUDIENCE_WORLD } Audience;

/* Who may read and write a package's prefix. */
typedef struct {
    Audience read, write;
    const char *group; /* a name or a number; or NULL */
    Loc group_loc;
} Permissions;

/* An entry of `develop:`. Its spec is also among the package's requirements. */
typedef struct {
    const char *path; /* of the working tree */
    const Spec *spec; /* or NULL */
    Loc loc;
} Develop;

/* An entry of `packages:`: a package, a virtual, or `all`. Higher scopes come first in lists. */
typedef struct {
    const char *name;
    enum { BUILDABLE_UNSTATED, BUILDABLE_YES, BUILDABLE_NO } buildable;
    Loc buildable_loc;
    Externals externals; /* declared ones, then detected ones */
    Requirements require, prefer, conflict;
    VEC(Range) versions;  /* preferred, best first */
    const Spec *variants; /* preferred; or NULL */
    Map providers;        /* virtual to Specs*, best first */
    Strs targets;         /* preferred */
    Specs compilers;      /* its `compiler` list; see config_prefer_compilers */
    Permissions permissions;
    const Develop *develop; /* or NULL */
} PackageConfig;

typedef struct {
    const char *name;
    const char *url; /* a directory is given as its absolute path */
    Loc loc;
    bool no_binaries, allows_unsigned; /* `binary: false`, `signed: false` */
    bool autopush;
    /* For S3 and OCI; each may be NULL. Config says where a secret is, and never holds one. */
    const char *endpoint_url, *profile;
    const char *id, *id_variable, *secret_variable, *secret_file, *token_variable;
} Mirror;

/* Another store, whose installs are used but never changed. */
typedef struct {
    const char *name, *install_tree;
} Upstream;

/* An entry of `repos` that names a git repository. */
typedef struct {
    const char *url, *ref, *commit; /* with neither of the last two, its default branch */
    bool is_tag;
    const char *dir; /* of its copy */
    Strs paths;      /* of the repositories in it; none if it is one itself */
    Loc loc;
} GitRepo;

typedef enum { UNIFY_NEVER, UNIFY_ALWAYS, UNIFY_WHEN_POSSIBLE } Unify;

/* It lets through what matches one of `include`, if there are any, and none of `exclude`. */
typedef struct {
    Specs include, exclude;
} ReuseFilter;
typedef VEC(ReuseFilter) ReuseFilters;

/* The long form of `concretizer: reuse`. A build is reused if one of its filters lets it through.
 */
typedef struct {
    bool roots;
    ReuseFilters installs, cached;
} ReuseRules;

typedef struct {
    Map packages;                  /* name to PackageConfig */
    Externals externals_by_module; /* with no prefix, and so not yet among a package's externals */
    bool has_develop;              /* some package has */
    VEC(Mirror) mirrors;
    VEC(Upstream) upstreams, spack_upstreams;
    Strs repos; /* in order, "builtin" last unless it is listed */
    VEC(GitRepo) git_repos;
    Map toolchains; /* see toolchains.h */
    ConfigFaults faults;

    /* The `config:` section, with its defaults filled in. */
    const char *install_tree, *build_stage, *source_cache;
    long build_jobs; /* 0: as many as there are CPUs */
    long connect_timeout;
    const char *ssl_certs, *proxy; /* or NULL */
    bool detect, deprecated, offline;
    bool ccache;
    const char *ccache_dir; /* or NULL, for the one in the cache directory */
    struct {
        bool enabled, network;
        Strs writable;
        Strs variables; /* of the user's environment, which builds get */
    } sandbox;

    /* `concretizer:` */
    long solve_timeout; /* seconds of CPU time; 0 for no limit */
    bool reuse;
    const ReuseRules *reuse_rules; /* or NULL */
    Unify unify;
    struct {
        bool are_generic, may_be_foreign; /* `granularity: generic`, `host_compatible: false` */
    } targets;
    const Doc *forbids_mixing, *forbids_duplicates; /* the setting, for its place; or NULL */
    Strs may_mix;                                   /* the packages that are exempt */

    HostOptions host; /* the `host:` section */

    Strs files;     /* that the scopes came from */
    Docs scopes;    /* before they were merged, lowest first */
    const Doc *doc; /* all scopes merged, with the defaults; each value knows its file */
} Config;

/* The file name that default values report as their location. */
#define CONFIG_DEFAULTS "(default)"

/* The keys at the top of a config file. */
Strs config_sections(Arena *arena);
/* Reads the system's and the user's files, then an environment's scopes, then `files`. Each
 * overrides those before it. */
bool config_load(Arena *arena, const Layout *layout, Docs environment, Strs files,
                 const Notices *notices, Config *out, Err *err);
/* Merges just the `host:` sections of those scopes, which is what their includes may depend on. */
bool config_stated_host(Arena *arena, const Layout *layout, Docs environment, Strs files,
                        const Doc **out, Err *err);
/* Like config_load, for scopes that are already read, such as by scopes_read. The lowest priority
 * comes first. */
bool config_from_scopes(Arena *arena, const Layout *layout, Docs scopes, const Notices *notices,
                        Config *out, Err *err);
/* Fails if a fault bears on fetching, staging or building. */
bool config_check_sources(const Config *config, Err *err);
/* Returns the entry of a package under `packages:`, or NULL if it has none. */
const PackageConfig *config_package(const Config *config, const char *name);
/* Like config_package, but creates the entry if it is missing. */
PackageConfig *config_package_entry(Arena *arena, Config *config, const char *name);

/* Fills in `spec` and `version` from text such as "cuda@12.6 +dev", which has to name both. */
bool external_parse(Arena *arena, const char *text, Loc loc, External *out, Err *err);
