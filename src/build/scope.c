#include "build/scope.h"

#include "base/file.h"
#include "base/path.h"
#include "build/system_compiler.h"
#include "build/toolchain.h"

#include <ctype.h>

bool scope_open(Arena *arena, const BuildSite *site, const Node *node, Scope *out, Err *err)
{
    *out = (Scope){.arena = arena, .site = site, .node = node};
    if (!repos_find_for(site->repos, node, &out->recipe, err) ||
        (out->recipe &&
         !repos_select(site->repos, out->recipe, node, host_facts(site->host), &out->rules, err)))
        return false;
    out->rules.system_compiler = system_compiler_for(site->layout, node);
    return true;
}

Nodes scope_visible_nodes(const Scope *scope)
{
    Nodes all = node_closure(scope->arena, scope->node, DEP_ANY, DEP_RUNTIME), sorted = {0};
    for (int rank = 0; rank < 3; rank++)
        vec_each (node, &all)
            if (rank == (!(*node)->external                               ? 0
                         : dir_is_system(scope->arena, (*node)->external) ? 2
                                                                          : 1))
                vec_push(scope->arena, &sorted, *node);
    return sorted;
}

/* Lists become CMake lists. */
static bool add_cmake_args(const Scope *scope, Strs *out, Err *err)
{
    Arena *arena = scope->arena;
    vec_each (define, &scope->rules.cmake_define) {
        Strs values = {0};
        vec_each (template, &define->values)
            if (!scope_expand(scope, *template, ";", &values, err))
                return false;
        if (values.len)
            vec_push(arena, out,
                     str_fmt(arena, "-D%s=%s", define->name, strs_join(arena, values, ";")));
    }
    vec_each (option, &scope->rules.cmake_option)
        vec_push(arena, out, str_fmt(arena, "-D%s=%s", option->name, option->on ? "ON" : "OFF"));
    return true;
}

/* A switch is --ON-name or --OFF-name, and a value --ON-name=VALUE. */
static bool add_autotools_args(const Scope *scope, const Settings *settings, const char *on,
                               const char *off, Strs *out, Err *err)
{
    Arena *arena = scope->arena;
    vec_each (setting, settings) {
        Strs values = {0};
        if (!scope_expand_all(scope, &setting->values, &values, err))
            return false;
        if (setting->test)
            vec_push(arena, out, str_fmt(arena, "--%s-%s", setting->on ? on : off, setting->name));
        else if (values.len)
            vec_push(
                arena, out,
                str_fmt(arena, "--%s-%s=%s", on, setting->name, strs_join(arena, values, ",")));
    }
    return true;
}

/* The GPU mixins have settings for every build system, so use only those of the package's own. */
static bool assemble_args(const Scope *scope, Strs *out, Err *err)
{
    Strs system = {0};
    if (!scope_property(scope, "build_system", &system, err) ||
        (strs_contain(system, "cmake") && !add_cmake_args(scope, out, err)))
        return false;
    const BuildRules *rules = &scope->rules;
    if (strs_contain(system, "autotools") &&
        !(add_autotools_args(scope, &rules->autotools_enable, "enable", "disable", out, err) &&
          add_autotools_args(scope, &rules->autotools_with, "with", "without", out, err)))
        return false;
    return scope_expand_all(scope, &rules->args, out, err);
}

static Strs prefix_path(const Scope *scope)
{
    Strs prefixes = {0};
    Nodes nodes = scope_visible_nodes(scope);
    vec_each (node, &nodes) {
        const char *prefix =
            (*node)->external ? (*node)->external : store_build_prefix(scope->site->store, *node);
        if (!dir_is_system(scope->arena, prefix))
            strs_add(scope->arena, &prefixes, prefix);
    }
    return prefixes;
}

