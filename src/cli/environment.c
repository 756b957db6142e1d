#include "cli/environment.h"

#include "base/process.h"
#include "cli/commands.h"
#include "cli/solve.h"
#include "env/edit.h"
#include "env/generations.h"
#include "env/membership.h"
#include "env/outdated.h"
#include "env/published.h"
#include "modules/tree/tree.h"
#include "spec/match.h"
#include "workspace/selector.h"

const char *environment_place(const Cli *cli)
{
    const char *given = cli_value(cli, "env");
    return given || cli_flag(cli, "no-env") ? given : env_get(ENV_VARIABLE);
}

static bool is_one_of(const Cli *cli, Strs commands)
{
    return strs_contain(commands, command_path(cli->arena, cli->command) + strlen("hpcpkg "));
}

/* Partitions may share a store. What is to run on this machine comes from its own partition. */
static bool prefers_own_groups(const Cli *cli)
{
    return (cli->operands.len && is_one_of(cli, STRS("run", "location"))) ||
           (is_one_of(cli, STRS("test")) && !cli_flag(cli, "slurm") &&
            !cli_flag(cli, "slurm-job")) ||
           (is_one_of(cli, STRS("buildcache push")) &&
            (cli_flag(cli, "base-image") || cli_flag(cli, "tag"))) ||
           is_one_of(cli, STRS("load", "doctor", "module tcl loads", "module lmod loads"));
}

/* Some commands only look at fewer packages. Others also take the config of the group. */
static bool select_groups(Cli *cli, Err *err)
{
    Strs names = cli_values(cli, "group");
    if (!names.len)
        return !cli->env || !prefers_own_groups(cli) || membership_choose(cli->env, err);
    bool needs_one = is_one_of(
        cli, STRS("arch", "config get", "config blame", "external list", "compiler list", "why"));
    bool takes_config = needs_one || cli_flag(cli, "slurm-job") ||
                        is_one_of(cli, STRS("spec", "fetch", "stage", "build-env"));
    if (is_one_of(cli, STRS("env activate")))
        return true;
    if (!takes_config &&
        !is_one_of(cli, STRS("concretize", "install", "upgrade", "ci generate", "ci rebuild",
                             "env status", "find", "load", "location", "run", "doctor", "verify",
                             "test", "buildcache push", "mirror create", "module tcl loads",
                             "module lmod loads")))
        return err_usage(err, "%s does not take --group", command_path(cli->arena, cli->command));
    if (!cli->env)
        return err_usage(err, "--group needs an environment");
    if (!group_choose(cli->env, names, err))
        return false;
    if (!takes_config || names.len > 1)
        return !needs_one ||
               err_usage(err, "%s takes one --group", command_path(cli->arena, cli->command));
    Env *part;
    const EnvGroup *group = env_manifest_group(&cli->env->manifest, names.items[0]);
    if (!group_open(cli->env, group, &part, err))
        return false;
    cli->workspace = part->workspace;
    if (!is_one_of(cli, STRS("why")))
        return true;
    Lockfile lockfile;
    if (!lockfile_read(cli->arena, cli->env->lock_path, &lockfile, err) ||
        !workspace_need(part->workspace, NEED_CONFIG, err))
        return false;
    group_offer_needs(part->workspace, group, &lockfile);
    return true;
}

/* A tree has the modules of all groups, whichever the command is limited to. As in the views, a
 * group keeps its old packages until it has installed the new ones. */
static bool query_all_groups(const Cli *cli, Query *out, Err *err)
{
    Env whole = *cli->env;
    Timeline timeline;
    whole.chosen_groups = (Strs){0};
    *out = (Query){.workspace = cli->workspace, .environment = whole.manifest.dir};
    if (!generations_read(&whole, &timeline, err))
        return false;
    const Generation *current = history_find(timeline.all, timeline.state.current);
    return published_in_use(&whole, &timeline.lockfile, current ? &current->shown : &(Map){0},
                            &out->locked, err);
}

static bool update_modules(void *context, bool was_interrupted, Err *err)
{
    Cli *cli = context;
    const Workspace *workspace = cli->workspace;
    Query query;
    cli->touches_followed = store_touched(workspace->store)->entries.len;
    if (!doc_get(workspace->config->doc, "modules"))
        return true;
    return (cli->env && cli->env->manifest.has_groups ? query_all_groups(cli, &query, err)
                                                      : environment_query(cli, &query, err)) &&
           module_trees_follow(&query, was_interrupted, err);
}

bool environment_update_modules(Cli *cli, Err *err)
{
    return update_modules(cli, false, err);
}

bool environment_open(Cli *cli, const char *place, Err *err)
{
    if (!env_open(cli->workspace, place, &cli->env, err))
        return false;
    cli->env->update_modules = update_modules;
    cli->env->context = cli;
    generations_recover(cli->env);
    return true;
}

bool environment_select(Cli *cli, Err *err)
{
    const char *given = cli_value(cli, "env"), *place = environment_place(cli);
    if (given && cli_flag(cli, "no-env"))
        return err_usage(err, "--env and --no-env contradict each other");
    if (cli->command->ignores_environment || !place || environment_open(cli, place, err))
        return select_groups(cli, err);
    return !given && !err->loc.file &&
           err_hint(err,
                    "this is the active environment; to leave it, run 'hpcpkg env deactivate'");
}

