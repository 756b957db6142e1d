#include "store/index_file.h"

#include "base/file.h"
#include "base/path.h"

#include <sqlite3.h>

struct IndexFile {
    sqlite3 *db;
    sqlite3_stmt *by_name, *by_hash, *put, *drop; /* each prepared at its first use */
};

static IndexFile *connect_to(const char *path, int flags, const char *vfs)
{
    IndexFile *file = calloc(1, sizeof *file);
    if (file && sqlite3_open_v2(path, &file->db, flags | SQLITE_OPEN_NOMUTEX, vfs) == SQLITE_OK)
        return file;
    index_file_close(file);
    return NULL;
}

static IndexFile *run_or_close(IndexFile *file, const char *sql)
{
    if (file && sqlite3_exec(file->db, sql, NULL, NULL, NULL) == SQLITE_OK)
        return file;
    index_file_close(file);
    return NULL;
}

/* A file that never changes needs no locks, which the file system may not have. */
IndexFile *index_file_open(const char *path)
{
    struct stat info;
    enum { SMALLEST_PAGE = 512 };
    /* SQLite takes a last page that was cut short as if it ended in zeros. */
    if (stat(path, &info) != 0 || info.st_size % SMALLEST_PAGE)
        return NULL;
    IndexFile *file = run_or_close(connect_to(path, SQLITE_OPEN_READONLY, "unix-none"), "BEGIN");
    sqlite3_stmt *size = NULL;
    bool is_whole =
        file && sqlite3_prepare_v2(file->db, "PRAGMA page_size", -1, &size, NULL) == SQLITE_OK &&
        sqlite3_step(size) == SQLITE_ROW && info.st_size % sqlite3_column_int(size, 0) == 0;
    sqlite3_finalize(size);
    if (is_whole)
        return file;
    index_file_close(file);
    return NULL;
}

IndexFile *index_file_load(const char *path)
{
    IndexFile *source = index_file_open(path);
    sqlite3_int64 size = 0;
    unsigned char *bytes = source ? sqlite3_serialize(source->db, "main", &size, 0) : NULL;
    index_file_close(source);
    IndexFile *file = bytes ? connect_to(":memory:", SQLITE_OPEN_READWRITE, NULL) : NULL;
    if (!file) {
        sqlite3_free(bytes);
        return NULL;
    }
    unsigned flags = SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_RESIZEABLE;
    if (sqlite3_deserialize(file->db, "main", bytes, size, size, flags) == SQLITE_OK)
        return run_or_close(file, "BEGIN");
    index_file_close(file);
    return NULL;
}

IndexFile *index_file_create(void)
{
    return run_or_close(connect_to(":memory:", SQLITE_OPEN_READWRITE, NULL),
                        "BEGIN;"
                        "CREATE TABLE prefixes(folder TEXT PRIMARY KEY, name TEXT NOT NULL,"
                        "                      hash TEXT NOT NULL) WITHOUT ROWID;"
                        "CREATE INDEX by_name ON prefixes(name);"
                        "CREATE INDEX by_hash ON prefixes(hash);");
}

void index_file_close(IndexFile *file)
{
    if (!file)
        return;
    sqlite3_finalize(file->by_name);
    sqlite3_finalize(file->by_hash);
    sqlite3_finalize(file->put);
    sqlite3_finalize(file->drop);
    sqlite3_close(file->db);
    free(file);
}

static bool start(IndexFile *file, sqlite3_stmt **statement, const char *sql, Strs values)
{
    if (!*statement && sqlite3_prepare_v2(file->db, sql, -1, statement, NULL) != SQLITE_OK)
        return false;
    sqlite3_reset(*statement);
    for (size_t i = 0; i < values.len; i++)
        if (sqlite3_bind_text(*statement, (int)i + 1, values.items[i], -1, NULL) != SQLITE_OK)
            return false;
    return true;
}

bool index_file_find(IndexFile *file, Arena *arena, const char *name, const char *hash, Strs *out)
{
    sqlite3_stmt **rows = name ? &file->by_name : &file->by_hash;
    const char *sql = name ? "SELECT folder FROM prefixes WHERE name IN (?1, '')"
                           : "SELECT folder FROM prefixes WHERE hash BETWEEN ?1 AND ?1 || '~'";
    if (!start(file, rows, sql, STRS(name ? name : hash)))
        return false;
    int result;
    while ((result = sqlite3_step(*rows)) == SQLITE_ROW) {
        const char *folder = (const char *)sqlite3_column_text(*rows, 0);
        if (!folder || strchr(folder, '/'))
            return false;
        vec_push(arena, out, str_dup(arena, folder));
    }
    return result == SQLITE_DONE;
}

static bool fail(const IndexFile *file, Err *err)
{
    return err_fail(err, "cannot update the store's index: %s", sqlite3_errmsg(file->db));
}

bool index_file_put(IndexFile *file, const char *folder, const char *name, const char *hash,
                    Err *err)
{
    const char *sql = "REPLACE INTO prefixes VALUES (?1, ?2, ?3)";
    return (start(file, &file->put, sql, STRS(folder, name, hash)) &&
            sqlite3_step(file->put) == SQLITE_DONE) ||
           fail(file, err);
}

bool index_file_drop(IndexFile *file, const char *folder, Err *err)
{
    return (start(file, &file->drop, "DELETE FROM prefixes WHERE folder = ?1", STRS(folder)) &&
            sqlite3_step(file->drop) == SQLITE_DONE) ||
           fail(file, err);
}

bool index_file_save(IndexFile *file, const char *path, Err *err)
{
    sqlite3_int64 size;
    unsigned char *bytes = sqlite3_exec(file->db, "COMMIT", NULL, NULL, NULL) == SQLITE_OK
                               ? sqlite3_serialize(file->db, "main", &size, 0)
                               : NULL;
    if (!bytes)
        return fail(file, err);
    mode_t mask = dir_umask(path_dir(err->arena, path));
    bool ok = file_replace(path, (Str){(const char *)bytes, (size_t)size}, true, err);
    umask(mask);
    sqlite3_free(bytes);
    return ok;
}