static const char *simple_value(const Scope *scope, const char *name)
{
    const Node *node = scope->node;
    const Store *store = scope->site->store;
    if (str_eq(name, "prefix"))
        return node->external       ? node->external
               : scope->at_run_time ? store_prefix(store, node)
                                    : store_build_prefix(store, node);
    if (str_eq(name, "version"))
        return node->version.text;
    if (str_eq(name, "name"))
        return node->name;
    if (str_eq(name, "target"))
        return node->target ? node->target : host_facts(scope->site->host)->target;
    if (str_eq(name, "jobs"))
        return str_fmt(scope->arena, "%ld", scope->site->jobs);
    if (scope->plan && str_eq(name, "source"))
        return scope->plan->source_dir;
    return scope->plan && str_eq(name, "build") ? scope->plan->build_dir : NULL;
}

bool scope_has_property(const Scope *scope, const char *name)
{
    return map_get(&scope->node->attributes, name) || settings_find(&scope->rules.vars, name);
}

bool scope_property(const Scope *scope, const char *name, Strs *out, Err *err)
{
    const char *attribute = map_get(&scope->node->attributes, name);
    const Setting *var = settings_find(&scope->rules.vars, name);
    if (attribute)
        vec_push(scope->arena, out, attribute);
    return attribute || !var || scope_expand_all(scope, &var->values, out, err);
}

static bool recipe_has_variant(const Recipe *recipe, const char *name)
{
    if (recipe)
        vec_each (rule, &recipe->variants)
            if (str_eq(rule->name, name))
                return true;
    return false;
}

static bool recipe_names_value(const Recipe *recipe, const char *variant, const char *text)
{
    for (size_t i = 0; recipe && i < recipe->variants.len; i++) {
        const VariantRule *rule = &recipe->variants.items[i];
        if (!str_eq(rule->name, variant))
            continue;
        vec_each (value, &rule->values)
            if (str_eq(value->value, text))
                return true;
        if (strs_contain(rule->defaults, text))
            return true;
    }
    return false;
}

/* Whether a value is safe as an argument. It may come from a lockfile, and make and configure pass
 * their arguments to a shell. */
static bool is_plain_value(const char *text)
{
    for (const char *c = text; *c; c++)
        if (!isalnum((unsigned char)*c) && isascii((unsigned char)*c) && !strchr("_-+.,:/=@", *c))
            return false;
    return *text != '-' || isdigit((unsigned char)text[1]);
}

/* `none` and `auto` leave the choice to the package, so they are the empty list. */
static bool add_variant_values(const Scope *scope, const Variant *variant, Strs *out, Err *err)
{
    vec_each (value, &variant->values) {
        if (!is_plain_value(*value) && !recipe_names_value(scope->recipe, variant->name, *value)) {
            err_record(err, ERR_USAGE, (Loc){0},
                       "'%s', the value of %s's variant %s, could be taken for an option or for "
                       "shell code",
                       *value, scope->node->name, variant->name);
            return err_hint(
                err, "use letters, digits and _ - + . , : / = @, or list the value in the recipe");
        }
        if (variant->kind != VARIANT_MULTI || !(str_eq(*value, "none") || str_eq(*value, "auto")))
            vec_push(scope->arena, out, *value);
    }
    return true;
}

static bool recipe_has_var(const Recipe *recipe, const char *name)
{
    if (recipe)
        vec_each (block, &recipe->blocks)
            if (settings_find(&block->rules->vars, name))
                return true;
    return false;
}

