/* What each package was in the graph that an upgrade starts from. The solver moves the packages
 * that it is told to, and keeps the others as they were wherever it can. */
#pragma once

#include "spec/graph.h"
#include "spec/spec.h"

typedef struct {
    Nodes nodes; /* what it was; for a virtual, its providers */
    Nodes kept;  /* those of them that may stay as they are, hash and all */
    Spec values; /* the variants of the first, which take the place of its defaults */
    bool moves;  /* it is to get its best version in `range` */
    Range range;
    bool is_dependent; /* it lies above a package that moves */
} Precedent;

typedef struct {
    Map by_name;              /* to Precedent */
    const char *interconnect; /* the network that the graph was made for; NULL to ask the host */
} Precedents;

/* Returns NULL outside an upgrade, and for a package that is new to the graph. */
static inline Precedent *precedent_of(const Precedents *precedents, const char *name)
{
    return precedents ? map_get(&precedents->by_name, name) : NULL;
}
