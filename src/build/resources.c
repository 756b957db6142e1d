#include "build/resources.h"

#include "base/file.h"
#include "base/path.h"
#include "fetch/contents.h"
#include "fetch/unpack.h"

#include <stdio.h>
#include <unistd.h>

/* An archive may have put a symbolic link anywhere along a path. */
static bool stays_within(Arena *arena, const char *path, const char *directory)
{
    const char *real = file_real_path(arena, dir_nearest_existing(arena, path_dir(arena, path)));
    const char *root = file_real_path(arena, directory);
    return real && root && path_within(real, root);
}

static bool place(Arena *arena, const Plan *plan, const PlanInput *input, const char *from,
                  const char *relative, Err *err)
{
    const char *to = path_absolute(arena, path_join(arena, input->destination, relative));
    if (!stays_within(arena, to, plan->source_dir))
        return err_at(err, input->loc, "the resource %s would go outside the source directory",
                      input->resource->name);
    /* An empty directory, such as that of a submodule, gives way. Anything else stays. */
    (void)rmdir(to);
    if (file_exists(to) || file_link_target(arena, to))
        return true;
    return dir_make(path_dir(arena, to), err) && file_copy(from, to, err);
}

static bool place_moves(Arena *arena, const Plan *plan, const PlanInput *input,
                        const char *unpacked, Err *err)
{
    vec_each (move, &input->resource->moves) {
        const char *from = path_absolute(arena, path_join(arena, unpacked, move->from));
        if (!file_exists(from) || !(str_eq(from, unpacked) || stays_within(arena, from, unpacked)))
            return err_at(err, input->loc, "the resource %s has no %s", input->resource->name,
                          move->from);
        if (!place(arena, plan, input, from, move->to, err))
            return false;
    }
    return true;
}

/* Sets `*top` to the name of the archive's top directory, or NULL. */
static bool unpack(Arena *arena, const PlanInput *input, const char *directory, const char **top,
                   Err *err)
{
    const char *single = NULL;
    *top = NULL;
    if (input->source->kind != SOURCE_ARCHIVE ||
        !contents_single_name(arena, input->source, input->fetched.path, &single, err) || single)
        return fetch_stage(arena, &input->fetched, directory, err);
    return unpack_named(input->fetched.path, directory, top, err) ||
           err_context(err, "cannot unpack %s", input->source->label);
}

const char *resources_stage(Arena *arena, const Plan *plan, const PlanInput *input)
{
    return path_absolute(
        arena, str_fmt(arena, "%s/resources/%td", plan->stage, input - plan->inputs.items));
}

bool resources_place(Arena *arena, const Plan *plan, const PlanInput *input, Err *err)
{
    const ResourceRule *rule = input->resource;
    const char *unpacked = resources_stage(arena, plan, input), *top;
    if (!dir_make(plan->source_dir, err) || !file_remove(unpacked, err) ||
        !dir_make(path_dir(arena, unpacked), err) || !unpack(arena, input, unpacked, &top, err))
        return false;
    /* Spack names a clone after its repository. */
    if (input->source->kind == SOURCE_GIT) {
        top = path_base(path_absolute(arena, input->source->url));
        top = str_slice(arena, top, strlen(top) - (str_ends(top, ".git") ? strlen(".git") : 0));
    }
    const char *name = rule->placement == PLACE_AT_DESTINATION ? "" : top ? top : rule->name;
    return rule->placement == PLACE_BY_MOVES ? place_moves(arena, plan, input, unpacked, err)
                                             : place(arena, plan, input, unpacked, name, err);
}
