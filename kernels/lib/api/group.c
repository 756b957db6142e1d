#include "api/group.h"

#include <stdlib.h>

#include "api/rank.h"
#include "device/device.h"
#include "host/host.h"

typedef struct Newcomer {
    refcollComm_t comm, *handle;
    struct Newcomer *next;
} Newcomer;

typedef struct {
    int depth;
    refcollResult_t result;
    Call *calls;
    size_t ncalls, capacity;
    Newcomer *newcomers;
} Group;

static _Thread_local Group group;

static refcollResult_t run_calls(Call *calls, size_t ncalls)
{
    bool any_gpu = false;
    for (size_t i = 0; i < ncalls; i++) {
        atomic_store_explicit(&calls[i].comm->busy, true, memory_order_relaxed);
        any_gpu |= calls[i].comm->gpu != NULL;
    }
    if (any_gpu)
        device_post(calls, ncalls);
    refcollResult_t on_host = host_run(calls, ncalls);
    refcollResult_t on_gpu = any_gpu ? device_await(calls, ncalls) : refcollSuccess;

    /* An abort may free a rank as soon as it is idle, so each is let go once, by its first call. */
    for (size_t i = 0; i < ncalls; i++) {
        calls[i].done = calls[i].comm->releasing;
        calls[i].comm->releasing = true;
    }
    for (size_t i = 0; i < ncalls; i++)
        if (!calls[i].done) {
            calls[i].comm->releasing = false;
            atomic_store_explicit(&calls[i].comm->busy, false, memory_order_release);
        }
    return on_gpu != refcollSuccess ? on_gpu : on_host;
}

refcollResult_t group_note(refcollResult_t result)
{
    if (result != refcollSuccess && group.depth > 0)
        group.result = result;
    return result;
}

refcollResult_t group_submit(Call *call)
{
    if (group.depth == 0)
        return run_calls(call, 1);
    if (group.ncalls == group.capacity) {
        size_t capacity = group.capacity ? 2 * group.capacity : 8;
        Call *calls = realloc(group.calls, capacity * sizeof *calls);
        if (!calls)
            return FAIL(refcollSystemError, "out of memory");
        group.calls = calls;
        group.capacity = capacity;
    }
    group.calls[group.ncalls++] = *call;
    return refcollSuccess;
}

/* Connects the rank, or tells its peers of the failure that `so_far` already is. */
static refcollResult_t settle(refcollComm_t comm, refcollComm_t *handle, refcollResult_t so_far)
{
    refcollResult_t result =
        so_far == refcollSuccess ? rank_connect(comm) : world_fail(comm->world, so_far);
    if (result != refcollSuccess) {
        rank_free(comm);
        *handle = NULL;
    }
    return result;
}

refcollResult_t group_connect(refcollComm_t *comm)
{
    if (group.depth == 0)
        return settle(*comm, comm, refcollSuccess);
    Newcomer *newcomer = malloc(sizeof *newcomer);
    if (!newcomer)
        return settle(*comm, comm, FAIL(refcollSystemError, "out of memory"));
    *newcomer = (Newcomer){*comm, comm, group.newcomers};
    group.newcomers = newcomer;
    return refcollSuccess;
}

bool group_holds(refcollComm_t comm)
{
    for (size_t i = 0; i < group.ncalls; i++)
        if (group.calls[i].comm == comm)
            return true;
    for (const Newcomer *newcomer = group.newcomers; newcomer; newcomer = newcomer->next)
        if (newcomer->comm == comm)
            return true;
    return false;
}

refcollResult_t refcollGroupStart(void)
{
    group.depth++;
    return refcollSuccess;
}

refcollResult_t refcollGroupEnd(void)
{
    if (group.depth == 0)
        return FAIL(refcollInvalidUsage, "a group was ended that this thread had not started");
    if (--group.depth > 0)
        return refcollSuccess;

    Group ended = group;
    group = (Group){0};
    while (ended.newcomers) {
        Newcomer *newcomer = ended.newcomers;
        ended.newcomers = newcomer->next;
        ended.result = settle(newcomer->comm, newcomer->handle, ended.result);
        free(newcomer);
    }
    if (ended.result == refcollSuccess && ended.ncalls > 0)
        ended.result = run_calls(ended.calls, ended.ncalls);
    free(ended.calls);
    return ended.result;
}
