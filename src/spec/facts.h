/* What is true of the machine that a graph is planned for. */
#pragma once

#include "base/map.h"

typedef struct {
    const char *name;
    Strs ancestors; /* every target whose code this one runs, nearest first, without itself */
    Strs features;  /* inherited ones included: avx, sse4_2 */
} Target;

typedef struct {
    const char *platform, *os;
    const char *target;
    const char *glibc; /* NULL if there is none */
    Strs probes;       /* the `host=` names that hold */
    Map targets;       /* name to Target, for every known one */
} Facts;

/* Whether a term such as `target=x86_64:`, `cpu=avx` or `glibc=2.41:` holds. With several values,
 * one has to hold; for `cpu` and `host`, all. */
bool facts_hold(const Facts *facts, const char *name, Strs values);
/* Whether code built for `target` runs on the machine. */
bool facts_run_target(const Facts *facts, const char *target);
