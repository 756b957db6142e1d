/* Runs the Python driver that reads Spack's packages. docs/spack-api.md has its interface. */
#pragma once

#include "base/err.h"

/* Calls `work` where the code of a package can do no harm. It may do so in another process, so the
 * only results are `err` and what `work` writes to an open file. */
typedef struct {
    bool (*run)(void *context, Strs readable, bool (*work)(void *, Err *), void *argument,
                Err *err);
    void *context;
} Confiner;

typedef struct {
    const char *data_root; /* holds python/ */
    Strs repos;            /* the roots of Spack's repositories, highest precedence first */
    Confiner confiner;
    const Notices *notices;
} SpackDriver;

/* The words that start the driver, up to its command. Fails if there is no suitable Python. */
bool spack_driver_command(Arena *arena, const char *data_root, Strs *out, Err *err);
/* A hash that changes whenever the driver's files do. */
uint64_t spack_driver_stamp(const char *data_root);

/* Gives a line of JSON for each name, which may start with a namespace. A package that ends the
 * interpreter gets an error record, as any other broken package does. */
bool spack_driver_index(Arena *arena, const SpackDriver *driver, Strs names, Strs *lines, Err *err);
/* Gives the constraints of every package, as `import spack` reads them. */
bool spack_driver_constraints(Arena *arena, const SpackDriver *driver, Str *out, Err *err);
/* Gives the paths of the git submodules that the root of a graph wants. */
bool spack_driver_submodules(Arena *arena, const SpackDriver *driver, Str graph, Strs *out,
                             Err *err);
