/* Finds a source in a mirror. */
#pragma once

#include "fetch/fetch.h"
#include "fetch/url.h"

/* The directory of a mirror that holds its binary cache, and no sources. */
#define MIRROR_CACHE_DIRECTORY "hpcpkg-cache"

/* Paths below a mirror's root in Spack's layouts, by checksum and then by name. */
Strs mirror_layout(Arena *arena, const Source *source, const Url *upstream);
/* The same for a tarball of a git source. Without a commit, there is at most the path by name. */
Strs mirror_git_layout(Arena *arena, const Source *source, const char *repository_path,
                       const char *commit);
/* Whether an HTTP status says that a mirror does not have a file. */
bool mirror_lacks_file(long status);

/* A local mirror. Its files are listed once, and each is hashed only when a search needs it. */
typedef struct MirrorDirectory MirrorDirectory;

MirrorDirectory *mirror_directory_new(Arena *arena, const Fetcher *fetcher, const char *path);
/* The files that have one of the source's usual names. */
Strs mirror_directory_named(MirrorDirectory *directory, const Source *source, const Url *upstream);
/* Finds a file of any name that has one of the source's checksums. Checking a tree hash means
 * unpacking, so in that case it returns every file that is named after the package or its version.
 */
Strs mirror_directory_search(MirrorDirectory *directory, const Source *source);
