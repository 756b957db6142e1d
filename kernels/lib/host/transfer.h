/* A host rank's operations as steps that never wait, so that one thread can drive many. */
#ifndef HOST_TRANSFER_H
#define HOST_TRANSFER_H

#include "core/comm.h"
#include "host/ring.h"

/* A stamp marks each piece with its call: the number of the collective in the low bits, and the
 * call's signature in the rest. */
#define STAMP_NUMBER_MASK 0xffffffU

typedef struct {
    Writer *to;
    const char *data;
    size_t bytes, done;
} Push;

typedef struct {
    Reader *from;
    char *data;
    size_t bytes, done;
    const Push *behind; /* a push of the same memory, which it must not overtake */
} Pull;

/* Reduces the rank's own data with a piece from each peer's direct ring. */
typedef struct {
    const char *own;
    char *out;
    size_t bytes, done;
    bool behind_pushes; /* they send the same memory */
    bool fan_out;       /* the peers pull the result */
} Fold;

/* The collective under way. Its parts advance on their own, a piece at a time. */
typedef struct {
    uint64_t stamp; /* 0 if there is none */
    int npushes, npulls;
    Fold fold;
    const char *copy_from; /* the rank's own block, copied last */
    char *copy_to;
    Push pushes[REFCOLL_MAX_RANKS];
    Pull pulls[REFCOLL_MAX_RANKS];
} Collective;

/* Calls that share rings take turns, in the order in which they were made. */
typedef struct {
    uint64_t issued, finished;
} Turns;

typedef struct {
    Writer direct_to, message_to;
    Reader direct_from, fanout_from, message_from;
    Turns sends, receives;
} Peer;

typedef struct HostRank {
    unsigned spins; /* looks for work before a sleep */
    Writer fanout;
    Turns collectives;
    Collective current;
    Peer peers[];
} HostRank;

/* Moves what can move, and sets `*moved` if anything did. Sets the call's `done` at its end. */
refcollResult_t transfer_step(Call *call, bool *moved);

#endif
