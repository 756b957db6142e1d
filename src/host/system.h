/* System information from /etc, /proc and /sys. `root` stands for "/". */
#pragma once

#include "base/err.h"

/* The start of a small file; "" if it cannot be read. */
const char *system_text(Arena *arena, const char *root, const char *path);
/* Returns the OS as Spack names it: debian12, ubuntu24.04, rhel9. */
const char *system_os(Arena *arena, const char *root);
/* The distribution's CA certificates: its bundle, or else its directory of hashed names. */
const char *system_certificates(Arena *arena, const char *root);
/* Returns the `host=` facts that hold on this machine. */
Strs system_probes(Arena *arena, const char *root);
/* The tightest limit of this process's cgroups and those above them; UINT64_MAX for none. */
uint64_t system_cpu_limit(const char *root);
uint64_t system_memory_limit(const char *root);
