#include "store/prefix_linkage.h"

#include "base/path.h"
#include "linkage/stubs.h"
#include "store/internal.h"
#include "store/relocation.h"

static bool locate_graph(Arena *arena, const Store *store, Node *root, Map *out, Err *err)
{
    Graph graph = graph_of(arena, root);
    Nodes nodes = graph_nodes(arena, &graph);
    vec_each (node, &nodes) {
        const Store *holder;
        if (!store_find_holder(store, *node, &holder, err))
            return false;
        map_put(arena, out, (*node)->hash, path_absolute(arena, store_prefix(store, *node)));
    }
    return true;
}

static bool list_files(Arena *arena, LinkageSubject *subject, Err *err)
{
    DirEntries all;
    if (!dir_walk(arena, subject->directory, &all, err))
        return false;
    vec_each (file, &all)
        if (!path_within(file->relative, PREFIX_META))
            vec_push(arena, &subject->files, *file);
    return true;
}

static bool list_stubs(Arena *arena, Strs directories, Strs *out, Err *err)
{
    Map stubs;
    bool ok = stubs_list(arena, directories, &stubs, err);
    *out = map_keys(arena, &stubs);
    return ok;
}

bool prefix_linkage_subject(Arena *arena, const Store *store, Node *node, const char *directory,
                            LinkageSubject *out, Err *err)
{
    Map *prefixes = arena_make(arena, Map);
    *out = (LinkageSubject){node, prefixes, .directory = directory};
    return locate_graph(arena, store, node, prefixes, err) && list_files(arena, out, err) &&
           linkage_record_read(arena, path_join(arena, directory, PREFIX_LINKAGE), &out->earlier,
                               err);
}

void prefix_linkage_report(Strs problems, Err *err)
{
    enum { MOST_SHOWN = 10 };
    Strs more = {.items = problems.items + 1, .len = problems.len - 1};
    err_record(err, ERR_FAILED, (Loc){0}, "%s", problems.items[0]);
    if (more.len > MOST_SHOWN) {
        more.items[MOST_SHOWN - 1] = str_fmt(err->arena, "and %zu more", more.len - MOST_SHOWN + 1);
        more.len = MOST_SHOWN;
    }
    err->detail = more.len ? strs_join(err->arena, more, "\n") : NULL;
}

static bool refuse(const LinkageResult *result, bool is_build, Err *err)
{
    prefix_linkage_report(result->problems, err);
    if (is_build)
        return err_hint(err,
                        "check the recipe's 'depends' and the prefixes of its externals; a "
                        "library that is meant to be absent goes under 'unresolved_libraries'");
    return err_hint(err, "provide that on this machine, or build the package from source");
}

static void name_system_libraries(Arena *arena, const Store *store, const Node *node,
                                  const LinkageRecord *record)
{
    Buf lines = {.arena = arena};
    vec_each (library, &record->system)
        buf_fmt(&lines, "\n  %s, for %s", library->path, library->needed_by);
    if (lines.len)
        notice(store->notices, "%s needs files of this system that are not in its graph:%s",
               node_label(arena, node), buf_text(&lines));
}

bool prefix_linkage_settle(Arena *arena, const Store *store, Node *node, const char *directory,
                           const LinkageRules *rules, LinkageResult *out, Err *err)
{
    LinkageSubject subject;
    if (!prefix_linkage_subject(arena, store, node, directory, &subject, err) ||
        (rules && !list_stubs(arena, rules->stub_directories, &subject.earlier.stubs, err)) ||
        !file_remove(path_join(arena, directory, LINKAGE_PINS), err))
        return false;
    subject.may_mend = true;
    if (rules) {
        subject.libraries = &rules->libraries;
        subject.earlier.unresolved = rules->unresolved;
    }
    /* An upstream may hold a part of the same package. */
    map_put(arena, subject.prefixes, node->hash, store_own_prefix(store, node));
    if (!linkage_check(arena, &subject, out, err))
        return false;
    if (out->problems.len)
        return refuse(out, rules != NULL, err);
    name_system_libraries(arena, store, node, &out->record);
    return true;
}

bool store_linkage_record(const Store *store, const Node *node, LinkageRecord *out, Err *err)
{
    return linkage_record_read(
        store->arena, path_join(store->arena, store_prefix(store, node), PREFIX_LINKAGE), out, err);
}

bool store_verify_linkage(Arena *arena, const Store *store, Node *node, Strs *problems, Err *err)
{
    Places places;
    LinkageResult result;
    LinkageSubject subject;
    if (!prefix_linkage_subject(arena, store, node, store_prefix(store, node), &subject, err) ||
        !relocation_read_places(arena, subject.directory, &places, err))
        return false;
    /* The graph may have been read from another install's record, with that one's externals. */
    Graph graph = graph_of(arena, node);
    Nodes nodes = graph_nodes(arena, &graph);
    vec_each (each, &nodes)
        if ((*each)->external && map_get(&places.by_hash, (*each)->hash))
            map_put(arena, subject.prefixes, (*each)->hash,
                    map_get(&places.by_hash, (*each)->hash));
    if (!linkage_check(arena, &subject, &result, err))
        return false;
    *problems = result.problems;
    return true;
}
