#include "env/matrix.h"

#include "config/when.h"
#include "spec/implies.h"

enum { MOST_SPECS = 20000 };

typedef struct {
    Arena *arena;
    const Notices *notices;
    Map definitions;     /* name to Specs* */
    ConfigFaults unread; /* the manifest's includes that could not be read */
    Err *err;
} Expander;

static bool expand_list(Expander *expander, const Doc *list, Specs *out);

static bool check_count(const Expander *expander, size_t count, Loc loc)
{
    return count <= MOST_SPECS ||
           err_at(expander->err, loc, "this expands to more than the limit of %d specs",
                  MOST_SPECS);
}

/* Parses generated text. It is not in the file, so its location has no column. */
static bool parse_made(Expander *expander, const char *text, Loc loc, Specs *out)
{
    Spec *spec;
    loc.column = 0;
    if (!spec_parse(expander->arena, text, loc, &spec, expander->err))
        return false;
    vec_push(expander->arena, out, spec);
    return true;
}

/* "$name", or "$%name" and "$^name", which put that sign before each spec. */
static bool expand_reference(Expander *expander, const char *text, Loc loc, Specs *out)
{
    Arena *arena = expander->arena;
    int sign_length = text[1] == '%' || text[1] == '^';
    const char *name = text + 1 + sign_length;
    const Specs *defined = map_get(&expander->definitions, name);
    if (!defined) {
        err_record(expander->err, ERR_USAGE, loc, "'%s' is not defined before this line", name);
        if (expander->unread.len)
            return err_hint(expander->err,
                            "%s, and may be what defines it; restore that file, or put the list "
                            "under 'definitions'",
                            expander->unread.items[0].error.message);
        return err_suggest(expander->err, name, map_keys(arena, &expander->definitions));
    }
    vec_each (spec, defined) {
        if (!sign_length)
            vec_push(arena, out, *spec);
        else if (!parse_made(expander, str_fmt(arena, "%c%s", text[1], (*spec)->text), (*spec)->loc,
                             out))
            return false;
    }
    return true;
}

static bool join(Expander *expander, const Spec *left, const Spec *right, Specs *out)
{
    Spec joined = {0};
    if (spec_constrain(expander->arena, &joined, left, expander->err) &&
        spec_constrain(expander->arena, &joined, right, expander->err))
        return parse_made(expander, spec_format(expander->arena, &joined),
                          left->name ? left->loc : right->loc, out);
    expander->err->loc = right->loc;
    return err_hint(
        expander->err,
        "a matrix combines one entry from each row, so put alternatives in the same row");
}

static bool multiply(Expander *expander, Specs left, const Doc *row, Specs *out)
{
    Specs right = {0};
    *out = (Specs){0};
    if (!expand_list(expander, row, &right) ||
        !check_count(expander, left.len * right.len, row->loc))
        return false;
    vec_each (start, &left)
        vec_each (rest, &right)
            if (!join(expander, *start, *rest, out))
                return false;
    return true;
}

static void exclude(Expander *expander, Specs all, Specs exclusions, Specs *out)
{
    Arena *arena = expander->arena;
    bool *is_excluded = arena_array(arena, all.len + 1, sizeof(bool));
    vec_each (exclusion, &exclusions) {
        bool is_used = false;
        for (size_t i = 0; i < all.len; i++)
            if (spec_implies(arena, all.items[i], *exclusion))
                is_used = is_excluded[i] = true;
        if (!is_used)
            warning(expander->notices, "%s: '%s' excludes nothing from its matrix",
                    loc_text(arena, (*exclusion)->loc), (*exclusion)->text);
    }
    for (size_t i = 0; i < all.len; i++)
        if (!is_excluded[i])
            vec_push(arena, out, all.items[i]);
}

static bool expand_matrix(Expander *expander, const Doc *doc, Specs *out)
{
    Docs rows = doc_items(expander->arena, doc_get(doc, "matrix"));
    Specs all = {0}, exclusions = {0};
    if (!doc_check_keys(doc, "a matrix", STRS("matrix", "exclude"), expander->err) ||
        !expand_list(expander, doc_get(doc, "exclude"), &exclusions))
        return false;
    if (!rows.len)
        return err_at(expander->err, doc->loc, "'matrix' needs rows, each a list of specs");
    vec_push(expander->arena, &all, arena_make(expander->arena, Spec));
    vec_each (row, &rows)
        if (!multiply(expander, all, *row, &all))
            return false;
    exclude(expander, all, exclusions, out);
    return true;
}

static bool is_matrix(const Doc *item)
{
    if (item->entries.len != 1)
        return item->entries.len > 1;
    const DocEntry *only = item->entries.items;
    return str_eq(only->key, "matrix") || only->value->kind == DOC_LIST;
}

static bool expand_item(Expander *expander, const Doc *item, Specs *out)
{
    const char *text = NULL;
    Spec *spec;
    if (is_matrix(item))
        return expand_matrix(expander, item, out);
    if (!doc_item_text(expander->arena, item, "a spec", &text, expander->err))
        return false;
    if (*text == '$')
        return expand_reference(expander, text, item->loc, out);
    if (!spec_parse(expander->arena, text, doc_text_loc(item), &spec, expander->err))
        return false;
    vec_push(expander->arena, out, spec);
    return true;
}

static bool expand_list(Expander *expander, const Doc *list, Specs *out)
{
    Docs items = doc_items(expander->arena, list);
    vec_each (item, &items)
        if (!expand_item(expander, *item, out) || !check_count(expander, out->len, (*item)->loc))
            return false;
    return true;
}

/* Defining a name again appends to it. A name whose `when` is false is still defined, with no specs
 * added. */
static bool define(Expander *expander, const Doc *doc, const Facts *facts)
{
    Arena *arena = expander->arena;
    bool holds;
    if (!doc_expect_map(doc, "a definition", expander->err) ||
        !when_holds(arena, doc_get(doc, "when"), facts, &holds, expander->err))
        return false;
    vec_each (entry, &doc->entries) {
        if (str_eq(entry->key, "when"))
            continue;
        Specs added = {0}, *defined = map_get(&expander->definitions, entry->key);
        if (holds && !expand_list(expander, entry->value, &added))
            return false;
        defined = defined ? defined : arena_make(arena, Specs);
        vec_extend(arena, defined, &added);
        map_put(arena, &expander->definitions, entry->key, defined);
    }
    return true;
}

bool matrix_requests(Arena *arena, const EnvManifest *manifest, const Facts *facts,
                     const Notices *notices, Specs *out, Err *err)
{
    Expander expander = {
        .arena = arena, .notices = notices, .unread = manifest->faults, .err = err};
    Docs definitions = doc_items(arena, doc_get(manifest->body, "definitions"));
    vec_each (definition, &definitions)
        if (!define(&expander, *definition, facts))
            return false;
    Specs all = {0};
    Map seen = {0};
    *out = (Specs){0};
    if (!expand_list(&expander, doc_get(manifest->body, "specs"), &all))
        return false;
    vec_each (spec, &all) {
        const char *text = spec_format(arena, *spec);
        if (!(*spec)->name && !(*spec)->hash)
            return err_at(err, (*spec)->loc, "'%s' has no package name", text);
        if (!map_get(&seen, text))
            vec_push(arena, out, *spec);
        map_put(arena, &seen, text, *spec);
    }
    return true;
}
