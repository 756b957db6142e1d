#include "binary/relocate.h"

#include "base/file.h"
#include "base/map.h"
#include "base/path.h"
#include "binary/bulk.h"
#include "binary/bytes.h"
#include "binary/compressed.h"
#include "binary/elf.h"
#include "binary/patch.h"
#include "binary/pieces.h"
#include "binary/regions.h"
#include "binary/shebang.h"
#include "binary/static_archive.h"
#include "compress/zlib.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

/* The work on one file. */
typedef struct {
    Arena *scratch;
    const PathSearch *search;
    const char *path;
    struct stat info;
    Str bytes; /* empty for bulk data */
    Patches patches;
    uint64_t new_size;
} Edit;

static bool save(const Edit *edit, Err *err)
{
    return patches_write(edit->path, edit->patches, edit->new_size, err);
}

static void add_patch(Edit *edit, uint64_t offset, const char *bytes, size_t len)
{
    if (!edit->bytes.len || memcmp(edit->bytes.ptr + offset, bytes, len) != 0)
        vec_push(edit->scratch, &edit->patches, (Patch){offset, {bytes, len}});
}

static void edit_text(Edit *edit)
{
    Str text = shebang_restore(edit->scratch, edit->bytes);
    text = shebang_fit(edit->scratch, path_search_replace(edit->scratch, edit->search, text));
    edit->new_size = text.len;
    if (text.len != edit->bytes.len || memcmp(text.ptr, edit->bytes.ptr, text.len) != 0)
        vec_push(edit->scratch, &edit->patches, (Patch){0, text});
}

static bool edit_gzip(Edit *edit, Str text, Err *err)
{
    Str moved = path_search_replace(edit->scratch, edit->search, text), packed;
    if (str_eq(moved.ptr, text.ptr))
        return true;
    if (!gzip_compress(edit->scratch, moved, &packed, err))
        return false;
    edit->new_size = packed.len;
    vec_push(edit->scratch, &edit->patches, (Patch){0, packed});
    return true;
}

/* Padding with leading slashes keeps the string's length, and any pointer into its end. */
static char *pad_left(Arena *arena, const char *path, size_t room)
{
    char *padded = arena_alloc(arena, room + 1);
    size_t len = strlen(path);
    memset(padded, '/', room - len);
    memcpy(padded + room - len, path, len + 1);
    return padded;
}

static bool lacks_room(const Edit *edit, const char *path, uint64_t room, Err *err)
{
    err_record(err, ERR_FAILED, (Loc){0},
               "cannot relocate: %s has room for %llu characters, too few for %s", edit->path,
               (unsigned long long)room, path);
    return err_hint(err, "use a shorter path, or build the package from source");
}

/* Programs keep the names of headers for their assertions, and the options that they were
 * configured with for --version. Neither is ever opened. */
static bool is_only_shown(const Edit *edit, const Site *site)
{
    Str after = bytes_after(edit->bytes, site->offset + site->room);
    const char *rest = str_slice(edit->scratch, after.ptr, strnlen(after.ptr, after.len));
    const char *extension = strrchr(rest, '.');
    size_t word = site->offset;
    while (word && !strchr(" '\"", edit->bytes.ptr[word - 1]))
        word--;
    Str before = {edit->bytes.ptr + word, site->offset - word};
    return strs_contain(STRS(".h", ".hpp", ".hh", ".hxx", ".cuh", ".tcc", ".inl", ".inc"),
                        extension) ||
           (strstr(rest, "/include/") && !extension) || bytes_start(before, "--with") ||
           bytes_start(before, "-I") || bytes_start(before, "-L") || bytes_start(before, "-Wl,") ||
           memmem(before.ptr, before.len, "FLAGS=", strlen("FLAGS="));
}

static bool edit_string(Edit *edit, const Site *site, const PathMove *move, Err *err)
{
    if (strlen(move->to) <= site->room) {
        add_patch(edit, site->offset, pad_left(edit->scratch, move->to, site->room), site->room);
        return true;
    }
    return site->is_optional ||
           (move->is_foreign && edit->bytes.len && is_only_shown(edit, site)) ||
           lacks_room(edit, move->to, site->room, err);
}

