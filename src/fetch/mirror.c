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

struct MirrorDirectory {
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
                                        ".zip",    ".gz",     ".xz",      ".bz2",     ".whl"};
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
    return version && !strpbrk(version, " /") ? version : NULL;
}

static void add_path_by_name(Arena *arena, const Source *source, const char *extension, Strs *paths)
{
    const char *version = source_version(arena, source);
    if (version)
        vec_push(
            arena, paths,
            str_fmt(arena, "%s/%s-%s%s", source->package, source->package, version, extension));
}

/* Spack gives no extension to a file that it does not unpack. For an archive, it also looks before
 * SourceForge's "/download", and in the query. */
static const char *spacks_extension(Arena *arena, const Source *source, const Url *upstream)
{
    const char *path = upstream->path;
    if (source->kind == SOURCE_FILE)
        return "";
    if (str_ends(path, "/download"))
        path = path_dir(arena, path);
    const char *extension = archive_extension(*archive_extension(path) ? path : upstream->query);
    return *extension ? extension : str_ends(path, ".tar.Z") ? ".tar.Z" : ".tar.gz";
}

Strs mirror_layout(Arena *arena, const Source *source, const Url *upstream)
{
    const char *own = archive_extension(upstream->path);
    Strs extensions = {0}, paths = {0};
    strs_add(arena, &extensions, !*own && source->kind == SOURCE_ARCHIVE ? ".tar.gz" : own);
    strs_add(arena, &extensions, spacks_extension(arena, source, upstream));
    Strs checksums = source->sha2 ? STRS(strchr(source->sha2, ':') + 1) : source->sha256;
    vec_each (extension, &extensions)
        vec_each (hex, &checksums)
            vec_push(arena, &paths,
                     str_fmt(arena, "_source-cache/archive/%.2s/%s%s", *hex, *hex, *extension));
    vec_each (extension, &extensions)
        add_path_by_name(arena, source, *extension, &paths);
    return paths;
}

Strs mirror_git_layout(Arena *arena, const Source *source, const char *repository_path,
                       const char *commit)
{
    Strs paths = {0};
    if (commit && !strstr(repository_path, "..")) {
        const char *parts = strs_join(arena, str_split(arena, repository_path, '/'), "/");
        vec_push(arena, &paths, str_fmt(arena, "_source-cache/git/%s/%s.tar.gz", parts, commit));
    }
    add_path_by_name(arena, source, ".tar.gz", &paths);
    return paths;
}

bool mirror_lacks_file(long status)
{
    /* S3 answers 403 for a missing file if the client may not list the bucket. */
    return status == 403 || status == 404 || status == 410;
}

MirrorDirectory *mirror_directory_new(Arena *arena, const Fetcher *fetcher, const char *path)
{
    MirrorDirectory *directory = arena_make(arena, MirrorDirectory);
    directory->arena = arena;
    directory->path = path;
    directory->memo_path =
        source_cache_path(arena, fetcher, "mirror", sha256_hex(arena, str_of(path)));
    return directory;
}

Strs mirror_directory_named(MirrorDirectory *directory, const Source *source, const Url *upstream)
{
    Arena *arena = directory->arena;
    Strs names = mirror_layout(arena, source, upstream), paths = {0};
    strs_add(arena, &names, path_join(arena, source->package, path_base(upstream->path)));
    strs_add(arena, &names, path_base(upstream->path));
    vec_each (name, &names) {
        const char *path = path_join(arena, directory->path, *name);
        if (file_exists(path) && !file_is_dir(path))
            vec_push(arena, &paths, path);
    }
    return paths;
}

/* Content-addressed stores name a file "ab/abCHECKSUM". Trusting such a name for the search avoids
 * reading gigabytes. */
static const char *checksum_in_name(Arena *arena, const char *path)
{
    const char *name = path_base(path);
    const char *stem = str_slice(arena, name, strcspn(name, "."));
    const char *dir = path_base(path_dir(arena, path));
    return hash_is_hex(stem, HEX_LEN, HEX_LEN) && strlen(dir) == 2 && str_starts(stem, dir) ? stem
                                                                                            : NULL;
}

