#include "modules/tree/content.h"

#include "base/file.h"
#include "base/path.h"
#include "modules/tree/place.h"

#include <ctype.h>
#include <errno.h>

typedef struct {
    Arena *arena; /* lasts for this module alone */
    Composer *composer;
    const ModuleTree *tree;
    const ModulePlan *plan;
    const ModuleEntry *entry;
    VEC(const ModuleRule *) rules; /* those that match */
    Module *module;
    Err *err;
} Content;

/* Whether loading the other's name is sure to work wherever this module can be loaded. */
static bool can_see(const ModuleEntry *entry, const ModuleEntry *other)
{
    vec_each (level, &other->branch.levels)
        if (!levels_contain(entry->branch.levels, level))
            return false;
    return str_eq(entry->branch.top, other->branch.top);
}

/* Whether the name would load another build, from a branch that comes earlier in MODULEPATH. */
static bool is_shadowed(const Content *content, const ModuleEntry *module)
{
    const ModuleEntries *namesakes = map_get(&content->plan->by_name, module->name);
    vec_each (other, namesakes)
        if (*other != module && can_see(content->entry, *other) &&
            (*other)->branch.levels.len >= module->branch.levels.len)
            return true;
    return false;
}

static bool opens_branch(const Node *node, const Branch *branch)
{
    vec_each (level, &branch->levels)
        if (str_eq(level->provider->hash, node->hash))
            return true;
    return false;
}

/* The dependency's module, if this one can load it. One that fills a level is loaded already, or
 * else would replace the user's choice for that level. */
static const ModuleEntry *loadable(const Content *content, const Node *dependency)
{
    const ModuleEntry *other = map_get(&content->plan->by_hash, dependency->hash);
    return other && !other->filled.len && can_see(content->entry, other) &&
                   !is_shadowed(content, other)
               ? other
               : NULL;
}

static void add_loads(Content *content)
{
    Autoload autoload = AUTOLOAD_NONE;
    vec_each (rule, &content->rules)
        if ((*rule)->autoload != AUTOLOAD_UNSTATED)
            autoload = (*rule)->autoload;
    Nodes wanted = {0};
    if (autoload != AUTOLOAD_NONE)
        wanted = node_closure(content->arena, content->module->node,
                              autoload == AUTOLOAD_RUN ? DEP_RUN : DEP_RUNTIME,
                              autoload == AUTOLOAD_ALL ? DEP_RUNTIME : 0);
    vec_each (node, &wanted) {
        const ModuleEntry *other = loadable(content, *node);
        if (other)
            strs_add(content->arena, &content->module->loads, other->name);
    }
    vec_each (rule, &content->rules)
        vec_each (name, &(*rule)->loads)
            strs_add(content->arena, &content->module->loads, *name);
}

static bool check_variable(Content *content, const char *name, Loc loc)
{
    bool is_valid = *name && !isdigit((unsigned char)*name);
    for (const char *c = name; *c; c++)
        is_valid &= isalnum((unsigned char)*c) || *c == '_';
    return is_valid ||
           err_at(content->err, loc, "'%s' in the modules section cannot name a variable", name);
}

/* The fields of a variable's name go into upper case, and the rest keeps its case. */
static bool variable_name(Content *content, const Node *node, const ModuleFormat *format,
                          const char **out)
{
    Buf buf = {.arena = content->arena};
    for (const char *at = format->text; *at;) {
        if (*at != '{') {
            buf_add_char(&buf, (char)(*at == '-' ? '_' : *at));
            at++;
            continue;
        }
        size_t len = strcspn(at, "}");
        len += at[len] == '}';
        ModuleFormat field = {.text = str_slice(content->arena, at, len), .loc = format->loc};
        const char *value;
        if (!place_format(content->tree, node, &field, &value, content->err))
            return false;
        buf_add(&buf, module_variable_name(content->arena, value));
        at += len;
    }
    *out = buf_text(&buf);
    return check_variable(content, *out, format->loc);
}

