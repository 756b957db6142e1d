/* Reads the `concretizer:` section. */
#include "config/reader.h"
#include "config/stated_host.h"

bool reader_unify(const Doc *doc, Unify *out, Err *err)
{
    bool is_on = true;
    *out = UNIFY_WHEN_POSSIBLE;
    if (doc && str_eq(doc->text, "when_possible"))
        return true;
    if (!doc_bool(doc, "unify", &is_on, err))
        return err_hint(err, "use true, false or when_possible");
    *out = is_on ? UNIFY_ALWAYS : UNIFY_NEVER;
    return true;
}

/* A list that `doc` lacks stays as it is. */
static bool read_filter(ConfigReader *reader, const Doc *doc, ReuseFilter *filter)
{
    const Doc *include = doc_get(doc, "include"), *exclude = doc_get(doc, "exclude");
    filter->include = include ? (Specs){0} : filter->include;
    filter->exclude = exclude ? (Specs){0} : filter->exclude;
    return reader_specs(reader, include, &filter->include) &&
           reader_specs(reader, exclude, &filter->exclude);
}

static bool read_source(ConfigReader *reader, const Doc *doc, ReuseFilter filter, ReuseRules *rules)
{
    const char *type = doc_get_text(doc, "type");
    if (!reader_check_keys(reader, doc, "a source to reuse", "type path include exclude", "") ||
        !read_filter(reader, doc, &filter))
        return false;
    if (str_eq(type, "local") || str_eq(type, "buildcache"))
        vec_push(reader->arena, str_eq(type, "local") ? &rules->installs : &rules->cached, filter);
    /* Externals are always used, as they are in Spack. */
    else if (!str_eq(type, "external"))
        return err_at(reader->err, doc->loc,
                      "the type of a source to reuse must be local, buildcache or external");
    return true;
}

static bool read_reuse_rules(ConfigReader *reader, const Doc *doc, ReuseRules *rules)
{
    Docs sources = doc_items(reader->arena, doc_get(doc, "from"));
    ReuseFilter filter = {0};
    rules->roots = doc->kind == DOC_MAP;
    if ((doc->kind == DOC_MAP &&
         !reader_check_keys(reader, doc, "reuse", "roots include exclude from", "")) ||
        !doc_bool(doc_get(doc, "roots"), "roots", &rules->roots, reader->err) ||
        !read_filter(reader, doc, &filter))
        return false;
    vec_each (source, &sources)
        if (!read_source(reader, *source, filter, rules))
            return false;
    if (!doc_get(doc, "from")) {
        vec_push(reader->arena, &rules->installs, filter);
        vec_push(reader->arena, &rules->cached, filter);
    }
    return true;
}

static bool read_reuse(ConfigReader *reader, const Doc *doc)
{
    if (!doc || (doc->kind != DOC_MAP && !str_eq(doc->text, "dependencies")))
        return doc_bool(doc, "reuse", &reader->config->reuse, reader->err);
    ReuseRules *rules = arena_make(reader->arena, ReuseRules);
    reader->config->reuse_rules = rules;
    return read_reuse_rules(reader, doc, rules) || reader_defer(reader, BEARS_ON_SOLVING);
}

static bool read_targets(ConfigReader *reader, const Doc *doc)
{
    const Doc *granularity = doc_get(doc, "granularity");
    bool is_compatible = true;
    if (!reader_check_keys(reader, doc, "targets", "granularity host_compatible", "") ||
        !doc_bool(doc_get(doc, "host_compatible"), "host_compatible", &is_compatible, reader->err))
        return false;
    reader->config->targets.may_be_foreign = !is_compatible;
    reader->config->targets.are_generic = granularity && str_eq(granularity->text, "generic");
    return !granularity || granularity->kind == DOC_NULL ||
           strs_contain(STRS("generic", "microarchitectures"), granularity->text) ||
           err_at(reader->err, granularity->loc,
                  "granularity must be generic or microarchitectures");
}

/* The solver avoids both a second compiler and a second copy of a package, so most answers obey
 * these settings anyway. */
static bool read_limits(ConfigReader *reader, const Doc *doc)
{
    const Doc *mixing = doc_get(doc, "compiler_mixing");
    const Doc *strategy = doc_get(doc_get(doc, "duplicates"), "strategy");
    Config *config = reader->config;
    bool may_mix = mixing == NULL;
    if (mixing && mixing->kind == DOC_LIST
            ? !doc_strs(reader->arena, mixing, "a package", &config->may_mix, reader->err)
            : !doc_bool(mixing, "compiler_mixing", &may_mix, reader->err))
        return false;
    config->forbids_mixing = may_mix ? NULL : mixing;
    config->forbids_duplicates = strategy && str_eq(strategy->text, "none") ? strategy : NULL;
    return true;
}

bool reader_concretizer(ConfigReader *reader, const Doc *doc)
{
    return reader_check_keys(
               reader, doc, "concretizer",
               "reuse unify timeout targets compiler_mixing duplicates os_compatible splice",
               "concretization_cache enable_node_namespace error_on_timeout "
               "externals force static_analysis") &&
           reader_count(reader, doc, "timeout", &reader->config->solve_timeout) &&
           read_reuse(reader, doc_get(doc, "reuse")) &&
           read_targets(reader, doc_get(doc, "targets")) && read_limits(reader, doc) &&
           stated_host_read_compatible(reader->arena, doc_get(doc, "os_compatible"),
                                       &reader->config->host, reader->err) &&
           reader_unify(doc_get(doc, "unify"), &reader->config->unify, reader->err);
}
