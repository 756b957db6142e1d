#include "cache/layer.h"

#include "base/path.h"
#include "cache/push.h"

#include <unistd.h>

/* Adds a directory, or with a `target` a link, after the directories that lead to it. A directory
 * of a layer passes its mode on to the base's, so /tmp has to stay open to all. */
static void make_up(Layer *layer, const char *path, const char *target)
{
    if (str_eq(path, "/") || map_find(&layer->made_up, path))
        return;
    make_up(layer, path_dir(layer->arena, path), NULL);
    map_put(layer->arena, &layer->made_up, path, NULL);
    PackMember member = {.file.relative = path + 1, .time = PACK_FIXED_TIME, .target = target};
    bool is_shared = str_eq(path, "/tmp") || str_eq(path, "/var/tmp");
    member.file.info.st_mode = target ? S_IFLNK | 0777 : S_IFDIR | (is_shared ? 01777 : 0755);
    vec_push(layer->arena, &layer->members, member);
}

/* A file that could not be rewritten, such as a zip file, may name the prefix as its build saw it:
 * through the store's alias, through its draft, or with the links above the store resolved. */
static void add_other_ways_in(Layer *layer, const Store *store, const Node *node)
{
    Arena *arena = layer->arena;
    const char *prefix = store_prefix(store, node), *real = file_real_path(arena, prefix);
    const char *alias = path_dir(arena, store_build_prefix(store, node));
    Strs links = dir_glob(arena, path_dir(arena, alias), str_fmt(arena, "*-%s", node->hash));
    vec_push(arena, &links, alias);
    vec_each (link, &links) {
        const char *target = file_link_target(arena, *link);
        if (target)
            make_up(layer, *link, target);
    }
    if (real && !str_eq(real, prefix))
        make_up(layer, real, prefix);
}

/* They stay out of a cache's archives, but the files of the prefix load libraries through them. */
static bool list_pins(Arena *arena, const char *prefix, PackMembers *out, Err *err)
{
    DirEntries files;
    if (!dir_walk(arena, path_join(arena, prefix, PREFIX_META), &files, err))
        return false;
    vec_each (file, &files)
        if (path_within(path_join(arena, PREFIX_META, file->relative), LINKAGE_PINS))
            vec_push(arena, out, (PackMember){*file, .time = PACK_FIXED_TIME});
    return true;
}

bool layer_add_install(Layer *layer, const Store *store, const Node *node, Err *err)
{
    Arena *arena = layer->arena;
    const char *prefix = store_prefix(store, node);
    PackMembers files = {0};
    if (!push_list_files(arena, node, prefix, NULL, &files, err) ||
        !list_pins(arena, prefix, &files, err))
        return false;
    make_up(layer, prefix, NULL);
    add_other_ways_in(layer, store, node);
    vec_each (member, &files) {
        mode_t *mode = &member->file.info.st_mode;
        *mode = (*mode & S_IFMT) | (S_ISLNK(*mode) ? 0777 : *mode & S_IXUSR ? 0755 : 0644);
        member->file.relative = member->file.path + 1;
        vec_push(arena, &layer->members, *member);
    }
    return true;
}

bool layer_send(const Layer *layer, Registry *registry, OciLayer *out, Err *err)
{
    Arena *arena = registry->remote->arena;
    const char *temp;
    Packed packed;
    bool is_there;
    if (!remote_spool_path(registry->remote, &temp, err) ||
        !pack_archive(arena, layer->members, temp, (PackOptions){.as_gzip = true}, &packed, err))
        return false;
    out->blob = (OciBlob){OCI_LAYER_TYPE "+gzip", packed.sha256, packed.size};
    bool ok = pack_tar_digest(arena, temp, &out->diff_id, err) &&
              oci_has_blob(registry, &out->blob, &is_there, err) &&
              (is_there || oci_send_file(registry, &out->blob, temp, err));
    unlink(temp);
    return ok;
}
