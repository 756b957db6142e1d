#include "recipe/spack/cray_gtl.h"

static void set(Compiler *compiler, Settings *settings, const char *name, const char *value)
{
    Setting setting = {.name = name};
    vec_push(compiler->arena, &setting.values, (Template){value, {.file = compiler->recipe->path}});
    vec_push(compiler->arena, settings, setting);
}

bool cray_gtl_add(Compiler *compiler, const char *back_end)
{
    Arena *arena = compiler->arena;
    BuildBlock block = {.rules = arena_make(arena, BuildRules)};
    if (!cond_parse(arena, str_fmt(arena, "+%s ^mpi=cray-mpich", back_end),
                    (Loc){.file = compiler->recipe->path}, NULL, &block.when, compiler->err))
        return false;
    set(compiler, &block.rules->flags, "ldflags",
        str_fmt(arena, "-Wl,-rpath,${^mpi.gtl_%s | sub '/[^/]*$' ''}", back_end));
    set(compiler, &block.rules->flags, "ldlibs", str_fmt(arena, "-Wl,${^mpi.gtl_%s}", back_end));
    set(compiler, &block.rules->run_env, "MPICH_GPU_SUPPORT_ENABLED", "1");
    vec_push(arena, &compiler->recipe->blocks, block);
    return true;
}
