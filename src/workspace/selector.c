#include "workspace/selector.h"

#include "config/toolchains.h"
#include "spec/match.h"

/* A word that is no architecture stays, since recipes may have their own: `auto`, `none`. */
static bool normalise(Workspace *workspace, Term *term, GpuKind kind, Err *err)
{
    Strs values = {0};
    vec_each (value, &term->values) {
        Strs gpus = {0};
        if (str_eq(*value, "native")) {
            if (!workspace_need(workspace, NEED_HOST, err))
                return false;
            gpus = host_gpus(workspace->host, kind);
        }
        Err ignored = err_new(workspace->arena);
        GpuArch arch;
        if (gpus.len)
            vec_extend(workspace->arena, &values, &gpus);
        else if (gpu_arch_parse(workspace->arena, kind, *value, &arch, &ignored))
            vec_push(workspace->arena, &values, arch.name);
        else
            vec_push(workspace->arena, &values, *value);
    }
    term->values = values;
    return true;
}

static bool normalise_all(Workspace *workspace, Spec *spec, Err *err)
{
    vec_each (term, &spec->terms) {
        GpuKind kind = gpu_variant_kind(term->name);
        if ((term->kind == TERM_FACT && !workspace_need(workspace, NEED_HOST, err)) ||
            (kind != GPU_NONE && !normalise(workspace, term, kind, err)))
            return false;
    }
    vec_each (edge, &spec->edges)
        if (!normalise_all(workspace, edge->spec, err))
            return false;
    return true;
}

bool selector_prepare(Workspace *workspace, Spec *spec, Err *err)
{
    Spec *expanded = spec;
    if (!workspace_need(workspace, NEED_CONFIG, err) ||
        !toolchains_expand(workspace->arena, workspace->config, &expanded, err))
        return false;
    *spec = *expanded;
    return normalise_all(workspace, spec, err);
}

bool selector_read(Workspace *workspace, const Doc *rule, Specs *out, Err *err)
{
    ConfigReader reader = {.arena = workspace->arena, .err = err};
    *out = (Specs){0};
    if (!reader_specs(&reader, doc_get(rule, "match"), out))
        return false;
    vec_each (spec, out)
        if (!selector_prepare(workspace, *spec, err))
            return false;
    return out->len || err_at(err, rule->loc, "this entry needs 'match', with a list of specs");
}

bool selector_matches(const Workspace *workspace, Specs specs, const Node *node)
{
    vec_each (spec, &specs)
        if (node_matches(node, *spec, workspace->facts))
            return true;
    return false;
}
