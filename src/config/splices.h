/* `concretizer: splice:`, which only a solve reads. */
#pragma once

#include "config/config.h"

typedef struct {
    Spec *target, *replacement;
    bool is_transitive;
    Loc loc;
} SpliceRule;

typedef struct {
    VEC(SpliceRule) rules; /* `explicit`, higher scopes first */
    bool is_automatic;
} SpliceSettings;

bool splices_read(Arena *arena, const Config *config, SpliceSettings *out, Err *err);
