#include "concretize/input/check_request.h"

#include "concretize/input/arch.h"
#include "concretize/input/candidates.h"
#include "concretize/input/network.h"
#include "config/toolchains.h"
#include "host/cpu.h"
#include "spec/interconnect.h"

static Spec *copy_spec(Arena *arena, const Spec *spec, Specs *all)
{
    Spec *copy = arena_copy(arena, spec, sizeof *spec);
    vec_push(arena, all, copy);
    copy->edges.items = arena_copy(arena, spec->edges.items, spec->edges.len * sizeof(SpecEdge));
    copy->edges.cap = 0;
    vec_each (edge, &copy->edges)
        edge->spec = copy_spec(arena, edge->spec, all);
    return copy;
}

static const Term *target_term(const Spec *spec)
{
    const Term *term = spec_term(spec, "target");
    return term && term->kind == TERM_FACT ? term : NULL;
}

static bool check_target_names(const Facts *facts, const Term *term, Err *err)
{
    vec_each (value, &term->values) {
        Strs ends = str_split(err->arena, *value, ':');
        vec_each (name, &ends) {
            if (map_get(&facts->targets, *name) || str_eq(*name, facts->target))
                continue;
            err_record(err, ERR_USAGE, (Loc){0}, "unknown target '%s'", *name);
            return err_suggest(err, *name, map_keys(err->arena, &facts->targets));
        }
    }
    return true;
}

/* Takes the machine's own target or its nearest ancestor in the range, or else the one named. */
static bool choose_target(Facts *facts, const Term *term, Err *err)
{
    if (!check_target_names(facts, term, err))
        return false;
    const char *own = facts->target;
    const Target *target = map_get(&facts->targets, own);
    for (size_t i = 0; !facts_hold(facts, "target", term->values); i++) {
        if (target && i < target->ancestors.len) {
            facts->target = target->ancestors.items[i];
            continue;
        }
        facts->target = str_split(err->arena, term->values.items[0], ':').items[0];
        if (str_eq(facts_family(facts, facts->target), facts_family(facts, own)))
            return true;
        err_record(err, ERR_NO_SOLUTION, (Loc){0},
                   "this machine's CPU family is %s, so it cannot build for %s",
                   facts_family(facts, own), facts->target);
        return err_hint(err, "to plan for another machine, set `host: {target: %s}` in config",
                        facts->target);
    }
    return true;
}

/* Says whether `concretizer: targets` lets a preference choose the target. */
static bool may_prefer_target(const Catalog *catalog, const char *name)
{
    const Facts *facts = &catalog->facts;
    const Config *config = catalog->problem->config;
    if (!map_get(&facts->targets, name))
        return facts_run_target(facts, name);
    if (config->targets.are_generic && !str_eq(cpu_generic(&facts->targets, name)->name, name))
        return false;
    return config->targets.may_be_foreign
               ? str_eq(facts_family(facts, name), facts_family(facts, facts->target))
               : facts_run_target(facts, name);
}

static bool set_target(Catalog *catalog, Specs specs, Err *err)
{
    Facts *facts = &catalog->facts;
    vec_each (spec, &specs) {
        const Term *term = target_term(*spec);
        const Recipe *recipe =
            (*spec)->name ? catalog_recipe(catalog, catalog_lookup(catalog, (*spec)->name)) : NULL;
        for (size_t i = 0; term && recipe && i < recipe->variants.len; i++)
            term = str_eq(recipe->variants.items[i].name, "target") ? NULL : term;
        if (term)
            return choose_target(facts, term, err) || spec_blame(*spec, term->offset, err);
    }
    const PackageConfig *all = catalog->all ? catalog->all : &(PackageConfig){0};
    vec_each (entry, &all->require) {
        const Spec *spec = entry->specs.len ? entry->specs.items[0] : NULL;
        const Term *term = spec && !entry->when ? target_term(spec) : NULL;
        if (term)
            return choose_target(facts, term, err) || spec_blame(spec, term->offset, err);
    }
    vec_each (preferred, &all->targets)
        if (may_prefer_target(catalog, *preferred)) {
            facts->target = *preferred;
            return true;
        }
    if (catalog->problem->config->targets.are_generic && map_get(&facts->targets, facts->target))
        facts->target = cpu_generic(&facts->targets, facts->target)->name;
    return true;
}

