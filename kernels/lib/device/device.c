#include "device/device.h"

#include <stdlib.h>

#include "device/engine.h"
#include "device/sites.h"

/* A wait refers to what its event stood for at the time, so each group can reuse the events. */
typedef struct DeviceRank {
    void **events;
    size_t nevents, used;
} DeviceRank;

static int save_device(void)
{
    int device = -1;
    return refcollPrivateGpu()->device_get(&device) == 0 ? device : -1;
}

static void restore_device(int device)
{
    if (device >= 0)
        refcollPrivateGpu()->device_set(device);
}

static refcollResult_t select_device(refcollComm_t comm)
{
    return gpu_check(refcollPrivateGpu()->device_set(comm->device), "select a device");
}

refcollResult_t device_default(int *device)
{
    const Gpu *gpu = refcollPrivateGpu();
    *device = REFCOLL_HOST;
    return gpu ? gpu_check(gpu->device_get(device), "find a GPU") : refcollSuccess;
}

refcollResult_t device_check_number(int device)
{
    const Gpu *gpu = refcollPrivateGpu();
    if (!gpu)
        return FAIL(refcollInvalidUsage,
                    "this build has no GPU back end: use REFCOLL_HOST, or build for CUDA or HIP");
    int count = 0;
    TRY(gpu_check(gpu->device_count(&count), "find a GPU"));
    if (device < 0 || device >= count)
        return FAIL(refcollInvalidArgument,
                    "there is no device %d: this process sees %d, and ranks may share one", device,
                    count);
    return refcollSuccess;
}

refcollResult_t device_open(refcollComm_t comm)
{
    World *world = comm->world;
    if (atomic_load(&world->local) != rank_all(world->nranks))
        return FAIL(refcollInvalidUsage, "GPU ranks in several processes are not supported: run "
                                         "them as threads, or from one thread in groups");
    int saved = save_device();
    refcollResult_t result = engine_attach(world);
    restore_device(saved);
    TRY(result);
    comm->gpu = calloc(1, sizeof *comm->gpu);
    return comm->gpu ? refcollSuccess : FAIL(refcollSystemError, "out of memory");
}

void device_close(refcollComm_t comm)
{
    DeviceRank *self = comm->gpu;
    if (!self)
        return;
    for (size_t i = 0; i < self->nevents; i++)
        refcollPrivateGpu()->event_destroy(self->events[i]);
    free(self->events);
    free(self);
}

void device_close_world(World *world)
{
    if (!world->engine)
        return;
    int saved = save_device();
    engine_free(world->engine);
    restore_device(saved);
}

refcollResult_t device_health(refcollComm_t comm)
{
    int saved = save_device();
    refcollResult_t result = engine_health(comm->world->engine, comm->rank);
    restore_device(saved);
    return result;
}

static refcollResult_t take_event(DeviceRank *self, void **event)
{
    if (self->used == self->nevents) {
        void **events = realloc(self->events, (self->nevents + 1) * sizeof *events);
        if (!events)
            return FAIL(refcollSystemError, "out of memory");
        self->events = events;
        TRY(gpu_check(refcollPrivateGpu()->event_create(&events[self->nevents]),
                      "create an event"));
        self->nevents++;
    }
    *event = self->events[self->used++];
    return refcollSuccess;
}

static refcollResult_t mark_ready(Call *call)
{
    const Gpu *gpu = refcollPrivateGpu();
    bool capturing = false;
    TRY(select_device(call->comm));
    TRY(gpu_check(gpu->stream_is_capturing(call->stream, &capturing), "use the stream"));
    if (capturing)
        return FAIL(refcollInvalidUsage, "capture into a graph is not supported: end it first");
    TRY(take_event(call->comm->gpu, &call->device.event));
    return gpu_check(gpu->event_record(call->device.event, call->stream),
                     "use the stream, which must belong to the rank's device");
}

void device_post(Call *calls, size_t ncalls)
{
    int saved = save_device();
    for (Call *call = calls; call < calls + ncalls; call++) {
        if (!call->comm->gpu)
            continue;
        refcollResult_t result = mark_ready(call);
        if (result == refcollSuccess)
            engine_enqueue(call->comm->world->engine, call);
        else
            world_fail(call->comm->world, result);
    }
    for (Call *call = calls; call < calls + ncalls; call++)
        if (call->comm->gpu)
            engine_dispatch(call->comm->world->engine);
    restore_device(saved);
}

static refcollResult_t follow_operation(Call *call)
{
    TRY(engine_await(call->comm->world->engine, call));
    TRY(select_device(call->comm));
    return gpu_check(refcollPrivateGpu()->stream_wait(call->stream, call->device.event),
                     "wait for an event");
}

refcollResult_t device_await(Call *calls, size_t ncalls)
{
    int saved = save_device();
    refcollResult_t outcome = refcollSuccess;
    for (Call *call = calls; call < calls + ncalls; call++) {
        if (!call->comm->gpu)
            continue;
        refcollResult_t result = follow_operation(call);
        if (result != refcollSuccess)
            outcome = world_fail(call->comm->world, result);
        call->comm->gpu->used = 0;
    }
    restore_device(saved);
    return outcome;
}
