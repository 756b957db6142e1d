/* Which operating systems can use each other's builds. */
#pragma once

#include "spec/facts.h"

/* Whether the machine can use what was built on `os` with `glibc`, which may be NULL. Its own glibc
 * must be no older. Besides, it must be the same distribution or a rebuild of it in a release that
 * is no older, or have a newer glibc, or be declared compatible in config. */
bool os_accepts_build(const Facts *facts, const char *os, const char *glibc);
/* The systems whose builds `os` can use according to `declared`, which maps a name to Strs. As in
 * Spack, that relation is transitive. */
Strs os_declared_compatible(Arena *arena, const Map *declared, const char *os);
