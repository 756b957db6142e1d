/*
 * Where a manifest asks for something other than its lockfile has.
 *
 * A rollback never edits the manifest, so the manifest may go on asking for what was rolled back.
 * The history remembers those mismatches as "undone". While one of them remains, only `concretize`
 * and `upgrade` follow the manifest, and every other command keeps to the lockfile.
 */
#pragma once

#include "env/env.h"

/* Returns sorted lines such as "it adds nccl@2.29". */
bool mismatch_list(Env *env, const Lockfile *lockfile, Strs *out, Err *err);
/* The line for a root that the manifest no longer has. */
const char *mismatch_of_dropped(const Env *env, const char *group, const char *spec);
/* Leaves those of `undone` that are still mismatches. */
bool mismatch_narrow(Env *env, const Lockfile *lockfile, Strs *undone, Err *err);

/* Sets `*stands` if a rollback keeps the lockfile from following the manifest. */
bool mismatch_rollback_stands(Env *env, const Lockfile *lockfile, bool *stands, Err *err);
/* As that, with a warning. With `is_final`, it fails if the manifest has since been given further
 * changes, which cannot be made without undoing the rollback. */
bool mismatch_check(Env *env, const Lockfile *lockfile, bool is_final, bool *stands, Err *err);
/* Warns that the manifest has these mismatches with a generation, and gives the ways out. */
void mismatch_warn(const Env *env, long generation, Strs mismatches);
