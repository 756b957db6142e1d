#include "config/old_forms.h"

#include "base/path.h"

static Doc *text_at(Arena *arena, const char *text, Loc loc)
{
    Doc *doc = doc_new_text(arena, text);
    doc->loc = loc;
    return doc;
}

static Doc *external_at(Arena *arena, const char *spec, Loc loc)
{
    Doc *external = doc_new(arena, DOC_MAP);
    external->loc = loc;
    /* The text need not be as the file has it, so a column would mislead. */
    doc_put(arena, external, "spec", text_at(arena, spec, (Loc){loc.file, loc.line, 0}));
    return external;
}

static bool add_externals(ConfigReader *reader, const Doc *map, const char *what, const char *key,
                          Docs *out)
{
    if (!map)
        return true;
    vec_each (entry, &map->entries) {
        Doc *external = external_at(reader->arena, entry->key, entry->loc);
        doc_put(reader->arena, external, key, entry->value);
        vec_push(reader->arena, out, external);
    }
    return doc_expect_map(map, what, reader->err);
}

bool old_forms_externals(ConfigReader *reader, const Doc *package, Docs *out)
{
    return add_externals(reader, doc_get(package, "paths"), "paths", "prefix", out) &&
           add_externals(reader, doc_get(package, "modules"), "modules", "modules", out);
}

/* After "%", the parser knows the old names of compilers, such as clang. */
static bool read_compiler_spec(ConfigReader *reader, const Doc *doc, Spec **out)
{
    const char *text = NULL;
    Spec *user;
    if (!doc_item_text(reader->arena, doc, "a compiler", &text, reader->err) ||
        !spec_parse(reader->arena, str_fmt(reader->arena, "%%%s", text + (*text == '%')),
                    (Loc){doc->loc.file, doc->loc.line, 0}, &user, reader->err))
        return false;
    *out = user->edges.items[0].spec;
    return (*out)->name || err_at(reader->err, doc->loc, "'%s' does not name a compiler", text);
}

bool old_forms_compiler_list(ConfigReader *reader, const Doc *list, Specs *out)
{
    Docs items = doc_items(reader->arena, list);
    vec_each (item, &items) {
        Spec *spec;
        if (!read_compiler_spec(reader, *item, &spec))
            return false;
        vec_push(reader->arena, out, spec);
    }
    return true;
}

static bool is_for_machine(const Doc *compiler, const Facts *facts)
{
    const char *os = doc_get_text(compiler, "operating_system");
    const char *target = doc_get_text(compiler, "target");
    return (!os || str_eq(os, "any") || str_eq(os, facts->os)) &&
           (!target || str_eq(target, "any") ||
            str_eq(facts_family(facts, target), facts_family(facts, facts->target)));
}

/* Puts the programs among the attributes, and returns the first that has a directory, or NULL. */
static const Doc *put_programs(Arena *arena, const Doc *paths, Doc *attributes)
{
    static const char *const languages[][2] = {
        {"cc", "c"}, {"cxx", "cxx"}, {"fc", "fortran"}, {"f77", "fortran"}};
    Doc *programs = doc_new(arena, DOC_MAP);
    const Doc *first = NULL;
    for (size_t i = 0; i < COUNT_OF(languages); i++) {
        const Doc *path = doc_get(paths, languages[i][0]);
        if (!path || !path->text || strs_contain(STRS("", "null", "None", "~"), path->text) ||
            doc_get(programs, languages[i][1]))
            continue;
        doc_put(arena, programs, languages[i][1], path);
        first = !first && strchr(path->text, '/') ? path : first;
    }
    doc_put(arena, attributes, "compilers", programs);
    return first;
}

