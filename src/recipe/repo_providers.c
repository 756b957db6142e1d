/* Lists the providers of a virtual, and decides when the indexes' word for that is enough. */
#include "recipe/repo_internal.h"

static bool add_providers(Repos *repos, RepoIndex *index, const char *virtual_name, Strs *out,
                          Err *err)
{
    Strs names = {0};
    if (!repo_index_providers(index, virtual_name, &names, err))
        return false;
    vec_each (name, &names)
        if (repos_home_of(repos, *name) == index)
            vec_push(repos->arena, out, *name);
    return true;
}

bool repos_providers(Repos *repos, const char *virtual_name, Strs *out, Err *err)
{
    Strs *providers = map_get(&repos->providers, virtual_name);
    if (!providers) {
        providers = arena_make(repos->arena, Strs);
        vec_each (index, &repos->indexes)
            if (!add_providers(repos, *index, virtual_name, providers, err))
                return false;
        if (!repos->uses_bundled && repos->manifest.toolchain.len &&
            !add_providers(repos, repos->bundled, virtual_name, providers, err))
            return false;
        strs_sort_unique(providers);
        map_put(repos->arena, &repos->providers, str_dup(repos->arena, virtual_name), providers);
    }
    *out = (Strs){0};
    vec_extend(repos->arena, out, providers);
    return true;
}

void repos_trust_index(Repos *repos)
{
    vec_each (index, &repos->indexes)
        repos->may_lack_providers |= repo_index_trust(*index);
}

bool repos_may_lack_providers(const Repos *repos)
{
    return repos->may_lack_providers;
}

void repos_need_all_providers(Repos *repos)
{
    repos->may_lack_providers = false;
    vec_each (index, &repos->indexes)
        repo_index_check_all(*index);
}

void repos_suspect(Repos *repos, Strs names)
{
    vec_each (index, &repos->indexes)
        repo_index_check_some(*index, names);
}

void repos_forget_answers(Repos *repos)
{
    repos->providers = (Map){0};
}

bool repos_confirm(Repos *repos, bool *outdated, Err *err)
{
    bool has_trusted = false;
    vec_each (index, &repos->indexes)
        has_trusted |= repo_index_is_trusted(*index);
    *outdated = false;
    if (!has_trusted)
        return true;
    Map answers = repos->providers;
    repos->providers = (Map){0};
    for (size_t i = 0; answers.entries.len && i < repos->indexes.len; i++)
        repo_index_review_trust(repos->indexes.items[i]);
    bool ok = true;
    map_each (answer, &answers) {
        Strs providers;
        ok = ok && repos_providers(repos, answer->key, &providers, err);
        *outdated |= ok && !strs_equal(providers, *(const Strs *)answer->value);
    }
    /* Lists that were good enough for this caller need not be for the next. */
    if (repos->may_lack_providers)
        repos->providers = (Map){0};
    repos->may_lack_providers = false;
    vec_each (index, &repos->indexes)
        repo_index_end_trust(*index);
    return ok;
}
