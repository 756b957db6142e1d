#include "report/sbom.h"

#include "base/path.h"
#include "base/regex.h"
#include "base/release.h"
#include "build/input_record.h"
#include "build/sources.h"
#include "report/license.h"
#include "resolve/identity.h"
#include "spec/rewire.h"

#include <time.h>

#define UNKNOWN "NOASSERTION"

typedef struct {
    const char *from, *type, *to;
} Relationship;

typedef struct {
    Arena *arena;
    Workspace *workspace;
    JsonWriter json;
    VEC(Relationship) relationships;
    Map system_libraries; /* soname to SPDX id */
    LicenseList licenses;
    Strs own_licenses; /* LicenseRef-..., which a document has to declare */
} Sbom;

static const char *id_of(Arena *arena, const Node *node)
{
    return str_fmt(arena, "SPDXRef-%s-%s", str_replace(arena, node->name, "_", "-"), node->hash);
}

static void relate(Sbom *sbom, const char *from, const char *type, const char *to)
{
    vec_push(sbom->arena, &sbom->relationships, (Relationship){from, type, to});
}

/* Returns the source's download location in SPDX form, or NULL. */
/* SPDX's own tools refuse a document with a URL that has no domain name, such as a file's. */
static bool is_public(Arena *arena, const char *url)
{
    static const char pattern[] =
        "(?i)\\A(git\\+)?(https?|ssh|git|ftp)://([^/@]+@)?[a-z0-9]+([-.][a-z0-9]+)*\\.[a-z]{2}";
    Err ignored = err_new(arena);
    Strs match = {0};
    return url && regex_search(arena, pattern, url, &match, &ignored) && match.len;
}

/* Opens a package's map. `url`, `sha256` and `origin`, which is prose, may be NULL. */
static void begin_package(Sbom *sbom, const char *id, const char *name, const char *url,
                          const char *sha256, const char *origin)
{
    JsonWriter *json = &sbom->json;
    bool is_download = is_public(sbom->arena, url);
    if (url && !is_download)
        origin = origin ? str_fmt(sbom->arena, "%s, at %s", origin, url) : url;
    json_begin_map(json, NULL);
    json_string(json, "SPDXID", id);
    json_string(json, "name", name);
    json_string(json, "downloadLocation", is_download ? url : UNKNOWN);
    if (origin)
        json_string(json, "sourceInfo", origin);
    json_bool(json, "filesAnalyzed", false);
    if (!sha256)
        return;
    json_begin_list(json, "checksums");
    json_begin_map(json, NULL);
    json_string(json, "algorithm", "SHA256");
    json_string(json, "checksumValue", sha256);
    json_end_map(json);
    json_end_list(json);
}

static void write_license(Sbom *sbom, const char *license)
{
    bool is_known = license && license_is_expression(sbom->arena, &sbom->licenses, license,
                                                     &sbom->own_licenses);
    json_string(&sbom->json, "licenseConcluded", UNKNOWN);
    json_string(&sbom->json, "licenseDeclared", is_known ? license : UNKNOWN);
    if (license && !is_known)
        json_string(&sbom->json, "licenseComments", license);
}

/* The node's source, if the recipe still lists the one that it was built from. */
static bool find_source(const Scope *scope, Source **out, Err *err)
{
    const char *identity = scope->node->source, *colon = identity ? strchr(identity, ':') : NULL;
    *out = NULL;
    if (!colon || !scope->recipe)
        return true;
    if (!sources_main(scope, out, err))
        return false;
    if (*out && !strs_contain((*out)->sha256, colon + 1) && !str_eq((*out)->tree, colon + 1) &&
        !str_eq((*out)->commit, colon + 1) && !str_eq((*out)->sha2, identity))
        *out = NULL;
    return true;
}

/* Where there is no record, as for a build dependency that has been removed, the recipe tells. */
static bool find_inputs(Sbom *sbom, Node *node, RecordedInputs *out, Err *err)
{
    Arena *arena = sbom->arena;
    BuildSite site = workspace_build_site(sbom->workspace, 1);
    IdentityState state;
    Plan plan;
    if (input_record_read(arena, store_prefix(site.store, node), out, err))
        return true;
    if (!err_forgive_absence(err) || !identity_compare(sbom->workspace, node, &state, err))
        return false;
    if (state == IDENTITY_SAME)
        return plan_inputs(arena, &site, node, &plan, err) &&
               input_record_of_plan(arena, &plan, out, err);
    warning(sbom->workspace->notices,
            "%s has no record of its patches and resources, and its recipe has changed, so they "
            "are not listed",
            node_label(arena, node));
    return true;
}

static bool write_inputs(Sbom *sbom, Node *node, Err *err)
{
    Arena *arena = sbom->arena;
    RecordedInputs inputs;
    if (!find_inputs(sbom, node, &inputs, err))
        return false;
    for (size_t i = 0; i < inputs.len; i++) {
        const RecordedInput *input = &inputs.items[i];
        const char *id = str_fmt(arena, "%s-input-%zu", id_of(arena, node), i + 1);
        begin_package(sbom, id, input->name, input->location, input->sha256, NULL);
        json_end_map(&sbom->json);
        if (input->is_patch)
            relate(sbom, id, "PATCH_APPLIED", id_of(arena, node));
        else
            relate(sbom, id_of(arena, node), "CONTAINS", id);
    }
    return true;
}

