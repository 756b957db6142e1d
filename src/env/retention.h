/* Tells the store which installs an environment uses, and which its other generations would. */
#pragma once

#include "env/history.h"

/* Whether the store has, or had before the environment was moved, a record of it. */
bool retention_has_hold(Env *env, bool *out, Err *err);
/* `packages` are those of the generation in force. If the user cannot write to the store, it only
 * warns. */
bool retention_hold(Env *env, const HistoryState *state, Generations all, Nodes packages, Err *err);

/* Protects what an upgrade is about to install, and keeps it from becoming a default module. That
 * lasts until the next switch, so a failed upgrade can be repeated without building it again. */
bool retention_reserve(Env *env, const Lockfile *before, const Lockfile *after, Err *err);
bool retention_release(Env *env, Err *err);
