#include "cli/externals.h"
#include "cli/scope.h"

static bool compiler_names(Cli *cli, Strs *out, Err *err)
{
    *out = (Strs){0};
    if (!workspace_need(cli->workspace, NEED_REPOS, err))
        return false;
    Strs languages = STRS("c", "cxx", "fortran");
    vec_each (language, &languages) {
        Strs providers;
        if (!repos_providers(cli->workspace->repos, *language, &providers, err))
            return false;
        vec_extend(cli->arena, out, &providers);
    }
    strs_sort_unique(out);
    return true;
}

static bool run_list(Cli *cli, Err *err)
{
    Strs names;
    if (!cli_expect_operands(cli, 0, 0, err) || !compiler_names(cli, &names, err))
        return false;
    /* An external with compiler attributes counts as a compiler, whatever its recipe says. */
    map_each (entry, &cli->workspace->config->packages) {
        const PackageConfig *package = entry->value;
        vec_each (external, &package->externals)
            map_each (attribute, &external->attributes)
                if (str_starts(attribute->key, "compilers."))
                    strs_add(cli->arena, &names, package->name);
    }
    return externals_list(cli, names, err);
}

static bool run_find(Cli *cli, Err *err)
{
    Strs names;
    return compiler_names(cli, &names, err) &&
           externals_find(cli, names, cli->operands, false, err);
}

// clang-format off
#define JSON_OPTION {"json", 0, NULL, "Print them as JSON, with their programs"}
// clang-format on

static const CliCommand list_command = {
    .name = "list",
    .summary = "List the compilers, each package's default first",
    .options = (const Option[]){JSON_OPTION, {0}},
    .examples = (const char *const[]){"hpcpkg compiler list", NULL},
    .run = run_list,
};

static const CliCommand find_command = {
    .name = "find",
    .operands = "[DIR...]",
    .summary = "Look for compilers, and record them in your config",
    .description = "Compilers on the PATH are detected automatically. Use this for others, or to "
                   "keep a compiler after its module is unloaded.",
    .options = (const Option[]){JSON_OPTION, SCOPE_OPTION, {0}},
    .examples = (const char *const[]){"hpcpkg compiler find /opt/gcc/14.2", NULL},
    .run = run_find,
};

const CliCommand compiler_command = {
    .name = "compiler",
    .summary = "Find and list compilers",
    .examples = (const char *const[]){"hpcpkg compiler list", NULL},
    .subcommands = (const CliCommand *const[]){&list_command, &find_command, NULL},
};
