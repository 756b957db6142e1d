#include "modules/tree/place.h"

#include "base/path.h"
#include "modules/module_name.h"
#include "spec/match.h"
#include "store/install_format.h"
#include "workspace/selector.h"

#include <ctype.h>

bool place_matches(const ModuleTree *tree, const Node *node, const Spec *spec)
{
    return !spec || node_matches(node, spec, tree->workspace->facts);
}

static bool matches_any(const ModuleTree *tree, const Node *node, Specs specs)
{
    return selector_matches(tree->workspace, specs, node);
}

bool place_format(const ModuleTree *tree, const Node *node, const ModuleFormat *format,
                  const char **out, Err *err)
{
    return install_format_name(tree->workspace->arena, format, tree->workspace->store, node, out,
                               err);
}

bool place_is_excluded(const ModuleTree *tree, const Install *install)
{
    const ModuleSettings *settings = &tree->settings;
    return !matches_any(tree, install->node, settings->include) &&
           (matches_any(tree, install->node, settings->exclude) ||
            (settings->exclude_implicits && !install->is_explicit));
}

/* A name has to stay inside its directory, and be one word that module commands do not misread. */
static bool is_usable_name(const char *name)
{
    for (const char *c = name; *c; c++)
        if (iscntrl((unsigned char)*c) || strchr(" :", *c) ||
            ((c == name || c[-1] == '/') && *c == '/'))
            return false;
    return *name && *name != '-' && !str_ends(name, "/") && path_stays_inside(name) &&
           !str_starts(name, "./") && !strstr(name, "/./") && !str_eq(path_base(name), ".");
}

static bool name_of(const ModuleTree *tree, const Node *node, const char **out, Err *err)
{
    Arena *arena = tree->workspace->arena;
    const ModuleSettings *settings = &tree->settings;
    if (!settings->is_configured) {
        *out = module_name(arena, node);
        return true;
    }
    const ModuleFormat *projection = settings->projections.items;
    while (!place_matches(tree, node, projection->when))
        projection++;
    Strs parts = {0};
    const char *part;
    if (!place_format(tree, node, projection, &part, err))
        return false;
    vec_push(arena, &parts, part);
    vec_each (rule, &settings->rules)
        vec_each (suffix, &rule->suffixes) {
            if (!place_matches(tree, node, rule->when) || !place_matches(tree, node, suffix->when))
                continue;
            if (!place_format(tree, node, suffix, &part, err))
                return false;
            if (*part)
                strs_add(arena, &parts, part);
        }
    if (settings->hash_length)
        vec_push(arena, &parts, str_slice(arena, node->hash, (size_t)settings->hash_length));
    *out = strs_join(arena, parts, "-");
    if (is_usable_name(*out))
        return true;
    err_record(err, ERR_USAGE, projection->loc, "'%s' cannot be the name of the module of %s", *out,
               node_label(arena, node));
    return err_hint(err, "change its projection or suffixes: a name is a relative path with no "
                         "empty part, space or colon");
}

static bool is_core_compiler(const ModuleTree *tree, const Node *compiler)
{
    Specs core = tree->settings.core_compilers;
    return core.len ? matches_any(tree, compiler, core)
                    : compiler->external && path_is_system(compiler->external);
}

static bool provides(const Node *node, const char *level)
{
    vec_each (provision, &node->provides)
        if (str_eq(level, COMPILER_LEVEL) ? strs_contain(LANGUAGE_VIRTUALS, provision->name)
                                          : str_eq(level, provision->name))
            return true;
    return false;
}

/* Builds of one compiler version share a directory, but two builds of a library need not have the
 * same ABI, so its directory has the hash. */
static Level level_of(Arena *arena, const char *name, Node *provider)
{
    const char *version = provider->version.text;
    if (!str_eq(name, COMPILER_LEVEL))
        version = str_fmt(arena, "%s-%.*s", version, SHORT_HASH_LENGTH, provider->hash);
    return (Level){name, provider, version};
}

bool levels_contain(Levels levels, const Level *level)
{
    vec_each (other, &levels)
        if (str_eq(other->name, level->name) && str_eq(other->version, level->version) &&
            str_eq(other->provider->name, level->provider->name))
            return true;
    return false;
}

/* A compiler is in Core, since loading it replaces the compiler that it was built with. */
static Levels levels_needed(const ModuleTree *tree, const Node *node)
{
    Arena *arena = tree->workspace->arena;
    Levels levels = {0};
    if (matches_any(tree, node, tree->settings.core_specs) || provides(node, COMPILER_LEVEL))
        return levels;
    vec_each (name, &tree->settings.hierarchy) {
        bool is_compiler = str_eq(*name, COMPILER_LEVEL);
        Node *provider = is_compiler ? node_compiler(node) : node_dependency(arena, node, *name);
        if (provider && !provides(node, *name) &&
            !(is_compiler && is_core_compiler(tree, provider)))
            vec_push(arena, &levels, level_of(arena, *name, provider));
    }
    return levels;
}

