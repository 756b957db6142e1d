#include "recipe/index/sweep.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { BATCH = 64, MOST_THREADS = 4 };

struct Sweep {
    int dir_fd;
    EntryStamper *stamper;
    const Snapshot *file;
    const bool *chosen;
    Stamp *stamps;
    atomic_size_t next;
    pthread_t threads[MOST_THREADS];
    size_t thread_count;
};

static void *work(void *context)
{
    Sweep *sweep = context;
    const Snapshot *file = sweep->file;
    for (size_t start; (start = atomic_fetch_add(&sweep->next, BATCH)) < file->entries.len;)
        for (size_t i = start; i < start + BATCH && i < file->entries.len; i++) {
            const SnapshotEntry *entry = &file->entries.items[i];
            sweep->stamps[i] =
                sweep->chosen && !sweep->chosen[i]
                    ? entry->stamp
                    : sweep->stamper(sweep->dir_fd, snapshot_word(file, entry->name));
        }
    return NULL;
}

static size_t spare_cpus(void)
{
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? (size_t)CPU_COUNT(&cpus) - 1 : 1;
}

Sweep *sweep_start(Arena *arena, int dir_fd, EntryStamper *stamper, const Snapshot *file,
                   const bool *chosen)
{
    Sweep *sweep = arena_make(arena, Sweep);
    sweep->dir_fd = dir_fd;
    sweep->stamper = stamper;
    sweep->file = file;
    sweep->chosen = chosen;
    sweep->stamps = arena_array(arena, file->entries.len, sizeof(Stamp));
    size_t count = 0;
    for (size_t i = 0; i < file->entries.len; i++)
        count += !chosen || chosen[i];
    size_t wanted = count / SWEEP_MANY, spare = wanted ? spare_cpus() : 0;
    while (sweep->thread_count < wanted && sweep->thread_count < spare &&
           sweep->thread_count < MOST_THREADS &&
           pthread_create(&sweep->threads[sweep->thread_count], NULL, work, sweep) == 0)
        sweep->thread_count++;
    return sweep;
}

const Stamp *sweep_finish(Sweep *sweep)
{
    work(sweep);
    while (sweep->thread_count)
        pthread_join(sweep->threads[--sweep->thread_count], NULL);
    return sweep->stamps;
}

void sweep_cancel(Sweep *sweep)
{
    atomic_store(&sweep->next, sweep->file->entries.len);
    sweep_finish(sweep);
}