/* Returns NULL on failure. */
static const Changes *inspect(Content *content, const Node *node)
{
    Arena *arena = content->tree->workspace->arena;
    const char *key =
        node->external ? str_fmt(arena, "%s%s", node->hash, node->external) : node->hash;
    Changes *changes = map_get(&content->composer->inspected, key);
    if (changes)
        return changes;
    changes = arena_make(arena, Changes);
    const char *prefix = store_prefix(content->tree->workspace->store, node);
    vec_each (inspection, &content->tree->settings.inspections) {
        const char *directory =
            path_absolute(arena, path_join(content->arena, prefix, inspection->directory));
        if (path_is_system(prefix))
            continue;
        struct stat info = {0};
        if (stat(directory, &info) != 0 && errno_is_fault(errno)) {
            err_record_errno(content->err, "cannot examine %s", directory);
            return NULL;
        }
        if (!S_ISDIR(info.st_mode))
            continue;
        vec_each (variable, &inspection->variables) {
            const char *name;
            if (!variable_name(content, node, variable, &name))
                return NULL;
            vec_push(arena, changes,
                     (Change){CHANGE_PREPEND, str_dup(arena, name), .value = directory});
        }
    }
    map_put(arena, &content->composer->inspected, key, changes);
    return changes;
}

static bool add_inspections(Content *content, Nodes nodes)
{
    Module *module = content->module;
    vec_each (node, &nodes) {
        /* An external's library directory may hold driver stubs, or replace the system's libraries.
         */
        if ((*node)->external && *node != module->node)
            continue;
        const Changes *found = inspect(content, *node);
        if (!found)
            return false;
        vec_each (change, found) {
            changes_remove(&module->changes, change);
            vec_push(content->arena, &module->changes, *change);
        }
    }
    return true;
}

/* A module sets what its dependencies need too, unless that is up to their own modules. */
static bool add_runtime(Content *content)
{
    Node *node = content->entry->install.node;
    Nodes separate = {0}, own;
    vec_each (edge, &node->edges)
        if (content->tree->settings.is_configured && (edge->types & DEP_RUNTIME) &&
            (loadable(content, edge->node) || opens_branch(edge->node, &content->entry->branch)))
            vec_push(content->arena, &separate, edge->node);
    if (!runtime_changes_beside(content->arena, &content->composer->runtime, node, separate,
                                &content->module->changes, &own, content->err)) {
        content->err->kind = ERR_FAILED;
        return false;
    }
    return !content->tree->settings.inspections.len || add_inspections(content, own);
}

static bool add_edit(Content *content, const VariableEdit *edit)
{
    static const ChangeKind kinds[] = {[EDIT_SET] = CHANGE_SET,
                                       [EDIT_PREPEND] = CHANGE_PREPEND,
                                       [EDIT_APPEND] = CHANGE_APPEND,
                                       [EDIT_UNSET] = CHANGE_UNSET};
    Module *module = content->module;
    const char *name, *value;
    if (!variable_name(content, module->node, &edit->name, &name) ||
        !place_format(content->tree, module->node, &edit->value, &value, content->err))
        return false;
    if (edit->kind == EDIT_REMOVE)
        vec_push(content->arena, &module->removals, (VariableValue){name, value});
    else
        vec_push(
            content->arena, &module->changes,
            (Change){kinds[edit->kind], name, .value = edit->kind == EDIT_UNSET ? NULL : value});
    return true;
}

static bool apply_rules(Content *content)
{
    Module *module = content->module;
    Strs excluded = {0};
    vec_each (rule, &content->rules) {
        vec_extend(content->arena, &excluded, &(*rule)->excluded_variables);
        vec_each (edit, &(*rule)->edits)
            if (!add_edit(content, edit))
                return false;
        vec_each (conflict, &(*rule)->conflicts) {
            const char *name;
            if (!place_format(content->tree, module->node, conflict, &name, content->err))
                return false;
            strs_add(content->arena, &module->conflicts, name);
        }
    }
    Changes kept = {0};
    vec_each (change, &module->changes)
        if (!strs_contain(excluded, change->name))
            vec_push(content->arena, &kept, *change);
    module->changes = kept;
    return true;
}

/* The variables by which other modules learn what fills a level. */
static void add_level_values(Arena *arena, const Level *level, VariableValues *out)
{
    const char *name = module_variable_name(arena, level->name);
    vec_push(arena, out,
             (VariableValue){str_fmt(arena, "LMOD_%s_NAME", name), level->provider->name});
    vec_push(arena, out, (VariableValue){str_fmt(arena, "LMOD_%s_VERSION", name), level->version});
}