/* A library that several packages need is listed once. */
static bool write_system_libraries(Sbom *sbom, const Node *node, Err *err)
{
    Arena *arena = sbom->arena;
    LinkageRecord record;
    if (!store_linkage_record(sbom->workspace->store, node, &record, err))
        return false;
    vec_each (library, &record.system) {
        const char *id = map_get(&sbom->system_libraries, library->name);
        if (!id) {
            id = str_fmt(arena, "SPDXRef-system-library-%zu", sbom->system_libraries.entries.len);
            map_put(arena, &sbom->system_libraries, library->name, id);
            begin_package(sbom, id, library->name, NULL, NULL,
                          str_fmt(arena, "a library of the system, at %s", library->path));
            json_end_map(&sbom->json);
        }
        relate(sbom, id_of(arena, node), "DYNAMIC_LINK", id);
    }
    return true;
}

static bool write_node(Sbom *sbom, Node *node, Err *err)
{
    Arena *arena = sbom->arena;
    JsonWriter *json = &sbom->json;
    BuildSite site = workspace_build_site(sbom->workspace, 1);
    Scope scope;
    Source *source;
    if (!scope_open(arena, &site, node, &scope, err) || !find_source(&scope, &source, err))
        return false;
    bool has_sum = node->source && str_starts(node->source, "sha256:");
    const char *origin = node->external ? str_fmt(arena, "external, at %s", node->external)
                         : node->source ? str_fmt(arena, "built from %s", node->source)
                                        : NULL;
    if (node->build_spec)
        origin = str_fmt(arena, "%s as %s against %s, and spliced", origin ? origin : "built",
                         node->build_spec->hash,
                         strs_join(arena, rewire_built_against(arena, node), ", "));
    begin_package(sbom, id_of(arena, node), node->name, input_location(arena, source),
                  has_sum ? node->source + strlen("sha256:") : NULL, origin);
    json_string(json, "versionInfo", node->version.text);
    json_string(json, "comment", node_format(arena, node));
    if (scope.recipe && scope.recipe->summary)
        json_string(json, "summary", scope.recipe->summary);
    if (scope.recipe && is_public(arena, scope.recipe->homepage))
        json_string(json, "homepage", scope.recipe->homepage);
    write_license(sbom, scope.recipe ? scope.recipe->license : NULL);
    json_end_map(json);
    vec_each (edge, &node->edges) {
        if (edge->types & DEP_RUNTIME)
            relate(sbom, id_of(arena, node), "DEPENDS_ON", id_of(arena, edge->node));
        else
            relate(sbom, id_of(arena, edge->node),
                   edge->types & DEP_BUILD ? "BUILD_DEPENDENCY_OF" : "TEST_DEPENDENCY_OF",
                   id_of(arena, node));
    }
    return node->external ||
           (write_inputs(sbom, node, err) && write_system_libraries(sbom, node, err));
}

static void write_head(Sbom *sbom, const Install *install)
{
    JsonWriter *json = &sbom->json;
    const Node *node = install->node;
    char created[32] = "";
    struct tm parts = {0};
    gmtime_r(&(time_t){install->installed_at}, &parts);
    strftime(created, sizeof created, "%Y-%m-%dT%H:%M:%SZ", &parts);
    json_string(json, "spdxVersion", "SPDX-2.3");
    json_string(json, "dataLicense", "CC0-1.0");
    json_string(json, "SPDXID", "SPDXRef-DOCUMENT");
    json_string(json, "name", str_fmt(sbom->arena, "%s-%s", node->name, node->version.text));
    json_string(json, "documentNamespace",
                str_fmt(sbom->arena, "https://spdx.org/spdxdocs/%s-%s-%ld", node->name, node->hash,
                        install->installed_at));
    json_begin_map(json, "creationInfo");
    json_string(json, "created", created);
    json_strings(json, "creators", STRS("Tool: hpcpkg-" HPCPKG_VERSION));
    json_end_map(json);
    relate(sbom, "SPDXRef-DOCUMENT", "DESCRIBES", id_of(sbom->arena, node));
}

static void write_tail(Sbom *sbom)
{
    JsonWriter *json = &sbom->json;
    json_begin_list(json, "relationships");
    vec_each (relationship, &sbom->relationships) {
        json_begin_map(json, NULL);
        json_string(json, "spdxElementId", relationship->from);
        json_string(json, "relationshipType", relationship->type);
        json_string(json, "relatedSpdxElement", relationship->to);
        json_end_map(json);
    }
    json_end_list(json);
    json_begin_list(json, "hasExtractedLicensingInfos");
    vec_each (license, &sbom->own_licenses) {
        json_begin_map(json, NULL);
        json_string(json, "licenseId", *license);
        json_string(json, "name", *license + strlen("LicenseRef-"));
        json_string(json, "extractedText", "The text comes with the package.");
        json_end_map(json);
    }
    json_end_list(json);
}

bool sbom_make(Workspace *workspace, const Install *install, Str *out, Err *err)
{
    Arena *arena = workspace->arena;
    Sbom sbom = {
        .arena = arena, .workspace = workspace, .json = {.buf = {.arena = arena}, .pretty = true}};
    Graph graph = graph_of(arena, install->node);
    Nodes nodes = graph_nodes(arena, &graph);
    if (!workspace_need(workspace, NEED_REPOS | NEED_HOST | NEED_STORE, err) ||
        !license_list_read(arena, workspace->layout.data_root, &sbom.licenses, err))
        return false;
    json_begin_map(&sbom.json, NULL);
    write_head(&sbom, install);
    json_begin_list(&sbom.json, "packages");
    vec_each (node, &nodes)
        if (!write_node(&sbom, *node, err))
            return false;
    json_end_list(&sbom.json);
    write_tail(&sbom);
    json_end_map(&sbom.json);
    *out = json_text(&sbom.json);
    return true;
}