static bool edit_rpath(Edit *edit, const Site *site, Err *err)
{
    Arena *scratch = edit->scratch;
    const char *old = edit->bytes.ptr + site->offset;
    Str moved = path_search_replace(scratch, edit->search, (Str){old, strnlen(old, site->room)});
    Strs entries = str_split(scratch, moved.ptr, ':');
    Map unique = {0};
    vec_each (entry, &entries) {
        while (str_starts(*entry, "//"))
            ++*entry;
        if (!path_is_system(*entry))
            map_put(scratch, &unique, *entry, NULL);
    }
    const char *rpath = strs_join(scratch, map_keys(scratch, &unique), ":");
    size_t len = strlen(rpath), free_room = site->room - site->tail;
    if (len < free_room) {
        char *cleared = arena_alloc(scratch, free_room);
        add_patch(edit, site->offset, memcpy(cleared, rpath, len + 1), free_room);
        return true;
    }
    /* If there is no room for a terminator, the new RPATH must end with the existing tail. */
    if (len > site->room || (len < site->room && *rpath != '/') ||
        memcmp(rpath + len - site->tail, old + free_room, site->tail) != 0)
        return lacks_room(edit, str_fmt(scratch, "the RPATH %s", rpath), site->room, err);
    add_patch(edit, site->offset, pad_left(scratch, rpath, site->room), site->room);
    return true;
}

static bool edit_link(const Edit *edit, bool *has_path, Err *err)
{
    const char *old = file_link_target(edit->scratch, edit->path);
    if (!old)
        return err_system(err, "cannot read the link %s", edit->path);
    *has_path = path_search_find(edit->scratch, edit->search, str_of(old)).len > 0;
    const char *target = path_search_replace(edit->scratch, edit->search, str_of(old)).ptr;
    if (str_eq(old, target))
        return true;
    const char *dir = path_dir(edit->scratch, edit->path);
    struct stat info;
    bool is_read_only = stat(dir, &info) == 0 && !(info.st_mode & S_IWUSR);
    if (is_read_only)
        chmod(dir, info.st_mode | S_IWUSR);
    bool ok = (unlink(edit->path) == 0 && symlink(target, edit->path) == 0) ||
              err_system(err, "cannot replace the link %s", edit->path);
    if (is_read_only)
        chmod(dir, info.st_mode);
    return ok;
}

static Site rpath_site(Str bytes, const Region *region)
{
    /* A symbol's name has no slash, so it can share only what follows the last one. */
    size_t tail = 0, room = region->end - region->start;
    while (tail < room && !strchr("/:", bytes.ptr[region->end - tail - 1]))
        tail++;
    return (Site){.kind = SITE_RPATH, .offset = region->start, .room = room, .tail = tail};
}

static void add_keyed_sites(const Edit *edit, SiteKind kind, Strs keys, Sites *sites)
{
    vec_each (key, &keys)
        vec_push(edit->scratch, sites, (Site){.kind = kind, .key = *key});
}

static bool scan_compressed(Edit *edit, Sites *sites, Err *err)
{
    Strs keys = {0};
    Str text = {0};
    if (!compressed_find_keys(edit->scratch, edit->search, edit->bytes, &keys, err) ||
        (keys.len && !compressed_text(edit->scratch, edit->bytes, &text, err)))
        return false;
    add_keyed_sites(edit, text.ptr ? SITE_GZIP : SITE_PINNED, keys, sites);
    return !text.ptr || edit_gzip(edit, text, err);
}

typedef struct {
    Edit *edit;
    Sites *sites;
    bool is_compressed;
} BulkScan;

static bool scan_window(void *context, const FileWindow *window, Err *err)
{
    BulkScan *scan = context;
    Edit *edit = scan->edit;
    scan->is_compressed |= !window->offset && compressed_recognise(window->bytes);
    PathHits hits = path_search_find(edit->scratch, edit->search, window->bytes);
    vec_each (hit, &hits) {
        Site site = {.kind = scan->is_compressed ? SITE_PINNED : SITE_STRING,
                     .offset = window->offset + hit->offset,
                     .room = strlen(hit->move->from),
                     .key = hit->move->key};
        if (site.offset < window->start || site.offset >= window->end)
            continue;
        if (!scan->is_compressed && !edit_string(edit, &site, hit->move, err))
            return false;
        vec_push(edit->scratch, scan->sites, site);
    }
    return true;
}

