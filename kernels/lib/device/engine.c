#include "device/engine.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "device/schedule.h"

#define NANOSECONDS_BETWEEN_CHECKS 10000000L

typedef struct {
    Call *head, *tail;
} Queue;

struct Engine {
    World *world;
    Sites sites;
    pthread_mutex_t lock; /* for the queues, the `done` of their calls, and the sites' streams */
    pthread_cond_t changed;
    bool has_news;
    size_t nqueues;
    Queue queues[]; /* collectives[rank], sends[from][to], receives[from][to] */
};

static Queue *collectives_of(Engine *engine, int rank)
{
    return &engine->queues[rank];
}

static Queue *messages_of(Engine *engine, CallKind kind, int from, int to)
{
    int n = engine->world->nranks;
    return &engine->queues[n + (kind == CALL_RECV ? n * n : 0) + from * n + to];
}

static void queue_push(Queue *queue, Call *call)
{
    call->device.next = NULL;
    *(queue->head ? &queue->tail->device.next : &queue->head) = call;
    queue->tail = call;
}

static Call *queue_pop(Queue *queue)
{
    Call *call = queue->head;
    queue->head = call->device.next;
    return call;
}

static refcollResult_t engine_create(World *world)
{
    size_t n = (size_t)world->nranks, nqueues = n + 2 * n * n;
    Engine *engine = calloc(1, sizeof *engine + nqueues * sizeof(Queue));
    if (!engine)
        return FAIL(refcollSystemError, "out of memory");
    engine->world = world;
    engine->nqueues = nqueues;
    pthread_mutex_init(&engine->lock, NULL);
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&engine->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    world->engine = engine;
    return sites_open(&engine->sites, world->devices, world->nranks);
}

refcollResult_t engine_attach(World *world)
{
    static pthread_mutex_t creation_lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&creation_lock);
    refcollResult_t result = world->engine ? world_status(world) : engine_create(world);
    if (result != refcollSuccess)
        world_fail(world, result);
    pthread_mutex_unlock(&creation_lock);
    return result;
}

void engine_free(Engine *engine)
{
    sites_close(&engine->sites);
    pthread_cond_destroy(&engine->changed);
    pthread_mutex_destroy(&engine->lock);
    free(engine);
}

refcollResult_t engine_health(const Engine *engine, int rank)
{
    const Sites *sites = &engine->sites;
    TRY(sites_select(sites, sites->of_rank[rank]));
    return gpu_check(sites->gpu->stream_health(sites->site[sites->of_rank[rank]].stream),
                     "finish earlier work");
}

void engine_enqueue(Engine *engine, Call *call)
{
    int me = call->comm->rank;
    Queue *queue = call->kind == CALL_SEND   ? messages_of(engine, CALL_SEND, me, call->peer)
                   : call->kind == CALL_RECV ? messages_of(engine, CALL_RECV, call->peer, me)
                                             : collectives_of(engine, me);
    pthread_mutex_lock(&engine->lock);
    queue_push(queue, call);
    engine->has_news = true;
    pthread_mutex_unlock(&engine->lock);
}

/* Holds back the sites of a batch of calls until the buffers of them all are ready. */
static refcollResult_t begin_batch(const Sites *sites, const Queue *batch, SiteSet *members)
{
    for (const Call *call = batch->head; call; call = call->device.next) {
        int site = sites->of_rank[call->comm->rank];
        *members |= rank_bit(site);
        TRY(sites_select(sites, site));
        TRY(gpu_check(sites->gpu->stream_wait(sites->site[site].stream, call->device.event),
                      "wait for an event"));
    }
    return sites_meet(sites, *members);
}

static refcollResult_t end_batch(const Sites *sites, const Queue *batch, SiteSet members)
{
    TRY(sites_meet(sites, members));
    for (Call *call = batch->head; call; call = call->device.next) {
        int site = sites->of_rank[call->comm->rank];
        TRY(sites_select(sites, site));
        TRY(gpu_check(sites->gpu->event_record(call->device.event, sites->site[site].stream),
                      "record an event"));
        call->done = true;
    }
    return refcollSuccess;
}

