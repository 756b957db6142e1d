#include "build/run.h"

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "base/redact.h"
#include "build/actions.h"
#include "build/ccache.h"
#include "build/diagnose.h"
#include "build/finish.h"
#include "build/resources.h"
#include "build/sources.h"
#include "build/spack.h"
#include "build/stage_edits.h"
#include "build/stubs.h"
#include "build/wrappers.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

typedef struct {
    Arena *arena;
    const Plan *plan;
    const RunOptions *options;
    Strs env;
    int log;
    const char *phase;
    Phase start, end;      /* of the steps at hand */
    bool has_dependencies; /* link_dependencies has been called */
} Run;

bool build_check_stage_root(const char *root, Err *err)
{
    for (const char *c = root; *c; c++) {
        if (!isalnum((unsigned char)*c) && isascii((unsigned char)*c) && !strchr("/._-+@", *c)) {
            err_record(
                err, ERR_FAILED, (Loc){0},
                "cannot build in %s: make and configure scripts break on the '%c' in its path",
                root, *c);
            return err_hint(
                err, "set config:build_stage or HPCPKG_HOME to a path without special characters");
        }
    }
    if (!dir_is_noexec(err->arena, root))
        return true;
    err_record(err, ERR_FAILED, (Loc){0},
               "cannot build in %s: its file system is mounted noexec, so no program can run there",
               root);
    return err_hint(err, "set config:build_stage to a directory on another file system");
}

static void enter_phase(Run *run, const char *phase)
{
    if (!str_eq(run->phase, phase) && run->options->on_phase)
        run->options->on_phase(run->options->context, phase);
    run->phase = phase;
}

static bool run_program(Run *run, const PlanStep *step, Err *err)
{
    off_t start = lseek(run->log, 0, SEEK_END);
    Command command = {
        .argv = step->args, .env = &run->env, .dir = step->dir, .output_fd = run->log};
    int status;
    if (!process_run(&command, &status, err))
        return err_hint(err, "if another package provides it, add that package to build_depends");
    if (status == 0)
        return true;
    const char *program = path_base(step->args.items[0]);
    if (status > 128)
        err_record(err, ERR_FAILED, (Loc){0}, "%s was killed by signal %d", program, status - 128);
    else
        err_record(err, ERR_FAILED, (Loc){0}, "%s exited with status %d", program, status);
    diagnose_failure(run->plan, (size_t)start, status, err);
    return false;
}

static bool run_step(Run *run, const char *phase, const PlanStep *step, Err *err)
{
    enter_phase(run, phase);
    if (dprintf(run->log, "==> [%s] in %s: %s\n", phase, step->dir,
                plan_step_text(run->arena, step)) < 0)
        return err_system(err, "cannot write %s", run->plan->log);
    if (step->action == ACTION_RUN ? run_program(run, step, err)
                                   : action_perform(run->arena, step, err))
        return true;
    err->kind = ERR_FAILED;
    if (step->action != ACTION_RUN)
        diagnose_sandbox(run->plan, err->message, err);
    /* Point at the recipe only if it is the likely cause, which it rarely is when a program
     * fails. */
    if (!err->detail || step->action != ACTION_RUN || str_eq(phase, "patch"))
        err->loc = step->loc;
    return false;
}

/* Checks that a resource or patch stays in the source directory. An archive may have put a symbolic
 * link at its destination. */
static bool check_in_source(const Run *run, const PlanInput *input, Err *err)
{
    Arena *arena = run->arena;
    const char *dir = path_absolute(arena, input->destination), *real;
    const char *source = file_real_path(arena, run->plan->source_dir);
    if (!source || str_eq(dir, run->plan->source_dir))
        return true;
    if (input->role == INPUT_RESOURCE)
        dir = path_dir(arena, dir);
    while (!(real = file_real_path(arena, dir)))
        dir = path_dir(arena, dir);
    if (path_within(real, source))
        return true;
    err_record(err, ERR_FAILED, input->loc, "%s is a link that points outside the source directory",
               dir);
    return false;
}

/* Completes the stage with what depends on the files of the dependencies. This comes as late as it
 * can, so that the source is unpacked while the last of them is still being installed. */
