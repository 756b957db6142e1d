/* Misuse, lost peers and runtime faults: each must give an error, and never a hang or a crash.
 * Every test has a process of its own. With --simulated, the simulator injects faults too. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#endif

#include "device/gpu.h"

#define CHECK(condition) check(condition, __LINE__, #condition)
#define OK(call) CHECK((call) == refcollSuccess)
#define REFUSED(call, code, words) CHECK((call) == (code) && strstr(refcollGetLastError(), words))

#define BIG (1 << 18) /* floats: more than the rings hold */

static const Gpu *gpu; /* NULL while testing the host */
static int device = REFCOLL_HOST;
static refcollUniqueId id;
static refcollComm_t comms[3];
static float *buffers[3];

static void check(bool holds, int line, const char *text)
{
    if (holds)
        return;
    fprintf(stderr, "failures.c:%d: %s\nlast error: %s\n", line, text, refcollGetLastError());
    _exit(EXIT_FAILURE);
}

static void allocate(int rank)
{
    void *memory = NULL;
    if (gpu)
        OK(refcollMemAlloc(&memory, BIG * sizeof(float)));
    buffers[rank] = gpu ? memory : calloc(BIG, sizeof(float));
}

static refcollResult_t join(int rank, int nranks)
{
    return refcollCommInitRankOn(&comms[rank], nranks, id, rank, device);
}

static void join_all(int nranks)
{
    OK(refcollGroupStart());
    for (int rank = 0; rank < nranks; rank++) {
        OK(join(rank, nranks));
        allocate(rank);
    }
    OK(refcollGroupEnd());
}

static void leave(int rank)
{
    OK(refcollCommDestroy(comms[rank]));
    comms[rank] = NULL;
}

static refcollResult_t sum(int rank, size_t count)
{
    return refcollAllReduce(buffers[rank], buffers[rank], count, refcollFloat32, refcollSum,
                            comms[rank], NULL);
}

static refcollResult_t broadcast(int rank, size_t count, int root)
{
    return refcollBroadcast(buffers[rank], buffers[rank], count, refcollFloat32, root, comms[rank],
                            NULL);
}

static pid_t start_process(void)
{
    fflush(NULL);
    pid_t pid = fork();
    CHECK(pid >= 0);
    if (pid == 0)
        alarm(60);
    return pid;
}

static int await_process(pid_t pid)
{
    int status = -1;
    CHECK(waitpid(pid, &status, 0) == pid);
    return status;
}

/* Keeps the process from being single-threaded, so that a lone call waits. */
static void *nothing(void *argument)
{
    return argument;
}

