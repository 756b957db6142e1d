#include "fetch/git.h"

#include "base/encoding.h"
#include "base/file.h"
#include "base/path.h"
#include "fetch/git_command.h"
#include "fetch/git_source.h"
#include "fetch/share.h"
#include "fetch/source_cache.h"

#include <ctype.h>
#include <stdio.h>

enum { MAX_SUBMODULE_DEPTH = 16 };

/* A repository being read from `remote` into `dir`. */
typedef struct {
    Arena *arena;
    const Fetcher *fetcher;
    const GitRemote *remote;
    const char *dir;
    const char *copy_to; /* a mirror's directory that gets each repository on the way; or NULL */
} Git;

static const char *mirror_name(Arena *arena, const char *package, const Url *url)
{
    Strs parts = str_split(arena, url->path, '/');
    const char *name = parts.len ? parts.items[parts.len - 1] : package;
    return str_fmt(arena, "%s/%s%s", package, name, str_ends(name, ".git") ? "" : ".git");
}

static const char *find_mirror(Arena *arena, const Config *config, const char *name)
{
    vec_each (mirror, &config->mirrors) {
        Url url;
        Err ignored = err_new(arena);
        if (url_parse(arena, mirror->url, &url, &ignored) && url_is_file(&url) &&
            file_is_dir(path_join(arena, url.path, name)))
            return path_join(arena, url.path, name);
    }
    return NULL;
}

bool git_remote(Arena *arena, const Fetcher *fetcher, const char *package, const char *url,
                GitRemote *out, Err *err)
{
    const char *colon = url + strcspn(url, ":/");
    bool short_form = isalnum((unsigned char)*url) && *colon == ':' && colon[1] != ':' &&
                      !str_starts(colon, "://");
    const char *full =
        short_form ? str_fmt(arena, "ssh://%.*s/%s", (int)(colon - url), url, colon + 1) : url;
    *out = (GitRemote){0};
    if (!url_parse(arena, full, &out->url, err))
        return false;
    out->url.text = url;
    if (!strs_contain(STRS("https", "http", "ssh", "git", "file"), out->url.scheme) ||
        *out->url.host == '-' || (out->url.credentials && *out->url.credentials == '-'))
        return err_usage(err, "%s is not an https, http, ssh, git or file URL of a repository",
                         out->url.shown);
    out->login = url_is_http(&out->url) ? out->url.credentials : NULL;
    out->address = out->login ? url_without_login(arena, &out->url) : url;
    out->usable = !fetcher->config->offline || url_is_local(&out->url);
    out->mirror = find_mirror(arena, fetcher->config, mirror_name(arena, package, &out->url));
    return true;
}

bool git_fail_offline(const char *package, const GitRemote *remote, Err *err)
{
    err_record(err, ERR_FAILED, (Loc){0},
               "no mirror has it, and %s cannot be contacted in offline mode", remote->url.shown);
    return err_hint(err,
                    "make a copy with `git clone --mirror %s DIRECTORY/%s`, and run "
                    "`hpcpkg mirror add NAME DIRECTORY`",
                    remote->url.shown, mirror_name(err->arena, package, &remote->url));
}

/* `output` may be NULL. */
static bool git_run(const Git *git, Strs words, const char **output, Err *err)
{
    return git_command_local(git->arena, git->remote, git->dir, words, output, err);
}

static bool git_contact(const Git *git, Strs words, const char **output, Err *err)
{
    return git_command_remote(git->arena, git->fetcher->config, git->remote, git->dir, words,
                              output, err);
}

