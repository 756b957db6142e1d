#include "modules/tree/defaults.h"

#include "modules/tree/chooser.h"
#include "workspace/ranking.h"

/* A directory that is a part of modules' names. */
typedef struct {
    ModuleEntries entries; /* all that are below it */
    size_t name_len;       /* how much of their names it stands for, with the slash */
    ModuleRc rc;
} Directory;

static bool is_better(const ModuleTree *tree, const ModuleEntry *entry, const ModuleEntry *other)
{
    return ranking_is_better(
        tree->workspace->arena, tree->workspace->facts, tree->settings.defaults,
        &(Candidate){.install = entry->install, .is_hidden = entry->is_hidden},
        &(Candidate){.install = other->install, .is_hidden = other->is_hidden});
}

static bool differ_only_in_hash(Arena *arena, ModuleEntries entries)
{
    Map stems = {0};
    vec_each (entry, &entries) {
        const char *name = (*entry)->name;
        map_put(arena, &stems, str_slice(arena, name, strlen(name) - SHORT_HASH_LENGTH), name);
    }
    return stems.entries.len < entries.len;
}

/* The entries that compete: all but the retired ones, unless there is no other. */
static ModuleEntries in_use(Arena *arena, ModuleEntries entries)
{
    ModuleEntries used = {0};
    vec_each (entry, &entries)
        if (!(*entry)->is_retired)
            vec_push(arena, &used, *entry);
    return used.len ? used : entries;
}

/* Returns NULL if there is no choice to make. Without config there is one only where the module
 * command would go by the hash, or might take a retired build. */
static const ModuleEntry *best_of(const ModuleTree *tree, ModuleEntries all)
{
    ModuleEntries entries = in_use(tree->workspace->arena, all);
    if (all.len < 2 || (!tree->settings.is_configured && entries.len == all.len &&
                        !differ_only_in_hash(tree->workspace->arena, entries)))
        return NULL;
    const ModuleEntry *best = entries.items[0];
    vec_each (entry, &entries)
        if (*entry != best && is_better(tree, *entry, best))
            best = *entry;
    return best;
}

/* Whether the directory only groups packages. A default would make Lmod take it for one. */
static bool is_category(const Directory *directory)
{
    const char *first = directory->entries.items[0]->install.node->name;
    bool is_nested = false, is_mixed = false;
    vec_each (entry, &directory->entries) {
        is_nested |= strchr((*entry)->name + directory->name_len, '/') != NULL;
        is_mixed |= !str_eq((*entry)->install.node->name, first);
    }
    return is_nested && is_mixed;
}

/* The name of the file or subdirectory of `directory` that is, or leads to, the entry. */
static const char *child_name(Arena *arena, const Directory *directory, const ModuleEntry *entry)
{
    return str_slice(arena, entry->name,
                     directory->name_len + strcspn(entry->name + directory->name_len, "/"));
}

static Directory *enter(Arena *arena, Map *directories, ModuleEntry *entry, size_t name_len)
{
    const char *path =
        str_fmt(arena, "%s/%.*s", entry->branch.directory, (int)name_len, entry->name);
    Directory *directory = map_get(directories, path);
    if (!directory) {
        directory = arena_make(arena, Directory);
        directory->name_len = name_len;
        map_put(arena, directories, path, directory);
    }
    vec_push(arena, &directory->entries, entry);
    return directory;
}

static void add_file(Arena *arena, Map *files, const char *path, DirectoryFile file)
{
    map_put(arena, files, path, arena_copy(arena, &file, sizeof file));
}

/* Adds a module that chooses among the entries for each node, and returns its name. */
static const char *add_chooser(const ModuleTree *tree, const Directory *directory, const char *leaf,
                               ModuleEntries entries, Map *files)
{
    Arena *arena = tree->workspace->arena;
    const ModuleEntry *first = entries.items[0];
    const char *name = str_fmt(arena, "%.*s%s", (int)directory->name_len, first->name, leaf);
    add_file(arena, files,
             str_fmt(arena, "%s/%s%s", first->branch.directory, name,
                     module_extension(tree->settings.kind)),
             (DirectoryFile){first->install.node->name, chooser_text(tree, name, entries)});
    return name;
}

/* Lmod completes nccl/2.27 to the name that sorts last among nccl/2.27-*, which would be a choice
 * by the hash. So each version that is not a name already becomes one. */
static void name_versions(const ModuleTree *tree, Directory *directory, Map *files)
{
    Arena *arena = tree->workspace->arena;
    Map versions = {0}, taken = {0};
    vec_each (entry, &directory->entries) {
        const char *version = (*entry)->install.node->version.text;
        const char *leaf = (*entry)->name + directory->name_len;
        map_put(arena, &taken, child_name(arena, directory, *entry) + directory->name_len, *entry);
        if (str_starts(leaf, version) && leaf[strlen(version)] == '-' && !strchr(leaf, '/'))
            entries_group(arena, &versions, version, *entry);
    }
    map_each (version, &versions) {
        ModuleEntries builds = *(const ModuleEntries *)version->value;
        if (map_get(&taken, version->key))
            continue;
        if (chooser_is_wanted(tree, in_use(arena, builds))) {
            add_chooser(tree, directory, version->key, in_use(arena, builds), files);
            continue;
        }
        const ModuleEntry *best = best_of(tree, builds);
        /* Lmod keeps a module whose name it completed loaded, even once its MPI is swapped out. */
        if (!best && builds.items[0]->branch.levels.len)
            best = builds.items[0];
        if (best)
            vec_push(arena, &directory->rc.symbols, (ModuleSymbol){version->key, best->name});
    }
}

static void name_choices(const ModuleTree *tree, Directory *directory, Map *files)
{
    Arena *arena = tree->workspace->arena;
    const ModuleEntry *best = best_of(tree, directory->entries);
    const char *name = best ? child_name(arena, directory, best) : NULL;
    ModuleEntries rivals = in_use(arena, directory->entries);
    if (chooser_is_wanted(tree, rivals))
        name = add_chooser(tree, directory, CHOOSER_NAME, rivals, files);
    if (name)
        vec_push(arena, &directory->rc.symbols, (ModuleSymbol){"default", name});
    name_versions(tree, directory, files);
}

Map defaults_files(const ModuleTree *tree, ModuleEntries entries)
{
    Arena *arena = tree->workspace->arena;
    ModuleKind kind = tree->settings.kind;
    Map directories = {0}, files = {0};
    vec_each (item, &entries) {
        ModuleEntry *entry = *item;
        Directory *parent = enter(arena, &directories, entry, 0);
        for (const char *slash = entry->name; (slash = strchr(slash, '/')); slash++)
            parent = enter(arena, &directories, entry, (size_t)(slash + 1 - entry->name));
        /* In a hierarchy, the same name may be an explicit install's in another branch. */
        if (entry->is_hidden)
            vec_push(arena, &parent->rc.hidden, kind == MODULE_LMOD ? entry->path : entry->name);
    }
    map_each (item, &directories) {
        Directory *directory = item->value;
        if (directory->name_len && !is_category(directory))
            name_choices(tree, directory, &files);
        strs_sort_unique(&directory->rc.hidden);
        if (directory->rc.symbols.len || directory->rc.hidden.len)
            add_file(
                arena, &files, str_fmt(arena, "%s.modulerc%s", item->key, module_extension(kind)),
                (DirectoryFile){"all", module_rc_text(arena, kind, tree->owner, &directory->rc)});
    }
    return files;
}
