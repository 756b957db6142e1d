#include "spec/spec.h"

#include <ctype.h>
#include <strings.h>

enum { LONGEST_SPEC = 256 * 1024, MOST_TERMS = 1000, MOST_VALUES = 1000 };

typedef struct {
    Arena *arena;
    Err *err;
    const char *text, *at;
    Loc loc;
    Spec *root;    /* takes each `^` */
    Spec *owner;   /* takes each `%` */
    Spec *current; /* takes versions and terms */
    Specs specs;
} Parser;

#define fail_at(parser, where, ...) \
    (err_record((parser)->err, ERR_USAGE, (Loc){0}, __VA_ARGS__), blame(parser, where), false)

static void blame(const Parser *parser, const char *where)
{
    spec_blame(&(Spec){.text = parser->text, .loc = parser->loc}, (int)(where - parser->text),
               parser->err);
}

bool spec_blame(const Spec *spec, int offset, Err *err)
{
    err->loc = spec->loc;
    if (spec->loc.column || !spec->loc.file)
        err->loc.column = (spec->loc.column ? spec->loc.column : 1) + offset;
    if (spec->text)
        err_point(err, str_of(spec->text), (size_t)offset);
    return false;
}

/* The length of the run of letters, digits, "_" and `others` at `text`. */
static size_t word_length(const char *text, const char *others)
{
    size_t len = 0;
    while (isalnum((unsigned char)text[len]) || text[len] == '_' ||
           (text[len] && strchr(others, text[len])))
        len++;
    return len;
}

bool spec_name_is_valid(const char *name)
{
    enum { LONGEST_NAME = 100 };
    size_t len = word_length(name, "-");
    return len && len <= LONGEST_NAME && !name[len] && *name != '-';
}

const char *spec_leading_name(Arena *arena, const char *text)
{
    return str_slice(arena, text, word_length(text, "-"));
}

static bool is_flag_name(const char *name)
{
    return strs_contain(STRS("cflags", "cxxflags", "fflags", "cppflags", "ldflags", "ldlibs"),
                        name);
}

/* A recipe may have a variant of that name, but none of its values looks like NAMESPACE.NAME:HEX.
 */
static bool is_patch_tag(const char *name, const char *value)
{
    return str_eq(name, PATCHES_TERM) && strchr(value, '.') && strchr(value, ':');
}

static bool is_fact_name(const char *name)
{
    return strs_contain(STRS("platform", "os", "target", "cpu", "host", "glibc", "interconnect"),
                        name);
}

static void skip_space(Parser *parser)
{
    while (isspace((unsigned char)*parser->at))
        parser->at++;
}

static bool take(Parser *parser, const char *token)
{
    bool found = str_starts(parser->at, token);
    parser->at += found ? strlen(token) : 0;
    return found;
}

static const char *take_word(Parser *parser, const char *others)
{
    size_t len = word_length(parser->at, others);
    parser->at += len;
    return str_slice(parser->arena, parser->at - len, len);
}

/* Takes the part of `site.gpu.nccl` before the last dot, if the next word has one. */
static const char *take_namespace(Parser *parser)
{
    const char *start = parser->at, *name = start;
    for (size_t len; !isdigit((unsigned char)*start) && (len = word_length(name, "")) &&
                     name[len] == '.' && word_length(name + len + 1, "");)
        name += len + 1;
    parser->at = name;
    return name == start ? NULL : str_slice(parser->arena, start, (size_t)(name - 1 - start));
}

static Spec *new_spec(Parser *parser, const char *start)
{
    Spec *spec = arena_make(parser->arena, Spec);
    *spec = (Spec){.text = parser->text, .loc = parser->loc, .offset = (int)(start - parser->text)};
    return parser->current = spec;
}

static void new_root(Parser *parser)
{
    parser->root = parser->owner = new_spec(parser, parser->at);
    vec_push(parser->arena, &parser->specs, parser->root);
}