static Node *find_by_hash(const Map *by_name, const char *prefix)
{
    map_each (entry, by_name)
        vec_each (node, (const Nodes *)entry->value)
            if (str_starts((*node)->hash, prefix))
                return *node;
    return NULL;
}

static bool resolve_hash(Catalog *catalog, Spec *spec, Err *err)
{
    const World *world = &catalog->problem->world;
    Node *install = find_by_hash(&catalog->locked, spec->hash);
    install = install ? install : find_by_hash(&catalog->problem->offered, spec->hash);
    if (!install && !world->by_hash)
        return err_usage(err, "nothing is installed with the hash /%s", spec->hash);
    if (!install && !world->by_hash(world->context, spec->hash, &install, err))
        return false;
    if (spec->name && !str_eq(spec->name, install->name))
        return err_usage(err, "/%s is %s, not %s", spec->hash, node_label(err->arena, install),
                         spec->name);
    spec->name = install->name;
    return candidates_pin(catalog, install);
}

static bool check_versions(Catalog *catalog, PackageInfo *info, const Spec *spec, Err *err)
{
    Strs known = {0};
    const VersionRule *deprecated = NULL;
    Loc ignored;
    const char *unbuildable = catalog_unbuildable(catalog, info, &ignored);
    for (size_t i = 0; !unbuildable && i < info->recipe->versions.len; i++) {
        const VersionRule *rule = &info->recipe->versions.items[i];
        bool allowed = !rule->deprecated || catalog->problem->allow_deprecated;
        if (allowed)
            vec_push(err->arena, &known, rule->version.text);
        if (!range_contains(&spec->versions, rule->version))
            continue;
        if (allowed)
            return true;
        deprecated = deprecated ? deprecated : rule;
    }
    vec_each (candidate, &info->candidates) {
        if (range_contains(&spec->versions, candidate->node->version))
            return true;
        strs_add(err->arena, &known, candidate->node->version.text);
    }
    if (unbuildable && !known.len)
        return true;
    const char *listed = known.len ? strs_join(err->arena, known, ", ") : "none";
    if (deprecated) {
        err_record(err, ERR_NO_SOLUTION, (Loc){0}, "%s@%s is deprecated", spec->name,
                   deprecated->version.text);
        return err_hint(err, "pass --deprecated to use it; the other versions are: %s", listed);
    }
    err_record(err, ERR_NO_SOLUTION, (Loc){0}, "%s has no version %s", spec->name,
               spec->versions.text);
    if (!unbuildable)
        return err_hint(err, "its versions are: %s", listed);
    return err_hint(err,
                    "it cannot be built, since %s, and the only %s available %s %s\n"
                    "declare another in config: packages: {%s: {externals: [{spec: %s@VERSION, "
                    "prefix: DIR}]}}",
                    unbuildable, known.len > 1 ? "versions" : spec->name,
                    known.len > 1 ? "are" : "is", listed, spec->name, spec->name);
}

/* All that the recipe and the candidates know of a package's variants. */
typedef struct {
    Strs names, values;
    const VariantRule *arch_rule;
    bool takes_any_value, is_multi, is_bool;
} Known;

static Known known_of(Arena *arena, const PackageInfo *info, const char *variant)
{
    Known known = {0};
    for (size_t i = 0; info->recipe && i < info->recipe->variants.len; i++) {
        const VariantRule *rule = &info->recipe->variants.items[i];
        strs_add(arena, &known.names, rule->name);
        if (!str_eq(rule->name, variant))
            continue;
        known.arch_rule = rule->architectures ? rule : known.arch_rule;
        known.is_multi |= rule->kind == VARIANT_MULTI;
        known.is_bool |= rule->kind == VARIANT_BOOL;
        known.takes_any_value |= rule->kind != VARIANT_BOOL && !rule->values.len;
        vec_each (listed, &rule->values)
            strs_add(arena, &known.values, listed->value);
    }
    if (known.is_bool) {
        strs_add(arena, &known.values, "true");
        strs_add(arena, &known.values, "false");
    }
    vec_each (candidate, &info->candidates)
        vec_each (had, &candidate->node->variants) {
            strs_add(arena, &known.names, had->name);
            if (!str_eq(had->name, variant))
                continue;
            known.is_multi |= had->kind == VARIANT_MULTI;
            vec_each (value, &had->values)
                strs_add(arena, &known.values, *value);
        }
    return known;
}

