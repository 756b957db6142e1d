/* libnccl: NCCL's names for librefcoll's functions. The enumerations have the same values. */
#include "nccl.h"

#include <string.h>

#include "refcoll.h"

#define COMM(comm) ((refcollComm_t)(comm))
#define TYPE(type) ((refcollDataType_t)(type))
#define OP(op) ((refcollRedOp_t)(op))

_Static_assert(sizeof(ncclUniqueId) == sizeof(refcollUniqueId), "ids differ in size");

/* Set while the thread's last error is this file's, not librefcoll's. */
static _Thread_local const char *own_error;

static ncclResult_t pass(refcollResult_t result)
{
    if (result != refcollSuccess)
        own_error = NULL;
    return (ncclResult_t)result;
}

static ncclResult_t refuse(ncclResult_t result, const char *why)
{
    own_error = why;
    return result;
}

static ncclResult_t no_room_for_result(void)
{
    return refuse(ncclInvalidArgument, "the pointer for the result is NULL");
}

static ncclResult_t check_comm(ncclComm_t comm)
{
    int nranks;
    return ncclCommCount(comm, &nranks);
}

ncclResult_t ncclGetVersion(int *version)
{
    if (!version)
        return no_room_for_result();
    *version = NCCL_VERSION_CODE;
    return ncclSuccess;
}

const char *ncclGetErrorString(ncclResult_t result)
{
    return result == ncclInProgress ? "in progress"
                                    : refcollGetErrorString((refcollResult_t)result);
}

const char *ncclGetLastError(ncclComm_t comm)
{
    (void)comm;
    return own_error ? own_error : refcollGetLastError();
}

ncclResult_t ncclGetUniqueId(ncclUniqueId *id)
{
    return pass(refcollGetUniqueId((refcollUniqueId *)id));
}

ncclResult_t ncclCommInitRank(ncclComm_t *comm, int nranks, ncclUniqueId id, int rank)
{
    refcollUniqueId same;
    memcpy(&same, &id, sizeof same);
    return pass(refcollCommInitRank((refcollComm_t *)comm, nranks, same, rank));
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t *comm, int nranks, ncclUniqueId id, int rank,
                                    ncclConfig_t *config)
{
    if (config && config->blocking == 0)
        return refuse(ncclInvalidUsage, "refcoll does not support non-blocking communicators");
    return ncclCommInitRank(comm, nranks, id, rank);
}

ncclResult_t ncclCommInitAll(ncclComm_t *comms, int nranks, const int *devices)
{
    return pass(refcollCommInitAll((refcollComm_t *)comms, nranks, devices));
}

/* A call has handed over all its work by the time it returns, so there is nothing to flush. */
ncclResult_t ncclCommFinalize(ncclComm_t comm)
{
    return check_comm(comm);
}

ncclResult_t ncclCommDestroy(ncclComm_t comm)
{
    return pass(refcollCommDestroy(COMM(comm)));
}

ncclResult_t ncclCommAbort(ncclComm_t comm)
{
    return pass(refcollCommAbort(COMM(comm)));
}

ncclResult_t ncclCommCount(ncclComm_t comm, int *nranks)
{
    return pass(refcollCommCount(COMM(comm), nranks));
}

ncclResult_t ncclCommUserRank(ncclComm_t comm, int *rank)
{
    return pass(refcollCommUserRank(COMM(comm), rank));
}

ncclResult_t ncclCommCuDevice(ncclComm_t comm, int *device)
{
    return pass(refcollCommDevice(COMM(comm), device));
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t *error)
{
    if (!error)
        return no_room_for_result();
    refcollResult_t found = refcollSuccess;
    refcollResult_t result = refcollCommGetAsyncError(COMM(comm), &found);
    *error = pass(found);
    return pass(result);
}

ncclResult_t ncclMemAlloc(void **memory, size_t bytes)
{
    return pass(refcollMemAlloc(memory, bytes));
}

ncclResult_t ncclMemFree(void *memory)
{
    return pass(refcollMemFree(memory));
}