static void have_had_threads(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, nothing, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void bad_arguments_leave_the_communicator_usable(void)
{
    join_all(1);
    float *data = buffers[0];
    refcollComm_t comm = comms[0];
    const refcollResult_t bad = refcollInvalidArgument;
    REFUSED(refcollAllReduce(data, data, 1, 7, 0, NULL, NULL), bad, "communicator is NULL");
    REFUSED(refcollAllReduce(data, data, 1, 10, 0, comm, NULL), bad, "data type 10");
    REFUSED(refcollAllReduce(data, data, 1, 7, 5, comm, NULL), bad, "reduction 5");
    REFUSED(refcollAllReduce(NULL, data, 1, 7, 0, comm, NULL), bad, "send buffer is NULL");
    REFUSED(refcollAllGather(data, NULL, 1, 7, comm, NULL), bad, "receive buffer is NULL");
    REFUSED(refcollAllReduce(data, data + 1, 2, 7, 0, comm, NULL), bad, "overlap");
    REFUSED(sum(0, (size_t)-1), bad, "no memory holds");
    REFUSED(broadcast(0, 1, 1), bad, "rank 1 is not in 0 to 0");
    REFUSED(refcollSend(data, 1, 7, -1, comm, NULL), bad, "rank -1");
    REFUSED(refcollCommCount(comm, NULL), bad, "NULL");
    REFUSED(refcollGroupEnd(), refcollInvalidUsage, "had not started");
    if (!gpu)
        REFUSED(refcollAllReduce(data, data, 1, 7, 0, comm, data), bad, "NULL stream");
    OK(refcollAllReduce(NULL, NULL, 0, 7, 0, comm, NULL));
    OK(sum(0, 1));
}

static void bad_joins_are_refused(void)
{
    REFUSED(join(0, 0), refcollInvalidArgument, "1 to 64 ranks");
    REFUSED(join(0, 65), refcollInvalidArgument, "1 to 64 ranks");
    REFUSED(join(2, 2), refcollInvalidArgument, "rank 2 is not in 0 to 1");
    CHECK(refcollCommInitRankOn(comms, 1, id, 0, 1000) != refcollSuccess && !comms[0]);
    REFUSED(refcollCommInitRankOn(comms, 1, (refcollUniqueId){"/other"}, 0, device),
            refcollInvalidArgument, "not from refcollGetUniqueId");

    OK(refcollGroupStart());
    OK(join(0, 2));
    REFUSED(sum(0, 0), refcollInvalidUsage, "end the group");
    REFUSED(refcollCommInitRankOn(&comms[1], 2, id, 0, device), refcollInvalidUsage, "twice");
    CHECK(refcollGroupEnd() == refcollInvalidUsage && !comms[0] && !comms[1]);

    OK(refcollGroupStart());
    OK(join(0, 2));
    REFUSED(join(1, 3), refcollInvalidUsage, "another rank expects 2");
    CHECK(refcollGroupEnd() == refcollInvalidUsage && !comms[0]);

    setenv("REFCOLL_TIMEOUT", "soon", 1);
    REFUSED(join(0, 1), refcollInvalidArgument, "REFCOLL_TIMEOUT=soon");
}

static void a_bad_argument_cancels_its_group(void)
{
    join_all(2);
    OK(refcollGroupStart());
    OK(sum(0, 4));
    REFUSED(refcollCommDestroy(comms[0]), refcollInvalidUsage, "end the group");
    CHECK(broadcast(1, 4, 9) == refcollInvalidArgument);
    REFUSED(refcollGroupEnd(), refcollInvalidArgument, "rank 9");
    OK(refcollGroupStart());
    OK(sum(0, 5));
    OK(sum(1, 5));
    OK(refcollGroupEnd());
}

static void different_calls_fail_the_communicator(void)
{
    for (int variant = 0; variant < 6; variant++) {
        join_all(2);
        OK(refcollGroupStart());
        if (variant < 3) {
            OK(sum(0, 4));
            OK(variant == 2 ? broadcast(1, 4, 0) : sum(1, variant ? BIG : 5));
        } else if (variant == 3) {
            OK(broadcast(0, 4, 1));
            OK(broadcast(1, 4, 0));
        } else if (variant == 4) { /* rank 1 finishes its wrong call, and sticks in the next */
            OK(refcollReduce(buffers[0], buffers[0], 4, refcollFloat32, 0, 0, comms[0], NULL));
            OK(broadcast(1, 4, 1));
            OK(broadcast(1, 4, 0));
        } else {
            OK(refcollSend(buffers[0], 4, refcollFloat32, 1, comms[0], NULL));
            OK(refcollRecv(buffers[1], 5, refcollFloat32, 0, comms[1], NULL));
        }
        REFUSED(refcollGroupEnd(), refcollInvalidUsage, "does not match");
        for (int rank = 0; rank < 2; rank++) {
            refcollResult_t error;
            CHECK(refcollCommGetAsyncError(comms[rank], &error) == 0 &&
                  error == refcollInvalidUsage);
            REFUSED(sum(rank, 4), refcollInvalidUsage, "does not match");
            leave(rank);
            gpu ? (void)refcollMemFree(buffers[rank]) : free(buffers[rank]);
            buffers[rank] = NULL;
        }
    }
}

static void a_lone_thread_is_told_to_use_a_group(void)
{
    setenv("REFCOLL_TIMEOUT", "1", 1);
    join_all(2);
#if __has_include(<sys/single_threaded.h>)
    if (__libc_single_threaded) { /* not under TSan, which has a thread of its own */
        REFUSED(sum(0, 4), refcollInvalidUsage, "in one group");
        return;
    }
#endif
    REFUSED(sum(0, 4), refcollRemoteError, "waited 1 s");
}

static void a_silent_peer_times_out(void)
{
    setenv("REFCOLL_TIMEOUT", "1", 1);
    have_had_threads();
    join_all(2);
    REFUSED(sum(0, 4), refcollRemoteError, "waited 1 s");
}

static void a_peer_that_never_joins_times_out(void)
{
    setenv("REFCOLL_TIMEOUT", "1", 1);
    REFUSED(join(0, 2), refcollRemoteError, "rank 1 did not join");
}

static void a_peer_that_left_is_an_error(void)
{
    have_had_threads();
    join_all(2);
    leave(1);
    REFUSED(sum(0, 4), refcollRemoteError, "rank 1 died or left");
}

static void *sum_until_aborted(void *entering)
{
    pthread_barrier_wait(entering);
    REFUSED(sum(0, 4), refcollRemoteError, "aborted");
    return NULL;
}

static void abort_ends_a_waiting_call(void)
{
    pthread_t thread;
    pthread_barrier_t entering;
    join_all(2);
    pthread_barrier_init(&entering, NULL, 2);
    CHECK(pthread_create(&thread, NULL, sum_until_aborted, &entering) == 0);
    pthread_barrier_wait(&entering);
    usleep(500000);
    OK(refcollCommAbort(comms[0]));
    pthread_join(thread, NULL);
    comms[0] = NULL;
}

/* The victim is not reaped, and leaves a child behind that shares its descriptors. */
static void a_killed_peer_is_an_error_for_all(void)
{
    int lifeline[2];
    CHECK(pipe(lifeline) == 0);
    pid_t victim = start_process();
    pid_t witness = victim ? start_process() : 0;
    int rank = !victim ? 2 : !witness ? 1 : 0;
    OK(join(rank, 3));
    allocate(rank);
    OK(sum(rank, BIG));
    if (rank == 2) {
        char byte;
        close(lifeline[1]);
        if (start_process() == 0)
            _exit(read(lifeline[0], &byte, 1) != 0);
        raise(SIGKILL);
    }
    /* Rank 0 waits only for rank 1, which waits for the victim. */
    REFUSED(refcollRecv(buffers[rank], BIG, refcollFloat32, rank + 1, comms[rank], NULL),
            refcollRemoteError, "rank 2 died");
    if (rank == 1)
        _exit(EXIT_SUCCESS);
    CHECK(await_process(witness) == 0 && WIFSIGNALED(await_process(victim)));
}

static void a_peer_that_dies_while_joining_is_an_error(void)
{
    pid_t victim = start_process();
    if (victim == 0) {
        OK(refcollGroupStart());
        OK(join(1, 3));
        raise(SIGKILL);
    }
    REFUSED(join(0, 3), refcollRemoteError, "rank 1 died");
    await_process(victim);
}

static void a_peer_may_exit_after_its_part(void)
{
    pid_t root = start_process();
    int rank = root != 0;
    OK(join(rank, 2));
    allocate(rank);
    if (rank == 0) {
        buffers[0][3] = 42;
        _exit(broadcast(0, 4, 0));
    }
    CHECK(await_process(root) == 0);
    OK(broadcast(1, 4, 0));
    CHECK(buffers[1][3] == 42);
}

static void no_room_for_the_rings_is_an_error(void)
{
    signal(SIGXFSZ, SIG_IGN);
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 17, 1 << 17}) == 0);
    REFUSED(join(0, 2), refcollSystemError, "in /dev/shm");
}

