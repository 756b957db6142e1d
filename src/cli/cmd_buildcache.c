#include "base/file.h"
#include "cache/prune.h"
#include "cli/environment.h"
#include "cli/operands.h"
#include "cli/output.h"
#include "cli/solve.h"
#include "env/runtime.h"
#include "publish/entries.h"
#include "publish/image.h"
#include "publish/publish.h"
#include "publish/sync.h"
#include "resolve/bind.h"
#include "spec/graph_json.h"
#include "store/usage.h"
#include "workspace/selector.h"

/* Opens the cache that the first operand names, and removes that operand. */
static bool take_cache(Cli *cli, size_t least_specs, Cache **out, Err *err)
{
    if (!cli_expect_operands(cli, 1 + least_specs, SIZE_MAX, err) ||
        !entries_open_cache(cli->workspace, cli->operands.items[0], out, err))
        return false;
    cli->operands = (Strs){.items = cli->operands.items + 1, .len = cli->operands.len - 1};
    return true;
}

static bool read_push_options(Cli *cli, Key *key, PublishOptions *out, Err *err)
{
    const char *only = cli_value(cli, "only");
    *out = (PublishOptions){
        .key = cli_flag(cli, "unsigned") ? NULL : key,
        .force = cli_flag(cli, "force"),
        .with_roots = !str_eq(only, "dependencies"),
        .with_dependencies = !str_eq(only, "package"),
        .with_build_dependencies = cli_flag(cli, "with-build-dependencies"),
    };
    if (only && out->with_roots && out->with_dependencies)
        return err_usage(err, "--only takes 'package' or 'dependencies', not '%s'", only);
    if (cli_flag(cli, "unsigned") && cli_flag(cli, "key"))
        return err_usage(err, "--unsigned and --key contradict each other");
    return true;
}

/* An image of an environment has its roots, and not the tools that have built them. */
static bool find_image_roots(Cli *cli, Nodes selected, Nodes *out, Err *err)
{
    Lockfile lockfile;
    *out = selected;
    if (!cli->env || cli->operands.len)
        return true;
    if (!env_check_installed(cli->env, err) ||
        !lockfile_read(cli->arena, cli->env->lock_path, &lockfile, err))
        return false;
    lockfile = group_chosen_part(cli->env, &lockfile);
    Graph locked = lockfile_graph(cli->arena, &lockfile);
    *out = (Nodes){0};
    vec_each (root, &locked.roots) {
        Graph alone = graph_of(cli->arena, *root);
        if ((*root)->external && !bind_externals(cli->workspace, &alone, err))
            return false;
        if ((*root)->external)
            vec_push(cli->arena, out, *root);
        vec_each (node, &selected)
            if (str_eq((*node)->hash, (*root)->hash))
                vec_push(cli->arena, out, *node);
    }
    return true;
}

static bool push_image(Cli *cli, ImageMaker *maker, Nodes roots, const char *tag, Err *err)
{
    Changes changes;
    return runtime_changes(cli->workspace, roots, NULL, &changes, err) &&
           image_push(maker, roots, changes, tag, err);
}

/* With no tag, each root gets an image of its own. */
static bool push_images(Cli *cli, ImageMaker *maker, Nodes roots, Err *err)
{
    if (cli_flag(cli, "tag"))
        return push_image(cli, maker, roots, cli_value(cli, "tag"), err);
    vec_each (root, &roots)
        if (!(*root)->external && !push_image(cli, maker, graph_of(cli->arena, *root).roots,
                                              image_default_tag(cli->arena, *root), err))
            return false;
    return true;
}

/* The base is read first, so that a mistake in its name shows before anything is pushed. */
static bool publish_with_images(Cli *cli, Cache *cache, Nodes selected,
                                const PublishOptions *options, Err *err)
{
    Nodes roots;
    if (!find_image_roots(cli, selected, &roots, err))
        return false;
    ImageMaker maker;
    bool ok = image_open(cli->workspace, cache, cli_value(cli, "base-image"), roots, &maker, err) &&
              publish(cli->workspace, cache, selected, options, err) &&
              push_images(cli, &maker, roots, err);
    image_close(&maker);
    return ok;
}

