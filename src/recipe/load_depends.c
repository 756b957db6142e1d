/* Dependencies and `provides`, with the placeholders that repeat a line. */
#include "recipe/loader.h"

/* Bounds the lines that several placeholders in one line can multiply into. */
enum { MOST_RULES = 100000, MOST_MIB = 4, MOST_PLACEHOLDERS = 100 };

static const struct {
    const char *key;
    unsigned types;
} LISTS[] = {
    {"depends", DEP_BUILD | DEP_LINK},
    {"build_depends", DEP_BUILD},
    {"link_depends", DEP_LINK},
    {"run_depends", DEP_RUN},
    {"build_run_depends", DEP_BUILD | DEP_RUN},
    {"test_depends", DEP_TEST},
    {"provides", 0},
};

/* The same dependency in several lists of a block is one rule. */
static void add_line(Loader *loader, Map *in_block, SpecLine line)
{
    const size_t *earlier = line.types ? map_get(in_block, line.template.text) : NULL;
    if (earlier) {
        loader->lines.items[*earlier].types |= line.types;
        return;
    }
    map_put(loader->arena, in_block, line.template.text,
            arena_copy(loader->arena, &loader->lines.len, sizeof loader->lines.len));
    vec_push(loader->arena, &loader->lines, line);
}

bool load_spec_lines(Loader *loader, const Block *block)
{
    Map in_block = {0}; /* a line's text to its index */
    for (size_t i = 0; i < COUNT_OF(LISTS); i++) {
        Docs items = doc_items(loader->arena, doc_get(block->doc, LISTS[i].key));
        vec_each (item, &items) {
            SpecLine line = {{.loc = doc_text_loc(*item)}, block->when, LISTS[i].types};
            if (!doc_item_text(loader->arena, *item, "a spec", &line.template.text, loader->err))
                return false;
            add_line(loader, &in_block, line);
        }
    }
    return true;
}

/* The state of expanding one line into rules. */
typedef struct {
    Loader *loader;
    Template template; /* without its forwards */
    DependRule rule;
    Mentions mentions;
    Map bound; /* a placeholder's name to its present value */
} Expansion;

/* False if there is no such variant. `values` is left empty if they cannot be listed. */
static bool variant_values(const Loader *loader, const char *name, Strs *values, bool *is_bool)
{
    bool found = false, open = false;
    Map seen = {0};
    vec_each (rule, &loader->recipe->variants) {
        if (!str_eq(rule->name, name))
            continue;
        found = true;
        *is_bool = rule->kind == VARIANT_BOOL;
        open |= rule->architectures || (!*is_bool && !rule->values.len);
        if (*is_bool) {
            map_put(loader->arena, &seen, "true", NULL);
            map_put(loader->arena, &seen, "false", NULL);
        }
        vec_each (value, &rule->values)
            map_put(loader->arena, &seen, value->value, NULL);
    }
    *values = open ? (Strs){0} : map_keys(loader->arena, &seen);
    return found;
}

/* Turns each word `to=${from}` on the dependency itself into a Forward. The word is blanked, so
 * that columns stay as they are. */
static void take_forwards(Expansion *expansion)
{
    Arena *arena = expansion->loader->arena;
    char *text = str_dup(arena, expansion->template.text);
    expansion->template.text = text;
    const char *end = text + strcspn(text, "^%");
    for (char *word = strchr(text, ' '); word && word < end; word = strchr(word, ' ')) {
        size_t len = strcspn(++word, " ");
        const char *open = memmem(word, len, "=${", strlen("=${"));
        if (!open || word[len - 1] != '}')
            continue;
        const char *from = open + strlen("=${");
        Forward forward = {.from = str_slice(arena, from, (size_t)(word + len - 1 - from)),
                           .to = str_slice(arena, word, (size_t)(open - word))};
        Strs values = {0};
        bool is_bool = false;
        if (!spec_name_is_valid(forward.to) ||
            !variant_values(expansion->loader, forward.from, &values, &is_bool) || is_bool)
            continue;
        vec_push(arena, &expansion->rule.forwards, forward);
        memset(word, ' ', len);
    }
}

/* Splits 6.2.4 into "6.2" and 4. Returns NULL if the version does not end in such a number. */
static const char *series_of(Arena *arena, const char *version, long *point)
{
    enum { MOST_DIGITS = 9 };
    const char *dot = strrchr(version, '.');
    size_t digits = dot ? strspn(dot + 1, "0123456789") : 0;
    if (!digits || digits > MOST_DIGITS || dot[1 + digits])
        return NULL;
    *point = strtol(dot + 1, NULL, 10);
    return str_slice(arena, version, (size_t)(dot - version));
}

/* Returns the range of the releases in a version's series that no other version of the recipe is
 * nearer to. A release that lies halfway goes to the older version. */
static const char *point_releases(Arena *arena, const Recipe *recipe, const char *version)
{
    long point, other, below = -1, above = -1;
    const char *series = series_of(arena, version, &point);
    if (!series)
        return version;
    vec_each (rule, &recipe->versions) {
        const char *its_series = series_of(arena, rule->version.text, &other);
        if (!its_series || !str_eq(its_series, series))
            continue;
        if (other < point && other > below)
            below = other;
        if (other > point && (above < 0 || other < above))
            above = other;
    }
    const char *low =
        below < 0 ? series : str_fmt(arena, "%s.%ld", series, (below + point) / 2 + 1);
    const char *high = above < 0 ? series : str_fmt(arena, "%s.%ld", series, (point + above) / 2);
    return str_eq(low, high) ? low : str_fmt(arena, "%s:%s", low, high);
}

