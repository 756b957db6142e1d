/* The times are a file in the cache directory, with a line "MILLISECONDS NAME SPEC" for each build,
 * oldest first. */
#include "install/estimate.h"

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"

#include <fcntl.h>
#include <unistd.h>

static const char *times_path(Arena *arena, const Installation *installation)
{
    return path_join(arena, installation->workspace->layout.cache_dir, "build-times");
}

void estimate_record(const Installation *installation, const Task *task)
{
    if (task->origin != &FROM_SOURCE)
        return;
    Arena *arena = installation->workspace->arena;
    const char *line = str_fmt(arena, "%ld %s %s\n", (long)(task->seconds * 1000), task->node->name,
                               node_format(arena, task->node));
    int fd = open(times_path(arena, installation), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (fd >= 0) {
        fd_write_all(fd, line, strlen(line));
        close(fd);
    }
}

/* Maps each name and each spec to the milliseconds of its last build, as text. A file that has
 * grown large loses its older half. */
static Map read_times(Arena *arena, const char *path)
{
    enum { LARGEST = 512 << 10 };
    Err ignored = err_new(arena);
    Map times = {0};
    Str text;
    if (!file_read(arena, path, &text, &ignored))
        return times;
    const char *newer =
        text.len > LARGEST ? memchr(text.ptr + text.len / 2, '\n', text.len / 2) : NULL;
    if (newer)
        file_replace(path, str_of(newer + 1), false, &ignored);
    Strs lines = str_split(arena, text.ptr, '\n');
    vec_each (line, &lines) {
        const char *name = strchr(*line, ' '), *spec = name ? strchr(name + 1, ' ') : NULL;
        if (!spec)
            continue;
        const char *time = str_slice(arena, *line, (size_t)(name - *line));
        map_put(arena, &times, str_slice(arena, name + 1, (size_t)(spec - name - 1)), time);
        map_put(arena, &times, spec + 1, time);
    }
    return times;
}

/* Another version or variant of the package tells more than a guess does. */
static void expect(Arena *arena, const Map *times, Task *task)
{
    const char *time = map_get(times, node_format(arena, task->node));
    time = time ? time : map_get(times, task->node->name);
    long milliseconds = 0;
    task->is_timed = task->origin == &FROM_SOURCE && time && str_to_long(time, &milliseconds) &&
                     milliseconds >= 0;
    if (task->is_timed)
        task->expected = (double)milliseconds / 1000;
    else if (task->origin->guess_seconds)
        task->expected = task->origin->guess_seconds(task);
}

typedef struct {
    Task *task;
    size_t position;
    double to_end; /* seconds from its start, along the longest chain of tasks that need it */
} Rank;
typedef VEC(Rank) Ranks;

static Ranks rank_tasks(Arena *arena, Tasks tasks, double (*seconds_of)(const Task *task))
{
    Ranks ranks = {.items = arena_array(arena, tasks.len, sizeof(Rank)), .len = tasks.len};
    Map by_hash = {0};
    for (size_t i = 0; i < tasks.len; i++) {
        ranks.items[i] = (Rank){tasks.items[i], .position = i};
        map_put(arena, &by_hash, tasks.items[i]->node->hash, &ranks.items[i]);
    }
    for (size_t i = tasks.len; i-- > 0;) {
        Rank *rank = &ranks.items[i];
        rank->to_end += seconds_of(rank->task);
        vec_each (task, &rank->task->needs) {
            Rank *needed = map_get(&by_hash, (*task)->node->hash);
            if (needed && needed->to_end < rank->to_end)
                needed->to_end = rank->to_end;
        }
    }
    return ranks;
}

/* A task's path is no shorter than that of one that needs it, and ties keep their order. */
static int compare_ranks(const void *a, const void *b)
{
    const Rank *left = a, *right = b;
    if (left->to_end != right->to_end)
        return left->to_end > right->to_end ? -1 : 1;
    return left->position < right->position ? -1 : 1;
}

static double expected_seconds(const Task *task)
{
    return task->state == TASK_PENDING ? task->expected : 0;
}

void estimate_order(Installation *installation)
{
    Arena *scratch = arena_new();
    Tasks pending = {0};
    vec_each (task, &installation->tasks)
        if ((*task)->state == TASK_PENDING)
            vec_push(scratch, &pending, *task);
    Map times = pending.len ? read_times(scratch, times_path(scratch, installation)) : (Map){0};
    vec_each (task, &pending)
        expect(scratch, &times, *task);
    Ranks ranks =
        pending.len ? rank_tasks(scratch, installation->tasks, expected_seconds) : (Ranks){0};
    vec_sort(&ranks, compare_ranks);
    for (size_t i = 0; i < ranks.len; i++)
        installation->tasks.items[i] = ranks.items[i].task;
    arena_free(scratch);
}

static bool is_unfinished(const Task *task)
{
    return task->state == TASK_PENDING || task->state == TASK_RUNNING;
}

static double seconds_left(const Task *task)
{
    double spent = task->state == TASK_RUNNING ? clock_seconds() - task->started : 0;
    return is_unfinished(task) && task->is_timed && task->expected > spent ? task->expected - spent
                                                                           : 0;
}

/* It ends no sooner than its longest chain does, nor than all work shared out among the jobs. */
TimeLeft estimate_time_left(const Installation *installation)
{
    Arena *scratch = arena_new();
    Ranks ranks = rank_tasks(scratch, installation->tasks, seconds_left);
    TimeLeft left = {.is_complete = true};
    double work = 0;
    vec_each (rank, &ranks) {
        const Task *task = rank->task;
        left.seconds = rank->to_end > left.seconds ? rank->to_end : left.seconds;
        left.is_complete &= !is_unfinished(task) || task->origin != &FROM_SOURCE || task->is_timed;
        work += seconds_left(task);
    }
    double shared = installation->options.runner ? 0 : work / (double)installation->options.jobs;
    left.seconds = shared > left.seconds ? shared : left.seconds;
    arena_free(scratch);
    return left;
}
