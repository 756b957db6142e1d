#include "publish/image.h"

#include "base/path.h"
#include "cache/layer.h"
#include "modules/variables.h"
#include "publish/image_needs.h"
#include "resolve/identity.h"

#include <ctype.h>
#include <time.h>

/* What container engines use for an image that sets no PATH. */
#define USUAL_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

/* Docker's overlay driver stops at 125 layers. A few are left for what others build on the image.
 */
enum { MOST_LAYERS = 115 };

bool image_check_request(const Cache *cache, const char *tag, Err *err)
{
    if (cache->remote.ops && cache->remote.ops != &OCI_OPS) {
        err_record(err, ERR_USAGE, (Loc){0}, "an image needs an OCI registry, which %s is not",
                   cache->label);
        return err_hint(err, "give a mirror whose URL is oci://HOST/NAME");
    }
    if (!tag || (oci_tag_is_valid(tag) && !str_ends(tag, OCI_ENTRY_SUFFIX)))
        return true;
    err_record(err, ERR_USAGE, (Loc){0}, "'%s' cannot be the tag of an image", tag);
    return err_hint(err, "use up to 128 letters, digits, '_', '.' and '-', start with none of the "
                         "last two, and do not end in '" OCI_ENTRY_SUFFIX "'");
}

const char *image_default_tag(Arena *arena, const Node *node)
{
    char *tag = str_fmt(arena, "%.60s-%.30s-%s", node->name, node->version.text, node->hash);
    for (char *c = tag; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr("._-", *c))
            *c = '_';
    return tag;
}

static bool find_architecture(const Workspace *workspace, Nodes roots, const char **out, Err *err)
{
    Strs families = {0};
    vec_each (root, &roots)
        if (!(*root)->external)
            strs_add(workspace->arena, &families, facts_family(workspace->facts, (*root)->target));
    if (!families.len)
        return err_fail(err, "the image would be empty, since it leaves out externals");
    *out = oci_architecture(families.items[0]);
    if (families.len == 1)
        return true;
    err_record(err, ERR_FAILED, (Loc){0},
               "an image is for one CPU family, but the packages are for %s",
               strs_join(workspace->arena, families, " and "));
    return err_hint(
        err, "push an image for each, naming its packages with target=%s:", families.items[0]);
}

bool image_open(Workspace *workspace, Cache *cache, const char *base_name, Nodes roots,
                ImageMaker *out, Err *err)
{
    *out = (ImageMaker){workspace, cache, .has_base = base_name != NULL};
    return workspace_need(workspace, NEED_HOST | NEED_STORE, err) &&
           cache_check_writable(cache, err) &&
           find_architecture(workspace, roots, &out->architecture, err) &&
           (!base_name ||
            base_image_open(&cache->remote, base_name, out->architecture, &out->base, err));
}

void image_close(ImageMaker *maker)
{
    base_image_close(&maker->base);
}

/* Dependencies come first, so that images share their lower layers where they can. */
static bool list_packages(const Workspace *workspace, Nodes roots, Nodes *built, Nodes *externals,
                          Err *err)
{
    Arena *arena = workspace->arena;
    Map needed = {0};
    vec_each (root, &roots) {
        Nodes below;
        if (!store_runtime_closure(workspace->store, *root, &below, err))
            return false;
        map_put(arena, &needed, (*root)->hash, NULL);
        vec_each (node, &below)
            map_put(arena, &needed, (*node)->hash, NULL);
    }
    Nodes ordered = graph_build_order(arena, &(Graph){roots});
    vec_each (node, &ordered) {
        Nodes *list = (*node)->external ? externals : built;
        if (map_find(&needed, (*node)->hash))
            vec_push(arena, list, *node);
    }
    return true;
}

static bool add_package(const Workspace *workspace, Node *node, Layer *layer, ImageNeeds *needs,
                        Err *err)
{
    size_t before = layer->members.len;
    bool is_installed;
    return store_has(workspace->store, node, &is_installed, err) &&
           (is_installed || err_fail(err, "it is not installed")) &&
           identity_check_shareable(workspace->arena, node, err) &&
           store_check_in_place(workspace->store, node, err) &&
           layer_add_install(layer, workspace->store, node, err) &&
           image_needs_scan(needs, node,
                            (PackMembers){.items = layer->members.items + before,
                                          .len = layer->members.len - before},
                            err);
}

static void add_history(Arena *arena, OciImage *image, Nodes nodes)
{
    Strs labels = {0};
    vec_each (node, &nodes)
        vec_push(arena, &labels, node_label(arena, *node));
    Doc *item = doc_new(arena, DOC_MAP);
    doc_put(arena, item, "created", oci_string(arena, image->created));
    doc_put(arena, item, "created_by",
            oci_string(arena, str_fmt(arena, "hpcpkg install %s", strs_join(arena, labels, " "))));
    vec_push(arena, &image->history->items, item);
}

