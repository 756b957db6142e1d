#include "binary/inflate.h"

#include "base/dynlib.h"

#include <limits.h>
#include <zlib.h>
#include <zstd.h>

static struct {
    bool loaded;
    __typeof__(inflateInit_) *start;
    __typeof__(inflate) *run;
    __typeof__(inflateEnd) *end;
} zlib;

static struct {
    bool loaded;
    __typeof__(ZSTD_createDCtx) *start;
    __typeof__(ZSTD_DCtx_setParameter) *set;
    __typeof__(ZSTD_decompressStream) *run;
    __typeof__(ZSTD_isError) *failed;
    __typeof__(ZSTD_freeDCtx) *end;
} zstd;

bool inflate_zlib(Str data, char *buffer, size_t *len, Err *err)
{
    static const DynSymbol symbols[] = {
        {"inflateInit_", &zlib.start}, {"inflate", &zlib.run}, {"inflateEnd", &zlib.end}};
    zlib.loaded = zlib.loaded || dynlib_load("libz.so.1", symbols, COUNT_OF(symbols), err);
    if (!zlib.loaded)
        return false;
    z_stream stream = {
        .next_in = (Bytef *)data.ptr,
        .avail_in = data.len < UINT_MAX ? (uInt)data.len : UINT_MAX,
        .next_out = (Bytef *)buffer,
        .avail_out = (uInt)*len,
    };
    if (zlib.start(&stream, ZLIB_VERSION, sizeof stream) != Z_OK)
        return err_fail(err, "cannot start zlib");
    int result = zlib.run(&stream, Z_NO_FLUSH);
    bool ok = result == Z_STREAM_END || (result == Z_OK && !stream.avail_out);
    *len -= stream.avail_out;
    zlib.end(&stream);
    return ok || err_fail(err, "damaged zlib data");
}

bool inflate_zstd(Str data, char *buffer, size_t *len, Err *err)
{
    /* LLVM compresses with a window as large as the input, which may pass zstd's default bound. */
    enum { LARGEST_WINDOW_LOG = 31 };
    static const DynSymbol symbols[] = {
        {"ZSTD_createDCtx", &zstd.start},     {"ZSTD_DCtx_setParameter", &zstd.set},
        {"ZSTD_decompressStream", &zstd.run}, {"ZSTD_isError", &zstd.failed},
        {"ZSTD_freeDCtx", &zstd.end},
    };
    zstd.loaded = zstd.loaded || dynlib_load("libzstd.so.1", symbols, COUNT_OF(symbols), err);
    if (!zstd.loaded)
        return false;
    ZSTD_DCtx *context = zstd.start();
    if (!context)
        return err_fail(err, "cannot start zstd");
    zstd.set(context, ZSTD_d_windowLogMax, LARGEST_WINDOW_LOG);
    ZSTD_inBuffer input = {data.ptr, data.len, 0};
    ZSTD_outBuffer output = {buffer, *len, 0};
    size_t left = zstd.run(context, &output, &input);
    bool ok = !zstd.failed(left) && (!left || output.pos == output.size);
    *len = output.pos;
    zstd.end(context);
    return ok || err_fail(err, "damaged zstd data");
}