static bool run_push(Cli *cli, Err *err)
{
    Cache *cache;
    Key key;
    PublishOptions options;
    Installs installs;
    bool makes_image = cli_flag(cli, "base-image") || cli_flag(cli, "tag");
    if (!read_push_options(cli, &key, &options, err) || !take_cache(cli, !cli->env, &cache, err) ||
        (makes_image && !image_check_request(cache, cli_value(cli, "tag"), err)) ||
        !operands_or_environment(cli, &installs, err))
        return false;
    if (cache->remote.mirror->allows_unsigned && !cli_flag(cli, "key"))
        options.key = NULL;
    if ((options.key &&
         !keys_choose(cli->arena, &cli->workspace->layout, cli_value(cli, "key"), &key, err)) ||
        !cache_create(cache, err))
        return false;
    Nodes roots = usage_nodes(cli->arena, installs);
    return makes_image ? publish_with_images(cli, cache, roots, &options, err)
                       : publish(cli->workspace, cache, roots, &options, err);
}

static bool read_query(Cli *cli, Specs *out, Err *err)
{
    if (!cli_specs(cli, 0, out, err))
        return false;
    vec_each (spec, out)
        if (!selector_prepare(cli->workspace, *spec, err))
            return false;
    return true;
}

static void write_entry(JsonWriter *json, const Lookup *lookup)
{
    json_begin_map(json, NULL);
    node_write_json(json, lookup->entry.node);
    json_string(json, "mirror", lookup->cache->remote.mirror->name);
    json_string(json, "signer", lookup->entry.signer.name);
    json_bool(json, "accepted", lookup->state == LOOKUP_ACCEPTED);
    json_begin_map(json, "archives");
    vec_each (archive, &lookup->entry.archives) {
        json_begin_map(json, archive->output);
        json_string(json, "sha256", archive->sha256);
        json_long(json, "size", (long)archive->size);
        json_end_map(json);
    }
    json_end_map(json);
    json_end_map(json);
}

static void print_entry(Cli *cli, const Lookup *lookup)
{
    Arena *arena = cli->arena;
    const Node *node = lookup->entry.node;
    const char *signer = lookup->entry.signer.name;
    const char *aside =
        str_fmt(arena, "os=%s target=%s  %s  %s%s", node->os, node->target,
                str_from_size(arena, entry_size(&lookup->entry)), signer ? signer : "unsigned",
                signer && lookup->state == LOOKUP_REFUSED ? " (untrusted)" : "");
    printf("%.*s  %s %s\n", cli_flag(cli, "very-long") ? HASH_LENGTH : SHORT_HASH_LENGTH,
           node->hash, node_format(arena, node), output_styled(arena, stdout, STYLE_DIM, aside));
}

/* With no --mirror, the first operand counts as one if it is a URL, a directory or a mirror's
 * name. */
static bool narrow_to_mirror(Cli *cli, Err *err)
{
    Cache *cache;
    if (cli_flag(cli, "mirror"))
        return entries_open_cache(cli->workspace, cli_value(cli, "mirror"), &cache, err);
    const char *first = cli->operands.len ? cli->operands.items[0] : "";
    bool is_mirror = strstr(first, "://") || (strchr(first, '/') && file_is_dir(first));
    vec_each (mirror, &cli->workspace->config->mirrors)
        is_mirror |= str_eq(mirror->name, first);
    return !is_mirror || take_cache(cli, 0, &cache, err);
}

static bool run_list(Cli *cli, Err *err)
{
    Specs specs;
    Lookups lookups = {0};
    if (!workspace_need(cli->workspace, NEED_CACHES, err) || !narrow_to_mirror(cli, err) ||
        !read_query(cli, &specs, err))
        return false;
    const Caches *caches = cli->workspace->caches;
    vec_each (cache, &caches->all) {
        if (entries_select(cli->workspace, *cache, (CachePolicy){0}, specs, &lookups, err))
            continue;
        if (caches->all.len == 1)
            return false;
        warning(cli->notices, "%s", err->message);
    }
    JsonWriter json = {.buf = {.arena = cli->arena}, .pretty = true};
    json_begin_list(&json, NULL);
    vec_each (lookup, &lookups) {
        if (lookup->state != LOOKUP_ACCEPTED && lookup->state != LOOKUP_REFUSED)
            warning(cli->notices, "%s", lookup->err.message);
        else if (cli_flag(cli, "json"))
            write_entry(&json, lookup);
        else
            print_entry(cli, lookup);
    }
    json_end_list(&json);
    if (cli_flag(cli, "json"))
        fputs(json_text(&json).ptr, stdout);
    else if (!lookups.len)
        notice(cli->notices, "No cached build matches");
    return true;
}

