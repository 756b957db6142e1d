#include "fetch/git_source.h"

#include "base/encoding.h"
#include "base/file.h"
#include "base/path.h"
#include "base/sha256.h"
#include "fetch/git.h"
#include "fetch/git_tarball.h"
#include "fetch/nar.h"
#include "fetch/source_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <time.h>

static const char *pin_path(Arena *arena, const Fetcher *fetcher, const GitRemote *remote,
                            const char *name)
{
    Sha256 sha;
    sha256_start(&sha);
    sha256_add_field(&sha, remote->url.shown);
    sha256_add_field(&sha, name);
    return source_cache_path(arena, fetcher, "pin", sha256_finish_hex(arena, &sha));
}

/* A tag and a branch of one name have a note each. */
static const char *pin_name(Arena *arena, const Source *source)
{
    return source->ref
               ? str_fmt(arena, "refs/%s/%s", source->is_tag ? "tags" : "heads", source->ref)
               : NULL;
}

/* A cache of format 1 may have the note under the bare name. */
static const char *last_known(Arena *arena, const Fetcher *fetcher, const GitRemote *remote,
                              const Source *source)
{
    const char *commit =
        source_cache_read_note(arena, pin_path(arena, fetcher, remote, pin_name(arena, source)));
    return commit ? commit
                  : source_cache_read_note(arena, pin_path(arena, fetcher, remote, source->ref));
}

static bool may_be_commit(const Source *source)
{
    return source->is_users_ref && hash_is_hex(source->ref, 7, 40);
}

/* A commit cannot move, so once it has been found its note is enough. */
static bool find_ref(Arena *arena, const Fetcher *fetcher, const GitRemote *remote,
                     const char *address, const Source *source, const char **commit, Err *err)
{
    *commit = may_be_commit(source) ? last_known(arena, fetcher, remote, source) : NULL;
    if (*commit && str_starts(*commit, source->ref))
        return true;
    return git_find_ref(arena, fetcher, remote, address, source, commit, err) &&
           (*commit || !may_be_commit(source) ||
            git_find_commit(arena, fetcher, remote, address, source->ref, commit, err));
}

static bool fail_unknown(const Source *source, const char *repository, Err *err)
{
    if (!source->is_users_ref)
        return err_fail(err, "%s has no %s '%s'", repository,
                        source->is_tag ? "tag" : "branch or tag",
                        source->ref ? source->ref : "HEAD");
    (void)err_usage(err, "%s has no branch, tag or commit '%s'", repository, source->ref);
    return err_hint(err, "'git ls-remote %s' lists its branches and tags", repository);
}

/* When upstream is out of reach: the commit in the mirror, or else the last known one. A branch has
 * probably moved since, so that stands in for it only when the user has asked to work offline. */
static const char *recall_pin(Arena *arena, const Fetcher *fetcher, const GitRemote *remote,
                              const Source *source)
{
    const char *commit = NULL;
    Err ignored = err_new(arena);
    if (remote->mirror)
        find_ref(arena, fetcher, remote, remote->mirror, source, &commit, &ignored);
    if (commit || !(source->is_tag || fetcher->config->offline))
        return commit;
    return last_known(arena, fetcher, remote, source);
}

bool git_source_pin(Arena *arena, const Fetcher *fetcher, const Source *source, const char **commit,
                    Err *err)
{
    *commit = source->commit;
    if (*commit)
        return hash_is_hex(*commit, 7, 40) ||
               err_usage(err, "the commit '%s' is not 7 to 40 lower-case hex digits", *commit);
    GitRemote remote;
    const char *name = source->ref ? source->ref : "HEAD";
    if (!git_remote(arena, fetcher, source->package, source->url, &remote, err))
        return false;
    if (!remote.usable) {
        *commit = recall_pin(arena, fetcher, &remote, source);
        if (!*commit && remote.mirror && source->is_users_ref)
            return fail_unknown(source, remote.mirror, err);
        if (!*commit && !git_fail_offline(source->package, &remote, err))
            git_tarball_explain_unpinned(fetcher, source, err);
        return *commit != NULL;
    }

    Err failure = err_new(err->arena);
    if (find_ref(arena, fetcher, &remote, remote.address, source, commit, &failure)) {
        if (!*commit)
            return fail_unknown(source, remote.url.shown, err);
        /* A read-only cache must not stop a solve. */
        source_cache_write_note(pin_path(arena, fetcher, &remote, pin_name(arena, source)), *commit,
                                &failure);
        return true;
    }
    *commit = recall_pin(arena, fetcher, &remote, source);
    if (*commit) {
        warning(fetcher->notices, "cannot reach %s; using the last known commit of %s, %.12s",
                remote.url.shown, name, *commit);
        return true;
    }
    *err = failure;
    const char *last = last_known(arena, fetcher, &remote, source);
    return last && err_hint(err, "--offline uses the last known commit of %s, %.12s", name, last);
}

