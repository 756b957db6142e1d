#include "env/group_read.h"

#include "config/include.h"
#include "config/scopes.h"
#include "config/stated_host.h"

#include <ctype.h>

typedef struct {
    EnvGroup group;
    const Doc *written; /* NULL for a default group that is only implied */
    Docs overrides;     /* scopes, lowest first */
    enum { UNVISITED, VISITING, VISITED } state;
} Draft;

typedef struct {
    ConfigReader *config;
    EnvManifest *manifest;
    Docs own;
    Map drafts; /* by name */
} Reader;

/* A name becomes part of the paths of views, and of the names of CI jobs. */
static bool check_name(const char *name, Loc loc, Err *err)
{
    bool is_valid = isalnum((unsigned char)*name);
    for (const char *c = name; *c; c++)
        is_valid &= isalnum((unsigned char)*c) || strchr("_-.+@", *c);
    if (is_valid)
        return true;
    err_record(err, ERR_USAGE, loc, "'%s' cannot be the name of a group", name);
    return err_hint(err, "start it with a letter or a digit, and go on with those or any of _-.+@");
}

static Draft *draft_named(Reader *reader, const char *name)
{
    Arena *arena = reader->config->arena;
    Draft *draft = map_get(&reader->drafts, name);
    if (!draft) {
        draft = arena_make(arena, Draft);
        draft->group =
            (EnvGroup){.name = name, .specs = doc_new(arena, DOC_LIST), .is_explicit = true};
        map_put(arena, &reader->drafts, name, draft);
    }
    return draft;
}

/* A group has a list of `specs`, or is a matrix itself. */
static bool read_specs(Arena *arena, const Doc *doc, Doc *specs, Err *err)
{
    Docs items = doc_items(arena, doc_get(doc, "specs"));
    vec_each (item, &items)
        if (doc_get(*item, "group"))
            return err_at(err, (*item)->loc, "a group cannot be inside another group");
    vec_extend(arena, &specs->items, &items);
    Doc *matrix = doc_new(arena, DOC_MAP);
    matrix->loc = doc->loc;
    vec_each (entry, &doc->entries)
        if (str_eq(entry->key, "matrix") || str_eq(entry->key, "exclude"))
            vec_push(arena, &matrix->entries, *entry);
    if (matrix->entries.len)
        vec_push(arena, &specs->items, matrix);
    return true;
}

static bool read_group(Reader *reader, const Doc *doc)
{
    Arena *arena = reader->config->arena;
    Err *err = reader->config->err;
    const char *name = "";
    vec_each (entry, &doc->entries) {
        if (!strs_contain(config_sections(arena), entry->key))
            continue;
        err_record(err, ERR_USAGE, entry->loc, "'%s' is not a key of a group", entry->key);
        return err_hint(err, "a group's config goes below its 'override'");
    }
    Strs keys = STRS("group", "specs", "matrix", "exclude", "needs", "explicit", "override");
    if (!doc_check_keys(doc, "a group", keys, err) ||
        !doc_text(doc_get(doc, "group"), "the name of a group", &name, err) ||
        !check_name(name, doc->loc, err))
        return false;
    Draft *draft = draft_named(reader, name);
    if (draft->written)
        return err_at(err, doc->loc, "the group '%s' is already defined on line %d", name,
                      draft->written->loc.line);
    draft->written = doc;
    draft->group.loc = doc->loc;
    return doc_bool(doc_get(doc, "explicit"), "explicit", &draft->group.is_explicit, err) &&
           read_specs(arena, doc, draft->group.specs, err);
}

static const Doc *permissions_in(const Doc *config)
{
    const Doc *packages = doc_get(config, "packages");
    if (packages)
        vec_each (package, &packages->entries)
            if (doc_get(package->value, "permissions"))
                return doc_get(package->value, "permissions");
    return NULL;
}

/* All groups use the same recipes, store, caches and module trees. */
static bool check_override(const Doc *config, Err *err)
{
    const char *const names[] = {"repos",   "mirrors",      "upstreams",
                                 "modules", "install_tree", "permissions"};
    const Doc *found[] = {doc_get(config, "repos"),
                          doc_get(config, "mirrors"),
                          doc_get(config, "upstreams"),
                          doc_get(config, "modules"),
                          doc_get(doc_get(config, "config"), "install_tree"),
                          permissions_in(config)};
    for (size_t i = 0; i < COUNT_OF(found); i++) {
        if (!found[i])
            continue;
        err_record(err, ERR_USAGE, found[i]->loc, "a group cannot override '%s'", names[i]);
        return err_hint(err, "set it for the whole manifest");
    }
    return true;
}