static bool link_dependencies(Run *run, Err *err)
{
    if (run->has_dependencies)
        return true;
    run->has_dependencies = true;
    if (run->options->await_dependencies)
        run->options->await_dependencies(run->options->context);
    return wrappers_link_dependencies(run->arena, run->plan, err) &&
           stubs_link(run->arena, run->plan, err);
}

static bool add_input(Run *run, const PlanInput *input, Err *err)
{
    if (input->resource)
        return resources_place(run->arena, run->plan, input, err);
    if (!check_in_source(run, input, err))
        return false;
    if (input->role == INPUT_SOURCE)
        return fetch_stage(run->arena, &input->fetched, input->destination, err);
    if (input->role == INPUT_RESOURCE)
        return fetch_stage_over(run->arena, &input->fetched, input->destination, err);
    PlanStep step;
    return link_dependencies(run, err) &&
           sources_patch_step(run->arena, run->plan, input, &step, err) &&
           (run_step(run, "patch", &step, err) ||
            err_context(err, "%s does not apply", sources_patch_name(run->arena, input)));
}

static void set_environment(Run *run, const Plan *plan)
{
    run->env = plan_environment(run->arena, plan);
    if (run->options->make_flags && !map_get(&plan->env, "MAKEFLAGS"))
        vec_push(run->arena, &run->env,
                 str_fmt(run->arena, "MAKEFLAGS=%s", run->options->make_flags));
    vec_each (name, &plan->passed_variables)
        if (env_get(*name) && !map_get(&plan->env, *name))
            vec_push(run->arena, &run->env, str_fmt(run->arena, "%s=%s", *name, env_get(*name)));
}

