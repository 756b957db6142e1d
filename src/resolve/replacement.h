/* Finds the package that a splice is to put in. */
#pragma once

#include "workspace/workspace.h"

/* The one install or external that matches the query. A hash may also be that of a cached build. */
bool replacement_find(Workspace *workspace, Spec *query, CachePolicy caches, Node **out, Err *err);
