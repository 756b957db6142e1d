#include "cli/environment.h"
#include "cli/operands.h"
#include "cli/progress.h"
#include "install/splicing.h"
#include "resolve/replacement.h"

#include <stdio.h>

/* Two words are two specs, though as one line "app /abcdefg" would be a single one. */
static bool read_operands(Cli *cli, Specs *out, Err *err)
{
    *out = (Specs){0};
    if (!cli_expect_operands(cli, 2, SIZE_MAX, err))
        return false;
    if (cli->operands.len > 2 && !operands_specs(cli, false, out, err))
        return false;
    for (size_t i = 0; cli->operands.len == 2 && i < 2; i++) {
        Spec *spec;
        if (!spec_parse(cli->arena, cli->operands.items[i], (Loc){0}, &spec, err))
            return false;
        if (spec->name || spec->hash)
            vec_push(cli->arena, out, spec);
    }
    if (out->len == 2)
        return true;
    err_record(err, ERR_USAGE, (Loc){0}, "splice takes two specs: an install and a replacement");
    return err_hint(err, "quote each of them, as in: hpcpkg splice 'app ^mpich@4.2' /abcdefg");
}

static bool run(Cli *cli, Err *err)
{
    Workspace *workspace = cli->workspace;
    SpliceRequest request = {.is_transitive = !cli_flag(cli, "intransitive")};
    Specs specs;
    Query query;
    Installs found;
    Installation installation;
    if (!read_operands(cli, &specs, err) || !environment_query(cli, &query, err) ||
        !query_each(&query, (Specs){.items = specs.items, .len = 1},
                    &(QueryRules){.count = QUERY_ONE}, &found, err) ||
        !replacement_find(workspace, specs.items[1], (CachePolicy){.use = CACHE_NEVER},
                          &request.replacement, err) ||
        !splicing_plan(workspace, found.items[0].node, &request, &installation, err))
        return false;
    InstallObserver observer = progress_observer(workspace, &installation, false);
    progress_hide_prefixes(&observer);
    if (!cli_flag(cli, "dry-run") && !install_run(&installation, &observer, err))
        return false;
    if (cli->env)
        notice(
            cli->notices,
            "The environment keeps %s; 'concretizer: splice:' in its manifest splices its packages",
            node_label(cli->arena, found.items[0].node));
    puts(store_prefix(workspace->store, installation.graph.roots.items[0]));
    return true;
}

const CliCommand splice_command = {
    .name = "splice",
    .operands = "INSTALL REPLACEMENT",
    .summary = "Put another library under an install, without a rebuild",
    .description =
        "Makes a new install of the package, and of those between it and the replaced "
        "library, and prints its prefix. The original stays. The replacement is an install "
        "or an external, and has to have every soname, symbol and symbol version that "
        "is needed.",
    .options =
        (const Option[]){
            {"dry-run", 0, NULL, "Prove the splice and print the prefix, but install nothing"},
            {"intransitive", 0, NULL,
             "Where both need a package, keep the install's and not the replacement's"},
            {0},
        },
    .examples =
        (const char *const[]){
            "hpcpkg splice nccl-tests nccl@2.29.7-1",
            "hpcpkg splice /abcdefg cray-mpich",
            NULL,
        },
    .takes_specs = true,
    .run = run,
};
