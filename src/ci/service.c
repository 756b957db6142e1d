#include "ci/service.h"

#include "doc/yaml.h"

Doc *ci_text(Arena *arena, const char *text)
{
    Doc *doc = doc_new_text(arena, text);
    doc->quoted = true;
    return doc;
}

Doc *ci_list(Arena *arena, Strs texts)
{
    Doc *list = doc_new(arena, DOC_LIST);
    vec_each (text, &texts)
        vec_push(arena, &list->items, ci_text(arena, *text));
    return list;
}

Doc *ci_literal(Arena *arena, const char *yaml)
{
    Err err = err_new(arena);
    Doc *doc;
    if (!yaml_read_text(arena, str_of(yaml), "(built in)", &doc, &err))
        abort();
    return doc;
}

Strs ci_job_list(Arena *arena, const CiJob *job, const char *key)
{
    Docs items = doc_items(arena, doc_get(job->attributes, key));
    Strs texts = {0};
    vec_each (item, &items)
        vec_push(arena, &texts, (*item)->text);
    return texts;
}

Doc *ci_job_variables(Arena *arena, const CiJob *job)
{
    Doc *variables = doc_new(arena, DOC_MAP);
    const Doc *written = doc_get(job->attributes, "variables");
    if (written)
        vec_extend(arena, &variables->entries, &written->entries);
    Strs hashes = {0};
    vec_each (node, &job->nodes)
        vec_push(arena, &hashes, (*node)->hash);
    if (hashes.len)
        doc_put(arena, variables, CI_HASHES_VARIABLE,
                ci_text(arena, strs_join(arena, hashes, " ")));
    return variables;
}

void ci_job_pass_on(Arena *arena, const CiService *service, const CiJob *job, Doc *to)
{
    Strs keys = str_split(arena, service->own_keys, ' ');
    vec_each (entry, &job->attributes->entries)
        if (strs_contain(keys, entry->key) && entry->value->kind != DOC_NULL)
            doc_put(arena, to, entry->key, entry->value);
}
