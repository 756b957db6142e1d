#include "cli/difference_print.h"
#include "cli/installing.h"
#include "cli/solve.h"
#include "env/retention.h"
#include "env/upgrade.h"
#include "env/upgrade_splices.h"

#include <stdio.h>

/* Maps each action, such as "build", to the Nodes that it will supply. */
static bool plan(const Cli *cli, InstallParts parts, Map *out, Err *err)
{
    Map seen = {0};
    *out = (Map){0};
    vec_each (part, &parts) {
        Installation installation;
        if (!installing_plan(cli, part, &installation, err))
            return false;
        vec_each (at, &installation.tasks) {
            const Task *task = *at;
            if (task->state != TASK_PENDING || map_get(&seen, task->node->hash))
                continue;
            map_put(cli->arena, &seen, task->node->hash, task);
            if (!map_get(out, task->origin->action))
                map_put(cli->arena, out, task->origin->action, arena_make(cli->arena, Nodes));
            Nodes *nodes = map_get(out, task->origin->action);
            vec_push(cli->arena, nodes, task->node);
        }
    }
    return true;
}

static void print_actions(Arena *arena, const LockDifference *difference, const Map *actions)
{
    map_each (entry, actions) {
        Strs labels = {0};
        vec_each (node, (const Nodes *)entry->value)
            vec_push(
                arena, &labels,
                str_fmt(arena, "%s@%s", (*node)->name, version_format(arena, (*node)->version)));
        printf("To %s: %s\n",
               str_eq(entry->key, FROM_CACHE.action) ? "take from a cache" : entry->key,
               strs_join(arena, labels, ", "));
    }
    if (difference->packages.len && !actions->entries.len)
        puts("All of that is installed already");
}

static void print_json(Arena *arena, const LockDifference *difference, const Map *actions)
{
    JsonWriter json = {.buf = {.arena = arena}, .pretty = true};
    json_begin_map(&json, NULL);
    difference_write_json(&json, difference);
    json_begin_list(&json, "actions");
    map_each (entry, actions)
        vec_each (node, (const Nodes *)entry->value) {
            json_begin_map(&json, NULL);
            json_string(&json, "name", (*node)->name);
            json_string(&json, "hash", (*node)->hash);
            json_string(&json, "action", entry->key);
            json_end_map(&json);
        }
    json_end_list(&json);
    json_end_map(&json);
    fputs(json_text(&json).ptr, stdout);
}

static bool show(const Cli *cli, const Lockfile *before, const Lockfile *after, InstallParts parts,
                 Err *err)
{
    LockDifference difference = difference_between(cli->arena, before, after);
    Map actions;
    /* The difference comes first, since it may explain why there is no plan. */
    if (!cli_flag(cli, "json"))
        difference_print(cli->arena, &difference);
    fflush(stdout);
    if (!plan(cli, parts, &actions, err))
        return false;
    (cli_flag(cli, "json") ? print_json : print_actions)(cli->arena, &difference, &actions);
    fflush(stdout);
    if (lockfile_equal(before, after))
        notice(cli->notices, "There is nothing to upgrade%s",
               actions.entries.len ? ", but some of the lockfile is not installed" : "");
    return true;
}

/* The lockfile that the upgrade is heading for. With --splice it changes as splices are refused. */
typedef struct {
    Lockfile before, solved, after;
    InstallParts parts;
    UpgradeSplices splices;
} Goal;

static bool install_replacements(Cli *cli, const InstallPart *part, Nodes missing, Err *err)
{
    InstallPart below = {part->workspace, {missing}, part->group, .keeps_marks = true};
    return installing_run(cli, (InstallParts){.items = &below, .len = 1}, err);
}

/* Proves the splices from the bottom up, and stops at the first that is refused. A proof needs the
 * files of the replacement: without `installs`, one whose replacement is missing is put off. */
