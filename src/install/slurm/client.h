/* Slurm, through sbatch, squeue and scancel. It needs no accounting database. */
#pragma once

#include "base/err.h"
#include "base/map.h"

typedef struct {
    const char *state;  /* PENDING, RUNNING, TIMEOUT, ... */
    const char *reason; /* why it waits */
    const char *node;   /* or "" */
} SlurmStatus;

/* Fails if one of the three programs is missing. */
bool slurm_check_programs(Err *err);
/* Submits a job. If `may_wait` is set and the user is at the site's job limit, it succeeds with
 * `*id` set to NULL. */
bool slurm_submit(Arena *arena, Strs options, const char *script, bool may_wait, const char **id,
                  Err *err);
/* The user's jobs, as id to SlurmStatus. Slurm forgets one some minutes after its end. */
bool slurm_list(Arena *arena, Map *out, Err *err);
/* Whether slurm_list may be called again. The controller serves the whole site, so those who wait
 * for jobs watch their files in between. `*due` starts as 0. */
bool slurm_list_is_due(double *due, long interval);
/* Waits some seconds for jobs that are ending to leave the queue. Returns whether they have. */
bool slurm_await_end(Strs ids);
bool slurm_cancel(Arena *arena, Strs ids, Err *err);

/* `status` is NULL for a job that Slurm has forgotten. */
bool slurm_has_ended(const SlurmStatus *status);
