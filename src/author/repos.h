/* Manages the repositories in config. A git repository is copied under data_dir. */
#pragma once

#include "workspace/workspace.h"

/* Returns the repositories in use, in order, with "builtin" resolved to its directory. */
Strs repos_in_force(const Workspace *workspace);
/* Fails if every repository in use is an empty directory. Such a directory is otherwise accepted,
 * since that is how a new repository starts. */
bool repos_check_filled(const Workspace *workspace, Err *err);
/* Returns the first repository for the user's own recipes, and creates one if config has none. */
bool repos_own(Workspace *workspace, const char **out, Err *err);

/* A directory or a git URL. Adding a URL again brings its copy up to date. */
bool repos_add(Workspace *workspace, const char *place, Err *err);
/* Brings every copy of a git repository up to date. */
bool repos_update(Workspace *workspace, Err *err);
/* Removes a repository, given its directory, that directory's name, or its URL. The user's own
 * files are not deleted. */
bool repos_remove(Workspace *workspace, const char *which, Err *err);
