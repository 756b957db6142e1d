#include "base/file.h"
#include "base/path.h"
#include "check/job.h"
#include "check/subjects.h"
#include "cli/environment.h"
#include "cli/operands.h"
#include "cli/output.h"
#include "install/slurm/client.h"

static bool read_options(const Cli *cli, CheckOptions *out, Err *err)
{
    const char *timeout = cli_value(cli, "timeout"), *junit = cli_value(cli, "junit");
    *out = (CheckOptions){cli_values(cli, "only"), .keep_scratch = cli_flag(cli, "keep-scratch")};
    if (timeout && !(str_to_long(timeout, &out->timeout_s) && out->timeout_s >= 1))
        return err_usage(err, "--timeout takes a positive number of seconds, not '%s'", timeout);
    if (junit && (!*junit || file_is_dir(junit)))
        return err_usage(err, "--junit takes the name of a file, not '%s'", junit);
    if (cli_flag(cli, "sbatch") && !cli_flag(cli, "slurm"))
        return err_usage(err, "--sbatch needs --slurm");
    return !junit || dir_make(path_dir(cli->arena, path_absolute(cli->arena, junit)), err);
}

static bool find_all_of_environment(Cli *cli, Nodes *out, Err *err)
{
    Lockfile lockfile;
    if (!lockfile_read(cli->arena, cli->env->lock_path, &lockfile, err))
        return false;
    lockfile = group_chosen_part(cli->env, &lockfile);
    Graph graph = lockfile_graph(cli->arena, &lockfile);
    *out = subjects_of_graph(cli->arena, &graph);
    return out->len || err_fail(err, "no package of %s is installed", cli->env->manifest.path);
}

static bool find_subjects(Cli *cli, Nodes *out, Err *err)
{
    Specs specs = {0};
    Query query;
    if (cli->env && !cli->operands.len)
        return find_all_of_environment(cli, out, err);
    return operands_specs(cli, cli_flag(cli, "all"), &specs, err) &&
           environment_query(cli, &query, err) && subjects_find(&query, specs, out, err) &&
           (out->len || err_fail(err, "no package is installed"));
}

/* A mistyped name must not pass by selecting nothing. */
static bool check_names(Cli *cli, Nodes subjects, Strs asked, Err *err)
{
    Strs known = {0};
    for (size_t i = 0; asked.len && i < subjects.len; i++) {
        CheckRules checks;
        if (!check_list(cli->workspace, subjects.items[i], &(CheckOptions){0}, &checks, err))
            return false;
        vec_each (check, &checks)
            strs_add(cli->arena, &known, check->name);
    }
    vec_each (name, &asked) {
        if (strs_contain(known, *name))
            continue;
        err_record(err, ERR_USAGE, (Loc){0}, "none of these packages has a check '%s'", *name);
        return err_suggest(err, *name, known);
    }
    return true;
}

static void print_outputs(const Cli *cli, CheckResults results)
{
    vec_each (result, &results) {
        if (!result->output || !(result->outcome == CHECK_FAILED || cli_flag(cli, "verbose")))
            continue;
        const char *title = str_fmt(cli->arena, "--- %s: %s %s", result->package, result->check,
                                    check_outcome_name(result->outcome));
        printf("%s\n%s\n", output_styled(cli->arena, stdout, STYLE_BOLD, title), result->output);
    }
}

static int wider(int width, const char *text)
{
    return (int)strlen(text) > width ? (int)strlen(text) : width;
}

static void print_table(Arena *arena, CheckResults results)
{
    static const char *const words[] = {"passed ", "skipped", "FAILED "};
    static const Style styles[] = {STYLE_GREEN, STYLE_YELLOW, STYLE_RED};
    int package = wider(0, "PACKAGE"), check = wider(0, "CHECK");
    vec_each (result, &results) {
        package = wider(package, result->package);
        check = wider(check, result->check);
    }
    printf("%-*s  %-*s  RESULT      TIME\n", package, "PACKAGE", check, "CHECK");
    vec_each (result, &results) {
        const char *time = str_fmt(arena, "%.1f s", (double)result->milliseconds / 1000);
        printf("%-*s  %-*s  %s  %7s%s%s\n", package, result->package, check, result->check,
               output_styled(arena, stdout, styles[result->outcome], words[result->outcome]),
               result->outcome == CHECK_SKIPPED ? "" : time, result->reason ? "  " : "",
               result->reason ? result->reason : "");
    }
}

