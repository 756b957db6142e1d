/*
 * A draft is a private store in which one package is built while its last install stays in use. The
 * result is relocated into the real store, as a cached build is, and replaces that install in one
 * step. So a failure or a kill at any moment leaves a working install.
 */
#pragma once

#include "store/store.h"

/* Opens an empty draft, with `store` as its upstream. The node must have a CHANGE lock there. The
 * draft's paths are the same each time, so that a build can go on from an earlier one. */
bool draft_open(Store *store, const Node *node, Store **out, Err *err);
/* Moves the node's sealed prefix into the real store. As after store_adopt, the caller then indexes
 * it. */
bool draft_publish(Store *store, const Store *draft, Node *node, bool is_explicit, Err *err);
/* Removes the draft, whether it was published or not. If there is an install, a link to the real
 * store takes its place. */
bool draft_close(Store *store, Store *draft, const Node *node, Err *err);
/* Closes the drafts that killed processes have left. */
bool draft_sweep(Store *store, Err *err);
/* Removes all trace of a draft, for an install that is removed. */
bool draft_remove(const Store *store, const char *hash, Err *err);
