/* Describes builds of a package so that a reader can tell them apart. */
#pragma once

#include "spec/graph.h"

/* What to show even if all builds agree on it. */
typedef enum {
    SHOW_GPUS = 1, /* the node's own architectures */
    SHOW_VARIANTS = 2,
    SHOW_FLAGS = 4,
    SHOW_STACK = 8, /* the OS, CPU target, compilers, MPI, GPU toolkit and network */
} Shown;

/*
 * Returns the text that follows "name@version" for each node, such as
 * "+cuda target=zen3 %gcc@12.2.0 ^zlib@1.3". Nodes are compared with those of the same name. The
 * text has each of the above that differs among them and, for those that would still read the same,
 * the nearest differences further down their graphs.
 *
 * It is a spec that the node matches. What a spec cannot say follows in parentheses.
 */
Strs nodes_distinguish(Arena *arena, Nodes nodes, unsigned shown);
