/* Puts an earlier generation in force again. It builds nothing, and never edits the manifest. */
#pragma once

#include "env/generations.h"

/* `number` is NULL for the generation before the one in force. */
bool rollback_run(Env *env, const char *number, Err *err);
/* Lists the packages of a generation that are no longer installed. */
bool rollback_missing(Env *env, const Generation *generation, const Lockfile *lockfile, Strs *out,
                      Err *err);