static bool push_layer(const ImageMaker *maker, Nodes nodes, OciImage *image, ImageNeeds *needs,
                       Err *err)
{
    Arena *arena = maker->workspace->arena;
    Layer layer = {.arena = arena_new()};
    OciLayer sent;
    bool ok = true;
    vec_each (node, &nodes)
        ok = ok && (add_package(maker->workspace, *node, &layer, needs, err) ||
                    err_context(err, "cannot add %s", node_label(arena, *node)));
    ok = ok && layer_send(&layer, oci_registry_of(&maker->cache->remote), &sent, err);
    arena_free(layer.arena);
    if (!ok)
        return false;
    vec_push(arena, &image->layers, sent);
    if (image->history)
        add_history(arena, image, nodes);
    return true;
}

/* The packages for which no layer is left share the last one. */
static bool push_layers(const ImageMaker *maker, Nodes nodes, OciImage *image, ImageNeeds *needs,
                        Err *err)
{
    for (size_t at = 0, count; at < nodes.len; at += count) {
        count = image->layers.len + 1 < MOST_LAYERS ? 1 : nodes.len - at;
        if (!push_layer(maker, (Nodes){.items = nodes.items + at, .len = count}, image, needs, err))
            return false;
    }
    return true;
}

static void set_environment(Arena *arena, OciImage *image, Changes changes)
{
    Map values = {0};
    map_put(arena, &values, "PATH", USUAL_PATH);
    Docs inherited = doc_items(arena, doc_get(image->settings, "Env"));
    vec_each (item, &inherited) {
        const char *text = (*item)->text, *equals = text ? strchr(text, '=') : NULL;
        if (equals)
            map_put(arena, &values, str_slice(arena, text, (size_t)(equals - text)), equals + 1);
    }
    Variables variables = {.arena = arena, .initial = &values};
    variables_apply(&variables, "image", changes);
    map_each (variable, &variables.changed)
        map_put(arena, &values, variable->key, variable->value);
    Doc *list = doc_new(arena, DOC_LIST);
    map_each (variable, &values)
        if (variable->value)
            vec_push(arena, &list->items,
                     oci_string(arena, str_fmt(arena, "%s=%s", variable->key,
                                               (const char *)variable->value)));
    doc_put(arena, image->settings, "Env", list);
}

/* An image is as old as its newest install, so pushing the same installs again changes nothing. */
static const char *creation_time(const Workspace *workspace, Nodes nodes)
{
    time_t newest = PACK_FIXED_TIME;
    vec_each (node, &nodes) {
        struct stat info;
        if (stat(path_join(workspace->arena, store_prefix(workspace->store, *node), PREFIX_RECORD),
                 &info) == 0 &&
            info.st_mtime > newest)
            newest = info.st_mtime;
    }
    char text[64];
    struct tm parts;
    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&newest, &parts));
    return str_dup(workspace->arena, text);
}

static Doc *shallow_copy(Arena *arena, DocKind kind, const Doc *doc)
{
    Doc *copy = doc_new(arena, kind);
    if (doc) {
        vec_extend(arena, &copy->items, &doc->items);
        vec_extend(arena, &copy->entries, &doc->entries);
    }
    return copy;
}

/* A history has to account for every layer, so an image on a base with none has none. */
static OciImage start_image(const ImageMaker *maker)
{
    Arena *arena = maker->workspace->arena;
    const OciImage *base = &maker->base.image;
    OciImage image = {.architecture = maker->architecture,
                      .variant = base->variant,
                      .settings = shallow_copy(arena, DOC_MAP, base->settings)};
    if (base->history || !base->layers.len)
        image.history = shallow_copy(arena, DOC_LIST, base->history);
    vec_extend(arena, &image.layers, &base->layers);
    return image;
}

static void report_needs(const ImageMaker *maker, const ImageNeeds *needs)
{
    const Workspace *workspace = maker->workspace;
    Strs lines = image_needs_lines(needs);
    if (!lines.len)
        return;
    const char *list = strs_join(workspace->arena, lines, "\n  ");
    if (!maker->has_base)
        warning(workspace->notices, "the image has no --base-image, so it lacks:\n  %s", list);
    else if (needs->glibc && lines.len == 1)
        notice(workspace->notices, "Its base has to supply %s", list);
    else
        warning(workspace->notices,
                "the image lacks these, unless %s has them or they are mounted when it runs:\n  %s",
                maker->base.label, list);
}

bool image_push(ImageMaker *maker, Nodes roots, Changes changes, const char *tag, Err *err)
{
    Workspace *workspace = maker->workspace;
    Arena *arena = workspace->arena;
    Registry *registry = oci_registry_of(&maker->cache->remote);
    const char *name =
        str_fmt(arena, "%s/%s:%s", registry_host_of(arena, &maker->cache->remote.url),
                registry->repository, tag);
    Nodes built = {0};
    ImageNeeds needs = {.arena = arena};
    if (!list_packages(workspace, roots, &built, &needs.externals, err))
        return false;
    OciImage image = start_image(maker);
    image.created = creation_time(workspace, built);
    set_environment(arena, &image, changes);
    if (!base_image_copy_layers(&maker->base, registry, err))
        return false;
    const char *digest;
    if (!push_layers(maker, built, &image, &needs, err) ||
        !oci_send_image(registry, &image, tag, &digest, err))
        return err_context(err, "cannot push the image %s", name);
    notice(workspace->notices, "Pushed the image %s, with %zu package%s, as %s", name, built.len,
           built.len == 1 ? "" : "s", digest);
    report_needs(maker, &needs);
    return true;
}
