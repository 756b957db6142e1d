/*
 * A model of glibc's dynamic loader: which file it would open for each library that a program
 * needs, with no LD_LIBRARY_PATH. It runs nothing, and reads each library once however many files
 * need it.
 */
#pragma once

#include "base/map.h"
#include "linkage/object.h"

typedef struct {
    Arena *arena;
    /* The files that will be at `prefix` may still be in `directory`. */
    const char *prefix, *directory;
    /* Optional: the path that a soname is to lead to whatever the RPATH says, or NULL. */
    const char *(*redirect)(void *context, const char *soname);
    void *context;
    Str ld_cache;
    Map objects, system_objects; /* by path and by soname; NULL if there is none */
} Loader;

/* One library of a process. */
typedef struct {
    const char *name;           /* as it is asked for */
    const SharedObject *object; /* NULL if it is not found */
    size_t wanted_by;           /* the index of the first load that needs it */
    bool is_from_rpath;         /* and not from the system's directories */
} Load;
typedef VEC(Load) Loads;

/* Where the file that will be at `path` is now. */
const char *loader_file(const Loader *loader, const char *path);
/* `*out` is NULL if there is no library for this machine at `path`. */
bool loader_open(Loader *loader, const char *path, const SharedObject **out, Err *err);
/* Makes the next loader_open of `path` read it again. */
void loader_forget(Loader *loader, const char *path);
/* The library that the loader falls back on when no RPATH has it, or NULL. */
bool loader_find_system(Loader *loader, const char *name, const SharedObject **out, Err *err);
/* `root`, then its libraries and theirs, in the loader's breadth-first order. The GPU driver's
 * libraries are left out: they belong to the node that runs the program. */
bool loader_load(Loader *loader, const SharedObject *root, Loads *out, Err *err);
/* The load that answers to a name, or NULL. */
const Load *loads_find(Loads loads, const char *name);
