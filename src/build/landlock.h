/* Landlock, which needs no namespace: it limits writes, and on newer kernels TCP. */
#pragma once

#include "build/sandbox.h"

enum { LANDLOCK_WITH_TCP = 4 };

/* The version of the kernel's interface; 0 if there is none that a build could work under. */
int landlock_version(void);
/* Confines this process and all that it starts, for good. */
bool landlock_confine(int version, const Sandbox *sandbox, Err *err);
