/* Runs git on repositories that a recipe names. Nothing from a recipe can become an option. */
#pragma once

#include "fetch/fetch.h"
#include "fetch/url.h"

typedef struct {
    Url url;
    const char *address;      /* the URL for git's command line, which has no password */
    const char *login;        /* "user:password" for http and https; or NULL */
    const char *mirror;       /* a bare repository, PACKAGE/NAME.git in a local mirror; or NULL */
    const char *from_tarball; /* a repository that git_tarball.c has made; or NULL */
    bool usable;              /* false if offline mode forbids contacting the URL */
} GitRemote;

/* Also reads git's short form for ssh, user@host:path. */
bool git_remote(Arena *arena, const Fetcher *fetcher, const char *package, const char *url,
                GitRemote *out, Err *err);
/* Resolves the source's branch or tag (with neither, the default branch) at `address`, which is the
 * remote's URL or its mirror. `*commit` is NULL if the repository has no such name. */
bool git_find_ref(Arena *arena, const Fetcher *fetcher, const GitRemote *remote,
                  const char *address, const Source *source, const char **commit, Err *err);
/* Completes the id of a commit at `address`, as for git_find_ref. */
bool git_find_commit(Arena *arena, const Fetcher *fetcher, const GitRemote *remote,
                     const char *address, const char *start, const char **commit, Err *err);
/* The names of the tags at `address`, as for git_find_ref. */
bool git_list_tags(Arena *arena, const Fetcher *fetcher, const GitRemote *remote,
                   const char *address, Strs *out, Err *err);
/* Fills `directory` with the files of a commit, with no .git. */
bool git_export(Arena *arena, const Fetcher *fetcher, const Source *source, const GitRemote *remote,
                const char *commit, const char *directory, Err *err);
/* Copies the source's repository, and those of its submodules, into a mirror's directory. */
bool git_mirror(Arena *arena, const Fetcher *fetcher, const Source *source, const char *dir,
                const char **path, Err *err);
/* The error for a remote that is not usable and has no mirror. */
bool git_fail_offline(const char *package, const GitRemote *remote, Err *err);
