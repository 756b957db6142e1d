#include "author/audit.h"
#include "author/repos.h"
#include "cli/cli.h"
#include "detect/rules.h"

#include <stdio.h>

static bool audit_package(Cli *cli, const char *name, Faults *faults, Err *err)
{
    Repos *repos = cli->workspace->repos;
    Err fault = err_new(cli->arena);
    const Recipe *recipe = NULL;
    DetectRules rules = {0};
    if (!repos_locate(repos, name))
        return repos_get(repos, name, &recipe, err);
    bool loaded = repos_get(repos, name, &recipe, &fault);
    if (!loaded || !detect_rules_read(cli->arena, recipe, &rules, &fault))
        vec_push(cli->arena, faults, fault);
    return !loaded || audit_recipe(cli->arena, repos, recipe, faults, err);
}

static bool run(Cli *cli, Err *err)
{
    Strs names = cli->operands;
    if (!workspace_need(cli->workspace, NEED_REPOS, err) ||
        !repos_check_filled(cli->workspace, err) ||
        (!names.len && !repos_names(cli->workspace->repos, &names, err)))
        return false;
    size_t faulty = 0, skipped = 0;
    vec_each (name, &names) {
        Faults faults = {0};
        if (repos_is_spacks(cli->workspace->repos, *name)) {
            skipped++;
            continue;
        }
        if (!audit_package(cli, *name, &faults, err))
            return false;
        vec_each (fault, &faults) {
            printf("%s: %s: %s\n", loc_text(cli->arena, fault->loc), *name, fault->message);
            if (fault->hint)
                printf("    %s\n", fault->hint);
        }
        faulty += faults.len > 0;
    }
    fflush(stdout);
    if (skipped)
        notice(cli->notices, "Skipped %zu of Spack's packages, since only YAML recipes are audited",
               skipped);
    names.len -= skipped;
    if (faulty)
        return err_fail(err, "found mistakes in %zu of %zu recipes", faulty, names.len);
    notice(cli->notices, "Found no mistakes in %zu recipe%s", names.len, names.len == 1 ? "" : "s");
    return true;
}

const CliCommand audit_command = {
    .name = "audit",
    .operands = "[PACKAGE...]",
    .summary = "Check recipes for mistakes, without building them",
    .description = "It finds unknown packages, variants, values and placeholders, a dependency "
                   "that is used where it is absent, a variant that can never be on, and a "
                   "missing patch or URL. With no package, it checks every recipe.",
    .examples =
        (const char *const[]){"hpcpkg audit", "hpcpkg --repo site --repo builtin audit ucc", NULL},
    .run = run,
};
