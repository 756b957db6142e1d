/* The API's functions for communicators, memory and errors. */
#include <stdlib.h>
#include <time.h>

#include "api/group.h"
#include "api/rank.h"
#include "device/device.h"
#include "device/sites.h"

const char *refcollGetBackend(void)
{
    const Gpu *gpu = refcollPrivateGpu();
    return gpu ? gpu->name : "host";
}

const char *refcollGetErrorString(refcollResult_t result)
{
    static const char *const texts[] = {
        "no error",         "GPU runtime error", "system error",        "internal error",
        "invalid argument", "invalid usage",     "a peer rank is lost",
    };
    return (size_t)result < sizeof texts / sizeof *texts ? texts[result] : "unknown result code";
}

const char *refcollGetLastError(void)
{
    return error_text();
}

static refcollResult_t no_room_for_result(void)
{
    return FAIL(refcollInvalidArgument, "the pointer for the result is NULL");
}

refcollResult_t refcollGetUniqueId(refcollUniqueId *id)
{
    return id ? world_new_id(id) : no_room_for_result();
}

static refcollResult_t check_size(int nranks)
{
    if (nranks < 1 || nranks > REFCOLL_MAX_RANKS)
        return FAIL(refcollInvalidArgument, "a communicator has 1 to %d ranks, not %d",
                    REFCOLL_MAX_RANKS, nranks);
    return refcollSuccess;
}

/* With no `device`, the rank goes to the default one. */
static refcollResult_t init_rank(refcollComm_t *comm, Joiner joiner, const int *device)
{
    if (!comm)
        return no_room_for_result();
    *comm = NULL;
    TRY(check_size(joiner.nranks));
    if (joiner.rank < 0 || joiner.rank >= joiner.nranks)
        return FAIL(refcollInvalidArgument, "rank %d is not in 0 to %d", joiner.rank,
                    joiner.nranks - 1);
    if (device)
        joiner.device = *device;
    else
        TRY(device_default(&joiner.device));
    TRY(rank_create(comm, joiner, NULL));
    return group_connect(comm);
}

refcollResult_t refcollCommInitRank(refcollComm_t *comm, int nranks, refcollUniqueId id, int rank)
{
    return group_note(init_rank(comm, (Joiner){.id = &id, .nranks = nranks, .rank = rank}, NULL));
}

refcollResult_t refcollCommInitRankOn(refcollComm_t *comm, int nranks, refcollUniqueId id, int rank,
                                      int device)
{
    return group_note(
        init_rank(comm, (Joiner){.id = &id, .nranks = nranks, .rank = rank}, &device));
}

static refcollResult_t create_all(refcollComm_t *comms, int nranks, const int *devices)
{
    for (int rank = 0; rank < nranks; rank++) {
        int device = !refcollPrivateGpu() ? REFCOLL_HOST : devices ? devices[rank] : rank;
        TRY(rank_create(&comms[rank], (Joiner){.nranks = nranks, .rank = rank, .device = device},
                        comms[0]));
    }
    for (int rank = 0; rank < nranks; rank++)
        TRY(rank_connect(comms[rank]));
    return refcollSuccess;
}

refcollResult_t refcollCommInitAll(refcollComm_t *comms, int nranks, const int *devices)
{
    if (!comms)
        return no_room_for_result();
    TRY(check_size(nranks));
    for (int rank = 0; rank < nranks; rank++)
        comms[rank] = NULL;
    refcollResult_t result = create_all(comms, nranks, devices);
    for (int rank = 0; result != refcollSuccess && rank < nranks && comms[rank]; rank++) {
        rank_free(comms[rank]);
        comms[rank] = NULL;
    }
    return result;
}

static refcollResult_t destroy(refcollComm_t comm, bool interrupt)
{
    if (!comm)
        return refcollSuccess;
    if (group_holds(comm))
        return FAIL(refcollInvalidUsage, "end the group that uses rank %d before destroying it",
                    comm->rank);
    while (atomic_load(&comm->busy)) {
        if (interrupt)
            world_fail(comm->world,
                       FAIL(refcollRemoteError, "rank %d was aborted during a call", comm->rank));
        nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
    }
    rank_free(comm);
    return refcollSuccess;
}

refcollResult_t refcollCommDestroy(refcollComm_t comm)
{
    return destroy(comm, false);
}

refcollResult_t refcollCommAbort(refcollComm_t comm)
{
    return destroy(comm, true);
}

static refcollResult_t check_query(refcollComm_t comm, const void *answer)
{
    return answer ? rank_check(comm) : no_room_for_result();
}

refcollResult_t refcollCommCount(refcollComm_t comm, int *nranks)
{
    TRY(check_query(comm, nranks));
    *nranks = comm->world->nranks;
    return refcollSuccess;
}

refcollResult_t refcollCommUserRank(refcollComm_t comm, int *rank)
{
    TRY(check_query(comm, rank));
    *rank = comm->rank;
    return refcollSuccess;
}

refcollResult_t refcollCommDevice(refcollComm_t comm, int *device)
{
    TRY(check_query(comm, device));
    *device = comm->device;
    return refcollSuccess;
}

refcollResult_t refcollCommGetAsyncError(refcollComm_t comm, refcollResult_t *error)
{
    TRY(check_query(comm, error));
    *error = world_status(comm->world);
    if (*error == refcollSuccess && comm->gpu) {
        *error = device_health(comm);
        if (*error != refcollSuccess)
            world_fail(comm->world, *error);
    }
    return refcollSuccess;
}

refcollResult_t refcollMemAlloc(void **memory, size_t bytes)
{
    const Gpu *gpu = refcollPrivateGpu();
    if (!memory)
        return no_room_for_result();
    *memory = NULL;
    if (gpu)
        return gpu_check(gpu->memory_alloc(memory, bytes), "allocate device memory");
    if (posix_memalign(memory, CACHE_LINE, bytes) != 0)
        return FAIL(refcollSystemError, "cannot allocate %zu bytes", bytes);
    return refcollSuccess;
}

refcollResult_t refcollMemFree(void *memory)
{
    const Gpu *gpu = refcollPrivateGpu();
    if (gpu)
        return gpu_check(gpu->memory_free(memory), "free device memory");
    free(memory);
    return refcollSuccess;
}
