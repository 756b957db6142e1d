/* All that refcoll needs of a GPU runtime. gpu.cu provides it for CUDA and HIP, none.c for a host
 * build. The rest of the library, and the tools, are plain C that sees no GPU header. */
#ifndef DEVICE_GPU_H
#define DEVICE_GPU_H

#include <stdbool.h>

#include "refcoll.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    TASK_REDUCE, /* every destination gets the reduction of all sources */
    TASK_COPY,   /* every destination gets the one source */
    TASK_SWAP,   /* two destinations each get their source, and may be the other one */
} TaskKind;

/* One kernel launch. A destination may be the very memory of a source. */
typedef struct {
    TaskKind kind;
    refcollDataType_t type;
    refcollRedOp_t op;
    size_t bytes; /* of each operand */
    int nsources, ndestinations;
    const char *sources[REFCOLL_MAX_RANKS];
    char *destinations[REFCOLL_MAX_RANKS];
} Task;

/* An int result is the runtime's status: 0, or something for `explain`. Streams, events, memory
 * and peer access belong to the current device. */
typedef struct {
    const char *name;
    const char *(*explain)(int status);
    int (*device_count)(int *count);
    int (*device_describe)(int device, char *text, size_t size);
    int (*device_get)(int *device);
    int (*device_set)(int device);
    int (*peer_enable)(int device, int peer, bool *enabled);
    int (*memory_alloc)(void **memory, size_t bytes);
    int (*memory_free)(void *memory);
    int (*stream_create)(void **stream);
    int (*stream_destroy)(void *stream);
    int (*stream_sync)(void *stream);
    int (*stream_health)(void *stream); /* 0 whether busy or idle */
    int (*stream_is_capturing)(void *stream, bool *capturing);
    int (*stream_wait)(void *stream, void *event);
    int (*event_create)(void **event);
    int (*event_destroy)(void *event);
    int (*event_record)(void *event, void *stream);
    int (*copy)(void *to, const void *from, size_t bytes, void *stream);
    /* Works without peer access too: the driver then goes through host memory. */
    int (*copy_peer)(void *to, int to_device, const void *from, int from_device, size_t bytes,
                     void *stream);
    int (*launch)(const Task *task, unsigned max_blocks, void *stream);
} Gpu;

/* NULL in a host build. Exported for refcoll's own tools, and no part of the API. */
const Gpu *refcollPrivateGpu(void);

#ifdef __cplusplus
}
#endif
#endif
