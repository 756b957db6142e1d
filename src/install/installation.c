#include "install/installation.h"

bool installation_lacking_outputs(const Installation *installation, const Node *node, Strs *out,
                                  Err *err)
{
    Strs omitted;
    *out = (Strs){0};
    if (!store_omitted(installation->workspace->store, node, &omitted, err))
        return false;
    vec_each (output, &omitted)
        if (!strs_contain(installation->options.without_outputs, *output))
            vec_push(installation->workspace->arena, out, *output);
    return true;
}

bool installation_has(const Installation *installation, Task *task, bool *out, Err *err)
{
    const Store *store = installation->workspace->store;
    Strs lacking = {0};
    bool is_installed;
    const char *move = NULL;
    *out = false;
    if (task->overwrites)
        return true;
    /* A task that has been seen in place stays so, since nothing here moves its dependencies. */
    bool may_have_moved = task->state != TASK_PRESENT && task->state != TASK_DONE;
    task->is_stale = false;
    if (!store_has(store, task->node, &is_installed, err) ||
        (is_installed && installation->trees &&
         !working_trees_have_changed(installation->trees, task->node, &task->is_stale, err)))
        return false;
    is_installed &= !task->is_stale;
    if ((is_installed && !installation_lacking_outputs(installation, task->node, &lacking, err)) ||
        (is_installed && !lacking.len && may_have_moved &&
         !store_find_move(store, task->node, true, &move, err)))
        return false;
    task->move = move;
    *out = is_installed && !lacking.len && !move;
    return true;
}
