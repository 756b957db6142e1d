#include "linkage/object.h"

#include "base/file.h"
#include "base/path.h"
#include "binary/bulk.h"
#include "binary/patch.h"

#include <elf.h>
#include <errno.h>

#if defined(__aarch64__)
enum { THIS_MACHINE = EM_AARCH64 };
#elif defined(__powerpc64__)
enum { THIS_MACHINE = EM_PPC64 };
#else
enum { THIS_MACHINE = EM_X86_64 };
#endif

/* Packages ship test data and plugins for other CPUs, systems and C libraries. */
static bool is_for_this_system(const ElfFile *elf, const char *interpreter)
{
    char abi = elf->bytes.ptr[EI_OSABI];
    return elf->machine == THIS_MACHINE && (elf->type == ET_EXEC || elf->type == ET_DYN) &&
           (abi == ELFOSABI_SYSV || abi == ELFOSABI_GNU) &&
           (!interpreter || str_starts(path_base(interpreter), "ld-linux") ||
            str_starts(path_base(interpreter), "ld64."));
}

/* The strings point into the file, which is about to be unmapped. */
static void copy_strings(Arena *arena, SharedObject *object)
{
    vec_each (name, &object->needed)
        *name = str_dup(arena, *name);
    vec_each (version, &object->versions.defined)
        *version = str_dup(arena, *version);
    vec_each (need, &object->versions.needed)
        *need = (ElfVersionNeed){str_dup(arena, need->library), str_dup(arena, need->version)};
    object->soname = object->soname ? str_dup(arena, object->soname) : NULL;
    object->rpath = object->rpath ? str_dup(arena, object->rpath) : NULL;
}

void object_parse(Arena *arena, const char *path, Str bytes, SharedObject **out)
{
    Err not_loadable = err_new(arena);
    ElfFile elf;
    ElfDynamic dynamic;
    SharedObject object = {.path = path};
    *out = NULL;
    if (!elf_recognise(bytes) || !elf_read_segments(arena, bytes, &elf, &not_loadable))
        return;
    Str interpreter = elf_interpreter(&elf);
    object.interpreter =
        interpreter.len ? str_slice(arena, interpreter.ptr, interpreter.len) : NULL;
    if (!is_for_this_system(&elf, object.interpreter) ||
        !elf_dynamic(arena, &elf, &dynamic, &not_loadable) || !dynamic.strings_size ||
        !elf_versions(arena, &elf, &dynamic, &object.versions, &not_loadable))
        return;
    ElfString rpath = dynamic.runpath.text ? dynamic.runpath : dynamic.rpath;
    object.soname = dynamic.soname.text;
    object.needed = dynamic.needed;
    object.rpath = rpath.text;
    object.is_runpath = dynamic.runpath.text != NULL;
    object.rpath_offset = rpath.offset;
    /* The end of an RPATH that nothing has shortened may also be the name of a symbol. */
    uint64_t room = rpath.text ? elf_string_room(&elf, &dynamic, rpath) : 0;
    if (rpath.text && room > strlen(rpath.text) && rpath.offset > dynamic.strings_offset &&
        !bytes.ptr[rpath.offset - 1])
        object.rpath_room = room;
    copy_strings(arena, &object);
    *out = arena_copy(arena, &object, sizeof object);
}

bool object_read(Arena *arena, const char *file, const char *path, SharedObject **out, Err *err)
{
    struct stat info;
    Str bytes;
    *out = NULL;
    if (stat(file, &info) != 0)
        return !errno_is_fault(errno) || err_system(err, "cannot examine %s", file);
    if (!S_ISREG(info.st_mode))
        return true;
    Err problem = err_new(err->arena);
    if (!binary_map(file, &bytes, &problem)) {
        if (errno_is_fault(problem.system_error))
            *err = problem;
        return !errno_is_fault(problem.system_error);
    }
    object_parse(arena, path, bytes, out);
    file_unmap(bytes);
    if (*out) {
        (*out)->device = info.st_dev;
        (*out)->inode = info.st_ino;
    }
    return true;
}

bool object_is_same_file(const SharedObject *a, const SharedObject *b)
{
    return a && b && a->device == b->device && a->inode == b->inode;
}

bool object_write_rpath(const SharedObject *object, const char *file, const char *rpath, Err *err)
{
    char *padded = arena_alloc(err->arena, object->rpath_room + 1);
    memcpy(padded, rpath, strlen(rpath) + 1);
    return patch_write(file, object->rpath_offset, (Str){padded, object->rpath_room}, err);
}

bool object_rename_needed(SharedObject *object, const char *file, const char *from, const char *to,
                          Err *err)
{
    Arena *arena = err->arena;
    Str bytes;
    ElfFile elf;
    ElfDynamic dynamic;
    if (!file_map(file, &bytes, err))
        return false;
    bool ok = elf_read_segments(arena, bytes, &elf, err) && elf_dynamic(arena, &elf, &dynamic, err);
    ElfOffsets mentions = ok ? elf_library_mentions(arena, &elf, &dynamic, from) : (ElfOffsets){0};
    file_unmap(bytes);
    if (!ok)
        return false;
    object->rpath_room -= strlen(to) + 1;
    uint64_t offset = object->rpath_offset + object->rpath_room + 1,
             at = offset - dynamic.strings_offset;
    const char index[] = {(char)at, (char)(at >> 8), (char)(at >> 16), (char)(at >> 24)};
    Patches patches = {0};
    vec_push(arena, &patches, (Patch){offset, str_of(to)});
    vec_each (mention, &mentions)
        vec_push(arena, &patches, (Patch){*mention, {index, sizeof index}});
    return patches_write(file, patches, PATCH_SAME_SIZE, err);
}
