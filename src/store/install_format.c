#include "store/install_format.h"

#include <ctype.h>

#define FIELDS                                                                             \
    STRS("name", "fullname", "namespace", "version", "hash", "prefix", "variants",         \
         "compiler_flags", "platform", "os", "target", "arch", "architecture", "compiler", \
         "compiler.name", "compiler.version", "compilers")

static const char *variant_text(Arena *arena, const Node *node, const char *field)
{
    const char *name = str_slice(arena, field, strcspn(field, "."));
    const Variant *variant = node_variant(node, name);
    if (!variant)
        return "";
    const char *values = strs_join(arena, variant->values, ",");
    if (str_ends(field, ".value"))
        return values;
    if (str_ends(field, ".name"))
        return name;
    if (variant->kind == VARIANT_BOOL)
        return str_fmt(arena, "%c%s", node_enables(node, name) ? '+' : '~', name);
    return str_fmt(arena, "%s=%s", name, values);
}

static const char *versioned_name(Arena *arena, const Node *node)
{
    return str_fmt(arena, "%s@%s", node->name, node->version.text);
}

/* "%c,cxx=clang@17 %fortran=gcc@12" */
static const char *compilers_text(Arena *arena, const Node *node)
{
    Strs parts = {0};
    vec_each (edge, &node->edges) {
        Strs languages = {0};
        vec_each (name, &edge->virtuals)
            if (strs_contain(LANGUAGE_VIRTUALS, *name))
                vec_push(arena, &languages, *name);
        if (languages.len)
            vec_push(arena, &parts,
                     str_fmt(arena, "%%%s=%s", strs_join(arena, languages, ","),
                             versioned_name(arena, edge->node)));
    }
    return strs_join(arena, parts, " ");
}

static const char *compiler_text(Arena *arena, const Node *node, const char *field)
{
    if (str_eq(field, "compilers"))
        return compilers_text(arena, node);
    if (str_eq(field, "compiler_flags"))
        return node_format_variants(arena, &(Node){.flags = node->flags});
    const Node *compiler = node_compiler(node);
    return !compiler                     ? NULL
           : str_ends(field, ".name")    ? compiler->name
           : str_ends(field, ".version") ? compiler->version.text
                                         : versioned_name(arena, compiler);
}

static const char *qualified_name(Arena *arena, const Node *node)
{
    const char *repo = node_namespace(arena, node);
    return repo ? str_fmt(arena, "%s.%s", repo, node->name) : node->name;
}

/* NULL if the node has no such thing. */
static const char *field_text(Arena *arena, const Store *store, const Node *node, const char *field)
{
    if (str_starts(field, "variants."))
        return variant_text(arena, node, field + strlen("variants."));
    if (str_starts(field, "prefix."))
        return str_fmt(arena, "%s%s", store_prefix(store, node),
                       str_replace(arena, field + strlen("prefix"), ".", "/"));
    if (str_starts(field, "compiler"))
        return compiler_text(arena, node, field);
    if (str_starts(field, "arch"))
        return node->target ? str_fmt(arena, "%s-%s-%s", node->platform, node->os, node->target)
                            : NULL;
    return str_eq(field, "name")        ? node->name
           : str_eq(field, "fullname")  ? qualified_name(arena, node)
           : str_eq(field, "namespace") ? node_namespace(arena, node)
           : str_eq(field, "version")   ? node->version.text
           : str_eq(field, "hash")      ? node->hash
           : str_eq(field, "prefix")    ? store_prefix(store, node)
           : str_eq(field, "platform")  ? node->platform
           : str_eq(field, "os")        ? node->os
           : str_eq(field, "target")
               ? node->target
               : node_format_variants(arena, &(Node){.variants = node->variants});
}

/* Between the braces: [SIGIL][^DEPENDENCY.]FIELD[:LENGTH]. The sigil goes with an empty field. */
static bool expand(Buf *buf, char *text, const Store *store, const Node *node, Err *err)
{
    Arena *arena = buf->arena;
    const char *equals = strchr(text, '=');
    size_t sigil_len = equals ? (size_t)(equals + 1 - text) : strspn(text, " @%/");
    char *field = text + sigil_len, *colon = strchr(field, ':'), *dot = strchr(field, '.');
    long length = INT32_MAX;
    if (colon) {
        *colon = '\0';
        if (!str_to_long(colon + 1, &length) || length < 0 || length > INT32_MAX)
            return err_usage(err, "'%s' is not a length, as in {hash:7}", colon + 1);
    }
    if (*field == '^' && dot) {
        *dot = '\0';
        node = node ? node_dependency(arena, node, field + 1) : NULL;
        field = dot + 1;
    }
    /* Sites write {HASH} too. The name of a variant or a directory keeps its case. */
    for (char *c = field; *c && *c != '.'; c++)
        *c = (char)tolower((unsigned char)*c);
    if (str_starts(field, "architecture."))
        field += strlen("architecture.");
    if (!strs_contain(FIELDS, field) && !str_starts(field, "variants.") &&
        !str_starts(field, "prefix.")) {
        err_record(err, ERR_USAGE, (Loc){0}, "the format has no field '%s'", field);
        return err_suggest(err, field, FIELDS);
    }
    const char *value = node ? field_text(arena, store, node, field) : NULL;
    if (value && *value)
        buf_fmt(buf, "%.*s%.*s", (int)sigil_len, text, (int)length, value);
    return true;
}

bool install_format(Arena *arena, const char *format, const Store *store, const Node *node,
                    const char **out, Err *err)
{
    Buf buf = {.arena = arena};
    for (const char *at = format; *at; at++) {
        if (*at != '{') {
            at += *at == '\\' && at[1] && strchr("{}\\", at[1]);
            buf_add_char(&buf, *at);
            continue;
        }
        const char *end = strchr(at, '}');
        if (end ? !expand(&buf, str_slice(arena, at + 1, (size_t)(end - at - 1)), store, node, err)
                : !err_usage(err, "this brace of the format is not closed")) {
            err_point(err, str_of(format), (size_t)(at - format));
            return false;
        }
        at = end;
    }
    *out = buf_text(&buf);
    return true;
}

bool install_format_name(Arena *arena, const ModuleFormat *format, const Store *store,
                         const Node *node, const char **out, Err *err)
{
    const char *text = format->text;
    /* This is what Spack calls the compiler of a package that has none. */
    if (node && !node_compiler(node))
        text = str_replace(arena, str_replace(arena, text, "{compiler.name}", "none"),
                           "{compiler.version}", "none");
    if (install_format(arena, text, store, node, out, err))
        return true;
    err->loc = format->loc;
    return false;
}
