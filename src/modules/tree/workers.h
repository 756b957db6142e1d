/*
 * Lets other cores get ahead on a long list of independent items. The caller goes through the list
 * in order, and does every item that has no result itself. So a worker needs no way to report a
 * failure, and it does no harm if one cannot start or is killed.
 */
#pragma once

#include "base/str.h"

typedef struct Workers Workers;

/* Runs in a forked process. Returns the item's result, or NULL to leave the item to the caller. */
typedef const char *WorkerTask(void *context, size_t index);

/* The first share of the items is the caller's. A short list gets no workers. */
Workers *workers_start(Arena *arena, size_t count, WorkerTask *task, void *context);
/* Returns the result for the next item, or NULL. It waits for the worker that has the item. */
const char *workers_next(Workers *workers);
/* Waits for the workers to end. */
void workers_finish(Workers *workers);
