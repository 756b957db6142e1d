#include "core/call.h"

#include "core/comm.h"
#include "core/error.h"

uint64_t call_signature(const Call *call)
{
    const uint64_t odd = 0x9e3779b97f4a7c15;
    uint64_t hash = call_bytes(call) * odd;
    if (call_is_collective(call))
        hash ^=
            1U + call->kind + (call->type << 4) + (call->op << 8) + ((unsigned)call->peer << 12);
    return (hash ^ hash >> 32) * odd;
}

const char *call_name(const Call *call)
{
    static const char *const names[] = {"all-reduce",     "reduce",     "broadcast", "all-gather",
                                        "reduce-scatter", "all-to-all", "send",      "receive"};
    return names[call->kind];
}

refcollResult_t call_mismatch(const Call *call, int other_rank)
{
    return FAIL(refcollInvalidUsage,
                "rank %d's %s of %zu elements does not match rank %d's call: %s", call->comm->rank,
                call_name(call), call->count, other_rank,
                call_is_collective(call) ? "all ranks must call the same collectives in the same "
                                           "order, with one count, type, reduction and root"
                                         : "a send and its receive must have the same size");
}
