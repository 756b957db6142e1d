#include "spec/distinguish.h"

#include "spec/gpu_arch.h"
#include "spec/interconnect.h"

/* One of the builds that are compared, and what has been said of it so far. */
typedef struct {
    const Node *node;
    const char *reading; /* the same for builds that cannot be told apart yet */
    Spec spec;
    Strs notes;
} Build;

typedef struct {
    Arena *arena;
    VEC(Build *) builds;
} Group;

/* A package in one build's graph. A row has a Cell for each build of the group, with the packages
 * that correspond to each other. */
typedef struct Cell {
    const Node *node; /* NULL if this build has no such package */
    Build *build;
    const Edge *edge;          /* that leads here; NULL for the build itself */
    const struct Cell *parent; /* NULL for the build itself, or if the path does not matter */
} Cell;

/* A property of a package. */
typedef struct {
    enum {
        IDENTITY,
        VARIANT,
        FLAGS,
        TARGET,
        OS,
        GLIBC,
        PLATFORM,
        ORIGIN,
        SPLICE,
        SOURCE,
        RULES,
        USE
    } kind;
    const char *name; /* of a variant or a set of flags */
} Trait;

static const char *const LABELS[] = {
    [TARGET] = "target",     [OS] = "os",         [GLIBC] = "glibc",
    [PLATFORM] = "platform", [ORIGIN] = "origin", [SOURCE] = "source",
    [RULES] = "build rules", [USE] = "used for",  [SPLICE] = "spliced from"};

static const Variant *variant_of(const Node *node, Trait trait)
{
    const Variant *variant =
        variants_find(trait.kind == FLAGS ? &node->flags : &node->variants, trait.name);
    return variant && variant->values.len ? variant : NULL;
}

/* The start of the digest in "sha256:HEX" and the like. */
static const char *short_digest(Arena *arena, const char *digest)
{
    const char *colon = digest ? strchr(digest, ':') : NULL;
    return digest ? str_fmt(arena, "%.*s", SHORT_HASH_LENGTH, colon ? colon + 1 : digest) : "none";
}

static const char *use_of(Arena *arena, const Edge *edge)
{
    Strs uses = dep_type_names(arena, edge->types);
    vec_extend(arena, &uses, &edge->virtuals);
    return strs_join(arena, uses, ",");
}

/* Returns NULL if the package is absent or lacks the trait. */
static const char *value_of(Arena *arena, const Cell *cell, Trait trait)
{
    const Node *node = cell->node;
    if (!node)
        return NULL;
    const Variant *variant = trait.name ? variant_of(node, trait) : NULL;
    switch (trait.kind) {
    case IDENTITY:
        return str_fmt(arena, "%s@%s", node->name, version_format(arena, node->version));
    case VARIANT:
    case FLAGS:
        return variant ? strs_join(arena, variant->values, ",") : NULL;
    case TARGET:
        return node->target;
    case OS:
        return node->os;
    case GLIBC:
        return node->glibc;
    case PLATFORM:
        return node->platform;
    case ORIGIN:
        return node->external ? "external" : "built";
    case SPLICE:
        return node->build_spec ? short_digest(arena, node->build_spec->hash) : NULL;
    case SOURCE:
        return short_digest(arena, node->source);
    case RULES:
        return short_digest(arena, node->rules);
    case USE:
        return cell->edge ? use_of(arena, cell->edge) : NULL;
    }
    return NULL;
}

static bool is_build_tool(const Cell *cell)
{
    return cell->edge && !(cell->edge->types & DEP_RUNTIME);
}

/* Returns the part of a build's spec that is about this package, and adds it if it is missing. A
 * build tool is a `%` of the package that used it, unless that is a tool too. */
static Spec *spec_of(Arena *arena, const Cell *cell)
{
    if (cell->node == cell->build->node)
        return &cell->build->spec;
    bool is_direct = is_build_tool(cell) && !is_build_tool(cell->parent);
    Spec *parent = is_direct ? spec_of(arena, cell->parent) : &cell->build->spec;
    const char *version = version_format(arena, cell->node->version);
    vec_each (edge, &parent->edges)
        if (edge->direct == is_direct && str_eq(edge->spec->name, cell->node->name) &&
            str_eq(edge->spec->versions.text, version))
            return edge->spec;
    Spec *spec = arena_make(arena, Spec);
    spec->name = cell->node->name;
    spec->versions.text = version;
    vec_push(arena, &parent->edges, (SpecEdge){.spec = spec, .direct = is_direct});
    return spec;
}

