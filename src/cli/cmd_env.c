#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "cli/environment.h"
#include "cli/generations.h"
#include "cli/output.h"
#include "cli/shell_output.h"
#include "env/edit.h"
#include "env/membership.h"
#include "env/outdated.h"
#include "env/unify.h"

#include <stdio.h>

/* The owner of the variable changes that activation makes. */
#define OWNER "environment"

static bool run_create(Cli *cli, Err *err)
{
    Arena *arena = cli->arena;
    if (!cli_expect_operands(cli, 1, 2, err))
        return false;
    const char *place = cli->operands.items[0];
    if (!*place)
        return err_usage(err, "the name of the environment is empty");
    bool is_dir = cli_flag(cli, "dir") || strchr(place, '/') || *place == '.';
    const char *dir = is_dir
                          ? path_absolute(arena, place)
                          : path_join(arena, env_named_dir(arena, &cli->workspace->layout), place);
    if (!env_create(cli->workspace, dir, cli->operands.len > 1 ? cli->operands.items[1] : NULL,
                    !cli_flag(cli, "without-view"), err))
        return false;
    notice(cli->notices, "Created %s; to work in it: hpcpkg env activate %s",
           path_join(arena, dir, ENV_MANIFEST_NAME), str_shell_quote(arena, place));
    return true;
}

/* `label` is for the prompt, or NULL. */
static bool change_shell(Cli *cli, Variables *variables, const char *label, Err *err)
{
    Arena *arena = cli->arena;
    Shell shell;
    return shell_output_kind(cli, &shell, err) &&
           shell_output_script(cli,
                               str_fmt(arena, "%s%s",
                                       shell_script(arena, shell, variables_finish(variables)),
                                       shell_prompt(arena, shell, label)),
                               err);
}

/* Creates an environment that only this user can read, and sets `*place` to its directory. */
static bool create_temporary(Cli *cli, const char **place, Err *err)
{
    Shell shell;
    if (cli->operands.len || cli_value(cli, "env"))
        return err_usage(err, "--temp creates its own environment, so it takes no other");
    if (!shell_output_kind(cli, &shell, err))
        return false;
    const char *parent = path_absolute(cli->arena, env_get("TMPDIR") ? env_get("TMPDIR") : "/tmp");
    *place = mkdtemp(path_join(cli->arena, parent, "hpcpkg-env-XXXXXX"));
    if (!*place)
        return err_system(err, "cannot create a directory in %s", parent);
    if (!env_create(cli->workspace, *place, NULL, !cli_flag(cli, "without-view"), err))
        return false;
    notice(cli->notices, "Created the temporary environment %s", *place);
    return true;
}

static bool run_activate(Cli *cli, Err *err)
{
    const char *given = cli_value(cli, "env");
    Variables variables = {.arena = cli->arena};
    Changes changes;
    const char *place = cli->operands.len ? cli->operands.items[0] : given ? given : ".";
    if (!cli_expect_operands(cli, 0, 1, err) ||
        (cli_flag(cli, "temp") && !create_temporary(cli, &place, err)) ||
        !environment_open(cli, place, err))
        return false;
    Env *env = cli->env;
    if (cli_flag(cli, "without-view"))
        env->manifest.views.len = 0;
    if (!group_choose(env, cli_values(cli, "group"), err) || !env_changes(env, &changes, err))
        return false;
    variables_undo(&variables, OWNER);
    variables_apply(&variables, OWNER, changes);
    return change_shell(cli, &variables,
                        cli_flag(cli, "prompt") ? path_base(env->manifest.dir) : NULL, err);
}

static bool run_deactivate(Cli *cli, Err *err)
{
    Variables variables = {.arena = cli->arena};
    if (!cli_expect_operands(cli, 0, 0, err))
        return false;
    if (!env_get(ENV_VARIABLE))
        return err_fail(err, "no environment is active");
    variables_undo(&variables, OWNER);
    /* It may have been set by hand, as batch scripts do. */
    map_put(cli->arena, &variables.changed, ENV_VARIABLE, NULL);
    return change_shell(cli, &variables, NULL, err);
}

