#include "recipe/describe.h"

#include "base/redact.h"

static int version_rank(const VersionRule *rule)
{
    return rule->preferred ? 3 : rule->version.branch ? 0 : rule->version.prerelease ? 1 : 2;
}

const VersionRule *describe_usual_version(const Recipe *recipe)
{
    const VersionRule *best = NULL;
    vec_each (rule, &recipe->versions)
        if (!rule->deprecated && (!best || version_rank(rule) > version_rank(best)))
            best = rule;
    return best;
}

typedef struct {
    Arena *arena;
    const Node *node;
    const BuildRules *rules;
} UrlScope;

static bool lookup_for_url(void *context, const char *dependency, const char *name, Strs *out,
                           Err *err)
{
    const UrlScope *url = context;
    const Setting *var = settings_find(&url->rules->vars, name);
    if (dependency || !(var || str_eq(name, "version") || str_eq(name, "name")))
        return err_fail(err, "'%s' is known only after concretization", name);
    if (!var) {
        vec_push(url->arena, out, str_eq(name, "name") ? url->node->name : url->node->version.text);
        return true;
    }
    vec_each (value, &var->values)
        if (!template_expand(url->arena, *value, &(TemplateScope){lookup_for_url, context}, ",",
                             out, err))
            return false;
    return true;
}

const char *describe_source(Arena *arena, const Recipe *recipe, const VersionRule *rule)
{
    const SourceRule *source = &rule->source;
    if (source->bundled)
        return "bundled with hpcpkg";
    if (source->git) {
        const char *kind = source->commit   ? " at commit "
                           : source->tag    ? " at tag "
                           : source->branch ? " on branch "
                                            : "";
        const char *name = source->commit ? source->commit
                           : source->tag  ? source->tag
                                          : source->branch;
        return str_fmt(arena, "%s%s%s", redact_urls(arena, source->git), kind, name ? name : "");
    }
    if (!source->sha256.len && !source->sha2 && !source->tree)
        return NULL;
    Node node = {.name = recipe->name, .version = rule->version};
    BuildRules rules = recipe_select(arena, recipe, &node, NULL);
    Template url = source->url.text ? source->url : rules.url;
    TemplateScope scope = {lookup_for_url, &(UrlScope){arena, &node, &rules}};
    Err unresolved = err_new(arena);
    Strs urls = {0};
    bool known = template_expand(arena, url, &scope, ",", &urls, &unresolved) && urls.len;
    return redact_urls(arena, known ? urls.items[0] : url.text);
}

const char *describe_dependency(Arena *arena, const DependRule *rule)
{
    if (!rule->forwards.len)
        return rule->spec->text;
    Spec own = *rule->spec;
    Buf text = {.arena = arena};
    own.edges.len = 0;
    const char *head = spec_format(arena, &own);
    buf_add(&text, head);
    vec_each (forward, &rule->forwards)
        buf_fmt(&text, " %s=${%s}", forward->to, forward->from);
    buf_add(&text, spec_format(arena, rule->spec) + strlen(head));
    return buf_text(&text);
}

Strs describe_values(Arena *arena, const VariantRule *rule)
{
    Strs values = {0};
    vec_each (value, &rule->values)
        strs_add(arena, &values, value->value);
    return values;
}

Strs describe_specs(Arena *arena, Specs specs)
{
    Strs texts = {0};
    vec_each (spec, &specs)
        vec_push(arena, &texts, (*spec)->text);
    return texts;
}

static void write_when(JsonWriter *json, const Cond *when)
{
    json_string(json, "when", when ? cond_format(json->buf.arena, when) : NULL);
}

static void write_versions(JsonWriter *json, const Recipe *recipe)
{
    json_begin_list(json, "versions");
    vec_each (rule, &recipe->versions) {
        json_begin_map(json, NULL);
        json_string(json, "version", rule->version.text);
        json_bool(json, "preferred", rule->preferred);
        json_bool(json, "deprecated", rule->deprecated);
        json_string(json, "source", describe_source(json->buf.arena, recipe, rule));
        json_strings(json, "sha256", rule->source.sha256);
        json_end_map(json);
    }
    json_end_list(json);
}