static bool run_verify(Cli *cli, Err *err)
{
    Cache *cache;
    Specs specs;
    Lookups lookups = {0};
    if (!take_cache(cli, 0, &cache, err) || !read_query(cli, &specs, err) ||
        !entries_select(cli->workspace, cache, solve_cache_policy(cli), specs, &lookups, err))
        return false;
    if (!lookups.len)
        return err_fail(err, "the cache %s has no %sentry", cache->label, specs.len ? "such " : "");
    size_t bad = 0;
    vec_each (lookup, &lookups) {
        Err problem = err_new(cli->arena);
        if (entries_verify(lookup, &problem)) {
            printf("ok %s\n", node_label(cli->arena, lookup->entry.node));
        } else {
            output_error(&problem);
            bad++;
        }
    }
    return !bad || err_fail(err, "%zu of %zu entries cannot be installed", bad, lookups.len);
}

typedef struct {
    Cli *cli;
    Specs specs;
} Unwanted;

static bool is_unwanted(void *context, const Node *node)
{
    const Unwanted *unwanted = context;
    return selector_matches(unwanted->cli->workspace, unwanted->specs, node);
}

static bool run_prune(Cli *cli, Err *err)
{
    enum { HOUR = 3600, MOST_HOURS = 1000000 };
    const char *typed = cli_value(cli, "grace");
    long hours = 24;
    if (typed && (!str_to_long(typed, &hours) || hours < 0 || hours > MOST_HOURS))
        return err_usage(err, "--grace takes a number of hours, not '%s'", typed);
    Unwanted unwanted = {.cli = cli};
    Cache *cache;
    PruneList list;
    if (!take_cache(cli, 0, &cache, err) || !read_query(cli, &unwanted.specs, err) ||
        !prune_plan(cache, &(PruneOptions){is_unwanted, &unwanted, hours * HOUR}, &list, err))
        return false;
    vec_each (item, &list)
        printf("%s %s: %s\n", item->object.kind == OBJECT_ENTRY ? "entry" : "archive", item->label,
               item->reason);
    fflush(stdout);
    if (!list.len)
        notice(cli->notices, "There is nothing to remove");
    if (cli_flag(cli, "dry-run"))
        return true;
    bool asks = list.len && unwanted.specs.len && !cli_flag(cli, "yes-to-all");
    return (!asks || output_confirm("Remove these?", err)) && prune_run(cache, list, err);
}

static bool sync_selection(Cli *cli, const Sync *sync, Err *err)
{
    Specs specs;
    Lockfile lockfile;
    if (!cli->env || cli->operands.len)
        return read_query(cli, &specs, err) && cache_create(sync->to, err) &&
               sync_matching(cli->workspace, sync, specs, err);
    if (!lockfile_read(cli->arena, cli->env->lock_path, &lockfile, err))
        return false;
    if (!lockfile.roots.len) {
        err_record(err, ERR_FAILED, (Loc){0}, "the environment has no concretized spec");
        return err_hint(
            err, "run 'hpcpkg concretize', or copy all entries with 'hpcpkg -E buildcache sync'");
    }
    Graph graph = lockfile_graph(cli->arena, &lockfile);
    return cache_create(sync->to, err) && sync_graph(cli->workspace, sync, &graph, err);
}

static bool run_sync(Cli *cli, Err *err)
{
    Sync sync = {.force = cli_flag(cli, "force")};
    if (!take_cache(cli, 1, &sync.from, err) || !take_cache(cli, 0, &sync.to, err))
        return false;
    bool ok = sync_selection(cli, &sync, err);
    /* The workspace closes only the cache that was opened last. */
    cache_close(sync.from);
    return ok;
}

