#include "recipe/index/repo_index.h"

#include "base/checksum.h"
#include "base/file.h"
#include "base/path.h"
#include "recipe/index/compiled.h"
#include "recipe/index/spack_update.h"
#include "recipe/index/sweep.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/utsname.h>
#include <unistd.h>

struct RepoIndex {
    Arena *arena;
    const char *dir, *mixin_dir, *cache_dir;
    EntryStamper *stamper;
    const SpackRepo *spack; /* NULL for YAML recipes */
    SpackDriver driver;

    /* Set by open_file. */
    bool is_open;
    int dir_fd, open_error;
    const char *path; /* NULL with no cache */
    uint64_t context;
    Snapshot file; /* empty if there is none yet */

    bool is_current; /* every entry has been compared with its recipe */
    bool is_trusted;
    bool has_missed;         /* a recipe that was asked for was not in it as it is now */
    bool has_current_inputs; /* the files that its YAML recipes draw on are found unchanged */
    Map imports; /* the files that Spack's packages share, once they are found unchanged */
    Map reread;  /* the broken packages that the driver has been asked about again */
    bool has_spot_checked;
    Sweep *sweep, *spot_check; /* of all entries, and of some; at most one is under way */
    Map providers;             /* virtual to Strs, made from `file` when it is first needed */
};

RepoIndex *repo_index_open(Arena *arena, const char *dir, const char *mixin_dir,
                           const char *cache_dir)
{
    RepoIndex index = {arena, dir, mixin_dir, cache_dir, .stamper = snapshot_entry_stamp};
    return arena_copy(arena, &index, sizeof index);
}

RepoIndex *repo_index_open_spack(Arena *arena, const SpackRepo *repo, const SpackDriver *driver,
                                 const char *cache_dir)
{
    RepoIndex *index = repo_index_open(arena, repo->packages, NULL, cache_dir);
    index->stamper = spack_entry_stamp;
    index->spack = repo;
    index->driver = *driver;
    return index;
}

const char *repo_index_namespace(const RepoIndex *index)
{
    return index->spack ? index->spack->name : NULL;
}

static uint64_t hash_text(uint64_t seed, const char *text)
{
    return checksum_of(seed, text, strlen(text));
}

/* Hashes what tells one index from another. Spack's packages may import from other repositories,
 * and some look at the CPU family as they load. */
static uint64_t place_of(const RepoIndex *index)
{
    uint64_t hash = hash_text(0, index->dir);
    if (!index->spack)
        return hash_text(hash, index->mixin_dir);
    struct utsname system = {0};
    uname(&system);
    vec_each (root, &index->driver.repos)
        hash = hash_text(hash, *root);
    hash = hash_text(hash_text(hash, index->spack->name), system.machine);
    return hash_text(hash, index->driver.data_root);
}

/* Hashes what compiled recipes depend on besides their own files: the executable, and the mixins or
 * the driver. */
static uint64_t context_of(const RepoIndex *index, uint64_t seed)
{
    Stamp program = stamp_even_if_recent(AT_FDCWD, "/proc/self/exe");
    uint64_t hash = checksum_of(seed, &program, sizeof program);
    if (index->spack)
        return hash ^ spack_driver_stamp(index->driver.data_root);
    Arena *scratch = arena_new();
    Err ignored = err_new(scratch);
    Strs names = {0};
    (void)dir_list(scratch, index->mixin_dir, &names, &ignored);
    vec_each (name, &names) {
        Str text;
        if (file_read(scratch, path_join(scratch, index->mixin_dir, *name), &text, &ignored))
            hash = checksum_of(hash_text(hash, *name), text.ptr, text.len);
    }
    arena_free(scratch);
    return hash;
}