static void add_file(MirrorDirectory *directory, const char *path, const struct stat *info)
{
    Arena *arena = directory->arena;
    MirrorFile file = {
        .path = str_dup(arena, path),
        .stamp =
            str_fmt(arena, "%jx-%jx-%jx.%lx", (uintmax_t)info->st_ino, (uintmax_t)info->st_size,
                    (uintmax_t)info->st_ctim.tv_sec, (unsigned long)info->st_ctim.tv_nsec),
    };
    vec_push(arena, &directory->files, file);
    const char *checksum = checksum_in_name(arena, path);
    if (checksum)
        map_put(arena, &directory->checksums, file.stamp, checksum);
}

static void load_memo(MirrorDirectory *directory)
{
    Arena *arena = directory->arena;
    Err ignored = err_new(arena);
    Str memo;
    if (!file_read(arena, directory->memo_path, &memo, &ignored))
        return;
    Strs lines = str_split(arena, memo.ptr, '\n');
    vec_each (line, &lines) {
        Strs words = str_split(arena, *line, ' ');
        if (words.len == 2 && hash_is_hex(words.items[0], HEX_LEN, HEX_LEN))
            map_put(arena, &directory->checksums, words.items[1], words.items[0]);
    }
}

static void save_memo(const MirrorDirectory *directory)
{
    Arena *scratch = arena_new();
    Err ignored = err_new(scratch);
    Buf memo = {.arena = scratch};
    vec_each (file, &directory->files) {
        const char *checksum = map_get(&directory->checksums, file->stamp);
        if (checksum)
            buf_fmt(&memo, "%s %s\n", checksum, file->stamp);
    }
    if (dir_make(path_dir(scratch, directory->memo_path), &ignored))
        file_replace(directory->memo_path, str_of(buf_text(&memo)), false, &ignored);
    arena_free(scratch);
}

/* Unlike dir_walk, this follows links and skips what cannot be read. */
static void list_files(MirrorDirectory *directory)
{
    directory->listed = true;
    FTS *walk = fts_open((char *[]){(char *)directory->path, NULL}, FTS_LOGICAL, NULL);
    if (!walk)
        return;
    for (FTSENT *entry; (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_D && entry->fts_level &&
            (str_ends(entry->fts_name, ".git") || str_eq(entry->fts_name, MIRROR_CACHE_DIRECTORY)))
            fts_set(walk, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_F)
            add_file(directory, entry->fts_path, entry->fts_statp);
    }
    fts_close(walk);
    load_memo(directory);
}

static bool resembles(const MirrorFile *file, const MirrorDirectory *directory, const char *package,
                      const char *version)
{
    const char *relative = file->path + strlen(directory->path);
    return strcasestr(relative, package) || (version && strstr(relative, version));
}

/* Files are tried in this order: known checksums, likely names, and the rest. */
typedef enum { PASS_KNOWN, PASS_LIKELY, PASS_REST, PASS_COUNT } Pass;

static const char *find_checksum(MirrorDirectory *directory, const Source *source,
                                 const char *version)
{
    Err ignored = err_new(directory->arena);
    for (Pass pass = PASS_KNOWN; pass < PASS_COUNT; pass++) {
        vec_each (file, &directory->files) {
            const char *checksum = map_get(&directory->checksums, file->stamp);
            bool due = pass == PASS_REST || (pass == PASS_LIKELY &&
                                             resembles(file, directory, source->package, version));
            if (!checksum && due && sha256_file(directory->arena, file->path, &checksum, &ignored))
                map_put(directory->arena, &directory->checksums, file->stamp, checksum);
            if (checksum && strs_contain(source->sha256, checksum))
                return file->path;
        }
    }
    return NULL;
}

Strs mirror_directory_search(MirrorDirectory *directory, const Source *source)
{
    if (!directory->listed)
        list_files(directory);
    const char *version = source_version(directory->arena, source);
    Strs paths = {0};
    if (!source->sha256.len) {
        vec_each (file, &directory->files)
            if (resembles(file, directory, source->package, version))
                vec_push(directory->arena, &paths, file->path);
        return paths;
    }
    size_t known = directory->checksums.entries.len;
    const char *path = find_checksum(directory, source, version);
    if (directory->checksums.entries.len > known)
        save_memo(directory);
    if (path)
        vec_push(directory->arena, &paths, path);
    return paths;
}
