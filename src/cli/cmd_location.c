#include "cli/query.h"

#include <stdio.h>

static bool run(Cli *cli, Err *err)
{
    if (!cli_flag(cli, "install-dir")) {
        err_record(err, ERR_USAGE, (Loc){0}, "location needs to know which folder is meant");
        return err_hint(err, "add -i for the prefix");
    }
    Install install;
    if (!query_one(cli, &install, err))
        return false;
    puts(install.prefix);
    return true;
}

const CliCommand location_command = {
    .name = "location",
    .operands = "SPEC",
    .summary = "Print the prefix of an installed package",
    .options =
        (const Option[]){
            {"install-dir", 'i', NULL, "The folder where it is installed"},
            {0},
        },
    .examples = (const char *const[]){"hpcpkg location -i nccl cuda_arch=90", NULL},
    .takes_specs = true,
    .run = run,
};