bool old_forms_compiler(ConfigReader *reader, const Doc *entry, const char **name, Doc **out)
{
    Arena *arena = reader->arena;
    const Doc *compiler = doc_get(entry, "compiler"), *written = doc_get(compiler, "spec");
    const Facts *facts;
    Spec *spec;
    *name = "c";
    *out = NULL;
    if (!reader_facts(reader, &facts))
        return false;
    if (!is_for_machine(compiler, facts))
        return true;
    if (!written)
        return err_at(reader->err, entry->loc, "this entry has no 'compiler' with a 'spec'");
    if (!read_compiler_spec(reader, written, &spec))
        return false;
    *name = spec->name;
    *out = external_at(arena, spec_format(arena, spec), written->loc);
    Doc *attributes = doc_new(arena, DOC_MAP);
    const Doc *program = put_programs(arena, doc_get(compiler, "paths"), attributes);
    if (!program && !doc_items(arena, doc_get(compiler, "modules")).len)
        return err_at(
            reader->err, written->loc,
            "this compiler has no full path and no module; 'hpcpkg compiler find DIR' records one");
    if (program) {
        const char *dir = path_dir(arena, program->text);
        dir = str_eq(path_base(dir), "bin") ? path_dir(arena, dir) : dir;
        doc_put(arena, *out, "prefix", text_at(arena, dir, program->loc));
    }
    Strs settings = STRS("flags", "environment", "extra_rpaths", "implicit_rpaths");
    vec_each (key, &settings)
        if (doc_get(compiler, *key))
            doc_put(arena, attributes, *key, doc_get(compiler, *key));
    doc_put(arena, *out, "extra_attributes", attributes);
    if (doc_get(compiler, "modules"))
        doc_put(arena, *out, "modules", doc_get(compiler, "modules"));
    return true;
}

static bool is_known(const Config *config, const Spec *compiler)
{
    const PackageConfig *package = config_package(config, compiler->name);
    for (size_t i = 0; package && i < package->externals.len; i++)
        if (range_contains(&compiler->versions, package->externals.items[i].version))
            return true;
    return false;
}

static Spec *direct_on(Arena *arena, const char *name)
{
    Spec *user = arena_make(arena, Spec), *used = arena_make(arena, Spec);
    used->name = name;
    vec_push(arena, &user->edges, (SpecEdge){.spec = used, .direct = true});
    return user;
}

/* Returns `%[when=%LANGUAGE] LANGUAGE=COMPILER`, which holds for an external too. */
static Spec *compiled_by(Arena *arena, const char *language, Spec *compiler)
{
    Spec *user = arena_make(arena, Spec);
    SpecEdge edge = {.spec = compiler, .direct = true, .when = direct_on(arena, language)};
    vec_push(arena, &edge.virtuals, language);
    vec_push(arena, &user->edges, edge);
    return user;
}

static void prefer_for(Arena *arena, Config *config, PackageConfig *package, const char *language)
{
    bool is_for_all = str_eq(package->name, "all");
    Requirement ranking = {.loc = package->compilers.items[0]->loc};
    vec_each (compiler, &package->compilers)
        if (is_known(config, *compiler))
            vec_push(arena, &ranking.specs,
                     is_for_all ? *compiler : compiled_by(arena, language, *compiler));
    if (!ranking.specs.len)
        return;
    package = is_for_all ? config_package_entry(arena, config, language) : package;
    vec_push(arena, &package->prefer, ranking);
}

void config_prefer_compilers(Arena *arena, Config *config)
{
    Strs names = map_keys(arena, &config->packages), languages = STRS("c", "cxx", "fortran");
    vec_each (name, &names) {
        PackageConfig *package = config_package_entry(arena, config, *name);
        for (size_t i = 0; package->compilers.len && i < languages.len; i++)
            prefer_for(arena, config, package, languages.items[i]);
    }
}

bool old_forms_concretization(ConfigReader *reader, const Doc *doc, Docs *scopes)
{
    Arena *arena = reader->arena;
    if (!doc)
        return true;
    bool is_together = str_eq(doc->text, "together");
    if (!is_together && !str_eq(doc->text, "separately"))
        return err_at(reader->err, doc->loc, "concretization must be together or separately");
    Doc *scope = doc_new(arena, DOC_MAP), *concretizer = doc_new(arena, DOC_MAP);
    doc_put(arena, concretizer, "unify", text_at(arena, is_together ? "true" : "false", doc->loc));
    doc_put(arena, scope, "concretizer", concretizer);
    vec_push(arena, scopes, scope);
    return true;
}
