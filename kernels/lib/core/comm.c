#include "core/comm.h"

refcollResult_t comm_check_wait(const Call *call, double seconds)
{
    refcollComm_t comm = call->comm;
    TRY(world_status(comm->world));
    if (world_has_one_thread(comm->world))
        return FAIL(refcollInvalidUsage,
                    "rank %d's %s would wait for ever, as no other thread can call for its peers: "
                    "put matching calls of all ranks in one group",
                    comm->rank, call_name(call));
    if (world_timed_out(comm->world, seconds))
        return FAIL(refcollRemoteError,
                    "rank %d's %s waited %ld s for its peers: check that they make the matching "
                    "call, or raise REFCOLL_TIMEOUT",
                    comm->rank, call_name(call), comm->world->timeout);
    return refcollSuccess;
}

refcollResult_t comm_peer_gone(const Call *call, RankSet gone)
{
    return FAIL(refcollRemoteError, "rank %d died or left while rank %d's %s needed it",
                rank_first(gone), call->comm->rank, call_name(call));
}
