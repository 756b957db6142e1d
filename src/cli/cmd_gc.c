#include "cli/environment.h"
#include "cli/removal.h"
#include "env/generations.h"
#include "store/holds.h"
#include "store/usage.h"

enum { GENERATIONS_KEPT = 3 };

static bool read_generations(const Cli *cli, long *out, Err *err)
{
    const char *text = cli_value(cli, "keep-generations");
    *out = GENERATIONS_KEPT;
    return !text || (str_to_long(text, out) && *out > 0) ||
           err_usage(err, "--keep-generations takes a number from 1 up, not '%s'", text);
}

/* A root that only an environment has made explicit is wanted for as long as its generation is. */
static bool is_wanted(Cli *cli, const Install *install, const Holds *holds, bool *out, Err *err)
{
    const long *age = holds_retired_age(holds, install->node->hash);
    Mark mark = install->is_explicit ? MARK_USER : MARK_NONE;
    long kept;
    if (!read_generations(cli, &kept, err) ||
        (age && mark && !store_read_mark(cli->workspace->store, install, &mark, err)))
        return false;
    *out = mark == MARK_USER || install->upstream || map_get(&holds->used, install->node->hash) ||
           (age && *age < kept);
    return true;
}

/* Finds those of `allowed` that are not explicitly installed and that no remaining package
 * needs. */
static bool find_garbage(Cli *cli, Installs allowed, Installs *out, Err *err)
{
    Installs all, candidates = {0};
    Holds held;
    Usage usage;
    if (!store_list(cli->workspace->store, NULL, &all, err) ||
        !store_check_listing(cli->workspace->store, err) ||
        !usage_read(cli->arena, cli->workspace->store, all, &usage, err) ||
        !holds_read(cli->workspace->store, &held, err))
        return false;
    Map is_allowed = {0};
    vec_each (install, &allowed)
        map_put(cli->arena, &is_allowed, install->node->hash, install);
    vec_each (install, &all) {
        bool stays;
        if (!is_wanted(cli, install, &held, &stays, err))
            return false;
        if (!stays && map_get(&is_allowed, install->node->hash))
            vec_push(cli->arena, &candidates, *install);
    }
    unsigned types = cli_flag(cli, "keep-build-dependencies") ? DEP_ANY : DEP_RUNTIME;
    *out = usage_unneeded(&usage, candidates, types);
    return true;
}

/* In an environment, gc looks at the packages of all its generations. */
static bool find_allowed(Cli *cli, Specs specs, Installs *out, Err *err)
{
    Query query;
    Timeline timeline = {0};
    if (!environment_query(cli, &query, err) ||
        (cli->env && !generations_read(cli->env, &timeline, err)))
        return false;
    vec_each (generation, &timeline.all)
        vec_each (hash, &generation->packages)
            map_put(cli->arena, &query.locked, *hash, generation);
    return query_any(&query, specs, out, err);
}

static bool run(Cli *cli, Err *err)
{
    Specs specs = {0};
    Installs matches, garbage;
    long kept;
    if (!read_generations(cli, &kept, err) || !cli_specs(cli, 0, &specs, err) ||
        !find_allowed(cli, specs, &matches, err) || !find_garbage(cli, matches, &garbage, err) ||
        !removal_confirm(cli, garbage, err) || !removal_sweep(cli, err))
        return false;
    if (!garbage.len) {
        notice(cli->notices, "There are no unused packages");
        return true;
    }
    Store *store = cli->workspace->store;
    Removal removal;
    bool ok = removal_begin(cli->arena, store, garbage, &removal, err) &&
              find_garbage(cli, removal.held, &garbage, err) &&
              removal_run(cli->arena, store, garbage, cli->notices, err);
    vec_each (install, &removal.busy)
        notice(cli->notices, "Kept %s, which another hpcpkg process is using",
               node_label(cli->arena, install->node));
    removal_end(&removal);
    return ok;
}

const CliCommand gc_command = {
    .name = "gc",
    .operands = "[SPEC...]",
    .summary = "Remove the packages that nothing needs any more",
    .description = "It keeps explicitly installed packages (see 'mark'), those of the last three "
                   "generations of each environment, and their "
                   "run-time dependencies. With specs, it removes only packages that match.",
    .options =
        (const Option[]){
            {"yes-to-all", 'y', NULL, "Do not ask"},
            {"keep-build-dependencies", 'b', NULL,
             "Also keep the build dependencies of the remaining packages"},
            {"keep-generations", 0, "N",
             "Keep the last N generations of each environment (default: 3)"},
            {0},
        },
    .examples = (const char *const[]){"hpcpkg gc", "hpcpkg gc -y -b", NULL},
    .takes_specs = true,
    .run = run,
};
