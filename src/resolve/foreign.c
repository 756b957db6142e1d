#include "resolve/foreign.h"

#include "base/file.h"
#include "spec/os.h"

static bool has_its_system_files(const Workspace *workspace, const Node *node)
{
    Err ignored = err_new(workspace->arena);
    LinkageRecord record;
    if (!store_linkage_record(workspace->store, node, &record, &ignored))
        return false;
    vec_each (library, &record.system)
        if (!file_exists(library->path))
            return false;
    return true;
}

void foreign_sift(const Workspace *workspace, Nodes *candidates)
{
    const Facts *facts = workspace->facts;
    Nodes foreign = {0};
    size_t natives = 0;
    vec_each (item, candidates) {
        Node *node = *item;
        if (node->external || str_eq(node->os, facts->os))
            candidates->items[natives++] = node;
        else if (os_accepts_build(facts, node->os, node->glibc) &&
                 has_its_system_files(workspace, node))
            vec_push(workspace->arena, &foreign, node);
    }
    candidates->len = natives;
    vec_extend(workspace->arena, candidates, &foreign);
}
