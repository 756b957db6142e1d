#include "detect/rules.h"

#include "base/regex.h"

static const char *const CLUE_KEYS[] = {"program", "library", "header"};
static const char *const PROBE_KEYS[] = {"run", "read", "path", "text", "device_code"};

const char *clue_kind_name(ClueKind kind)
{
    return CLUE_KEYS[kind];
}

/* Finds the one of `keys` that a map has. */
static bool choose_key(const Doc *doc, const char *what, Strs keys, size_t *chosen, Err *err)
{
    size_t present = 0;
    for (size_t i = 0; i < keys.len; i++) {
        if (doc_get(doc, keys.items[i])) {
            *chosen = i;
            present++;
        }
    }
    return present == 1 || err_at(err, doc->loc, "%s needs exactly one of: %s", what,
                                  strs_join(err->arena, keys, ", "));
}

static bool read_template(Arena *arena, const Doc *doc, const char *what, Template *out, Err *err)
{
    if (!doc)
        return true;
    *out = (Template){.loc = doc_text_loc(doc)};
    Mentions mentions = {0};
    if (!doc_text(doc, what, &out->text, err) || !template_mentions(arena, *out, &mentions, err))
        return false;
    Strs known = STRS("file", "dir", "name", "target", "prefix", "version", "match");
    vec_each (mention, &mentions) {
        if (mention->dependency || !strs_contain(known, mention->name)) {
            err_record(err, ERR_USAGE, mention->loc, "unknown placeholder '${%s}' in 'detect'",
                       mention->name);
            return err_suggest(err, mention->name, known);
        }
    }
    return true;
}

static bool check_regex(const char *pattern, Loc loc, Err *err)
{
    if (!pattern || strstr(pattern, "${") || regex_check(pattern, err))
        return true;
    err->loc = loc;
    return false;
}

static bool read_probe(Arena *arena, const Doc *doc, Probe *out, Err *err)
{
    size_t kind = 0;
    Strs sources = {.items = (const char **)PROBE_KEYS, .len = COUNT_OF(PROBE_KEYS)};
    if (!doc_check_keys(doc, "a probe",
                        STRS("run", "read", "path", "text", "device_code", "match", "every", "as"),
                        err) ||
        !choose_key(doc, "a probe", sources, &kind, err))
        return false;
    *out = (Probe){.kind = (ProbeKind)kind};
    Docs items = doc_items(arena, doc_get(doc, PROBE_KEYS[kind]));
    if (!items.len)
        return err_at(err, doc->loc, "'%s' must not be empty", PROBE_KEYS[kind]);
    vec_each (item, &items) {
        Template word = {0};
        if (!read_template(arena, *item, PROBE_KEYS[kind], &word, err))
            return false;
        vec_push(arena, &out->source, word);
    }
    return read_template(arena, doc_get(doc, "match"), "match", &out->match, err) &&
           check_regex(out->match.text, out->match.loc, err) &&
           doc_bool(doc_get(doc, "every"), "every", &out->every, err) &&
           read_template(arena, doc_get(doc, "as"), "as", &out->as, err);
}

static bool read_question(Arena *arena, const char *name, const Doc *doc, Question *out, Err *err)
{
    *out = (Question){.name = name};
    Docs items = doc_items(arena, doc);
    vec_each (item, &items) {
        Probe probe;
        if (!read_probe(arena, *item, &probe, err))
            return false;
        vec_push(arena, &out->probes, probe);
    }
    return true;
}

static bool read_questions(Arena *arena, const Doc *doc, const char *what, Questions *out, Err *err)
{
    if (!doc)
        return true;
    vec_each (entry, &doc->entries) {
        Question question;
        if (!read_question(arena, entry->key, entry->value, &question, err))
            return false;
        vec_push(arena, out, question);
    }
    return doc_expect_map(doc, what, err);
}

static bool read_variant(Arena *arena, const Recipe *recipe, const DocEntry *entry,
                         VariantQuestion *out, Err *err)
{
    Strs names = {0};
    *out = (VariantQuestion){0};
    vec_each (rule, &recipe->variants) {
        strs_add(arena, &names, rule->name);
        if (str_eq(rule->name, entry->key))
            *out = (VariantQuestion){
                .name = rule->name, .kind = rule->kind, .architectures = rule->architectures};
    }
    if (!out->name) {
        err_record(err, ERR_USAGE, entry->loc, "%s has no variant '%s'", recipe->name, entry->key);
        return err_suggest(err, entry->key, names);
    }
    if (out->kind != VARIANT_BOOL && !out->architectures)
        return read_questions(arena, entry->value, "a variant's values", &out->values, err);
    Question question;
    if (!read_question(arena, entry->key, entry->value, &question, err))
        return false;
    vec_push(arena, &out->values, question);
    return true;
}

static bool read_variants(Arena *arena, const Recipe *recipe, const Doc *doc, DetectRule *rule,
                          Err *err)
{
    if (!doc)
        return true;
    vec_each (entry, &doc->entries) {
        VariantQuestion variant;
        if (!read_variant(arena, recipe, entry, &variant, err))
            return false;
        vec_push(arena, &rule->variants, variant);
    }
    return doc_expect_map(doc, "variants", err);
}

static bool read_rule(Arena *arena, const Recipe *recipe, const Doc *doc, DetectRule *out, Err *err)
{
    size_t kind = 0;
    Strs clues = {.items = (const char **)CLUE_KEYS, .len = COUNT_OF(CLUE_KEYS)};
    if (!doc_check_keys(doc, "'detect'",
                        STRS("program", "library", "header", "places", "prefix", "version", "needs",
                             "variants", "attributes"),
                        err) ||
        !choose_key(doc, "'detect'", clues, &kind, err))
        return false;
    *out = (DetectRule){.kind = (ClueKind)kind};
    const Doc *clue = doc_get(doc, CLUE_KEYS[kind]);
    return doc_text(clue, CLUE_KEYS[kind], &out->clue, err) &&
           (out->kind == CLUE_HEADER || check_regex(out->clue, clue->loc, err)) &&
           doc_strs(arena, doc_get(doc, "places"), "a place", &out->places, err) &&
           read_question(arena, "prefix", doc_get(doc, "prefix"), &out->prefix, err) &&
           read_question(arena, "version", doc_get(doc, "version"), &out->version, err) &&
           (out->version.probes.len || err_at(err, doc->loc, "'detect' needs a 'version'")) &&
           read_questions(arena, doc_get(doc, "needs"), "needs", &out->needs, err) &&
           read_questions(arena, doc_get(doc, "attributes"), "attributes", &out->attributes, err) &&
           read_variants(arena, recipe, doc_get(doc, "variants"), out, err);
}

bool detect_rules_read(Arena *arena, const Recipe *recipe, DetectRules *out, Err *err)
{
    *out = (DetectRules){0};
    Docs items = doc_items(arena, recipe->detect);
    vec_each (item, &items) {
        DetectRule rule;
        if (!read_rule(arena, recipe, *item, &rule, err))
            return false;
        vec_push(arena, out, rule);
    }
    return true;
}
