#include "cli/output.h"
#include "cli/query.h"
#include "report/doctor.h"

/* Returns whether the install can run. */
static bool print_findings(Arena *arena, const Node *node, Findings findings)
{
    static const char *const words[] = {"ok     ", "warning", "PROBLEM"};
    static const Style styles[] = {STYLE_GREEN, STYLE_YELLOW, STYLE_RED};
    bool can_run = true;
    puts(node_label(arena, node));
    vec_each (finding, &findings) {
        printf("  %s  %s: %s\n",
               output_styled(arena, stdout, styles[finding->level], words[finding->level]),
               finding->topic, finding->text);
        if (finding->remedy)
            printf("           remedy: %s\n", finding->remedy);
        can_run &= finding->level != FINDING_PROBLEM;
    }
    return can_run;
}

static bool run(Cli *cli, Err *err)
{
    Installs installs;
    Strs unfit = {0};
    if (!query_operands(cli, QUERY_MANY, &installs, err))
        return false;
    vec_each (install, &installs) {
        Findings findings;
        if (!doctor_examine(cli->workspace, install->node, &findings, err))
            return false;
        if (!print_findings(cli->arena, install->node, findings))
            vec_push(cli->arena, &unfit, node_label(cli->arena, install->node));
    }
    fflush(stdout);
    return !unfit.len ||
           err_fail(err, "%s cannot run on this machine", strs_join(cli->arena, unfit, ", "));
}

const CliCommand doctor_command = {
    .name = "doctor",
    .operands = "SPEC...",
    .summary = "Check that installed packages can run on this machine",
    .description = "It compares device code with the GPUs, CUDA with the driver and the target "
                   "with the CPU, and asks the loader for every library.",
    .options =
        (const Option[]){
            {"all", 'a', NULL, "With no spec, check everything"},
            {0},
        },
    .examples = (const char *const[]){"hpcpkg doctor nccl", "srun hpcpkg doctor --all", NULL},
    .takes_specs = true,
    .run = run,
};
