/* Reads the `variants` of a block. */
#include "recipe/loader.h"

#include <ctype.h>
#include <strings.h>

enum { MOST_VARIANTS = 2000, MOST_VALUES = 2000 };

/* As the spec parser spells it: True is true. */
static const char *canonical(const char *value)
{
    return !strcasecmp(value, "true") ? "true" : !strcasecmp(value, "false") ? "false" : value;
}

static bool check_spelling(Loader *loader, const char *value, Loc loc)
{
    for (const char *c = value; *c; c++)
        if (iscntrl((unsigned char)*c))
            return err_at(loader->err, loc, "a value cannot contain a control character");
    return true;
}

/* A value, or {value: NAME, when: CONDITIONS}. */
static bool load_value(Loader *loader, const Doc *doc, VariantRule *rule)
{
    ValueRule value = {0};
    Docs conditions = doc_items(loader->arena, doc_get(doc, "when"));
    if (doc->kind == DOC_MAP) {
        if (!doc_check_keys(doc, "a conditional value", STRS("value", "when"), loader->err) ||
            !load_required(loader, doc, "a conditional value", "value"))
            return false;
        doc = doc_get(doc, "value");
    }
    if (!doc_text(doc, "a value", &value.value, loader->err) ||
        !check_spelling(loader, value.value, doc->loc))
        return false;
    value.value = canonical(value.value);
    if (!conditions.len)
        vec_push(loader->arena, &rule->values, value);
    vec_each (condition, &conditions) {
        const char *text = NULL;
        if (!doc_item_text(loader->arena, *condition, "a condition", &text, loader->err) ||
            !load_condition(loader, text, doc_text_loc(*condition), NULL, &value.when))
            return false;
        vec_push(loader->arena, &rule->values, value);
    }
    return true;
}

static bool load_values(Loader *loader, const Doc *doc, VariantRule *rule)
{
    if (!doc)
        return true;
    rule->values = (__typeof__(rule->values)){0};
    rule->groups = (__typeof__(rule->groups)){0};
    Docs items = doc_items(loader->arena, doc);
    vec_each (item, &items)
        if (!load_value(loader, *item, rule))
            return false;
    return rule->values.len <= MOST_VALUES ||
           err_at(loader->err, doc->loc, "a variant may have at most %d values", MOST_VALUES);
}

static Strs listed_values(Arena *arena, const VariantRule *rule)
{
    Strs names = {0};
    vec_each (value, &rule->values)
        vec_push(arena, &names, value->value);
    return names;
}

static bool check_listed(Loader *loader, const VariantRule *rule, Strs values, Loc loc)
{
    Strs listed = listed_values(loader->arena, rule);
    vec_each (value, &values) {
        if (!check_spelling(loader, *value, loc))
            return false;
        if (listed.len && !rule->architectures && !strs_contain(listed, *value)) {
            err_record(loader->err, ERR_USAGE, loc, "'%s' is not among the values of '%s'", *value,
                       rule->name);
            return err_suggest(loader->err, *value, listed);
        }
    }
    return true;
}

static bool load_groups(Loader *loader, const Doc *doc, VariantRule *rule)
{
    if (doc)
        rule->groups = (__typeof__(rule->groups)){0};
    Docs items = doc_items(loader->arena, doc);
    vec_each (item, &items) {
        Strs group = {0};
        if (!doc_strs(loader->arena, *item, "a value", &group, loader->err) ||
            !check_listed(loader, rule, group, (*item)->loc))
            return false;
        vec_push(loader->arena, &rule->groups, group);
    }
    return true;
}

static bool load_architectures(Loader *loader, const Doc *doc, VariantRule *rule)
{
    if (!doc)
        return true;
    rule->architectures = str_eq(doc->text, "cuda")  ? GPU_CUDA
                          : str_eq(doc->text, "amd") ? GPU_AMD
                                                     : GPU_NONE;
    return rule->architectures ||
           err_at(loader->err, doc->loc, "'architectures' must be cuda or amd");
}

