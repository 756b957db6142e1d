#include "recipe/spack/compile.h"

#include "base/file.h"
#include "doc/json.h"
#include "recipe/spack/compiler.h"
#include "recipe/spack/cray_gtl.h"

#include <strings.h>

static const char *text_of(const Doc *rule, const char *key)
{
    const char *text = doc_get_text(rule, key);
    return text ? text : "";
}

static bool parse(Compiler *compiler, const Doc *rule, const char *text, const Spec **out)
{
    Spec *spec = NULL;
    bool ok = spec_parse(compiler->arena, text, compiler_loc(compiler, rule), &spec, compiler->err);
    *out = spec;
    return ok;
}

static bool parse_named(Compiler *compiler, const Doc *rule, const Spec **out)
{
    return parse(compiler, rule, text_of(rule, "spec"), out) &&
           ((*out)->name || err_at(compiler->err, (*out)->loc,
                                   "'%s' does not start with the name of a package", (*out)->text));
}

static bool add_version(Compiler *compiler, const Doc *doc)
{
    VersionRule rule = {.preferred = compiler_flag(doc, "preferred"),
                        .deprecated = compiler_flag(doc, "deprecated"),
                        .loc = compiler_loc(compiler, doc)};
    if (!version_parse(compiler->arena, str_of(text_of(doc, "version")), &rule.version,
                       compiler->err)) {
        compiler->err->loc = rule.loc;
        return false;
    }
    vec_push(compiler->arena, &compiler->recipe->versions, rule);
    return true;
}

/* Spells booleans as the spec parser does: True is true. */
static bool read_values(Compiler *compiler, const Doc *doc, Strs *out)
{
    if (!doc_strs(compiler->arena, doc, "a value", out, compiler->err))
        return false;
    vec_each (value, out)
        *value = !strcasecmp(*value, "true")    ? "true"
                 : !strcasecmp(*value, "false") ? "false"
                                                : *value;
    return true;
}

static bool add_values(Compiler *compiler, const Doc *doc, VariantRule *rule)
{
    Arena *arena = compiler->arena;
    Strs values = {0};
    if (!read_values(compiler, doc_get(doc, "values"), &values))
        return false;
    vec_each (value, &values) {
        ValueRule listed = {.value = *value};
        Docs conditions = compiler_list(doc_get(doc, "value_when"), *value);
        if (!conditions.len)
            vec_push(arena, &rule->values, listed);
        vec_each (condition, &conditions) {
            if (!cond_parse(arena, (*condition)->text, rule->loc, NULL, &listed.when,
                            compiler->err))
                return false;
            vec_push(arena, &rule->values, listed);
        }
    }
    Docs groups = compiler_list(doc, "groups");
    vec_each (group, &groups) {
        Strs members = {0};
        if (!read_values(compiler, *group, &members))
            return false;
        vec_push(arena, &rule->groups, members);
    }
    /* Spack does not check a default against the values. */
    vec_each (value, &rule->defaults)
        if (values.len && !strs_contain(values, *value) &&
            (str_eq(*value, "none") || str_eq(*value, "auto")))
            vec_push(arena, &rule->values, (ValueRule){.value = *value});
    return true;
}

static bool add_variant(Compiler *compiler, const Doc *doc)
{
    const char *kind = text_of(doc, "kind");
    VariantRule rule = {.name = text_of(doc, "name"),
                        .help = doc_get_text(doc, "description"),
                        .kind = str_eq(kind, "bool")    ? VARIANT_BOOL
                                : str_eq(kind, "multi") ? VARIANT_MULTI
                                                        : VARIANT_SINGLE,
                        .sticky = compiler_flag(doc, "sticky"),
                        .loc = compiler_loc(compiler, doc)};
    if (!spec_name_is_valid(rule.name))
        return err_at(compiler->err, rule.loc, "'%s' is not a valid variant name", rule.name);
    if (!compiler_when(compiler, doc, &rule.when) ||
        !read_values(compiler, doc_get(doc, "default"), &rule.defaults) ||
        !add_values(compiler, doc, &rule))
        return false;
    if (!rule.defaults.len)
        vec_push(compiler->arena, &rule.defaults, "none");
    vec_push(compiler->arena, &compiler->recipe->variants, rule);
    return true;
}

