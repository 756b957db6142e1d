#include "build/stubs.h"

#include "base/file.h"
#include "base/path.h"
#include "linkage/stubs.h"
#include "wrapper/protocol.h"

#include <errno.h>
#include <unistd.h>

bool stubs_link(Arena *arena, const Plan *plan, Err *err)
{
    const char *links = map_get(&plan->env, WRAPPER_STUBS);
    if (!links)
        return true;
    Map stubs;
    if (!dir_make(links, err) || !stubs_list(arena, plan->link_only, &stubs, err))
        return false;
    map_each (entry, &stubs) {
        const char *stub = entry->value;
        if (symlink(stub, path_join(arena, links, entry->key)) != 0 && errno != EEXIST)
            return err_system(err, "cannot link %s into %s", stub, links);
    }
    return true;
}
