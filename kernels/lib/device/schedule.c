#include "device/schedule.h"

/* Shares keep their buffer's alignment, and a small operation stays on one site. */
#define SHARE_GRAIN 4096

static Job job_new(TaskKind kind, const Call *call, size_t bytes)
{
    return (Job){.task = {.kind = kind, .type = call->type, .op = call->op, .bytes = bytes}};
}

static void add_source(Job *job, const Call *call, size_t offset)
{
    job->source_ranks[job->task.nsources] = call->comm->rank;
    job->task.sources[job->task.nsources++] = call->send + offset;
}

static void add_destination(Job *job, const Call *call, size_t offset)
{
    if (job->task.kind == TASK_COPY && call->recv + offset == job->task.sources[0])
        return;
    job->destination_ranks[job->task.ndestinations] = call->comm->rank;
    job->task.destinations[job->task.ndestinations++] = call->recv + offset;
}

/* All-reduce, reduce and broadcast: each site takes a share of the buffer, to load all links. */
static refcollResult_t schedule_shares(const Sites *sites, Call *const *calls, int nranks)
{
    const Call *first = calls[0];
    size_t bytes = call_bytes(first);
    size_t share = ((bytes - 1) / SHARE_GRAIN / (size_t)sites->count + 1) * SHARE_GRAIN;
    int site = sites->of_rank[first->peer];
    for (size_t start = 0; start < bytes; start += share, site = (site + 1) % sites->count) {
        Job job = job_new(first->kind == CALL_BROADCAST ? TASK_COPY : TASK_REDUCE, first,
                          bytes - start < share ? bytes - start : share);
        for (int rank = 0; rank < nranks; rank++)
            if (first->kind != CALL_BROADCAST || rank == first->peer)
                add_source(&job, calls[rank], start);
        for (int rank = 0; rank < nranks; rank++)
            if (first->kind != CALL_REDUCE || rank == first->peer)
                add_destination(&job, calls[rank], start);
        TRY(sites_run(sites, site, &job));
    }
    return refcollSuccess;
}

static refcollResult_t gather_block(const Sites *sites, Call *const *calls, int nranks, int owner)
{
    size_t bytes = call_bytes(calls[owner]);
    Job job = job_new(TASK_COPY, calls[owner], bytes);
    add_source(&job, calls[owner], 0);
    for (int rank = 0; rank < nranks; rank++)
        add_destination(&job, calls[rank], bytes * (size_t)owner);
    return sites_run(sites, sites->of_rank[owner], &job);
}

static refcollResult_t reduce_block(const Sites *sites, Call *const *calls, int nranks, int owner)
{
    size_t bytes = call_bytes(calls[owner]);
    Job job = job_new(TASK_REDUCE, calls[owner], bytes);
    for (int rank = 0; rank < nranks; rank++)
        add_source(&job, calls[rank], bytes * (size_t)owner);
    add_destination(&job, calls[owner], 0);
    return sites_run(sites, sites->of_rank[owner], &job);
}

/* Two ranks trade their blocks in one kernel, which works in place too. Each rank takes on the
 * half of its peers that follow it round the circle. */
static refcollResult_t trade_blocks(const Sites *sites, Call *const *calls, int nranks, int owner)
{
    const Call *mine = calls[owner];
    size_t bytes = call_bytes(mine);
    Job job = job_new(TASK_COPY, mine, bytes);
    add_source(&job, mine, bytes * (size_t)owner);
    add_destination(&job, mine, bytes * (size_t)owner);
    TRY(sites_run(sites, sites->of_rank[owner], &job));

    for (int distance = 1; 2 * distance <= nranks; distance++) {
        int peer = (owner + distance) % nranks;
        if (2 * distance == nranks && peer < owner)
            break;
        job = job_new(TASK_SWAP, mine, bytes);
        add_source(&job, mine, bytes * (size_t)peer);
        add_destination(&job, calls[peer], bytes * (size_t)owner);
        add_source(&job, calls[peer], bytes * (size_t)owner);
        add_destination(&job, mine, bytes * (size_t)peer);
        TRY(sites_run(sites, sites->of_rank[owner], &job));
    }
    return refcollSuccess;
}

refcollResult_t schedule_collective(const Sites *sites, Call *const *calls, int nranks)
{
    CallKind kind = calls[0]->kind;
    if (kind == CALL_ALL_REDUCE || kind == CALL_REDUCE || kind == CALL_BROADCAST)
        return schedule_shares(sites, calls, nranks);
    for (int owner = 0; owner < nranks; owner++)
        TRY(kind == CALL_ALL_GATHER       ? gather_block(sites, calls, nranks, owner)
            : kind == CALL_REDUCE_SCATTER ? reduce_block(sites, calls, nranks, owner)
                                          : trade_blocks(sites, calls, nranks, owner));
    return refcollSuccess;
}

refcollResult_t schedule_message(const Sites *sites, const Call *send, const Call *recv)
{
    Job job = job_new(TASK_COPY, send, call_bytes(send));
    add_source(&job, send, 0);
    add_destination(&job, recv, 0);
    return sites_run(sites, sites->of_rank[send->comm->rank], &job);
}
