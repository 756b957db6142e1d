/* Spack's format strings, as in `find --format "{name}-{version}-{hash:7}"`. */
#pragma once

#include "config/modules.h"
#include "store/store.h"

/* With no `node`, only checks the format. */
bool install_format(Arena *arena, const char *format, const Store *store, const Node *node,
                    const char **out, Err *err);
/* The same for a format in config that makes a name, as the projections of modules and views do. */
bool install_format_name(Arena *arena, const ModuleFormat *format, const Store *store,
                         const Node *node, const char **out, Err *err);