/* Only named environments are removed, since a user's own directory may hold other files. */
static bool check_removable(Cli *cli, const char *name, const char *dir, Err *err)
{
    Strs names = env_names(cli->arena, &cli->workspace->layout);
    const char *active = env_get(ENV_VARIABLE);
    if (!strs_contain(names, name)) {
        err_record(err, ERR_USAGE, (Loc){0}, "there is no named environment '%s'", name);
        return env_manifest_in(cli->arena, name)
                   ? err_hint(err, "to remove an environment in a directory, delete its files")
                   : err_suggest(err, name, names);
    }
    if (!str_eq(active, name) && !(active && str_eq(path_absolute(cli->arena, active), dir)))
        return true;
    err_record(err, ERR_FAILED, (Loc){0}, "the environment '%s' is active", name);
    return err_hint(err, "run 'hpcpkg env deactivate' first");
}

static bool run_remove(Cli *cli, Err *err)
{
    Arena *arena = cli->arena;
    Strs dirs = {0};
    if (!cli_expect_operands(cli, 1, SIZE_MAX, err))
        return false;
    vec_each (name, &cli->operands) {
        const char *dir = path_join(arena, env_named_dir(arena, &cli->workspace->layout), *name);
        if (!check_removable(cli, *name, dir, err))
            return false;
        strs_add(arena, &dirs, dir);
    }
    if (!cli_flag(cli, "yes-to-all") &&
        !output_confirm(str_fmt(arena, "Delete %s?", strs_join(arena, dirs, " and ")), err))
        return false;
    vec_each (dir, &dirs) {
        if (!file_remove(*dir, err))
            return false;
        notice(cli->notices, "Removed %s", *dir);
    }
    return true;
}

static bool run_list(Cli *cli, Err *err)
{
    if (!cli_expect_operands(cli, 0, 0, err))
        return false;
    Strs names = env_names(cli->arena, &cli->workspace->layout);
    vec_each (name, &names)
        puts(*name);
    return true;
}

/* Clears `*is_current` if the group would be concretized again. */
static bool check_current(Env *env, const EnvGroup *group, const Lockfile *lockfile,
                          bool *is_current, Err *err)
{
    LockedGroup locked = lockfile_group(lockfile, group->name);
    Env *part;
    Specs requests;
    if (!group_open(env, group, &part, err) || !env_requests(part, &requests, err))
        return false;
    *is_current &= str_eq(locked.host, group->host_text) &&
                   unify_is_current(part->workspace, &part->manifest, requests, &locked.lock);
    return true;
}

static bool print_specs(Env *part, const Lockfile *lockfile, Err *err)
{
    Workspace *workspace = part->workspace;
    Specs requests;
    if (!env_requests(part, &requests, err) || !workspace_need(workspace, NEED_STORE, err))
        return false;
    Map locked = lockfile_by_spec(workspace->arena, lockfile);
    vec_each (request, &requests) {
        const char *spec = spec_format(workspace->arena, *request);
        const Node *node = map_get(&locked, spec);
        bool is_installed = false;
        if (node && !store_has(workspace->store, node, &is_installed, err))
            return false;
        printf("%-9s  %-*.*s  %s\n",
               !node            ? "unsolved"
               : node->external ? "external"
               : is_installed   ? "installed"
                                : "missing",
               SHORT_HASH_LENGTH, SHORT_HASH_LENGTH, node ? node->hash : "", spec);
    }
    Graph graph = lockfile_graph(workspace->arena, lockfile);
    Strs changes;
    if (!outdated_list(workspace, lockfile, &graph, &changes, err))
        return false;
    vec_each (change, &changes)
        printf("outdated: %s\n", *change);
    return true;
}

