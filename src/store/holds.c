#include "store/holds.h"

#include "base/file.h"
#include "base/path.h"
#include "base/sha256.h"
#include "doc/json.h"
#include "store/internal.h"

#include <errno.h>

#define HOLD_FILE "hold-%s.json"

bool holds_set(Store *store, const char *holder, Nodes nodes, Err *err)
{
    Arena *arena = store->arena;
    const char *path = path_join(arena, store->state_dir,
                                 str_fmt(arena, HOLD_FILE, sha256_hex(arena, str_of(holder))));
    Strs hashes = {0};
    vec_each (node, &nodes)
        if (!(*node)->external && store_holding(store, *node) == store)
            vec_push(arena, &hashes, (*node)->hash);
    if (!hashes.len)
        return file_remove(path, err);
    JsonWriter json = {.buf = {.arena = arena}};
    json_begin_map(&json, NULL);
    json_string(&json, "holder", holder);
    json_strings(&json, "hashes", hashes);
    json_end_map(&json);
    Str text = json_text(&json), old;
    Err absent = err_new(arena);
    return (file_read(arena, path, &old, &absent) && str_eq(old.ptr, text.ptr)) ||
           file_replace(path, text, false, err);
}

bool holds_read(Store *store, Map *out, Err *err)
{
    Arena *arena = store->arena;
    Strs paths = dir_glob(arena, store->state_dir, str_fmt(arena, HOLD_FILE, "*"));
    *out = (Map){0};
    vec_each (path, &paths) {
        Doc *doc;
        Strs hashes = {0};
        if (!json_read_file(arena, *path, &doc, err) ||
            !doc_strs(arena, doc_get(doc, "hashes"), "hashes", &hashes, err))
            return err_hint(err, "remove %s; installing its environment writes it again", *path);
        /* Another user's folder may be closed to this one, and still be there. */
        const char *holder = doc_get_text(doc, "holder");
        if (holder && (file_exists(holder) || errno == EACCES))
            vec_each (hash, &hashes)
                map_put(arena, out, *hash, holder);
    }
    return true;
}
