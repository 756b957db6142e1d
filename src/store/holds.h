/* Installs that something outside the store, such as an environment's view, relies on. */
#pragma once

#include "store/store.h"

/* Replaces all that `holder`, the absolute path of a file, holds. That ends when the file is gone.
 */
bool holds_set(Store *store, const char *holder, Nodes nodes, Err *err);
/* Maps each held hash to one of its holders. */
bool holds_read(Store *store, Map *out, Err *err);
