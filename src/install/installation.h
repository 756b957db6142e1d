/* An Installation is one run of `install`: a Task for each node that it needs, and for each task
 * that is not installed yet, the Origin that its files will come from. */
#pragma once

#include "build/run.h"
#include "install/working_trees.h"

typedef struct Origin Origin;

typedef struct {
    long jobs; /* 0: as config says, or one for each CPU */
    bool keep_stage, fail_fast;
    bool test_roots;
    bool only_dependencies;
    bool overwrite;          /* roots that are installed are installed again */
    bool keeps_marks;        /* the roots do not become explicit installs */
    bool is_for_environment; /* they are explicit only until its generations have moved on */
    CachePolicy caches;
    Strs without_outputs;        /* of what comes from a cache; only where nothing is built */
    const struct Runner *runner; /* NULL builds on this machine */
} InstallOptions;

typedef enum {
    TASK_EXTERNAL,
    TASK_PRESENT, /* it was in the store, or another process has put it there */
    TASK_PENDING,
    TASK_RUNNING,
    TASK_DONE,
    TASK_FAILED,
    TASK_SKIPPED, /* a dependency failed, or there will be another round */
} TaskState;

typedef struct Task {
    Node *node;
    TaskState state;
    bool is_explicit;
    bool overwrites; /* its node is installed, and has not been replaced yet */
    bool is_stale;   /* it is installed, but a working tree in its graph has changed since */
    VEC(struct Task *) needs;

    const Origin *origin; /* NULL if there was nothing to install when the round was planned */
    Plan plan;            /* set by FROM_SOURCE */
    TreeState trees;      /* likewise */
    const Lookup *cached; /* set by FROM_CACHE, and by FROM_SPLICE for the build spec */
    Node *donor;          /* set by FROM_SPLICE: the install that has its build; or NULL */
    const char *move;     /* if it is installed, but its paths no longer hold: why */
    Nodes references;     /* what its files name, and so need, besides its run-time dependencies */
    const Err *obstacle;  /* why the origin cannot start on it, such as a failed download */

    double expected; /* seconds, as far as estimate_order knows or guesses them */
    bool is_timed;   /* those are an earlier build's */

    StoreLock *lock;
    bool is_settled;     /* nothing more will happen to it */
    bool is_waiting;     /* for another process's lock */
    bool is_announced;   /* by an earlier round, or before it released its lock */
    bool needs_new_plan; /* its origin has failed, or another process has removed it */
    const char *phase;
    double started, seconds;
    Err err;
} Task;
typedef VEC(Task *) Tasks;

typedef struct {
    Workspace *workspace;
    Graph graph;
    InstallOptions options; /* with `jobs` settled */
    Tasks tasks;            /* each after those that it needs */
    WorkingTrees *trees;    /* NULL where nothing is built */
} Installation;

typedef enum {
    TASK_EVENT_STATE, /* its state has changed */
    TASK_EVENT_PHASE,
    TASK_EVENT_WAITING,
    TASK_EVENT_TICK, /* time has passed; there is no task */
} TaskEvent;

typedef struct {
    void (*on_task)(void *context, TaskEvent event, const Task *task);
    void (*on_fetch)(void *context, const FetchEvent *event);
    void *context;
} InstallObserver;

/* Settles the tasks in place of scheduler_run, once their origins have prepared them. */
typedef struct Runner {
    bool (*run)(void *context, Installation *installation, const InstallObserver *observer,
                Err *err);
    void *context;
} Runner;

/* One way to obtain a node. install.c offers each missing node to the origins in turn. */
struct Origin {
    const char *action; /* its name in a dry run */
    unsigned needs;     /* the types of the dependencies that have to be installed first */

    /* Sets `task->origin` if it will supply the node. Failing ends the installation. */
    bool (*claim)(const Installation *installation, Task *task, Err *err);
    /* Optional. Works out what `run` will do for all of its tasks, and changes nothing. */
    bool (*plan)(Installation *installation, Tasks tasks, Err *err);
    /* Optional. Does what comes before any task starts, such as downloading sources side by side.
     * It calls store_prepare itself if it needs that first. */
    bool (*prepare)(Installation *installation, Tasks tasks, const InstallObserver *observer,
                    Err *err);
    /* Installs one task, in a worker process and under the node's CHANGE lock. */
    bool (*run)(const Installation *installation, const Task *task, const RunOptions *options,
                Err *err);
    /* Optional. After `run` has failed: true to offer the node to the origins again. */
    bool (*withdraw)(const Installation *installation, const Task *task);

    /* Optional. The directory that `run` fills first, if it can start before the task's
     * dependencies are installed; or NULL. Such a `run` calls `await_dependencies` before it looks
     * at their files. */
    const char *(*early_stage)(const Task *task);
    /* Optional. About how many seconds `run` takes, once the task is prepared. */
    double (*guess_seconds)(const Task *task);

    /* The notice that a task has started. */
    const char *(*announce)(Arena *arena, const Task *task);
    /* For a dry run: indented lines, and keys for the open JSON map. */
    const char *(*describe)(Arena *arena, const Task *task);
    void (*write_json)(JsonWriter *json, const Task *task);
};

extern const Origin FROM_MOVE, FROM_SPLICE, FROM_CACHE, FROM_SOURCE;

/* Whether the task's node is installed, in place, with every output that the installation wants,
 * and neither stale nor waiting to be overwritten. Updates `task->move` and `task->is_stale`. */
bool installation_has(const Installation *installation, Task *task, bool *out, Err *err);
/* The wanted outputs that the node's prefix was installed without. */
bool installation_lacking_outputs(const Installation *installation, const Node *node, Strs *out,
                                  Err *err);
