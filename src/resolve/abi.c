#include "resolve/abi.h"

#include "build/scope.h"

bool abi_of(Workspace *workspace, const Node *node, Abi *out, Err *err)
{
    Arena *arena = workspace->arena;
    Scope scope;
    *out = (Abi){0};
    if (!workspace_need(workspace, NEED_REPOS | NEED_HOST | NEED_STORE, err))
        return false;
    BuildSite site = workspace_build_site(workspace, 1);
    if (!scope_open(arena, &site, node, &scope, err))
        return false;
    vec_each (part, &scope.rules.abi_libraries) {
        Strs *patterns = arena_make(arena, Strs);
        if (!scope_expand_all(&scope, &part->values, patterns, err))
            return false;
        map_put(arena, &out->parts, part->name, patterns);
    }
    return scope_expand_one(&scope, scope.rules.abi, &out->name, err) &&
           scope_expand_all(&scope, &scope.rules.libraries, &out->libraries, err);
}

bool abi_is_shared(const Abi *a, const Abi *b)
{
    return a->name && str_eq(a->name, b->name);
}