bool git_find_ref(Arena *arena, const Fetcher *fetcher, const GitRemote *remote,
                  const char *address, const Source *source, const char **commit, Err *err)
{
    /* In order of preference. "^{}" is the commit that an annotated tag points to. As with
     * `git clone --branch`, a branch may turn out to be a tag. */
    const char *ref = source->ref;
    Strs names = {0};
    if (!source->is_tag)
        vec_push(arena, &names, ref ? str_fmt(arena, "refs/heads/%s", ref) : "HEAD");
    if (ref) {
        vec_push(arena, &names, str_fmt(arena, "refs/tags/%s^{}", ref));
        vec_push(arena, &names, str_fmt(arena, "refs/tags/%s", ref));
    }
    Strs words = {0}, start = STRS("ls-remote", "--", address);
    vec_extend(arena, &words, &start);
    vec_extend(arena, &words, &names);
    const char *listing;
    if (!git_contact(&(Git){arena, fetcher, remote, "/", NULL}, words, &listing, err))
        return false;
    Strs lines = str_split(arena, listing, '\n');
    *commit = NULL;
    vec_each (name, &names) {
        vec_each (line, &lines) {
            Strs fields = str_split(arena, *line, '\t');
            if (!*commit && fields.len == 2 && str_eq(fields.items[1], *name) &&
                hash_is_hex(fields.items[0], 40, 40))
                *commit = fields.items[0];
        }
    }
    return true;
}

bool git_list_tags(Arena *arena, const Fetcher *fetcher, const GitRemote *remote,
                   const char *address, Strs *out, Err *err)
{
    static const char marker[] = "\trefs/tags/";
    const char *listing;
    if (!git_contact(&(Git){arena, fetcher, remote, "/", NULL},
                     STRS("ls-remote", "--tags", "--refs", "--", address), &listing, err))
        return false;
    Strs lines = str_split(arena, listing, '\n');
    *out = (Strs){0};
    vec_each (line, &lines) {
        const char *found = strstr(*line, marker);
        if (found)
            vec_push(arena, out, found + strlen(marker));
    }
    return true;
}

/* `*found` is the commit's full id, or NULL if the repository lacks it. */
static bool fetch_commit(const Git *git, const char *address, const char *commit,
                         const char **found, Err *err)
{
    /* Not every server gives out a single commit, and none does by a shortened name. */
    if (!git_contact(git, STRS("fetch", "-q", "--depth=1", "--", address, commit), NULL, err) &&
        !git_contact(git,
                     STRS("fetch", "-q", "--", address, "+refs/heads/*:refs/all/heads/*",
                          "+refs/tags/*:refs/all/tags/*"),
                     NULL, err))
        return false;
    const char *name = str_fmt(git->arena, "%s^{commit}", commit);
    Err absent = err_new(git->arena);
    if (!git_run(git, STRS("rev-parse", "-q", "--verify", name), found, &absent) ||
        !str_starts(*found, commit))
        *found = NULL;
    return true;
}

bool git_find_commit(Arena *arena, const Fetcher *fetcher, const GitRemote *remote,
                     const char *address, const char *start, const char **commit, Err *err)
{
    const char *beside = source_cache_path(arena, fetcher, "git", start);
    Git git = {arena, fetcher, remote, file_temp_name(arena, file_sweep_temps_beside(beside)),
               NULL};
    bool ok = dir_make(git.dir, err) &&
              git_run(&git, STRS("init", "-q", "--template="), NULL, err) &&
              fetch_commit(&git, address, start, commit, err);
    Err ignored = err_new(arena);
    file_remove(git.dir, &ignored);
    return ok;
}

static bool check_out_from(const Git *git, const char *address, const char *commit, Err *err)
{
    const char *found;
    if (!fetch_commit(git, address, commit, &found, err))
        return false;
    if (!found)
        return err_fail(err, "%s has no commit %s", url_redact(git->arena, address), commit);
    /* A fetch that fails may leave the commit without some of its files. checkout would then leave
     * those out, and succeed. */
    return git_run(git, STRS("rev-list", "--objects", "--no-walk", "--quiet", found), NULL, err) &&
           git_run(git, STRS("checkout", "-q", "--detach", found), NULL, err);
}