static void open_file(RepoIndex *index)
{
    if (index->is_open)
        return;
    index->is_open = true;
    index->dir_fd = open(index->dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
    index->open_error = index->dir_fd < 0 ? errno : 0;
    index->file = snapshot_new(index->arena);
    if (!index->cache_dir)
        return;
    uint64_t place = place_of(index);
    index->path = str_fmt(index->arena, "%s/recipes-%016" PRIx64 ".index", index->cache_dir, place);
    index->context = context_of(index, place);
    snapshot_read(index->arena, index->path, index->context, &index->file);
}

static bool lists_every_name(const RepoIndex *index)
{
    return stamp_unchanged(index->file.dir_stamp, stamp_of(index->dir_fd, "."));
}

static bool matches(const RepoIndex *index, const Stamp *stamps)
{
    for (size_t i = 0; i < index->file.entries.len; i++)
        if (!stamp_unchanged(index->file.entries.items[i].stamp, stamps[i]))
            return false;
    return lists_every_name(index);
}

static void cancel(Sweep **sweep)
{
    if (*sweep)
        sweep_cancel(*sweep);
    *sweep = NULL;
}

static void start_sweep(RepoIndex *index)
{
    cancel(&index->spot_check);
    if (!index->sweep)
        index->sweep = sweep_start(index->arena, index->dir_fd, index->stamper, &index->file, NULL);
}

/* `also` names a Spack package to read even if its files are unchanged, or is NULL. */
static bool update_index(RepoIndex *index, const char *also, Err *err)
{
    open_file(index);
    if (index->is_current && !also)
        return true;
    if (errno_is_fault(index->open_error))
        return err_fail(err, "cannot read %s: %s", index->dir, strerror(index->open_error));
    start_sweep(index);
    const Stamp *stamps = sweep_finish(index->sweep);
    index->sweep = NULL;
    index->is_current = !also && matches(index, stamps);
    if (index->is_current)
        return true;

    Arena *scratch = arena_new();
    Err ignored = err_new(scratch);
    bool can_keep =
        index->path && dir_make(index->cache_dir, &ignored) && access(index->cache_dir, W_OK) == 0;
    SnapshotUpdate update = {index->dir,   index->mixin_dir, index->dir_fd,
                             &index->file, stamps,           !can_keep};
    Snapshot fresh;
    index->is_current = index->spack ? spack_update(index->arena, &update, index->spack,
                                                    &index->driver, also, &fresh, err)
                                     : snapshot_update(index->arena, &update, &fresh, err);
    if (index->is_current) {
        if (can_keep && !snapshot_equal(&fresh, &index->file))
            (void)snapshot_write(&fresh, index->path, index->context, &ignored);
        snapshot_close(&index->file);
        index->file = fresh;
        index->providers = (Map){0};
    }
    arena_free(scratch);
    return index->is_current;
}

static bool bring_up_to_date(RepoIndex *index, Err *err)
{
    return update_index(index, NULL, err);
}

static Stamp current_stamp(RepoIndex *index, const char *name)
{
    open_file(index);
    if (!spec_name_is_valid(name))
        return STAMP_ABSENT;
    return index->open_error ? stamp_of(AT_FDCWD, repo_index_path(index, name))
                             : index->stamper(index->dir_fd, name);
}

bool repo_index_has(RepoIndex *index, const char *name)
{
    return current_stamp(index, name) != STAMP_ABSENT;
}

const char *repo_index_path(RepoIndex *index, const char *name)
{
    if (index->spack)
        return spack_entry_path(index->arena, index->spack, name);
    return str_fmt(index->arena, "%s/%s/recipe.yaml", index->dir, name);
}

static Recipe *unpack(RepoIndex *index, const SnapshotEntry *entry)
{
    Str code;
    if (!entry || !entry->size)
        return NULL;
    if (snapshot_code(index->arena, &index->file, entry, &code))
        return recipe_unpack(index->arena, code);
    unlink(index->path); /* it is damaged; the next run makes another */
    return NULL;
}

static Recipe *find_compiled(RepoIndex *index, const char *name, Stamp stamp)
{
    const SnapshotEntry *entry = snapshot_find(&index->file, name);
    if (!entry || !stamp_unchanged(entry->stamp, stamp))
        return NULL;
    index->has_current_inputs = index->has_current_inputs || index->is_current ||
                                snapshot_inputs_are_unchanged(&index->file);
    return index->has_current_inputs ? unpack(index, entry) : NULL;
}

static bool imports_are_unchanged(RepoIndex *index, const SpackPackage *package)
{
    vec_each (path, &package->files) {
        if (map_find(&index->imports, *path))
            continue;
        const SnapshotEntry *entry = snapshot_find(&index->file, *path);
        if (!entry || !stamp_unchanged(entry->stamp, stamp_of(AT_FDCWD, *path)))
            return false;
        map_put(index->arena, &index->imports, *path, NULL);
    }
    return true;
}

/* A broken package is read again when it is asked for, since what it lacks may be a file that its
 * record cannot name. */
static bool find_spack(RepoIndex *index, const char *name, Stamp stamp, Recipe **out, Err *err)
{
    const SnapshotEntry *entry = snapshot_find(&index->file, name);
    bool is_unchanged = entry && (index->is_current || stamp_unchanged(entry->stamp, stamp));
    if (is_unchanged && !entry->size)
        return true;
    Recipe *recipe = is_unchanged ? unpack(index, entry) : NULL;
    bool is_broken = recipe && recipe->spack->fault && !map_find(&index->reread, name);
    if (!recipe || is_broken ||
        !(index->is_current || imports_are_unchanged(index, recipe->spack))) {
        if (!update_index(index, name, err))
            return false;
        map_put(index->arena, &index->reread, str_dup(index->arena, name), NULL);
        recipe = unpack(index, snapshot_find(&index->file, name));
    }
    *out = recipe;
    return true;
}

bool repo_index_find(RepoIndex *index, const char *name, Recipe **out, Err *err)
{
    Stamp stamp = current_stamp(index, name);
    Recipe *recipe = NULL;
    bool ok = true;
    if (stamp != STAMP_ABSENT && index->spack)
        ok = find_spack(index, name, stamp, &recipe, err);
    else if (stamp != STAMP_ABSENT && !(recipe = find_compiled(index, name, stamp))) {
        index->has_missed = true;
        ok = recipe_load(index->arena, path_join(index->arena, index->dir, name), index->mixin_dir,
                         &recipe, err);
    }
    *out = recipe;
    return ok;
}

bool repo_index_names(RepoIndex *index, Strs *out, Err *err)
{
    if (!bring_up_to_date(index, err))
        return false;
    vec_each (entry, &index->file.entries)
        if (index->spack ? entry->size > 0
                         : entry->stamp != STAMP_ABSENT &&
                               *snapshot_word(&index->file, entry->name) != INPUT_MARK)
            vec_push(index->arena, out, snapshot_word(&index->file, entry->name));
    return true;
}

static void collect_providers(RepoIndex *index)
{
    vec_each (entry, &index->file.entries) {
        if (!entry->provides)
            continue;
        Strs virtuals = str_split(index->arena, snapshot_word(&index->file, entry->provides), ' ');
        vec_each (name, &virtuals) {
            Strs *list = map_get(&index->providers, *name);
            if (!list) {
                list = arena_make(index->arena, Strs);
                map_put(index->arena, &index->providers, *name, list);
            }
            vec_push(index->arena, list, snapshot_word(&index->file, entry->name));
        }
    }
}

bool repo_index_providers(RepoIndex *index, const char *virtual_name, Strs *out, Err *err)
{
    if (!index->is_trusted && !bring_up_to_date(index, err))
        return false;
    if (!index->providers.entries.len)
        collect_providers(index);
    const Strs *list = map_get(&index->providers, virtual_name);
    if (list)
        vec_extend(index->arena, out, list);
    return true;
}

/* A command that solves several times is better off with one sweep than with many spot checks. */
bool repo_index_trust(RepoIndex *index)
{
    open_file(index);
    index->is_trusted = !index->is_current && lists_every_name(index);
    if (index->file.entries.len < SWEEP_MANY || index->has_spot_checked)
        repo_index_check_all(index);
    return index->is_trusted && !index->sweep;
}

void repo_index_check_all(RepoIndex *index)
{
    if (index->is_trusted && !index->is_current)
        start_sweep(index);
}

void repo_index_check_some(RepoIndex *index, Strs names)
{
    const Snapshot *file = &index->file;
    if (!index->is_trusted || index->is_current || index->sweep)
        return;
    bool *chosen = arena_array(index->arena, file->entries.len, sizeof *chosen);
    /* The entries that are no package's stand for the mixins and modules that recipes draw on. */
    for (size_t i = 0; i < file->entries.len; i++) {
        char first = *snapshot_word(file, file->entries.items[i].name);
        chosen[i] = first == INPUT_MARK || first == '/';
    }
    vec_each (name, &names) {
        const SnapshotEntry *entry = snapshot_find(file, *name);
        if (entry)
            chosen[entry - file->entries.items] = true;
    }
    index->spot_check = sweep_start(index->arena, index->dir_fd, index->stamper, file, chosen);
    index->has_spot_checked = true;
}

bool repo_index_is_trusted(const RepoIndex *index)
{
    return index->is_trusted;
}

void repo_index_review_trust(RepoIndex *index)
{
    index->is_trusted =
        index->spot_check && !index->has_missed && matches(index, sweep_finish(index->spot_check));
}

void repo_index_end_trust(RepoIndex *index)
{
    index->is_trusted = false;
    cancel(&index->spot_check);
    cancel(&index->sweep);
}
