#include "cli/operands.h"

#include "cli/environment.h"
#include "config/modules.h"
#include "workspace/ranking.h"

bool operands_matching(Cli *cli, Specs specs, Installs *out, Err *err)
{
    Query query;
    return environment_query(cli, &query, err) && query_any(&query, specs, out, err);
}

bool operands_fail_unmatched(Cli *cli, Specs specs, Err *err)
{
    Query query;
    return environment_query(cli, &query, err) && query_fail_unmatched(&query, specs, err);
}

bool operands_specs(const Cli *cli, bool may_be_none, Specs *out, Err *err)
{
    if (!cli_specs(cli, !may_be_none, out, err))
        return false;
    /* An empty word, as from an unset shell variable, must not come to mean everything. */
    return !cli->operands.len || *str_trim(cli->arena, strs_join(cli->arena, cli->operands, "")) ||
           err_usage(err, "the spec is empty");
}

static bool resolve_operands(Cli *cli, QueryRules rules, Installs *out, Err *err)
{
    bool takes_all = rules.count != QUERY_ONE && cli_flag(cli, "all");
    Specs specs = {0};
    Query query;
    *out = (Installs){0};
    if (!operands_specs(cli, takes_all, &specs, err))
        return false;
    rules.count = takes_all ? QUERY_MANY : rules.count;
    return environment_query(cli, &query, err) && query_each(&query, specs, &rules, out, err);
}

bool operands_installs(Cli *cli, QueryCount count, Installs *out, Err *err)
{
    return resolve_operands(cli, (QueryRules){.count = count}, out, err);
}

/* A hash names a build, wherever it runs, so that one can be loaded on a login node. */
static bool best_match(Cli *cli, Hardware *hardware, Spec *spec, Specs preferred, Install *out,
                       Err *err)
{
    QueryRules rules = {.count = spec->hash ? QUERY_ONE : QUERY_MANY};
    Query query;
    Installs matches;
    if (!environment_query(cli, &query, err) ||
        !query_each(&query, (Specs){.items = &spec, .len = 1}, &rules, &matches, err))
        return false;
    *out = matches.items[0];
    Candidates candidates;
    if (!ranking_candidates(cli->workspace, matches, preferred, &candidates, err))
        return false;
    return spec->hash || ranking_best_here(hardware, preferred, candidates, out, err) ||
           err_hint(err, "install one for this node, or name one by its hash to use it anyway");
}

bool operands_to_load(Cli *cli, Installs *out, Err *err)
{
    bool is_configured;
    Specs specs = {0}, preferred;
    Hardware hardware;
    if (!workspace_need(cli->workspace, NEED_CONFIG, err) ||
        !config_best_for_node(cli->arena, cli->workspace->config, &is_configured, &preferred, err))
        return false;
    if (!is_configured && !cli_flag(cli, "best"))
        return operands_installs(cli, QUERY_ONE, out, err);
    if (!operands_specs(cli, false, &specs, err) || !hardware_open(cli->workspace, &hardware, err))
        return false;
    *out = (Installs){0};
    vec_each (spec, &specs) {
        Install best;
        if (!best_match(cli, &hardware, *spec, preferred, &best, err))
            return false;
        vec_push(cli->arena, out, best);
    }
    return true;
}

bool operands_own(Cli *cli, Installs *out, Err *err)
{
    return resolve_operands(cli, (QueryRules){QUERY_ONE_OR_ALL, .own_only = true}, out, err);
}

bool operands_removable(Cli *cli, Installs *out, Err *err)
{
    QueryRules rules = {QUERY_ONE_OR_ALL, .own_only = true};
    return workspace_need(cli->workspace, NEED_STORE, err) &&
           store_leftovers(cli->workspace->store, &rules.leftovers, err) &&
           resolve_operands(cli, rules, out, err);
}

bool operands_one(Cli *cli, Install *out, Err *err)
{
    Installs found;
    if (!operands_installs(cli, QUERY_ONE, &found, err))
        return false;
    if (found.len != 1)
        return err_usage(err, "%s takes one spec", cli->command->name);
    *out = found.items[0];
    return true;
}

bool operands_or_environment(Cli *cli, Installs *out, Err *err)
{
    if (!cli->env || cli->operands.len)
        return operands_installs(cli, QUERY_MANY, out, err);
    return operands_matching(cli, (Specs){0}, out, err) &&
           (out->len || err_fail(err, "no package of %s is installed", cli->env->manifest.path));
}

bool operands_recipe_file(Cli *cli, const char **out, Err *err)
{
    Specs specs = {0};
    const Recipe *recipe;
    if (!cli_specs(cli, 1, &specs, err) || !workspace_need(cli->workspace, NEED_REPOS, err))
        return false;
    const char *name = specs.items[0]->name;
    if (specs.len > 1 || !name)
        return err_usage(err, "%s takes the name of one package", cli->command->name);
    name = spec_qualified_name(cli->arena, specs.items[0]);
    *out = repos_locate(cli->workspace->repos, name);
    return *out || repos_get(cli->workspace->repos, name, &recipe, err);
}