ncclResult_t ncclCommRegister(ncclComm_t comm, void *buffer, size_t bytes, void **handle)
{
    (void)bytes;
    if (!handle)
        return no_room_for_result();
    *handle = buffer;
    return check_comm(comm);
}

ncclResult_t ncclCommDeregister(ncclComm_t comm, void *handle)
{
    (void)handle;
    return check_comm(comm);
}

ncclResult_t ncclGroupStart(void)
{
    return pass(refcollGroupStart());
}

ncclResult_t ncclGroupEnd(void)
{
    return pass(refcollGroupEnd());
}

ncclResult_t ncclAllReduce(const void *send, void *recv, size_t count, ncclDataType_t type,
                           ncclRedOp_t op, ncclComm_t comm, ncclRefcollStream_t stream)
{
    return pass(refcollAllReduce(send, recv, count, TYPE(type), OP(op), COMM(comm), stream));
}

ncclResult_t ncclReduce(const void *send, void *recv, size_t count, ncclDataType_t type,
                        ncclRedOp_t op, int root, ncclComm_t comm, ncclRefcollStream_t stream)
{
    return pass(refcollReduce(send, recv, count, TYPE(type), OP(op), root, COMM(comm), stream));
}

ncclResult_t ncclBroadcast(const void *send, void *recv, size_t count, ncclDataType_t type,
                           int root, ncclComm_t comm, ncclRefcollStream_t stream)
{
    return pass(refcollBroadcast(send, recv, count, TYPE(type), root, COMM(comm), stream));
}

ncclResult_t ncclBcast(void *buffer, size_t count, ncclDataType_t type, int root, ncclComm_t comm,
                       ncclRefcollStream_t stream)
{
    return ncclBroadcast(buffer, buffer, count, type, root, comm, stream);
}

ncclResult_t ncclAllGather(const void *send, void *recv, size_t count, ncclDataType_t type,
                           ncclComm_t comm, ncclRefcollStream_t stream)
{
    return pass(refcollAllGather(send, recv, count, TYPE(type), COMM(comm), stream));
}

ncclResult_t ncclReduceScatter(const void *send, void *recv, size_t count, ncclDataType_t type,
                               ncclRedOp_t op, ncclComm_t comm, ncclRefcollStream_t stream)
{
    return pass(refcollReduceScatter(send, recv, count, TYPE(type), OP(op), COMM(comm), stream));
}

ncclResult_t ncclAlltoAll(const void *send, void *recv, size_t count, ncclDataType_t type,
                          ncclComm_t comm, ncclRefcollStream_t stream)
{
    return pass(refcollAllToAll(send, recv, count, TYPE(type), COMM(comm), stream));
}

ncclResult_t ncclSend(const void *send, size_t count, ncclDataType_t type, int peer,
                      ncclComm_t comm, ncclRefcollStream_t stream)
{
    return pass(refcollSend(send, count, TYPE(type), peer, COMM(comm), stream));
}

ncclResult_t ncclRecv(void *recv, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      ncclRefcollStream_t stream)
{
    return pass(refcollRecv(recv, count, TYPE(type), peer, COMM(comm), stream));
}

ncclResult_t ncclCommSplit(ncclComm_t comm, int color, int key, ncclComm_t *split,
                           ncclConfig_t *config)
{
    (void)comm, (void)color, (void)key, (void)config;
    if (split)
        *split = NULL;
    return refuse(ncclInvalidUsage,
                  "refcoll does not support ncclCommSplit: use ncclCommInitRank with a new id");
}

ncclResult_t ncclRedOpCreatePreMulSum(ncclRedOp_t *op, void *scalar, ncclDataType_t type,
                                      ncclScalarResidence_t residence, ncclComm_t comm)
{
    (void)op, (void)scalar, (void)type, (void)residence, (void)comm;
    return refuse(ncclInvalidUsage,
                  "refcoll does not support custom reductions: scale the input, then sum");
}

ncclResult_t ncclRedOpDestroy(ncclRedOp_t op, ncclComm_t comm)
{
    (void)op, (void)comm;
    return refuse(ncclInvalidUsage, "refcoll does not support custom reductions");
}
