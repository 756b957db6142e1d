#include "cache/entry.h"

#include "base/encoding.h"
#include "spec/graph_json.h"
#include "spec/spec.h"

#define MAGIC "hpcpkg-entry"

enum { LONGEST_HEADER = 512, MOST_ARCHIVES = 64 };
/* So that the sizes add up without overflow. */
static const long LARGEST_ARCHIVE = 1L << 50;

static Str joined(Arena *arena, const char *header, Str body)
{
    Buf text = {.arena = arena};
    buf_fmt(&text, "%s\n", header);
    buf_add_bytes(&text, body.ptr, body.len);
    return (Str){buf_text(&text), text.len};
}

static const char *header_of(Arena *arena, const Key *key)
{
    if (!key)
        return str_fmt(arena, MAGIC " %d", CACHE_FORMAT);
    return str_fmt(arena, MAGIC " %d %s %s", CACHE_FORMAT, key->name,
                   str_hex(arena, key->public_key.bytes, ED25519_KEY_SIZE));
}

bool entry_write(Arena *arena, const Entry *entry, const Key *key, Str *out, Err *err)
{
    Archives archives = entry->archives;
    if (archives.len > MOST_ARCHIVES)
        return err_fail(err, "it has more outputs than the limit of %d", MOST_ARCHIVES);
    JsonWriter json = {.buf = {.arena = arena}};
    json_begin_map(&json, NULL);
    json_begin_list(&json, "archives");
    vec_each (archive, &archives) {
        json_begin_map(&json, NULL);
        json_string(&json, "output", archive->output);
        json_string(&json, "sha256", archive->sha256);
        json_long(&json, "size", (long)archive->size);
        json_end_map(&json);
    }
    json_end_list(&json);
    if (entry->references.len)
        json_strings(&json, "references", entry->references);
    Graph graph = graph_of(arena, entry->node);
    graph_write_json(&json, &graph);
    json_end_map(&json);
    Str body = json_text(&json);

    const char *header = header_of(arena, key);
    if (key) {
        Ed25519Signature signature;
        if (!ed25519_sign(&key->secret, joined(arena, header, body), &signature, err))
            return false;
        header = str_fmt(arena, "%s %s", header,
                         str_hex(arena, signature.bytes, ED25519_SIGNATURE_SIZE));
    }
    *out = joined(arena, header, body);
    return true;
}

static bool check_signature(Arena *arena, Strs words, Entry *entry, Err *err)
{
    Key signer = {.name = words.items[2]};
    Ed25519Signature signature;
    if (!key_name_is_valid(signer.name) ||
        !hex_decode(words.items[3], signer.public_key.bytes, ED25519_KEY_SIZE) ||
        !hex_decode(words.items[4], signature.bytes, ED25519_SIGNATURE_SIZE))
        return err_fail(err, "its signature cannot be read");
    Arena *scratch = arena_new();
    bool holds =
        ed25519_verify(&signer.public_key, joined(scratch, header_of(arena, &signer), entry->body),
                       &signature, err);
    arena_free(scratch);
    entry->signer = signer;
    return holds;
}

bool entry_open(Arena *arena, Str text, Entry *out, Err *err)
{
    *out = (Entry){0};
    const char *end = memchr(text.ptr, '\n', text.len < LONGEST_HEADER ? text.len : LONGEST_HEADER);
    size_t len = end ? (size_t)(end - text.ptr) : 0;
    Strs words = str_split(arena, str_slice(arena, text.ptr, len), ' ');
    long format = 0;
    if (words.len < 2 || !str_eq(words.items[0], MAGIC) || !str_to_long(words.items[1], &format))
        return err_fail(err, "it does not start with a manifest header");
    out->is_newer = format > CACHE_FORMAT;
    if (format != CACHE_FORMAT)
        return err_fail(err, "it has format %ld, but this hpcpkg supports only format %d", format,
                        CACHE_FORMAT);
    out->body = (Str){text.ptr + len + 1, text.len - len - 1};
    if (words.len == 5)
        return check_signature(arena, words, out, err);
    return words.len == 2 || err_fail(err, "its signature cannot be read");
}

static bool read_archives(Arena *arena, const Doc *list, Archives *out, Err *err)
{
    Docs items = doc_items(arena, list);
    vec_each (item, &items) {
        Archive archive = {doc_get_text(*item, "output"), doc_get_text(*item, "sha256"), 0};
        const char *size_text = doc_get_text(*item, "size");
        long size = 0;
        if (!archive.output || !spec_name_is_valid(archive.output) || !archive.sha256 ||
            !hash_is_hex(archive.sha256, 64, 64) || !size_text || !str_to_long(size_text, &size) ||
            size <= 0 || size > LARGEST_ARCHIVE)
            return err_fail(err, "an archive's description cannot be read");
        archive.size = (uint64_t)size;
        vec_push(arena, out, archive);
    }
    return (out->len && out->len <= MOST_ARCHIVES && str_eq(out->items[0].output, MAIN_OUTPUT)) ||
           err_fail(err, "its list of archives cannot be read");
}

bool entry_read(Arena *arena, Entry *entry, Map *known, Err *err)
{
    Doc *doc;
    Graph graph;
    if (!json_read_text(arena, entry->body, NULL, &doc, err) ||
        !read_archives(arena, doc_get(doc, "archives"), &entry->archives, err) ||
        !doc_strs(arena, doc_get(doc, "references"), "references", &entry->references, err) ||
        !graph_read_json(arena, doc, known, &graph, err)) {
        *err = (Err){.arena = err->arena, .kind = ERR_FAILED, .message = err->message};
        return false;
    }
    if (graph.roots.len != 1 || graph.roots.items[0]->external)
        return err_fail(err, "it does not describe one built package");
    entry->node = graph.roots.items[0];
    return true;
}

Nodes entry_references(Arena *arena, const Entry *entry, const Node *node)
{
    Nodes below = node_closure(arena, node, DEP_ANY, DEP_ANY), found = {0};
    vec_each (each, &below)
        if (strs_contain(entry->references, (*each)->hash))
            vec_push(arena, &found, *each);
    return found;
}

uint64_t entry_size(const Entry *entry)
{
    uint64_t size = 0;
    vec_each (archive, &entry->archives)
        size += archive->size;
    return size;
}
