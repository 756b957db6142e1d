#include "modules/tree/update.h"

/* Sets, environments and stores may share a root. A set takes over the files that were written
 * before there was config. */
bool update_is_own(const Update *update, const MarkedFile *file)
{
    return (!file->mark.owner || str_eq(file->mark.owner, update->tree->owner)) &&
           (str_eq(file->mark.prefix, NO_PREFIX) || map_get(&update->installed, file->mark.prefix));
}

bool update_holds_file(const Update *update, const ModuleEntry *entry)
{
    const MarkedFile *file = map_get(&update->files, entry->path);
    return file && str_eq(file->mark.prefix, entry->install.prefix);
}

void update_refuse(Update *update, const ModuleEntry *entry, const char *reason)
{
    warning(update->tree->workspace->notices, "cannot write a module for %s: %s",
            node_label(update->arena, entry->install.node), reason);
    vec_push(update->arena, &update->out->refused, entry->install.node);
}
