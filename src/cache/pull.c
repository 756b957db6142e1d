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
    bool ok = true;
    vec_each (fd, &fds)
        ok = ok && unpack_into(*fd, prefix, UNPACK_DEFAULT_LIMITS,
                               STRS(PREFIX_RECORD, PREFIX_EXPLICIT, PREFIX_OMITTED), err);
    return ok && (!omitted.len ||
                  file_write(path_join(arena, prefix, PREFIX_OMITTED),
                             str_of(str_fmt(arena, "%s\n", strs_join(arena, omitted, "\n"))), err));
}

static bool place(Arena *arena, Store *store, const Pull *pull, Fds fds, Strs omitted, Err *err)
{
    const char *directory = NULL;
    bool ok = store_receive(store, pull->node, &directory, err) &&
              unpack(arena, pull, directory, fds, omitted, err) &&
              pull->inspect(pull->inspector, pull->node, directory, err);
    if (ok)
        pull->on_phase(pull->context, "relocate");
    ok = ok && store_adopt_as(store, pull->node, pull->splice, directory, pull->is_explicit, err);
    if (!ok)
        store_discard(store, pull->node, directory);
    return ok;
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
