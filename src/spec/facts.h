/* The properties of the machine that specs are concretized for. */
#pragma once

#include "base/map.h"

typedef struct {
    const char *name;
    Strs ancestors; /* other targets whose code runs on it, nearest first */
    Strs features;  /* inherited ones included: avx, sse4_2 */
} Target;

typedef struct {
    const char *platform, *os;
    const char *target;
    const char *glibc; /* NULL if there is none */
    Strs probes;       /* the `host=` names that hold */
    Map targets;       /* name to Target, for every known one */
    /* The systems whose builds config declares to be usable here. */
    Strs compatible_oses;
    /* The fast network that a solve has chosen; NULL for Ethernet, and outside a solve. */
    const char *interconnect;
} Facts;

/* Whether a term such as `target=x86_64:`, `cpu=avx` or `glibc=2.41:` holds. Of several values, any
 * one is enough, except that `cpu` and `host` need all of them. */
bool facts_hold(const Facts *facts, const char *name, Strs values);
/* The oldest ancestor of a target, such as x86_64 for zen3. An unknown target is its own family. */
const char *facts_family(const Facts *facts, const char *target);
/* Whether code built for `target` runs on the machine. */
bool facts_run_target(const Facts *facts, const char *target);
