#include "config/toolchains.h"

#include "spec/implies.h"

typedef struct {
    const char *label; /* "%NAME", which its faults are filed under */
    Spec constraints;
} Toolchain;

/* As in Spack, `when` is a condition of the entry's dependencies only. */
static bool read_entry(ConfigReader *reader, const Doc *doc, Spec *constraints)
{
    Specs specs = {0}, conditions = {0};
    bool is_map = doc_get(doc, "spec") || doc_get(doc, "when");
    if ((is_map && !reader_check_keys(reader, doc, "a toolchain", "spec when", "")) ||
        !reader_specs(reader, is_map ? doc_get(doc, "spec") : doc, &specs) ||
        !reader_specs(reader, doc_get(doc, "when"), &conditions))
        return false;
    if (specs.len != 1 || conditions.len > 1 || specs.items[0]->name) {
        err_record(reader->err, ERR_USAGE, doc->loc,
                   "an entry of a toolchain must have one spec, with no package name");
        return err_hint(reader->err, "write it as - {spec: '%%c=gcc', when: '%%c'}");
    }
    vec_each (edge, &specs.items[0]->edges) {
        if (conditions.len && (!edge->direct || edge->when))
            return err_at(reader->err, doc->loc,
                          "with 'when', a toolchain can only have plain '%%' dependencies");
        edge->when = conditions.len ? conditions.items[0] : edge->when;
    }
    if (spec_constrain(reader->arena, constraints, specs.items[0], reader->err))
        return true;
    reader->err->loc = doc->loc;
    return false;
}

static bool read_toolchain(ConfigReader *reader, const Doc *doc, Spec *constraints)
{
    Docs items = doc_items(reader->arena, doc);
    vec_each (item, &items)
        if (!read_entry(reader, *item, constraints))
            return false;
    return true;
}

bool reader_toolchains(ConfigReader *reader, const Doc *section)
{
    Arena *arena = reader->arena;
    if (!section)
        return true;
    vec_each (entry, &section->entries) {
        Toolchain *toolchain = arena_make(arena, Toolchain);
        toolchain->label = str_fmt(arena, "%%%s", entry->key);
        if (!read_toolchain(reader, entry->value, &toolchain->constraints) &&
            !reader_defer_for(reader, toolchain->label))
            return false;
        map_put(arena, &reader->config->toolchains, spec_compiler_package(entry->key), toolchain);
    }
    /* The sections that are read later expand toolchains, and so need their faults. */
    reader->config->faults = reader->faults;
    return doc_expect_map(section, "toolchains", reader->err);
}

static const Toolchain *toolchain_of(const Config *config, const SpecEdge *edge)
{
    const Spec *spec = edge->spec;
    bool is_bare = edge->direct && !edge->virtuals.len && !edge->when && spec->name &&
                   !spec->repo && !spec->versions.text && !spec->hash;
    return is_bare ? map_get(&config->toolchains, spec->name) : NULL;
}

/* `use` is the `%NAME` itself. The parser has given it the variants that follow it, which belong to
 * `spec`. A toolchain's `^` goes to `root`, as every `^` does. */
static bool apply(Arena *arena, const Toolchain *toolchain, const Spec *use, Spec *spec, Spec *root,
                  Err *err)
{
    Spec own = {.versions = toolchain->constraints.versions};
    /* An offset counts in the text of `spec`, so errors are made to point at the name. */
    vec_each (term, &toolchain->constraints.terms) {
        vec_push(arena, &own.terms, *term);
        own.terms.items[own.terms.len - 1].offset = use->offset;
    }
    vec_extend(arena, &own.terms, &use->terms);
    vec_each (edge, &toolchain->constraints.edges)
        vec_push(arena, edge->direct ? &own.edges : &root->edges, *edge);
    return spec_constrain(arena, spec, &own, err) || spec_blame(use, use->offset, err);
}

/* `root` is the copy of the whole spec, or NULL if `*spec` is that. */
static bool expand(Arena *arena, const Config *config, Spec **spec, Spec *root, Err *err)
{
    const Spec *written = *spec;
    Spec *copy = *spec = arena_copy(arena, written, sizeof *written);
    copy->terms = (__typeof__(copy->terms)){0};
    copy->edges = (__typeof__(copy->edges)){0};
    vec_extend(arena, &copy->terms, &written->terms);
    root = root ? root : copy;
    vec_each (edge, &written->edges) {
        const Toolchain *toolchain = toolchain_of(config, edge);
        SpecEdge kept = *edge;
        vec_each (fault, &config->faults)
            if (toolchain && str_eq(fault->package, toolchain->label))
                return fault_raise(fault, err);
        if (toolchain ? !apply(arena, toolchain, edge->spec, copy, root, err)
                      : !expand(arena, config, &kept.spec, root, err))
            return false;
        if (!toolchain)
            vec_push(arena, &copy->edges, kept);
    }
    return true;
}

bool toolchains_expand(Arena *arena, const Config *config, Spec **spec, Err *err)
{
    return !config->toolchains.entries.len || expand(arena, config, spec, NULL, err);
}
