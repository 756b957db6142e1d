/* One rank's part in one operation, from the API call until it is done. */
#ifndef CORE_CALL_H
#define CORE_CALL_H

#include <stdbool.h>
#include <stdint.h>

#include "refcoll.h"

typedef enum {
    CALL_ALL_REDUCE,
    CALL_REDUCE,
    CALL_BROADCAST,
    CALL_ALL_GATHER,
    CALL_REDUCE_SCATTER,
    CALL_ALL_TO_ALL,
    CALL_SEND,
    CALL_RECV,
} CallKind;

typedef struct Call {
    CallKind kind;
    refcollDataType_t type;
    refcollRedOp_t op;
    int peer;     /* the root, or the other side of a send or receive */
    size_t count; /* elements of one rank's block */
    const char *send;
    char *recv;
    refcollComm_t comm;
    void *stream;

    bool done;
    union {
        struct {
            uint64_t ticket;      /* its place among the calls that use the same rings */
            uint64_t waiting_for; /* the ranks that held up its last step */
            size_t moved;         /* bytes of a send or receive so far */
        } host;
        struct {
            void *event; /* first "my buffers are ready", then "the operation is over" */
            struct Call *next;
        } device;
    };
} Call;

static inline size_t type_size(refcollDataType_t type)
{
    static const unsigned char sizes[refcollNumTypes] = {1, 1, 4, 4, 8, 8, 2, 4, 8, 2};
    return sizes[type];
}

static inline size_t call_bytes(const Call *call)
{
    return call->count * type_size(call->type);
}

static inline bool call_is_collective(const Call *call)
{
    return call->kind < CALL_SEND;
}

/* A hash of all that the ranks of an operation must agree on. */
uint64_t call_signature(const Call *call);
const char *call_name(const Call *call);
/* The error for a call that `other_rank` did not make in the same way. */
refcollResult_t call_mismatch(const Call *call, int other_rank);

#endif