/* A reader whose conditions and path variables follow the machine that the scopes describe. */
static ConfigReader reader_for(const ConfigReader *base, Docs scopes)
{
    ConfigReader reader = *base;
    reader.faults = (ConfigFaults){0};
    Doc *hosts[] = {(Doc *)base->host, doc_get(scopes_merge(base->arena, scopes), "host")};
    if (hosts[1]) {
        reader.host =
            hosts[0] ? scopes_merge(base->arena, (Docs){.items = hosts, .len = 2}) : hosts[1];
        reader.facts = NULL;
    }
    return reader;
}

/* The manifest lists every file that it includes, so that a copy of it can take them along. */
static bool read_includes(Reader *reader, ConfigReader *config, const Doc *list, Docs *out)
{
    Strs paths;
    if (!include_read(config, list, out) || !include_paths(config, list, &paths))
        return false;
    vec_each (path, &paths)
        strs_add(config->arena, &reader->manifest->includes, *path);
    vec_extend(config->arena, &reader->manifest->faults, &config->faults);
    return true;
}

static bool read_override(Reader *reader, Draft *draft)
{
    Arena *arena = reader->config->arena;
    Err *err = reader->config->err;
    Doc *override = doc_get(draft->written, "override");
    if (!override || override->kind == DOC_NULL)
        return true;
    Docs stated = {0};
    vec_extend(arena, &stated, &draft->overrides);
    vec_push(arena, &stated, override);
    ConfigReader config = reader_for(reader->config, stated);
    if (!doc_expect_map(override, "override", err) ||
        !read_includes(reader, &config, doc_get(override, "include"), &draft->overrides))
        return false;
    vec_push(arena, &draft->overrides, override);
    return check_override(scopes_merge(arena, draft->overrides), err);
}

/* Groups that describe the same machine are one partition, which has the name of the first. */
static bool settle_config(Reader *reader, Draft *draft)
{
    Arena *arena = reader->config->arena;
    EnvManifest *manifest = reader->manifest;
    EnvGroup *group = &draft->group;
    const Doc *host = doc_get(scopes_merge(arena, draft->overrides), "host");
    ConfigReader config = reader_for(reader->config, draft->overrides);
    if (!stated_host_read(arena, host, &group->host, config.err))
        return false;
    if (host) {
        group->partition = group->name;
        group->host_text = stated_host_text(arena, &group->host);
        vec_each (other, &manifest->groups)
            if (str_eq((*other)->host_text, group->host_text))
                group->partition = (*other)->partition;
        if (!read_includes(reader, &config, doc_get(manifest->body, "include"), &group->scopes))
            return false;
    }
    const Docs *below = host ? &reader->own : &manifest->scopes;
    vec_extend(arena, &group->scopes, below);
    vec_extend(arena, &group->scopes, &draft->overrides);
    group->has_own_config = draft->overrides.len || group->needs.len;
    return true;
}

/* A group that builds on a partition, and describes no machine, is for the same machine and has the
 * same externals. */
static bool inherit_partition(Reader *reader, Draft *draft)
{
    const Draft *source = NULL;
    if (doc_get(doc_get(draft->written, "override"), "host"))
        return true;
    vec_each (name, &draft->group.needs) {
        const Draft *needed = map_get(&reader->drafts, *name);
        if (!needed->group.partition)
            continue;
        if (source && !str_eq(source->group.partition, needed->group.partition)) {
            err_record(reader->config->err, ERR_USAGE, doc_get(draft->written, "needs")->loc,
                       "the group '%s' needs '%s' and '%s', which are for different machines",
                       draft->group.name, source->group.name, needed->group.name);
            return err_hint(reader->config->err, "write one such group for each partition");
        }
        source = needed;
    }
    if (source)
        vec_extend(reader->config->arena, &draft->overrides, &source->overrides);
    return true;
}

