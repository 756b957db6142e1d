#include "device/sites.h"

/* Enough for a thread to each pack of 256 MiB. Many short blocks keep the accesses close together
 * in memory and leave no idle tail; past this, threads loop. */
#define DEFAULT_MAX_BLOCKS 65536
#define DEFAULT_STAGING_KIB 32768
#define STAGING_ALIGNMENT 256

refcollResult_t gpu_check(int status, const char *action)
{
    if (status == 0)
        return refcollSuccess;
    const Gpu *gpu = refcollPrivateGpu();
    return FAIL(refcollDeviceError, "cannot %s: %s (%s error %d)", action, gpu->explain(status),
                gpu->name, status);
}

refcollResult_t sites_select(const Sites *sites, int site)
{
    return gpu_check(sites->gpu->device_set(sites->site[site].device), "select a device");
}

static refcollResult_t open_site(Sites *sites, int index, bool isolated)
{
    const Gpu *gpu = sites->gpu;
    Site *site = &sites->site[index];
    TRY(sites_select(sites, index));
    TRY(gpu_check(gpu->stream_create(&site->stream), "create a stream"));
    TRY(gpu_check(gpu->event_create(&site->event), "create an event"));
    for (int other = 0; other < sites->count; other++) {
        bool reached = other == index;
        if (!reached && !isolated)
            TRY(gpu_check(gpu->peer_enable(site->device, sites->site[other].device, &reached),
                          "ask for peer access"));
        if (reached)
            site->reaches |= rank_bit(other);
    }
    if (site->reaches == rank_all(sites->count))
        return refcollSuccess;
    void *staging = NULL;
    TRY(gpu_check(gpu->memory_alloc(&staging, (size_t)sites->staging_kib << 10),
                  "allocate REFCOLL_STAGING_KIB of staging memory"));
    site->staging = staging;
    return refcollSuccess;
}

refcollResult_t sites_open(Sites *sites, const int *devices, int nranks)
{
    *sites = (Sites){.gpu = refcollPrivateGpu(),
                     .max_blocks = DEFAULT_MAX_BLOCKS,
                     .staging_kib = DEFAULT_STAGING_KIB};
    long staged = 0;
    TRY(setting_read("REFCOLL_STAGED", 0, 1, &staged));
    TRY(setting_read("REFCOLL_MAX_BLOCKS", 1, 1L << 23, &sites->max_blocks));
    TRY(setting_read("REFCOLL_STAGING_KIB", 64, 1L << 20, &sites->staging_kib));

    /* Forced staging gives each rank a site, so that one GPU can test that path. */
    for (int rank = 0; rank < nranks; rank++) {
        int index = staged ? rank : 0;
        while (index < sites->count && sites->site[index].device != devices[rank])
            index++;
        if (index == sites->count)
            sites->site[sites->count++].device = devices[rank];
        sites->of_rank[rank] = index;
    }
    for (int index = 0; index < sites->count; index++)
        TRY(open_site(sites, index, staged));
    return refcollSuccess;
}

/* Peer access stays on: the program, or another communicator, may rely on it too. */
void sites_close(Sites *sites)
{
    const Gpu *gpu = sites->gpu;
    for (Site *site = sites->site; site < sites->site + sites->count; site++) {
        if (!site->stream || gpu->device_set(site->device) != 0)
            continue;
        gpu->stream_sync(site->stream);
        gpu->stream_destroy(site->stream);
        if (site->event)
            gpu->event_destroy(site->event);
        if (site->staging)
            gpu->memory_free(site->staging);
    }
}

static refcollResult_t mark(const Sites *sites, int index)
{
    const Site *site = &sites->site[index];
    TRY(sites_select(sites, index));
    return gpu_check(sites->gpu->event_record(site->event, site->stream), "record an event");
}

static refcollResult_t await_mark(const Sites *sites, int waiter, int marked)
{
    TRY(sites_select(sites, waiter));
    return gpu_check(sites->gpu->stream_wait(sites->site[waiter].stream, sites->site[marked].event),
                     "wait for an event");
}