static void print_report(const Cli *cli, Nodes subjects, CheckResults results)
{
    Map checked = {0};
    print_outputs(cli, results);
    if (results.len)
        print_table(cli->arena, results);
    vec_each (result, &results)
        map_put(cli->arena, &checked, result->package, NULL);
    vec_each (node, &subjects) {
        const char *label = subject_label(cli->arena, *node);
        if (!map_find(&checked, label) && !cli_flag(cli, "only"))
            printf("%s: no checks\n", label);
    }
    printf("%zu passed, %zu failed, %zu skipped\n", results_count(results, CHECK_PASSED),
           results_count(results, CHECK_FAILED), results_count(results, CHECK_SKIPPED));
    fflush(stdout);
}

static bool run_checks(Cli *cli, Nodes subjects, const CheckOptions *options, CheckResults *out,
                       Err *err)
{
    SlurmOptions slurm;
    if (cli_flag(cli, "slurm"))
        return slurm_options_read(cli->workspace, cli_values(cli, "sbatch"), 0, &slurm, err) &&
               slurm_check_programs(err) &&
               check_run_jobs(cli->workspace, subjects, options, &slurm, out, err);
    check_run(cli->workspace, subjects, options, out);
    return true;
}

static bool run(Cli *cli, Err *err)
{
    CheckOptions options;
    Nodes subjects;
    CheckResults results = {0};
    if (cli_flag(cli, "slurm-job"))
        return check_be_job(cli->workspace, cli_value(cli, "slurm-job"), err);
    if (!read_options(cli, &options, err) || !find_subjects(cli, &subjects, err) ||
        !check_names(cli, subjects, options.only, err) ||
        !run_checks(cli, subjects, &options, &results, err))
        return false;
    print_report(cli, subjects, results);
    const char *junit = cli_value(cli, "junit");
    if (junit && !file_write(junit, str_of(results_junit(cli->arena, results)), err))
        return false;
    size_t failed = results_count(results, CHECK_FAILED);
    return !failed || err_fail(err, "%zu of %zu checks failed", failed, results.len);
}

const CliCommand test_command = {
    .name = "test",
    .operands = "SPEC...",
    .summary = "Run the checks of installed packages on this node",
    .description = "A spec names installs and externals alike. A check that needs absent hardware "
                   "or an absent tool is skipped. In an environment, the default is its roots and "
                   "all that they run with.",
    .options =
        (const Option[]){
            {"all", 'a', NULL, "With no spec, check every install"},
            {"only", 0, "CHECK", "Run only the checks of this name; may be repeated"},
            {"timeout", 0, "SECONDS", "The time limit of each check, in place of its recipe's"},
            {"junit", 0, "FILE", "Also write the results as JUnit XML"},
            {"verbose", 'v', NULL, "Show the output of the checks that pass too"},
            {"keep-scratch", 0, NULL, "Keep the directory in which each check ran"},
            {"slurm", 0, NULL, "Run the checks of each package as a Slurm job"},
            {"sbatch", 0, "OPTION", "With --slurm: give sbatch this option; may be repeated"},
            {"slurm-job", 0, "PATH", "Internal: what each Slurm job runs"},
            {0},
        },
    .examples =
        (const char *const[]){
            "hpcpkg test nccl openmpi ucx",
            "hpcpkg -e . test --junit report.xml",
            "hpcpkg test --slurm --sbatch=--nodelist=gpu17 --sbatch=--gpus=4 --all",
            NULL,
        },
    .takes_specs = true,
    .run = run,
};
