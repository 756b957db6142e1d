#include "concretize/input/network.h"

#include "spec/interconnect.h"

typedef struct {
    Catalog *catalog;
    const char *name; /* NULL until something chooses */
    const char *who;  /* chose it, as the start of a sentence */
    Err *err;
} Choice;

static bool choose(Choice *choice, const char *name, const char *who)
{
    if (!choice->name) {
        choice->name = name;
        choice->who = who;
    }
    if (str_eq(choice->name, name))
        return true;
    err_record(choice->err, ERR_NO_SOLUTION, (Loc){0},
               "a graph has one interconnect, but %s %s and %s %s", choice->who, choice->name, who,
               name);
    return err_hint(choice->err, "name one of them, or install each stack by itself");
}

static bool choose_from(Choice *choice, const Spec *spec, const char *who)
{
    const Term *term = spec ? spec_term(spec, INTERCONNECT) : NULL;
    return !term ||
           (interconnect_check(term, choice->err) && choose(choice, term->values.items[0], who)) ||
           spec_blame(spec, term->offset, choice->err);
}

static bool choose_from_requests(Choice *choice, Specs specs)
{
    Catalog *catalog = choice->catalog;
    vec_each (at, &specs) {
        const Spec *spec = *at;
        if (spec_term(spec, INTERCONNECT) &&
            !recipe_hides_interconnect(
                catalog_recipe(catalog, catalog_lookup(catalog, spec->name))) &&
            !choose_from(choice, spec, str_fmt(catalog->arena, "%s asks for", spec->name)))
            return false;
    }
    return true;
}

static bool choose_from_requirements(Choice *choice)
{
    const PackageConfig *all = choice->catalog->all;
    for (size_t i = 0; all && i < all->require.len; i++) {
        const Requirement *entry = &all->require.items[i];
        if (!entry->when && entry->specs.len == 1 &&
            !choose_from(choice, entry->specs.items[0], "config requires"))
            return false;
    }
    return true;
}

static bool choose_from_pins(Choice *choice)
{
    Arena *arena = choice->catalog->arena;
    map_each (entry, &choice->catalog->pins)
        vec_each (pin, (const Nodes *)entry->value) {
            const char *name = interconnect_of_node(*pin);
            if (name &&
                !choose(choice, name, str_fmt(arena, "%s was built for", node_label(arena, *pin))))
                return false;
        }
    return true;
}

/* A pinned install that records no network was made for Ethernet. If it cannot use this network,
 * neither could what is built on it. */
static bool check_pins(Catalog *catalog, Err *err)
{
    const Facts *facts = &catalog->facts;
    if (!facts->interconnect)
        return true;
    map_each (entry, &catalog->pins)
        vec_each (pin, (const Nodes *)entry->value) {
            const Recipe *recipe;
            if (!repos_find_for(catalog->problem->repos, *pin, &recipe, err))
                return false;
            const char *objection =
                recipe_interconnect_objection(catalog->arena, recipe, *pin, facts);
            if (!objection || (*pin)->external || interconnect_of_node(*pin))
                continue;
            err_record(err, ERR_NO_SOLUTION, (Loc){0}, "%s was not built for %s: %s",
                       node_label(catalog->arena, *pin), facts->interconnect, objection);
            return err_hint(err, "ask for interconnect=ethernet to keep it; or else leave out its "
                                 "hash, or run 'hpcpkg concretize --force' in an environment");
        }
    return true;
}

static bool roots_are_pinned(const Catalog *catalog)
{
    vec_each (request, &catalog->problem->requests)
        if (!(*request)->hash)
            return false;
    return true;
}

/* The preference is checked even where it loses, so that a mistyped name does not lie in wait. */
bool network_choose(Catalog *catalog, Specs specs, Err *err)
{
    Choice binding = {.catalog = catalog, .err = err}, preferred = binding;
    if (!choose_from_requests(&binding, specs) || !choose_from_requirements(&binding) ||
        !choose_from_pins(&binding) ||
        !choose_from(&preferred, catalog->all ? catalog->all->variants : NULL, "config prefers"))
        return false;
    const Precedents *precedents = catalog->problem->precedents;
    if (precedents && precedents->interconnect)
        preferred.name = precedents->interconnect;
    const char *name = binding.name     ? binding.name
                       : preferred.name ? preferred.name
                                        : interconnect_of_host(&catalog->facts);
    catalog->facts.interconnect = str_eq(name, ETHERNET) ? NULL : name;
    catalog->judge = (InterconnectJudge){
        .arena = catalog->arena, .repos = catalog->problem->repos, .facts = &catalog->facts};
    if ((binding.name || !roots_are_pinned(catalog)) && !check_pins(catalog, err))
        return false;
    /* Some recipes were read before the network was known. */
    for (size_t i = 0; i < catalog->packages.entries.len; i++)
        catalog_add_plugins(catalog, catalog->packages.entries.items[i].value);
    return !catalog->failed;
}

bool network_check_term(const Catalog *catalog, const Term *term, Err *err)
{
    if (facts_hold(&catalog->facts, INTERCONNECT, term->values))
        return true;
    err_record(err, ERR_USAGE, (Loc){0}, "the interconnect is one for the whole graph");
    return err_hint(err, "set it on the root, or under `packages: all: variants`");
}

bool network_suits(Catalog *catalog, const Node *install)
{
    bool suits = false;
    catalog->failed =
        catalog->failed || !interconnect_judge(&catalog->judge, install, &suits, catalog->err);
    return suits;
}
