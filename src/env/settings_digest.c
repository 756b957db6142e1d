/* The text that is hashed is part of the lockfile's format. It looks like YAML, but it must not
 * come from libyaml, whose escapes differ from these and from one of its releases to the next. */
#include "env/settings_digest.h"

#include "base/sha256.h"
#include "config/reader.h"
#include "config/scopes.h"

#include <ctype.h>

/* The code point at `at` if it is one of those beyond ASCII that are escaped, and otherwise 0. */
static unsigned escaped_code_point(const unsigned char *at)
{
    if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0)
        return at[1];
    if ((at[0] & 0xf0) != 0xe0 || !at[1] || !at[2])
        return 0;
    unsigned code = (at[0] & 0x0fU) << 12 | (at[1] & 0x3fU) << 6 | (at[2] & 0x3fU);
    return code == 0x2028 || code == 0x2029 || code == 0xfeff || code >= 0xfffe ? code : 0;
}

static const char *canonical_text(Arena *arena, const char *text, bool quoted)
{
    const char *at = text;
    while (isalnum((unsigned char)*at) || (*at && strchr(at == text ? "_/" : "_/.-+@=", *at)))
        at++;
    if (*text && !*at && !quoted)
        return text;
    Buf buf = {.arena = arena};
    buf_add_char(&buf, '"');
    for (at = text; *at; at++) {
        unsigned code = escaped_code_point((const unsigned char *)at);
        at += !code ? 0 : code < 0x800 ? 1 : 2;
        if (code)
            buf_fmt(&buf, "\\u%04x", code);
        else if (*at == '"' || *at == '\\')
            buf_fmt(&buf, "\\%c", *at);
        else if (*at == '\n')
            buf_add(&buf, "\\n");
        else if (iscntrl((unsigned char)*at))
            buf_fmt(&buf, "\\x%02x", (unsigned)*at);
        else
            buf_add_char(&buf, *at);
    }
    buf_add_char(&buf, '"');
    return buf_text(&buf);
}

static const char *canonical(Arena *arena, const Doc *doc)
{
    enum { LONG_KEY = 1000 };
    if (doc->kind == DOC_NULL || doc->kind == DOC_TEXT)
        return doc->kind == DOC_TEXT ? canonical_text(arena, doc->text, doc->quoted) : "";
    Strs parts = {0};
    vec_each (item, &doc->items)
        vec_push(arena, &parts, (*item)->kind == DOC_NULL ? "!!null " : canonical(arena, *item));
    vec_each (entry, &doc->entries) {
        const char *key = canonical_text(arena, entry->key, false);
        vec_push(arena, &parts,
                 str_fmt(arena, "%s%s: %s", strlen(key) > LONG_KEY ? "? " : "", key,
                         canonical(arena, entry->value)));
    }
    return str_fmt(arena, doc->kind == DOC_LIST ? "[%s]" : "{%s}", strs_join(arena, parts, ", "));
}

const char *settings_digest(Arena *arena, const EnvManifest *manifest)
{
    enum { DIGEST_LENGTH = 16 };
    const Doc *config = scopes_merge(arena, manifest->scopes);
    const Doc *packages = doc_get(config, "packages");
    Strs settings = {0};
    if (packages)
        vec_each (package, &packages->entries)
            vec_each (entry, &package->value->entries)
                if (!str_eq(entry->key, "externals"))
                    vec_push(arena, &settings,
                             str_fmt(arena, "%s %s %s", package->key, entry->key,
                                     canonical(arena, entry->value)));
    const Doc *toolchains = doc_get(config, "toolchains");
    if (toolchains)
        vec_each (entry, &toolchains->entries)
            vec_push(arena, &settings,
                     str_fmt(arena, "%%%s %s", entry->key, canonical(arena, entry->value)));
    /* A working tree's path is part of a hash, and may be relative to the manifest. */
    const Doc *develop = doc_get(config, "develop");
    for (size_t i = 0; develop && i < develop->entries.len; i++)
        vec_push(arena, &settings,
                 str_fmt(arena, "develop %s %s in %s", develop->entries.items[i].key,
                         canonical(arena, develop->entries.items[i].value), manifest->dir));
    strs_sort_unique(&settings);
    Err ignored = err_new(arena);
    Unify unify = UNIFY_ALWAYS;
    reader_unify(doc_get(doc_get(config, "concretizer"), "unify"), &unify, &ignored);
    const char *text = str_fmt(arena, "%d\n%s", (int)unify, strs_join(arena, settings, "\n"));
    return str_slice(arena, sha256_hex(arena, str_of(text)), DIGEST_LENGTH);
}
