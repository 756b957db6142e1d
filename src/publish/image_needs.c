#include "publish/image_needs.h"

#include "base/path.h"
#include "binary/elf.h"
#include "linkage/sonames.h"

#include <ctype.h>

static void note_glibc(ImageNeeds *needs, const char *symbol_version)
{
    if (!str_starts(symbol_version, "GLIBC_"))
        return;
    const char *number = symbol_version + strlen("GLIBC_");
    if (isdigit((unsigned char)*number) && (!needs->glibc || strverscmp(number, needs->glibc) > 0))
        needs->glibc = str_dup(needs->arena, number);
}

/* A file that cannot be read as ELF, such as a test's sample, cannot be loaded either. */
static void scan_elf(ImageNeeds *needs, const Node *node, Str bytes)
{
    Arena *scratch = arena_new();
    Err ignored = err_new(scratch);
    ElfFile elf;
    ElfDynamic dynamic;
    ElfVersions versions;
    if (elf_read_segments(scratch, bytes, &elf, &ignored) &&
        elf_dynamic(scratch, &elf, &dynamic, &ignored) &&
        elf_versions(scratch, &elf, &dynamic, &versions, &ignored)) {
        vec_each (soname, &dynamic.needed)
            if (!map_find(&needs->linked, path_base(*soname)))
                map_put(needs->arena, &needs->linked, str_dup(needs->arena, path_base(*soname)),
                        node->name);
        vec_each (need, &versions.needed)
            note_glibc(needs, need->version);
    }
    arena_free(scratch);
}

/* Notes the program of a "#!" line if it is one of the system's. */
static void scan_script(ImageNeeds *needs, Str bytes)
{
    enum { LONGEST_LINE = 256 };
    Arena *arena = needs->arena;
    char *line = str_slice(arena, bytes.ptr, bytes.len < LONGEST_LINE ? bytes.len : LONGEST_LINE);
    line[strcspn(line, "\r\n")] = '\0';
    Strs words = str_starts(line, "#!") ? str_split(arena, line + strlen("#!"), ' ') : (Strs){0};
    if (words.len && path_is_system(path_dir(arena, words.items[0])))
        strs_add(arena, &needs->interpreters, words.items[0]);
}

bool image_needs_scan(ImageNeeds *needs, const Node *node, PackMembers files, Err *err)
{
    vec_each (member, &files) {
        const DirEntry *file = &member->file;
        const char *name = path_base(file->relative);
        if (strstr(name, ".so"))
            map_put(needs->arena, &needs->file_names, str_dup(needs->arena, name), NULL);
        if (!S_ISREG(file->info.st_mode) ||
            !(strstr(name, ".so") || (file->info.st_mode & S_IXUSR)))
            continue;
        Str bytes;
        if (!file_map(file->path, &bytes, err))
            return false;
        if (elf_recognise(bytes))
            scan_elf(needs, node, bytes);
        else if (bytes.len && str_ends(path_dir(needs->arena, file->relative), "/bin"))
            scan_script(needs, bytes);
        file_unmap(bytes);
    }
    return true;
}

Strs image_needs_lines(const ImageNeeds *needs)
{
    Arena *arena = needs->arena;
    Strs lines = {0};
    vec_each (node, &needs->externals)
        vec_push(arena, &lines,
                 str_fmt(arena, "the external %s@%s, at %s", (*node)->name, (*node)->version.text,
                         (*node)->external));
    Strs sonames = map_keys(arena, &needs->linked);
    strs_sort_unique(&sonames);
    vec_each (soname, &sonames) {
        SonameKind kind = soname_kind(*soname);
        if (kind != SONAME_LIBC && !map_find(&needs->file_names, *soname))
            vec_push(arena, &lines,
                     str_fmt(arena, "%s%s, for %s", *soname,
                             kind == SONAME_DRIVER ? " of the host's driver" : "",
                             (const char *)map_get(&needs->linked, *soname)));
    }
    vec_each (interpreter, &needs->interpreters)
        vec_push(arena, &lines, str_fmt(arena, "%s, for scripts", *interpreter));
    if (needs->glibc)
        vec_push(arena, &lines, str_fmt(arena, "glibc %s or later", needs->glibc));
    return lines;
}
