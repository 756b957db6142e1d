/* libarchive's functions, loaded on first use. */
#pragma once

#include "base/err.h"

#include <archive.h>
#include <archive_entry.h>

// clang-format off
#define LIBARCHIVE_FUNCTIONS(X) \
    X(error_string) X(read_new) X(read_free) X(read_open_fd) \
    X(read_next_header) X(read_data_block) X(read_data) X(filter_count) \
    X(read_support_format_tar) X(read_support_format_zip_seekable) X(read_support_format_raw) \
    X(read_support_filter_gzip) X(read_support_filter_xz) \
    X(read_support_filter_bzip2) X(read_support_filter_zstd) \
    X(entry_pathname) X(entry_hardlink) X(entry_symlink) X(entry_filetype) X(entry_perm) \
    X(entry_size) X(entry_mtime) X(entry_mtime_nsec) \
    X(write_new) X(write_free) X(write_open) X(write_close) X(write_header) X(write_data) \
    X(write_set_format_gnutar) X(write_set_bytes_per_block) \
    X(write_add_filter_gzip) X(write_set_options) \
    X(entry_new) X(entry_free) X(entry_set_pathname) X(entry_set_hardlink) X(entry_set_symlink) \
    X(entry_set_mode) X(entry_set_size) X(entry_set_mtime)
// clang-format on

typedef struct {
#define DECLARE(name) __typeof__(archive_##name) *(name);
    LIBARCHIVE_FUNCTIONS(DECLARE)
#undef DECLARE
} Libarchive;

extern Libarchive libarchive;

bool libarchive_load(Err *err);
/* Begins that on another thread, since libarchive brings a dozen libraries with it. The process
 * must not fork until it has called libarchive_load. */
void libarchive_start_loading(void);
/* Lets a reader take tar and zip files. */
void libarchive_support_archives(struct archive *reader);
/* Lets a reader take gzip, xz, bzip2 and zstd streams. */
void libarchive_support_compression(struct archive *reader);
