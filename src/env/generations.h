/*
 * Switches an environment from one generation to another.
 *
 * The lockfile, the views and the module trees lie in different directories, so no one rename can
 * replace them all. A switch therefore goes as a database's commit does:
 *
 *   1. Everything that could be refused is prepared beside what is in force.
 *   2. The pending state is written. It is the journal.
 *   3. The lockfile is replaced. This is the commit.
 *   4. The views and the modules follow, and the pending state becomes the settled one.
 *
 * Every command starts with generations_recover, which completes a switch that has reached step 3
 * and drops any other. The store keeps the packages of both generations throughout.
 */
#pragma once

#include "env/history.h"

/* The generations that an environment has, and its lockfile as it is on disk. */
typedef struct {
    HistoryState state;
    Generations all;
    Lockfile lockfile;
    bool is_implied; /* it was installed before there were generations, and is its own first */
} Timeline;

bool generations_read(Env *env, Timeline *out, Err *err);
/* Does the same for a caller that has just read the lockfile, which may be large. */
bool generations_read_beside(Env *env, const Lockfile *lockfile, Timeline *out, Err *err);
/* Fails with a usage error unless `text` is the number of a generation. */
bool generations_find(const Timeline *timeline, const char *text, const Generation **out, Err *err);
bool generations_lockfile(const Env *env, const Timeline *timeline, const Generation *generation,
                          Lockfile *out, Err *err);

/* Never fails: what it cannot do gets a warning, and is left to the next command. */
void generations_recover(Env *env);

/* The callers of these hold the environment's lock. */

/* As generations_read, after it has dealt with an interrupted switch and written out an implied
 * generation. */
bool generations_open(Env *env, Timeline *out, Err *err);
/* Puts the installed roots of `lockfile` in force, as a new generation unless nothing has changed.
 */
bool generations_advance(Env *env, Timeline *timeline, const Lockfile *lockfile, const char *cause,
                         Err *err);
/* Puts an existing generation in force. Its packages must be installed. */
bool generations_switch_back(Env *env, const Timeline *timeline, const Generation *target,
                             const Lockfile *lockfile, Strs undone, Err *err);
