/* The names of modules. */
#pragma once

#include "spec/graph.h"

/* "nccl/2.29.7-1-cuda12.9-sm80-sm90-abcdefg". It follows from the sealed node alone, so it stays
 * the same whatever else is installed. */
const char *module_name(Arena *arena, const Node *node);
