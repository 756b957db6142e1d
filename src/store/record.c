#include "store/record.h"

#include "base/file.h"
#include "base/path.h"
#include "spec/graph_json.h"
#include "store/internal.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

/* A record has the second format only if it needs it, so that a reader of the first does not take
 * it for damaged. */
enum { FIRST_FORMAT = 1, RECORD_FORMAT = 2 };

static void write_lines(Buf *text, const char *key, Nodes nodes)
{
    buf_fmt(text, ",\"%s\":[\n", key);
    vec_each (each, &nodes) {
        JsonWriter json = {.buf = {.arena = text->arena}};
        json_begin_map(&json, NULL);
        node_write_json(&json, *each);
        json_end_map(&json);
        buf_fmt(text, "%s%s", each == nodes.items ? "" : ",", json_text(&json).ptr);
    }
    buf_add(text, "]");
}

/* The record is JSON with a line for each node. The nodes that other records have already
 * described can then be skipped without parsing, which is most of the work of a long listing. */
bool record_write(const char *prefix, Node *node, Err *err)
{
    Arena *scratch = arena_new();
    Graph graph = graph_of(scratch, node);
    Nodes nodes = graph_nodes(scratch, &graph), build_specs = graph_build_specs(scratch, nodes);
    Buf text = {.arena = scratch};
    buf_fmt(&text, "{\"format\":%d,\"roots\":[\"%s\"],\"installed_at\":%ld",
            nodes_need_second_format(nodes) ? RECORD_FORMAT : FIRST_FORMAT, node->hash,
            (long)time(NULL));
    write_lines(&text, "nodes", nodes);
    if (build_specs.len)
        write_lines(&text, "build_specs", build_specs);
    buf_add(&text, "}\n");
    bool ok = file_replace(path_join(scratch, prefix, PREFIX_RECORD),
                           (Str){buf_text(&text), text.len}, true, err);
    arena_free(scratch);
    return ok;
}

/* The hash is checked because a build that copies a dependency's prefix copies its record too. */
bool record_probe(const char *prefix, bool *exists, Err *err)
{
    char path[PATH_MAX], start[256];
    size_t len = strlen(prefix);
    *exists = false;
    if (len < HASH_LENGTH ||
        snprintf(path, sizeof path, "%s/" PREFIX_RECORD, prefix) >= (int)sizeof path)
        return true;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT || errno == ENOTDIR || err_system(err, "cannot read %s", path);
    ssize_t got = TEMP_FAILURE_RETRY(read(fd, start, sizeof start));
    bool ok = got >= 0 || errno == EISDIR || err_system(err, "cannot read %s", path);
    close(fd);
    *exists = got > 0 && memmem(start, (size_t)got, prefix + len - HASH_LENGTH, HASH_LENGTH);
    return ok;
}

bool record_exists(const char *prefix)
{
    Arena *scratch = arena_new();
    Err ignored = err_new(scratch);
    bool exists;
    record_probe(prefix, &exists, &ignored);
    arena_free(scratch);
    return exists;
}

static bool describes_known_node(Str line, const Map *known)
{
    static const char key[] = "\"hash\":\"";
    const char *found =
        str_starts(line.ptr, ",{") ? memmem(line.ptr, line.len, key, strlen(key)) : NULL;
    char hash[HASH_LENGTH + 1] = "";
    if (!found || (size_t)(line.ptr + line.len - found) < strlen(key) + HASH_LENGTH)
        return false;
    memcpy(hash, found + strlen(key), HASH_LENGTH);
    const Node *node = map_get(known, hash);
    return node && !node->external;
}

/* Keeps the line breaks, so that an error has its true line. */
static Str without_known_nodes(Arena *scratch, Str text, const Map *known)
{
    Buf kept = {.arena = scratch};
    for (const char *at = text.ptr, *end = at + text.len; at < end;) {
        const char *line_end = memchr(at, '\n', (size_t)(end - at));
        Str line = {at, (size_t)((line_end ? line_end : end) - at)};
        if (!describes_known_node(line, known))
            buf_add_bytes(&kept, line.ptr, line.len);
        buf_add_char(&kept, '\n');
        at += line.len + 1;
    }
    return (Str){buf_text(&kept), kept.len};
}

static bool interpret(Arena *arena, const Doc *doc, Map *known, Install *out, Err *err)
{
    long format = 0;
    Graph graph;
    if (!doc_long(doc_get(doc, "format"), "format", &format, err) ||
        !doc_long(doc_get(doc, "installed_at"), "installed_at", &out->installed_at, err))
        return false;
    if (format > RECORD_FORMAT)
        return err_at(err, doc->loc, "this record has format %ld, from a newer hpcpkg", format);
    if (!graph_read_json(arena, doc, known, &graph, err))
        return false;
    if (graph.roots.len != 1 ||
        !str_eq(path_base(out->prefix), store_directory(arena, graph.roots.items[0])))
        return err_at(err, doc->loc, "this is the record of another prefix");
    out->node = graph.roots.items[0];
    return true;
}

bool record_read(Arena *arena, const char *prefix, Map *known, Install *out, Err *err)
{
    Arena *scratch = arena_new();
    const char *path = path_join(arena, prefix, PREFIX_RECORD);
    Str text;
    Doc *doc;
    *out = (Install){.prefix = prefix};
    bool ok = file_read(scratch, path, &text, err) &&
              json_read_text(scratch, without_known_nodes(scratch, text, known), path, &doc, err) &&
              interpret(arena, doc, known, out, err);
    arena_free(scratch);
    return ok;
}
