/* Puts an installed environment to use: the groups that belong to this machine, and their views. */
#pragma once

#include "env/env.h"
#include "modules/change.h"

/* The root of the view that activation puts first on the search paths. Fails if there is none. */
bool env_view_root(Env *env, const char **out, Err *err);
/* Fails unless every spec of those groups is installed. */
bool env_check_installed(Env *env, Err *err);
/* Returns the changes to environment variables that activation makes. */
bool env_changes(Env *env, Changes *out, Err *err);
