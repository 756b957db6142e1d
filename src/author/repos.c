#include "author/repos.h"

#include "base/file.h"
#include "base/path.h"
#include "fetch/url.h"
#include "recipe/spack/checkout.h"
#include "workspace/repo_copy.h"

static const char *bundled_dir(const Workspace *workspace)
{
    return path_join(workspace->arena, path_absolute(workspace->arena, workspace->layout.data_root),
                     "recipes");
}

static const char *copies_dir(const Workspace *workspace)
{
    return config_repo_copies(workspace->arena, &workspace->layout);
}

Strs repos_in_force(const Workspace *workspace)
{
    Strs named = workspace->repo_dirs.len ? workspace->repo_dirs : workspace->config->repos;
    Strs dirs = {0};
    vec_each (dir, &named)
        strs_add(workspace->arena, &dirs,
                 str_eq(*dir, "builtin") ? bundled_dir(workspace)
                                         : path_absolute(workspace->arena, *dir));
    return dirs;
}

bool repos_check_filled(const Workspace *workspace, Err *err)
{
    Strs dirs = repos_in_force(workspace);
    vec_each (dir, &dirs)
        if (repo_is_marked_or_filled(workspace->arena, *dir))
            return true;
    return !dirs.len || repo_fail_unfilled(workspace->arena, dirs.items[0], err);
}

static bool register_dir(Workspace *workspace, const char *dir, Err *err)
{
    ConfigEdited edited;
    if (!config_repo_add(workspace->arena, &workspace->layout, dir, &edited, err))
        return false;
    if (edited.changed)
        notice(workspace->notices, "Added the repository %s to %s", dir, edited.file);
    return true;
}

/* Indexes spack-packages now, when a wait is expected, and not in the first solve. */
static bool add_dir(Workspace *workspace, const char *dir, Err *err)
{
    Repos *repos;
    ReposOptions options = workspace_repos_options(workspace, STRS(dir));
    if (!repos_open(workspace->arena, &options, &repos, err) || !repos_index_upstream(repos, err))
        return false;
    if (!repo_is_marked_or_filled(workspace->arena, dir))
        warning(workspace->notices, "%s is empty; 'hpcpkg create URL' writes a first recipe", dir);
    return register_dir(workspace, dir, err);
}

bool repos_own(Workspace *workspace, const char **out, Err *err)
{
    Strs dirs = repos_in_force(workspace);
    vec_each (dir, &dirs) {
        *out = *dir;
        SpackRepos spack = {0};
        if (!spack_repos_find(workspace->arena, *dir, &spack, err))
            return false;
        if (!spack.len && !str_eq(*dir, bundled_dir(workspace)) &&
            !path_within(*dir, copies_dir(workspace)))
            return true;
    }
    if (workspace->repo_dirs.len && dirs.len) {
        *out = dirs.items[0];
        return repo_check_format(workspace->arena, *out, err);
    }
    const Layout *layout = &workspace->layout;
    *out = path_join(workspace->arena, layout->manifest ? layout->environment : layout->config_dir,
                     "recipes");
    return dir_make(*out, err) && register_dir(workspace, *out, err);
}

static bool update_copy(Workspace *workspace, const GitRepo *repo, Err *err)
{
    Fetcher fetcher = {.config = workspace->config, .notices = workspace->notices};
    return repo_copy_update(workspace->arena, &fetcher, repo, err);
}

static bool add_git(Workspace *workspace, const char *url, Err *err)
{
    GitRepo repo = {.url = url};
    repo.dir = config_repo_copy_dir(workspace->arena, &workspace->layout, &repo);
    return update_copy(workspace, &repo, err) && add_dir(workspace, repo.dir, err);
}

bool repos_update(Workspace *workspace, Err *err)
{
    if (!workspace_need(workspace, NEED_CONFIG, err))
        return false;
    Strs done = {0};
    vec_each (repo, &workspace->config->git_repos) {
        if (!update_copy(workspace, repo, err))
            return false;
        vec_push(workspace->arena, &done, repo->dir);
    }
    vec_each (dir, &workspace->config->repos) {
        GitRepo repo = {.url = repo_copy_origin(workspace->arena, *dir), .dir = *dir};
        if (!repo.url || strs_contain(done, *dir) ||
            !str_eq(*dir, config_repo_copy_dir(workspace->arena, &workspace->layout, &repo)))
            continue;
        if (!update_copy(workspace, &repo, err))
            return false;
        vec_push(workspace->arena, &done, *dir);
    }
    if (!done.len)
        notice(workspace->notices, "No repository is a copy of a git repository");
    return true;
}

bool repos_add(Workspace *workspace, const char *place, Err *err)
{
    Arena *arena = workspace->arena;
    const char *dir = path_absolute(arena, place);
    if (!workspace_need(workspace, NEED_CONFIG, err))
        return false;
    if (!file_exists(dir) && strchr(place, ':'))
        return add_git(workspace, place, err);
    if (file_exists(path_join(arena, dir, "HEAD")) && file_is_dir(path_join(arena, dir, "objects")))
        return add_git(workspace, dir, err);
    return add_dir(workspace, dir, err);
}

bool repos_remove(Workspace *workspace, const char *which, Err *err)
{
    Arena *arena = workspace->arena;
    Strs matches = {0};
    if (!workspace_need(workspace, NEED_CONFIG, err))
        return false;
    vec_each (dir, &workspace->config->repos)
        if (str_eq(*dir, path_absolute(arena, which)) || str_eq(path_base(*dir), which) ||
            str_eq(repo_copy_origin(arena, *dir), url_redact(arena, which)))
            vec_push(arena, &matches, *dir);
    if (matches.len != 1) {
        err_record(err, ERR_USAGE, (Loc){0}, "%s '%s'",
                   matches.len ? "several repositories are called" : "there is no repository",
                   url_redact(arena, which));
        return err_hint(err, "give a directory as 'hpcpkg repo list' shows it");
    }
    const char *dir = matches.items[0];
    bool is_manifest = layout_for_edits(arena, &workspace->layout)->manifest != NULL;
    ConfigEdited edited;
    if (!config_repo_remove(arena, &workspace->layout, dir, &edited, err))
        return false;
    if (!edited.changed) {
        err_record(err, ERR_FAILED, (Loc){0}, "%s does not list %s",
                   is_manifest ? "the manifest" : "your own config", dir);
        return err_hint(err, "'hpcpkg config blame repos' shows the line to remove");
    }
    notice(workspace->notices, "Removed the repository %s from %s", dir, edited.file);
    /* Other environments may list the same copy. */
    return is_manifest || !str_eq(path_dir(arena, dir), copies_dir(workspace)) ||
           file_remove(dir, err);
}
