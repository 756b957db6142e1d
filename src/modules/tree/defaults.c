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

/* Returns the name of the default file or subdirectory, or NULL if there is no choice to make. */
static const char *default_of(const ModuleTree *tree, const Directory *directory)
{
    Arena *arena = tree->workspace->arena;
    if (!directory->name_len || directory->entries.len < 2 ||
        (!tree->settings.is_configured && !differ_only_in_hash(arena, directory->entries)))
        return NULL;
    const ModuleEntry *best = directory->entries.items[0];
    vec_each (entry, &directory->entries) {
        /* This directory is a category of packages. A default would make Lmod take it for one. */
        if (strchr((*entry)->name + directory->name_len, '/') &&
            !str_eq((*entry)->install.node->name, best->install.node->name))
            return NULL;
        if (*entry != best && is_better(tree, *entry, best))
            best = *entry;
    }
    return str_slice(arena, best->name,
                     directory->name_len + strcspn(best->name + directory->name_len, "/"));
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

/* Makes a directory's default the module that chooses a build for each node, if it is to have one.
 */
static void add_chooser(const ModuleTree *tree, const char *path, Directory *directory, Map *files)
{
    Arena *arena = tree->workspace->arena;
    if (!directory->name_len || !chooser_is_wanted(tree, directory->entries))
        return;
    const ModuleEntry *first = directory->entries.items[0];
    directory->rc.default_name =
        str_fmt(arena, "%.*s" CHOOSER_NAME, (int)directory->name_len, first->name);
    add_file(arena, files,
             str_fmt(arena, "%s" CHOOSER_NAME "%s", path, module_extension(tree->settings.kind)),
             (DirectoryFile){first->install.node->name,
                             chooser_text(tree, directory->rc.default_name, directory->entries)});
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
        directory->rc.default_name = default_of(tree, directory);
        add_chooser(tree, item->key, directory, &files);
        strs_sort_unique(&directory->rc.hidden);
        if (directory->rc.default_name || directory->rc.hidden.len)
            add_file(
                arena, &files, str_fmt(arena, "%s.modulerc%s", item->key, module_extension(kind)),
                (DirectoryFile){"all", module_rc_text(arena, kind, tree->owner, &directory->rc)});
    }
    return files;
}