static bool open_log(Run *run, Err *err)
{
    run->log = open(run->plan->log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (run->log < 0)
        return err_system(err, "cannot write %s", run->plan->log);
    set_environment(run, run->plan);
    return true;
}

/* Only their code knows what Spack's packages set for a YAML recipe that depends on them. */
static bool ask_spack_dependencies(Run *run, Err *err)
{
    Plan changed = *run->plan;
    if (!changed.spack.graph || changed.spack.is_package)
        return true;
    if (!spack_environment(run->arena, run->plan, &changed.env, err))
        return false;
    set_environment(run, &changed);
    return true;
}

static bool blame_phase(const Run *run, Err *err)
{
    return err_context(err, "%s failed in %s", node_label(run->arena, run->plan->node), run->phase);
}

/* Makes the directories that the sandbox has to let the build write to. */
static bool stage(Run *run, Err *err)
{
    const Plan *plan = run->plan;
    return file_remove(plan->stage, err) && dir_make(plan->stage, err) &&
           dir_make(plan->wrapper_dir, err) && ccache_prepare(run->arena, plan, err) &&
           open_log(run, err);
}

static bool furnish_stage(void *context, Err *err)
{
    Run *run = context;
    const Plan *plan = run->plan;
    if (!dir_make(plan->build_dir, err) || !dir_make(plan->temp_dir, err) ||
        !wrappers_link(run->arena, plan, err) ||
        (plan->spack.graph && !link_dependencies(run, err)))
        return blame_phase(run, err);
    Strs planned = plan_environment(run->arena, plan);
    Buf lines = {.arena = run->arena};
    vec_each (entry, &planned)
        buf_fmt(&lines, "==> [environment] %s\n", redact_urls(run->arena, *entry));
    fd_write_all(run->log, buf_text(&lines), lines.len);
    return true;
}

static bool add_inputs(Run *run, Err *err)
{
    vec_each (input, &run->plan->inputs)
        if (!add_input(run, input, err))
            return false;
    return dir_make(run->plan->source_dir, err) && link_dependencies(run, err);
}

static void enter_spack_phase(void *context, const char *phase)
{
    enter_phase(context, phase);
}

/* One process runs as much as it can, since a package's phases share what they set on `self`. */
static bool run_spack_package(Run *run, Err *err)
{
    SpackRun spack = {.patches = run->start == PHASE_AFTER_PATCH,
                      .builds = run->end > PHASE_INSTALL,
                      .env = run->env,
                      .log = run->log,
                      .on_phase = enter_spack_phase,
                      .context = run};
    enter_phase(run, "setup");
    return spack_run(run->arena, run->plan, &spack, err);
}

static bool run_steps(void *context, Err *err)
{
    Run *run = context;
    bool ok = run->start != PHASE_AFTER_PATCH || add_inputs(run, err);
    if (run->plan->spack.is_package)
        return (ok && run_spack_package(run, err)) || blame_phase(run, err);
    vec_each (step, &run->plan->steps)
        if (step->phase >= run->start && step->phase < run->end)
            ok = ok && run_step(run, phase_name(step->phase), step, err);
    return ok || blame_phase(run, err);
}

static bool run_in_sandbox(Run *run, Phase start, Phase end, Err *err)
{
    Sandbox sandbox = run->plan->sandbox;
    sandbox.loopback =
        start == PHASE_CHECK || (run->plan->spack.is_package && run->plan->spack.runs_tests);
    vec_each (input, &run->plan->inputs)
        vec_push(run->arena, &sandbox.inputs, input->fetched.path);
    sandbox.may_linger = run->options->lets_sandbox_linger;
    sandbox.preparation =
        start == PHASE_AFTER_PATCH && !run->plan->spack.graph ? furnish_stage : NULL;
    run->start = start;
    run->end = end;
    return sandbox_run(&sandbox, run_steps, run, err);
}

static bool check_result(Run *run, Err *err)
{
    const Plan *plan = run->plan;
    enter_phase(run, BUILD_VERIFY);
    if (!finish_prefix(run->arena, plan, err) ||
        !transport_check(run->arena, plan->prefix, plan->transports, err))
        return false;
    return device_check(run->arena, plan->prefix, &plan->device, run->options->notices, err);
}

static bool run_phases(Arena *arena, const Plan *plan, const RunOptions *options, Phase start,
                       Phase end, Err *err)
{
    Run run = {.arena = arena, .plan = plan, .options = options, .log = -1};
    if (!plan_check_runnable(plan, err) ||
        (start == PHASE_AFTER_PATCH &&
         !stage_edits_save(arena, plan->stage, options->notices, err)))
        return false;
    enter_phase(&run, start == PHASE_AFTER_PATCH ? BUILD_STAGE : phase_name(start));
    bool is_last = end == PHASE_COUNT;
    bool has_checks =
        plan->steps.len && plan->steps.items[plan->steps.len - 1].phase == PHASE_CHECK;
    /* The stage is furnished while the sandbox is set up, unless Spack's packages need it sooner.
     */
    bool ok = ((start == PHASE_AFTER_PATCH ? stage(&run, err) : open_log(&run, err)) ||
               blame_phase(&run, err)) &&
              (start != PHASE_AFTER_PATCH || !plan->spack.graph || furnish_stage(&run, err)) &&
              (!is_last || ask_spack_dependencies(&run, err) || blame_phase(&run, err)) &&
              run_in_sandbox(&run, start, is_last ? PHASE_CHECK : end, err) &&
              (!is_last || !has_checks || run_in_sandbox(&run, PHASE_CHECK, end, err)) &&
              (!is_last || check_result(&run, err) || blame_phase(&run, err));
    if (run.log >= 0)
        close(run.log);
    /* After build_prepare the caller goes on working in the stage, and after build_run it may
     * remove it. */
    if (!ok || (end != PHASE_CONFIGURE && !(is_last && start == PHASE_AFTER_PATCH)))
        stage_edits_watch(arena, plan->stage);
    return ok;
}

bool build_stage(Arena *arena, const Plan *plan, const RunOptions *options, Err *err)
{
    return run_phases(arena, plan, options, PHASE_AFTER_PATCH, PHASE_BEFORE_CONFIGURE, err);
}

bool build_run(Arena *arena, const Plan *plan, const RunOptions *options, Err *err)
{
    return run_phases(arena, plan, options, PHASE_AFTER_PATCH, PHASE_COUNT, err);
}

bool build_prepare(Arena *arena, const Plan *plan, const RunOptions *options, Err *err)
{
    return run_phases(arena, plan, options, PHASE_AFTER_PATCH, PHASE_CONFIGURE, err);
}

bool build_resume(Arena *arena, const Plan *plan, const RunOptions *options, Err *err)
{
    return run_phases(arena, plan, options, PHASE_CONFIGURE, PHASE_COUNT, err);
}