/* git writes files in the order of their names, which would make generated ones look stale. */
static bool level_times(Arena *arena, const char *directory, Err *err)
{
    DirEntries entries;
    if (!dir_walk(arena, directory, &entries, err))
        return false;
    const struct timespec now = {.tv_sec = time(NULL)}, times[] = {now, now};
    vec_each (entry, &entries)
        if (utimensat(AT_FDCWD, entry->path, times, AT_SYMLINK_NOFOLLOW) != 0)
            return err_system(err, "cannot set the time of %s", entry->path);
    return true;
}

static const char *note_path(Arena *arena, const char *checkout)
{
    return str_fmt(arena, "%s.tree", checkout);
}

/* The tree hash of an intact checkout, or NULL. A damaged one is removed. */
static const char *find_checkout(Arena *arena, const Fetcher *fetcher, const Source *source,
                                 const char *checkout)
{
    if (!file_exists(checkout))
        return NULL;
    const char *noted = source_cache_read_note(arena, note_path(arena, checkout)), *found;
    Err ignored = err_new(arena);
    if (nar_hash(arena, checkout, NULL, &found, &ignored) && str_eq(found, noted))
        return found;
    warning(fetcher->notices, "the cached source of %s is damaged; fetching it again",
            source->label);
    const char *aside = file_temp_name(arena, file_sweep_temps_beside(checkout));
    if (rename(checkout, aside) == 0)
        file_remove(aside, &ignored);
    return NULL;
}

static void emit(const Fetcher *fetcher, FetchStage stage, const Source *source, const char *from)
{
    if (fetcher->on_event)
        fetcher->on_event(fetcher->context,
                          &(FetchEvent){.stage = stage, .source = source, .from = from});
}

/* Tries a repository in a mirror, or else Spack's tarballs, and then upstream. */
static bool export_commit(Arena *arena, const Fetcher *fetcher, const Source *source,
                          const GitRemote *remote, const char *commit, const char *directory,
                          const char **from, Err *err)
{
    Err refusal = err_new(err->arena);
    const char *tarball = remote->mirror ? NULL
                                         : git_tarball_export(arena, fetcher, source, remote,
                                                              commit, directory, &refusal);
    *from = tarball ? tarball : remote->mirror ? remote->mirror : remote->url.shown;
    if (tarball || remote->mirror || remote->usable)
        emit(fetcher, FETCH_STARTED, source, *from);
    if (refusal.kind && (tarball || remote->usable))
        warning(fetcher->notices, "%s", refusal.message);
    if (tarball || git_export(arena, fetcher, source, remote, commit, directory, err))
        return true;
    /* The hint stays, which says how to make a mirror that will do. */
    if (refusal.kind && !remote->usable) {
        refusal.hint = err->hint;
        *err = refusal;
    }
    return false;
}

static bool make_checkout(Arena *arena, const Fetcher *fetcher, const Source *source,
                          const char *commit, const char *checkout, const char **tree, Err *err)
{
    GitRemote remote;
    if (!git_remote(arena, fetcher, source->package, source->url, &remote, err))
        return false;
    const char *from, *temp = file_temp_name(arena, file_sweep_temps_beside(checkout));
    /* If the rename finds a directory there, another process was quicker with the same commit. */
    bool ok = export_commit(arena, fetcher, source, &remote, commit, temp, &from, err) &&
              level_times(arena, temp, err) && nar_hash(arena, temp, NULL, tree, err) &&
              source_cache_write_note(note_path(arena, checkout), *tree, err) &&
              (rename(temp, checkout) == 0 || errno == ENOTEMPTY || errno == EEXIST ||
               err_system(err, "cannot create the directory %s", checkout));
    Err ignored = err_new(arena);
    file_remove(temp, &ignored);
    if (ok)
        emit(fetcher, FETCH_FINISHED, source, from);
    return ok;
}

bool git_source_fetch(Arena *arena, const Fetcher *fetcher, const Source *source, const char **path,
                      Err *err)
{
    const char *commit;
    if (!git_source_pin(arena, fetcher, source, &commit, err))
        return false;
    const char *key = str_fmt(arena, "%s%s", commit, source->submodules ? "-submodules" : "");
    if (source->only_submodules.len) {
        Str paths = str_of(strs_join(arena, source->only_submodules, "\n"));
        key = str_fmt(arena, "%s-%.16s", key, sha256_hex(arena, paths));
    }
    const char *checkout = source_cache_path(arena, fetcher, "git", key);
    const char *tree = find_checkout(arena, fetcher, source, checkout);
    if (!tree && !make_checkout(arena, fetcher, source, commit, checkout, &tree, err))
        return false;
    if (source->tree && !str_eq(tree, source->tree))
        return source_wrong_tree(source, tree, err);
    *path = checkout;
    return true;
}