/* Adds the group to the manifest, after those that it needs. */
static bool visit(Reader *reader, Draft *draft)
{
    Arena *arena = reader->config->arena;
    Err *err = reader->config->err;
    const Doc *needs = doc_get(draft->written, "needs");
    Strs names = {0};
    if (draft->state == VISITED)
        return true;
    draft->state = VISITING;
    if (!doc_strs(arena, needs, "the name of a group", &names, err))
        return false;
    vec_each (name, &names) {
        Draft *needed = map_get(&reader->drafts, *name);
        if (!needed) {
            err_record(err, ERR_USAGE, needs->loc, "there is no group '%s'", *name);
            return err_suggest(err, *name, map_keys(arena, &reader->drafts));
        }
        if (needed->state == VISITING)
            return err_at(err, needs->loc, "the needs of the group '%s' lead back to it", *name);
        if (!visit(reader, needed))
            return false;
        vec_each (indirect, &needed->group.needs)
            strs_add(arena, &draft->group.needs, *indirect);
        strs_add(arena, &draft->group.needs, *name);
    }
    draft->state = VISITED;
    if (!inherit_partition(reader, draft) || !read_override(reader, draft) ||
        !settle_config(reader, draft))
        return false;
    vec_push(arena, &reader->manifest->groups, &draft->group);
    return true;
}

bool groups_read(ConfigReader *config, Docs own, EnvManifest *manifest)
{
    Reader reader = {.config = config, .manifest = manifest, .own = own};
    Draft *loose = draft_named(&reader, ENV_DEFAULT_GROUP);
    Docs items = doc_items(config->arena, doc_get(manifest->body, "specs"));
    vec_each (item, &items) {
        bool is_group = doc_get(*item, "group");
        manifest->has_groups |= is_group;
        if (!is_group)
            vec_push(config->arena, &loose->group.specs->items, *item);
        else if (!read_group(&reader, *item))
            return false;
    }
    map_each (entry, &reader.drafts) {
        Draft *draft = entry->value;
        bool is_used = draft->written || draft->group.specs->items.len || !manifest->has_groups;
        if (is_used && !visit(&reader, draft))
            return false;
    }
    return true;
}

/* The explicit groups of a partition or, with NULL, those of none. */
static Strs members(Arena *arena, const EnvManifest *manifest, const char *partition)
{
    Strs names = {0};
    vec_each (group, &manifest->groups)
        if ((*group)->is_explicit && str_eq((*group)->partition, partition))
            vec_push(arena, &names, (*group)->name);
    return names;
}

static bool add_view(ConfigReader *reader, EnvView view, EnvManifest *manifest)
{
    vec_each (other, &manifest->views) {
        if (!str_eq(other->root, view.root) || (!other->partition && !view.partition))
            continue;
        err_record(reader->err, ERR_USAGE, (Loc){.file = manifest->path},
                   "%s is the root of a view, and of another view's copy for the partition %s",
                   view.root, view.partition ? view.partition : other->partition);
        return err_hint(reader->err, "give one of the two views another root");
    }
    vec_push(reader->arena, &manifest->views, view);
    return true;
}

bool groups_add_view(ConfigReader *reader, EnvView view, const Doc *selection,
                     EnvManifest *manifest)
{
    Arena *arena = reader->arena;
    if (!doc_strs(arena, selection, "the name of a group", &view.groups, reader->err))
        return false;
    vec_each (name, &view.groups)
        if (!env_manifest_group(manifest, *name))
            return env_manifest_refuse_group(manifest, *name, selection->loc, reader->err);
    view.names_groups = view.groups.len;
    if (view.names_groups)
        return add_view(reader, view, manifest);
    Strs partitions = {0};
    vec_each (group, &manifest->groups) {
        if ((*group)->partition && !view.projections.len)
            strs_add(arena, &partitions, (*group)->partition);
        else if ((*group)->is_explicit)
            vec_push(arena, &view.groups, (*group)->name);
    }
    if ((view.groups.len || !partitions.len) && !add_view(reader, view, manifest))
        return false;
    vec_each (partition, &partitions) {
        EnvView copy = view;
        copy.root = str_fmt(arena, "%s-%s", view.root, *partition);
        copy.partition = *partition;
        copy.groups = members(arena, manifest, *partition);
        if (!add_view(reader, copy, manifest))
            return false;
    }
    return true;
}
