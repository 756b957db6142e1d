#include "build/finish.h"

#include "base/file.h"
#include "base/path.h"
#include "binary/bulk.h"
#include "binary/elf.h"
#include "build/actions.h"
#include "build/rpath.h"
#include "build/wrappers.h"

static bool holds(Str bytes, const char *text)
{
    return memmem(bytes.ptr, bytes.len, text, strlen(text)) != NULL;
}

/* Scripts such as mpicc record the compiler that built them. */
static bool unwrap_compilers(Arena *arena, const Plan *plan, const char *path, Str content,
                             Err *err)
{
    const char *text = str_slice(arena, content.ptr, content.len);
    return action_rewrite(path, str_of(wrappers_unwrap(arena, plan, text)), err);
}

static bool finish_elf(Arena *arena, RpathTidier *tidier, const char *path, Str content, Err *err)
{
    Err not_ours = err_new(arena);
    ElfFile elf;
    ElfDynamic dynamic;
    /* Test data and device code may look like ELF without being loadable. */
    if (!elf_read(arena, content, &elf, &not_ours) ||
        !elf_dynamic(arena, &elf, &dynamic, &not_ours))
        return true;
    return wrappers_check_file(arena, tidier->plan, path, &elf, dynamic, err) &&
           rpath_tidy(arena, tidier, path, dynamic, err);
}

static bool finish_file(const Plan *plan, RpathTidier *tidier, const char *path, Err *err)
{
    Str content;
    if (!binary_map(path, &content, err))
        return false;
    Arena *scratch = arena_new();
    bool ok = true;
    if (elf_recognise(content))
        ok = finish_elf(scratch, tidier, path, content, err);
    else if (str_ends(path, ".la") && holds(content, "libtool library file"))
        ok = file_remove(path, err);
    else if (!memchr(content.ptr, '\0', content.len) && holds(content, plan->wrapper_dir))
        ok = unwrap_compilers(scratch, plan, path, content, err);
    arena_free(scratch);
    file_unmap(content);
    return ok;
}

bool finish_prefix(Arena *arena, const Plan *plan, Err *err)
{
    DirEntries entries;
    if (!dir_walk(arena, plan->prefix, &entries, err))
        return false;
    RpathTidier tidier = {arena, .plan = plan};
    bool has_content = plan->may_install_nothing;
    vec_each (entry, &entries) {
        has_content |= !path_within(entry->relative, ".hpcpkg");
        if (S_ISREG(entry->info.st_mode) && !finish_file(plan, &tidier, entry->path, err))
            return false;
    }
    if (has_content)
        return true;
    err_record(err, ERR_FAILED, (Loc){0}, "the build installed nothing");
    return err_hint(err, "the recipe's install step has to put files under ${prefix}");
}
