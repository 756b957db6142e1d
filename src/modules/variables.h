/* This process's environment variables, with changes that can be undone in any order. A change has
 * owners, and lasts until all of them have undone it. The ledger of changes to NAME is kept in
 * _HPCPKG_NAME_UNDO, so undoing needs neither the store nor the recipes. */
#pragma once

#include "base/map.h"
#include "modules/change.h"

/* `Variables variables = {.arena = arena}` */
typedef struct {
    Arena *arena;
    const Map *initial; /* name to value, in place of this process's variables; or NULL */
    Map changed;        /* name to the new value, or to NULL for one that is now unset */
    Map ledgers;
} Variables;

void variables_apply(Variables *variables, const char *owner, Changes changes);
/* Undoes an owner's changes. Changes that the user has made since then are kept. */
void variables_undo(Variables *variables, const char *owner);
/* Returns every variable that has changed, ledgers included, in the form of `changed`. */
const Map *variables_finish(Variables *variables);
