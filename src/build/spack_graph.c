#include "build/spack_graph.h"

#include "base/file.h"
#include "base/path.h"
#include "build/resources.h"
#include "fetch/contents.h"
#include "fetch/url.h"
#include "spec/graph_json.h"

/* A file that is not unpacked lies in `directory`, under the name in its URL. An archive lies in
 * the cache, under its checksum. */
static void write_download(JsonWriter *json, const PlanInput *input, const char *directory)
{
    Arena *arena = json->buf.arena;
    const Source *source = input->source;
    Err ignored = err_new(arena);
    const char *name;
    Url url;
    if (source->kind == SOURCE_FILE &&
        contents_single_name(arena, source, input->fetched.path, &name, &ignored)) {
        json_string(json, "archive", path_join(arena, directory, name));
    } else if (source->kind == SOURCE_ARCHIVE && url_parse(arena, source->url, &url, &ignored)) {
        json_string(json, "archive", input->fetched.path);
        json_string(json, "archive_name", path_base(url.path));
    }
}

static void write_inputs(JsonWriter *json, const Plan *plan)
{
    json_string(json, "source", plan->source_dir);
    if (plan->inputs.len && plan->inputs.items[0].role == INPUT_SOURCE)
        write_download(json, plan->inputs.items, plan->source_dir);
    json_begin_list(json, "resources");
    vec_each (input, &plan->inputs) {
        if (!input->resource)
            continue;
        const char *directory = resources_stage(json->buf.arena, plan, input);
        json_begin_map(json, NULL);
        json_string(json, "name", input->resource->name ? input->resource->name : "");
        json_string(json, "source", directory);
        write_download(json, input, directory);
        json_end_map(json);
    }
    json_end_list(json);
}

/* Unlike a dry run's, this graph has the build dependencies of installs too: a package may look at
 * how its dependency was built. */
static void write_nodes(JsonWriter *json, const SpackPlan *spack, Node *root)
{
    Graph graph = graph_of(json->buf.arena, root);
    Nodes nodes = graph_nodes(json->buf.arena, &graph);
    json_strings(json, "repos", spack->repos);
    json_string(json, "root", root->hash);
    json_begin_list(json, "nodes");
    vec_each (node, &nodes) {
        json_begin_map(json, NULL);
        node_write_json(json, *node);
        json_string(json, "prefix", store_build_prefix(spack->store, *node));
        if (strs_contain(spack->yaml_externals, (*node)->hash))
            json_bool(json, "has_yaml_recipe", true);
        json_end_map(json);
    }
    json_end_list(json);
}

bool spack_graph_write(Arena *arena, const Plan *plan, Err *err)
{
    const SpackPlan *spack = &plan->spack;
    JsonWriter json = {.buf = {.arena = arena}, .pretty = true};
    json_begin_map(&json, NULL);
    json_string(&json, "stage", plan->build_dir);
    write_inputs(&json, plan);
    json_string(&json, "wrappers", plan->wrapper_dir);
    json_long(&json, "jobs", spack->jobs);
    json_bool(&json, "tests", spack->runs_tests);
    json_bool(&json, "develop", node_variant(plan->node, "dev_path") != NULL);
    json_string(&json, "results", spack->results);
    write_nodes(&json, spack, plan->node);
    json_end_map(&json);
    return file_replace(spack->graph, json_text(&json), false, err);
}

Str spack_graph_of_nodes(Arena *arena, const BuildSite *site, Node *root)
{
    JsonWriter json = {.buf = {.arena = arena}};
    json_begin_map(&json, NULL);
    write_nodes(&json, &(SpackPlan){.repos = repos_spack_roots(site->repos), .store = site->store},
                root);
    json_end_map(&json);
    return json_text(&json);
}