static void add_term(Arena *arena, Spec *spec, TermKind kind, const char *name, Strs values)
{
    if (!spec_term(spec, name))
        vec_push(arena, &spec->terms, (Term){.kind = kind, .name = name, .values = values});
}

static void add_fact(Arena *arena, Spec *spec, const char *name, const char *value)
{
    Strs values = {0};
    vec_push(arena, &values, value);
    add_term(arena, spec, TERM_FACT, name, values);
}

/* Adds a trait that the package has to its build's description. */
static void say(Arena *arena, const Cell *cell, Trait trait, const char *value)
{
    if (trait.kind >= ORIGIN) {
        bool is_own = cell->node == cell->build->node;
        strs_add(arena, &cell->build->notes,
                 str_fmt(arena, "%s%s%s %s", is_own ? "" : cell->node->name, is_own ? "" : ": ",
                         LABELS[trait.kind], value));
        return;
    }
    Spec *spec = spec_of(arena, cell);
    if (trait.name)
        add_term(arena, spec, trait.kind == FLAGS ? TERM_FLAGS : TERM_VARIANT, trait.name,
                 variant_of(cell->node, trait)->values);
    else if (trait.kind != IDENTITY)
        add_fact(arena, spec, LABELS[trait.kind], value);
}

/* Whether two builds that read the same have different values. There is a value for each build. */
static bool separates(const Group *group, const char **values)
{
    Arena *scratch = arena_new();
    Map seen = {0};
    bool found = false;
    for (size_t i = 0; i < group->builds.len && !found; i++) {
        const char *reading = group->builds.items[i]->reading;
        const MapEntry *earlier = map_find(&seen, reading);
        found = earlier && !str_eq(earlier->value, values[i]);
        map_put(scratch, &seen, reading, values[i]);
    }
    arena_free(scratch);
    return found;
}

/* Whether the builds that have a value disagree on it. */
static bool varies(const Group *group, const char **values)
{
    const char *first = NULL;
    for (size_t i = 0; i < group->builds.len; i++) {
        first = first ? first : values[i];
        if (values[i] && !str_eq(values[i], first))
            return true;
    }
    return false;
}

typedef enum { IF_NEEDED, IF_DIFFERENT, ALWAYS } When;

/* A trait is needed if it tells two builds apart that would otherwise read the same. */
static void show(Group *group, const Cell *row, Trait trait, When when)
{
    Arena *arena = group->arena;
    const char **values = arena_array(arena, group->builds.len, sizeof *values);
    for (size_t i = 0; i < group->builds.len; i++)
        values[i] = value_of(arena, &row[i], trait);
    bool is_needed = group->builds.len > 1 && separates(group, values);
    if (!is_needed && when != ALWAYS && !(when == IF_DIFFERENT && varies(group, values)))
        return;
    for (size_t i = 0; i < group->builds.len; i++) {
        Build *build = row[i].build;
        if (values[i])
            say(arena, &row[i], trait, values[i]);
        if (is_needed)
            build->reading = str_fmt(arena, "%s\n%s", build->reading, values[i] ? values[i] : "");
    }
}

static When when_shown(unsigned shown, unsigned bits, When otherwise)
{
    return shown & bits ? ALWAYS : otherwise;
}

static Strs variant_names(const Group *group, const Cell *row, bool of_flags)
{
    Strs names = {0};
    for (size_t i = 0; i < group->builds.len; i++)
        if (row[i].node)
            vec_each (variant, of_flags ? &row[i].node->flags : &row[i].node->variants)
                strs_add(group->arena, &names, variant->name);
    strs_sort_unique(&names);
    return names;
}

static void show_variants(Group *group, const Cell *row, unsigned shown, When otherwise)
{
    Strs variants = variant_names(group, row, false), flags = variant_names(group, row, true);
    vec_each (name, &variants) {
        unsigned bits = SHOW_VARIANTS | (gpu_variant_kind(*name) != GPU_NONE ? SHOW_GPUS : 0);
        show(group, row, (Trait){VARIANT, *name}, when_shown(shown, bits, otherwise));
    }
    vec_each (name, &flags)
        show(group, row, (Trait){FLAGS, *name}, when_shown(shown, SHOW_FLAGS, otherwise));
}