/* Through a hub, which takes a number of calls that is linear in the sites, not quadratic. */
refcollResult_t sites_meet(const Sites *sites, SiteSet members)
{
    SiteSet others = members & (members - 1);
    if (!others)
        return refcollSuccess;
    int hub = rank_first(members);
    for (SiteSet rest = others; rest; rest &= rest - 1) {
        TRY(mark(sites, rank_first(rest)));
        TRY(await_mark(sites, hub, rank_first(rest)));
    }
    TRY(mark(sites, hub));
    for (SiteSet rest = others; rest; rest &= rest - 1)
        TRY(await_mark(sites, rank_first(rest), hub));
    return refcollSuccess;
}

static bool reaches(const Sites *sites, const Site *site, int rank)
{
    return site->reaches & rank_bit(sites->of_rank[rank]);
}

static int device_of(const Sites *sites, int rank)
{
    return sites->site[sites->of_rank[rank]].device;
}

static refcollResult_t launch(const Sites *sites, const Site *site, const Task *task)
{
    return gpu_check(sites->gpu->launch(task, (unsigned)sites->max_blocks, site->stream),
                     "launch a kernel");
}

/* A stand-in has its operand's alignment, so that staging costs the kernel no 128-bit access. */
static char *stand_in(char **next_slot, size_t slot_bytes, const char *operand)
{
    char *slot = *next_slot;
    *next_slot += slot_bytes;
    return slot + (uintptr_t)operand % 16;
}

/* All far destinations share one stand-in. They get the same data, except in a swap, and that
 * runs on the site of one of its two. */
static refcollResult_t run_staged_part(const Sites *sites, const Site *site, const Job *job,
                                       size_t offset, size_t bytes, size_t slot_bytes)
{
    const Task *whole = &job->task;
    Task part = {.kind = whole->kind, .type = whole->type, .op = whole->op, .bytes = bytes};
    char *next_slot = site->staging, *outgoing = NULL;
    for (int s = 0; s < whole->nsources; s++) {
        const char *source = whole->sources[s] + offset;
        int rank = job->source_ranks[s];
        if (!reaches(sites, site, rank)) {
            char *incoming = stand_in(&next_slot, slot_bytes, source);
            TRY(gpu_check(sites->gpu->copy_peer(incoming, site->device, source,
                                                device_of(sites, rank), bytes, site->stream),
                          "copy from a peer device"));
            source = incoming;
        }
        part.sources[part.nsources++] = source;
    }
    for (int d = 0; d < whole->ndestinations; d++) {
        char *destination = whole->destinations[d] + offset;
        if (reaches(sites, site, job->destination_ranks[d])) {
            part.destinations[part.ndestinations++] = destination;
        } else if (!outgoing) {
            outgoing = stand_in(&next_slot, slot_bytes, destination);
            part.destinations[part.ndestinations++] = outgoing;
        }
    }
    TRY(launch(sites, site, &part));
    for (int d = 0; d < whole->ndestinations; d++) {
        int rank = job->destination_ranks[d];
        if (!reaches(sites, site, rank))
            TRY(gpu_check(sites->gpu->copy_peer(whole->destinations[d] + offset,
                                                device_of(sites, rank), outgoing, site->device,
                                                bytes, site->stream),
                          "copy to a peer device"));
    }
    return refcollSuccess;
}

refcollResult_t sites_run(const Sites *sites, int index, const Job *job)
{
    const Site *site = &sites->site[index];
    const Task *task = &job->task;
    if (task->bytes == 0 || task->ndestinations == 0)
        return refcollSuccess;
    TRY(sites_select(sites, index));

    size_t far_sources = 0;
    bool far_destination = false;
    for (int s = 0; s < task->nsources; s++)
        far_sources += !reaches(sites, site, job->source_ranks[s]);
    for (int d = 0; d < task->ndestinations; d++)
        far_destination |= !reaches(sites, site, job->destination_ranks[d]);
    size_t slots = far_sources + far_destination;
    if (slots == 0)
        return launch(sites, site, task);

    size_t slot_bytes = ((size_t)sites->staging_kib << 10) / slots;
    slot_bytes -= slot_bytes % STAGING_ALIGNMENT;
    size_t part_bytes = slot_bytes - STAGING_ALIGNMENT;
    for (size_t offset = 0; offset < task->bytes; offset += part_bytes) {
        size_t rest = task->bytes - offset;
        TRY(run_staged_part(sites, site, job, offset, rest < part_bytes ? rest : part_bytes,
                            slot_bytes));
    }
    return refcollSuccess;
}
