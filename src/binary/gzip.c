#include "binary/gzip.h"

#include "base/dynlib.h"
#include "base/file.h"

#include <limits.h>
#define ZLIB_CONST
#include <zlib.h>

typedef struct {
    __typeof__(inflateInit2_) *start;
    __typeof__(inflate) *inflate;
    __typeof__(inflateReset) *reset;
    __typeof__(inflateEnd) *end;
} Zlib;

static bool load_zlib(Zlib *zlib, Err *err)
{
    const DynSymbol symbols[] = {{"inflateInit2_", &zlib->start},
                                 {"inflate", &zlib->inflate},
                                 {"inflateReset", &zlib->reset},
                                 {"inflateEnd", &zlib->end}};
    return dynlib_load("libz.so.1", symbols, COUNT_OF(symbols), err) ||
           err_hint(err, "install zlib, or unpack the file with gunzip first");
}

/* Returns zlib's last status. A file may be several members, one after another. */
static int inflate_all(const Zlib *zlib, z_stream *stream, size_t limit, Buf *text)
{
    unsigned char chunk[1 << 16];
    int status = Z_OK;
    while (status == Z_OK && text->len <= limit) {
        stream->next_out = chunk;
        stream->avail_out = sizeof chunk;
        status = zlib->inflate(stream, Z_NO_FLUSH);
        buf_add_bytes(text, chunk, sizeof chunk - stream->avail_out);
        if (status == Z_STREAM_END && stream->avail_in)
            status = zlib->reset(stream);
    }
    stream->next_out = NULL;
    return status;
}

bool gzip_read_file(Arena *arena, const char *path, size_t limit, Str *out, Err *err)
{
    enum { GZIP_HEADER = 16 };
    Zlib zlib;
    if (!file_read_at_most(arena, path, limit < UINT_MAX ? limit : UINT_MAX, out, err))
        return false;
    if (!str_starts(out->ptr, "\x1f\x8b"))
        return true;
    if (!load_zlib(&zlib, err))
        return false;
    z_stream stream = {.next_in = (const Bytef *)out->ptr, .avail_in = (uInt)out->len};
    if (zlib.start(&stream, MAX_WBITS + GZIP_HEADER, ZLIB_VERSION, sizeof stream) != Z_OK)
        return err_fail(err, "cannot start zlib");
    Buf text = {.arena = arena};
    int status = inflate_all(&zlib, &stream, limit, &text);
    zlib.end(&stream);
    Loc loc = {.file = path};
    if (text.len > limit)
        return err_at(err, loc, "this unpacks to more than %s", str_from_size(arena, limit));
    if (status != Z_STREAM_END) {
        err_record(err, ERR_USAGE, loc, "the gzip data is damaged or cut short");
        return err_hint(err, "copy or export the file again");
    }
    *out = (Str){buf_text(&text), text.len};
    return true;
}
