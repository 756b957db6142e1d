#include "store/index_file.h"

#include "base/checksum.h"
#include "base/file.h"
#include "base/path.h"
#include "store/memory_db.h"
#include "store/node_code.h"

#include <sqlite3.h>

enum { MOST_NODES = 1 << 24 };

struct IndexFile {
    sqlite3 *db;
    /* Each is prepared at its first use. */
    sqlite3_stmt *providers, *by_name, *by_hash, *by_directory, *put, *drop, *get_node, *find_node,
        *put_node;
    Nodes nodes; /* by id: those that were read */
    Arena *arena;
    Map ids; /* by hash: those that were entered */
};

/* Takes over `db`, which may be NULL. */
static IndexFile *wrap(sqlite3 *db)
{
    IndexFile *file = db ? calloc(1, sizeof *file) : NULL;
    if (file)
        file->db = db;
    else
        sqlite3_close(db);
    return file;
}

/* A file that never changes needs no locks, which the file system may not have. */
static sqlite3 *open_unlocked(const char *path)
{
    sqlite3 *db = NULL;
    int flags = SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(path, &db, flags, "unix-none") == SQLITE_OK)
        return db;
    sqlite3_close(db);
    return NULL;
}

static IndexFile *run_or_close(IndexFile *file, const char *sql)
{
    if (file && sqlite3_exec(file->db, sql, NULL, NULL, NULL) == SQLITE_OK)
        return file;
    index_file_close(file);
    return NULL;
}

IndexFile *index_file_open(const char *path)
{
    struct stat info;
    enum { SMALLEST_PAGE = 512 };
    /* Refuse a truncated file, which SQLite would read as if it ended in zeros. */
    if (stat(path, &info) != 0 || info.st_size % SMALLEST_PAGE)
        return NULL;
    IndexFile *file = run_or_close(wrap(open_unlocked(path)), "PRAGMA cache_size = 100; BEGIN");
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
    if (!source)
        return NULL;
    index_file_close(source);
    Arena *scratch = arena_new();
    Err ignored = err_new(scratch);
    Str content;
    sqlite3 *db = file_read(scratch, path, &content, &ignored) ? memory_db_open(content) : NULL;
    arena_free(scratch);
    return run_or_close(wrap(db), "BEGIN");
}

IndexFile *index_file_create(void)
{
    return run_or_close(wrap(memory_db_open((Str){0})),
                        "BEGIN;"
                        "CREATE TABLE prefixes(directory TEXT PRIMARY KEY, name TEXT NOT NULL,"
                        "                      hash TEXT NOT NULL, node INTEGER,"
                        "                      may_provide INTEGER NOT NULL) WITHOUT ROWID;"
                        "CREATE TABLE nodes(id INTEGER PRIMARY KEY, checksum INTEGER, code BLOB);"
                        "CREATE INDEX by_checksum ON nodes(checksum);"
                        "CREATE INDEX by_name ON prefixes(name);"
                        "CREATE INDEX providers ON prefixes(may_provide, name);"
                        "CREATE INDEX by_hash ON prefixes(hash);");
}

void index_file_close(IndexFile *file)
{
    if (!file)
        return;
    for (sqlite3_stmt *statement; file->db && (statement = sqlite3_next_stmt(file->db, NULL));)
        sqlite3_finalize(statement);
    sqlite3_close(file->db);
    arena_free(file->arena);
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
    const char *sql = name ? "SELECT directory FROM prefixes WHERE name IN (?1, '')"
                           : "SELECT directory FROM prefixes WHERE hash BETWEEN ?1 AND ?1 || '~'";
    if (!start(file, rows, sql, STRS(name ? name : hash)))
        return false;
    int result;
    while ((result = sqlite3_step(*rows)) == SQLITE_ROW) {
        const char *directory = (const char *)sqlite3_column_text(*rows, 0);
        if (!directory || strchr(directory, '/'))
            return false;
        vec_push(arena, out, str_dup(arena, directory));
    }
    return result == SQLITE_DONE;
}

bool index_file_providers(IndexFile *file, Arena *arena, Strs *out)
{
    const char *sql = "SELECT DISTINCT name FROM prefixes WHERE may_provide = 1";
    if (!start(file, &file->providers, sql, (Strs){0}))
        return false;
    int result;
    while ((result = sqlite3_step(file->providers)) == SQLITE_ROW) {
        const char *name = (const char *)sqlite3_column_text(file->providers, 0);
        if (!name || !*name)
            return false;
        vec_push(arena, out, str_dup(arena, name));
    }
    return result == SQLITE_DONE;
}

static int64_t checksum_of_code(Str code)
{
    return (int64_t)(checksum_of(0, code.ptr, code.len) >> 1);
}

