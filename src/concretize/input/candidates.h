/* The externals and installs that can stand in for a build. */
#pragma once

#include "concretize/input/catalog.h"

/* Returns a package's candidates, best first: externals, pinned installs, then other installs. */
Candidates candidates_of(Catalog *catalog, PackageInfo *info);
/* Says whether one of those is an external. */
bool candidates_have_external(Catalog *catalog, PackageInfo *info);
/* Makes an install and its link and run dependencies candidates, even if reuse is off. It fails if
 * one of them cannot run on this machine. */
bool candidates_pin(Catalog *catalog, Node *install);
/* Pins the problem's locked roots in the same way, and fills in the catalog's `locked`. */
bool candidates_lock(Catalog *catalog);
/* Leaves only externals and pinned installs as candidates, which makes explanations clearer. It
 * does nothing if some install offers a package or a version that could not be built. */
void candidates_hide_installs(Catalog *catalog);