static bool add_term(Parser *parser, Term term, const char *start)
{
    term.offset = (int)(start - parser->text);
    const Term *earlier = spec_term(parser->current, term.name);
    if (earlier && strs_equal(earlier->values, term.values) && earlier->exact == term.exact &&
        earlier->propagate == term.propagate)
        return true;
    if (earlier) {
        (void)fail_at(parser, start, "%s is given twice, with different values", term.name);
        if (term_is_bool(&term))
            return err_hint(parser->err, "keep one of the two");
        return err_hint(parser->err, "keep one of the two, or give a list: %s=a,b", term.name);
    }
    if (parser->current->terms.len == MOST_TERMS)
        return fail_at(parser, start, "a spec may have at most %d variants", MOST_TERMS);
    vec_push(parser->arena, &parser->current->terms, term);
    return true;
}

static bool parse_switch(Parser *parser)
{
    const char *start = parser->at++;
    Term term = {.kind = TERM_VARIANT, .propagate = *parser->at == *start};
    parser->at += term.propagate;
    skip_space(parser);
    term.name = take_word(parser, "-.");
    if (!*term.name || *term.name == '-')
        return fail_at(parser, start, "'%c' needs the name of a variant after it", *start);
    vec_push(parser->arena, &term.values, *start == '+' ? "true" : "false");
    return add_term(parser, term, start);
}

static bool take_value(Parser *parser, const char **out)
{
    const char *start = parser->at;
    if (*start == '"' || *start == '\'') {
        const char *close = strchr(start + 1, *start);
        if (!close)
            return fail_at(parser, start, "this quote is never closed");
        *out = str_slice(parser->arena, start + 1, (size_t)(close - start - 1));
        parser->at = close + 1;
    } else {
        *out = take_word(parser, "-+*.,:=%^~/");
    }
    for (const char *c = start; c < parser->at; c++)
        if (iscntrl((unsigned char)*c))
            return fail_at(parser, c, "a value cannot contain a control character");
    return true;
}

static Strs split_values(Arena *arena, const char *text, char separator)
{
    Strs pieces = str_split(arena, text, separator), values = {0};
    vec_each (piece, &pieces) {
        const char *value = strchr(*piece, ' ') ? str_trim(arena, *piece) : *piece;
        if (strcasecmp(value, "true") == 0 || strcasecmp(value, "false") == 0)
            value = tolower((unsigned char)*value) == 't' ? "true" : "false";
        if (*value)
            vec_push(arena, &values, value);
    }
    return values;
}

/* arch=linux-debian12-zen3, or its last one or two parts. */
static bool add_arch(Parser *parser, const char *value, const char *start)
{
    static const char *const names[] = {"platform", "os", "target"};
    Strs parts = str_split(parser->arena, value, '-');
    if (!parts.len || parts.len > COUNT_OF(names) || value[word_length(value, "-.:")])
        return fail_at(parser, start, "arch takes platform-os-target, as in linux-debian12-zen3");
    for (size_t i = 0; i < parts.len; i++) {
        Term term = {.kind = TERM_FACT, .name = names[COUNT_OF(names) - parts.len + i]};
        term.values = split_values(parser->arena, parts.items[i], ',');
        if (!str_eq(parts.items[i], "None") && !add_term(parser, term, start))
            return false;
    }
    return true;
}

static bool parse_assignment(Parser *parser)
{
    const char *start = parser->at, *value;
    Term term = {.name = take_word(parser, "-.")};
    term.exact = take(parser, ":");
    take(parser, "=");
    term.propagate = take(parser, "=");
    if (!take_value(parser, &value))
        return false;
    if (str_eq(term.name, "arch"))
        return add_arch(parser, value, start);
    term.kind = is_flag_name(term.name) || is_patch_tag(term.name, value) ? TERM_FLAGS
                : is_fact_name(term.name)                                 ? TERM_FACT
                                                                          : TERM_VARIANT;
    term.values = split_values(parser->arena, value, term.kind == TERM_FLAGS ? ' ' : ',');
    if (!term.values.len)
        return fail_at(parser, parser->at, "%s= needs a value, with no space before it", term.name);
    if (term.values.len > MOST_VALUES)
        return fail_at(parser, start, "%.100s may have at most %d values", term.name, MOST_VALUES);
    return add_term(parser, term, start);
}