static bool check_fact(const Catalog *catalog, const Term *term, Err *err)
{
    const Facts *facts = &catalog->facts;
    bool is_os = str_eq(term->name, "os");
    if (str_eq(term->name, "target"))
        return check_target_names(facts, term, err);
    if ((!is_os && !str_eq(term->name, "platform")) || facts_hold(facts, term->name, term->values))
        return true;
    err_record(err, ERR_NO_SOLUTION, (Loc){0}, "this machine has %s=%s, not %s", term->name,
               is_os ? facts->os : facts->platform, strs_join(err->arena, term->values, ","));
    return is_os && err_hint(err, "to plan for another machine, set `host: {os: %s}` in config",
                             term->values.items[0]);
}

static bool follows_percent(const Spec *spec)
{
    return spec->text && spec->offset > 0 && spec->text[spec->offset - 1] == '%';
}

static bool check_term(Catalog *catalog, const PackageInfo *info, const Spec *spec,
                       const Term *term, Err *err)
{
    Known known = known_of(err->arena, info, term->name);
    if (str_eq(term->name, INTERCONNECT) && !recipe_hides_interconnect(info->recipe))
        return network_check_term(catalog, term, err);
    if (!strs_contain(known.names, term->name)) {
        if (term->kind == TERM_FACT)
            return check_fact(catalog, term, err);
        if (term->kind == TERM_FLAGS || term->propagate || !info->recipe)
            return true;
        err_record(err, ERR_USAGE, (Loc){0}, "%s has no variant '%s'", info->name, term->name);
        /* Before 1.0, Spack gave such a variant to the package. */
        if (follows_percent(spec) && !str_nearest(term->name, known.names))
            return err_hint(
                err, "a variant after %%%s applies to the compiler, so put the compiler last",
                info->name);
        return err_suggest(err, term->name, known.names);
    }
    if (!known.is_multi && term->values.len > 1)
        return err_usage(err, "the variant '%s' of %s takes one value", term->name, info->name);
    vec_each (value, &term->values) {
        if (known.arch_rule && !arch_check_value(catalog, known.arch_rule, *value, err))
            return false;
        if (known.arch_rule || known.takes_any_value || !info->recipe ||
            strs_contain(known.values, *value))
            continue;
        if (term_is_bool(term))
            err_record(err, ERR_USAGE, (Loc){0},
                       "the variant '%s' of %s takes a value, as %s=VALUE", term->name, info->name,
                       term->name);
        else
            err_record(err, ERR_USAGE, (Loc){0}, "the variant '%s' of %s has no value '%s'",
                       term->name, info->name, *value);
        return known.is_bool ? err_hint(err, "write +%s or ~%s", term->name, term->name)
                             : err_suggest(err, *value, known.values);
    }
    return true;
}

static bool check_virtuals(Catalog *catalog, const Spec *spec, Err *err)
{
    vec_each (edge, &spec->edges)
        vec_each (name, &edge->virtuals) {
            PackageInfos providers = catalog_providers(catalog, catalog_lookup(catalog, *name));
            Strs names = {0};
            vec_each (provider, &providers)
                vec_push(err->arena, &names, (*provider)->name);
            if (strs_contain(names, edge->spec->name) || catalog->failed)
                continue;
            if (names.len)
                err_record(err, ERR_USAGE, (Loc){0}, "%s does not provide %s", edge->spec->name,
                           *name);
            else
                err_record(err, ERR_USAGE, (Loc){0}, "'%s' is not a virtual package", *name);
            err_suggest(err, edge->spec->name, names);
            return spec_blame(edge->spec, edge->spec->offset, err);
        }
    return true;
}