static bool add_dependency(Compiler *compiler, const Doc *doc)
{
    DependRule rule = {.loc = compiler_loc(compiler, doc)};
    Docs types = compiler_list(doc, "types");
    vec_each (type, &types)
        rule.types |= dep_type_parse((*type)->text);
    if (!parse_named(compiler, doc, &rule.spec) || !compiler_when(compiler, doc, &rule.when))
        return false;
    vec_push(compiler->arena, &compiler->recipe->depends, rule);
    return true;
}

static bool add_conflict(Compiler *compiler, const Doc *doc)
{
    ConflictRule rule = {.message = doc_get_text(doc, "message"),
                         .loc = compiler_loc(compiler, doc)};
    const Cond *when;
    if (!compiler_when(compiler, doc, &when) ||
        !cond_parse(compiler->arena, text_of(doc, "spec"), rule.loc, when, &rule.clash,
                    compiler->err))
        return false;
    vec_push(compiler->arena, &compiler->recipe->conflicts, rule);
    return true;
}

static bool add_requirement(Compiler *compiler, const Doc *doc)
{
    Docs specs = compiler_list(doc, "specs");
    RequireRule rule = {.exactly_one = specs.len > 1 && str_eq(text_of(doc, "policy"), "one_of"),
                        .message = doc_get_text(doc, "message"),
                        .loc = compiler_loc(compiler, doc)};
    vec_each (text, &specs) {
        const Spec *spec;
        if (!parse(compiler, doc, (*text)->text, &spec))
            return false;
        vec_push(compiler->arena, &rule.specs, (Spec *)spec);
    }
    if (!compiler_when(compiler, doc, &rule.when))
        return false;
    vec_push(compiler->arena, &compiler->recipe->requirements, rule);
    return true;
}

static bool add_provision(Compiler *compiler, const Doc *doc)
{
    ProvideRule rule = {.loc = compiler_loc(compiler, doc)};
    if (!parse_named(compiler, doc, &rule.spec) || !compiler_when(compiler, doc, &rule.when))
        return false;
    vec_push(compiler->arena, &compiler->recipe->provides, rule);
    return true;
}

static bool add_together(Compiler *compiler, const Doc *doc)
{
    TogetherRule rule = {.loc = compiler_loc(compiler, doc)};
    if (!read_values(compiler, doc_get(doc, "virtuals"), &rule.virtuals) ||
        !compiler_when(compiler, doc, &rule.when))
        return false;
    vec_push(compiler->arena, &compiler->recipe->provides_together, rule);
    return true;
}

static bool add_extendee(Compiler *compiler, const Doc *doc)
{
    const Spec *spec;
    if (!parse_named(compiler, doc, &spec))
        return false;
    strs_add(compiler->arena, &compiler->recipe->spack->extends, spec->name);
    return true;
}

static bool add_rules(Compiler *compiler)
{
    static const struct {
        const char *key;
        bool (*add)(Compiler *, const Doc *);
    } kinds[] = {
        {"versions", add_version},           {"variants", add_variant},
        {"depends", add_dependency},         {"conflicts", add_conflict},
        {"requires", add_requirement},       {"provides", add_provision},
        {"provides_together", add_together}, {"extends", add_extendee},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        Docs rules = compiler_list(compiler->record, kinds[i].key);
        vec_each (rule, &rules)
            if (!kinds[i].add(compiler, *rule))
                return false;
    }
    return true;
}

static bool add_description(Compiler *compiler)
{
    Recipe *recipe = compiler->recipe;
    Docs entries = compiler_list(compiler->record, "licenses");
    Strs licenses = {0};
    vec_each (entry, &entries)
        strs_add(compiler->arena, &licenses, text_of(*entry, "license"));
    /* A recipe has one licence for all versions, so it names each that may apply. */
    vec_each (license, &licenses)
        if (licenses.len > 1 && strchr(*license, ' '))
            *license = str_fmt(compiler->arena, "(%s)", *license);
    recipe->license = licenses.len ? strs_join(compiler->arena, licenses, " AND ") : NULL;
    recipe->summary = doc_get_text(compiler->record, "summary");
    recipe->homepage = doc_get_text(compiler->record, "homepage");
    return read_values(compiler, doc_get(compiler->record, "keywords"), &recipe->tags);
}

static bool has_variant(const Recipe *recipe, const char *name)
{
    vec_each (rule, &recipe->variants)
        if (str_eq(rule->name, name))
            return true;
    return false;
}

/* Gives a back end and its architectures the meaning that they have in the cuda and rocm mixins. A
 * list that exists even without the back end, and is `none` by default, stays an ordinary variant:
 * otherwise a CPU build would need an architecture. It still takes what its dependents propagate.
 */