/* A git ref may hold characters that otherwise end a range, as in git.fix/hang=2.1. */
static size_t range_length(const char *text)
{
    for (size_t len = 0;; len++) {
        len += text[len] == '=';
        len += version_ref_length((Str){text + len, word_length(text + len, "./+-=")});
        len += word_length(text + len, ".:=-");
        if (text[len] != ',')
            return len;
    }
}

static bool parse_versions(Parser *parser)
{
    const char *start = parser->at++;
    Spec *spec = parser->current;
    if (spec->versions.text)
        return fail_at(parser, start,
                       "a spec can have only one '@'; separate several ranges with commas");
    skip_space(parser);
    Str text = {parser->at, range_length(parser->at)};
    if (!text.len)
        return fail_at(parser, parser->at,
                       "'@' needs a version or a range after it, such as @2.1 or @2:");
    if (!range_parse(parser->arena, text, &spec->versions, parser->err)) {
        blame(parser, text.ptr);
        return false;
    }
    spec->versions_offset = (int)(start - parser->text);
    parser->at += text.len;
    return true;
}

static bool parse_hash(Parser *parser)
{
    const char *start = parser->at++;
    if (parser->current->hash)
        return fail_at(parser, start, "a spec can have only one hash");
    parser->current->hash = take_word(parser, "");
    return *parser->current->hash ||
           fail_at(parser, start, "'/' needs the start of a hash after it");
}

const char *spec_compiler_package(const char *name)
{
    static const char *const aliases[][2] = {
        {"clang", "llvm"},
        {"oneapi", "intel-oneapi-compilers"},
        {"intel", "intel-oneapi-compilers-classic"},
        {"rocmcc", "llvm-amdgpu"},
        {"arm", "acfl"},
    };
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (str_eq(name, aliases[i][0]))
            return aliases[i][1];
    return name;
}

/* The condition has no brackets of its own, which keeps specs from nesting. */
static bool parse_when(Parser *parser, SpecEdge *edge)
{
    const char *start = parser->at, *text = NULL;
    Spec *when;
    if (!strchr("'\"", *start) || !*start) {
        parser->at += strcspn(start, " ]");
        text = str_slice(parser->arena, start, (size_t)(parser->at - start));
    } else if (!take_value(parser, &text)) {
        return false;
    }
    if (text[strcspn(text, "[]")])
        return fail_at(parser, start, "the spec after when= cannot have brackets");
    if (!spec_parse(parser->arena, text, (Loc){0}, &when, parser->err)) {
        blame(parser, start);
        return false;
    }
    /* It must be possible to print the condition inside quotes. */
    text = spec_format(parser->arena, when);
    if (!*text || strpbrk(text, "'\""))
        return fail_at(parser, start, "when= needs a spec whose values need no quotes");
    edge->when = when;
    return true;
}

static bool parse_attributes(Parser *parser, SpecEdge *edge)
{
    do {
        skip_space(parser);
        if (edge->direct && !edge->when && take(parser, "when=")) {
            if (!parse_when(parser, edge))
                return false;
        } else if (!edge->virtuals.len && take(parser, "virtuals=") &&
                   word_length(parser->at, "")) {
            edge->virtuals = str_split(parser->arena, take_word(parser, "-,"), ',');
        } else {
            return fail_at(parser, parser->at,
                           "an edge's brackets take only virtuals=NAME and, after '%%', when=SPEC");
        }
        skip_space(parser);
    } while (!take(parser, "]"));
    skip_space(parser);
    return true;
}

static bool parse_virtuals(Parser *parser, SpecEdge *edge)
{
    if (take(parser, "[") && !parse_attributes(parser, edge))
        return false;
    if (!edge->virtuals.len && parser->at[word_length(parser->at, "-,")] == '=') {
        edge->virtuals = str_split(parser->arena, take_word(parser, "-,"), ',');
        parser->at++;
    }
    return true;
}

