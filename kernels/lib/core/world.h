/* Where the ranks of a communicator meet: who has joined, who is alive, and the first failure. */
#ifndef CORE_WORLD_H
#define CORE_WORLD_H

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "core/error.h"

#define CACHE_LINE 64

/* Bit r stands for rank r. */
typedef uint64_t RankSet;

static inline RankSet rank_bit(int rank)
{
    return (RankSet)1 << rank;
}

static inline RankSet rank_all(int nranks)
{
    return nranks < 64 ? rank_bit(nranks) - 1 : ~(RankSet)0;
}

static inline int rank_first(RankSet set)
{
    return __builtin_ctzll(set);
}

/* Shared by all processes. All zeros is its first state, so that nobody has to set it up. */
typedef struct {
    _Atomic uint32_t sleepers; /* a futex: 1 if anybody wants a wake-up */
    _Atomic uint32_t shape;    /* the first rank's idea of the communicator */
    _Atomic RankSet joined, left;
    atomic_bool complete;
    atomic_bool failure_claimed;
    _Atomic int failure;
    char failure_text[ERROR_TEXT_BYTES];
    /* For each rank, the stamp of the collective in which it is stuck, or 0. */
    alignas(CACHE_LINE) _Atomic uint64_t stuck_in[REFCOLL_MAX_RANKS];
} Board;

/* One process's view, which all its ranks share. */
typedef struct World {
    Board *board;
    char *rings; /* the host back end's shared memory */
    size_t ring_bytes;
    int nranks;
    long timeout; /* seconds; 0 is no limit */
    _Atomic RankSet local;
    int devices[REFCOLL_MAX_RANKS]; /* of the local ranks */
    struct Engine *engine;          /* the device back end's state */

    char name[sizeof(refcollUniqueId)]; /* empty if private to this process */
    int fd;
    pid_t pid;
    int members;
    struct World *next;
} World;

typedef struct {
    const refcollUniqueId *id;
    int nranks, rank, device;
    size_t ring_bytes;
} Joiner;

refcollResult_t world_new_id(refcollUniqueId *id);
/* Joins without waiting. With no id, the world is private: `*world` is NULL for its first rank,
 * and that rank's result for the others. */
refcollResult_t world_join(World **world, const Joiner *joiner);
refcollResult_t world_await_ranks(World *world);
/* Returns true to the process's last member, who must then call world_free. */
bool world_leave(World *world, int rank);
void world_free(World *world);

/* Makes `code` and the thread's message the failure of all ranks, unless there is one already. */
refcollResult_t world_fail(World *world, refcollResult_t code);
refcollResult_t world_report_failure(const World *world);
/* Which of `ranks` have left or died. What they wrote before that is visible afterwards. */
RankSet world_gone(const World *world, RankSet ranks);
/* True if the calling thread is certainly the only one that can act for any rank. */
bool world_has_one_thread(const World *world);
bool world_timed_out(const World *world, double seconds);
double clock_seconds(void);

/* To sleep: announce it, look for work once more, then sleep. A sleep lasts 2 ms at most, so a
 * waker needs no fence: a wake-up that is lost only costs time. */
void world_announce_sleep(World *world);
void world_sleep(World *world);
void world_wake_sleepers(World *world);

static inline void world_wake(World *world)
{
    if (atomic_load_explicit(&world->board->sleepers, memory_order_relaxed))
        world_wake_sleepers(world);
}

static inline refcollResult_t world_status(const World *world)
{
    if (!atomic_load_explicit(&world->board->failure, memory_order_relaxed))
        return refcollSuccess;
    return world_report_failure(world);
}

#endif
