/* The API's functions that move data. Back ends see only calls that have passed these checks. */
#include "api/group.h"
#include "api/rank.h"

/* How many blocks of `count` elements a rank's buffers hold; 0 for one that it does not use. */
typedef struct {
    size_t send, recv;
} Blocks;

static Blocks blocks_of(const Call *call)
{
    size_t all = (size_t)call->comm->world->nranks, if_root = call->peer == call->comm->rank;
    const Blocks by_kind[] = {
        [CALL_ALL_REDUCE] = {1, 1},
        [CALL_REDUCE] = {1, if_root},
        [CALL_BROADCAST] = {if_root, 1},
        [CALL_ALL_GATHER] = {1, all},
        [CALL_REDUCE_SCATTER] = {all, 1},
        [CALL_ALL_TO_ALL] = {all, all},
        [CALL_SEND] = {1, 0},
        [CALL_RECV] = {0, 1},
    };
    return by_kind[call->kind];
}

static refcollResult_t check_buffers(const Call *call)
{
    const char *name = call_name(call);
    if (call->count > PTRDIFF_MAX / sizeof(double) / REFCOLL_MAX_RANKS)
        return FAIL(refcollInvalidArgument, "%s: no memory holds %zu elements", name, call->count);
    Blocks blocks = blocks_of(call);
    if ((blocks.send && !call->send) || (blocks.recv && !call->recv))
        return FAIL(refcollInvalidArgument, "%s: the %s buffer is NULL", name,
                    blocks.send && !call->send ? "send" : "receive");

    size_t bytes = call_bytes(call), own = bytes * (size_t)call->comm->rank;
    uintptr_t send = (uintptr_t)call->send, recv = (uintptr_t)call->recv;
    bool overlap = blocks.send && blocks.recv && send < recv + blocks.recv * bytes &&
                   recv < send + blocks.send * bytes;
    bool in_place = call->kind == CALL_ALL_GATHER       ? send == recv + own
                    : call->kind == CALL_REDUCE_SCATTER ? recv == send + own
                                                        : send == recv;
    if (overlap && !in_place)
        return FAIL(refcollInvalidArgument,
                    "%s: the buffers overlap; keep them apart, or exactly in place", name);
    return refcollSuccess;
}

static refcollResult_t check_and_submit(Call *call)
{
    TRY(rank_check(call->comm));
    const World *world = call->comm->world;
    if ((unsigned)call->type >= refcollNumTypes)
        return FAIL(refcollInvalidArgument, "%s: data type %d is not supported", call_name(call),
                    (int)call->type);
    if ((unsigned)call->op >= refcollNumOps)
        return FAIL(refcollInvalidArgument, "%s: reduction %d is not supported", call_name(call),
                    (int)call->op);
    if (call->peer < 0 || call->peer >= world->nranks)
        return FAIL(refcollInvalidArgument, "%s: rank %d is not in 0 to %d", call_name(call),
                    call->peer, world->nranks - 1);
    if (call->comm->host && call->stream)
        return FAIL(refcollInvalidArgument, "%s: a host rank takes a NULL stream", call_name(call));
    TRY(world_status(world));
    if (call->count == 0)
        return refcollSuccess;
    TRY(check_buffers(call));
    return group_submit(call);
}

static refcollResult_t submit(CallKind kind, const void *send, void *recv, size_t count,
                              refcollDataType_t type, refcollRedOp_t op, int peer,
                              refcollComm_t comm, refcollStream_t stream)
{
    Call call = {kind, type, op, peer, count, send, recv, comm, stream, .done = false};
    return group_note(check_and_submit(&call));
}

refcollResult_t refcollAllReduce(const void *send, void *recv, size_t count, refcollDataType_t type,
                                 refcollRedOp_t op, refcollComm_t comm, refcollStream_t stream)
{
    return submit(CALL_ALL_REDUCE, send, recv, count, type, op, 0, comm, stream);
}

refcollResult_t refcollReduce(const void *send, void *recv, size_t count, refcollDataType_t type,
                              refcollRedOp_t op, int root, refcollComm_t comm,
                              refcollStream_t stream)
{
    return submit(CALL_REDUCE, send, recv, count, type, op, root, comm, stream);
}

refcollResult_t refcollBroadcast(const void *send, void *recv, size_t count, refcollDataType_t type,
                                 int root, refcollComm_t comm, refcollStream_t stream)
{
    return submit(CALL_BROADCAST, send, recv, count, type, refcollSum, root, comm, stream);
}

refcollResult_t refcollAllGather(const void *send, void *recv, size_t count, refcollDataType_t type,
                                 refcollComm_t comm, refcollStream_t stream)
{
    return submit(CALL_ALL_GATHER, send, recv, count, type, refcollSum, 0, comm, stream);
}

refcollResult_t refcollReduceScatter(const void *send, void *recv, size_t count,
                                     refcollDataType_t type, refcollRedOp_t op, refcollComm_t comm,
                                     refcollStream_t stream)
{
    return submit(CALL_REDUCE_SCATTER, send, recv, count, type, op, 0, comm, stream);
}

refcollResult_t refcollAllToAll(const void *send, void *recv, size_t count, refcollDataType_t type,
                                refcollComm_t comm, refcollStream_t stream)
{
    return submit(CALL_ALL_TO_ALL, send, recv, count, type, refcollSum, 0, comm, stream);
}

refcollResult_t refcollSend(const void *send, size_t count, refcollDataType_t type, int peer,
                            refcollComm_t comm, refcollStream_t stream)
{
    return submit(CALL_SEND, send, NULL, count, type, refcollSum, peer, comm, stream);
}

refcollResult_t refcollRecv(void *recv, size_t count, refcollDataType_t type, int peer,
                            refcollComm_t comm, refcollStream_t stream)
{
    return submit(CALL_RECV, NULL, recv, count, type, refcollSum, peer, comm, stream);
}
