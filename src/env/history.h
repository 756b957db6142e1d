/*
 * The generations of an environment, as files in .hpcpkg-env/history:
 *
 *   N/generation.json, N/hpcpkg.lock   what generation N is; they never change
 *   N/hpcpkg.yaml                      the manifest that it was made from, for the user
 *   state.json                         which generation is in force
 *   pending.json                       the next state.json, while a switch is under way
 *
 * A generation exists once a state counts it. Whoever writes here holds the environment's lock.
 */
#pragma once

#include "env/env.h"

typedef struct {
    long number;
    long parent; /* the generation that was in force when it was made; or 0 */
    long installed_at;
    const char *cause; /* the command that made it */
    Map shown;         /* a group's name to the sorted Strs of the hashes of its installed roots */
    Strs packages;     /* the hashes that it protects from gc */
} Generation;
typedef VEC(Generation) Generations;

typedef struct {
    long current;  /* 0 if there is no generation */
    long previous; /* the one that was in force before it; or 0 */
    long last;     /* the highest number */
    Strs undone;   /* what a rollback left the manifest asking for; see mismatch.h */
} HistoryState;

typedef enum { HISTORY_SETTLED, HISTORY_PENDING } HistorySlot;

/* The path of a generation's lockfile or manifest. */
const char *history_path(const Env *env, long number, const char *name);
/* False only if no switch is under way, and none was interrupted. */
bool history_may_be_pending(const Env *env);

/* An absent state is all zero. */
bool history_read_state(const Env *env, HistorySlot slot, HistoryState *out, Err *err);
bool history_write_state(const Env *env, HistorySlot slot, const HistoryState *state, Err *err);
/* Makes the pending state the settled one. */
bool history_settle(const Env *env, Err *err);
/* Removes the pending state, and a generation that only it would have counted. */
bool history_abandon(const Env *env, const HistoryState *settled, Err *err);

/* Lists the generations up to `last`, oldest first. Those that the user has deleted are left out.
 */
bool history_list(const Env *env, long last, Generations *out, Err *err);
/* NULL if none has the number. */
const Generation *history_find(Generations all, long number);
bool history_read_lockfile(const Env *env, long number, Lockfile *out, Err *err);
bool history_add(const Env *env, const Generation *generation, const Lockfile *lockfile,
                 bool with_manifest, Err *err);
