#include "cli/fetching.h"

#include "env/group.h"

bool fetching_plan(const Cli *cli, Nodes nodes, bool missing_only, Plans *out, Err *err)
{
    vec_each (node, &nodes) {
        Workspace *workspace = group_workspace_of(cli->env, *node, cli->workspace);
        if (!workspace_need(workspace, NEED_REPOS | NEED_HOST | NEED_STORE, err) ||
            !config_check_sources(workspace->config, err))
            return false;
        BuildSite site = workspace_build_site(workspace, 1);
        bool is_installed = false;
        if (missing_only && !store_has(workspace->store, *node, &is_installed, err))
            return false;
        if ((*node)->external || is_installed)
            continue;
        Plan *plan = arena_make(workspace->arena, Plan);
        if (!plan_inputs(workspace->arena, &site, *node, plan, err))
            return false;
        vec_push(workspace->arena, out, plan);
    }
    return true;
}
