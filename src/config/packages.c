/* Reads the `packages:` section. */
#include "config/external_settings.h"
#include "config/old_forms.h"
#include "config/reader.h"
#include "config/toolchains.h"
#include "spec/match.h"

bool external_parse(Arena *arena, const char *text, Loc loc, External *out, Err *err)
{
    Spec *spec;
    if (!spec_parse(arena, text, loc, &spec, err))
        return false;
    const char *version = spec->versions.text;
    if (!spec->name || !version || strpbrk(version, ":,")) {
        err_record(err, ERR_USAGE, loc, "the external '%s' must have a name and one version", text);
        return err_hint(err, "write it as %s@VERSION, with the version that is installed",
                        spec->name ? spec->name : "NAME");
    }
    out->spec = spec;
    out->loc = loc;
    if (version_parse(arena, str_of(version + (*version == '=')), &out->version, err))
        return true;
    err->loc = loc;
    return false;
}

static bool read_spec(ConfigReader *reader, const Doc *doc, const char *what, Spec **out)
{
    const char *text = NULL;
    return doc_item_text(reader->arena, doc, what, &text, reader->err) &&
           spec_parse(reader->arena, text, doc_text_loc(doc), out, reader->err);
}

static bool read_specs(ConfigReader *reader, const Doc *doc, const char *what, Specs *out)
{
    Docs items = doc_items(reader->arena, doc);
    vec_each (item, &items) {
        Spec *spec;
        if (!read_spec(reader, *item, what, &spec))
            return false;
        vec_push(reader->arena, out, spec);
    }
    return true;
}

static bool read_attribute(ConfigReader *reader, const char *name, const Doc *doc, Map *out)
{
    vec_each (entry, &doc->entries) {
        const char *inner = str_fmt(reader->arena, "%s.%s", name, entry->key);
        if (!read_attribute(reader, inner, entry->value, out))
            return false;
    }
    /* Spack writes a missing compiler as null or None. */
    bool is_compiler = str_starts(name, "compilers.");
    if (doc->kind == DOC_MAP || doc->kind == DOC_NULL ||
        (doc->kind == DOC_LIST && !doc->items.len) ||
        (is_compiler && (str_eq(doc->text, "null") || str_eq(doc->text, "None"))))
        return true;
    Strs values = {0};
    if (!doc_strs(reader->arena, doc, name, &values, reader->err))
        return false;
    const char *text = strs_join(reader->arena, values, ",");
    bool is_path =
        doc->kind == DOC_TEXT && (*text == '$' || *text == '/' || str_starts(text, "~/") ||
                                  (is_compiler && strchr(text, '/')));
    if (is_path && !reader_path(reader, doc, name, &text))
        return false;
    map_put(reader->arena, out, name, text);
    return true;
}

static bool read_attributes(ConfigReader *reader, const Doc *doc, Map *out)
{
    if (!doc)
        return true;
    vec_each (entry, &doc->entries)
        if (!external_settings_has_key(entry->key) &&
            !read_attribute(reader, entry->key, entry->value, out))
            return false;
    return doc_expect_map(doc, "extra_attributes", reader->err);
}

/* Moves variants that follow a compiler back to the package. Spack before 1.0 wrote them in that
 * order, and sites' files still do. This is ambiguous only for compilers that have variants such as
 * `cuda` and `mpi` themselves, so those get a warning. */
static void reclaim_variants(ConfigReader *reader, Spec *spec, Loc loc)
{
    Arena *arena = reader->arena;
    vec_each (edge, &spec->edges) {
        Spec *compiler = edge->spec;
        size_t kept = 0;
        vec_each (term, &compiler->terms) {
            bool is_stray = edge->direct && term->kind == TERM_VARIANT &&
                            !strs_contain(STRS("languages", "clang", "flang"), term->name) &&
                            !spec_term(spec, term->name);
            if (is_stray && strs_contain(STRS("llvm", "nvhpc"), compiler->name)) {
                warning(reader->notices,
                        "%s: '%s' comes after %%%s, so it applies to the compiler and not to %s; "
                        "put the compiler last",
                        loc_text(arena, loc), term->name, compiler->name, spec->name);
                return;
            }
            if (is_stray)
                vec_push(arena, &spec->terms, *term);
            else
                compiler->terms.items[kept++] = *term;
        }
        compiler->terms.len = kept;
    }
}

/* Records an external's compiler as a variant. Sites have one MPI per compiler, and the compiler
 * may be all that tells them apart. */