static Levels levels_filled(const ModuleTree *tree, Node *node)
{
    Arena *arena = tree->workspace->arena;
    Levels levels = {0};
    vec_each (name, &tree->settings.hierarchy)
        if ((provides(node, *name) || str_eq(node->name, *name)) &&
            !(str_eq(*name, COMPILER_LEVEL) && is_core_compiler(tree, node)))
            vec_push(arena, &levels, level_of(arena, *name, node));
    return levels;
}

Branch place_branch(const ModuleTree *tree, const char *top, Levels levels)
{
    Arena *arena = tree->workspace->arena;
    Branch branch = {top, levels, top};
    vec_each (name, &tree->settings.hierarchy) {
        const char *part = str_eq(*name, COMPILER_LEVEL) ? "Core" : NULL;
        vec_each (level, &levels)
            if (str_eq(level->name, *name))
                part = path_join(arena, level->provider->name, level->version);
        if (part)
            branch.directory = path_join(arena, branch.directory, part);
    }
    return branch;
}

static const char *top_of(const ModuleTree *tree, const Node *node)
{
    const ModuleSettings *settings = &tree->settings;
    if (!settings->arch_folder || !node->target)
        return settings->root;
    const char *target = settings->kind == MODULE_LMOD
                             ? facts_family(tree->workspace->facts, node->target)
                             : node->target;
    return str_fmt(tree->workspace->arena, "%s/%s-%s-%s", settings->root, node->platform, node->os,
                   target);
}

static bool place_in(const ModuleTree *tree, const Install *install, Branch branch,
                     ModuleEntry *out, Err *err)
{
    *out = (ModuleEntry){
        .install = *install,
        .branch = branch,
        .filled = levels_filled(tree, install->node),
        .is_hidden = tree->settings.hide_implicits && !install->is_explicit &&
                     !matches_any(tree, install->node, tree->settings.include),
    };
    if (!name_of(tree, install->node, &out->name, err))
        return false;
    out->path = str_fmt(tree->workspace->arena, "%s/%s%s", branch.directory, out->name,
                        module_extension(tree->settings.kind));
    return true;
}

bool place_install(const ModuleTree *tree, const Install *install, ModuleEntry *out, Err *err)
{
    const Node *node = install->node;
    return place_in(tree, install,
                    place_branch(tree, top_of(tree, node), levels_needed(tree, node)), out, err);
}

/* An external is no install, but nothing else would lead to the branch. A library's module goes
 * below each compiler that it is used with. `placed` keeps that from being done twice. */
static bool place_external(const ModuleTree *tree, const Branch *branch, const Level *level,
                           Map *placed, ModulePlan *plan, Err *err)
{
    Arena *arena = tree->workspace->arena;
    Install external = {
        .node = level->provider, .prefix = level->provider->external, .is_explicit = true};
    if (!external.prefix || place_is_excluded(tree, &external))
        return true;
    Levels below = {0};
    vec_each (other, &branch->levels)
        if (str_eq(other->name, COMPILER_LEVEL) && other->provider != level->provider)
            vec_push(arena, &below, *other);
    Branch home = place_branch(tree, branch->top, below);
    const char *key =
        str_fmt(arena, "%s %s %s", home.directory, level->provider->name, level->version);
    if (map_get(placed, key))
        return true;
    ModuleEntry *entry = arena_make(arena, ModuleEntry);
    if (!place_in(tree, &external, home, entry, err))
        return false;
    if (!levels_contain(entry->filled, level))
        vec_push(arena, &entry->filled, *level);
    map_put(arena, placed, key, entry);
    map_put(arena, &plan->branches, home.directory, &entry->branch);
    vec_push(arena, &plan->entries, entry);
    return true;
}

bool place_all(const ModuleTree *tree, Installs installs, ModulePlan *out, Err *err)
{
    Arena *arena = tree->workspace->arena;
    Map externals = {0};
    *out = (ModulePlan){0};
    vec_each (install, &installs) {
        if (place_is_excluded(tree, install))
            continue;
        ModuleEntry *entry = arena_make(arena, ModuleEntry);
        if (!place_install(tree, install, entry, err))
            return false;
        vec_push(arena, &out->entries, entry);
        map_put(arena, &out->branches, entry->branch.directory, &entry->branch);
        vec_each (level, &entry->branch.levels)
            if (!place_external(tree, &entry->branch, level, &externals, out, err))
                return false;
    }
    return true;
}