static bool run_update_index(Cli *cli, Err *err)
{
    Cache *cache;
    return cli_expect_operands(cli, 1, 1, err) && take_cache(cli, 0, &cache, err) &&
           cache_check_writable(cache, err) && cache_update_index(cache, err);
}

static const CliCommand push_command = {
    .name = "push",
    .operands = "MIRROR SPEC...",
    .summary = "Sign and push installed packages, with their run-time dependencies",
    .description = "MIRROR is a mirror's name, a directory or a URL. In an environment, the "
                   "default is all of its packages.",
    .options =
        (const Option[]){
            {"key", 'k', "KEY", "Sign with the key of this name, or in this file"},
            {"unsigned", 'u', NULL, "Do not sign"},
            {"force", 'f', NULL, "Replace existing entries"},
            {"only", 0, "WHAT", "Push only the 'package', or only its 'dependencies'"},
            {"with-build-dependencies", 0, NULL, "Push build dependencies too"},
            {"tag", 't', "TAG", "In an OCI mirror, also make one image of them, with this tag"},
            {"base-image", 0, "IMAGE",
             "Build on this image; with no --tag, make one for each spec"},
            {"update-index", 0, NULL, "Accepted for Spack's scripts; every push updates the index"},
            {0},
        },
    .examples =
        (const char *const[]){
            "hpcpkg buildcache push site nccl cuda_arch=90",
            "hpcpkg buildcache push --base-image debian:12 --tag v1 registry refcoll", NULL},
    .takes_specs = true,
    .run = run_push,
};

static const CliCommand list_command = {
    .name = "list",
    .operands = "[MIRROR] [SPEC...]",
    .summary = "List cached builds",
    .options =
        (const Option[]){
            {"mirror", 'm', "MIRROR", "List only this cache"},
            {"long", 'l', NULL, "Show short hashes (always on)"},
            {"very-long", 'L', NULL, "Show full hashes"},
            {"json", 0, NULL, "Print a list of nodes, each with its signer and archives"},
            {0},
        },
    .examples = (const char *const[]){"hpcpkg buildcache list nccl cuda_arch=90", NULL},
    .takes_specs = true,
    .run = run_list,
};

static const CliCommand verify_command = {
    .name = "verify",
    .operands = "MIRROR [SPEC...]",
    .summary = "Check the signatures and archives of a cache",
    .options =
        (const Option[]){
            {"no-check-signature", 0, NULL, "Accept unsigned entries, and any signer"},
            {0},
        },
    .takes_specs = true,
    .run = run_verify,
};

static const CliCommand prune_command = {
    .name = "prune",
    .operands = "MIRROR [SPEC...]",
    .summary = "Remove broken entries, unused archives, and the entries that match",
    .options =
        (const Option[]){
            {"grace", 0, "HOURS", "Keep unused archives that are newer than this (default: 24)"},
            {"dry-run", 0, NULL, "Only list what would be removed"},
            {"yes-to-all", 'y', NULL, "Do not ask before removing entries that match"},
            {0},
        },
    .examples = (const char *const[]){"hpcpkg buildcache prune site nccl-tests@:2.13", NULL},
    .takes_specs = true,
    .run = run_prune,
};

static const CliCommand sync_command = {
    .name = "sync",
    .operands = "FROM TO [SPEC...]",
    .summary = "Copy entries from one cache to another, with their run-time dependencies",
    .description = "The default is every entry; in an environment, those of its lockfile. Entries "
                   "keep their signatures.",
    .options =
        (const Option[]){
            {"force", 'f', NULL, "Replace existing entries"},
            {0},
        },
    .examples = (const char *const[]){"hpcpkg buildcache sync nightly site nccl", NULL},
    .takes_specs = true,
    .run = run_sync,
};

static const CliCommand update_index_command = {
    .name = "update-index",
    .operands = "MIRROR",
    .summary = "Rewrite the index, after entries were copied in by hand",
    .run = run_update_index,
};

const CliCommand buildcache_command = {
    .name = "buildcache",
    .summary = "Manage build caches of binary packages",
    .subcommands =
        (const CliCommand *const[]){&push_command, &list_command, &verify_command, &prune_command,
                                    &sync_command, &update_index_command, NULL},
};
