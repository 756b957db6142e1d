/* Unpacks archives that nobody vouches for: tar (plain, gz, xz, bz2, zstd) and zip, told apart by
 * content. No link is ever followed, so nothing lands outside the folder, though a symbolic link
 * may point anywhere. Devices and pipes are refused; setuid, setgid and sticky bits are dropped. */
#pragma once

#include "base/err.h"

typedef struct {
    uint64_t size; /* of all files together */
    uint64_t entries;
} UnpackLimits;

#define UNPACK_DEFAULT_LIMITS ((UnpackLimits){.size = (uint64_t)64 << 30, .entries = 2000000})

enum { UNPACK_MAX_NAME = 2048 };

/* Creates `folder` and fills it, keeping modification times. A failure leaves no folder. Errors do
 * not name the archive. */
bool unpack_archive(const char *archive, const char *folder, UnpackLimits limits, Err *err);
/* As unpack_archive, but if all is in a single top folder, that becomes `folder`. */
bool unpack_stripped(const char *archive, const char *folder, Err *err);
/* Adds an open archive's entries, less those that are `left_out`, to a folder that exists. */
bool unpack_into(int fd, const char *folder, UnpackLimits limits, Strs left_out, Err *err);
