/* The file systems as a sandbox sees them: in their usual places, but read-only. */
#pragma once

#include "build/sandbox.h"

/* The process must be in a new namespace of mounts. `own_proc` mounts a /proc for its processes. */
bool mounts_confine(const Sandbox *sandbox, bool own_proc, Err *err);
