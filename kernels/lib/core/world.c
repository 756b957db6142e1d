#include "core/world.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#define PROCESS_HAS_ONE_THREAD __libc_single_threaded
#else
#define PROCESS_HAS_ONE_THREAD false
#endif

/* The digit is the version of the shared memory's layout. */
#define NAME_PREFIX "/refcoll1-"
#define DEFAULT_TIMEOUT 600
/* A multiple of every page size, so that the rings can be mapped on their own. */
#define BOARD_BYTES 65536
_Static_assert(sizeof(Board) <= BOARD_BYTES, "the board overlaps the rings");

/* A process opens each world once: closing a second descriptor would drop its locks. */
static pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;
static World *registry;

refcollResult_t world_new_id(refcollUniqueId *id)
{
    uint64_t random[2];
    if (getrandom(random, sizeof random, 0) != (ssize_t)sizeof random)
        return FAIL(refcollSystemError, "cannot get random bytes: %s", strerror(errno));
    memset(id, 0, sizeof *id);
    snprintf(id->internal, sizeof id->internal, NAME_PREFIX "%016" PRIx64 "%016" PRIx64, random[0],
             random[1]);
    return refcollSuccess;
}

static bool id_is_valid(const refcollUniqueId *id)
{
    size_t prefix = strlen(NAME_PREFIX);
    return memcmp(id->internal, NAME_PREFIX, prefix) == 0 && id->internal[prefix + 32] == '\0' &&
           strspn(id->internal + prefix, "0123456789abcdef") == 32;
}

static refcollResult_t map_part(const World *world, off_t offset, size_t bytes, void **out)
{
    /* Reserving the pages now turns a full /dev/shm into an error instead of a SIGBUS. */
    int error = 0;
    if (world->fd >= 0)
        do
            error = posix_fallocate(world->fd, offset, (off_t)bytes);
        while (error == EINTR);
    if (error)
        return FAIL(refcollSystemError, "cannot reserve %zu KiB in /dev/shm: %s", bytes >> 10,
                    strerror(error));
    void *memory =
        world->fd >= 0
            ? mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, world->fd, offset)
            : mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return FAIL(refcollSystemError, "cannot map %zu KiB: %s", bytes >> 10, strerror(errno));
    *out = memory;
    return refcollSuccess;
}

static refcollResult_t open_board(World *world, const refcollUniqueId *id)
{
    TRY(setting_read("REFCOLL_TIMEOUT", 0, INT_MAX, &world->timeout));
    if (id) {
        memcpy(world->name, id->internal, sizeof world->name);
        world->fd = shm_open(world->name, O_RDWR | O_CREAT, 0600);
        if (world->fd < 0)
            return FAIL(refcollSystemError, "cannot open /dev/shm%s: %s", world->name,
                        strerror(errno));
    }
    void *board;
    TRY(map_part(world, 0, BOARD_BYTES, &board));
    world->board = board;
    return refcollSuccess;
}

static refcollResult_t create(const Joiner *joiner, World **out)
{
    World *world = malloc(sizeof *world);
    if (!world)
        return FAIL(refcollSystemError, "out of memory");
    *world =
        (World){.nranks = joiner->nranks, .timeout = DEFAULT_TIMEOUT, .fd = -1, .pid = getpid()};
    refcollResult_t result = open_board(world, joiner->id);
    if (result != refcollSuccess) {
        world_free(world);
        return result;
    }
    *out = world;
    return refcollSuccess;
}

static World *find_forming(const refcollUniqueId *id)
{
    for (World *world = registry; world; world = world->next)
        if (world->pid == getpid() && strcmp(world->name, id->internal) == 0 &&
            !atomic_load(&world->board->complete))
            return world;
    return NULL;
}

/* A rank locks its byte of the file. The kernel drops the lock when the process dies, even if
 * nobody reaps it, and a child does not inherit it. */
static struct flock life_sign(int rank)
{
    return (struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = rank, .l_len = 1};
}

static refcollResult_t check_shape(World *world, const Joiner *joiner)
{
    uint32_t mine = (uint32_t)joiner->nranks << 1 | (joiner->device != REFCOLL_HOST);
    uint32_t first = 0;
    if (atomic_compare_exchange_strong(&world->board->shape, &first, mine) || first == mine)
        return refcollSuccess;
    return FAIL(refcollInvalidUsage,
                "rank %d expects %d %s ranks, but another rank expects %u %s ranks", joiner->rank,
                joiner->nranks, mine & 1 ? "GPU" : "host", first >> 1, first & 1 ? "GPU" : "host");
}

