#include "build/sources.h"

#include "base/file.h"
#include "base/path.h"
#include "build/spack_graph.h"
#include "fetch/contents.h"
#include "fetch/url.h"
#include "spec/working_tree.h"

static bool source_from_rule(const Scope *scope, const SourceRule *rule, Template url, Loc loc,
                             Source **out, Err *err)
{
    Arena *arena = scope->arena;
    const Node *node = scope->node;
    Source *source = *out = arena_make(arena, Source);
    *source = (Source){
        .package = node->name,
        .label = str_fmt(arena, "%s@%s", node->name, version_format(arena, node->version)),
        .other_urls = rule->other_urls,
        .sha256 = rule->sha256,
        .sha2 = rule->sha2,
        .tree = rule->tree,
        .commit = rule->commit,
        .ref = rule->tag ? rule->tag : rule->branch,
        .is_tag = rule->tag != NULL,
        .submodules = rule->submodules,
        .loc = loc,
    };
    if (rule->bundled) {
        source->kind = SOURCE_DIRECTORY;
        source->url = path_join(arena, scope->site->layout->data_root, rule->bundled);
    } else if (rule->git) {
        source->kind = SOURCE_GIT;
        source->url = rule->git;
    } else if (rule->is_users_file) {
        source->kind = rule->unexpanded ? SOURCE_FILE : SOURCE_ARCHIVE;
        source->url = path_absolute(arena, rule->url.text);
    } else if (rule->sha256.len || rule->sha2 || rule->tree) {
        source->kind = rule->unexpanded ? SOURCE_FILE : SOURCE_ARCHIVE;
        return scope_expand_one(scope, rule->url.text ? rule->url : url, &source->url, err) &&
               (source->url || err_at(err, loc, "%s has a checksum, but no url", source->label));
    } else {
        *out = NULL;
    }
    return true;
}

bool sources_main(const Scope *scope, Source **out, Err *err)
{
    const VersionRule *version = recipe_version(scope->recipe, scope->node->version);
    const char *tree = node_working_tree(scope->node), *name = scope->node->name;
    Source copied = {.kind = SOURCE_DIRECTORY, .package = name, .label = name, .url = tree};
    *out = tree ? arena_copy(scope->arena, &copied, sizeof copied) : NULL;
    if (tree)
        return true;
    if (version &&
        !source_from_rule(scope, &version->source, scope->rules.url, version->loc, out, err))
        return false;
    if (*out)
        (*out)->is_users_ref = scope->node->version.has_ref;
    const char *pinned = scope->node->source;
    if (*out && pinned && str_starts(pinned, "commit:"))
        (*out)->commit = pinned + strlen("commit:");
    return true;
}

static bool check_supported(const Scope *scope, const SourceRule *rule, const char *what, Loc loc,
                            Err *err)
{
    if (!rule->unsupported)
        return true;
    err_record(err, ERR_FAILED, loc, "cannot fetch %s of %s@%s: %s", what, scope->node->name,
               scope->node->version.text, rule->unsupported);
    return err_hint(err, "choose another version, or give this one a URL with a sha256 or a full "
                         "git commit in a repository of your own");
}

/* Fetching them all would not do: some are large, and some are not public. */
static bool choose_submodules(const Scope *scope, Node *node, Source *source, Err *err)
{
    Str graph = spack_graph_of_nodes(scope->arena, scope->site, node);
    if (!spack_driver_submodules(scope->arena, repos_spack_driver(scope->site->repos), graph,
                                 &source->only_submodules, err))
        return err_context(err, "cannot tell the submodules of %s", source->label);
    strs_sort_unique(&source->only_submodules);
    source->submodules = source->only_submodules.len > 0;
    return true;
}

static bool add_main(const Scope *scope, Plan *plan, Err *err)
{
    const Node *node = scope->node;
    const VersionRule *version = recipe_version(scope->recipe, node->version);
    Loc loc = version ? version->loc : (Loc){.file = scope->recipe->path};
    Source *source;
    if ((version && !node_working_tree(node) &&
         !check_supported(scope, &version->source, "the source", loc, err)) ||
        !sources_main(scope, &source, err))
        return false;
    if (version && version->source.chooses_submodules && source->kind == SOURCE_GIT &&
        !choose_submodules(scope, plan->node, source, err))
        return false;
    plan->may_install_nothing = version && version->source.none;
    if (source)
        vec_push(scope->arena, &plan->inputs,
                 (PlanInput){.source = source, .destination = plan->source_dir, .loc = loc});
    if (source || plan->may_install_nothing)
        return true;
    err_record(err, ERR_FAILED, loc, "%s@%s has no source, so it can be concretized but not built",
               node->name, node->version.text);
    return err_hint(err,
                    "give the version a url and a checksum, or declare the package as an external");
}

bool sources_plan(const Scope *scope, Plan *plan, Err *err)
{
    Arena *arena = scope->arena;
    if (!add_main(scope, plan, err))
        return false;
    vec_each (resource, &scope->rules.resources) {
        Source *source;
        if (!check_supported(scope, &resource->source, "a resource", resource->loc, err) ||
            !source_from_rule(scope, &resource->source, (Template){0}, resource->loc, &source, err))
            return false;
        if (!source)
            return err_at(err, resource->loc, "the resource %s has no source", resource->name);
        source->label = str_fmt(arena, "%s resource %s", source->label, resource->name);
        vec_push(
            arena, &plan->inputs,
            (PlanInput){.role = INPUT_RESOURCE,
                        .resource = scope->recipe->spack ? resource : NULL,
                        .source = source,
                        .loc = resource->loc,
                        .destination = path_join(arena, plan->source_dir, resource->destination)});
    }
    vec_each (patch, &scope->rules.patches) {
        Source *source = NULL;
        if (!check_supported(scope, &patch->source, "a patch", patch->loc, err))
            return false;
        if (!patch->file &&
            !source_from_rule(scope, &patch->source, (Template){0}, patch->loc, &source, err))
            return false;
        if (source) {
            source->kind = SOURCE_FILE;
            source->label = str_fmt(arena, "%s patch %s", source->label,
                                    path_base(url_redact(arena, source->url)));
        }
        vec_push(arena, &plan->inputs,
                 (PlanInput){.role = INPUT_PATCH,
                             .source = source,
                             .fetched.path = patch->file,
                             .destination =
                                 path_join(arena, plan->source_dir, patch->dir ? patch->dir : ""),
                             .patch = patch,
                             .loc = patch->loc});
    }
    return true;
}

const char *sources_patch_name(Arena *arena, const PlanInput *input)
{
    const char *name =
        path_base(input->source ? url_redact(arena, input->source->url) : input->fetched.path);
    return name[strspn(name, "./")] ? name : "patch";
}

bool sources_patch_step(Arena *arena, const Plan *plan, const PlanInput *input, PlanStep *out,
                        Err *err)
{
    const PatchRule *patch = input->patch;
    const char *name = sources_patch_name(arena, input), *file;
    const char *directory = path_join(arena, plan->stage, "patch");
    if (!file_remove(directory, err) ||
        !contents_find_patch(arena, input->fetched.path, name, patch->sha256, directory, &file,
                             err)) {
        err->loc = input->loc;
        return err_context(err, "cannot unpack the patch %s", name);
    }
    Strs words = STRS("patch", "--batch", "--forward", "--no-backup-if-mismatch",
                      str_fmt(arena, "-p%ld", patch->level), "-i", file);
    *out = (PlanStep){.dir = input->destination, .loc = input->loc};
    vec_extend(arena, &out->args, &words);
    if (patch->reverse)
        vec_push(arena, &out->args, "--reverse");
    return true;
}
