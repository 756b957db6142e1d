/* Corrects an installed file's RPATH to match the graph, whatever its build system set. */
#pragma once

#include "binary/elf.h"
#include "build/plan.h"

/* Serves for all the files of one prefix. */
typedef struct {
    Arena *arena;
    const Plan *plan;
    Map verdicts; /* by directory: NULL if it is dropped */
} RpathTidier;

/*
 * Drops stubs, stages, system directories, repeats and directories that do not exist, and puts the
 * store before externals. A RUNPATH becomes an RPATH, which LD_LIBRARY_PATH cannot override.
 * `dynamic` is from the ELF file at `path`, which is edited in place.
 */
bool rpath_tidy(Arena *arena, RpathTidier *tidier, const char *path, ElfDynamic dynamic, Err *err);
