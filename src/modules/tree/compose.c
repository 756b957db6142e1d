#include "modules/tree/compose.h"

#include "modules/tree/content.h"
#include "modules/tree/workers.h"
#include "spec/distinguish.h"

/* Finds the packages that have gained, lost or changed a build. Returns false if a module has gone
 * for another reason than this command, since its file does not say which package it was. */
static bool find_changed_packages(const Update *update, Map *names)
{
    Arena *arena = update->arena;
    const Map *touched = update->request->touched;
    Map planned = {0};
    map_each (item, touched)
        map_put(arena, names, ((const Node *)item->value)->name, item->value);
    vec_each (item, &update->plan.entries) {
        const ModuleEntry *entry = *item;
        map_put(arena, &planned, entry->path, entry);
        if (!entry->install.node->external && !update_holds_file(update, entry))
            map_put(arena, names, entry->install.node->name, entry);
    }
    map_each (item, &update->files) {
        const MarkedFile *file = item->value;
        const char *prefix = file->mark.prefix;
        if (!map_get(&planned, item->key) && strlen(prefix) > HASH_LENGTH &&
            !map_get(touched, prefix + strlen(prefix) - HASH_LENGTH) &&
            (update_is_own(update, file) || files_is_orphan(file)))
            return false;
    }
    return true;
}

/* Whether the node, or something that it links or runs, is of one of those packages. */
static bool involves(Arena *arena, const Node *node, const Map *names, Map *verdicts)
{
    const MapEntry *known = map_find(verdicts, node->hash);
    if (known)
        return known->value != NULL;
    bool found = map_get(names, node->name) != NULL;
    vec_each (edge, &node->edges)
        found =
            found || ((edge->types & DEP_RUNTIME) && involves(arena, edge->node, names, verdicts));
    map_put(arena, verdicts, node->hash, found ? node : NULL);
    return found;
}

/* The modules whose text may change. A module depends on the other builds of its package, on the
 * modules of its dependencies and, if it fills a level, on what is below that. */
static ModuleEntries affected_entries(const Update *update)
{
    Map names = {0}, verdicts = {0};
    if (!update->request->touched || !find_changed_packages(update, &names))
        return update->plan.entries;
    ModuleEntries affected = {0};
    vec_each (entry, &update->plan.entries)
        if ((*entry)->filled.len ||
            involves(update->arena, (*entry)->install.node, &names, &verdicts))
            vec_push(update->arena, &affected, *entry);
    return affected;
}

typedef struct {
    Composer composer;
    ModuleEntries entries;
    Map versions; /* from version_key to all the ModuleEntries of the plan that have it */
} Batch;

static const char *version_key(Arena *arena, const ModuleEntry *entry)
{
    return strs_join(arena, STRS(entry->install.node->name, entry->install.node->version.text),
                     "@");
}

/* Gives each build of a version what tells it from the others. */
static void describe(Arena *arena, const ModuleEntries *builds)
{
    Nodes nodes = {0};
    vec_each (entry, builds)
        vec_push(arena, &nodes, (*entry)->install.node);
    Strs texts = nodes_distinguish(arena, nodes, SHOW_VARIANTS | SHOW_FLAGS | SHOW_STACK);
    for (size_t i = 0; i < texts.len; i++)
        builds->items[i]->description = texts.items[i];
}

static bool compose_one(Batch *batch, ModuleEntry *entry, Err *err)
{
    Arena *arena = batch->composer.tree->workspace->arena;
    if (!entry->description)
        describe(arena, map_get(&batch->versions, version_key(arena, entry)));
    return content_text(&batch->composer, entry, &entry->text, err);
}

static void note_notice(void *context, NoticeLevel level, const char *text)
{
    (void)level;
    (void)text;
    *(bool *)context = true;
}

/* A module that gives an error or a warning is left to the parent, which reports them in order. */
static const char *compose_in_worker(void *context, size_t index)
{
    Batch *batch = context;
    Workspace *workspace = batch->composer.tree->workspace;
    const Notices *before = workspace->notices;
    Err ignored = err_new(workspace->arena);
    ModuleEntry *entry = batch->entries.items[index];
    bool has_notice = false;
    workspace->notices = &(Notices){note_notice, &has_notice};
    bool ok = compose_one(batch, entry, &ignored);
    workspace->notices = before;
    return ok && !has_notice ? entry->text : NULL;
}

static bool compose_all(Update *update, ModuleEntries entries)
{
    Workspace *workspace = update->tree->workspace;
    RuntimeCache runtime = {.workspace = workspace, .listed = &update->installed};
    Batch batch = {.composer = {update->tree, &update->plan, .runtime = runtime},
                   .entries = entries};
    vec_each (entry, &update->plan.entries)
        entries_group(update->arena, &batch.versions, version_key(update->arena, *entry), *entry);
    Err problem = err_new(update->arena);
    /* This saves each worker from opening them. A module that needs them reports a failure. */
    if (entries.len)
        workspace_need(workspace, NEED_REPOS, &problem);
    Workers *workers = workers_start(update->arena, entries.len, compose_in_worker, &batch);
    bool ok = true;
    for (size_t i = 0; ok && i < entries.len; i++) {
        ModuleEntry *entry = entries.items[i];
        problem = err_new(update->arena);
        entry->text = workers_next(workers);
        if (entry->text || compose_one(&batch, entry, &problem))
            continue;
        ok = problem.kind != ERR_USAGE && !errno_is_fault(problem.system_error);
        if (ok)
            update_refuse(update, entry, problem.message);
        else
            *update->err = problem;
    }
    workers_finish(workers);
    return ok;
}

bool update_compose(Update *update)
{
    ModuleEntries kept = {0};
    if (!compose_all(update, affected_entries(update)))
        return false;
    vec_each (item, &update->plan.entries) {
        ModuleEntry *entry = *item;
        if (entry->text)
            vec_push(update->arena, &update->composed, entry);
        else if (update_holds_file(update, entry))
            entry->text = ((const MarkedFile *)map_get(&update->files, entry->path))->text;
        else
            continue;
        map_put(update->arena, &update->staying, entry->path, entry);
        vec_push(update->arena, &kept, entry);
    }
    update->plan.entries = kept;
    return true;
}