static void gpu_ranks_in_two_processes_are_refused(void)
{
    pid_t other = start_process();
    REFUSED(join(other != 0, 2), refcollInvalidUsage, "several processes");
    if (other == 0)
        _exit(EXIT_SUCCESS);
    CHECK(await_process(other) == 0);
}

static void the_current_device_stays(void)
{
    int count = 0, current = -1;
    CHECK(gpu->device_count(&count) == 0);
    join_all(1);
    CHECK(gpu->device_set(count - 1) == 0);
    OK(sum(0, 4));
    refcollResult_t error;
    CHECK(refcollCommGetAsyncError(comms[0], &error) == 0 && error == refcollSuccess);
    leave(0);
    CHECK(gpu->device_get(&current) == 0 && current == count - 1);
}

static void a_stream_of_another_device_is_refused(void)
{
    void *stream = NULL;
    join_all(1);
    CHECK(gpu->device_set(1) == 0 && gpu->stream_create(&stream) == 0);
    REFUSED(refcollAllReduce(buffers[0], buffers[0], 1, 7, 0, comms[0], stream), refcollDeviceError,
            "belong to the rank's device");
    CHECK(gpu->stream_destroy(stream) == 0);
}

static void graph_capture_is_refused(void)
{
    void *stream = NULL;
    setenv("SIM_CAPTURING", "1", 1);
    join_all(1);
    CHECK(gpu->stream_create(&stream) == 0);
    REFUSED(refcollAllReduce(buffers[0], buffers[0], 1, 7, 0, comms[0], stream),
            refcollInvalidUsage, "graph");
    CHECK(gpu->stream_destroy(stream) == 0);
}

static void clean_up(void)
{
    for (int rank = 0; rank < 3; rank++) {
        leave(rank);
        gpu ? (void)refcollMemFree(buffers[rank]) : free(buffers[rank]);
    }
    CHECK(shm_open(id.internal, O_RDONLY, 0) < 0);
}

