#include "spec/spec.h"

#include <ctype.h>

const Term *spec_term(const Spec *spec, const char *name)
{
    vec_each (term, &spec->terms)
        if (str_eq(term->name, name))
            return term;
    return NULL;
}

bool term_is_bool(const Term *term)
{
    return term->kind == TERM_VARIANT && term->values.len == 1 &&
           (str_eq(term->values.items[0], "true") || str_eq(term->values.items[0], "false"));
}

static bool needs_quotes(const char *value)
{
    for (const char *c = value; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr(c == value ? "_-+./" : "_-+./,:=", *c))
            return true;
    return false;
}

static bool is_switch(const Term *term)
{
    return term_is_bool(term) && !term->exact;
}

void term_format(Buf *buf, const Term *term)
{
    if (is_switch(term)) {
        const char *sign = *term->values.items[0] == 't' ? "+" : "~";
        buf_fmt(buf, "%s%s%s", sign, term->propagate ? sign : "", term->name);
        return;
    }
    const char *value = strs_join(buf->arena, term->values, term->kind == TERM_FLAGS ? " " : ",");
    const char *quote = !needs_quotes(value) ? "" : strchr(value, '\'') ? "\"" : "'";
    buf_fmt(buf, "%s%s%s%s%s%s%s", buf->len ? " " : "", term->name, term->exact ? ":" : "",
            term->propagate ? "==" : "=", quote, value, quote);
}

static void format_edges(Buf *buf, const Spec *spec, bool direct);

static void format_node(Buf *buf, const Spec *spec)
{
    if (spec->repo)
        buf_fmt(buf, "%s.", spec->repo);
    if (spec->name)
        buf_add(buf, spec->name);
    /* An edge starts with a name or, without one, with its hash. */
    if (spec->hash && !spec->name)
        buf_fmt(buf, "/%s", spec->hash);
    if (spec->versions.text)
        buf_fmt(buf, "@%s", spec->versions.text);
    if (spec->hash && spec->name)
        buf_fmt(buf, "/%s", spec->hash);
    /* Boolean variants go first: after a value they would be parsed as part of it. */
    vec_each (term, &spec->terms)
        if (is_switch(term))
            term_format(buf, term);
    vec_each (term, &spec->terms)
        if (!is_switch(term))
            term_format(buf, term);
    format_edges(buf, spec, true);
    format_edges(buf, spec, false);
}

static void format_edges(Buf *buf, const Spec *spec, bool direct)
{
    vec_each (edge, &spec->edges) {
        if (edge->direct != direct)
            continue;
        buf_fmt(buf, "%s%c", buf->len ? " " : "", direct ? '%' : '^');
        if (edge->when) {
            const char *when = spec_format(buf->arena, edge->when);
            const char *quote = strchr(when, ' ') ? "'" : "";
            buf_fmt(buf, "[when=%s%s%s]", quote, when, quote);
        }
        if (edge->virtuals.len)
            buf_fmt(buf, "%s=", strs_join(buf->arena, edge->virtuals, ","));
        format_node(buf, edge->spec);
    }
}

const char *spec_qualified_name(Arena *arena, const Spec *spec)
{
    return spec->repo ? str_fmt(arena, "%s.%s", spec->repo, spec->name) : spec->name;
}

const char *spec_format(Arena *arena, const Spec *spec)
{
    Buf buf = {.arena = arena};
    format_node(&buf, spec);
    return buf_text(&buf);
}
