#include "cli/query.h"
#include "spec/match.h"
#include "store/usage.h"

#include <stdio.h>

/* The spec may name an external, which is in the graphs of installs but is not one itself. */
static bool print_installed(Cli *cli, Spec *spec, Err *err)
{
    Installs all;
    if (!query_any(cli, (Specs){0}, &all, err) || !query_prepare(cli, spec, err))
        return false;
    Nodes nodes = graph_nodes(cli->arena, &(Graph){usage_nodes(cli->arena, all)}), targets = {0};
    vec_each (node, &nodes)
        if (node_matches(*node, spec, cli->workspace->facts))
            vec_push(cli->arena, &targets, *node);
    if (!targets.len)
        return query_fail_unmatched(cli, (Specs){.items = &spec, .len = 1}, err);
    Installs found =
        usage_dependents(cli->arena, all, targets, DEP_ANY, cli_flag(cli, "transitive"));
    if (found.len)
        puts(query_describe(cli->arena, found));
    else
        notice(cli->notices, "No installed package depends on it");
    return true;
}

/* Maps the name of each package and virtual to the recipes that may depend on it. */
static bool invert_recipes(Cli *cli, Map *users, Err *err)
{
    Strs names = {0};
    if (!repos_names(cli->workspace->repos, &names, err))
        return false;
    vec_each (name, &names) {
        Err problem = err_new(cli->arena);
        const Recipe *recipe = NULL;
        if (!repos_find(cli->workspace->repos, *name, &recipe, &problem))
            warning(cli->notices, "%s: %s", loc_text(cli->arena, problem.loc), problem.message);
        for (size_t i = 0; recipe && i < recipe->depends.len; i++) {
            const char *used = recipe->depends.items[i].spec->name;
            if (!map_get(users, used))
                map_put(cli->arena, users, used, arena_make(cli->arena, Strs));
            Strs *list = map_get(users, used);
            vec_push(cli->arena, list, recipe->name);
        }
    }
    return true;
}

/* Also adds those that use it by way of a virtual. */
static void add_users(Cli *cli, const Map *users, const char *name, Map *found)
{
    Err ignored = err_new(cli->arena);
    const Recipe *recipe = NULL;
    Strs names = {0};
    strs_add(cli->arena, &names, name);
    if (repos_find(cli->workspace->repos, name, &recipe, &ignored) && recipe)
        vec_each (rule, &recipe->provides)
            strs_add(cli->arena, &names, rule->spec->name);
    vec_each (used, &names) {
        const Strs *list = map_get(users, *used);
        for (size_t i = 0; list && i < list->len; i++)
            if (!str_eq(list->items[i], name))
                map_put(cli->arena, found, list->items[i], NULL);
    }
}

static bool print_possible(Cli *cli, const char *name, Err *err)
{
    Map users = {0}, found = {0};
    const Recipe *recipe;
    if (!workspace_need(cli->workspace, NEED_REPOS, err) || !invert_recipes(cli, &users, err) ||
        (!map_get(&users, name) && !repos_get(cli->workspace->repos, name, &recipe, err)))
        return false;
    add_users(cli, &users, name, &found);
    for (size_t i = 0; cli_flag(cli, "transitive") && i < found.entries.len; i++)
        add_users(cli, &users, found.entries.items[i].key, &found);
    Strs names = map_keys(cli->arena, &found);
    strs_sort_unique(&names);
    vec_each (each, &names)
        puts(*each);
    if (!names.len)
        notice(cli->notices, "No recipe depends on %s", name);
    return true;
}

static bool run(Cli *cli, Err *err)
{
    Specs specs = {0};
    if (!cli_specs(cli, 1, &specs, err))
        return false;
    if (specs.len > 1)
        return err_usage(err, "dependents takes one spec");
    Spec *spec = specs.items[0];
    if (cli_flag(cli, "installed") || spec->hash || !spec->name)
        return print_installed(cli, spec, err);
    return print_possible(cli, spec->name, err);
}

const CliCommand dependents_command = {
    .name = "dependents",
    .operands = "SPEC",
    .summary = "List the packages that depend on one",
    .description = "By default, the recipes that can depend on it under some condition.",
    .options =
        (const Option[]){
            {"installed", 'i', NULL, "List installed packages instead; a /hash implies it"},
            {"transitive", 't', NULL, "Also list their dependents, and so on"},
            {0},
        },
    .examples =
        (const char *const[]){"hpcpkg dependents nccl", "hpcpkg dependents -i -t cuda@12", NULL},
    .takes_specs = true,
    .run = run,
};