static bool run_status(Cli *cli, Err *err)
{
    Env *env = cli->env, *part;
    Lockfile lockfile;
    Membership membership;
    if (!cli_expect_operands(cli, 0, 0, err))
        return false;
    if (!env) {
        puts("No environment is active");
        return true;
    }
    if (!lockfile_read(cli->arena, env->lock_path, &lockfile, err) ||
        !membership_find(env, &lockfile, FOR_INSTALL, &membership, err))
        return false;
    bool is_current =
        lockfile.groups.len == (env->manifest.has_groups ? env->manifest.groups.len : 0);
    vec_each (group, &env->manifest.groups)
        if (!check_current(env, *group, &lockfile, &is_current, err))
            return false;
    printf("manifest: %s\nlockfile: %s\n", env->manifest.path,
           !lockfile.settings ? "none"
           : is_current       ? "up to date"
                              : "out of date");
    vec_each (view, &env->manifest.views)
        printf("view: %s%s\n", view->root, file_is_dir(view->root) ? "" : " (not created yet)");
    vec_each (group, &env->manifest.groups) {
        LockedGroup locked = lockfile_group(&lockfile, (*group)->name);
        if (!group_is_chosen(env, *group))
            continue;
        if (env->manifest.has_groups)
            printf("group: %s%s\n", locked.name,
                   membership_has(&membership, locked.name) ? "" : " (not for this machine)");
        if (!group_open(env, *group, &part, err) || !print_specs(part, &locked.lock, err))
            return false;
    }
    return true;
}

static const CliCommand create = {
    .name = "create",
    .operands = "NAME|DIR [FILE]",
    .summary = "Create an environment",
    .description = "An argument that has a slash or starts with a dot is a directory. FILE is a "
                   "manifest or a lockfile to start from.",
    .options =
        (const Option[]){
            {"dir", 'd', NULL, "Always treat the argument as a directory"},
            {"without-view", 0, NULL, "Create it without a view"},
            {0},
        },
    .examples =
        (const char *const[]){"hpcpkg env create .", "hpcpkg env create gpu spack.yaml", NULL},
    .ignores_environment = true,
    .run = run_create,
};

static const CliCommand activate = {
    .name = "activate",
    .operands = "[NAME|DIR]",
    .summary = "Work in an environment, with its view on the search paths",
    .description = "The default is the environment in the current directory. It needs the shell "
                   "function from 'shell-init', or else --sh or --fish.",
    .options =
        (const Option[]){
            SHELL_OPTIONS,
            {"prompt", 'p', NULL, "Show its name in the prompt of bash or zsh"},
            {"temp", 0, NULL, "Create an empty one in $TMPDIR, and work in that"},
            {"without-view", 'V', NULL, "Leave the search paths as they are"},
            {"dir", 'd', NULL, "Accepted for Spack's scripts; a directory takes priority anyway"},
            {0},
        },
    .examples = (const char *const[]){"hpcpkg env activate gpu",
                                      "eval \"$(hpcpkg env activate --sh .)\"", NULL},
    .ignores_environment = true,
    .run = run_activate,
};

static const CliCommand deactivate = {
    .name = "deactivate",
    .summary = "Leave the active environment",
    .options = (const Option[]){SHELL_OPTIONS, {0}},
    .examples = (const char *const[]){"hpcpkg env deactivate", NULL},
    .ignores_environment = true,
    .run = run_deactivate,
};

static const CliCommand remove_named = {
    .name = "remove",
    .operands = "NAME...",
    .summary = "Delete named environments",
    .description = "Their packages stay installed.",
    .options = (const Option[]){{"yes-to-all", 'y', NULL, "Do not ask"}, {0}},
    .examples = (const char *const[]){"hpcpkg env remove -y gpu", NULL},
    .ignores_environment = true,
    .run = run_remove,
};

static const CliCommand list = {
    .name = "list",
    .summary = "List the named environments",
    .examples = (const char *const[]){"hpcpkg env list", NULL},
    .ignores_environment = true,
    .run = run_list,
};

static const CliCommand status = {
    .name = "status",
    .summary = "Show the environment and the state of each of its specs",
    .examples = (const char *const[]){"hpcpkg -e . env status", NULL},
    .run = run_status,
};

const CliCommand env_command = {
    .name = "env",
    .summary = "Create and use environments: stacks with a manifest, a lockfile and a view",
    .examples = (const char *const[]){"hpcpkg env create gpu", "hpcpkg env activate gpu", NULL},
    .subcommands = (const CliCommand *const[]){&create, &activate, &deactivate, &remove_named,
                                               &list, &status, &history_command,
                                               &generations_diff_command, &rollback_command, NULL},
};
