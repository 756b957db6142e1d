#include "fetch/libarchive.h"

#include "base/dynlib.h"

#include <pthread.h>

Libarchive libarchive;

static bool load(Err *err)
{
#define SYMBOL(name) {"archive_" #name, &libarchive.name},
    static const DynSymbol symbols[] = {LIBARCHIVE_FUNCTIONS(SYMBOL)};
    static bool loaded;
    loaded = loaded || dynlib_load("libarchive.so.13", symbols, COUNT_OF(symbols), err);
    return loaded;
}

static pthread_t loader;
static bool has_loader;

/* After a failure, libarchive_load tries again and reports it. */
static void *load_quietly(void *unused)
{
    Arena *arena = arena_new();
    Err ignored = err_new(arena);
    load(&ignored);
    arena_free(arena);
    return unused;
}

void libarchive_start_loading(void)
{
    has_loader = has_loader || pthread_create(&loader, NULL, load_quietly, NULL) == 0;
}

bool libarchive_load(Err *err)
{
    if (has_loader)
        pthread_join(loader, NULL);
    has_loader = false;
    return load(err);
}

void libarchive_support_archives(struct archive *reader)
{
    libarchive.read_support_format_tar(reader);
    /* Only the central directory at its end shows that a zip file is complete. */
    libarchive.read_support_format_zip_seekable(reader);
}

void libarchive_support_compression(struct archive *reader)
{
    libarchive.read_support_filter_gzip(reader);
    libarchive.read_support_filter_xz(reader);
    libarchive.read_support_filter_bzip2(reader);
    libarchive.read_support_filter_zstd(reader);
}
