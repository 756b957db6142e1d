/* What the dynamic loader reads of one program or shared library. */
#pragma once

#include "binary/elf.h"

typedef struct {
    const char *path;                 /* as it was found, which is what $ORIGIN goes by */
    const char *soname, *interpreter; /* or NULL */
    Strs needed;
    ElfVersions versions;
    const char *rpath; /* DT_RUNPATH if there is one, else DT_RPATH, else NULL */
    bool is_runpath;
    uint64_t rpath_offset, rpath_room; /* the room is 0 if the RPATH cannot be changed safely */
    uint64_t device, inode;
} SharedObject;

/* `*out` is NULL unless `bytes` are a dynamic ELF file that glibc on this kind of CPU would load.
 */
void object_parse(Arena *arena, const char *path, Str bytes, SharedObject **out);
/* The same for a file, which may be absent. Fails only on an I/O error. */
bool object_read(Arena *arena, const char *file, const char *path, SharedObject **out, Err *err);
bool object_is_same_file(const SharedObject *a, const SharedObject *b);
/* Writes a new RPATH, which has to fit its room, into `file`. The mode and the times are kept. */
bool object_write_rpath(const SharedObject *object, const char *file, const char *rpath, Err *err);
/* Makes `file` need the library `to` in place of `from`. The name takes the end of the RPATH's
 * room, which has to be long enough for both, and `object->rpath_room` shrinks. */
bool object_rename_needed(SharedObject *object, const char *file, const char *from, const char *to,
                          Err *err);
