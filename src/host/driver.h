/* NVIDIA's driver on this machine, and the drivers that CUDA needs. */
#pragma once

#include "base/err.h"

typedef struct {
    const char *version; /* "535.104.05"; NULL if NVML does not answer */
    /* The newest CUDA version that libcuda supports, or 0 if it cannot be queried. With NVIDIA's
     * compatibility package, that is newer than `version` implies. */
    int cuda_major, cuda_minor;
} Driver;

/* Loads the driver's libraries and asks them for their versions. */
Driver driver_find(Arena *arena);
/* The oldest driver for a major version of CUDA; 0 if data/gpus.yaml does not list that. */
bool driver_needed(Arena *arena, const char *data_root, long cuda_major, long *out, Err *err);
/* `needed` is from driver_needed. A driver that says nothing of itself is not too old. */
bool driver_is_too_old(const Driver *driver, long cuda_major, long needed);

/* The oldest driver that can compile a version of PTX. */
typedef struct {
    int cuda_major, cuda_minor;
    long driver; /* 0 if data/gpus.yaml does not list it */
} PtxNeed;

/* `ptx_version` is 87 for 8.7. */
bool driver_needed_for_ptx(Arena *arena, const char *data_root, int ptx_version, PtxNeed *out,
                           Err *err);
