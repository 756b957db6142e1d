/* A Plan describes everything that building one node will do. Making a plan has no side effects, so
 * a dry run shows exactly what a real run does. */
#pragma once

#include "binary/device_check.h"
#include "binary/transport_check.h"
#include "build/sandbox.h"
#include "doc/json.h"
#include "fetch/fetch.h"
#include "host/host.h"
#include "linkage/check.h"
#include "modules/change.h"
#include "recipe/repo.h"
#include "store/store.h"

/* The site's settings and state that planning needs. */
typedef struct {
    const Layout *layout;
    const Config *config;
    Repos *repos;
    const Host *host;
    const Store *store;
    long jobs;
    Sandbox sandbox; /* kept by the first plan_make, since finding the secrets reads many paths */
} BuildSite;

typedef enum { INPUT_SOURCE, INPUT_RESOURCE, INPUT_PATCH } InputRole;

typedef struct {
    InputRole role;
    const Source *source;         /* NULL for a patch that lies beside the recipe */
    Fetched fetched;              /* set before the plan runs; for such a patch, its path */
    const char *destination;      /* the directory that it becomes, or that it patches */
    const PatchRule *patch;       /* or NULL */
    const ResourceRule *resource; /* of a Spack package; or NULL */
    Loc loc;
} PlanInput;

typedef struct {
    Phase phase;
    Action action;
    Strs args;
    const char *dir;
    bool regex, optional;
    Loc loc;
} PlanStep;

/* It is zeroed unless the node, or a dependency that its build sees, is a Spack package. */
typedef struct {
    bool is_package; /* the node itself is one */
    Strs driver;     /* the words that start it */
    Strs repos;
    const char *graph, *results; /* the files that the driver reads and writes */
    const Store *store;
    Strs yaml_externals; /* the hashes of the externals that have a YAML recipe */
    Strs own_variables;  /* those that the node's YAML recipe sets, which no dependency overrides */
    Changes run_env;     /* that hpcpkg's own rules give the package */
    long jobs;
    bool runs_tests, skips_patch;
    bool has_system_compiler;      /* it declares none, and its hash names the system's */
    const char *compiler_mismatch; /* how the system's differs from that one; or NULL */
} SpackPlan;

typedef struct {
    Node *node;
    const char *prefix; /* as the build sees it */
    const char *stage;  /* holds the five below */
    const char *source_dir, *build_dir, *temp_dir, *wrapper_dir, *log;

    VEC(PlanInput) inputs; /* the source, then resources, then patches */
    Map env;               /* name to text: the whole environment */
    Strs passed_variables; /* added from the user's environment, and never shown */
    VEC(PlanStep) steps;
    Sandbox sandbox;
    SpackPlan spack;

    const char *wrapper;
    Map compilers;  /* a name in `wrapper_dir` to the compiler behind it */
    Nodes tools;    /* the dependencies on PATH that are not the compiler of a language */
    Strs link_only; /* directories of driver stubs */
    Strs rpaths;
    const Map *compiler_listings; /* from wrappers_list_system; or NULL */
    DeviceRules device;
    Transports transports;
    LinkageRules linkage;
    uint64_t memory_per_job;
    bool may_install_nothing;
    /* What this machine lacks for the build; or NULL. A plan may be made for another machine, so
     * only running it fails. */
    const Err *obstacle;
} Plan;

/* The node must be sealed. `with_checks` includes the recipe's `check` hook. */
bool plan_make(Arena *arena, BuildSite *site, Node *node, bool with_checks, Plan *out, Err *err);
/* Fills in only the plan's directories and inputs, which is all that fetching needs. */
bool plan_inputs(Arena *arena, const BuildSite *site, Node *node, Plan *out, Err *err);

/* Fails with the plan's obstacle, if it has one. */
bool plan_check_runnable(const Plan *plan, Err *err);

/* "NAME=value" entries. */
Strs plan_environment(Arena *arena, const Plan *plan);
/* A step as it appears in logs and dry runs. */
const char *plan_step_text(Arena *arena, const PlanStep *step);
const char *plan_text(Arena *arena, const Plan *plan);
/* Writes the plan's keys into the open map. */
void plan_write_json(JsonWriter *json, const Plan *plan);