static bool own_value(const Scope *scope, const char *name, Strs *out, Err *err)
{
    const char *simple = simple_value(scope, name);
    const Variant *variant = node_variant(scope->node, name);
    const Variant *flags = variants_find(&scope->node->flags, name);
    if (simple)
        vec_push(scope->arena, out, simple);
    else if (scope_has_property(scope, name))
        return scope_property(scope, name, out, err);
    else if (variant)
        return add_variant_values(scope, variant, out, err);
    else if (flags)
        vec_extend(scope->arena, out, &flags->values);
    else if (str_eq(name, "args"))
        return assemble_args(scope, out, err);
    else if (str_eq(name, "prefix_path"))
        *out = prefix_path(scope);
    else if (scope->plan && str_eq(name, "rpaths"))
        *out = scope->plan->rpaths;
    /* A variant or var whose condition does not hold is the empty list, and so are unset flags. */
    else if (!recipe_has_variant(scope->recipe, name) && !recipe_has_var(scope->recipe, name) &&
             !str_ends(name, "flags"))
        return err_usage(err, "%s has no variant, var or attribute '%s'", scope->node->name, name);
    return true;
}

static bool look_up(void *context, const char *dependency, const char *name, Strs *out, Err *err)
{
    const Scope *scope = context;
    if (!dependency)
        return own_value(scope, name, out, err);
    const Node *node = node_dependency(scope->arena, scope->node, dependency);
    if (!node) {
        err_record(err, ERR_USAGE, (Loc){0}, "${^%s.%s} is used, but %s does not depend on %s here",
                   dependency, name, scope->node->name, dependency);
        return err_hint(err, "add the dependency, or move this under the condition that has it");
    }
    Scope other;
    if (!scope_open(scope->arena, scope->site, node, &other, err))
        return false;
    other.at_run_time = scope->at_run_time;
    other.expansion = scope->expansion;
    const Language *language = language_for(dependency);
    if (language && (str_eq(name, "compiler") || (str_eq(name, "wrapper") && !scope->plan)))
        return scope_property(&other, language->property, out, err);
    if (language && str_eq(name, "wrapper")) {
        vec_push(
            scope->arena, out,
            path_join(scope->arena, scope->plan->wrapper_dir, language_wrapper(language, node)));
        return true;
    }
    return own_value(&other, name, out, err);
}

bool scope_expand(const Scope *scope, Template template, const char *separator, Strs *out, Err *err)
{
    enum { MOST_EXPANSIONS = 10000, MOST_MIB = 16 };
    Expansion fresh = {0};
    Scope inner = *scope;
    inner.expansion = scope->expansion ? scope->expansion : &fresh;
    if (++inner.depth > DEEPEST_VARS)
        return err_at(err, template.loc, "vars are nested deeper than the limit of %d",
                      DEEPEST_VARS);
    size_t before = out->len;
    if (!template_expand(scope->arena, template, &(TemplateScope){look_up, &inner}, separator, out,
                         err))
        return false;
    for (size_t i = before; i < out->len; i++)
        inner.expansion->bytes += strlen(out->items[i]) + 1;
    return (++inner.expansion->count <= MOST_EXPANSIONS &&
            inner.expansion->bytes >> 20 < MOST_MIB) ||
           err_at(err, template.loc, "vars expand to more than the limit of %d values or %d MiB",
                  MOST_EXPANSIONS, MOST_MIB);
}

bool scope_expand_all(const Scope *scope, const Templates *templates, Strs *out, Err *err)
{
    vec_each (template, templates)
        if (!scope_expand(scope, *template, ",", out, err))
            return false;
    return true;
}

bool scope_expand_one(const Scope *scope, Template template, const char **out, Err *err)
{
    Strs values = {0};
    if (template.text && !scope_expand(scope, template, ",", &values, err))
        return false;
    *out = values.len ? strs_join(scope->arena, values, ",") : NULL;
    return true;
}

bool scope_directories(const Scope *scope, const char *prefix, const char *property, Strs usual,
                       Strs *out, Err *err)
{
    Arena *arena = scope->arena;
    Strs stated = {0};
    *out = (Strs){0};
    if (!scope_property(scope, property, &stated, err))
        return false;
    Strs names = scope_has_property(scope, property)
                     ? str_split(arena, strs_join(arena, stated, ":"), ':')
                     : usual;
    vec_each (name, &names)
        vec_push(arena, out, **name == '/' ? *name : path_join(arena, prefix, *name));
    return true;
}