static void keep_compiler(Arena *arena, Spec *spec)
{
    const SpecEdge *edge = spec->edges.items;
    if (!spec->edges.len || !edge->direct || !edge->spec->name || spec_term(spec, BUILT_WITH))
        return;
    const char *value = edge->spec->name, *version = edge->spec->versions.text;
    if (version)
        value = str_fmt(arena, "%s@%s", value, version + (*version == '='));
    Term term = {.kind = TERM_VARIANT, .name = BUILT_WITH};
    vec_push(arena, &term.values, value);
    vec_push(arena, &spec->terms, term);
    while (spec->edges.len && spec->edges.items[0].direct) {
        spec->edges.items++;
        spec->edges.len--;
    }
    spec->edges.cap = 0;
}

static bool read_modules(ConfigReader *reader, const Doc *doc, Strs *out)
{
    if (!doc_strs(reader->arena, doc, "a module", out, reader->err))
        return false;
    vec_each (name, out)
        if (!**name || **name == '-' || strchr(*name, ' '))
            return err_at(reader->err, doc->loc, "'%s' is not a valid module name", *name);
    return true;
}

static bool read_external(ConfigReader *reader, const char *name, const Doc *doc)
{
    Err *err = reader->err;
    const Doc *spec = doc_get(doc, "spec"), *prefix = doc_get(doc, "prefix");
    External external = {0};
    if (!reader_check_keys(reader, doc, "an external",
                           "spec prefix modules extra_attributes recorded", "id dependencies") ||
        !doc_bool(doc_get(doc, "recorded"), "recorded", &external.is_recorded, err) ||
        !read_modules(reader, doc_get(doc, "modules"), &external.modules))
        return false;
    if (!spec || (!prefix && !external.modules.len)) {
        err_record(err, ERR_USAGE, doc->loc, "this external of %s has no '%s'", name,
                   spec ? "prefix" : "spec");
        return err_hint(err, "write it as '- {spec: %s@VERSION, prefix: DIRECTORY}'", name);
    }
    const char *text = NULL;
    if (!doc_text(spec, "spec", &text, err) ||
        !external_parse(reader->arena, text, doc_text_loc(spec), &external, err) ||
        !reader_path(reader, prefix, "prefix", &external.prefix) ||
        !read_attributes(reader, doc_get(doc, "extra_attributes"), &external.attributes) ||
        !external_settings_read(reader, doc_get(doc, "extra_attributes"), &external))
        return false;
    Spec *stated = arena_copy(reader->arena, external.spec, sizeof *stated);
    reclaim_variants(reader, stated, external.loc);
    keep_compiler(reader->arena, stated);
    external.spec = stated;
    /* An external that is listed under a virtual is filed under its own package. */
    const char *owner = external.spec->name;
    if (!str_eq(owner, name) && str_nearest(owner, STRS(name))) {
        err_record(err, ERR_USAGE, external.loc, "an external of %s is listed under %s", owner,
                   name);
        return err_hint(err, "correct the name, or move it to an entry of its own");
    }
    PackageConfig *package = config_package_entry(reader->arena, reader->config, owner);
    vec_push(reader->arena, prefix ? &package->externals : &reader->config->externals_by_module,
             external);
    return true;
}

/* A faulty external bears on the entry that lists it, and on the package that its spec names. */
static bool read_external_or_defer(ConfigReader *reader, const char *name, const Doc *doc)
{
    if (read_external(reader, name, doc))
        return true;
    Err error = *reader->err;
    const char *spec = doc_get_text(doc, "spec");
    const char *owner = spec ? spec_leading_name(reader->arena, spec) : "";
    if (!reader_defer_for(reader, str_eq(name, "all") && *owner ? owner : name))
        return false;
    if (*owner && !str_eq(owner, name))
        faults_add(reader->arena, &reader->faults, (ConfigFault){BEARS_ON_PACKAGE, owner, error},
                   NULL);
    return true;
}

