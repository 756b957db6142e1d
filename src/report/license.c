#include "report/license.h"

#include "base/path.h"
#include "base/regex.h"
#include "doc/yaml.h"

#include <strings.h>

bool license_list_read(Arena *arena, const char *data_root, LicenseList *out, Err *err)
{
    Doc *doc;
    *out = (LicenseList){0};
    return yaml_read_file(arena, path_join(arena, data_root, "data/licenses.yaml"), &doc, err) &&
           doc_strs(arena, doc_get(doc, "licenses"), "a licence", &out->licenses, err) &&
           doc_strs(arena, doc_get(doc, "exceptions"), "an exception", &out->exceptions, err);
}

static bool is_listed(Strs list, const char *word)
{
    vec_each (name, &list)
        if (strcasecmp(*name, word) == 0)
            return true;
    return false;
}

bool license_is_expression(Arena *arena, const LicenseList *list, const char *text, Strs *own)
{
    static const char grammar[] =
        "\\A((([A-Za-z0-9.-]+)\\+?(?: WITH (?3))?|\\((?1)\\))(?: (?:AND|OR) (?2))*)\\z";
    Err ignored = err_new(arena);
    Strs match = {0}, found = {0};
    if (!regex_search(arena, grammar, text, &match, &ignored) || !match.len)
        return false;
    Strs words =
        str_split(arena, str_replace(arena, str_replace(arena, text, "(", ""), ")", ""), ' ');
    /* By the grammar, names and operators take turns. */
    for (size_t i = 0; i < words.len; i += 2) {
        const char *name = words.items[i];
        bool is_exception = i && str_eq(words.items[i - 1], "WITH");
        if (!is_exception && str_starts(name, "LicenseRef-") && !str_ends(name, "+"))
            vec_push(arena, &found, name);
        else if (!is_listed(is_exception ? list->exceptions : list->licenses, name))
            return false;
    }
    vec_each (name, &found)
        strs_add(arena, own, *name);
    return true;
}
