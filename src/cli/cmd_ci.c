#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "ci/generate.h"
#include "ci/rebuild.h"
#include "cli/build_options.h"
#include "cli/environment.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/solve.h"

static bool run_generate(Cli *cli, Err *err)
{
    bool gitlab = cli_flag(cli, "gitlab"), github = cli_flag(cli, "github");
    const char *path = cli_value(cli, "output-file"), *text;
    GenerateOptions options = {.service = gitlab   ? &CI_GITLAB
                                          : github ? &CI_GITHUB
                                                   : NULL,
                               .mirror = cli_value(cli, "mirror")};
    if (gitlab && github)
        return err_usage(err, "--gitlab and --github contradict each other");
    if (!cli_expect_operands(cli, 0, 0, err) || !environment_require(cli, err) ||
        !solve_options(cli, &options.resolve, err))
        return false;
    options.resolve.test_roots = cli_flag(cli, "tests");
    if (!ci_generate(cli->env, &options, &text, err))
        return false;
    if (path)
        return dir_make(path_dir(cli->arena, path), err) && file_write(path, str_of(text), err);
    fputs(text, stdout);
    return true;
}

static bool hashes_to_build(const Cli *cli, Strs *out, Err *err)
{
    const char *given = env_get(CI_HASHES_VARIABLE);
    *out = cli->operands.len || !given ? cli->operands : str_split(cli->arena, given, ' ');
    if (out->len)
        return true;
    err_record(err, ERR_USAGE, (Loc){0}, "a hash is missing");
    return err_hint(err, "a generated job has it in " CI_HASHES_VARIABLE
                         "; 'hpcpkg spec -L' lists them");
}

static bool run_rebuild(Cli *cli, Err *err)
{
    RebuildOptions options = {.mirror = cli_value(cli, "mirror"),
                              .key = cli_value(cli, "key"),
                              .test_roots = cli_flag(cli, "tests"),
                              .observe = progress_observer,
                              .verbose = cli_flag(cli, "verbose")};
    Strs hashes, failed = {0};
    LockedNodes nodes;
    if (!environment_require(cli, err) || !build_options_jobs(cli, &options.jobs, err) ||
        !hashes_to_build(cli, &hashes, err) || !ci_find_locked(cli->env, hashes, &nodes, err))
        return false;
    if (nodes.len == 1)
        return ci_rebuild(nodes.items, &options, err);
    vec_each (locked, &nodes) {
        Err problem = err_new(cli->arena);
        if (ci_rebuild(locked, &options, &problem))
            continue;
        if (problem.message)
            output_error(&problem);
        vec_push(cli->arena, &failed, node_label(cli->arena, locked->node));
    }
    return !failed.len || err_fail(err, "%zu of %zu packages failed: %s", failed.len, nodes.len,
                                   strs_join(cli->arena, failed, ", "));
}

#define MIRROR_HELP "The cache to fill (default: buildcache-destination, or the only one)"

static const CliCommand generate_command = {
    .name = "generate",
    .summary = "Write a pipeline with a job for each package that the cache lacks",
    .description = "It concretizes the environment and writes its lockfile, which the jobs need.",
    .options =
        (const Option[]){
            {"gitlab", 0, NULL, "Write a child pipeline for GitLab (default: as ci:target says)"},
            {"github", 0, NULL, "Write a workflow for GitHub Actions"},
            {"output-file", 'o', "FILE", "Write to this file instead of stdout"},
            {"mirror", 'm', "NAME", MIRROR_HELP},
            {"tests", 0, NULL, "Have the jobs run the checks of the environment's specs"},
            {0},
        },
    .examples =
        (const char *const[]){
            "hpcpkg -e . ci generate --gitlab -o pipeline.yml",
            "hpcpkg -e . ci generate --github -o .github/workflows/hpcpkg.yml",
            NULL,
        },
    .solves = true,
    .run = run_generate,
};

static const CliCommand rebuild_command = {
    .name = "rebuild",
    .operands = "[HASH...]",
    .summary = "Build packages of the lockfile, sign them and push them",
    .description =
        "This is what a generated job runs. With no hash, it takes those of " CI_HASHES_VARIABLE
        ". Dependencies come from the caches. JUnit reports and build logs go to " CI_REPORTS_DIR
        "/.",
    .options =
        (const Option[]){
            {"mirror", 'm', "NAME", MIRROR_HELP},
            {"key", 'k', "KEY", "Sign with the key of this name, or in this file"},
            {"tests", 0, NULL, "Run the package's checks, if it is one of the environment's specs"},
            {"jobs", 'j', "N", "Run at most N jobs"},
            {"verbose", 'v', NULL, "Show the build's output"},
            {0},
        },
    .examples = (const char *const[]){"hpcpkg -e . ci rebuild /3k7xq2a", NULL},
    .run = run_rebuild,
};

const CliCommand ci_command = {
    .name = "ci",
    .summary = "Fill a build cache from GitLab CI or GitHub Actions",
    .subcommands = (const CliCommand *const[]){&generate_command, &rebuild_command, NULL},
};