bool environment_require(const Cli *cli, Err *err)
{
    if (cli->env)
        return true;
    err_record(err, ERR_USAGE, (Loc){0}, "%s needs an environment", cli->command->name);
    if (env_manifest_in(cli->arena, "."))
        return err_hint(err, "add '-e .' for the one in this directory");
    return err_hint(
        err, "add -e DIR, or run 'hpcpkg env activate DIR'; 'hpcpkg env create' creates one");
}

bool environment_query(const Cli *cli, Query *out, Err *err)
{
    Lockfile lockfile;
    *out = (Query){.workspace = cli->workspace};
    if (!cli->env)
        return true;
    if (!lockfile_read(cli->arena, cli->env->lock_path, &lockfile, err))
        return false;
    lockfile = group_chosen_part(cli->env, &lockfile);
    Graph graph = lockfile_graph(cli->arena, &lockfile);
    Nodes nodes = graph_nodes(cli->arena, &graph);
    out->environment = cli->env->manifest.dir;
    vec_each (node, &nodes)
        map_put(cli->arena, &out->locked, (*node)->hash, *node);
    return true;
}

static bool root_matches(const Cli *cli, const LockedRoot *root, const Spec *wanted,
                         const char *text)
{
    return str_eq(root->spec, text) || node_matches(root->node, wanted, cli->workspace->facts);
}

/* Adds the roots that match to `chosen`, which has a lockfile for each group that is here. */
static bool add_matching_roots(Cli *cli, const Lockfile *all, EnvGroups here, Spec *wanted,
                               Lockfile *chosen, Err *err)
{
    const char *text = spec_format(cli->arena, wanted);
    bool is_here = false, is_anywhere = false;
    if (!selector_prepare(cli->workspace, wanted, err))
        return false;
    for (size_t i = 0; i < here.len; i++) {
        LockedGroup locked = lockfile_group(all, here.items[i]->name);
        vec_each (root, &locked.lock.roots) {
            if (!root_matches(cli, root, wanted, text))
                continue;
            vec_push(cli->arena, &chosen[i].roots, *root);
            is_here = true;
        }
    }
    if (is_here)
        return true;
    vec_each (root, &all->roots)
        is_anywhere |= root_matches(cli, root, wanted, text);
    if (is_anywhere) {
        err_record(err, ERR_FAILED, (Loc){0}, "%s is only in groups that are left out", text);
        return err_hint(err,
                        "install it on a node of such a group, or name the group with --group");
    }
    err_record(err, ERR_FAILED, (Loc){0}, "%s is not among the specs of %s", text,
               cli->env->manifest.path);
    return err_hint(err, "--add adds it, and -E installs it outside the environment");
}

/* Slurm jobs go to the nodes that each group's options name, so no group is left out. */
static bool groups_to_install(Cli *cli, const Lockfile *all, EnvGroups *out, Err *err)
{
    Membership membership = {.here = group_chosen_with_needs(cli->env)};
    if (!cli_flag(cli, "slurm") &&
        !(membership_find(cli->env, all, FOR_INSTALL, &membership, err) &&
          membership_require_any(&membership, err)))
        return false;
    vec_each (line, &membership.left)
        notice(cli->notices, "Leaving out the group %s", *line);
    *out = membership.here;
    return true;
}

bool environment_parts(Cli *cli, const Lockfile *all, Specs wanted, InstallParts *out, Err *err)
{
    Env *env = cli->env, *part;
    EnvGroups here;
    *out = (InstallParts){0};
    if (!groups_to_install(cli, all, &here, err) || !workspace_need(cli->workspace, NEED_HOST, err))
        return false;
    Lockfile *chosen = arena_array(cli->arena, here.len, sizeof *chosen);
    vec_each (spec, &wanted)
        if (!add_matching_roots(cli, all, here, *spec, chosen, err))
            return false;
    if (!all->roots.len)
        notice(cli->notices, "The environment has no specs; 'hpcpkg add SPEC' adds one");
    for (size_t i = 0; i < here.len; i++) {
        const EnvGroup *group = here.items[i];
        LockedGroup locked = lockfile_group(all, group->name);
        Graph graph = lockfile_graph(cli->arena, wanted.len ? &chosen[i] : &locked.lock);
        if (!group_open(env, group, &part, err) ||
            !outdated_check(part->workspace, &locked.lock, &graph, err))
            return group_blame(env, group, err);
        vec_push(cli->arena, out,
                 (InstallPart){part->workspace, graph, group, !group->is_explicit});
    }
    return true;
}

bool environment_roots_to_install(Cli *cli, InstallParts *out, Err *err)
{
    Env *env = cli->env;
    bool adds = cli_flag(cli, "add");
    EnvSolveOptions options = {.save = !cli_flag(cli, "dry-run")};
    Specs wanted = {0};
    Lockfile all;
    if (adds && (!options.save || cli_flag(cli, "group")))
        return err_usage(err, "--add and %s contradict each other",
                         options.save ? "--group" : "--dry-run");
    if (!environment_require(cli, err) || !env_check_views(env, err) ||
        !solve_options(cli, &options.resolve, err) || !cli_specs(cli, adds, &wanted, err) ||
        (adds && !env_add(env, wanted, err)) || !env_solve(env, &options, &all, err))
        return false;
    return environment_parts(cli, &all, wanted, out, err);
}
