/* The difference of two lockfiles on stdout, as upgrade, concretize and diff show it. */
#pragma once

#include "doc/json.h"
#include "env/difference.h"

/* Prints nothing if there is none. */
void difference_print(Arena *arena, const LockDifference *difference);
/* Writes its keys into the open map. */
void difference_write_json(JsonWriter *json, const LockDifference *difference);
