#include "fetch/mirror.h"

#include "base/encoding.h"
#include "base/file.h"
#include "base/path.h"
#include "base/sha256.h"
#include "fetch/source_cache.h"

#include <fts.h>

enum { HEX_LEN = 2 * SHA256_SIZE };

typedef struct {
    const char *path;
    const char *stamp; /* changes whenever the content may have */
} MirrorFile;

struct MirrorFolder {
    Arena *arena;
    const char *path;
    const char *memo_path; /* lines of "CHECKSUM STAMP", so that each file is hashed only once */
    bool listed;
    VEC(MirrorFile) files;
    Map checksums; /* by stamp */
};

/* With its dot; "" for a file that is no archive. */
static const char *archive_extension(const char *path)
{
    static const char *const known[] = {".tar.gz", ".tar.xz", ".tar.bz2", ".tar.zst", ".tgz",
                                        ".txz",    ".tbz2",   ".tbz",     ".tzst",    ".tar",
                                        ".zip",    ".gz",     ".xz",      ".bz2"};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (str_ends(path, known[i]))
            return known[i];
    return "";
}

/* NULL for a patch or a resource, whose label is not "package@version". */
static const char *source_version(Arena *arena, const Source *source)
{
    const char *start = str_fmt(arena, "%s@", source->package);
    const char *version = str_starts(source->label, start) ? source->label + strlen(start) : NULL;
    return version && source->kind == SOURCE_ARCHIVE && !strpbrk(version, " /") ? version : NULL;
}

Strs mirror_layout(Arena *arena, const Source *source, const Url *upstream)
{
    const char *extension = archive_extension(upstream->path);
    if (!*extension && source->kind == SOURCE_ARCHIVE)
        extension = ".tar.gz";
    Strs paths = {0};
    vec_each (sha256, &source->sha256)
        vec_push(arena, &paths,
                 str_fmt(arena, "_source-cache/archive/%.2s/%s%s", *sha256, *sha256, extension));
    const char *version = source_version(arena, source);
    if (version)
        vec_push(
            arena, &paths,
            str_fmt(arena, "%s/%s-%s%s", source->package, source->package, version, extension));
    return paths;
}

MirrorFolder *mirror_folder_new(Arena *arena, const Fetcher *fetcher, const char *path)
{
    MirrorFolder *folder = arena_make(arena, MirrorFolder);
    folder->arena = arena;
    folder->path = path;
    folder->memo_path =
        source_cache_path(arena, fetcher, "mirror", sha256_hex(arena, str_of(path)));
    return folder;
}

Strs mirror_folder_named(MirrorFolder *folder, const Source *source, const Url *upstream)
{
    Arena *arena = folder->arena;
    Strs names = mirror_layout(arena, source, upstream), paths = {0};
    strs_add(arena, &names, path_join(arena, source->package, path_base(upstream->path)));
    strs_add(arena, &names, path_base(upstream->path));
    vec_each (name, &names) {
        const char *path = path_join(arena, folder->path, *name);
        if (file_exists(path) && !file_is_dir(path))
            vec_push(arena, &paths, path);
    }
    return paths;
}

/* Stores of content name a file "ab/abCHECKSUM". Such a name spares reading gigabytes. */
static const char *checksum_in_name(Arena *arena, const char *path)
{
    const char *name = path_base(path);
    const char *stem = str_slice(arena, name, strcspn(name, "."));
    const char *dir = path_base(path_dir(arena, path));
    return hash_is_hex(stem, HEX_LEN, HEX_LEN) && strlen(dir) == 2 && str_starts(stem, dir) ? stem
                                                                                            : NULL;
}

static void add_file(MirrorFolder *folder, const char *path, const struct stat *info)
{
    Arena *arena = folder->arena;
    MirrorFile file = {
        .path = str_dup(arena, path),
        .stamp =
            str_fmt(arena, "%jx-%jx-%jx.%lx", (uintmax_t)info->st_ino, (uintmax_t)info->st_size,
                    (uintmax_t)info->st_ctim.tv_sec, (unsigned long)info->st_ctim.tv_nsec),
    };
    vec_push(arena, &folder->files, file);
    const char *checksum = checksum_in_name(arena, path);
    if (checksum)
        map_put(arena, &folder->checksums, file.stamp, checksum);
}

