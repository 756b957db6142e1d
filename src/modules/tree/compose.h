/* Finds the modules that an update may change, and makes their texts. */
#pragma once

#include "modules/tree/update.h"

/* Gives each entry of the plan its text, and fills `composed` and `staying`. It writes nothing, so
 * a fault in config changes no file. A broken install keeps the module that it has, if any, and the
 * others still get theirs. */
bool update_compose(Update *update);