/* ${point_releases} follows from the version, so the two placeholders repeat a line together. */
static const char *bound_name(const char *placeholder)
{
    return str_eq(placeholder, "point_releases") ? "version" : placeholder;
}

static bool lookup_bound(void *context, const char *dependency, const char *name, Strs *out,
                         Err *err)
{
    (void)dependency, (void)err;
    const Expansion *expansion = context;
    const char *value = map_get(&expansion->bound, bound_name(name));
    if (str_eq(name, "point_releases"))
        value = point_releases(expansion->loader->arena, expansion->loader->recipe, value);
    if (!str_eq(value, "none") && !str_eq(value, "auto"))
        vec_push(expansion->loader->arena, out, value);
    return true;
}

static bool too_many_rules(const Expansion *expansion)
{
    return err_at(expansion->loader->err, expansion->template.loc,
                  "this expands to more than %d rules, or %d MiB of them", MOST_RULES, MOST_MIB);
}

static bool add_rule(Expansion *expansion, const char *text, const Cond *when)
{
    Loader *loader = expansion->loader;
    Recipe *recipe = loader->recipe;
    Loc loc = expansion->template.loc;
    Spec *spec;
    if (!spec_parse(loader->arena, text, loc, &spec, loader->err))
        return false;
    if (!spec->name)
        return err_at(loader->err, loc, "'%s' does not start with the name of a package", text);
    if (recipe->depends.len + recipe->provides.len >= MOST_RULES)
        return too_many_rules(expansion);
    DependRule rule = expansion->rule;
    rule.spec = spec;
    rule.when = when;
    if (rule.types)
        vec_push(loader->arena, &recipe->depends, rule);
    else
        vec_push(loader->arena, &recipe->provides, (ProvideRule){spec, when, loc});
    return true;
}

static bool cannot_repeat(Loader *loader, const Mention *mention)
{
    Strs known = {0};
    vec_extend(loader->arena, &known, &STRS("version", "point_releases"));
    vec_each (rule, &loader->recipe->variants)
        strs_add(loader->arena, &known, rule->name);
    if (!mention->dependency && strs_contain(known, mention->name)) {
        err_record(loader->err, ERR_USAGE, mention->loc,
                   "the values of '%s' are not listed, so this line cannot be repeated for each",
                   mention->name);
        return err_hint(loader->err,
                        "forward the variant instead, as a separate word: VARIANT=${%s}",
                        mention->name);
    }
    err_record(
        loader->err, ERR_USAGE, mention->loc,
        "unknown placeholder '%s': a spec may use ${version}, ${point_releases} and variants",
        mention->name);
    return err_suggest(loader->err, mention->name, known);
}

/* Adds a rule for each combination of values of the placeholders from `index` on. */
static bool repeat(Expansion *expansion, size_t index, const Cond *when)
{
    Loader *loader = expansion->loader;
    Arena *arena = loader->arena;
    Strs values = {0};
    if (index == expansion->mentions.len) {
        TemplateScope scope = {lookup_bound, expansion};
        return template_expand(arena, expansion->template, &scope, ",", &values, loader->err) &&
               (!values.len || add_rule(expansion, values.items[0], when));
    }
    const Mention *mention = &expansion->mentions.items[index];
    const char *name = bound_name(mention->name);
    bool is_version = str_eq(name, "version"), is_bool = false;
    if (mention->dependency)
        return cannot_repeat(loader, mention);
    if (map_get(&expansion->bound, name))
        return repeat(expansion, index + 1, when);
    if (is_version) {
        vec_each (rule, &loader->recipe->versions)
            vec_push(arena, &values, rule->version.text);
        vec_each (version, &loader->expected)
            strs_add(arena, &values, version->text);
    } else if (!variant_values(loader, name, &values, &is_bool) || !values.len) {
        return cannot_repeat(loader, mention);
    }
    vec_each (value, &values) {
        const char *text =
            is_version ? str_fmt(arena, "@=%s", *value) : str_fmt(arena, "%s=%s", name, *value);
        const Cond *narrowed;
        /* Bytes are limited separately from rules, since the value `none` adds no rule. */
        loader->repeated_bytes += strlen(expansion->template.text);
        if (loader->repeated_bytes >> 20 >= MOST_MIB)
            return too_many_rules(expansion);
        map_put(arena, &expansion->bound, name, *value);
        if (!cond_parse(arena, text, mention->loc, when, &narrowed, loader->err) ||
            !repeat(expansion, index + 1, narrowed))
            return false;
    }
    map_put(arena, &expansion->bound, name, NULL);
    return true;
}

static bool expand_line(Loader *loader, const SpecLine *line)
{
    Expansion expansion = {.loader = loader,
                           .template = line->template,
                           .rule = {.types = line->types, .loc = line->template.loc}};
    if (!strstr(line->template.text, "${"))
        return add_rule(&expansion, line->template.text, line->when);
    if (line->types)
        take_forwards(&expansion);
    if (!template_mentions(loader->arena, expansion.template, &expansion.mentions, loader->err))
        return false;
    if (expansion.mentions.len > MOST_PLACEHOLDERS)
        return err_at(loader->err, line->template.loc, "a spec may have at most %d placeholders",
                      MOST_PLACEHOLDERS);
    map_put(loader->arena, &expansion.bound, "name", loader->recipe->name);
    return repeat(&expansion, 0, line->when);
}

bool load_expand_spec_lines(Loader *loader)
{
    vec_each (line, &loader->lines)
        if (!expand_line(loader, line))
            return false;
    return true;
}
