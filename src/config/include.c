#include "config/include.h"

#include "base/file.h"
#include "base/path.h"
#include "config/scopes.h"
#include "config/when.h"

enum { DEEPEST_INCLUDE = 8 };

static bool condition_holds(ConfigReader *reader, const Doc *when, bool *out)
{
    const Facts *facts;
    *out = true;
    return !when || (reader_facts(reader, &facts) &&
                     when_holds(reader->arena, when, facts, out, reader->err));
}

/* Spack's files are named for their one section. Any other file may say where the store is. */
static Bearing bearing_of(const Doc *place)
{
    const char *name = place && place->text ? path_base(place->text) : "";
    if (strs_contain(STRS("packages.yaml", "compilers.yaml", "concretizer.yaml", "toolchains.yaml"),
                     name))
        return BEARS_ON_SOLVING;
    return str_eq(name, "mirrors.yaml") ? BEARS_ON_MIRRORS
           : str_eq(name, "repos.yaml") ? BEARS_ON_REPOS
                                        : BEARS_ON_STORE;
}

static bool add_local(ConfigReader *reader, const Doc *place, bool is_optional, Strs *out)
{
    const char *path = NULL;
    bool is_there = reader_url(reader, place, "an include", &path) &&
                    (file_may_exist(path) ||
                     err_at(reader->err, place->loc, "the included file %s does not exist", path));
    if (is_there)
        vec_push(reader->arena, out, path);
    else if (is_optional)
        *reader->err = err_new(reader->err->arena);
    return is_there || is_optional;
}

static bool add_path(ConfigReader *reader, const Doc *doc, Strs *out)
{
    const Doc *place = doc;
    bool is_optional = false, is_wanted = true;
    if (doc->kind == DOC_MAP) {
        if (!reader_check_keys(reader, doc, "an include",
                               "path optional name when branch commit git paths sha256 tag",
                               "path_override_env_var prefer_modify") ||
            !doc_bool(doc_get(doc, "optional"), "optional", &is_optional, reader->err))
            return false;
        place = doc_get(doc, "path");
        if (!condition_holds(reader, doc_get(doc, "when"), &is_wanted))
            return reader_defer(reader, bearing_of(place));
    }
    const char *text = NULL;
    if (!is_wanted)
        return true;
    if (!doc_text(place, "an include", &text, reader->err))
        return false;
    if (!text || (strstr(text, "://") && !str_starts(text, "file:"))) {
        err_record(reader->err, ERR_USAGE, doc->loc, "only a local file can be included");
        err_record_hint(reader->err, "download it, and give its path");
    } else if (add_local(reader, place, is_optional, out)) {
        return true;
    }
    return reader_defer(reader, bearing_of(place));
}

/* The first include has the highest priority, as in Spack 1.0 and later. */
bool include_paths(ConfigReader *reader, const Doc *list, Strs *out)
{
    Docs items = doc_items(reader->arena, list);
    *out = (Strs){0};
    for (size_t i = items.len; i-- > 0;)
        if (!add_path(reader, items.items[i], out))
            return false;
    return true;
}

static bool read_list(ConfigReader *reader, const Doc *list, int depth, Docs *out)
{
    Strs paths;
    Docs scopes;
    if (list && depth == DEEPEST_INCLUDE)
        return err_at(reader->err, list->loc,
                      "includes are nested more than %d deep, or a file includes itself", depth);
    if (!include_paths(reader, list, &paths) ||
        !scopes_read(reader->arena, &(Layout){0}, paths, &scopes, reader->err))
        return false;
    vec_each (scope, &scopes) {
        if (!read_list(reader, doc_get(*scope, "include"), depth + 1, out))
            return false;
        vec_push(reader->arena, out, *scope);
    }
    return true;
}

bool include_read(ConfigReader *reader, const Doc *list, Docs *out)
{
    return read_list(reader, list, 0, out);
}

bool include_expand(ConfigReader *reader, Docs scopes, Docs *out)
{
    vec_each (scope, &scopes) {
        if (!include_read(reader, doc_get(*scope, "include"), out))
            return false;
        vec_push(reader->arena, out, *scope);
    }
    return true;
}