/* The copy does not record its origin, whose query may hold a token. */
static bool copy_repository(const Git *git, const char *address, const char *copy, Err *err)
{
    if (file_is_dir(copy)) {
        Git inside = {git->arena, git->fetcher, git->remote, copy, NULL};
        return git_contact(&inside,
                           STRS("fetch", "-q", "--no-write-fetch-head", "--", address,
                                "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"),
                           NULL, err);
    }
    const char *temp = file_temp_name(git->arena, file_sweep_temps_beside(copy));
    Git inside = {git->arena, git->fetcher, git->remote, temp, NULL};
    bool ok =
        dir_make(temp, err) &&
        git_contact(&inside, STRS("clone", "-q", "--mirror", "--template=", "--", address, "."),
                    NULL, err) &&
        git_run(&inside, STRS("config", "--remove-section", "remote.origin"), NULL, err) &&
        (rename(temp, copy) == 0 || err_system(err, "cannot create %s", copy));
    Err ignored = err_new(git->arena);
    file_remove(temp, &ignored);
    return ok;
}

/* Checking out from the copy proves that it has the commit. */
static bool check_out_by_copy(const Git *git, const char *package, const char *commit, Err *err)
{
    const GitRemote *remote = git->remote;
    const char *copy =
        path_join(git->arena, git->copy_to, mirror_name(git->arena, package, &remote->url));
    return ((remote->usable && copy_repository(git, remote->address, copy, err)) ||
            (remote->mirror && copy_repository(git, remote->mirror, copy, err))) &&
           share_like_root(git->arena, git->copy_to, copy, err) &&
           check_out_from(git, copy, commit, err);
}

/* The repository has only objects, so it is told which commit to offer, and that it need not have
 * that one's parents. */
static bool check_out_from_tarball(const Git *git, const char *commit, Err *err)
{
    const char *repository = git->remote->from_tarball;
    Str line = str_of(str_fmt(git->arena, "%s\n", commit));
    if (!file_replace(path_join(git->arena, repository, "refs/heads/wanted"), line, false, err) ||
        !file_replace(path_join(git->arena, repository, "shallow"), line, false, err))
        return false;
    Err failure = err_new(err->arena);
    if (check_out_from(git, repository, commit, &failure))
        return true;
    err_record(err, ERR_FAILED, (Loc){0}, "it does not hold the whole of commit %s", commit);
    err->detail = failure.detail;
    return false;
}

static bool check_out(const Git *git, const char *package, const char *commit, Err *err)
{
    const GitRemote *remote = git->remote;
    bool has_origin = remote->usable || remote->mirror;
    if (!has_origin && !remote->from_tarball)
        return git_fail_offline(package, remote, err);
    if (!dir_make(git->dir, err) || !git_run(git, STRS("init", "-q", "--template="), NULL, err))
        return false;
    if (remote->from_tarball && check_out_from_tarball(git, commit, err))
        return true;
    if (!has_origin)
        return false;
    if (git->copy_to)
        return check_out_by_copy(git, package, commit, err);
    Err from_mirror = err_new(err->arena);
    if (remote->mirror && check_out_from(git, remote->mirror, commit, &from_mirror))
        return true;
    if (remote->usable)
        return check_out_from(git, remote->address, commit, err);
    *err = from_mirror;
    return false;
}

static bool export_tree(const Git *git, const Source *source, const char *commit, int depth,
                        Err *err);

static bool is_wanted(Arena *arena, const Source *source, const char *submodule)
{
    vec_each (path, &source->only_submodules)
        if (path_within(path_absolute(arena, submodule), path_absolute(arena, *path)))
            return true;
    return !source->only_submodules.len;
}