static refcollResult_t use_three_devices(void)
{
    for (int rank = 0; rank < 3; rank++) {
        CHECK(gpu->device_set(rank) == 0);
        allocate(rank);
    }
    refcollResult_t result = refcollCommInitAll(comms, 3, NULL);
    if (result != refcollSuccess)
        return result;
    OK(refcollGroupStart());
    for (int rank = 0; rank < 3; rank++) {
        OK(sum(rank, 3000));
        OK(refcollSend(buffers[rank], 8, 7, (rank + 1) % 3, comms[rank], NULL));
        OK(refcollRecv(buffers[rank] + 8, 8, 7, (rank + 2) % 3, comms[rank], NULL));
    }
    return refcollGroupEnd();
}

/* Fails each call of the runtime in turn, past the test's own three, until none is left. */
static void every_runtime_fault_is_reported_and_leaks_nothing(void)
{
    enum { NO_FAULT_LEFT = 3 };
    setenv("SIM_PEERS", "pairs", 1);
    setenv("REFCOLL_STAGING_KIB", "64", 1);
    int nth = 3, status;
    do {
        char text[16];
        snprintf(text, sizeof text, "%d", ++nth);
        setenv("SIM_FAIL_AT", text, 1);
        pid_t pid = start_process();
        if (pid == 0) {
            refcollResult_t result = use_three_devices();
            if (result != refcollSuccess)
                REFUSED(result, refcollDeviceError, "injected fault");
            clean_up();
            exit(result == refcollSuccess ? NO_FAULT_LEFT : EXIT_SUCCESS);
        }
        status = await_process(pid);
    } while (status == 0);
    CHECK(WIFEXITED(status) && WEXITSTATUS(status) == NO_FAULT_LEFT && nth > 100);
    unsetenv("SIM_FAIL_AT");
}

enum { HOST = 1, ANY_GPU = 2, SIMULATED = 4 };
#define TEST(function, where)      \
    {                              \
#function, function, where \
    }

static const struct {
    const char *name;
    void (*run)(void);
    int where;
} tests[] = {
    TEST(bad_arguments_leave_the_communicator_usable, HOST | ANY_GPU),
    TEST(bad_joins_are_refused, HOST | ANY_GPU),
    TEST(a_bad_argument_cancels_its_group, HOST | ANY_GPU),
    TEST(different_calls_fail_the_communicator, HOST | ANY_GPU),
    TEST(a_lone_thread_is_told_to_use_a_group, HOST),
    TEST(a_silent_peer_times_out, HOST | ANY_GPU),
    TEST(a_peer_that_never_joins_times_out, HOST),
    TEST(a_peer_that_left_is_an_error, HOST | ANY_GPU),
    TEST(abort_ends_a_waiting_call, HOST | ANY_GPU),
    TEST(a_killed_peer_is_an_error_for_all, HOST),
    TEST(a_peer_that_dies_while_joining_is_an_error, HOST),
    TEST(a_peer_may_exit_after_its_part, HOST),
    TEST(no_room_for_the_rings_is_an_error, HOST),
    TEST(gpu_ranks_in_two_processes_are_refused, ANY_GPU),
    TEST(the_current_device_stays, ANY_GPU),
    TEST(a_stream_of_another_device_is_refused, SIMULATED),
    TEST(graph_capture_is_refused, SIMULATED),
    TEST(every_runtime_fault_is_reported_and_leaks_nothing, SIMULATED),
};

/* Asks in a child, since a process that has touched the GPU cannot hand it on by fork. */
static bool has_gpu(void)
{
    pid_t pid = start_process();
    int count = 0;
    if (pid == 0)
        _exit(!refcollPrivateGpu() || refcollPrivateGpu()->device_count(&count) != 0 || !count);
    return await_process(pid) == 0;
}

static int run_tests(int where, const char *label)
{
    int nfailed = 0;
    for (size_t i = 0; i < sizeof tests / sizeof *tests; i++) {
        if (!(tests[i].where & where))
            continue;
        pid_t pid = start_process();
        if (pid == 0) {
            OK(refcollGetUniqueId(&id));
            tests[i].run();
            clean_up();
            exit(EXIT_SUCCESS);
        }
        bool passed = await_process(pid) == 0;
        printf("%-4s %s: %s\n", label, tests[i].name, passed ? "ok" : "FAILED");
        nfailed += !passed;
    }
    return nfailed;
}

int main(int argc, char **argv)
{
    bool simulated = argc > 1 && strcmp(argv[1], "--simulated") == 0;
    int nfailed = run_tests(HOST, "host");
    if (has_gpu()) {
        gpu = refcollPrivateGpu();
        device = 0;
        nfailed += run_tests(ANY_GPU | (simulated ? SIMULATED : 0), gpu->name);
    } else if (refcollPrivateGpu()) {
        puts("no GPU found: its tests were SKIPPED");
    }
    return nfailed ? EXIT_FAILURE : EXIT_SUCCESS;
}
