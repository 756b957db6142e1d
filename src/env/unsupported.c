#include "env/unsupported.h"

#include "config/scopes.h"

#include <strings.h>

static const struct {
    const char *path;     /* keys joined by ":" */
    const char *harmless; /* the values that mean what hpcpkg does anyway */
    const char *way_out;
} SETTINGS[] = {
    {"include_concrete", "", "list the other environment's specs here"},
};

static const Doc *find(Arena *arena, const Doc *doc, const char *path)
{
    Strs keys = str_split(arena, path, ':');
    vec_each (key, &keys)
        doc = doc_get(doc, *key);
    return doc;
}

static bool refuse(const Doc *doc, const char *what, const char *way_out, Err *err)
{
    err_record(err, ERR_USAGE, doc->loc,
               "'%s' is not supported, and ignoring it would change what is concretized", what);
    return err_hint(err, "remove it; %s", way_out);
}

bool unsupported_check(Arena *arena, const EnvManifest *manifest, Err *err)
{
    const Doc *config = scopes_merge(arena, manifest->scopes);
    for (size_t i = 0; i < COUNT_OF(SETTINGS); i++) {
        const Doc *doc = find(arena, manifest->written, SETTINGS[i].path);
        doc = doc ? doc : find(arena, config, SETTINGS[i].path);
        if (doc && (doc->kind == DOC_TEXT ? strcasecmp(doc->text, SETTINGS[i].harmless) != 0
                                          : doc->items.len || doc->entries.len))
            return refuse(doc, SETTINGS[i].path, SETTINGS[i].way_out, err);
    }
    return true;
}
