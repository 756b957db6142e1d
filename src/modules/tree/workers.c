#include "modules/tree/workers.h"

#include "base/process.h"
#include "host/host.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { MOST_SHARES = 8, SMALLEST_SHARE = 200 };

/* A worker sends a string for each of its items: this character and the result, or an empty one. */
#define HAS_RESULT '+'

typedef struct {
    pid_t pid;     /* not positive if there is no worker */
    FILE *results; /* or NULL */
} Share;

struct Workers {
    Arena *arena;
    Share shares[MOST_SHARES];
    size_t share_size, next;
    char *record; /* getdelim's buffer */
    size_t record_size;
};

/* Nothing is sent until the end, since the caller reads only once it has done its own share. */
static _Noreturn void work(Arena *arena, size_t start, size_t end, WorkerTask *task, void *context,
                           int fd)
{
    Strs results = {0};
    for (size_t i = start; i < end; i++)
        vec_push(arena, &results, task(context, i));
    FILE *out = fdopen(fd, "w");
    if (!out)
        _exit(1);
    vec_each (result, &results) {
        if (*result) {
            fputc(HAS_RESULT, out);
            fputs(*result, out);
        }
        fputc('\0', out);
    }
    _exit(fclose(out) != 0);
}

Workers *workers_start(Arena *arena, size_t count, WorkerTask *task, void *context)
{
    size_t shares = count / SMALLEST_SHARE, cores = shares > 1 ? (size_t)host_cpu_count() : 1;
    shares = shares < cores ? shares : cores;
    shares = shares < 1 ? 1 : shares < MOST_SHARES ? shares : MOST_SHARES;
    Workers *workers = arena_make(arena, Workers);
    *workers = (Workers){.arena = arena, .share_size = count / shares + 1};
    for (size_t i = 1; i < shares; i++) {
        size_t start = i * workers->share_size, end = start + workers->share_size;
        Share *share = &workers->shares[i];
        int ends[2];
        if (pipe2(ends, O_CLOEXEC) != 0)
            break;
        share->pid = fork();
        if (share->pid == 0) {
            close(ends[0]);
            work(arena, start, end < count ? end : count, task, context, ends[1]);
        }
        close(ends[1]);
        share->results = fdopen(ends[0], "r");
        if (!share->results)
            close(ends[0]);
    }
    return workers;
}

const char *workers_next(Workers *workers)
{
    FILE *results = workers->shares[workers->next++ / workers->share_size].results;
    ssize_t len = results ? getdelim(&workers->record, &workers->record_size, '\0', results) : -1;
    /* The last record of a worker that was killed may be cut short. */
    if (len < 1 || workers->record[0] != HAS_RESULT || workers->record[len - 1] != '\0')
        return NULL;
    return str_dup(workers->arena, workers->record + 1);
}

/* A worker holds the pipes of earlier ones open, so all are closed before any is waited for. */
void workers_finish(Workers *workers)
{
    for (size_t i = 0; i < MOST_SHARES; i++)
        if (workers->shares[i].results)
            fclose(workers->shares[i].results);
    for (size_t i = 0; i < MOST_SHARES; i++)
        if (workers->shares[i].pid > 0)
            process_wait(workers->shares[i].pid);
    free(workers->record);
}