static bool prove(Cli *cli, Goal *goal, bool installs, bool *is_sound, Err *err)
{
    *is_sound = true;
    vec_each (part, &goal->parts) {
        Nodes nodes = graph_build_order(cli->arena, &part->graph), missing;
        vec_each (node, &nodes) {
            if (!*is_sound || !(*node)->build_spec)
                continue;
            if (!upgrade_splices_missing(part->workspace, *node, &missing, err) ||
                (missing.len && installs && !install_replacements(cli, part, missing, err)) ||
                ((!missing.len || installs) &&
                 !upgrade_splices_prove(&goal->splices, part->workspace, *node, is_sound, err)))
                return false;
        }
    }
    return true;
}

/* Settles on splices, if any are wanted, and shows the result. */
static bool aim(Cli *cli, Goal *goal, Err *err)
{
    for (bool is_sound = false; !is_sound;) {
        goal->after = goal->solved;
        if ((cli_flag(cli, "splice") &&
             !upgrade_splices_apply(cli->env, &goal->splices, &goal->before, &goal->after, err)) ||
            !environment_parts(cli, &goal->after, (Specs){0}, &goal->parts, err) ||
            !prove(cli, goal, false, &is_sound, err))
            return false;
    }
    return show(cli, &goal->before, &goal->after, goal->parts, err);
}

static bool install(Cli *cli, Goal *goal, Err *err)
{
    for (bool is_sound = false; !is_sound;)
        if (!retention_reserve(cli->env, &goal->before, &goal->after, err) ||
            !prove(cli, goal, true, &is_sound, err) || (!is_sound && !aim(cli, goal, err)))
            return false;
    return installing_run(cli, goal->parts, err);
}

static bool run(Cli *cli, Err *err)
{
    Env *env = cli->env;
    Upgrade upgrade;
    EnvSolveOptions options = {.ends_rollback = true, .upgrade = &upgrade};
    Specs packages = {0};
    Goal goal = {0};
    if (!environment_require(cli, err) || !installing_check_options(cli, err) ||
        !env_check_views(env, err) || !solve_options(cli, &options.resolve, err) ||
        !cli_specs(cli, 0, &packages, err) ||
        !lockfile_read(cli->arena, env->lock_path, &goal.before, err) ||
        !upgrade_begin(env, &goal.before, packages, &upgrade, err) ||
        !env_solve(env, &options, &goal.solved, err) ||
        !upgrade_choose_dependents(env, &goal.solved, cli_flag(cli, "slurm"), err))
        return false;
    goal.splices.caches = options.resolve.caches;
    if (!aim(cli, &goal, err))
        return false;
    if (cli_flag(cli, "dry-run"))
        return true;
    if (install(cli, &goal, err))
        return upgrade_commit(env, &upgrade, &goal.before, &goal.after, err);
    notice(cli->notices, "The upgrade has failed, and the lockfile and the views are as they were");
    return false;
}

const CliCommand upgrade_command = {
    .name = "upgrade",
    .operands = "[PACKAGE[@VERSION]...]",
    .summary = "Move packages of an environment to their newest versions, and keep the rest",
    .description =
        "It shows what changes, installs that, and only then switches to the new "
        "generation. With no package, it follows what has changed under the environment: "
        "externals, recipes, config and the manifest.",
    .options =
        (const Option[]){
            {"dry-run", 0, NULL, "Show what would change, and do nothing"},
            {"json", 0, NULL, "Show that as JSON"},
            {"splice", 0, NULL, "Splice dependents onto the new library where that is sound"},
            INSTALLING_OPTIONS,
            {"yes-to-all", 'y', NULL, "Accepted for scripts; nothing is asked"},
            {0},
        },
    .examples = (const char *const[]){"hpcpkg -e . upgrade --dry-run nccl",
                                      "hpcpkg -e . upgrade ucx libfabric@1.22",
                                      "hpcpkg -e . upgrade --splice", NULL},
    .takes_specs = true,
    .solves = true,
    .run = run,
};
