/* Compresses a stream with zstd, on several threads and in bounded memory. The result does not
 * depend on the number of threads. */
#pragma once

#include "base/err.h"

typedef struct Deflater Deflater;
typedef bool DeflateSink(void *context, Str bytes, Err *err);

bool deflate_start(Arena *arena, long threads, DeflateSink *sink, void *context, Deflater **out,
                   Err *err);
bool deflate_add(Deflater *deflater, Str bytes, Err *err);
bool deflate_finish(Deflater *deflater, Err *err);
/* NULL is allowed. */
void deflate_close(Deflater *deflater);
