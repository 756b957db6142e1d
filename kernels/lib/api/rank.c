#include "api/rank.h"

#include <stdlib.h>

#include "device/device.h"
#include "host/host.h"

refcollResult_t rank_create(refcollComm_t *out, Joiner joiner, refcollComm_t sibling)
{
    if (joiner.device == REFCOLL_HOST)
        joiner.ring_bytes = host_shared_bytes(joiner.nranks);
    else
        TRY(device_check_number(joiner.device));
    refcollComm_t comm = malloc(sizeof *comm);
    if (!comm)
        return FAIL(refcollSystemError, "out of memory");
    *comm = (struct refcollComm){
        .world = sibling ? sibling->world : NULL, .rank = joiner.rank, .device = joiner.device};
    refcollResult_t result = world_join(&comm->world, &joiner);
    if (result != refcollSuccess) {
        free(comm);
        return result;
    }
    *out = comm;
    return refcollSuccess;
}

refcollResult_t rank_connect(refcollComm_t comm)
{
    TRY(world_await_ranks(comm->world));
    refcollResult_t result = comm->device == REFCOLL_HOST ? host_open(comm) : device_open(comm);
    return result == refcollSuccess ? result : world_fail(comm->world, result);
}

void rank_free(refcollComm_t comm)
{
    host_close(comm);
    device_close(comm);
    if (world_leave(comm->world, comm->rank)) {
        device_close_world(comm->world);
        world_free(comm->world);
    }
    free(comm);
}

refcollResult_t rank_check(refcollComm_t comm)
{
    if (!comm)
        return FAIL(refcollInvalidArgument, "the communicator is NULL");
    if (!comm->host && !comm->gpu)
        return FAIL(refcollInvalidUsage,
                    "end the group that creates a communicator before its use");
    return refcollSuccess;
}
