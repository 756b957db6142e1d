#include "cli/solve.h"

#include "cli/output.h"
#include "env/group.h"
#include "spec/match.h"
#include "workspace/query.h"
#include "workspace/selector.h"

#include <time.h>

const Option SOLVE_OPTIONS[] = {
    {"fresh", 'U', NULL, "Do not prefer what is installed or cached"},
    {"reuse", 0, NULL, "Prefer what is installed or cached (the default)"},
    {"deprecated", 0, NULL, "Allow deprecated versions"},
    {0},
};

CachePolicy solve_cache_policy(const Cli *cli)
{
    return (CachePolicy){
        .use = cli_flag(cli, "cache-only") ? CACHE_ONLY
               : cli_flag(cli, "no-cache") ? CACHE_NEVER
                                           : CACHE_PREFERRED,
        .accepts_any_signer = cli_flag(cli, "no-check-signature"),
    };
}

/* Most solves are over before a line could be read, so nothing shows for the first second. */
static void show_progress(const char *stage)
{
    static struct timespec start;
    static long shown; /* seconds */
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (!stage) {
        if (shown)
            output_status((Strs){0});
        start.tv_sec = shown = 0;
        return;
    }
    if (!start.tv_sec)
        start = now;
    long seconds = now.tv_sec - start.tv_sec - (now.tv_nsec < start.tv_nsec);
    if (seconds == shown)
        return;
    char line[128];
    snprintf(line, sizeof line, "%s (%ld s)", stage, shown = seconds);
    output_status(STRS(line));
}

bool solve_options(const Cli *cli, ResolveOptions *out, Err *err)
{
    bool fresh = cli_flag(cli, "fresh"), reuse = cli_flag(cli, "reuse");
    if (fresh && reuse)
        return err_usage(err, "--fresh and --reuse contradict each other");
    *out = (ResolveOptions){
        .reuse = fresh   ? REUSE_NEVER
                 : reuse ? REUSE_ALWAYS
                         : REUSE_AS_CONFIGURED,
        .allow_deprecated = cli_flag(cli, "deprecated"),
        .test_roots = cli_flag(cli, "test"),
        .caches = solve_cache_policy(cli),
        .progress = output_is_terminal(stderr) ? show_progress : NULL,
    };
    return true;
}

static bool solve_environment(const Cli *cli, const ResolveOptions *options, Graph *out, Err *err)
{
    Lockfile lockfile;
    if (!env_solve(cli->env, &(EnvSolveOptions){.resolve = *options}, &lockfile, err))
        return false;
    lockfile = group_chosen_part(cli->env, &lockfile);
    *out = lockfile_graph(cli->arena, &lockfile);
    return workspace_need(cli->workspace, NEED_REPOS | NEED_STORE | NEED_CACHES, err);
}

bool solve_operands(const Cli *cli, Graph *out, Err *err)
{
    Specs requests;
    ResolveOptions options;
    if (!solve_options(cli, &options, err))
        return false;
    if (cli->env && !cli->operands.len)
        return solve_environment(cli, &options, out, err);
    return cli_specs(cli, 1, &requests, err) &&
           resolve_each(cli->workspace, requests, &options, out, err);
}

/* `*out` is NULL if none of the nodes matches. */
static bool find_among(Cli *cli, Nodes nodes, const Spec *request, Node **out, Err *err)
{
    Arena *arena = cli->arena;
    const char *text = spec_format(arena, request);
    Spec *query;
    Installs found = {0};
    /* A copy, since preparing it would change what the solver is asked. */
    if (!spec_parse(arena, text, (Loc){0}, &query, err) ||
        !selector_prepare(cli->workspace, query, err))
        return false;
    vec_each (node, &nodes)
        if (node_matches(*node, query, cli->workspace->facts))
            vec_push(arena, &found, (Install){.node = *node});
    *out = found.len ? found.items[0].node : NULL;
    if (found.len <= 1)
        return true;
    err_record(err, ERR_FAILED, (Loc){0}, "%s matches %zu packages of the environment", text,
               found.len);
    err->detail = query_describe(arena, found);
    return err_hint(err, "choose one by its hash, as in /%.*s", SHORT_HASH_LENGTH, (*out)->hash);
}

bool solve_or_find_locked(Cli *cli, const ResolveOptions *options, Graph *out, Err *err)
{
    Specs requests;
    Graph all;
    if (!cli_specs(cli, !cli->env, &requests, err))
        return false;
    if (!cli->env)
        return resolve_each(cli->workspace, requests, options, out, err);
    if (!solve_environment(cli, options, &all, err))
        return false;
    Nodes nodes = graph_nodes(cli->arena, &all);
    *out = requests.len ? (Graph){0} : all;
    vec_each (request, &requests) {
        Node *node;
        Graph alone;
        if (!find_among(cli, nodes, *request, &node, err) ||
            (!node &&
             !resolve(cli->workspace, (Specs){.items = request, .len = 1}, options, &alone, err)))
            return false;
        if (!node)
            notice(cli->notices, "%s is not in the environment, so it is concretized on its own",
                   spec_format(cli->arena, *request));
        vec_push(cli->arena, &out->roots, node ? node : alone.roots.items[0]);
    }
    return true;
}