static bool check_parts(Catalog *catalog, PackageInfo *info, const Spec *spec, Err *err)
{
    vec_each (term, &spec->terms)
        if (!check_term(catalog, info, spec, term, err))
            return spec_blame(spec, term->offset, err);
    if (spec->versions.intervals.len && !check_versions(catalog, info, spec, err))
        return spec_blame(spec, spec->versions_offset, err);
    return true;
}

static bool check_spec(Catalog *catalog, const Spec *spec, Err *err)
{
    PackageInfo *info = catalog_lookup(catalog, spec->name);
    if (catalog_providers(catalog, info).len)
        return true;
    /* Candidates only add to what may be asked for, and there may be many to read. */
    Err ignored = err_new(err->arena);
    Loc place;
    if (!catalog_unbuildable(catalog, info, &place) && check_parts(catalog, info, spec, &ignored))
        return true;
    const Recipe *unknown;
    if (!candidates_of(catalog, info).len && !info->recipe && !catalog->failed &&
        !repos_get(catalog->problem->repos, spec->name, &unknown, err))
        return spec_blame(spec, spec->offset, err);
    return !catalog->failed && check_parts(catalog, info, spec, err);
}

/* "git.main" is a valid version, so the parser cannot refuse it. */
static bool check_ref_is_complete(Catalog *catalog, const Spec *spec, Err *err)
{
    const char *text = spec->versions.text;
    if (!text || !str_starts(text, "git.") || strchr(text, '='))
        return true;
    const Recipe *recipe = catalog_recipe(catalog, catalog_lookup(catalog, spec->name));
    if (!recipe || recipe_has_version_in(recipe, &spec->versions))
        return true;
    err_record(err, ERR_USAGE, (Loc){0}, "@%s does not say which version the ref counts as", text);
    err_record_hint(err, "write @%s=VERSION, as in @%s=%s", text, text,
                    recipe->versions.len ? recipe->versions.items[0].version.text : "1.0");
    return spec_blame(spec, spec->versions_offset, err);
}

static bool check_unlisted(Catalog *catalog, Specs specs, Err *err)
{
    const Config *config = catalog->problem->config;
    vec_each (spec, &specs)
        if (!check_ref_is_complete(catalog, *spec, err))
            return false;
    for (size_t i = 0; config->has_develop && i < config->packages.entries.len; i++) {
        const PackageConfig *package = config->packages.entries.items[i].value;
        const Recipe *recipe;
        if (package->develop && !repos_get(catalog->problem->repos, package->name, &recipe, err)) {
            err->loc = err->loc.file ? err->loc : package->develop->loc;
            return false;
        }
    }
    return true;
}

bool check_request_all(Catalog *catalog, Specs requests, Specs *out, Err *err)
{
    Specs all = {0};
    *out = (Specs){0};
    vec_each (request, &requests) {
        Spec *expanded = *request;
        if (!toolchains_expand(catalog->arena, catalog->problem->config, &expanded, err))
            return false;
        vec_push(catalog->arena, out, copy_spec(catalog->arena, expanded, &all));
    }
    if (!set_target(catalog, all, err) || !candidates_lock(catalog))
        return false;
    vec_each (spec, &all) {
        if ((*spec)->hash && !resolve_hash(catalog, *spec, err))
            return spec_blame(*spec, (*spec)->offset, err);
        if (!(*spec)->name) {
            err_record(err, ERR_USAGE, (Loc){0}, "a spec has to start with a package name");
            return spec_blame(*spec, (*spec)->offset, err);
        }
    }
    if (!check_unlisted(catalog, all, err) || !network_choose(catalog, all, err))
        return false;
    vec_each (spec, &all)
        if (!check_spec(catalog, *spec, err))
            return false;
    vec_each (spec, &all)
        if (!check_virtuals(catalog, *spec, err))
            return false;
    return !catalog->failed;
}

