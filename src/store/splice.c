#include "store/splice.h"

#include "base/path.h"
#include "linkage/swap_proof.h"
#include "store/prefix_linkage.h"

static bool open_subject(Arena *arena, const Store *store, const Splice *splice,
                         const char *directory, LinkageSubject *out, Err *err)
{
    bool ok = prefix_linkage_subject(arena, store, splice->node, directory, out, err);
    out->libraries = &splice->libraries;
    return ok;
}

/* A spliced node that is not installed yet will have the libraries of its build. */
static bool use_donors_below(Arena *arena, const Store *store, const Splice *splice, Map *prefixes,
                             Err *err)
{
    Nodes below = node_closure(arena, splice->donor, DEP_RUNTIME, DEP_RUNTIME);
    vec_each (old, &below) {
        const Node *new = map_get(&splice->counterparts, (*old)->hash);
        bool is_installed = true;
        if (new &&new->build_spec && !store_has(store, new, &is_installed, err))
            return false;
        if (is_installed)
            continue;
        const Node *same =
            str_eq(node_as_built(*old)->hash, new->build_spec->hash) ? *old : new->build_spec;
        if (!store_has(store, same, &is_installed, err))
            return false;
        map_put(arena, prefixes, new->hash, store_prefix(store, same));
    }
    return true;
}

bool store_prove_splice(const Store *store, const Splice *splice, const char *directory, Err *err)
{
    Arena *scratch = arena_new();
    LinkageSubject subject;
    Strs problems = {0};
    bool ok = open_subject(scratch, store, splice, directory, &subject, err) &&
              use_donors_below(scratch, store, splice, subject.prefixes, err) &&
              swap_prove(scratch, &subject, splice->swaps, &problems, err);
    if (ok && problems.len) {
        prefix_linkage_report(problems, err);
        err_record_hint(err, "choose another replacement, or build %s against this one",
                        splice->node->name);
    }
    arena_free(scratch);
    return ok && !problems.len;
}

/* The file names packages by their hashes. If one of them is left out, the recipe is asked instead.
 */
static bool convert_run_env(Arena *arena, const Splice *splice, const char *path, Err *err)
{
    Str content;
    if (!file_read(arena, path, &content, err))
        return err_forgive_absence(err);
    const char *text = content.ptr;
    map_each (entry, &splice->counterparts) {
        const Node *new = entry->value;
        if (!new &&strstr(text, entry->key))
            return file_remove(path, err);
        text = new ? str_replace(arena, text, entry->key, new->hash) : text;
    }
    return file_remove(path, err) && file_write(path, str_of(text), err);
}

bool splice_convert(Arena *arena, const Store *store, const Splice *splice, const char *directory,
                    MendedRpaths *out, Err *err)
{
    LinkageSubject subject;
    return open_subject(arena, store, splice, directory, &subject, err) &&
           swaps_apply(arena, &subject, splice->swaps, out, err) &&
           linkage_record_write(arena, path_join(arena, directory, PREFIX_LINKAGE),
                                &subject.earlier, err) &&
           convert_run_env(arena, splice, path_join(arena, directory, PREFIX_RUN_ENV), err);
}
