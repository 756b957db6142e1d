#include "binary/deflate.h"

#include "base/dynlib.h"

#include <zstd.h>

/* A thread holds a job's input and output, so zstd's own 8 MiB jobs would take too much memory. */
enum { LEVEL = 3, JOB_SIZE = 2 << 20, MOST_THREADS = 10, OUTPUT_SIZE = 512 << 10 };

static struct {
    bool loaded;
    __typeof__(ZSTD_createCCtx) *start;
    __typeof__(ZSTD_CCtx_setParameter) *set;
    __typeof__(ZSTD_compressStream2) *run;
    __typeof__(ZSTD_isError) *failed;
    __typeof__(ZSTD_getErrorName) *why;
    __typeof__(ZSTD_freeCCtx) *end;
} zstd;

struct Deflater {
    ZSTD_CCtx *stream;
    DeflateSink *sink;
    void *context;
    char output[OUTPUT_SIZE];
};

bool deflate_start(Arena *arena, long threads, DeflateSink *sink, void *context, Deflater **out,
                   Err *err)
{
    static const DynSymbol symbols[] = {
        {"ZSTD_createCCtx", &zstd.start},    {"ZSTD_CCtx_setParameter", &zstd.set},
        {"ZSTD_compressStream2", &zstd.run}, {"ZSTD_isError", &zstd.failed},
        {"ZSTD_getErrorName", &zstd.why},    {"ZSTD_freeCCtx", &zstd.end},
    };
    zstd.loaded = zstd.loaded || dynlib_load("libzstd.so.1", symbols, COUNT_OF(symbols), err);
    if (!zstd.loaded)
        return false;
    ZSTD_CCtx *stream = zstd.start();
    if (!stream)
        return err_fail(err, "cannot start zstd");
    zstd.set(stream, ZSTD_c_compressionLevel, LEVEL);
    /* A library that was built without threads refuses these two, and works all the same. */
    zstd.set(stream, ZSTD_c_nbWorkers, threads < MOST_THREADS ? (int)threads : MOST_THREADS);
    zstd.set(stream, ZSTD_c_jobSize, JOB_SIZE);
    Deflater *deflater = *out = arena_make(arena, Deflater);
    deflater->stream = stream;
    deflater->sink = sink;
    deflater->context = context;
    return true;
}

static bool run(Deflater *deflater, Str bytes, ZSTD_EndDirective directive, Err *err)
{
    ZSTD_inBuffer input = {bytes.ptr, bytes.len, 0};
    size_t left;
    do {
        ZSTD_outBuffer output = {deflater->output, sizeof deflater->output, 0};
        left = zstd.run(deflater->stream, &output, &input, directive);
        if (zstd.failed(left))
            return err_fail(err, "zstd failed: %s", zstd.why(left));
        if (output.pos &&
            !deflater->sink(deflater->context, (Str){deflater->output, output.pos}, err))
            return false;
    } while (directive == ZSTD_e_end ? left > 0 : input.pos < input.size);
    return true;
}

bool deflate_add(Deflater *deflater, Str bytes, Err *err)
{
    return run(deflater, bytes, ZSTD_e_continue, err);
}

bool deflate_finish(Deflater *deflater, Err *err)
{
    return run(deflater, str_of(""), ZSTD_e_end, err);
}

void deflate_close(Deflater *deflater)
{
    if (deflater)
        zstd.end(deflater->stream);
}