static bool read_requirement(ConfigReader *reader, const Doc *doc, const char *what,
                             Requirement *out)
{
    *out = (Requirement){.exactly_one = true, .loc = doc->loc};
    /* YAML parses `- cmake@3.5:` as a map, although it is a spec. */
    if (!doc->entries.len || strchr(doc->entries.items[0].key, '@'))
        return read_specs(reader, doc, what, &out->specs) &&
               (out->specs.len || err_at(reader->err, doc->loc, "this entry of %s is empty", what));

    if (!reader_check_keys(reader, doc, what, "spec one_of any_of when message", "") ||
        !doc_text(doc_get(doc, "message"), "message", &out->message, reader->err))
        return false;
    const Doc *spec = doc_get(doc, "spec"), *one = doc_get(doc, "one_of"),
              *any = doc_get(doc, "any_of"), *when = doc_get(doc, "when");
    Spec *condition = NULL;
    if (!read_specs(reader,
                    spec  ? spec
                    : one ? one
                          : any,
                    what, &out->specs) ||
        (when && !read_spec(reader, when, "when", &condition)))
        return false;
    out->exactly_one = !any;
    out->when = condition;
    return (!!spec + !!one + !!any == 1 && out->specs.len) ||
           err_at(reader->err, doc->loc,
                  "an entry of %s must give its specs under one of 'spec', 'one_of' and 'any_of'",
                  what);
}

static bool read_requirements(ConfigReader *reader, const Doc *package, const char *key,
                              Requirements *out)
{
    Docs items = doc_items(reader->arena, doc_get(package, key));
    vec_each (item, &items) {
        Requirement requirement;
        if (!read_requirement(reader, *item, key, &requirement))
            return false;
        vec_each (spec, &requirement.specs)
            if (!toolchains_expand(reader->arena, reader->config, spec, reader->err))
                return false;
        vec_push(reader->arena, out, requirement);
    }
    return true;
}

static bool read_versions(ConfigReader *reader, const Doc *doc, PackageConfig *package)
{
    Docs items = doc_items(reader->arena, doc);
    vec_each (item, &items) {
        const char *text = NULL;
        Range range;
        if (!doc_item_text(reader->arena, *item, "a version", &text, reader->err))
            return false;
        if (!range_parse(reader->arena, str_of(text + (*text == '@')), &range, reader->err)) {
            reader->err->loc = (*item)->loc;
            return false;
        }
        vec_push(reader->arena, &package->versions, range);
    }
    return true;
}

/* A list may merge several scopes, highest first, so the first item that sets a variant wins. */
static bool read_variants(ConfigReader *reader, const Doc *doc, PackageConfig *package)
{
    Specs specs = {0};
    if (!read_specs(reader, doc, "variants", &specs))
        return false;
    vec_each (spec, &specs) {
        if ((*spec)->name || (*spec)->versions.text || (*spec)->edges.len) {
            err_record(reader->err, ERR_USAGE, (*spec)->loc, "'%s' is not a list of variants",
                       (*spec)->text);
            return err_hint(reader->err, "write them as in a spec, such as '+cuda cuda_arch=90'");
        }
    }
    if (specs.len < 2) {
        package->variants = specs.len ? specs.items[0] : NULL;
        return true;
    }
    Strs names = {0};
    Buf text = {.arena = reader->arena};
    vec_each (spec, &specs) {
        vec_each (term, &(*spec)->terms) {
            if (strs_contain(names, term->name))
                continue;
            vec_push(reader->arena, &names, term->name);
            if (text.len && term_is_bool(term))
                buf_add_char(&text, ' ');
            term_format(&text, term);
        }
    }
    Spec *joined = NULL;
    Loc line = {specs.items[0]->loc.file, specs.items[0]->loc.line, 0};
    bool ok = spec_parse(reader->arena, buf_text(&text), line, &joined, reader->err);
    package->variants = joined;
    return ok;
}

static bool read_providers(ConfigReader *reader, const Doc *doc, PackageConfig *package)
{
    if (!doc)
        return true;
    vec_each (entry, &doc->entries) {
        Specs *specs = arena_make(reader->arena, Specs);
        if (!read_specs(reader, entry->value, "a provider", specs))
            return false;
        vec_each (spec, specs)
            if (!(*spec)->name)
                return err_at(reader->err, (*spec)->loc, "a provider of %s must name a package",
                              entry->key);
        map_put(reader->arena, &package->providers, entry->key, specs);
    }
    return doc_expect_map(doc, "providers", reader->err);
}

static bool read_audience(const Doc *permissions, const char *key, Audience *out, Err *err)
{
    const Doc *doc = doc_get(permissions, key);
    const char *text = NULL;
    Strs names = STRS("user", "group", "world");
    if (!doc_text(doc, key, &text, err))
        return false;
    for (size_t i = 0; i < names.len; i++)
        if (str_eq(text, names.items[i]))
            *out = (Audience)(AUDIENCE_USER + i);
    return !text || *out ||
           err_at(err, doc->loc, "%s must be user, group or world, not '%s'", key, text);
}

