/* Which installs and cached builds the concretizer may reuse. */
#pragma once

#include "install/workspace.h"

typedef struct {
    Workspace *workspace;
    Map verdicts, cached_verdicts; /* hash to bool: whether it is current */
} Reuse;

/* Installs of a package and then its cached builds, less those that their recipe would now build
 * otherwise, and those that link an external which is gone or has changed. */
bool reuse_candidates(Reuse *reuse, const char *name, Nodes *out, Err *err);
/* The one install, or else cached build, whose hash starts like this. */
bool reuse_by_hash(Reuse *reuse, const char *prefix, Node **out, Err *err);
