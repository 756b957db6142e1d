/* refcoll: reference collectives for the GPUs of one process, or for the CPUs of one node. */
#ifndef REFCOLL_H
#define REFCOLL_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define REFCOLL_VERSION "1.0.0"
#define REFCOLL_MAX_RANKS 64

/* The device number of a rank whose buffers are in host memory. */
#define REFCOLL_HOST (-1)

/* The values of these three enumerations are NCCL's. */
typedef enum {
    refcollSuccess = 0,
    refcollDeviceError = 1, /* the GPU runtime refused, or there is no GPU */
    refcollSystemError = 2,
    refcollInternalError = 3,
    refcollInvalidArgument = 4,
    refcollInvalidUsage = 5, /* ranks disagree, or the request is not supported */
    refcollRemoteError = 6   /* a peer died, left or did not answer in time */
} refcollResult_t;

typedef enum {
    refcollInt8 = 0,
    refcollUint8 = 1,
    refcollInt32 = 2,
    refcollUint32 = 3,
    refcollInt64 = 4,
    refcollUint64 = 5,
    refcollFloat16 = 6,
    refcollFloat32 = 7,
    refcollFloat64 = 8,
    refcollBfloat16 = 9,
    refcollNumTypes = 10
} refcollDataType_t;

/* Ranks are combined in ascending order. 16-bit floats accumulate in fp32 and round once.
 * Integers wrap. Max and Min pass over a NaN. Avg divides the sum, for integers towards zero. */
typedef enum {
    refcollSum = 0,
    refcollProd = 1,
    refcollMax = 2,
    refcollMin = 3,
    refcollAvg = 4,
    refcollNumOps = 5
} refcollRedOp_t;

/* One rank of a communicator. One thread at a time may use it. */
typedef struct refcollComm *refcollComm_t;

/* A cudaStream_t or hipStream_t of the rank's device. NULL for a host rank. */
typedef void *refcollStream_t;

typedef struct {
    char internal[128];
} refcollUniqueId;

/* The back end of this build: "host", "cuda" or "hip". Every build can run host ranks. */
const char *refcollGetBackend(void);
const char *refcollGetErrorString(refcollResult_t result);
/* What went wrong in the calling thread's last failed call, and what to do about it. */
const char *refcollGetLastError(void);

/* Makes the name under which the ranks of a new communicator meet. */
refcollResult_t refcollGetUniqueId(refcollUniqueId *id);
/* Joins as `rank` and waits for the others; in a group, the group's end waits. The rank lives on
 * the current device in a GPU build, and on the host in a host build. */
refcollResult_t refcollCommInitRank(refcollComm_t *comm, int nranks, refcollUniqueId id, int rank);
/* The same on a given device, which may be REFCOLL_HOST. */
refcollResult_t refcollCommInitRankOn(refcollComm_t *comm, int nranks, refcollUniqueId id, int rank,
                                      int device);
/* Makes all ranks at once. Devices may repeat; NULL means 0, 1, 2... A host build ignores them. */
refcollResult_t refcollCommInitAll(refcollComm_t *comms, int nranks, const int *devices);
refcollResult_t refcollCommDestroy(refcollComm_t comm);
/* Like refcollCommDestroy, but first ends a call in which another thread is waiting. */
refcollResult_t refcollCommAbort(refcollComm_t comm);
refcollResult_t refcollCommCount(refcollComm_t comm, int *nranks);
refcollResult_t refcollCommUserRank(refcollComm_t comm, int *rank);
refcollResult_t refcollCommDevice(refcollComm_t comm, int *device);
/* Once this gives an error, every call on the communicator gives it too. */
refcollResult_t refcollCommGetAsyncError(refcollComm_t comm, refcollResult_t *error);

/* Memory of the kind that refcollCommInitRank's ranks use. */
refcollResult_t refcollMemAlloc(void **memory, size_t bytes);
refcollResult_t refcollMemFree(void *memory);

/* The calls in a group start together at its outermost end. A thread needs a group to drive
 * several ranks, or to send and receive at once. One bad argument cancels the whole group. */
refcollResult_t refcollGroupStart(void);
refcollResult_t refcollGroupEnd(void);

/* On the host, results are ready when the call or its group returns. On a GPU, the call returns
 * once its peers have called too, and results are ready in stream order.
 *
 * Buffers may have any alignment. They must be apart or in place, which means `send == recv`
 * unless a comment says otherwise. */
refcollResult_t refcollAllReduce(const void *send, void *recv, size_t count, refcollDataType_t type,
                                 refcollRedOp_t op, refcollComm_t comm, refcollStream_t stream);
/* `recv` is used on the root only. */
refcollResult_t refcollReduce(const void *send, void *recv, size_t count, refcollDataType_t type,
                              refcollRedOp_t op, int root, refcollComm_t comm,
                              refcollStream_t stream);
/* `send` is used on the root only. */
refcollResult_t refcollBroadcast(const void *send, void *recv, size_t count, refcollDataType_t type,
                                 int root, refcollComm_t comm, refcollStream_t stream);
/* `recv` holds nranks * count elements. In place: send == recv + rank * count. */
refcollResult_t refcollAllGather(const void *send, void *recv, size_t count, refcollDataType_t type,
                                 refcollComm_t comm, refcollStream_t stream);
/* `send` holds nranks * count elements. In place: recv == send + rank * count. */
refcollResult_t refcollReduceScatter(const void *send, void *recv, size_t count,
                                     refcollDataType_t type, refcollRedOp_t op, refcollComm_t comm,
                                     refcollStream_t stream);
/* Both hold nranks * count elements. Block j of rank i becomes block i of rank j. */
refcollResult_t refcollAllToAll(const void *send, void *recv, size_t count, refcollDataType_t type,
                                refcollComm_t comm, refcollStream_t stream);
/* Messages between two ranks arrive in order, and both sides must give the same size. */
refcollResult_t refcollSend(const void *send, size_t count, refcollDataType_t type, int peer,
                            refcollComm_t comm, refcollStream_t stream);
refcollResult_t refcollRecv(void *recv, size_t count, refcollDataType_t type, int peer,
                            refcollComm_t comm, refcollStream_t stream);

#ifdef __cplusplus
}
#endif
#endif
