#include "workspace/workspace.h"

#include "base/file.h"
#include "config/old_forms.h"
#include "detect/detect.h"
#include "detect/parts.h"
#include "workspace/repo_copy.h"
#include "workspace/spack_store.h"

static bool open_config(Workspace *workspace, Err *err)
{
    Config *config = arena_make(workspace->arena, Config);
    if (!config_load(workspace->arena, &workspace->layout, workspace->environment_scopes,
                     workspace->config_files, workspace->notices, config, err))
        return false;
    vec_extend(workspace->arena, &config->faults, &workspace->environment_faults);
    config->offline |= workspace->offline;
    workspace->config = config;
    return true;
}

/* Reading a package needs no network and writes nothing, whatever config grants to builds. */
static bool confine(void *context, Strs readable, SandboxWork *work, void *argument, Err *err)
{
    const Workspace *workspace = context;
    Arena *arena = workspace->arena;
    sandbox_prepare(arena, workspace->config, workspace->notices);
    Sandbox site = sandbox_for_site(arena, &workspace->layout, workspace->config);
    Sandbox sandbox = {.needed = site.needed, .secrets = site.secrets, .keys = site.keys};
    vec_extend(arena, &sandbox.needed, &readable);
    return sandbox_run(&sandbox, work, argument, err);
}

ReposOptions workspace_repos_options(Workspace *workspace, Strs dirs)
{
    return (ReposOptions){
        .dirs = dirs,
        .data_root = workspace->layout.data_root,
        .cache_dir = workspace->layout.cache_dir,
        .confiner = {confine, workspace},
        .notices = workspace->notices,
    };
}

static bool copy_missing_repos(Workspace *workspace, Err *err)
{
    Fetcher fetcher = {.config = workspace->config, .notices = workspace->notices};
    vec_each (repo, &workspace->config->git_repos) {
        if (file_exists(repo->dir) || repo_copy_update(workspace->arena, &fetcher, repo, err))
            continue;
        err->loc = repo->loc;
        return err->hint
                   ? false
                   : err_hint(err, "give a clone of it as 'destination', or remove this entry");
    }
    return true;
}

static bool open_repos(Workspace *workspace, Err *err)
{
    if (!workspace->repo_dirs.len &&
        (!faults_check(workspace->config->faults, BEARS_ON_REPOS, err) ||
         !copy_missing_repos(workspace, err)))
        return false;
    ReposOptions options = workspace_repos_options(
        workspace, workspace->repo_dirs.len ? workspace->repo_dirs : workspace->config->repos);
    return repos_open(workspace->arena, &options, &workspace->repos, err) &&
           (!repos_spack_roots(workspace->repos).len ||
            config_add_spack_defaults(workspace->arena, &workspace->layout, workspace->config,
                                      err));
}

static bool open_host(Workspace *workspace, Err *err)
{
    HostOptions options = workspace->config->host;
    options.data_root = workspace->layout.data_root;
    if (!host_open(workspace->arena, &options, &workspace->host, err))
        return false;
    workspace->facts = host_facts(workspace->host);
    return true;
}

static bool open_store(Workspace *workspace, Err *err)
{
    bool ok = faults_check(workspace->config->faults, BEARS_ON_STORE, err) &&
              store_open(workspace->arena, workspace->config->install_tree, workspace->notices,
                         &workspace->store, err);
    if (ok)
        store_configure(workspace->store, workspace->config);
    vec_each (upstream, &workspace->config->upstreams)
        ok =
            ok && store_add_upstream(workspace->store, upstream->name, upstream->install_tree, err);
    return ok;
}

static bool open_caches(Workspace *workspace, Err *err)
{
    if (!faults_check(workspace->config->faults, BEARS_ON_MIRRORS, err))
        return false;
    workspace->caches =
        caches_new(workspace->arena, &workspace->layout, workspace->config, workspace->notices);
    return true;
}

static bool detect(Workspace *workspace, Err *err)
{
    Arena *arena = workspace->arena;
    const Layout *layout = &workspace->layout;
    Repos *repos = workspace->repos;
    Config *config = workspace->config;
    const Notices *notices = workspace->notices;
    workspace->has_detected = true;
    detect_follow_recorded(arena, layout, repos, config);
    config_add_detected(
        arena, config,
        detect_by_module(arena, layout, repos, config, notices, &workspace->unusable));
    DetectedExternals tools;
    if (!detect_automatic(arena, layout, repos, config, notices, &tools, &workspace->unusable, err))
        return false;
    config_add_detected(arena, config, tools);
    config_add_detected(arena, config, detect_declared(arena, layout, repos, config, notices));
    DetectedExternals parts;
    if (!detect_parts(arena, layout, config, &parts, err))
        return false;
    config_add_detected(arena, config, parts);
    config_prefer_compilers(arena, config);
    return !config->spack_upstreams.len ||
           ((workspace->host || open_host(workspace, err)) &&
            spack_store_offer(arena, config, repos, workspace->facts, notices, err));
}

Workspace *workspace_derive(Workspace *parent, Docs environment_scopes)
{
    Workspace *workspace = arena_make(parent->arena, Workspace);
    *workspace = (Workspace){.parent = parent,
                             .arena = parent->arena,
                             .notices = parent->notices,
                             .layout = parent->layout,
                             .repo_dirs = parent->repo_dirs,
                             .config_files = parent->config_files,
                             .environment_scopes = environment_scopes,
                             .environment_faults = parent->environment_faults,
                             .offline = parent->offline};
    return workspace;
}

static bool borrow(Workspace *workspace, unsigned needs, Err *err)
{
    if (!workspace_need(workspace->parent, needs & (NEED_STORE | NEED_CACHES), err))
        return false;
    workspace->store = workspace->parent->store;
    workspace->caches = workspace->parent->caches;
    return true;
}

bool workspace_need(Workspace *workspace, unsigned needs, Err *err)
{
    return (!workspace->parent || borrow(workspace, needs, err)) &&
           (workspace->config || open_config(workspace, err)) &&
           (!(needs & (NEED_REPOS | NEED_DETECTED)) || workspace->repos ||
            open_repos(workspace, err)) &&
           (!(needs & NEED_HOST) || workspace->host || open_host(workspace, err)) &&
           (!(needs & NEED_STORE) || workspace->store || open_store(workspace, err)) &&
           (!(needs & NEED_CACHES) || workspace->caches || open_caches(workspace, err)) &&
           (!(needs & NEED_DETECTED) || workspace->has_detected || detect(workspace, err));
}

BuildSite workspace_build_site(const Workspace *workspace, long jobs)
{
    return (BuildSite){&workspace->layout, workspace->config, workspace->repos,
                       workspace->host,    workspace->store,  .jobs = jobs};
}

void workspace_close(Workspace *workspace)
{
    workspace = workspace->parent ? workspace->parent : workspace;
    if (workspace->store)
        store_close(workspace->store);
    if (workspace->caches)
        caches_close(workspace->caches);
    workspace->store = NULL;
    workspace->caches = NULL;
}