static Cell *new_row(const Group *group)
{
    Cell *row = arena_array(group->arena, group->builds.len, sizeof *row);
    for (size_t i = 0; i < group->builds.len; i++)
        row[i].build = group->builds.items[i];
    return row;
}

/* The row of each build's compiler for a language. */
static Cell *compiler_row(const Group *group, const Cell *roots, const char *language)
{
    Cell *row = new_row(group);
    for (size_t i = 0; i < group->builds.len; i++)
        vec_each (edge, &roots[i].node->edges)
            if (strs_contain(edge->virtuals, language))
                row[i] = (Cell){edge->node, row[i].build, edge, &roots[i]};
    return row;
}

static bool is_mpi(const Edge *edge)
{
    return strs_contain(edge->virtuals, "mpi");
}

static bool is_gpu_toolkit(const Edge *edge)
{
    return str_eq(edge->node->name, "cuda") || str_eq(edge->node->name, "hip");
}

static bool has_gpu_code(const Node *node)
{
    vec_each (variant, &node->variants)
        if (gpu_variant_kind(variant->name) != GPU_NONE && !strs_contain(variant->values, "none"))
            return true;
    return false;
}

static bool leads_to_gpu_code(const Edge *edge)
{
    return has_gpu_code(edge->node);
}

static bool leads_to_network(const Edge *edge)
{
    return interconnect_of_node(edge->node) != NULL;
}

/* The row of the nearest package that each build links or runs by such an edge. `stacks` has each
 * build, followed by all that it links or runs. */
static Cell *nearest_row(const Group *group, const Nodes *stacks, bool (*is_wanted)(const Edge *))
{
    Cell *row = new_row(group);
    for (size_t i = 0; i < group->builds.len; i++)
        for (size_t k = 0; k < stacks[i].len && !row[i].node; k++)
            vec_each (edge, &stacks[i].items[k]->edges)
                if (!row[i].node && (edge->types & DEP_RUNTIME) && is_wanted(edge))
                    row[i].node = edge->node;
    return row;
}

/* The GPUs and the network of a build that records neither itself are those of a dependency. */
static void show_dependencies_of_note(Group *group, const Cell *roots, When when)
{
    Arena *arena = group->arena;
    Nodes *stacks = arena_array(arena, group->builds.len, sizeof *stacks);
    for (size_t i = 0; i < group->builds.len; i++) {
        Nodes below = node_closure(arena, roots[i].node, DEP_RUNTIME, DEP_RUNTIME);
        vec_push(arena, &stacks[i], (Node *)roots[i].node);
        vec_extend(arena, &stacks[i], &below);
    }
    show(group, nearest_row(group, stacks, is_mpi), (Trait){.kind = IDENTITY}, when);
    show(group, nearest_row(group, stacks, is_gpu_toolkit), (Trait){.kind = IDENTITY}, when);
    Cell *gpus = nearest_row(group, stacks, leads_to_gpu_code);
    Cell *networks = nearest_row(group, stacks, leads_to_network);
    for (size_t i = 0; i < group->builds.len; i++) {
        gpus[i].node = has_gpu_code(roots[i].node) ? NULL : gpus[i].node;
        networks[i].node = interconnect_of_node(roots[i].node) ? NULL : networks[i].node;
    }
    Strs names = variant_names(group, gpus, false);
    vec_each (name, &names)
        if (gpu_variant_kind(*name) != GPU_NONE)
            show(group, gpus, (Trait){VARIANT, *name}, when);
    show(group, networks, (Trait){VARIANT, INTERCONNECT}, when);
}

static void show_stack(Group *group, const Cell *roots, When when)
{
    show(group, roots, (Trait){.kind = OS}, when);
    show(group, roots, (Trait){.kind = TARGET}, when);
    Strs languages = LANGUAGE_VIRTUALS;
    vec_each (language, &languages)
        show(group, compiler_row(group, roots, *language), (Trait){.kind = IDENTITY}, when);
    show_dependencies_of_note(group, roots, when);
}

/* Whether two builds that read the same differ in this row, or somewhere below it. */
static bool hides_difference(const Group *group, const Cell *row)
{
    const char **hashes = arena_array(group->arena, group->builds.len, sizeof *hashes);
    for (size_t i = 0; i < group->builds.len; i++)
        hashes[i] = row[i].node ? row[i].node->hash : NULL;
    return separates(group, hashes);
}