/* Submodules are fetched here, not by git, so that mirrors and the offline rule apply to them. */
static bool export_submodule(const Git *git, const Source *source, const char *name, int depth,
                             Err *err)
{
    Arena *arena = git->arena;
    const char *path, *listing, *url;
    const char *path_key = str_fmt(arena, "%s.path", name);
    const char *url_key = str_fmt(arena, "%s.url", name);
    if (!git_run(git, STRS("config", "-f", ".gitmodules", "--get", path_key), &path, err) ||
        !git_run(git, STRS("ls-tree", "-z", "HEAD", "--", path), &listing, err))
        return false;
    /* "160000 commit HASH\tPATH". An entry whose submodule is gone is common, and harmless. */
    const char *start = "160000 commit ", *tab = strchr(listing, '\t');
    if (!str_starts(listing, start) || !tab || !str_eq(tab + 1, path))
        return true;
    if (!depth && !is_wanted(arena, source, path))
        return true;
    const char *commit = listing + strlen(start);
    commit = str_slice(arena, commit, (size_t)(tab - commit));

    GitRemote remote;
    if (!git_run(git, STRS("submodule", "-q", "init", "--", path), NULL, err) ||
        !git_run(git, STRS("config", "--get", url_key), &url, err) ||
        !git_remote(arena, git->fetcher, source->package, url, &remote, err))
        return false;
    if (url_is_file(&remote.url) && !url_is_file(&git->remote->url))
        return err_fail(err, "the submodule %s of a remote repository names a local directory",
                        path);
    if (!remote.login && url_same_origin(&remote.url, &git->remote->url))
        remote.login = git->remote->login;
    remote.from_tarball = git->remote->from_tarball;
    Git child = {arena, git->fetcher, &remote, path_join(arena, git->dir, path), git->copy_to};
    return export_tree(&child, source, commit, depth + 1, err) ||
           err_context(err, "submodule %s", path);
}

static bool export_submodules(const Git *git, const Source *source, int depth, Err *err)
{
    Arena *arena = git->arena;
    const char *listing;
    if (!file_exists(path_join(arena, git->dir, ".gitmodules")))
        return true;
    if (depth == MAX_SUBMODULE_DEPTH)
        return err_fail(err, "submodules are nested more than %d deep", MAX_SUBMODULE_DEPTH);
    /* git resolves relative URLs against the origin. */
    if (!git_run(git, STRS("config", "--", "remote.origin.url", git->remote->address), NULL, err) ||
        !git_run(git, STRS("config", "-f", ".gitmodules", "--name-only", "--list"), &listing, err))
        return false;
    Strs keys = str_split(arena, listing, '\n');
    strs_sort_unique(&keys);
    vec_each (key, &keys) {
        if (!str_starts(*key, "submodule.") || !str_ends(*key, ".path"))
            continue;
        const char *name = str_slice(arena, *key, strlen(*key) - strlen(".path"));
        if (!export_submodule(git, source, name, depth, err))
            return false;
    }
    return true;
}

static bool export_tree(const Git *git, const Source *source, const char *commit, int depth,
                        Err *err)
{
    return check_out(git, source->package, commit, err) &&
           (!source->submodules || export_submodules(git, source, depth, err)) &&
           file_remove(path_join(git->arena, git->dir, ".git"), err);
}

bool git_export(Arena *arena, const Fetcher *fetcher, const Source *source, const GitRemote *remote,
                const char *commit, const char *directory, Err *err)
{
    /* A first try that fails leaves an error behind, even if the second succeeds. */
    Err failure = err_new(err->arena);
    if (export_tree(&(Git){arena, fetcher, remote, directory, NULL}, source, commit, 0, &failure))
        return true;
    *err = failure;
    return false;
}

bool git_mirror(Arena *arena, const Fetcher *fetcher, const Source *source, const char *dir,
                const char **path, Err *err)
{
    GitRemote remote;
    const char *commit;
    if (!git_remote(arena, fetcher, source->package, source->url, &remote, err) ||
        !git_source_pin(arena, fetcher, source, &commit, err))
        return false;
    *path = path_join(arena, dir, mirror_name(arena, source->package, &remote.url));
    const char *temp = file_temp_name(arena, file_sweep_temps_beside(*path));
    bool ok = export_tree(&(Git){arena, fetcher, &remote, temp, dir}, source, commit, 0, err);
    Err ignored = err_new(arena);
    file_remove(temp, &ignored);
    return ok;
}
