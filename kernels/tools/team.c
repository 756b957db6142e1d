#include "team.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli.h"
#include "device/gpu.h"

const char *const run_as_names[AS_COUNT] = {"group", "threads", "processes"};

typedef struct {
    Worker worker;
    void (*work)(const Worker *);
    refcollUniqueId id;
    pthread_t thread;
    pid_t pid;
} Start;

static void must_gpu(int status)
{
    if (status != 0)
        die(EXIT_FAILURE, "%s: %s", refcollGetBackend(), refcollPrivateGpu()->explain(status));
}

/* Selects the member's device. NULL for a host rank. */
static const Gpu *gpu_of(const Member *member)
{
    if (member->device == REFCOLL_HOST)
        return NULL;
    must_gpu(refcollPrivateGpu()->device_set(member->device));
    return refcollPrivateGpu();
}

int team_find_devices(Placement placement, int most)
{
    const Gpu *gpu = refcollPrivateGpu();
    printf("# refcoll %s, %s build\n", REFCOLL_VERSION, refcollGetBackend());
    if (!gpu && placement == ON_GPU)
        die(EXIT_FAILURE, "this build has no GPU back end: install refcoll with +cuda or +rocm");
    if (!gpu || placement == ON_HOST)
        return 0;

    int count = 0, status = gpu->device_count(&count);
    if (status != 0 || count == 0) {
        const char *why = status ? gpu->explain(status) : "no device";
        if (placement == ON_GPU)
            die(EXIT_FAILURE, "no GPU found (%s): check the driver, or leave out --gpu", why);
        printf("# no GPU found (%s): using the host back end only\n", why);
        return 0;
    }
    count = count < most ? count : most;
    for (int device = 0; device < count; device++) {
        char text[600];
        must_gpu(gpu->device_describe(device, text, sizeof text));
        printf("# device %d: %s\n", device, text);
    }
    return count;
}

static void pin_to_cpu(int index)
{
    cpu_set_t allowed, chosen;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        die(EXIT_FAILURE, "cannot list the CPUs: %s", strerror(errno));
    CPU_ZERO(&chosen);
    index %= CPU_COUNT(&allowed);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed) && index-- == 0)
            CPU_SET(cpu, &chosen);
    if (sched_setaffinity(0, sizeof chosen, &chosen) != 0)
        die(EXIT_FAILURE, "cannot keep to one CPU: %s", strerror(errno));
}

static void *run_worker(void *argument)
{
    Start *start = argument;
    Worker *worker = &start->worker;
    Member *end = worker->members + worker->count;
    if (worker->team->pin)
        pin_to_cpu(worker->members[0].rank);

    must(refcollGroupStart());
    for (Member *member = worker->members; member < end; member++) {
        must(refcollCommInitRankOn(&member->comm, worker->team->nranks, start->id, member->rank,
                                   member->device));
        const Gpu *gpu = gpu_of(member);
        if (gpu)
            must_gpu(gpu->stream_create(&member->stream));
    }
    must(refcollGroupEnd());

    start->work(worker);

    for (Member *member = worker->members; member < end; member++) {
        must(refcollCommDestroy(member->comm));
        const Gpu *gpu = gpu_of(member);
        if (gpu)
            must_gpu(gpu->stream_destroy(member->stream));
    }
    return NULL;
}

static void run_threads(Start *starts, int count)
{
    for (Start *start = starts; start < starts + count; start++) {
        int error = pthread_create(&start->thread, NULL, run_worker, start);
        if (error)
            die(EXIT_FAILURE, "cannot start a thread: %s", strerror(error));
    }
    for (Start *start = starts; start < starts + count; start++)
        pthread_join(start->thread, NULL);
}

static void run_processes(Start *starts, int count)
{
    fflush(stdout);
    for (Start *start = starts; start < starts + count; start++) {
        start->pid = fork();
        if (start->pid < 0)
            die(EXIT_FAILURE, "cannot start a process: %s", strerror(errno));
        if (start->pid == 0) {
            run_worker(start);
            fflush(stdout);
            _exit(EXIT_SUCCESS);
        }
    }
    int failed = 0;
    for (Start *start = starts; start < starts + count; start++) {
        int status = 0;
        failed += waitpid(start->pid, &status, 0) < 0 || status != 0;
    }
    if (failed)
        die(EXIT_FAILURE, "%d of %d processes failed", failed, count);
}

void team_run(const Team *team, void (*work)(const Worker *), const void *options)
{
    refcollUniqueId id;
    must(refcollGetUniqueId(&id));
    int count = team->as == AS_GROUP ? 1 : team->nranks;
    Start *starts = must_alloc((size_t)count * sizeof *starts);
    for (int i = 0; i < count; i++)
        starts[i] = (Start){.worker = {.team = team, .options = options}, .work = work, .id = id};
    for (int rank = 0; rank < team->nranks; rank++) {
        Worker *worker = &starts[rank % count].worker;
        worker->members[worker->count++] =
            (Member){.rank = rank, .device = team->ndevices ? rank % team->ndevices : REFCOLL_HOST};
    }
    if (team->as == AS_GROUP)
        run_worker(starts);
    else if (team->as == AS_THREADS)
        run_threads(starts, count);
    else
        run_processes(starts, count);
    free(starts);
}

char *member_alloc(const Member *member, size_t bytes)
{
    const Gpu *gpu = gpu_of(member);
    void *memory = NULL;
    bytes += bytes == 0;
    if (gpu)
        must_gpu(gpu->memory_alloc(&memory, bytes));
    else if (posix_memalign(&memory, 64, bytes) != 0)
        die(EXIT_FAILURE, "cannot allocate %zu bytes", bytes);
    return memory;
}

void member_free(const Member *member, char *memory)
{
    const Gpu *gpu = gpu_of(member);
    if (gpu)
        must_gpu(gpu->memory_free(memory));
    else
        free(memory);
}

void member_copy(const Member *member, void *to, const void *from, size_t bytes)
{
    const Gpu *gpu = gpu_of(member);
    if (gpu)
        must_gpu(gpu->copy(to, from, bytes, member->stream));
    else
        memcpy(to, from, bytes);
}

void member_sync(const Member *member)
{
    const Gpu *gpu = gpu_of(member);
    if (gpu)
        must_gpu(gpu->stream_sync(member->stream));
}
