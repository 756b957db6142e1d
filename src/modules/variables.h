/*
 * This process's variables, with changes that can be undone in any order. Each change has owners,
 * and lasts until the last of them is gone. The ledger of NAME is kept in _HPCPKG_NAME_UNDO, so
 * undoing needs neither the store nor the recipes.
 */
#pragma once

#include "base/map.h"
#include "modules/change.h"

/* `Variables variables = {.arena = arena}` */
typedef struct {
    Arena *arena;
    Map changed; /* name to the new value, or to NULL for one that is now unset */
    Map ledgers;
} Variables;

void variables_apply(Variables *variables, const char *owner, Changes changes);
/* What the user has changed in the meantime stays. */
void variables_undo(Variables *variables, const char *owner);
/* All that differs now, the ledgers included, as in `changed`. */
const Map *variables_finish(Variables *variables);
