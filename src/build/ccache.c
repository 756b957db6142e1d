#include "build/ccache.h"

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "build/toolchain.h"
#include "wrapper/protocol.h"

#include <unistd.h>

/* Whether ccache knows the compiler, and it takes -ffile-prefix-map. */
static bool can_be_cached(const Node *compiler)
{
    static const struct {
        const char *package;
        long since; /* a major version */
    } compilers[] = {
        {"gcc", 8},  {"llvm", 10}, {"llvm-amdgpu", 4},
        {"aocc", 3}, {"hip", 4},   {"intel-oneapi-compilers", 2021},
    };
    for (size_t i = 0; i < COUNT_OF(compilers); i++)
        if (str_eq(compiler->name, compilers[i].package))
            return strtol(compiler->version.text, NULL, 10) >= compilers[i].since;
    return false;
}

static bool identify_compilers(const Scope *scope, Plan *plan)
{
    Strs names = STRS("c", "cxx", "hip");
    bool any = false;
    vec_each (name, &names) {
        const Language *language = language_for(*name);
        const Node *compiler = toolchain_compiler(scope, language);
        if (!compiler || !can_be_cached(compiler))
            continue;
        map_put(scope->arena, &plan->env,
                str_fmt(scope->arena, WRAPPER_CCACHE_ID "%s", language->suffix), compiler->hash);
        any = true;
    }
    return any;
}

void ccache_configure(const Scope *scope, Plan *plan)
{
    Arena *arena = scope->arena;
    const Config *config = scope->site->config;
    if (!config->ccache || !identify_compilers(scope, plan))
        return;
    const char *program = process_which(arena, "ccache", env_get("PATH") ? env_get("PATH") : "");
    if (!program) {
        Err lack = err_new(arena);
        err_record(&lack, ERR_FAILED, (Loc){0},
                   "config sets ccache: true, but ccache is not on PATH");
        err_record_hint(&lack, "install ccache, or set 'ccache: false' under 'config'");
        plan->obstacle = arena_copy(arena, &lack, sizeof lack);
        return;
    }
    const char *directory = config->ccache_dir
                                ? config->ccache_dir
                                : path_join(arena, scope->site->layout->cache_dir, "ccache");
    const Node *cuda = node_dependency(arena, scope->node, "cuda");
    if (cuda)
        map_put(arena, &plan->env, WRAPPER_CCACHE_ID "CUDA", cuda->hash);
    program = path_absolute(arena, program);
    map_put(arena, &plan->env, WRAPPER_CCACHE, program);
    map_put(arena, &plan->env, WRAPPER_CCACHE_DIR, directory);
    vec_push(arena, &plan->sandbox.writable, directory);
    vec_push(arena, &plan->sandbox.inputs, program);
}

bool ccache_prepare(Arena *arena, const Plan *plan, Err *err)
{
    const char *directory = map_get(&plan->env, WRAPPER_CCACHE_DIR);
    if (!directory)
        return true;
    if (!dir_make(directory, err) ||
        (access(directory, W_OK) != 0 && !err_system(err, "cannot write to %s", directory)))
        return err_hint(err, "set config:ccache_dir to a directory that you can write to");
    Strs names = STRS(WRAPPER_NVCC, WRAPPER_NVCC_PASSES);
    vec_each (name, &names) {
        const char *link = path_join(arena, plan->wrapper_dir, *name);
        if (symlink(plan->wrapper, link) != 0)
            return err_system(err, "cannot create %s", link);
    }
    return true;
}
