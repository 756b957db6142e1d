/* Keeps a stage from being removed while a build is at work in it. */
#pragma once

#include "base/lock.h"
#include "config/layout.h"

/* Each lock is named by the path of a stage. Builds share it; whoever empties the stage for
 * another reason holds it alone. */
LockFile *stage_locks(Arena *arena, const Layout *layout);
/* For a build, until its process ends. If there can be no lock, it goes ahead without. */
void stage_hold(Arena *arena, const Layout *layout, const char *stage);
/* Takes the lock alone, or fails. */
bool stage_claim(LockFile *locks, const char *stage, Err *err);
