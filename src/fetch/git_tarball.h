/* Spack's mirrors hold a git source as a tarball of its clone. No checksum covers that file, so
 * nothing in it is trusted and its working tree is not read. Only the objects in its .git are, by a
 * fetch, in which git checks each one against the commit that is wanted. */
#pragma once

#include "fetch/git.h"

/* Fills `directory` as git_export does, from the first such tarball that has the commit, and gives
 * that one's address. Returns NULL if there is none, with an error if one was found and refused. */
const char *git_tarball_export(Arena *arena, const Fetcher *fetcher, const Source *source,
                               const GitRemote *remote, const char *commit, const char *directory,
                               Err *err);
/* For a source whose commit is not known: adds to `err` why a local mirror's tarball is no help. */
void git_tarball_explain_unpinned(const Fetcher *fetcher, const Source *source, Err *err);
