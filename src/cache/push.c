#include "cache/push.h"

#include "base/path.h"
#include "store/manifest.h"
#include "store/store.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

static const char *output_of(const Push *push, const char *path)
{
    if (!path_within(path, PREFIX_META))
        vec_each (output, &push->outputs)
            vec_each (pattern, &output->patterns)
                if (fnmatch(*pattern, path, FNM_PATHNAME | FNM_LEADING_DIR) == 0)
                    return output->name;
    return MAIN_OUTPUT;
}

/* Python treats a .pyc file as stale unless its source keeps its modification time. */
static long time_of(const DirEntry *file)
{
    return str_ends(file->relative, ".py") ? file->info.st_mtime : PACK_FIXED_TIME;
}

static bool check_unchanged(Arena *arena, const DirEntry *file, const ManifestEntry *recorded,
                            Err *err)
{
    mode_t mode = file->info.st_mode;
    const char *target = S_ISLNK(mode) ? file_link_target(arena, file->path) : NULL;
    if (S_ISLNK(mode) && !target)
        return err_system(err, "cannot read the link %s", file->path);
    bool has_changed =
        (target && !(str_eq(recorded->type, "link") && str_eq(recorded->content, target))) ||
        (S_ISREG(mode) && !str_eq(recorded->type, "file")) ||
        (S_ISDIR(mode) && !str_eq(recorded->type, "folder"));
    return !has_changed || err_fail(err, "%s has changed", file->path);
}

bool push_list_files(Arena *arena, const Node *node, const char *prefix, const Notices *notices,
                     PackMembers *out, Err *err)
{
    Manifest manifest;
    DirEntries files;
    if (!manifest_read(arena, prefix, &manifest, err) || !dir_walk(arena, prefix, &files, err))
        return false;
    Map unseen = {0};
    vec_each (entry, &manifest)
        map_put(arena, &unseen, entry->path, entry);
    Strs added = {0};
    vec_each (file, &files) {
        const ManifestEntry *recorded = map_get(&unseen, file->relative);
        if (!recorded && !prefix_description_travels(file->relative)) {
            if (!path_within(file->relative, PREFIX_META) && !strstr(file->relative, "__pycache__"))
                vec_push(arena, &added, file->relative);
            continue;
        }
        if (recorded && !check_unchanged(arena, file, recorded, err))
            return false;
        map_put(arena, &unseen, file->relative, NULL);
        vec_push(arena, out,
                 (PackMember){*file, time_of(file), .sha256 = recorded ? recorded->content : NULL});
    }
    map_each (entry, &unseen)
        if (entry->value)
            return err_fail(err, "%s/%s is missing", prefix, entry->key);
    if (added.len)
        warning(notices, "%s: not pushing files that were added after the install: %s%s",
                node->name, added.items[0], added.len > 1 ? ", and more" : "");
    return true;
}

/* Returns a map from output to PackMembers. */
static Map sort_files(Arena *arena, const Push *push, PackMembers files)
{
    Map outputs = {0};
    map_put(arena, &outputs, MAIN_OUTPUT, arena_make(arena, PackMembers));
    vec_each (file, &files) {
        const char *output = output_of(push, file->file.relative);
        if (!map_get(&outputs, output))
            map_put(arena, &outputs, output, arena_make(arena, PackMembers));
        PackMembers *members = map_get(&outputs, output);
        vec_push(arena, members, *file);
    }
    return outputs;
}

static bool push_archive(Arena *arena, Remote *remote, const Push *push, PackMembers members,
                         Archive *archive, Err *err)
{
    const char *temp;
    Packed packed;
    if (!remote_spool_path(remote, &temp, err) ||
        !pack_archive(arena, members, temp, (PackOptions){.threads = push->threads}, &packed, err))
        return false;
    archive->sha256 = packed.sha256;
    archive->size = packed.size;
    Object blob = object_of_archive(archive);
    bool ok = remote->ops->upload(remote, &blob, temp, err);
    unlink(temp);
    return ok;
}

bool push_run(Arena *arena, Cache *cache, const Push *push, uint64_t *size, Err *err)
{
    Remote *remote = &cache->remote;
    PackMembers files = {0};
    Entry entry = {push->node, .references = push->references};
    if (!push_list_files(arena, push->node, push->prefix, remote->notices, &files, err))
        return false;
    Map outputs = sort_files(arena, push, files);
    map_each (output, &outputs) {
        Archive archive = {.output = output->key};
        if (!push_archive(arena, remote, push, *(PackMembers *)output->value, &archive, err))
            return false;
        vec_push(arena, &entry.archives, archive);
    }
    *size = entry_size(&entry);
    Object object = {OBJECT_ENTRY, .name = push->node->name, .id = push->node->hash,
                     .family = push->family};
    Str text;
    return entry_write(arena, &entry, push->key, &text, err) &&
           remote->ops->write(remote, &object, text, entry.archives, err) &&
           cache_confirm_push(cache, entry.archives, err);
}

static bool copy_archive(Remote *remote, const Lookup *from, const Archive *archive, Err *err)
{
    const char *temp;
    if (!remote_spool_path(remote, &temp, err))
        return false;
    int fd = open(temp, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return err_system(err, "cannot write %s", temp);
    bool ok = cache_download_into(from, archive, fd, err);
    if (close(fd) != 0 && ok)
        ok = err_system(err, "cannot write %s", temp);
    Object blob = object_of_archive(archive);
    ok = ok && remote->ops->upload(remote, &blob, temp, err);
    unlink(temp);
    return ok;
}

bool push_copy(Cache *cache, const Lookup *from, const char *family, Err *err)
{
    Remote *remote = &cache->remote;
    Archives archives = from->entry.archives;
    vec_each (archive, &archives)
        if (!copy_archive(remote, from, archive, err))
            return false;
    Object object = from->object;
    object.family = family;
    return remote->ops->write(remote, &object, from->text, archives, err) &&
           cache_confirm_push(cache, archives, err);
}
