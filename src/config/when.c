#include "config/when.h"

#include "base/regex.h"
#include "spec/match.h"

#include <ctype.h>
#include <limits.h>
#include <unistd.h>

enum { LONGEST_EXPRESSION = 1000 }; /* which also bounds the nesting */

typedef struct {
    Arena *arena;
    const Facts *facts;
    const char *at;
    const char *fault; /* where parsing first failed; or NULL */
} Parser;

static bool take(Parser *parser, const char *token)
{
    parser->at += strspn(parser->at, " \t\n");
    size_t len = strlen(token);
    if (parser->fault || !str_starts(parser->at, token) ||
        (isalpha((unsigned char)token[len - 1]) &&
         (isalnum((unsigned char)parser->at[len]) || parser->at[len] == '_')))
        return false;
    parser->at += len;
    return true;
}

static void fail(Parser *parser)
{
    parser->fault = parser->fault ? parser->fault : parser->at;
}

static void expect(Parser *parser, const char *token)
{
    if (!take(parser, token))
        fail(parser);
}

static const char *literal(Parser *parser)
{
    bool is_raw = take(parser, "r'") || take(parser, "r\"");
    bool is_quoted = is_raw || take(parser, "'") || take(parser, "\"");
    const char *end = is_quoted ? strchr(parser->at, parser->at[-1]) : NULL;
    if (!end) {
        fail(parser);
        return "";
    }
    const char *text = str_slice(parser->arena, parser->at, (size_t)(end - parser->at));
    parser->at = end + 1;
    /* Patterns need no other escape: Python leaves \d as it is, and PCRE2 reads \t itself. */
    return is_raw ? text : str_replace(parser->arena, text, "\\\\", "\\");
}

/* NULL is Python's None. */
static const char *value(Parser *parser)
{
    if (take(parser, "env.get(")) {
        const char *found = getenv(literal(parser));
        const char *fallback = take(parser, ",") ? literal(parser) : NULL;
        expect(parser, ")");
        return found ? found : fallback;
    }
    if (take(parser, "env[")) {
        const char *found = getenv(literal(parser));
        expect(parser, "]");
        return found;
    }
    if (take(parser, "hostname")) {
        char name[HOST_NAME_MAX + 1] = "";
        gethostname(name, HOST_NAME_MAX);
        return str_dup(parser->arena, name);
    }
    if (take(parser, "arch_str"))
        return str_fmt(parser->arena, "%s-%s-%s", parser->facts->platform, parser->facts->os,
                       parser->facts->target);
    return take(parser, "platform") ? parser->facts->platform
           : take(parser, "os")     ? parser->facts->os
           : take(parser, "target") ? parser->facts->target
                                    : literal(parser);
}

static bool machine_satisfies(Parser *parser)
{
    Err ignored = err_new(parser->arena);
    Spec *spec;
    bool is_spec = spec_parse(parser->arena, literal(parser), (Loc){0}, &spec, &ignored);
    if (!is_spec || spec->name)
        fail(parser);
    expect(parser, ")");
    bool holds = !parser->fault;
    if (holds)
        vec_each (term, &spec->terms)
            holds &= facts_hold(parser->facts, term->name, term->values);
    return holds;
}

static bool pattern_matches(Parser *parser, bool only_at_start)
{
    Err ignored = err_new(parser->arena);
    Strs groups = {0};
    const char *pattern = literal(parser);
    expect(parser, ",");
    const char *text = value(parser);
    pattern = only_at_start ? str_fmt(parser->arena, "\\A(?:%s)", pattern) : pattern;
    if (!regex_search(parser->arena, pattern, text ? text : "", &groups, &ignored))
        fail(parser);
    expect(parser, ")");
    return groups.len > 0;
}

static bool has_affix(Parser *parser, const char *text, bool (*has)(const char *, const char *))
{
    const char *affix = literal(parser);
    expect(parser, ")");
    return text && has(text, affix);
}

/* Reads what follows `in`: the environment, a list or a tuple, or a string. */
static bool is_within(Parser *parser, const char *item)
{
    const char *end = take(parser, "[") ? "]" : take(parser, "(") ? ")" : NULL;
    bool found = false;
    if (end) {
        while (!parser->fault && !take(parser, end)) {
            found |= str_eq(item, value(parser));
            if (!take(parser, ",")) {
                expect(parser, end);
                break;
            }
        }
        return found;
    }
    if (!str_starts(parser->at, "env.") && !str_starts(parser->at, "env[") && take(parser, "env"))
        return item && getenv(item);
    const char *text = value(parser);
    return item && text && strstr(text, item);
}

static bool disjunction(Parser *parser);

static bool test(Parser *parser)
{
    if (take(parser, "not"))
        return !test(parser);
    if (take(parser, "(")) {
        bool holds = disjunction(parser);
        expect(parser, ")");
        return holds;
    }
    if (take(parser, "True") || take(parser, "true"))
        return true;
    if (take(parser, "False") || take(parser, "false"))
        return false;
    if (take(parser, "arch.satisfies(") || take(parser, "architecture.satisfies("))
        return machine_satisfies(parser);
    if (take(parser, "re.match("))
        return pattern_matches(parser, true);
    if (take(parser, "re.search("))
        return pattern_matches(parser, false);
    const char *left = value(parser);
    if (take(parser, ".startswith("))
        return has_affix(parser, left, str_starts);
    if (take(parser, ".endswith("))
        return has_affix(parser, left, str_ends);
    if (take(parser, "=="))
        return str_eq(left, value(parser));
    if (take(parser, "!="))
        return !str_eq(left, value(parser));
    bool is_negated = take(parser, "not in");
    if (!is_negated && !take(parser, "in"))
        return left && *left;
    return is_within(parser, left) != is_negated;
}

static bool conjunction(Parser *parser)
{
    bool holds = test(parser);
    while (take(parser, "and"))
        holds &= test(parser);
    return holds;
}

static bool disjunction(Parser *parser)
{
    bool holds = conjunction(parser);
    while (take(parser, "or"))
        holds |= conjunction(parser);
    return holds;
}

bool when_holds(Arena *arena, const Doc *doc, const Facts *facts, bool *out, Err *err)
{
    const char *text = "True";
    if (!doc_text(doc, "when", &text, err))
        return false;
    Loc loc = doc ? doc->loc : (Loc){0};
    if (strlen(text) > LONGEST_EXPRESSION)
        return err_at(err, loc, "a 'when' may have at most %d characters", LONGEST_EXPRESSION);
    Parser parser = {arena, facts, text, NULL};
    *out = disjunction(&parser);
    if (!parser.fault && !*parser.at)
        return true;
    fail(&parser);
    err_record(err, ERR_USAGE, loc, "this 'when' is not supported");
    err_point(err, str_of(text), (size_t)(parser.fault - text));
    return err_hint(err, "use arch.satisfies('target=x86_64:'), env.get('NAME') == 'value' or "
                         "'NAME' in env, with and, or and not");
}