/* A row for each dependency of a row's packages, by name. Those that are needed at run time come
 * first, since they matter more to a user. */
static Map rows_below(const Group *group, const Cell *row)
{
    Arena *arena = group->arena;
    Map rows = {0};
    for (int wants_tools = 0; wants_tools <= 1; wants_tools++) {
        for (size_t i = 0; i < group->builds.len; i++) {
            if (!row[i].node)
                continue;
            vec_each (edge, &row[i].node->edges) {
                Cell cell = {edge->node, row[i].build, edge, &row[i]}, *below;
                if (is_build_tool(&cell) != wants_tools)
                    continue;
                /* A package may use two builds of another, such as a library and a tool. */
                const char *key = edge->node->name;
                while ((below = map_get(&rows, key)) && below[i].node)
                    key = str_fmt(arena, "%s'", key);
                below = below ? below : new_row(group);
                below[i] = cell;
                map_put(arena, &rows, key, below);
            }
        }
    }
    return rows;
}

/* Shows what is needed of the traits that a spec can state. */
static void show_settings(Group *group, const Cell *row)
{
    show(group, row, (Trait){.kind = IDENTITY}, IF_NEEDED);
    show(group, row, (Trait){.kind = ORIGIN}, IF_NEEDED);
    show_variants(group, row, 0, IF_NEEDED);
    for (Trait trait = {.kind = TARGET}; trait.kind <= PLATFORM; trait.kind++)
        show(group, row, trait, IF_NEEDED);
}

/* Together with show_settings, this covers all that node_seal hashes. Digests come last, since they
 * tell a reader the least, and often just follow from a dependency. */
static void show_below(Group *group, const Cell *row)
{
    if (!hides_difference(group, row))
        return;
    Map rows = rows_below(group, row);
    map_each (below, &rows)
        if (hides_difference(group, below->value))
            show_settings(group, below->value);
    map_each (below, &rows)
        show_below(group, below->value);
    show(group, row, (Trait){.kind = SPLICE}, IF_NEEDED);
    show(group, row, (Trait){.kind = SOURCE}, IF_NEEDED);
    show(group, row, (Trait){.kind = RULES}, IF_NEEDED);
    map_each (below, &rows)
        show(group, below->value, (Trait){.kind = USE}, IF_NEEDED);
}

static void describe(Group *group, unsigned shown)
{
    Cell *roots = new_row(group);
    for (size_t i = 0; i < group->builds.len; i++)
        roots[i].node = roots[i].build->node;
    show_variants(group, roots, shown, IF_DIFFERENT);
    if (group->builds.len > 1 || (shown & SHOW_STACK))
        show_stack(group, roots, when_shown(shown, SHOW_STACK, IF_DIFFERENT));
    if (group->builds.len > 1 && hides_difference(group, roots)) {
        show_settings(group, roots);
        show_below(group, roots);
    }
}

static const char *text_of(Arena *arena, Arena *scratch, const Build *build)
{
    const char *spec = spec_format(scratch, &build->spec);
    const char *notes =
        build->notes.len ? str_fmt(scratch, " (%s)", strs_join(scratch, build->notes, "; ")) : "";
    return str_fmt(arena, "%s%s%s", *spec && !strchr("+~", *spec) ? " " : "", spec, notes);
}

Strs nodes_distinguish(Arena *arena, Nodes nodes, unsigned shown)
{
    Arena *scratch = arena_new();
    Build *builds = arena_array(scratch, nodes.len, sizeof *builds);
    Map groups = {0};
    for (size_t i = 0; i < nodes.len; i++) {
        const Node *node = nodes.items[i];
        Group *group = map_get(&groups, node->name);
        if (!group) {
            group = arena_make(scratch, Group);
            group->arena = scratch;
            map_put(scratch, &groups, node->name, group);
        }
        builds[i] = (Build){.node = node, .reading = version_format(scratch, node->version)};
        vec_push(scratch, &group->builds, &builds[i]);
    }
    map_each (group, &groups)
        describe(group->value, shown);
    Strs texts = {0};
    for (size_t i = 0; i < nodes.len; i++)
        vec_push(arena, &texts, text_of(arena, scratch, &builds[i]));
    arena_free(scratch);
    return texts;
}