static void mark_gpu(Recipe *recipe, const char *back_end, const char *list, GpuKind kind)
{
    bool is_marked = false;
    vec_each (rule, &recipe->variants) {
        if (!str_eq(rule->name, list) || rule->kind == VARIANT_BOOL ||
            !(rule->when ? has_variant(recipe, back_end) : strs_contain(rule->defaults, "auto")))
            continue;
        rule->architectures = kind;
        rule->propagate = is_marked = true;
        rule->sticky = false;
        rule->groups.len = 0;
        size_t kept = 0;
        vec_each (value, &rule->values)
            if (!str_eq(value->value, "none") && !str_eq(value->value, "auto"))
                rule->values.items[kept++] = *value;
        rule->values.len = kept;
    }
    vec_each (rule, &recipe->variants)
        rule->propagate |= is_marked && str_eq(rule->name, back_end) && rule->kind == VARIANT_BOOL;
}

static bool compile(Compiler *compiler)
{
    const Doc *error = doc_get(compiler->record, "error");
    if (error) {
        Loc loc = compiler_loc(compiler, error);
        loc.file = doc_get(error, "file") ? text_of(error, "file") : loc.file;
        return err_at(compiler->err, loc, "%s", text_of(error, "message"));
    }
    if (!add_description(compiler) || !add_rules(compiler) || !compile_build(compiler))
        return false;
    Strs back_ends = STRS("cuda", "rocm");
    vec_each (back_end, &back_ends)
        if (has_variant(compiler->recipe, *back_end) && !cray_gtl_add(compiler, *back_end))
            return false;
    mark_gpu(compiler->recipe, "cuda", "cuda_arch", GPU_CUDA);
    mark_gpu(compiler->recipe, "rocm", "amdgpu_target", GPU_AMD);
    recipe_sort_versions(compiler->recipe);
    return true;
}

/* Guesses the virtuals of a package that does not load, so that it is missed as their provider. */
static void guess_provides(Arena *arena, Recipe *recipe)
{
    static const char directive[] = "provides(";
    Err ignored = err_new(arena);
    Str text;
    if (!file_read(arena, recipe->path, &text, &ignored))
        return;
    for (const char *at = text.ptr; (at = strstr(at, directive));) {
        at += strlen(directive);
        at += strspn(at, " \n\"'");
        const char *name = str_slice(arena, at, strcspn(at, "@\"'"));
        Spec *spec;
        if (spec_name_is_valid(name) && spec_parse(arena, name, (Loc){0}, &spec, &ignored))
            vec_push(arena, &recipe->provides, (ProvideRule){spec, NULL, {.file = recipe->path}});
    }
}

/* A patch of the package's own is read afresh for each hash, so the record does not depend on it.
 */
static void note_files(Compiler *compiler, SpackPackage *package)
{
    Docs files = compiler_list(compiler->record, "files");
    Docs patches = compiler_list(compiler->record, "patches");
    Map ignored = {0};
    map_put(compiler->arena, &ignored, compiler->recipe->path, NULL);
    vec_each (patch, &patches)
        if (doc_get(*patch, "file") && !doc_get(*patch, "error"))
            map_put(compiler->arena, &ignored, text_of(*patch, "file"), NULL);
    vec_each (file, &files)
        if ((*file)->text && *(*file)->text == '/' && !map_find(&ignored, (*file)->text))
            vec_push(compiler->arena, &package->files, (*file)->text);
}

Recipe *spack_compile(Arena *arena, const Recipe *start, Str record)
{
    Err err = err_new(arena);
    Recipe *recipe = arena_copy(arena, start, sizeof *start);
    SpackPackage *package = recipe->spack = arena_copy(arena, start->spack, sizeof *start->spack);
    Compiler compiler = {.arena = arena, .err = &err, .recipe = recipe};
    Doc *doc = NULL;
    bool ok = json_read_text(arena, record, NULL, &doc, &err);
    compiler.record = ok ? doc : NULL;
    if (compiler_flag(compiler.record, "virtual"))
        return NULL;
    note_files(&compiler, package);
    if (ok && compile(&compiler))
        return recipe;
    *recipe = *start;
    recipe->spack = package;
    package->dependency_patches.len = 0;
    package->fault = err.message;
    package->fault_loc = ok && err.loc.file ? err.loc : (Loc){.file = recipe->path};
    guess_provides(arena, recipe);
    return recipe;
}
