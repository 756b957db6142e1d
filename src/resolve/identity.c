#include "resolve/identity.h"

#include "build/sources.h"
#include "spec/working_tree.h"

static bool pin_git(Workspace *workspace, const Source *source, const char **commit, Err *err)
{
    Fetcher fetcher = {.config = workspace->config, .notices = workspace->notices};
    if (fetch_pin(workspace->arena, &fetcher, source, commit, err))
        return true;
    if (source->is_users_ref)
        return err_context(err, "%s", source->label);
    if (err->kind != ERR_FAILED)
        return false;
    /* A plan is still worth showing; fetching will refuse a source that has no commit. */
    warning(workspace->notices, "%s is not pinned to a commit, so its hash will change: %s",
            source->label, err->message);
    *commit = NULL;
    *err = err_new(err->arena);
    return true;
}

/* A branch that has moved on does not make an install stale, so only a new node is pinned. */
static bool recipes_source(Workspace *workspace, const Scope *scope, const char **out, Err *err)
{
    Arena *arena = workspace->arena;
    const VersionRule *version = recipe_version(scope->recipe, scope->node->version);
    Source *source;
    /* An upgrade gives a new node the commit that it had before. */
    const char *hex = NULL, *kept = scope->node->hash ? NULL : scope->node->source;
    *out = NULL;
    if (!sources_main(scope, &source, err))
        return false;
    if (!source)
        return true;
    if (source->kind == SOURCE_GIT) {
        hex = version->source.commit ? version->source.commit : source->commit;
        if (!hex && kept)
            hex = kept + strlen("commit:");
        if (!hex && !scope->node->hash && !pin_git(workspace, source, &hex, err))
            return false;
        *out = hex ? str_fmt(arena, "commit:%s", hex) : NULL;
    } else if (source->sha2) {
        *out = source->sha2;
    } else if (source->sha256.len) {
        /* The first, so that listing a repacked tarball's checksum after it rebuilds nothing. */
        *out = str_fmt(arena, "sha256:%s", source->sha256.items[0]);
    } else {
        hex = source->tree;
        if (!hex && !fetch_directory_hash(arena, source->url, &hex, err))
            return false;
        *out = str_fmt(arena, "tree:%s", hex);
    }
    return true;
}

static bool source_identity(Workspace *workspace, const Scope *scope, const char **out, Err *err)
{
    if (!node_working_tree(scope->node))
        return recipes_source(workspace, scope, out, err);
    *out = scope->node->source;
    return true;
}

static bool identify(Workspace *workspace, const Node *node, const char **source,
                     const char **rules, Err *err)
{
    BuildSite site = workspace_build_site(workspace, 1);
    Scope scope;
    return scope_open(workspace->arena, &site, node, &scope, err) &&
           source_identity(workspace, &scope, source, err) &&
           build_rules_digest(workspace->arena, &scope.rules, rules, err);
}

bool identity_seal(Workspace *workspace, const Graph *graph, Err *err)
{
    Nodes nodes = graph_build_order(workspace->arena, graph);
    vec_each (item, &nodes) {
        Node *node = *item;
        if (node->hash)
            continue;
        const PackageConfig *package = config_package(workspace->config, node->name);
        if (package && package->develop && !node->external)
            node_set_working_tree(workspace->arena, node, package->develop->path);
        if (!node->external && !identify(workspace, node, &node->source, &node->rules, err))
            return false;
        node_seal(workspace->arena, node);
    }
    return true;
}

bool identity_is_developed(const Config *config, const Node *node)
{
    const PackageConfig *package = config_package(config, node->name);
    return package && package->develop && str_eq(package->develop->path, node_working_tree(node));
}

bool identity_check_shareable(Arena *arena, Node *node, Err *err)
{
    Graph graph = graph_of(arena, node);
    Nodes nodes = graph_nodes(arena, &graph), build_specs = graph_build_specs(arena, nodes);
    vec_extend(arena, &nodes, &build_specs);
    vec_each (each, &nodes) {
        if (!node_working_tree(*each))
            continue;
        const char *subject =
            *each == node ? "it" : str_fmt(arena, "it needs %s, which", node_label(arena, *each));
        err_record(err, ERR_FAILED, (Loc){0}, "%s comes from the working tree %s", subject,
                   node_working_tree(*each));
        return err_hint(err, "a tree changes while its hash stays, so only builds from recipes are "
                             "shared; give the tree's commit a version in the recipe");
    }
    return true;
}

bool identity_compare(Workspace *workspace, const Node *node, IdentityState *out, Err *err)
{
    const Recipe *recipe;
    const char *source, *rules;
    node = node_as_built(node);
    *out = IDENTITY_CHANGED;
    if (node_working_tree(node) && !identity_is_developed(workspace->config, node))
        return true;
    *out = IDENTITY_UNKNOWN;
    if (!repos_find_for(workspace->repos, node, &recipe, err))
        return false;
    if (!recipe || !recipe_version(recipe, node->version))
        return true;
    if (!identify(workspace, node, &source, &rules, err))
        return false;
    *out = str_eq(source, node->source) && str_eq(rules, node->rules) ? IDENTITY_SAME
                                                                      : IDENTITY_CHANGED;
    return true;
}

bool identity_source(Workspace *workspace, const Node *node, const char **out, Err *err)
{
    BuildSite site = workspace_build_site(workspace, 1);
    Scope scope;
    return scope_open(workspace->arena, &site, node, &scope, err) &&
           source_identity(workspace, &scope, out, err);
}

bool identity_same_source(Workspace *workspace, const Node *node, bool *out, Err *err)
{
    const char *source;
    if (!identity_source(workspace, node_as_built(node), &source, err))
        return false;
    *out = str_eq(source, node->source);
    return true;
}

bool identity_check_pinned(Workspace *workspace, Nodes nodes, Err *err)
{
    if (!workspace_need(workspace, NEED_REPOS | NEED_HOST | NEED_STORE, err))
        return false;
    BuildSite site = workspace_build_site(workspace, 1);
    vec_each (at, &nodes) {
        const Node *node = *at;
        Scope scope;
        Source *source = NULL;
        if (node->external || node->source)
            continue;
        if (!scope_open(workspace->arena, &site, node, &scope, err) ||
            (scope.recipe && recipe_version(scope.recipe, node->version) &&
             !sources_main(&scope, &source, err)))
            return false;
        if (!source || source->kind != SOURCE_GIT)
            continue;
        err_record(err, ERR_FAILED, (Loc){0}, "%s cannot be locked, since its commit is not known",
                   node_label(workspace->arena, node));
        return err_hint(err,
                        "concretize where its git repository or a mirror of it can be reached");
    }
    return true;
}
