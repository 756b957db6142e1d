/* A rank, and what a call on it does while it waits for peers. */
#ifndef CORE_COMM_H
#define CORE_COMM_H

#include "core/call.h"
#include "core/world.h"

struct refcollComm {
    World *world;
    int rank;
    int device;
    struct HostRank *host; /* once all ranks have joined, one of these two is set */
    struct DeviceRank *gpu;
    atomic_bool busy; /* a thread is inside a call, so an abort must not free this yet */
    bool releasing;   /* the thread is on its way out of the call */
};

/* Fails if `call`, which has been stuck for `seconds`, has no more reason to wait. */
refcollResult_t comm_check_wait(const Call *call, double seconds);
/* The error for a call that needs one of the ranks in `gone`. */
refcollResult_t comm_peer_gone(const Call *call, RankSet gone);

#endif