static bool has_whole_collective(Engine *engine)
{
    for (int rank = 0; rank < engine->world->nranks; rank++)
        if (!collectives_of(engine, rank)->head)
            return false;
    return true;
}

static refcollResult_t start_collective(Engine *engine)
{
    Call *calls[REFCOLL_MAX_RANKS];
    Queue batch = {0};
    SiteSet members = 0;
    for (int rank = 0; rank < engine->world->nranks; rank++) {
        calls[rank] = queue_pop(collectives_of(engine, rank));
        queue_push(&batch, calls[rank]);
        if (call_signature(calls[rank]) != call_signature(calls[0]))
            return call_mismatch(calls[rank], 0);
    }
    TRY(begin_batch(&engine->sites, &batch, &members));
    TRY(schedule_collective(&engine->sites, calls, engine->world->nranks));
    return end_batch(&engine->sites, &batch, members);
}

/* All matched messages form one batch, so that those of different sites run side by side. */
static refcollResult_t start_messages(Engine *engine)
{
    Queue batch = {0}; /* each send, then its receive */
    SiteSet members = 0;
    for (int from = 0; from < engine->world->nranks; from++)
        for (int to = 0; to < engine->world->nranks; to++) {
            Queue *sends = messages_of(engine, CALL_SEND, from, to);
            Queue *receives = messages_of(engine, CALL_RECV, from, to);
            while (sends->head && receives->head) {
                if (call_bytes(sends->head) != call_bytes(receives->head))
                    return call_mismatch(receives->head, from);
                queue_push(&batch, queue_pop(sends));
                queue_push(&batch, queue_pop(receives));
            }
        }
    TRY(begin_batch(&engine->sites, &batch, &members));
    for (Call *send = batch.head; send; send = send->device.next->device.next)
        TRY(schedule_message(&engine->sites, send, send->device.next));
    return end_batch(&engine->sites, &batch, members);
}

static refcollResult_t start_matches(Engine *engine)
{
    TRY(world_status(engine->world));
    while (has_whole_collective(engine))
        TRY(start_collective(engine));
    return start_messages(engine);
}

void engine_dispatch(Engine *engine)
{
    pthread_mutex_lock(&engine->lock);
    if (engine->has_news) {
        engine->has_news = false;
        refcollResult_t result = start_matches(engine);
        if (result != refcollSuccess)
            world_fail(engine->world, result);
        pthread_cond_broadcast(&engine->changed);
    }
    pthread_mutex_unlock(&engine->lock);
}

static refcollResult_t await_locked(Engine *engine, const Call *call)
{
    World *world = engine->world;
    RankSet needed = call_is_collective(call) ? rank_all(world->nranks) : rank_bit(call->peer);
    double start = clock_seconds();
    while (!call->done) {
        TRY(world_status(world));
        RankSet gone = world_gone(world, needed);
        if (gone)
            return comm_peer_gone(call, gone);
        TRY(comm_check_wait(call, clock_seconds() - start));

        struct timespec until;
        clock_gettime(CLOCK_MONOTONIC, &until);
        until.tv_nsec += NANOSECONDS_BETWEEN_CHECKS;
        until.tv_sec += until.tv_nsec / 1000000000;
        until.tv_nsec %= 1000000000;
        pthread_cond_timedwait(&engine->changed, &engine->lock, &until);
    }
    return refcollSuccess;
}

refcollResult_t engine_await(Engine *engine, Call *call)
{
    pthread_mutex_lock(&engine->lock);
    refcollResult_t result = await_locked(engine, call);
    if (result != refcollSuccess) {
        /* The call is about to vanish, and no other can start any more. */
        world_fail(engine->world, result);
        memset(engine->queues, 0, engine->nqueues * sizeof(Queue));
        pthread_cond_broadcast(&engine->changed);
    }
    pthread_mutex_unlock(&engine->lock);
    return result;
}
