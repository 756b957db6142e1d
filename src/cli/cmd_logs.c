#include "base/file.h"
#include "base/path.h"
#include "cli/query.h"

#include <stdio.h>

static bool run(Cli *cli, Err *err)
{
    Install install;
    Str log;
    if (!query_one(cli, &install, err) ||
        !file_map(path_join(cli->arena, install.prefix, PREFIX_LOG), &log, err))
        return false;
    fwrite(log.ptr, 1, log.len, stdout);
    file_unmap(log);
    return true;
}

const CliCommand logs_command = {
    .name = "logs",
    .operands = "SPEC",
    .summary = "Print the build log of an installed package",
    .examples = (const char *const[]){"hpcpkg logs nccl | less", NULL},
    .takes_specs = true,
    .run = run,
};