/* Whether a default such as "cpu=avx" is a condition on facts, and not a value. */
static bool read_fact_condition(Loader *loader, const Doc *doc, const Cond **out)
{
    Err ignored = err_new(loader->arena);
    const Cond *cond = NULL;
    if (doc->kind != DOC_TEXT || !strchr(doc->text, '=') ||
        !cond_parse(loader->arena, doc->text, doc_text_loc(doc), NULL, &cond, &ignored))
        return false;
    vec_each (it, &cond->any) {
        const Spec *spec = *it;
        if (spec->name || spec->versions.text || spec->edges.len)
            return false;
        vec_each (term, &spec->terms)
            if (term->kind != TERM_FACT)
                return false;
    }
    *out = cond;
    return true;
}

static bool load_default(Loader *loader, const Doc *doc, VariantRule *rule)
{
    if (!doc)
        return true;
    rule->defaults = (Strs){0};
    rule->default_if = NULL;
    bool on = false;
    if (rule->kind == VARIANT_BOOL &&
        (load_is_bool(loader, doc, &on) || read_fact_condition(loader, doc, &rule->default_if))) {
        vec_push(loader->arena, &rule->defaults, on ? "true" : "false");
        return true;
    }
    if (rule->kind == VARIANT_BOOL)
        rule->kind = VARIANT_SINGLE;
    if (rule->kind == VARIANT_MULTI && doc->kind == DOC_TEXT) {
        rule->defaults = str_split(loader->arena, doc->text, ',');
        return true;
    }
    return doc_strs(loader->arena, doc, "'default'", &rule->defaults, loader->err);
}

/* A default of `none` or `auto` need not be listed. It then cannot be combined with other
 * values. */
static void allow_empty_choice(Arena *arena, VariantRule *rule)
{
    const char *word = rule->defaults.len == 1 ? rule->defaults.items[0] : NULL;
    Strs listed = listed_values(arena, rule), alone = {0};
    if (!(str_eq(word, "none") || str_eq(word, "auto")) || !listed.len ||
        strs_contain(listed, word))
        return;
    vec_push(arena, &rule->values, (ValueRule){.value = word});
    if (rule->kind != VARIANT_MULTI)
        return;
    if (!rule->groups.len)
        vec_push(arena, &rule->groups, listed);
    vec_push(arena, &alone, word);
    vec_push(arena, &rule->groups, alone);
}

static bool complete_default(Loader *loader, VariantRule *rule, Loc loc)
{
    if (rule->architectures)
        return true;
    vec_each (value, &rule->defaults)
        *value = canonical(*value);
    if (!rule->defaults.len) {
        const char *implied = rule->kind == VARIANT_BOOL ? "false" : "none";
        if (rule->kind == VARIANT_SINGLE && rule->values.len)
            implied = rule->values.items[0].value;
        vec_push(loader->arena, &rule->defaults, implied);
    }
    if (rule->kind != VARIANT_MULTI && rule->defaults.len > 1) {
        err_record(loader->err, ERR_USAGE, loc, "'%s' takes one value, but has %zu defaults",
                   rule->name, rule->defaults.len);
        return err_hint(loader->err, "add 'multi: true' to allow several");
    }
    allow_empty_choice(loader->arena, rule);
    return check_listed(loader, rule, rule->defaults, loc);
}

static bool load_kind(Loader *loader, const Doc *doc, VariantRule *rule)
{
    bool multi = rule->kind == VARIANT_MULTI || doc_get(doc, "architectures");
    if (!doc_bool(doc_get(doc, "multi"), "'multi'", &multi, loader->err))
        return false;
    bool was_bool = rule->kind == VARIANT_BOOL;
    if (multi)
        rule->kind = VARIANT_MULTI;
    else if (!was_bool || doc_get(doc, "values") || doc_get(doc, "architectures"))
        rule->kind = VARIANT_SINGLE;
    if (was_bool && rule->kind != VARIANT_BOOL) {
        rule->defaults = (Strs){0};
        rule->default_if = NULL;
    }
    return true;
}