static refcollResult_t take_seat(World *world, const Joiner *joiner)
{
    Board *board = world->board;
    RankSet me = rank_bit(joiner->rank);
    TRY(world_status(world));
    TRY(check_shape(world, joiner));
    if (joiner->ring_bytes && !world->rings) {
        void *rings;
        TRY(map_part(world, BOARD_BYTES, joiner->ring_bytes, &rings));
        world->rings = rings;
        world->ring_bytes = joiner->ring_bytes;
    }

    struct flock lock = life_sign(joiner->rank);
    bool locked = world->fd < 0 || fcntl(world->fd, F_SETLK, &lock) == 0;
    if (!locked && errno != EAGAIN && errno != EACCES)
        return FAIL(refcollSystemError, "cannot lock /dev/shm%s: %s", world->name, strerror(errno));
    if (!locked || (atomic_load(&board->joined) & me))
        return FAIL(refcollInvalidUsage, "rank %d joined twice: give each rank its own number",
                    joiner->rank);

    world->devices[joiner->rank] = joiner->device;
    atomic_fetch_or(&world->local, me);
    if ((atomic_fetch_or(&board->joined, me) | me) == rank_all(world->nranks)) {
        if (world->fd >= 0)
            shm_unlink(world->name); /* from here on, a crash leaves no file behind */
        atomic_store(&board->complete, true);
        world_wake(world);
    }
    return refcollSuccess;
}

static refcollResult_t join_locked(World **out, const Joiner *joiner)
{
    World *world = joiner->id ? find_forming(joiner->id) : *out;
    if (!world)
        TRY(create(joiner, &world));
    refcollResult_t result = take_seat(world, joiner);
    if (result != refcollSuccess) {
        world_fail(world, result);
        if (world->members == 0)
            world_free(world);
        return result;
    }
    if (world->members++ == 0) {
        world->next = registry;
        registry = world;
    }
    *out = world;
    return refcollSuccess;
}

refcollResult_t world_join(World **world, const Joiner *joiner)
{
    if (joiner->id && !id_is_valid(joiner->id))
        return FAIL(refcollInvalidArgument,
                    "the id is not from refcollGetUniqueId: pass all its bytes to every rank");
    pthread_mutex_lock(&registry_lock);
    refcollResult_t result = join_locked(world, joiner);
    pthread_mutex_unlock(&registry_lock);
    return result;
}

refcollResult_t world_await_ranks(World *world)
{
    Board *board = world->board;
    double start = clock_seconds();
    while (!atomic_load(&board->complete)) {
        TRY(world_status(world));
        world_announce_sleep(world);
        RankSet joined = atomic_load(&board->joined);
        RankSet missing = rank_all(world->nranks) & ~joined;
        RankSet gone = world_gone(world, joined);
        if (atomic_load(&board->complete))
            break;
        if (gone)
            return world_fail(world, FAIL(refcollRemoteError,
                                          "rank %d died or left before all ranks had joined",
                                          rank_first(gone)));
        if (missing && world_timed_out(world, clock_seconds() - start))
            return world_fail(world, FAIL(refcollRemoteError,
                                          "rank %d did not join within %ld s: start all ranks on "
                                          "this node with one id, or raise REFCOLL_TIMEOUT",
                                          rank_first(missing), world->timeout));
        world_sleep(world);
    }
    return refcollSuccess;
}

bool world_leave(World *world, int rank)
{
    atomic_fetch_or(&world->board->left, rank_bit(rank));
    world_wake(world);
    pthread_mutex_lock(&registry_lock);
    bool last = --world->members == 0;
    if (last) {
        World **link = &registry;
        while (*link != world)
            link = &(*link)->next;
        *link = world->next;
    }
    pthread_mutex_unlock(&registry_lock);
    return last;
}

void world_free(World *world)
{
    if (world->fd >= 0) {
        if (!world->board || !atomic_load(&world->board->complete))
            shm_unlink(world->name);
        close(world->fd);
    }
    if (world->rings)
        munmap(world->rings, world->ring_bytes);
    if (world->board)
        munmap(world->board, BOARD_BYTES);
    free(world);
}

refcollResult_t world_fail(World *world, refcollResult_t code)
{
    Board *board = world->board;
    if (!atomic_exchange(&board->failure_claimed, true)) {
        snprintf(board->failure_text, sizeof board->failure_text, "%s", error_text());
        atomic_store(&board->failure, (int)code);
        world_wake(world);
    }
    return code;
}

refcollResult_t world_report_failure(const World *world)
{
    refcollResult_t code = (refcollResult_t)atomic_load(&world->board->failure);
    return FAIL(code, "%s", world->board->failure_text);
}

RankSet world_gone(const World *world, RankSet ranks)
{
    RankSet gone = ranks & atomic_load(&world->board->left);
    RankSet remote = ranks & ~gone & ~atomic_load(&world->local);
    for (; remote; remote &= remote - 1) {
        struct flock lock = life_sign(rank_first(remote));
        if (fcntl(world->fd, F_GETLK, &lock) == 0 && lock.l_type == F_UNLCK)
            gone |= rank_bit(rank_first(remote));
    }
    return gone;
}

bool world_has_one_thread(const World *world)
{
    return PROCESS_HAS_ONE_THREAD && atomic_load(&world->local) == rank_all(world->nranks);
}

bool world_timed_out(const World *world, double seconds)
{
    return world->timeout > 0 && seconds >= (double)world->timeout;
}

double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void world_announce_sleep(World *world)
{
    atomic_store(&world->board->sleepers, 1);
}

void world_sleep(World *world)
{
    struct timespec longest = {.tv_nsec = 2000000};
    syscall(SYS_futex, &world->board->sleepers, FUTEX_WAIT, 1, &longest, NULL, 0);
}

void world_wake_sleepers(World *world)
{
    if (atomic_exchange(&world->board->sleepers, 0))
        syscall(SYS_futex, &world->board->sleepers, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}
