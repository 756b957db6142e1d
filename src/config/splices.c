#include "config/splices.h"

static bool read_spec(Arena *arena, const Doc *rule, const char *key, Spec **out, Err *err)
{
    const Doc *doc = doc_get(rule, key);
    const char *text = NULL;
    if (!doc || doc->kind == DOC_NULL)
        return err_at(err, rule->loc, "a splice needs a 'target' and a 'replacement'");
    return doc_text(doc, key, &text, err) && spec_parse(arena, text, doc_text_loc(doc), out, err) &&
           ((*out)->name || (*out)->hash ||
            err_at(err, doc->loc, "a splice's %s has to name a package or a hash", key));
}

bool splices_read(Arena *arena, const Config *config, SpliceSettings *out, Err *err)
{
    const Doc *doc = doc_get(doc_get(config->doc, "concretizer"), "splice");
    *out = (SpliceSettings){0};
    if (!doc_check_keys(doc, "'splice'", STRS("explicit", "automatic"), err) ||
        !doc_bool(doc_get(doc, "automatic"), "automatic", &out->is_automatic, err))
        return false;
    Docs items = doc_items(arena, doc_get(doc, "explicit"));
    vec_each (item, &items) {
        SpliceRule rule = {.is_transitive = true, .loc = (*item)->loc};
        if (!doc_check_keys(*item, "a splice", STRS("target", "replacement", "transitive"), err) ||
            !read_spec(arena, *item, "target", &rule.target, err) ||
            !read_spec(arena, *item, "replacement", &rule.replacement, err) ||
            !doc_bool(doc_get(*item, "transitive"), "transitive", &rule.is_transitive, err))
            return false;
        vec_push(arena, &out->rules, rule);
    }
    return true;
}
