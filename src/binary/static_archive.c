#include "binary/static_archive.h"

#include "binary/bytes.h"

#include <ar.h>

bool static_archive_recognise(Str bytes)
{
    return bytes_start(bytes, ARMAG);
}

bool static_archive_members(Arena *arena, Str bytes, Members *out, Err *err)
{
    *out = (Members){0};
    for (Str rest = bytes_after(bytes, SARMAG); rest.len;) {
        struct ar_hdr header = {0};
        memcpy(&header, rest.ptr, rest.len < sizeof header ? rest.len : sizeof header);
        bool marked = memcmp(header.ar_fmag, ARFMAG, sizeof header.ar_fmag) == 0;
        char digits[sizeof header.ar_size + 1] = "";
        memcpy(digits, header.ar_size, sizeof header.ar_size);
        uint64_t size = strtoull(digits, NULL, 10);
        Str member;
        if (!marked || !bytes_part(rest, sizeof header, size, &member))
            return err_fail(err, "damaged static archive: a member is cut off");
        vec_push(arena, out, member);
        rest = bytes_after(rest, sizeof header + size + size % 2);
    }
    return true;
}
