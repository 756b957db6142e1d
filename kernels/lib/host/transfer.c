#include "host/transfer.h"

#include <string.h>

#include "host/fold.h"

/* Up to this many bytes from all peers together, each rank reduces the whole buffer: one exchange
 * costs less than the two of a reduce-scatter and an all-gather. */
#define SINGLE_EXCHANGE_BYTES 16384

typedef struct {
    Call *call;
    uint64_t stamp;
    bool moved;
    int mismatched; /* a peer whose piece belongs to another call, or -1 */
} Step;

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static void add_push(Collective *plan, Writer *to, const char *data, size_t bytes)
{
    plan->pushes[plan->npushes++] = (Push){to, data, bytes, 0};
}

static void add_pull(Collective *plan, Reader *from, char *data, size_t bytes, const Push *behind)
{
    plan->pulls[plan->npulls++] = (Pull){from, data, bytes, 0, behind};
}

/* Where a rank's share of an all-reduce starts. Shares are whole cache lines, and may be empty. */
static size_t share_start(size_t bytes, int nranks, int rank)
{
    size_t lines = bytes / CACHE_LINE / (size_t)nranks + 1;
    return least(bytes, lines * CACHE_LINE * (size_t)rank);
}

static void plan_all_reduce(Collective *plan, const Call *call, HostRank *self)
{
    int me = call->comm->rank, nranks = call->comm->world->nranks;
    size_t bytes = call_bytes(call);
    if (bytes <= SINGLE_EXCHANGE_BYTES && bytes * (size_t)(nranks - 1) <= SINGLE_EXCHANGE_BYTES) {
        for (int rank = 0; rank < nranks; rank++)
            if (rank != me)
                add_push(plan, &self->peers[rank].direct_to, call->send, bytes);
        plan->fold = (Fold){call->send, call->recv, bytes, .behind_pushes = true};
        return;
    }
    /* In place is safe: a piece of the result comes back only after its input has gone out. */
    for (int rank = 0; rank < nranks; rank++) {
        size_t start = share_start(bytes, nranks, rank);
        size_t length = share_start(bytes, nranks, rank + 1) - start;
        if (rank == me) {
            plan->fold =
                (Fold){call->send + start, call->recv + start, length, .fan_out = nranks > 1};
        } else {
            add_push(plan, &self->peers[rank].direct_to, call->send + start, length);
            add_pull(plan, &self->peers[rank].fanout_from, call->recv + start, length, NULL);
        }
    }
}

/* The rank's own part in any other collective. */
static void plan_own_part(Collective *plan, const Call *call, HostRank *self)
{
    size_t bytes = call_bytes(call), mine = bytes * (size_t)call->comm->rank;
    bool is_root = call->peer == call->comm->rank;
    if (call->kind == CALL_REDUCE && is_root) {
        plan->fold = (Fold){.own = call->send, .out = call->recv, .bytes = bytes};
    } else if (call->kind == CALL_REDUCE_SCATTER) {
        plan->fold = (Fold){.own = call->send + mine, .out = call->recv, .bytes = bytes};
    } else if (call->kind == CALL_ALL_TO_ALL) {
        plan->copy_from = call->send + mine;
        plan->copy_to = call->recv + mine;
    } else if (call->kind == CALL_ALL_GATHER || (call->kind == CALL_BROADCAST && is_root)) {
        plan->copy_from = call->send;
        plan->copy_to = call->recv + (call->kind == CALL_ALL_GATHER ? mine : 0);
        if (self->fanout.readers)
            add_push(plan, &self->fanout, call->send, bytes);
    }
}

/* What passes between the rank and one peer in any other collective. */
static void plan_peer_part(Collective *plan, const Call *call, Peer *peer, int rank)
{
    size_t bytes = call_bytes(call), theirs = bytes * (size_t)rank;
    if (call->kind == CALL_REDUCE && rank == call->peer) {
        add_push(plan, &peer->direct_to, call->send, bytes);
    } else if (call->kind == CALL_BROADCAST && rank == call->peer) {
        add_pull(plan, &peer->fanout_from, call->recv, bytes, NULL);
    } else if (call->kind == CALL_ALL_GATHER) {
        add_pull(plan, &peer->fanout_from, call->recv + theirs, bytes, NULL);
    } else if (call->kind == CALL_REDUCE_SCATTER) {
        add_push(plan, &peer->direct_to, call->send + theirs, bytes);
    } else if (call->kind == CALL_ALL_TO_ALL) {
        add_push(plan, &peer->direct_to, call->send + theirs, bytes);
        add_pull(plan, &peer->direct_from, call->recv + theirs, bytes,
                 call->send == call->recv ? &plan->pushes[plan->npushes - 1] : NULL);
    }
}

