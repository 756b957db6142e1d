/* Where the files of a spliced node come from, and whether they will work. */
#pragma once

#include "install/install.h"
#include "resolve/splice.h"
#include "store/splice.h"

/* An install that has the build of a spliced node, with every output but those in `without`; or
 * NULL. It is the build spec itself or, if that is gone, another splice of it. */
bool splicing_find_donor(Workspace *workspace, const Node *node, Strs without, Node **out,
                         Err *err);
/* Describes the making of `node` from the files of `donor`. */
bool splicing_describe(Workspace *workspace, Node *node, Node *donor, Splice *out, Err *err);

/* Proves a splice at the level of symbols, and changes nothing. It fails with what is missing. The
 * replacements have to be installed, but no spliced node need be. A node passes if it is installed,
 * is not spliced, or has no installed donor, in which case its install proves it. */
bool splicing_prove(Workspace *workspace, Node *node, Err *err);
/* Plans the splice of an install, and proves all of it before anything is made. The plan builds and
 * downloads nothing. */
bool splicing_plan(Workspace *workspace, Node *install, const SpliceRequest *request,
                   Installation *out, Err *err);