static bool parse_edge(Parser *parser)
{
    const char *start = parser->at++;
    SpecEdge edge = {.direct = *start == '%'};
    /* Spack's `%%` passes a compiler on to dependencies, as `%` does here. */
    if (edge.direct)
        take(parser, "%");
    skip_space(parser);
    if (!parse_virtuals(parser, &edge))
        return false;
    edge.spec = new_spec(parser, parser->at);
    if (*parser->at != '/') {
        edge.spec->repo = take_namespace(parser);
        const char *name = take_word(parser, "-");
        if (!spec_name_is_valid(name))
            return fail_at(parser, parser->text + edge.spec->offset,
                           "'%c' needs the name of a package after it", *start);
        edge.spec->name = edge.direct ? spec_compiler_package(name) : name;
    }
    Spec *parent = edge.direct ? parser->owner : parser->root;
    vec_push(parser->arena, &parent->edges, edge);
    if (!edge.direct)
        parser->owner = edge.spec;
    return true;
}

static bool parse_name(Parser *parser)
{
    const char *start = parser->at;
    new_root(parser);
    parser->root->repo = take_namespace(parser);
    parser->root->name = take_word(parser, "-");
    return spec_name_is_valid(parser->root->name) ||
           fail_at(parser, start, "this name is too long");
}

static bool parse_token(Parser *parser)
{
    const char *at = parser->at;
    const char *after_word = at + word_length(at, "-.");
    bool is_word = after_word > at && *at != '-' && *at != '.';
    if (is_word && *after_word != '=' && !str_starts(after_word, ":="))
        return parse_name(parser);
    /* "/abc /def" is two specs, as "nccl ucx" is. */
    if (!parser->root || (*at == '/' && parser->current->hash && isspace((unsigned char)at[-1])))
        new_root(parser);
    if (is_word)
        return parse_assignment(parser);
    switch (*at) {
    case '@':
        return parse_versions(parser);
    case '+':
    case '~':
    case '-':
        return parse_switch(parser);
    case '^':
    case '%':
        return parse_edge(parser);
    case '/':
        return parse_hash(parser);
    default:
        if (isprint((unsigned char)*at))
            return fail_at(parser, at, "unexpected '%c' in a spec", *at);
        if (str_starts(at, "\xc2\xa0"))
            return fail_at(parser, at, "this is a no-break space; type a plain space in its place");
        return fail_at(parser, at, "unexpected character in a spec; only ASCII is allowed");
    }
}

static bool parse_all(Parser *parser)
{
    if (strlen(parser->text) > LONGEST_SPEC)
        return err_at(parser->err, parser->loc, "a spec may have at most %d characters",
                      LONGEST_SPEC);
    parser->at = parser->text;
    for (skip_space(parser); *parser->at; skip_space(parser))
        if (!parse_token(parser))
            return false;
    return true;
}

bool spec_parse(Arena *arena, const char *text, Loc loc, Spec **out, Err *err)
{
    Parser parser = {.arena = arena, .err = err, .text = text, .loc = loc};
    if (!parse_all(&parser))
        return false;
    if (parser.specs.len > 1) {
        (void)fail_at(&parser, text + parser.specs.items[1]->offset,
                      "a second spec starts here, where only one is allowed");
        return err_hint(err, "a dependency needs '^' before it, and a variant '+' or '~'");
    }
    *out = parser.root ? parser.root : new_spec(&parser, text);
    return true;
}

/* Restores the quotes that the shell removed from cflags="-O2 -g". */
static const char *requote(Arena *arena, const char *word)
{
    size_t name_len = word_length(word, "");
    const char *value = word + name_len + strspn(word + name_len, ":=");
    if (value == word + name_len || !is_flag_name(str_slice(arena, word, name_len)) ||
        strchr("'\"", *value))
        return word;
    char quote = strchr(value, '\'') ? '"' : '\'';
    return str_fmt(arena, "%.*s%c%s%c", (int)(value - word), word, quote, value, quote);
}

bool spec_parse_words(Arena *arena, Strs words, Specs *out, Err *err)
{
    Strs quoted = {0};
    vec_each (word, &words)
        vec_push(arena, &quoted, requote(arena, *word));
    Parser parser = {.arena = arena, .err = err, .text = strs_join(arena, quoted, " ")};
    bool ok = parse_all(&parser);
    *out = parser.specs;
    return ok;
}