static void write_values(JsonWriter *json, const VariantRule *rule)
{
    json_begin_list(json, "values");
    vec_each (value, &rule->values) {
        json_begin_map(json, NULL);
        json_string(json, "value", value->value);
        write_when(json, value->when);
        json_end_map(json);
    }
    json_end_list(json);
    json_begin_list(json, "groups");
    vec_each (group, &rule->groups)
        json_strings(json, NULL, *group);
    json_end_list(json);
}

static void write_variant(JsonWriter *json, const VariantRule *rule)
{
    static const char *const kinds[] = {
        [VARIANT_BOOL] = "bool", [VARIANT_SINGLE] = "single", [VARIANT_MULTI] = "multi"};
    json_begin_map(json, NULL);
    json_string(json, "name", rule->name);
    json_string(json, "help", rule->help);
    write_when(json, rule->when);
    json_string(json, "kind", kinds[rule->kind]);
    if (rule->default_if)
        json_string(json, "default", rule->default_if->text);
    else if (rule->kind == VARIANT_BOOL)
        json_bool(json, "default", strs_contain(rule->defaults, "true"));
    else if (rule->kind == VARIANT_SINGLE)
        json_string(json, "default", rule->defaults.len ? rule->defaults.items[0] : NULL);
    else
        json_strings(json, "default", rule->defaults);
    write_values(json, rule);
    json_bool(json, "sticky", rule->sticky);
    json_bool(json, "propagate", rule->propagate);
    json_end_map(json);
}

static void write_constraints(JsonWriter *json, const Recipe *recipe)
{
    json_begin_list(json, "conflicts");
    vec_each (rule, &recipe->conflicts) {
        json_begin_map(json, NULL);
        json_string(json, "spec", rule->clash->text);
        write_when(json, rule->clash->parent);
        json_string(json, "message", rule->message);
        json_end_map(json);
    }
    json_end_list(json);
    json_begin_list(json, "requires");
    vec_each (rule, &recipe->requirements) {
        json_begin_map(json, NULL);
        json_strings(json, "specs", describe_specs(json->buf.arena, rule->specs));
        json_string(json, "policy", rule->exactly_one ? "one_of" : "any_of");
        write_when(json, rule->when);
        json_string(json, "message", rule->message);
        json_end_map(json);
    }
    json_end_list(json);
}

static void write_relations(JsonWriter *json, const Recipe *recipe)
{
    Arena *arena = json->buf.arena;
    json_begin_list(json, "depends");
    vec_each (rule, &recipe->depends) {
        json_begin_map(json, NULL);
        json_string(json, "spec", describe_dependency(arena, rule));
        json_strings(json, "types", dep_type_names(arena, rule->types));
        write_when(json, rule->when);
        json_end_map(json);
    }
    json_end_list(json);
    json_begin_list(json, "provides");
    vec_each (rule, &recipe->provides) {
        json_begin_map(json, NULL);
        json_string(json, "spec", rule->spec->text);
        write_when(json, rule->when);
        json_end_map(json);
    }
    json_end_list(json);
    json_begin_list(json, "provides_together");
    vec_each (rule, &recipe->provides_together) {
        json_begin_map(json, NULL);
        json_strings(json, "virtuals", rule->virtuals);
        write_when(json, rule->when);
        json_end_map(json);
    }
    json_end_list(json);
}

void describe_json(JsonWriter *json, const Recipe *recipe)
{
    json_string(json, "name", recipe->name);
    json_string(json, "summary", recipe->summary);
    json_string(json, "homepage", recipe->homepage);
    json_string(json, "license", recipe->license);
    json_string(json, "recipe", recipe->path);
    if (recipe->spack)
        json_string(json, "namespace", recipe->spack->repo);
    if (recipe->bases.len)
        json_strings(json, "extends", recipe->bases);
    json_strings(json, "mixins", recipe->mixins);
    json_strings(json, "tags", recipe->tags);
    json_bool(json, "buildable", !recipe->external_only);
    write_versions(json, recipe);
    json_begin_list(json, "variants");
    vec_each (rule, &recipe->variants)
        write_variant(json, rule);
    json_end_list(json);
    write_relations(json, recipe);
    write_constraints(json, recipe);
}
