#include "cli/installing.h"

#include "cli/build_options.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/solve.h"
#include "install/slurm/client.h"
#include "install/slurm/slurm.h"

static bool read_cache_options(const Cli *cli, InstallOptions *out, Err *err)
{
    bool only = cli_flag(cli, "cache-only"), never = cli_flag(cli, "no-cache");
    out->caches = solve_cache_policy(cli);
    out->without_outputs =
        str_split(cli->arena, strs_join(cli->arena, cli_values(cli, "without"), ","), ',');
    if (only && never)
        return err_usage(err, "--cache-only and --no-cache contradict each other");
    if (out->without_outputs.len && !only)
        return err_usage(err, "--without needs --cache-only, since a build needs every output");
    if (strs_contain(out->without_outputs, MAIN_OUTPUT))
        return err_usage(err, "the output '" MAIN_OUTPUT "' cannot be left out");
    return true;
}

static bool read_slurm_options(const Cli *cli, InstallOptions *out, Err *err)
{
    if (!cli_flag(cli, "slurm"))
        return !cli_flag(cli, "sbatch") || err_usage(err, "--sbatch needs --slurm");
    Slurm *slurm = arena_make(cli->arena, Slurm);
    slurm->jobs = out->jobs;
    out->runner = arena_copy(cli->arena, &(Runner){slurm_run, slurm}, sizeof(Runner));
    return slurm_options_read(cli->workspace, cli_values(cli, "sbatch"), out->jobs, &slurm->options,
                              err) &&
           (cli_flag(cli, "dry-run") || slurm_check_programs(err));
}

static bool read_options(const Cli *cli, InstallOptions *out, Err *err)
{
    const char *only = cli_value(cli, "only");
    *out = (InstallOptions){
        .keep_stage = cli_flag(cli, "keep-stage"),
        .fail_fast = cli_flag(cli, "fail-fast"),
        .test_roots = cli_flag(cli, "test"),
        .only_dependencies = only != NULL,
        .overwrite = cli_flag(cli, "overwrite"),
        .is_for_environment = cli->env != NULL,
    };
    if (!build_options_jobs(cli, &out->jobs, err))
        return false;
    if (only && !str_eq(only, "dependencies"))
        return err_usage(err, "--only takes 'dependencies', not '%s'", only);
    if (only && out->overwrite)
        return err_usage(err, "--overwrite is for the requested packages, which --only leaves out");
    if (cli_flag(cli, "json") && !cli_flag(cli, "dry-run"))
        return err_usage(err, "--json needs --dry-run");
    return read_cache_options(cli, out, err) && read_slurm_options(cli, out, err);
}

bool installing_check_options(const Cli *cli, Err *err)
{
    InstallOptions unused;
    return read_options(cli, &unused, err);
}

bool installing_plan(const Cli *cli, const InstallPart *part, Installation *out, Err *err)
{
    Cli with_its_config = *cli;
    InstallOptions options;
    with_its_config.workspace = part->workspace;
    if (!read_options(&with_its_config, &options, err))
        return false;
    options.keeps_marks = part->keeps_marks;
    if (!install_plan(part->workspace, &part->graph, &options, out, err))
        return false;
    build_options_warn_unchecked(cli, out);
    return true;
}

bool installing_run_part(const Cli *cli, const InstallPart *part, Err *err)
{
    Installation installation;
    if (cli->env && cli->env->manifest.has_groups && part->graph.roots.len)
        notice(cli->notices, "Installing the group %s", part->group->name);
    if (!installing_plan(cli, part, &installation, err))
        return false;
    InstallObserver observer =
        progress_observer(part->workspace, &installation, cli_flag(cli, "verbose"));
    return install_run(&installation, &observer, err);
}

bool installing_run(const Cli *cli, InstallParts parts, Err *err)
{
    if (parts.len == 1)
        return installing_run_part(cli, parts.items, err);
    Strs failed = {0};
    vec_each (part, &parts) {
        Err problem = err_new(cli->arena);
        bool is_stopped = failed.len && cli_flag(cli, "fail-fast");
        vec_each (needed, &part->group->needs)
            is_stopped |= strs_contain(failed, *needed);
        if (!is_stopped && installing_run_part(cli, part, &problem))
            continue;
        if (problem.message)
            output_error(&problem);
        vec_push(cli->arena, &failed, part->group->name);
    }
    return !failed.len || err_fail(err, "%zu of %zu groups could not be installed: %s", failed.len,
                                   parts.len, strs_join(cli->arena, failed, ", "));
}
