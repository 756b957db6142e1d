#include "store/memory_db.h"

#include <sqlite3.h>

typedef struct {
    sqlite3_file base;
    char *bytes;
    size_t size, capacity;
} MemoryFile;

static int close_file(sqlite3_file *base)
{
    free(((MemoryFile *)base)->bytes);
    return SQLITE_OK;
}

static int read_file(sqlite3_file *base, void *out, int amount, sqlite3_int64 offset)
{
    const MemoryFile *file = (MemoryFile *)base;
    size_t left = (size_t)offset < file->size ? file->size - (size_t)offset : 0;
    size_t got = left < (size_t)amount ? left : (size_t)amount;
    if (got)
        memcpy(out, file->bytes + offset, got);
    memset((char *)out + got, 0, (size_t)amount - got);
    return got == (size_t)amount ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

static int resize_file(sqlite3_file *base, sqlite3_int64 new_size)
{
    MemoryFile *file = (MemoryFile *)base;
    size_t size = (size_t)new_size;
    if (size > file->capacity) {
        char *bytes = realloc(file->bytes, 2 * size);
        if (!bytes)
            return SQLITE_IOERR_NOMEM;
        file->bytes = bytes;
        file->capacity = 2 * size;
    }
    if (size > file->size)
        memset(file->bytes + file->size, 0, size - file->size);
    file->size = size;
    return SQLITE_OK;
}

static int write_file(sqlite3_file *base, const void *data, int amount, sqlite3_int64 offset)
{
    MemoryFile *file = (MemoryFile *)base;
    sqlite3_int64 end = offset + amount;
    int result = (size_t)end > file->size ? resize_file(base, end) : SQLITE_OK;
    if (result == SQLITE_OK)
        memcpy(file->bytes + offset, data, (size_t)amount);
    return result;
}

static int get_size(sqlite3_file *base, sqlite3_int64 *size)
{
    *size = (sqlite3_int64)((MemoryFile *)base)->size;
    return SQLITE_OK;
}

/* There is nothing to sync or lock: only one connection sees the file. */
static int do_nothing(sqlite3_file *base, int flags)
{
    (void)base, (void)flags;
    return SQLITE_OK;
}

static int is_reserved(sqlite3_file *base, int *answer)
{
    (void)base;
    *answer = false;
    return SQLITE_OK;
}

static int control_file(sqlite3_file *base, int operation, void *argument)
{
    (void)base, (void)operation, (void)argument;
    return SQLITE_NOTFOUND;
}

/* A sector size or device flags of zero select SQLite's defaults. */
static int use_default(sqlite3_file *base)
{
    (void)base;
    return 0;
}

static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *base, int flags,
                     int *granted)
{
    static const sqlite3_io_methods methods = {
        .iVersion = 1,
        .xClose = close_file,
        .xRead = read_file,
        .xWrite = write_file,
        .xTruncate = resize_file,
        .xSync = do_nothing,
        .xFileSize = get_size,
        .xLock = do_nothing,
        .xUnlock = do_nothing,
        .xCheckReservedLock = is_reserved,
        .xFileControl = control_file,
        .xSectorSize = use_default,
        .xDeviceCharacteristics = use_default,
    };
    (void)vfs, (void)name;
    *(MemoryFile *)base = (MemoryFile){.base.pMethods = &methods};
    if (granted)
        *granted = flags;
    return SQLITE_OK;
}

/* A journal is a file in memory too, and is gone once it is closed. */
static int delete_file(sqlite3_vfs *vfs, const char *name, int should_sync)
{
    (void)vfs, (void)name, (void)should_sync;
    return SQLITE_OK;
}

static int find_file(sqlite3_vfs *vfs, const char *name, int flags, int *exists)
{
    (void)vfs, (void)name, (void)flags;
    *exists = false;
    return SQLITE_OK;
}

static int full_name(sqlite3_vfs *vfs, const char *name, int size, char *out)
{
    (void)vfs;
    sqlite3_snprintf(size, out, "%s", name);
    return SQLITE_OK;
}

/* The clock and the source of randomness stay those of the default file system. */
static const char *register_vfs(void)
{
    static sqlite3_vfs vfs;
    if (!vfs.zName) {
        vfs = *sqlite3_vfs_find(NULL);
        vfs.zName = "hpcpkg-memory";
        vfs.szOsFile = sizeof(MemoryFile);
        vfs.xOpen = open_file;
        vfs.xDelete = delete_file;
        vfs.xAccess = find_file;
        vfs.xFullPathname = full_name;
        sqlite3_vfs_register(&vfs, false);
    }
    return vfs.zName;
}

static MemoryFile *file_of(sqlite3 *db)
{
    sqlite3_file *base = NULL;
    sqlite3_file_control(db, "main", SQLITE_FCNTL_FILE_POINTER, (void *)&base);
    return (MemoryFile *)base;
}

sqlite3 *memory_db_open(Str content)
{
    sqlite3 *db = NULL;
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2("database", &db, flags, register_vfs()) != SQLITE_OK ||
        resize_file(&file_of(db)->base, (sqlite3_int64)content.len) != SQLITE_OK) {
        sqlite3_close(db);
        return NULL;
    }
    if (content.len)
        memcpy(file_of(db)->bytes, content.ptr, content.len);
    return db;
}

Str memory_db_content(sqlite3 *db)
{
    const MemoryFile *file = file_of(db);
    return (Str){file->bytes, file->size};
}
