#include "cache/pull.h"

#include "base/file.h"
#include "base/path.h"
#include "fetch/unpack.h"

#include <unistd.h>

typedef VEC(int) Fds;

static bool download(Arena *arena, const Pull *pull, Fds *fds, Strs *omitted, Err *err)
{
    pull->on_phase(pull->context, "download");
    vec_each (archive, &pull->from->entry.archives) {
        int fd;
        if (strs_contain(pull->without, archive->output))
            vec_push(arena, omitted, archive->output);
        else if (cache_download(pull->from, archive, &fd, err))
            vec_push(arena, fds, fd);
        else
            return false;
    }
    return true;
}

static bool unpack(Arena *arena, const Pull *pull, const char *prefix, Fds fds, Strs omitted,
                   Err *err)
{
    pull->on_phase(pull->context, "unpack");
    /* Made first, so that no archive can put a link in its place. */
    bool ok = dir_make(path_join(arena, prefix, PREFIX_META), err);
    vec_each (fd, &fds)
        ok = ok && unpack_into(*fd, prefix, UNPACK_DEFAULT_LIMITS,
                               STRS(PREFIX_RECORD, PREFIX_EXPLICIT, PREFIX_OMITTED), err);
    return ok && (!omitted.len ||
                  file_write(path_join(arena, prefix, PREFIX_OMITTED),
                             str_of(str_fmt(arena, "%s\n", strs_join(arena, omitted, "\n"))), err));
}

static bool place(Arena *arena, Store *store, const Pull *pull, Fds fds, Strs omitted, Err *err)
{
    if (!store_begin(store, pull->node, err) ||
        !unpack(arena, pull, store_prefix(store, pull->node), fds, omitted, err))
        return false;
    pull->on_phase(pull->context, "relocate");
    return store_adopt(store, pull->node, pull->is_explicit, err);
}

bool pull_run(Arena *arena, Store *store, const Pull *pull, Err *err)
{
    Fds fds = {0};
    Strs omitted = {0};
    bool ok = download(arena, pull, &fds, &omitted, err) &&
              (place(arena, store, pull, fds, omitted, err) ||
               err_context(err, "cannot install %s from the cache %s",
                           node_label(arena, pull->node), pull->from->cache->label));
    vec_each (fd, &fds)
        close(*fd);
    return ok;
}

Strs pull_omitted(Arena *arena, const char *prefix)
{
    Err ignored = err_new(arena);
    Str text;
    if (!file_read(arena, path_join(arena, prefix, PREFIX_OMITTED), &text, &ignored))
        return (Strs){0};
    return str_split(arena, text.ptr, '\n');
}
