#include "env/upgrade_report.h"

#include "env/runtime.h"
#include "spec/match.h"

typedef struct {
    Workspace *workspace;
    Specs requests;
    Nodes nodes;
    Err *err;
} Report;

/* Leaves `*out` as it is unless the recipe has a newer release or, for an external, config has. */
static bool find_newest(Workspace *workspace, const Node *node, Version *out, Err *err)
{
    const PackageConfig *config = config_package(workspace->config, node->name);
    const Recipe *recipe = NULL;
    if (node->external && config)
        vec_each (external, &config->externals)
            if (version_compare(external->version, *out) > 0)
                *out = external->version;
    if (!node->external && !repos_find_for(workspace->repos, node, &recipe, err))
        return false;
    if (recipe)
        vec_each (rule, &recipe->versions)
            if (!rule->deprecated && !rule->version.branch && !rule->version.prerelease &&
                version_compare(rule->version, *out) > 0)
                *out = rule->version;
    return true;
}

static bool excludes(const Spec *spec, const char *name, Version version)
{
    vec_each (edge, &spec->edges)
        if (excludes(edge->spec, name, version))
            return true;
    return str_eq(spec->name, name) && !range_contains(&spec->versions, version);
}

static bool uses(const Node *user, const Node *node)
{
    vec_each (edge, &user->edges)
        if (str_eq(edge->node->hash, node->hash))
            return true;
    return false;
}

/* Finds a spec of the manifest or a dependent's rule that rules the version out by itself. */
static bool find_obstacle(const Report *report, const Node *node, Version version, const char **out)
{
    Workspace *workspace = report->workspace;
    Arena *arena = workspace->arena;
    *out = str_fmt(arena, "config or the recipes allow no more; 'hpcpkg why ROOT %s' explains",
                   node->name);
    vec_each (user, &report->nodes) {
        const Recipe *recipe = NULL;
        if (uses(*user, node) && !repos_find_for(workspace->repos, *user, &recipe, report->err))
            return false;
        for (size_t i = 0; recipe && i < recipe->depends.len; i++) {
            const DependRule *rule = &recipe->depends.items[i];
            if (excludes(rule->spec, node->name, version) &&
                cond_holds(rule->when, *user, workspace->facts))
                *out = str_fmt(arena, "%s@%s needs %s", (*user)->name, (*user)->version.text,
                               spec_format(arena, rule->spec));
        }
    }
    vec_each (request, &report->requests)
        if (excludes(*request, node->name, version))
            *out = str_fmt(arena, "the manifest asks for %s", spec_format(arena, *request));
    return true;
}

static bool report_move(const Report *report, const Node *node, const Range *range)
{
    Version newest = node->version;
    const char *obstacle;
    if (!range_contains(range, node->version)) {
        Arena *arena = report->workspace->arena;
        err_record(report->err, ERR_NO_SOLUTION, (Loc){0}, "%s cannot move from %s to @%s",
                   node->name, version_format(arena, node->version), range->text);
        /* The lockfile alone could not hold on to a ref: the next upgrade would drop it. */
        if (range_refs(arena, range).len)
            return err_hint(report->err,
                            "a git ref is built only where the manifest or config asks for it: put "
                            "%s@%s in the manifest, and run 'hpcpkg upgrade'",
                            node->name, range->text);
        return err_hint(report->err,
                        "'hpcpkg spec ROOT ^%s@%s' says why, for a ROOT of the manifest",
                        node->name, range->text);
    }
    if (!find_newest(report->workspace, node, &newest, report->err))
        return false;
    if (range->text || version_compare(newest, node->version) == 0)
        return true;
    if (!find_obstacle(report, node, newest, &obstacle))
        return false;
    notice(report->workspace->notices, "%s is held at %s, below %s: %s", node->name,
           node->version.text, newest.text, obstacle);
    return true;
}

static bool report_external(const Report *report, const Node *node)
{
    Version newest = node->version;
    if (!find_newest(report->workspace, node, &newest, report->err))
        return false;
    if (version_compare(newest, node->version) > 0)
        notice(report->workspace->notices,
               "The external %s@%s can stay; 'hpcpkg upgrade %s' moves to %s if that is allowed",
               node->name, node->version.text, node->name, newest.text);
    return true;
}

bool upgrade_report(Workspace *workspace, const Map *moves, Specs requests,
                    const Lockfile *lockfile, Err *err)
{
    Arena *arena = workspace->arena;
    Graph graph = lockfile_graph(arena, lockfile);
    Report report = {workspace, requests, graph_nodes(arena, &graph), err};
    Nodes nodes = moves->entries.len ? report.nodes : runtime_nodes(arena, graph.roots);
    Map seen = {0};
    vec_each (node, &nodes) {
        const Range *range = map_get(moves, (*node)->name);
        const char *key = str_fmt(arena, "%s@%s", (*node)->name, (*node)->version.text);
        if (map_get(&seen, key))
            continue;
        map_put(arena, &seen, key, *node);
        if ((range && !report_move(&report, *node, range)) ||
            (!moves->entries.len && (*node)->external && !report_external(&report, *node)))
            return false;
    }
    return true;
}