static Node *read_node(IndexFile *file, Arena *arena, int64_t id)
{
    if ((size_t)id < file->nodes.len && file->nodes.items[id])
        return file->nodes.items[id];
    sqlite3_stmt **row = &file->get_node;
    if (!start(file, row, "SELECT code, checksum FROM nodes WHERE id = ?1", (Strs){0}) ||
        sqlite3_bind_int64(*row, 1, id) != SQLITE_OK || sqlite3_step(*row) != SQLITE_ROW)
        return NULL;
    const void *blob = sqlite3_column_blob(*row, 0);
    size_t size = (size_t)sqlite3_column_bytes(*row, 0);
    Str code = {arena_copy(arena, blob, size), size};
    NodeIds below;
    Node *node = checksum_of_code(code) == sqlite3_column_int64(*row, 1) && id < MOST_NODES
                     ? node_unpack(arena, code, &below)
                     : NULL;
    /* A node is entered after all below it, so there can be no cycle. */
    for (size_t i = 0; node && i < below.len; i++) {
        Node **slot = i < node->edges.len ? &node->edges.items[i].node : &node->build_spec;
        if (below.items[i] >= id || !(*slot = read_node(file, arena, below.items[i])))
            return NULL;
    }
    while (node && file->nodes.len <= (size_t)id)
        vec_push(arena, &file->nodes, NULL);
    return node ? file->nodes.items[id] = node : NULL;
}

Node *index_file_node(IndexFile *file, Arena *arena, const char *directory)
{
    sqlite3_stmt **row = &file->by_directory;
    if (!start(file, row, "SELECT node FROM prefixes WHERE directory = ?1", STRS(directory)) ||
        sqlite3_step(*row) != SQLITE_ROW)
        return NULL;
    Node *node = read_node(file, arena, sqlite3_column_int64(*row, 0));
    return node && str_ends(directory, node->hash) ? node : NULL;
}

static bool fail(const IndexFile *file, Err *err)
{
    return err_fail(err, "cannot update the store's index: %s", sqlite3_errmsg(file->db));
}

static int run_on_code(IndexFile *file, sqlite3_stmt **statement, const char *sql, Str code)
{
    bool is_ready = start(file, statement, sql, (Strs){0}) &&
                    sqlite3_bind_int64(*statement, 1, checksum_of_code(code)) == SQLITE_OK &&
                    sqlite3_bind_blob64(*statement, 2, code.ptr, code.len, NULL) == SQLITE_OK;
    return is_ready ? sqlite3_step(*statement) : SQLITE_ERROR;
}

/* Returns its id, or 0. Nodes are told apart by all their content: an external's hash leaves out
 * where it was when an install linked it. */
static int64_t put_code(IndexFile *file, Str code)
{
    if (run_on_code(file, &file->find_node,
                    "SELECT id FROM nodes WHERE checksum = ?1 AND code = ?2", code) == SQLITE_ROW) {
        int64_t id = sqlite3_column_int64(file->find_node, 0);
        sqlite3_reset(file->find_node);
        return id;
    }
    return run_on_code(file, &file->put_node, "INSERT INTO nodes VALUES (NULL, ?1, ?2)", code) ==
                   SQLITE_DONE
               ? sqlite3_last_insert_rowid(file->db)
               : 0;
}

static int64_t put_node(IndexFile *file, Arena *scratch, const Node *node)
{
    const int64_t *known = node->external ? NULL : map_get(&file->ids, node->hash);
    if (known)
        return *known;
    NodeIds below = {0};
    for (size_t i = 0; i < node->edges.len + (node->build_spec != NULL); i++) {
        int64_t id = put_node(file, scratch,
                              i < node->edges.len ? node->edges.items[i].node : node->build_spec);
        if (!id)
            return 0;
        vec_push(scratch, &below, id);
    }
    int64_t id = put_code(file, node_pack(scratch, node, below));
    map_put(file->arena, &file->ids, str_dup(file->arena, node->hash),
            arena_copy(file->arena, &id, sizeof id));
    return id;
}

bool index_file_put(IndexFile *file, const char *directory, const char *hash, const Node *node,
                    Err *err)
{
    file->arena = file->arena ? file->arena : arena_new();
    Arena *scratch = arena_new();
    int64_t id = node ? put_node(file, scratch, node) : 0;
    arena_free(scratch);
    const char *sql = "REPLACE INTO prefixes VALUES (?1, ?2, ?3, ?4, ?5)";
    return ((id || !node) &&
            start(file, &file->put, sql, STRS(directory, node ? node->name : "", hash)) &&
            sqlite3_bind_int64(file->put, 4, id) == SQLITE_OK &&
            sqlite3_bind_int(file->put, 5, !node || node->provides.len) == SQLITE_OK &&
            sqlite3_step(file->put) == SQLITE_DONE) ||
           fail(file, err);
}

bool index_file_is_bloated(IndexFile *file)
{
    const char *sql = "SELECT (SELECT max(id) FROM nodes) > 1000 + 4 * count(*) FROM prefixes";
    sqlite3_stmt *row = NULL;
    bool is_bloated = start(file, &row, sql, (Strs){0}) && sqlite3_step(row) == SQLITE_ROW &&
                      sqlite3_column_int(row, 0);
    sqlite3_finalize(row);
    return is_bloated;
}

bool index_file_drop(IndexFile *file, const char *directory, Err *err)
{
    return (start(file, &file->drop, "DELETE FROM prefixes WHERE directory = ?1",
                  STRS(directory)) &&
            sqlite3_step(file->drop) == SQLITE_DONE) ||
           fail(file, err);
}

bool index_file_save(IndexFile *file, const char *path, Err *err)
{
    if (sqlite3_exec(file->db, "COMMIT", NULL, NULL, NULL) != SQLITE_OK)
        return fail(file, err);
    mode_t mask = dir_umask(path_dir(err->arena, path));
    bool ok = file_replace(path, memory_db_content(file->db), true, err);
    umask(mask);
    return ok;
}
