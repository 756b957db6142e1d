/* One rank's part in one checked operation: its buffers, its call, and what must be there after. */
#ifndef TOOLS_TRIAL_H
#define TOOLS_TRIAL_H

#include "oracle.h"
#include "team.h"

typedef enum {
    ALL_REDUCE,
    REDUCE,
    REDUCE_SCATTER,
    BROADCAST,
    ALL_GATHER,
    ALL_TO_ALL,
    SEND_RECV, /* each rank sends to the one that is `root` further on; never in place */
    OPERATIONS
} Operation;
extern const char *const operation_names[OPERATIONS];

typedef struct {
    Operation operation;
    const Oracle *oracle;
    size_t count;
    int root;
    bool in_place;
    size_t send_offset, recv_offset; /* bytes from an aligned address */
    size_t phase;                    /* the element of the oracle's rows at which inputs start */
} Case;

/* Part of a buffer that repeats one of the oracle's rows. */
typedef struct {
    size_t start, bytes;
    int row;
    size_t first_element;
} Span;

/* Filler, with spans painted over it in order: the first `ninitial` before the call. */
typedef struct {
    char *memory;
    size_t bytes, offset;
    char *window; /* on the host, for a part at a time */
    int nspans, ninitial;
    Span spans[REFCOLL_MAX_RANKS + 1];
} Buffer;

typedef struct {
    Case what;
    const Member *member;
    Buffer input, output; /* in place, there is only the output */
    char *send, *recv;
} Trial;

static inline bool operation_reduces(Operation operation)
{
    return operation <= REDUCE_SCATTER;
}

/* Allocates and fills the buffers. For small ones, this and the next two never wait for the
 * stream, so that a missing dependency inside the library gives a wrong result. */
void trial_prepare(Trial *trial, const Member *member, Case what);
void trial_call(const Trial *trial);
/* Queues reading the buffers back, and then spoiling the input. */
void trial_collect(const Trial *trial);
/* Ends the program if a byte is wrong, inside or around the buffers. */
void trial_verify(const Trial *trial);
void trial_free(const Trial *trial);

#endif
