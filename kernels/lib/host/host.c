#include "host/host.h"

#include <stdlib.h>
#include <unistd.h>

#include "host/transfer.h"

/* About 100 us with a CPU for each rank. Without, spinning only keeps a peer from running. */
#define SPINS_WITH_OWN_CPU 2500
#define SECONDS_BETWEEN_CHECKS 0.002

typedef struct {
    Call *first, *end; /* all calls before `first` are over */
    refcollResult_t result;
} Run;

size_t host_shared_bytes(int nranks)
{
    return ring_total_bytes(nranks);
}

refcollResult_t host_open(refcollComm_t comm)
{
    const World *world = comm->world;
    int me = comm->rank;
    HostRank *self = calloc(1, sizeof *self + (size_t)world->nranks * sizeof(Peer));
    if (!self)
        return FAIL(refcollSystemError, "out of memory");
    self->spins = world->nranks <= sysconf(_SC_NPROCESSORS_ONLN) ? SPINS_WITH_OWN_CPU : 0;
    self->fanout = ring_writer(world, LANE_FANOUT, me, me);
    for (int rank = 0; rank < world->nranks; rank++)
        self->peers[rank] = (Peer){
            .direct_to = ring_writer(world, LANE_DIRECT, me, rank),
            .message_to = ring_writer(world, LANE_MESSAGE, me, rank),
            .direct_from = ring_reader(world, LANE_DIRECT, rank, me),
            .fanout_from = ring_reader(world, LANE_FANOUT, rank, me),
            .message_from = ring_reader(world, LANE_MESSAGE, rank, me),
        };
    comm->host = self;
    return refcollSuccess;
}

void host_close(refcollComm_t comm)
{
    free(comm->host);
}

static void cpu_relax(void)
{
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

static Turns *turns_of(const Call *call)
{
    HostRank *self = call->comm->host;
    if (call_is_collective(call))
        return &self->collectives;
    Peer *peer = &self->peers[call->peer];
    return call->kind == CALL_SEND ? &peer->sends : &peer->receives;
}

static bool is_pending(const Call *call)
{
    return call->comm->host && !call->done;
}

static bool has_turn(const Call *call)
{
    return is_pending(call) && turns_of(call)->finished == call->host.ticket;
}

/* The rings are in no known state after a failure, so the world's other calls end too. */
static void fail_world(Run *run, World *world, refcollResult_t code)
{
    run->result = world_fail(world, code);
    for (Call *call = run->first; call < run->end; call++)
        if (call->comm->world == world)
            call->done = true;
}

static bool step(Run *run, Call *call)
{
    bool moved = false;
    refcollResult_t result = transfer_step(call, &moved);
    if (result != refcollSuccess) {
        fail_world(run, call->comm->world, result);
        return true;
    }
    if (call->done) {
        turns_of(call)->finished++;
        _Atomic uint64_t *stuck_in = &call->comm->world->board->stuck_in[call->comm->rank];
        if (atomic_load_explicit(stuck_in, memory_order_relaxed))
            atomic_store(stuck_in, 0);
    }
    return moved;
}

static bool step_all(Run *run)
{
    bool moved = false;
    for (Call *call = run->first; call < run->end; call++)
        if (has_turn(call))
            moved |= step(run, call);
    return moved;
}

/* Ranks in different collectives may never read each other's pieces, so they compare notes.
 * Returns those stuck in another call of this number, or already in a later one. */
static RankSet stuck_elsewhere(const Call *call)
{
    const World *world = call->comm->world;
    uint64_t mine = call->comm->host->current.stamp;
    RankSet found = 0;
    for (int rank = 0; call_is_collective(call) && rank < world->nranks; rank++) {
        uint64_t theirs = atomic_load(&world->board->stuck_in[rank]);
        if (theirs && theirs != mine &&
            ((theirs - mine) & STAMP_NUMBER_MASK) < STAMP_NUMBER_MASK / 2)
            found |= rank_bit(rank);
    }
    return found;
}

static refcollResult_t diagnose(const Call *call, RankSet gone, RankSet elsewhere, double seconds)
{
    TRY(world_status(call->comm->world));
    if (gone & call->host.waiting_for)
        return comm_peer_gone(call, gone & call->host.waiting_for);
    if (elsewhere & call->host.waiting_for)
        return call_mismatch(call, rank_first(elsewhere & call->host.waiting_for));
    return comm_check_wait(call, seconds);
}

/* Fails the calls that can no longer finish. Returns whether anything changed. */
static bool check_stuck_calls(Run *run, double seconds)
{
    for (Call *call = run->first; call < run->end; call++)
        if (has_turn(call) && call_is_collective(call))
            atomic_store(&call->comm->world->board->stuck_in[call->comm->rank],
                         call->comm->host->current.stamp);
    for (Call *call = run->first; call < run->end; call++) {
        if (!has_turn(call))
            continue;
        /* A peer may do its part and move on, so look at the rings after looking at the peer. */
        RankSet gone = world_gone(call->comm->world, call->host.waiting_for);
        RankSet elsewhere = stuck_elsewhere(call);
        if (step(run, call))
            return true;
        refcollResult_t result = diagnose(call, gone, elsewhere, seconds);
        if (result != refcollSuccess) {
            fail_world(run, call->comm->world, result);
            return true;
        }
    }
    return false;
}

static void await_progress(Run *run)
{
    refcollComm_t comm = run->first->comm;
    for (unsigned spin = 0; spin < comm->host->spins; spin++) {
        cpu_relax();
        if (step_all(run))
            return;
    }
    double start = clock_seconds(), checked = start;
    for (;;) {
        world_announce_sleep(comm->world);
        if (step_all(run))
            return;
        double now = clock_seconds();
        if (now - checked >= SECONDS_BETWEEN_CHECKS) {
            checked = now;
            if (check_stuck_calls(run, now - start))
                return;
        }
        world_sleep(comm->world);
    }
}

refcollResult_t host_run(Call *calls, size_t ncalls)
{
    Run run = {calls, calls + ncalls, refcollSuccess};
    for (Call *call = calls; call < run.end; call++)
        if (is_pending(call))
            call->host.ticket = turns_of(call)->issued++;
    while (run.first < run.end) {
        if (!is_pending(run.first))
            run.first++;
        else if (!step_all(&run))
            await_progress(&run);
    }
    return run.result;
}
