#include "build/system_compiler.h"

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "build/toolchain.h"
#include "build/wrappers.h"
#include "recipe/index/stamp.h"
#include "wrapper/protocol.h"

#include <fcntl.h>
#include <stdio.h>

enum { PROBE_TIMEOUT_S = 30 };

static const char *program_for(Arena *arena, const char *language)
{
    return process_which(arena, language_for(language)->generic_name, "/usr/bin:/bin");
}

/* gcc answers the first option with its whole version, and clang the second. */
static const char *probe(Arena *arena, const char *program)
{
    Err ignored = err_new(arena);
    Command command = {.argv = STRS(program, "-dumpfullversion", "-dumpversion"), .dir = "/"};
    Captured said;
    if (!process_capture(arena, &command, PROBE_TIMEOUT_S, &said, &ignored) || said.status)
        return NULL;
    const char *real = file_real_path(arena, program);
    return str_fmt(arena, "%s@%.*s", real && strstr(path_base(real), "lang") ? "llvm" : "gcc",
                   (int)strspn(said.out, "0123456789."), said.out);
}

/* Such as "gcc@12.2.0", or a list if the languages differ. Running the compilers would take as long
 * as a small solve, so the answer is kept for as long as their files stay the same. */
static const char *identify(Arena *arena, const Layout *layout)
{
    Strs languages = LANGUAGE_VIRTUALS, programs = {0}, found = {0};
    Buf stamps = {.arena = arena};
    vec_each (language, &languages) {
        const char *program = program_for(arena, *language);
        if (program)
            vec_push(arena, &programs, program);
        buf_fmt(&stamps, "%jx ",
                (uintmax_t)(program ? stamp_even_if_recent(AT_FDCWD, program) : 0));
    }
    const char *path = path_join(arena, layout->cache_dir, "system-compiler");
    const char *key = buf_text(&stamps);
    Err ignored = err_new(arena);
    Str memo;
    if (file_read(arena, path, &memo, &ignored) && str_starts(memo.ptr, key))
        return memo.ptr + strlen(key);
    bool is_whole = true;
    vec_each (program, &programs) {
        const char *compiler = probe(arena, *program);
        if (compiler)
            strs_add(arena, &found, compiler);
        is_whole &= compiler != NULL;
    }
    const char *text = strs_join(arena, found, ",");
    if (is_whole && dir_make(layout->cache_dir, &ignored))
        file_replace(path, str_of(str_fmt(arena, "%s%s", key, text)), false, &ignored);
    return text;
}

static bool is_without_compiler(const Node *node)
{
    return node->rules && strchr(node->rules, ':') && !node_compiler(node);
}

/* A solve asks for each node. The answer is "" if the system has no compiler. */
static const char *this_machines(const Layout *layout)
{
    static char text[256];
    static bool is_known;
    if (!is_known) {
        Arena *scratch = arena_new();
        snprintf(text, sizeof text, "%s", identify(scratch, layout));
        arena_free(scratch);
        is_known = true;
    }
    return text;
}

const char *system_compiler_for(const Layout *layout, const Node *node)
{
    if (!is_without_compiler(node))
        return NULL;
    if (str_ends(node->rules, ":"))
        return *this_machines(layout) ? this_machines(layout) : NULL;
    const char *mark = strchr(node->rules, '%');
    return mark ? mark + 1 : NULL;
}

void system_compiler_configure(Arena *arena, const Layout *layout, Plan *plan)
{
    if (!is_without_compiler(plan->node))
        return;
    const char *named = system_compiler_for(layout, plan->node), *here = this_machines(layout);
    if (!str_eq(named ? named : "", here)) {
        plan->spack.compiler_mismatch =
            str_fmt(arena, "its hash is for %s, and this machine has %s",
                    named ? named : "a machine that has none", *here ? here : "none");
        return;
    }
    plan->spack.has_system_compiler = true;
    Strs languages = LANGUAGE_VIRTUALS;
    vec_each (language, &languages) {
        const char *program = program_for(arena, *language);
        if (program)
            map_put(arena, &plan->env,
                    str_fmt(arena, WRAPPER_COMPILER "%s", language_for(*language)->suffix),
                    program);
    }
}

bool system_compiler_check(Arena *arena, const Plan *plan, Err *err)
{
    if (!plan->spack.compiler_mismatch || !wrappers_undeclared(arena, plan).len)
        return true;
    *err = err_new(err->arena);
    err_record(err, ERR_FAILED, (Loc){0}, "it uses the system's compiler, but %s",
               plan->spack.compiler_mismatch);
    return err_hint(err, "concretize it again on this machine, with --force in an environment, or "
                         "add depends_on(\"c\", type=\"build\") to its package.py");
}