static void plan_collective(Collective *plan, const Call *call, HostRank *self)
{
    plan->stamp = (call_signature(call) & ~(uint64_t)STAMP_NUMBER_MASK) |
                  (call->host.ticket % STAMP_NUMBER_MASK + 1);
    plan->npushes = plan->npulls = 0;
    plan->fold = (Fold){0};
    plan->copy_from = plan->copy_to = NULL;
    if (call->kind == CALL_ALL_REDUCE) {
        plan_all_reduce(plan, call, self);
        return;
    }
    plan_own_part(plan, call, self);
    for (int rank = 0; rank < call->comm->world->nranks; rank++)
        if (rank != call->comm->rank)
            plan_peer_part(plan, call, &self->peers[rank], rank);
}

static Slot *next_piece(Step *step, const Reader *reader)
{
    Slot *slot = ring_peek(reader, &step->call->host.waiting_for);
    if (!slot || slot->stamp == step->stamp)
        return slot;
    step->mismatched = reader->writer;
    return NULL;
}

/* Each of the next three moves one piece if it can, and returns whether its part is finished. */

static bool advance_push(Step *step, Push *push)
{
    size_t bytes = least(push->bytes - push->done, push->to->piece_bytes);
    Slot *slot = bytes ? ring_claim(push->to, &step->call->host.waiting_for) : NULL;
    if (slot) {
        memcpy(slot_data(slot, bytes), push->data + push->done, bytes);
        ring_publish(push->to, slot, step->stamp);
        push->done += bytes;
        step->moved = true;
    }
    return push->done == push->bytes;
}

static bool advance_pull(Step *step, Pull *pull)
{
    size_t end = pull->behind ? pull->behind->done : pull->bytes;
    size_t bytes = least(end - pull->done, pull->from->piece_bytes);
    Slot *slot = bytes ? next_piece(step, pull->from) : NULL;
    if (slot) {
        memcpy(pull->data + pull->done, slot_data(slot, bytes), bytes);
        ring_release(pull->from);
        pull->done += bytes;
        step->moved = true;
    }
    return pull->done == pull->bytes;
}

static bool advance_fold(Step *step, Fold *part, HostRank *self)
{
    Call *call = step->call;
    int me = call->comm->rank, nranks = call->comm->world->nranks;
    size_t bytes = least(part->bytes - part->done, self->fanout.piece_bytes);
    if (bytes == 0)
        return true;

    const char *sources[REFCOLL_MAX_RANKS];
    bool ready = true;
    for (int rank = 0; rank < nranks; rank++) {
        Slot *slot = rank == me ? NULL : next_piece(step, &self->peers[rank].direct_from);
        sources[rank] = slot ? slot_data(slot, bytes) : part->own + part->done;
        ready &= slot || rank == me;
    }
    Slot *shared =
        ready && part->fan_out ? ring_claim(&self->fanout, &call->host.waiting_for) : NULL;
    if (!ready || (part->fan_out && !shared))
        return false;

    char *out = part->out + part->done;
    fold(call->type, call->op, sources, nranks, out, bytes / type_size(call->type));
    for (int rank = 0; rank < nranks; rank++)
        if (rank != me)
            ring_release(&self->peers[rank].direct_from);
    if (shared) {
        memcpy(slot_data(shared, bytes), out, bytes);
        ring_publish(&self->fanout, shared, step->stamp);
    }
    part->done += bytes;
    step->moved = true;
    return part->done == part->bytes;
}

static bool advance_collective(Step *step, HostRank *self)
{
    Collective *plan = &self->current;
    if (!plan->stamp)
        plan_collective(plan, step->call, self);
    step->stamp = plan->stamp;

    bool finished = true;
    for (int i = 0; i < plan->npushes; i++)
        finished &= advance_push(step, &plan->pushes[i]);
    if (finished || !plan->fold.behind_pushes)
        finished &= advance_fold(step, &plan->fold, self);
    for (int i = 0; i < plan->npulls; i++)
        finished &= advance_pull(step, &plan->pulls[i]);
    if (!finished)
        return false;

    if (plan->copy_to != plan->copy_from)
        memcpy(plan->copy_to, plan->copy_from, call_bytes(step->call));
    plan->stamp = 0;
    return true;
}

static bool advance_message(Step *step, Peer *peer)
{
    Call *call = step->call;
    step->stamp = call_signature(call);
    if (call->kind == CALL_SEND) {
        Push push = {&peer->message_to, call->send, call_bytes(call), call->host.moved};
        advance_push(step, &push);
        call->host.moved = push.done;
    } else {
        Pull pull = {&peer->message_from, call->recv, call_bytes(call), call->host.moved, NULL};
        advance_pull(step, &pull);
        call->host.moved = pull.done;
    }
    return call->host.moved == call_bytes(call);
}

refcollResult_t transfer_step(Call *call, bool *moved)
{
    HostRank *self = call->comm->host;
    Step step = {.call = call, .mismatched = -1};
    call->host.waiting_for = 0;
    call->done = call_is_collective(call) ? advance_collective(&step, self)
                                          : advance_message(&step, &self->peers[call->peer]);
    if (step.moved)
        world_wake(call->comm->world);
    *moved |= step.moved || call->done;
    return step.mismatched < 0 ? refcollSuccess : call_mismatch(call, step.mismatched);
}