/* Whether the provider of a level can only be loaded after this module, and so opens the branch. */
static bool comes_later(const Content *content, const Level *level)
{
    const ModuleEntry *provider = map_get(&content->plan->by_hash, level->provider->hash);
    vec_each (own, &content->entry->filled)
        if (provider ? levels_contain(provider->branch.levels, own)
                     : level->provider->external && str_eq(own->name, COMPILER_LEVEL))
            return true;
    return false;
}

/* A branch that needs several independent providers is opened by whichever is loaded last. */
static void add_branch_if_opened(Content *content, const Branch *branch)
{
    const ModuleEntry *entry = content->entry;
    ModuleBranch opened = {.directory = branch->directory};
    bool needs_entry = false;
    vec_each (level, &branch->levels) {
        if (levels_contain(entry->filled, level))
            needs_entry = true;
        else if (comes_later(content, level))
            return;
        else if (!levels_contain(entry->branch.levels, level))
            add_level_values(content->arena, level, &opened.conditions);
    }
    if (needs_entry && str_eq(branch->top, entry->branch.top))
        vec_push(content->arena, &content->module->branches, opened);
}

/* A branch with more levels is added later, so that it comes first in MODULEPATH. */
static int compare_branches(const void *a, const void *b)
{
    const Branch *left = a, *right = b;
    if (left->levels.len != right->levels.len)
        return left->levels.len < right->levels.len ? -1 : 1;
    return strcmp(left->directory, right->directory);
}

static void add_hierarchy(Content *content)
{
    Arena *arena = content->arena;
    const ModuleEntry *entry = content->entry;
    VariableValues values = {0};
    Levels all = {0};
    vec_extend(arena, &all, &entry->branch.levels);
    vec_each (level, &entry->filled) {
        vec_push(arena, &all, *level);
        vec_push(arena, &content->module->families, str_replace(arena, level->name, "-", "_"));
        add_level_values(arena, level, &values);
    }
    vec_each (value, &values)
        vec_push(arena, &content->module->changes,
                 (Change){CHANGE_SET, value->variable, .value = value->value});
    /* Its own branch is opened even while it is empty, so that a shell sees later installs. */
    Branch own = place_branch(content->tree, entry->branch.top, all);
    VEC(Branch) branches = {0};
    vec_push(arena, &branches, own);
    map_each (used, &content->plan->branches)
        if (!str_eq(used->key, own.directory))
            vec_push(arena, &branches, *(const Branch *)used->value);
    vec_sort(&branches, compare_branches);
    vec_each (branch, &branches)
        add_branch_if_opened(content, branch);
}

/* The recipe gives only the summary, which a module can do without. */
static const char *summary_of(Workspace *workspace, const Node *node)
{
    Err ignored = err_new(workspace->arena);
    const Recipe *recipe;
    return workspace_need(workspace, NEED_REPOS, &ignored) &&
                   repos_find(workspace->repos, node->name, &recipe, &ignored) && recipe
               ? recipe->summary
               : NULL;
}

static bool fill_module(Content *content)
{
    const ModuleTree *tree = content->tree;
    const ModuleEntry *entry = content->entry;
    const Node *node = entry->install.node;
    *content->module =
        (Module){.node = node,
                 .prefix = entry->install.prefix,
                 .mark = {node->external ? NO_PREFIX : entry->install.prefix, tree->owner},
                 .summary = summary_of(tree->workspace, node),
                 .description = entry->description};
    vec_each (rule, &tree->settings.rules)
        if (place_matches(tree, node, rule->when))
            vec_push(content->arena, &content->rules, rule);
    if (!add_runtime(content) || !apply_rules(content))
        return false;
    if (tree->settings.is_configured)
        add_loads(content);
    else if (tree->settings.kind == MODULE_TCL)
        vec_push(content->arena, &content->module->conflicts, node->name);
    if (entry->filled.len)
        add_hierarchy(content);
    return true;
}

bool content_text(Composer *composer, const ModuleEntry *entry, const char **out, Err *err)
{
    const ModuleTree *tree = composer->tree;
    Module module;
    Content content = {arena_new(), composer,          tree,      composer->plan,
                       entry,       .module = &module, .err = err};
    bool ok = fill_module(&content);
    if (ok)
        *out = str_dup(tree->workspace->arena,
                       module_text(content.arena, tree->settings.kind, &module));
    arena_free(content.arena);
    return ok;
}