static void load_memo(MirrorFolder *folder)
{
    Arena *arena = folder->arena;
    Err ignored = err_new(arena);
    Str memo;
    if (!file_read(arena, folder->memo_path, &memo, &ignored))
        return;
    Strs lines = str_split(arena, memo.ptr, '\n');
    vec_each (line, &lines) {
        Strs words = str_split(arena, *line, ' ');
        if (words.len == 2 && hash_is_hex(words.items[0], HEX_LEN, HEX_LEN))
            map_put(arena, &folder->checksums, words.items[1], words.items[0]);
    }
}

static void save_memo(const MirrorFolder *folder)
{
    Arena *scratch = arena_new();
    Err ignored = err_new(scratch);
    Buf memo = {.arena = scratch};
    vec_each (file, &folder->files) {
        const char *checksum = map_get(&folder->checksums, file->stamp);
        if (checksum)
            buf_fmt(&memo, "%s %s\n", checksum, file->stamp);
    }
    if (dir_make(path_dir(scratch, folder->memo_path), &ignored))
        file_replace(folder->memo_path, str_of(buf_text(&memo)), false, &ignored);
    arena_free(scratch);
}

/* Unlike dir_walk, this follows links, and passes over what cannot be read. */
static void list_files(MirrorFolder *folder)
{
    folder->listed = true;
    FTS *walk = fts_open((char *[]){(char *)folder->path, NULL}, FTS_LOGICAL, NULL);
    if (!walk)
        return;
    for (FTSENT *entry; (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_D && entry->fts_level &&
            (str_ends(entry->fts_name, ".git") || str_eq(entry->fts_name, MIRROR_CACHE_FOLDER)))
            fts_set(walk, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_F)
            add_file(folder, entry->fts_path, entry->fts_statp);
    }
    fts_close(walk);
    load_memo(folder);
}

static bool resembles(const MirrorFile *file, const MirrorFolder *folder, const char *package,
                      const char *version)
{
    const char *relative = file->path + strlen(folder->path);
    return strcasestr(relative, package) || (version && strstr(relative, version));
}

/* The order of a search: what costs nothing, what is likely, and the rest. */
typedef enum { PASS_KNOWN, PASS_LIKELY, PASS_REST, PASS_COUNT } Pass;

static const char *find_checksum(MirrorFolder *folder, const Source *source, const char *version)
{
    Err ignored = err_new(folder->arena);
    for (Pass pass = PASS_KNOWN; pass < PASS_COUNT; pass++) {
        vec_each (file, &folder->files) {
            const char *checksum = map_get(&folder->checksums, file->stamp);
            bool due = pass == PASS_REST ||
                       (pass == PASS_LIKELY && resembles(file, folder, source->package, version));
            if (!checksum && due && sha256_file(folder->arena, file->path, &checksum, &ignored))
                map_put(folder->arena, &folder->checksums, file->stamp, checksum);
            if (checksum && strs_contain(source->sha256, checksum))
                return file->path;
        }
    }
    return NULL;
}

Strs mirror_folder_search(MirrorFolder *folder, const Source *source)
{
    if (!folder->listed)
        list_files(folder);
    const char *version = source_version(folder->arena, source);
    Strs paths = {0};
    if (!source->sha256.len) {
        vec_each (file, &folder->files)
            if (resembles(file, folder, source->package, version))
                vec_push(folder->arena, &paths, file->path);
        return paths;
    }
    size_t known = folder->checksums.entries.len;
    const char *path = find_checksum(folder, source, version);
    if (folder->checksums.entries.len > known)
        save_memo(folder);
    if (path)
        vec_push(folder->arena, &paths, path);
    return paths;
}