/* Overrides the fields of `rule` with the keys that the definition gives. */
static bool load_definition(Loader *loader, const DocEntry *entry, VariantRule *rule)
{
    const Doc *doc = entry->value, *fallback = doc_get(doc, "default");
    Err *err = loader->err;
    bool ignored;
    rule->loc = entry->loc;
    if (load_is_bool(loader, doc, &ignored)) {
        err_record(err, ERR_USAGE, doc->loc, "a variant takes a help text or a map, not a boolean");
        return err_hint(err, "write '%s: {default: %s}'", entry->key, doc->text);
    }
    if (doc->kind == DOC_TEXT) {
        rule->help = doc->text;
        return complete_default(loader, rule, entry->loc);
    }
    Strs keys = STRS("help", "default", "values", "multi", "groups", "sticky", "propagate",
                     "architectures");
    return doc_check_keys(doc, "a variant", keys, err) &&
           load_prose(loader, doc_get(doc, "help"), "'help'", &rule->help) &&
           doc_bool(doc_get(doc, "sticky"), "'sticky'", &rule->sticky, err) &&
           doc_bool(doc_get(doc, "propagate"), "'propagate'", &rule->propagate, err) &&
           load_architectures(loader, doc_get(doc, "architectures"), rule) &&
           load_kind(loader, doc, rule) && load_values(loader, doc_get(doc, "values"), rule) &&
           load_groups(loader, doc_get(doc, "groups"), rule) &&
           load_default(loader, fallback, rule) &&
           complete_default(loader, rule, fallback ? fallback->loc : entry->loc);
}

/* A condition that holds where both do. */
static const Cond *conjoin(Arena *arena, const Cond *outer, const Cond *inner)
{
    if (!inner)
        return outer;
    Cond *copy = arena_copy(arena, inner, sizeof *inner);
    copy->parent = conjoin(arena, outer, inner->parent);
    return copy;
}

static bool is_inherited(const Loader *loader, const VariantRule *rule, const DocEntry *entry)
{
    vec_each (origin, &loader->origins)
        if (origin->rule == (size_t)(rule - loader->recipe->variants.items))
            return !str_eq(origin->file, entry->loc.file);
    return false;
}

/* Restating a mixin's variant changes only the keys that are given, and only where the mixin has
 * the variant: `cuda_arch` stays under `+cuda`. */
static bool load_variant(Loader *loader, const Block *block, const DocEntry *entry)
{
    Recipe *recipe = loader->recipe;
    VariantRule rule = {.name = entry->key, .when = block->when};
    bool restated = false;
    size_t count = map_find(&loader->variant_names, entry->key) ? recipe->variants.len : 0;
    map_put(loader->arena, &loader->variant_names, entry->key, NULL);
    for (size_t i = 0; i < count; i++) {
        VariantRule earlier = recipe->variants.items[i];
        if (!str_eq(earlier.name, entry->key))
            continue;
        rule.help = earlier.help;
        if (!is_inherited(loader, &recipe->variants.items[i], entry))
            continue;
        restated = true;
        earlier.values.cap = earlier.groups.cap = 0; /* shared: a push has to copy them */
        if (!load_definition(loader, entry, &earlier))
            return false;
        if (block->when) {
            earlier.when = conjoin(loader->arena, earlier.when, block->when);
            vec_push(loader->arena, &recipe->variants, earlier);
        } else {
            recipe->variants.items[i] = earlier;
        }
    }
    if (restated)
        return true;
    if (!load_definition(loader, entry, &rule))
        return false;
    if (!recipe_has_file(recipe, entry->loc.file))
        vec_push(loader->arena, &loader->origins,
                 (VariantOrigin){recipe->variants.len, entry->loc.file});
    vec_push(loader->arena, &recipe->variants, rule);
    return true;
}

bool load_variants(Loader *loader, const Block *block)
{
    const Doc *map = doc_get(block->doc, "variants");
    if (!map)
        return true;
    vec_each (entry, &map->entries) {
        if (!spec_name_is_valid(entry->key)) {
            err_record(loader->err, ERR_USAGE, entry->loc, "'%s' is not a valid variant name",
                       entry->key);
            return err_hint(loader->err, "use letters, digits, '_' and '-'");
        }
        if (loader->recipe->variants.len >= MOST_VARIANTS)
            return err_at(loader->err, entry->loc, "a recipe may have at most %d variants",
                          MOST_VARIANTS);
        if (!load_variant(loader, block, entry))
            return false;
    }
    return doc_expect_map(map, "'variants'", loader->err);
}

void load_inherit_variants(Loader *loader)
{
    loader->origins.len = 0;
    for (size_t i = 0; i < loader->recipe->variants.len; i++)
        vec_push(loader->arena, &loader->origins, (VariantOrigin){.rule = i});
}