static bool scan_content(Edit *edit, Sites *sites, Err *err)
{
    if (edit->info.st_size && !edit->bytes.len)
        return file_each_window(edit->path, PATH_MAX, scan_window, &(BulkScan){edit, sites, false},
                                err);
    if (compressed_recognise(edit->bytes))
        return scan_compressed(edit, sites, err);
    PathHits hits = path_search_find(edit->scratch, edit->search, edit->bytes);
    bool is_code = elf_recognise(edit->bytes) || static_archive_recognise(edit->bytes);
    if (!hits.len && !is_code)
        return true;
    if (hits.len && !memchr(edit->bytes.ptr, '\0', edit->bytes.len)) {
        vec_push(edit->scratch, sites, (Site){.kind = SITE_TEXT});
        edit_text(edit);
        return true;
    }
    Regions regions = regions_find(edit->scratch, edit->bytes);
    if (is_code)
        add_keyed_sites(edit, SITE_PINNED,
                        pieces_find(edit->scratch, edit->search, edit->bytes, hits, regions),
                        sites);
    const Region *last_rpath = NULL;
    vec_each (hit, &hits) {
        const Region *region = regions_at(regions, hit->offset);
        if (region && (region->kind == REGION_OPAQUE || region == last_rpath))
            continue;
        Site site = {.kind = SITE_STRING, .offset = hit->offset, .key = hit->move->key};
        site.room = strlen(hit->move->from);
        site.is_optional = region != NULL;
        if (region && region->kind == REGION_RPATH) {
            site = rpath_site(edit->bytes, region);
            last_rpath = region;
        }
        if (site.kind == SITE_RPATH ? !edit_rpath(edit, &site, err)
                                    : !edit_string(edit, &site, hit->move, err))
            return false;
        vec_push(edit->scratch, sites, site);
    }
    return true;
}

static bool map_content(Edit *edit, Err *err)
{
    edit->new_size = (uint64_t)edit->info.st_size;
    return binary_map(edit->path, &edit->bytes, err);
}

static bool scan_file(Arena *arena, const PathSearch *search, const DirEntry *entry, Sites *out,
                      Err *err)
{
    Edit edit = {arena_new(), search, .path = entry->path, .info = entry->info};
    Sites sites = {0};
    bool ok = true, has_path = false;
    if (S_ISLNK(entry->info.st_mode))
        ok = edit_link(&edit, &has_path, err);
    else if (S_ISREG(entry->info.st_mode))
        ok = map_content(&edit, err) && scan_content(&edit, &sites, err) && save(&edit, err);
    if (has_path)
        vec_push(arena, out, (Site){.kind = SITE_LINK});
    vec_extend(arena, out, &sites);
    file_unmap(edit.bytes);
    arena_free(edit.scratch);
    return ok;
}

/* A key that all names of a hard-linked file share; NULL for any other file. */
static const char *shared_identity(Arena *arena, const struct stat *info)
{
    if (!S_ISREG(info->st_mode) || info->st_nlink < 2)
        return NULL;
    return str_fmt(arena, "%llx", (unsigned long long)info->st_ino);
}

bool relocate_scan(Arena *arena, const char *prefix, PathMoves moves, Sites *out, Err *err)
{
    *out = (Sites){0};
    DirEntries entries;
    if (!dir_walk(arena, prefix, &entries, err))
        return false;
    PathSearch search = path_search_new(arena, moves);
    Map seen = {0};
    vec_each (entry, &entries) {
        /* Each name gets the sites, since an archive may turn hard links into copies. */
        const char *identity = shared_identity(arena, &entry->info);
        Sites *sites = identity ? map_get(&seen, identity) : NULL;
        if (!sites) {
            sites = arena_make(arena, Sites);
            if (!scan_file(arena, &search, entry, sites, err))
                return false;
            if (identity)
                map_put(arena, &seen, identity, sites);
        }
        vec_each (site, sites) {
            site->file = entry->relative;
            vec_push(arena, out, *site);
        }
    }
    return true;
}