static bool read_permissions(ConfigReader *reader, const Doc *doc, Permissions *out)
{
    Err *err = reader->err;
    if (!doc)
        return true;
    if (!reader_check_keys(reader, doc, "permissions", "read write group", "") ||
        !read_audience(doc, "read", &out->read, err) ||
        !read_audience(doc, "write", &out->write, err) ||
        !doc_text(doc_get(doc, "group"), "group", &out->group, err))
        return false;
    if (out->group)
        out->group_loc = doc_get(doc, "group")->loc;
    return !out->read || out->write <= out->read ||
           err_at(err, doc->loc, "the 'write' permission cannot be wider than 'read'");
}

#define PACKAGE_KEYS                                                                             \
    "buildable externals require prefer conflict version variants providers target permissions " \
    "compiler paths modules package_attributes"

/* They replace a package's URL and the like, so a build without them would be of another source. */
static bool refuse_attributes(const Doc *doc, Err *err)
{
    if (!doc || !doc->entries.len)
        return true;
    err_record(err, ERR_USAGE, doc->loc, "'package_attributes' is not supported");
    return err_hint(err, "set them in a recipe or a package.py, in a repository of your own");
}

static bool read_package(ConfigReader *reader, const DocEntry *entry)
{
    const Doc *doc = entry->value, *buildable = doc_get(doc, "buildable");
    if (!spec_name_is_valid(entry->key)) {
        err_record(reader->err, ERR_USAGE, entry->loc, "'%s' is not a valid package name",
                   entry->key);
        return err_hint(reader->err, "versions and variants go under 'require' or 'externals'");
    }
    bool can_build = true;
    PackageConfig *package = config_package_entry(reader->arena, reader->config, entry->key);
    Docs externals = {0}, listed = doc_items(reader->arena, doc_get(doc, "externals"));
    vec_extend(reader->arena, &externals, &listed);
    if (!reader_check_keys(reader, doc, "a package's entry", PACKAGE_KEYS, "") ||
        !doc_bool(buildable, "buildable", &can_build, reader->err) ||
        !old_forms_externals(reader, doc, &externals))
        return false;
    if (buildable) {
        package->buildable = can_build ? BUILDABLE_YES : BUILDABLE_NO;
        package->buildable_loc = buildable->loc;
    }
    vec_each (external, &externals)
        if (!read_external_or_defer(reader, entry->key, *external))
            return false;
    return read_requirements(reader, doc, "require", &package->require) &&
           read_requirements(reader, doc, "prefer", &package->prefer) &&
           read_requirements(reader, doc, "conflict", &package->conflict) &&
           read_versions(reader, doc_get(doc, "version"), package) &&
           read_variants(reader, doc_get(doc, "variants"), package) &&
           read_providers(reader, doc_get(doc, "providers"), package) &&
           refuse_attributes(doc_get(doc, "package_attributes"), reader->err) &&
           old_forms_compiler_list(reader, doc_get(doc, "compiler"), &package->compilers) &&
           doc_strs(reader->arena, doc_get(doc, "target"), "target", &package->targets,
                    reader->err);
}

/* No file that works with Spack has a misspelt key, so its author hears of it at once. */
static bool has_typo(Arena *arena, const Doc *package)
{
    Strs known = str_split(arena, PACKAGE_KEYS, ' ');
    vec_each (entry, &package->entries)
        if (!strs_contain(known, entry->key) && str_nearest(entry->key, known))
            return true;
    return false;
}

bool reader_packages(ConfigReader *reader, const Doc *packages)
{
    Arena *arena = reader->arena;
    if (!packages)
        return true;
    vec_each (entry, &packages->entries) {
        if (!read_package(reader, entry) &&
            (has_typo(arena, entry->value) ||
             !reader_defer_for(reader, spec_leading_name(arena, entry->key))))
            return false;
        /* Permissions also apply to what is installed without a solve. */
        PackageConfig *package = map_get(&reader->config->packages, entry->key);
        if (package &&
            !read_permissions(reader, doc_get(entry->value, "permissions"),
                              &package->permissions) &&
            !reader_defer(reader, BEARS_ON_STORE))
            return false;
    }
    return doc_expect_map(packages, "packages", reader->err);
}

bool reader_compilers(ConfigReader *reader, const Doc *compilers)
{
    Docs items = doc_items(reader->arena, compilers);
    vec_each (item, &items) {
        const char *name;
        Doc *external;
        if (!old_forms_compiler(reader, *item, &name, &external)
                ? !reader_defer_for(reader, name)
                : external && !read_external_or_defer(reader, name, external))
            return false;
    }
    return true;
}
