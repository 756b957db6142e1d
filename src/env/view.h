/* A view merges many prefixes into one tree of links. Its root is a link to the current generation,
 * which is in a hidden directory beside it, so that a new generation replaces it atomically. */
#pragma once

#include "env/manifest.h"
#include "workspace/workspace.h"

/* Fails if another environment has made this view, and its manifest still names it. */
bool view_check_owner(Workspace *workspace, const EnvManifest *manifest, const EnvView *view,
                      Err *err);
/* Does all of view_update that can be refused, and leaves the root as it is. */
bool view_prepare(Workspace *workspace, const EnvManifest *manifest, const EnvView *view,
                  Nodes roots, Err *err);
/* Links the installed `roots` and their dependencies, and keeps the user's own files. Two different
 * files with the same path are an error, which leaves the view unchanged. The caller must hold the
 * write lock. */
bool view_update(Workspace *workspace, const EnvManifest *manifest, const EnvView *view,
                 Nodes roots, Err *err);
/* The directories that the view's projections give to those packages, for the search paths. */
bool view_projected_directories(Workspace *workspace, const EnvView *view, Nodes roots, Strs *out,
                                Err *err);
