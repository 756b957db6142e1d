/*
 * One build as a Slurm job. Its files share a stem, in a directory of the store:
 *
 *   .json    what to build
 *   .sh      the batch script
 *   .node    where it runs, once it has started
 *   .out     what the job printed
 *   .log     the build's log, since the stage may be on the node's own disk
 *   .result  the job's notices, its duration and its error
 */
#pragma once

#include "install/install.h"

/* How long a shared file system may take to show one machine what another has written. */
enum { SLURM_SHARING_DELAY_S = 90 };

/* A batch script that runs `hpcpkg COMMAND --slurm-job=STEM` with the same recipes and config, from
 * whatever directory it starts in. */
Str slurm_job_script(const Workspace *workspace, const char *command, const char *stem);
/* Writes the .json and .sh files. `jobs` is 0 to use all of the job's CPUs. */
bool slurm_job_write(const Installation *installation, const Task *task, long jobs,
                     const char *stem, Err *err);

/* What a job's files tell, in place of the controller. They show nothing of a job that is killed.
 */
/* The node that it has started on, or NULL. */
const char *slurm_job_node(Arena *arena, const char *stem);
/* "COMPLETED" or "FAILED" once it has come to its end by itself, and otherwise NULL. */
const char *slurm_job_outcome(Arena *arena, const char *stem);
/* The line that Slurm adds to a job's output when it ends the job has this. */
#define SLURM_KILL_MARK "*** JOB "

typedef struct {
    long milliseconds;
    Err err; /* it has no kind if the job has succeeded, or has left no result */
} SlurmResult;

/* Also repeats the job's notices. */
SlurmResult slurm_job_read_result(Workspace *workspace, const char *stem);

/* Runs the job on the compute node, if that is the machine that its graph describes. Nothing in the
 * workspace may be open yet. */
bool slurm_job_run(Workspace *workspace, const char *stem, Err *err);