static bool check_pinned(const Edit *edit, const Site *site, Err *err)
{
    const char *old = "a directory";
    vec_each (move, &edit->search->moves) {
        if (!str_eq(move->key, site->key))
            continue;
        if (str_eq(move->from, move->to))
            return true;
        old = move->from;
    }
    err_record(err, ERR_FAILED, (Loc){0}, "cannot relocate: %s names %s %s", edit->path, old,
               edit->bytes.len && !compressed_recognise(edit->bytes)
                   ? "in pieces that the compiler has cut apart"
                   : "inside an archive");
    return err_hint(err,
                    "use the same path as where it was built, or build the package from source");
}

static bool edit_site(Edit *edit, Site *site, Err *err)
{
    Str text;
    if (site->kind == SITE_PINNED)
        return check_pinned(edit, site, err);
    /* A gzip file has a site for each directory, and the first moves them all. */
    if (site->kind == SITE_GZIP)
        return edit->patches.len || (compressed_text(edit->scratch, edit->bytes, &text, err) &&
                                     (!text.ptr || edit_gzip(edit, text, err)));
    if (site->kind == SITE_TEXT) {
        if (!edit->bytes.len && !file_map(edit->path, &edit->bytes, err))
            return false;
        edit_text(edit);
        return true;
    }
    uint64_t size = site->kind == SITE_STRING ? (uint64_t)edit->info.st_size : edit->bytes.len;
    if (site->kind == SITE_LINK || site->offset > size || site->room > size - site->offset ||
        site->tail > site->room)
        return err_fail(err, "%s does not match its relocation record", edit->path);
    if (site->kind == SITE_RPATH)
        return edit_rpath(edit, site, err);
    vec_each (move, &edit->search->moves) {
        if (!str_eq(move->key, site->key))
            continue;
        const PathMove *chosen = path_search_choose(
            edit->scratch, edit->search, move, bytes_after(edit->bytes, site->offset + site->room));
        site->key = chosen->key;
        return edit_string(edit, site, chosen, err);
    }
    return err_fail(err, "cannot relocate %s: it refers to a directory whose new path is unknown",
                    edit->path);
}

/* The sites may come from another machine, so nothing outside of the prefix may be reached. */
static bool move_file(Edit *edit, const char *prefix, Sites sites, Err *err)
{
    bool is_link = sites.items[0].kind == SITE_LINK, has_path;
    const char *top = file_real_path(edit->scratch, prefix);
    const char *dir =
        top ? file_real_path(edit->scratch, path_dir(edit->scratch, edit->path)) : NULL;
    if (!dir)
        return err_system(err, "cannot examine %s", edit->path);
    if (!path_within(dir, top) ||
        !(is_link ? S_ISLNK(edit->info.st_mode) : S_ISREG(edit->info.st_mode)))
        return err_fail(err, "%s does not match its relocation record", edit->path);
    if (is_link)
        return edit_link(edit, &has_path, err);
    bool ok = map_content(edit, err);
    vec_each (site, &sites)
        ok = ok && edit_site(edit, site, err);
    ok = ok && save(edit, err);
    file_unmap(edit->bytes);
    return ok;
}

bool relocate_sites(const char *prefix, Sites sites, PathMoves moves, Err *err)
{
    Arena *arena = arena_new();
    PathSearch search = path_search_new(arena, moves);
    Map seen = {0};
    bool ok = true;
    for (size_t at = 0; ok && at < sites.len;) {
        Sites own = {.items = sites.items + at};
        for (; at < sites.len && str_eq(sites.items[at].file, own.items->file); at++)
            own.len++;
        Edit edit = {NULL, &search, .path = path_join(arena, prefix, own.items->file)};
        if (lstat(edit.path, &edit.info) != 0) {
            ok = errno == ENOENT || err_system(err, "cannot examine %s", edit.path);
            continue;
        }
        const char *identity = shared_identity(arena, &edit.info);
        if (identity && map_find(&seen, identity))
            continue;
        if (identity)
            map_put(arena, &seen, identity, NULL);
        edit.scratch = arena_new();
        ok = move_file(&edit, prefix, own, err);
        arena_free(edit.scratch);
    }
    arena_free(arena);
    return ok;
}
