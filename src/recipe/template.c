#include "recipe/template.h"

#include "recipe/filter.h"

#include <ctype.h>

typedef struct {
    const char *name;
    Strs args;
} FilterCall;

/* Literal text, or else a placeholder. */
typedef struct {
    const char *text;
    Mention mention;
    VEC(FilterCall) filters;
} Piece;
typedef VEC(Piece) Pieces;

typedef struct {
    Arena *arena;
    Template template;
    const char *at;
    Err *err;
    bool has_columns; /* it has a place, and one line */
} Parser;

static Loc here(const Parser *parser)
{
    Loc loc = parser->template.loc;
    loc.column += parser->has_columns ? (int)(parser->at - parser->template.text) : 0;
    return loc;
}

static bool locate(Err *err, Loc loc)
{
    if (!err->loc.file && !err->loc.column)
        err->loc = loc;
    return false;
}

static bool unexpected(Parser *parser, const char *wanted)
{
    const char *text = parser->template.text;
    err_record(parser->err, ERR_USAGE, here(parser), "expected %s in this placeholder", wanted);
    err_point(parser->err, str_of(text), (size_t)(parser->at - text));
    return err_hint(parser->err, "a placeholder is ${name} or ${name | filter 'argument'}; for a "
                                 "literal ${, write $${");
}

static void skip_spaces(Parser *parser)
{
    while (isspace((unsigned char)*parser->at))
        parser->at++;
}

/* `also` lists what is allowed beside letters, digits, "_" and "-". */
static bool read_name(Parser *parser, const char *also, const char *wanted, const char **out)
{
    const char *start = parser->at;
    for (char c; (c = *parser->at); parser->at++)
        if (!isalnum((unsigned char)c) && c != '_' && c != '-' && !strchr(also, c))
            break;
    *out = str_slice(parser->arena, start, (size_t)(parser->at - start));
    return **out || unexpected(parser, wanted);
}

static bool read_argument(Parser *parser, const char **out)
{
    const char *start = parser->at;
    if (*start != '\'' && *start != '"') {
        size_t len = strcspn(start, " \t\n\v\f\r|}");
        parser->at += len;
        *out = str_slice(parser->arena, start, len);
        return true;
    }
    const char *end = strchr(start + 1, *start);
    if (!end)
        return unexpected(parser, "a closing quote");
    parser->at = end + 1;
    *out = str_slice(parser->arena, start + 1, (size_t)(end - start - 1));
    return true;
}

static bool read_filter(Parser *parser, FilterCall *call)
{
    skip_spaces(parser);
    Loc loc = here(parser);
    if (!read_name(parser, "", "a filter", &call->name))
        return false;
    for (skip_spaces(parser); !strchr("|}", *parser->at); skip_spaces(parser)) {
        const char *argument = NULL;
        if (!read_argument(parser, &argument))
            return false;
        vec_push(parser->arena, &call->args, argument);
    }
    if (filter_check(call->name, call->args, parser->err))
        return true;
    parser->err->kind = ERR_USAGE;
    return locate(parser->err, loc);
}

static bool read_placeholder(Parser *parser, Piece *piece)
{
    piece->mention.loc = here(parser);
    parser->at += strlen("${");
    skip_spaces(parser);
    if (*parser->at == '^') {
        parser->at++;
        if (!read_name(parser, "", "a package", &piece->mention.dependency))
            return false;
        if (*parser->at != '.')
            return unexpected(parser, "'.' and a name, as in ${^cuda.prefix},");
        parser->at++;
    }
    if (!read_name(parser, ".+", "a name", &piece->mention.name))
        return false;
    skip_spaces(parser);
    while (*parser->at == '|') {
        FilterCall call = {0};
        parser->at++;
        if (!read_filter(parser, &call))
            return false;
        vec_push(parser->arena, &piece->filters, call);
    }
    if (*parser->at != '}')
        return unexpected(parser, "'}'");
    parser->at++;
    return true;
}

static const char *read_literal(Parser *parser)
{
    Buf text = {.arena = parser->arena};
    while (*parser->at && !str_starts(parser->at, "${")) {
        if (str_starts(parser->at, "$${")) {
            buf_add_char(&text, '$');
            parser->at += strlen("$$");
        }
        buf_add_char(&text, *parser->at++);
    }
    return buf_text(&text);
}

static bool parse(Arena *arena, Template template, Pieces *out, Err *err)
{
    Parser parser = {arena, template, template.text, err,
                     template.loc.column && !strchr(template.text, '\n')};
    while (*parser.at) {
        Piece piece = {0};
        if (!str_starts(parser.at, "${"))
            piece.text = read_literal(&parser);
        else if (!read_placeholder(&parser, &piece))
            return false;
        vec_push(arena, out, piece);
    }
    return true;
}

/* The argument of `each` may hold placeholders of its own. */
static Template inner_template(const Piece *piece, const FilterCall *call)
{
    Loc line = {piece->mention.loc.file, piece->mention.loc.line, 0};
    return (Template){str_eq(call->name, "each") ? call->args.items[0] : NULL, line};
}

bool template_mentions(Arena *arena, Template template, Mentions *out, Err *err)
{
    Pieces pieces = {0};
    if (!template.text || !strstr(template.text, "${"))
        return true;
    if (!parse(arena, template, &pieces, err))
        return false;
    vec_each (piece, &pieces) {
        if (!piece->text)
            vec_push(arena, out, piece->mention);
        vec_each (call, &piece->filters)
            if (!template_mentions(arena, inner_template(piece, call), out, err))
                return false;
    }
    return true;
}

static bool evaluate(Arena *arena, const Piece *piece, const TemplateScope *scope, Strs *out,
                     Err *err)
{
    if (!scope->lookup(scope->context, piece->mention.dependency, piece->mention.name, out, err))
        return false;
    vec_each (call, &piece->filters) {
        Template inner = inner_template(piece, call);
        Strs args = inner.text ? (Strs){0} : call->args;
        if (!template_expand(arena, inner, scope, " ", &args, err))
            return false;
        if (inner.text && !args.len)
            *out = (Strs){0};
        if (!filter_apply(arena, call->name, args, out, err))
            return false;
    }
    return true;
}

bool template_expand(Arena *arena, Template template, const TemplateScope *scope,
                     const char *separator, Strs *out, Err *err)
{
    Pieces pieces = {0};
    if (!template.text)
        return true;
    if (!parse(arena, template, &pieces, err))
        return false;
    Buf text = {.arena = arena};
    vec_each (piece, &pieces) {
        Strs values = {0};
        if (piece->text) {
            buf_add(&text, piece->text);
            continue;
        }
        if (!evaluate(arena, piece, scope, &values, err) ||
            !filter_check_size(text.len + filter_list_size(values, 1), err))
            return locate(err, piece->mention.loc);
        if (!values.len || pieces.len == 1) {
            vec_extend(arena, out, &values);
            return true;
        }
        buf_add(&text, strs_join(arena, values, separator));
    }
    vec_push(arena, out, buf_text(&text));
    return true;
}