bool check_request_propagated(Catalog *catalog, Specs requests, const Graph *graph, Err *err)
{
    Specs all = {0};
    vec_each (request, &requests)
        copy_spec(catalog->arena, *request, &all);
    vec_each (spec, &all)
        vec_each (term, &(*spec)->terms) {
            if (!term->propagate || term->kind != TERM_VARIANT)
                continue;
            Strs names = {0};
            Nodes nodes = graph_nodes(catalog->arena, graph);
            vec_each (node, &nodes) {
                Known known = known_of(err->arena, catalog_lookup(catalog, (*node)->name), "");
                vec_extend(err->arena, &names, &known.names);
            }
            strs_sort_unique(&names);
            if (strs_contain(names, term->name))
                continue;
            err_record(err, ERR_USAGE, (Loc){0}, "no package in the graph has a variant '%s'",
                       term->name);
            err_suggest(err, term->name, names);
            return spec_blame(*spec, term->offset, err);
        }
    return true;
}

static bool check_setting(Catalog *catalog, const PackageInfo *info, const Spec *spec,
                          const Term *term, Err *err)
{
    return known_of(err->arena, info, term->name).arch_rule ||
           check_term(catalog, info, spec, term, err);
}

bool check_request_settings(Catalog *catalog, const PackageInfo *info, const Spec *spec, Err *err)
{
    vec_each (term, &spec->terms)
        if (term->kind == TERM_VARIANT && !check_setting(catalog, info, spec, term, err))
            return false;
    return true;
}

/* Returns the packages that config names for a virtual. */
static Strs wanted_providers(const Catalog *catalog, const PackageInfo *virtual_info)
{
    const PackageConfig *own = virtual_info->config;
    const Specs *listed =
        catalog->all ? map_get(&catalog->all->providers, virtual_info->name) : NULL;
    Specs specs = {0};
    if (listed)
        vec_extend(catalog->arena, &specs, listed);
    if (own) {
        vec_each (entry, &own->require)
            vec_extend(catalog->arena, &specs, &entry->specs);
        vec_each (entry, &own->prefer)
            vec_extend(catalog->arena, &specs, &entry->specs);
    }
    Strs names = {0};
    vec_each (spec, &specs)
        if ((*spec)->name)
            strs_add(catalog->arena, &names, (*spec)->name);
    return names;
}

static const External *declared_external(const Config *config, const char *name)
{
    const PackageConfig *own = config_package(config, name);
    if (own && own->externals.len)
        return own->externals.items;
    vec_each (external, &config->externals_by_module)
        if (str_eq(external->spec->name, name))
            return external;
    return NULL;
}

void check_request_warn_providers(Catalog *catalog)
{
    map_each (entry, &catalog->packages) {
        const PackageInfo *info = entry->value;
        Strs names = info->providers.len ? wanted_providers(catalog, info) : (Strs){0};
        vec_each (name, &names) {
            const External *external = declared_external(catalog->problem->config, *name);
            if (external && !virtual_is_language(info->name) &&
                !repos_locate(catalog->problem->repos, *name))
                warning(catalog->problem->notices,
                        "%s: %s is not used for %s, since it has no recipe; write one with "
                        "`buildable: false` and `provides: [%s]`",
                        loc_text(catalog->arena, external->loc), *name, info->name, info->name);
        }
    }
}

void check_request_warn_preferences(Catalog *catalog, const Graph *graph)
{
    Arena *arena = catalog->arena;
    Nodes nodes = graph_nodes(arena, graph);
    vec_each (node, &nodes) {
        const PackageInfo *info = catalog_lookup(catalog, (*node)->name);
        const Spec *preferred = info->config ? info->config->variants : NULL;
        if (!preferred || (*node)->hash || (*node)->external)
            continue;
        vec_each (term, &preferred->terms) {
            Err fault = err_new(arena);
            if (!check_setting(catalog, info, preferred, term, &fault))
                warning(catalog->problem->notices, "%s: %s, so that preference is ignored%s%s",
                        loc_text(arena, (Loc){preferred->loc.file, preferred->loc.line, 0}),
                        fault.message, fault.hint ? "; " : "", fault.hint ? fault.hint : "");
        }
    }
}
