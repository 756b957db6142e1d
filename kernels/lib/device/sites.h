/* A site is a device with refcoll's own stream on it. All work of the device's ranks runs there,
 * in one order, which is also what makes its staging memory safe to reuse. */
#ifndef DEVICE_SITES_H
#define DEVICE_SITES_H

#include "core/world.h"
#include "device/gpu.h"

/* Bit s stands for site s. */
typedef RankSet SiteSet;

typedef struct {
    int device;
    void *stream, *event;
    SiteSet reaches; /* whose memory its kernels can use */
    char *staging;   /* only if that is not everybody's */
} Site;

typedef struct {
    const Gpu *gpu;
    int count;
    long max_blocks, staging_kib;
    int of_rank[REFCOLL_MAX_RANKS];
    Site site[REFCOLL_MAX_RANKS];
} Sites;

/* A task, with the rank that owns each operand. */
typedef struct {
    Task task;
    int source_ranks[REFCOLL_MAX_RANKS], destination_ranks[REFCOLL_MAX_RANKS];
} Job;

/* Turns a status of the runtime into a result. `action` completes "cannot ...". */
refcollResult_t gpu_check(int status, const char *action);

/* These change the current device. After a failed open, close is still needed. */
refcollResult_t sites_open(Sites *sites, const int *devices, int nranks);
void sites_close(Sites *sites);
refcollResult_t sites_select(const Sites *sites, int site);
/* Makes the later work of each of the sites wait for the earlier work of them all. */
refcollResult_t sites_meet(const Sites *sites, SiteSet members);
/* Queues a job on a site. Operands out of its reach pass through its staging memory. */
refcollResult_t sites_run(const Sites *sites, int site, const Job *job);

#endif
