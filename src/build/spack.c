#include "build/spack.h"

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "build/diagnose.h"
#include "build/run_env.h"
#include "build/spack_graph.h"
#include "build/system_compiler.h"
#include "wrapper/protocol.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static bool sees_spack_package(const Scope *scope)
{
    Nodes visible = scope_visible_nodes(scope);
    vec_each (node, &visible)
        if (node_namespace(scope->arena, *node))
            return true;
    return false;
}

static bool find_yaml_externals(const Scope *scope, SpackPlan *spack, Err *err)
{
    Nodes below = node_closure(scope->arena, scope->node, DEP_ANY, DEP_ANY);
    vec_each (node, &below) {
        const Recipe *recipe = NULL;
        if ((*node)->external && !repos_find_for(scope->site->repos, *node, &recipe, err))
            return false;
        if (recipe && !recipe->spack)
            vec_push(scope->arena, &spack->yaml_externals, (*node)->hash);
    }
    return true;
}

static Strs driver_command(Arena *arena, const Plan *plan, const char *command)
{
    Strs argv = {0};
    vec_extend(arena, &argv, &plan->spack.driver);
    vec_push(arena, &argv, command);
    vec_push(arena, &argv, plan->spack.graph);
    return argv;
}

/* Spack wraps cpp too, and some packages rely on it to find their dependencies' headers. It is that
 * of the C compiler, as cpp-13 is of gcc-13, or else the system's. */
static void wrap_preprocessor(Arena *arena, Plan *plan)
{
    const char *cc = map_get(&plan->compilers, "cc");
    if (!cc)
        return;
    const char *name = str_replace(arena, path_base(cc), "gcc", "cpp");
    const char *cpp = strstr(name, "cpp") ? process_which(arena, name, path_dir(arena, cc)) : NULL;
    if (!cpp && !(cpp = process_which(arena, "cpp", "/usr/bin:/bin")))
        return;
    map_put(arena, &plan->compilers, "cpp", cpp);
    map_put(arena, &plan->env, WRAPPER_COMPILER "CPP", cpp);
}

bool spack_plan(const Scope *scope, bool with_checks, Plan *plan, Err *err)
{
    Arena *arena = scope->arena;
    const BuildSite *site = scope->site;
    Strs repos = repos_spack_roots(site->repos);
    bool is_package = scope->recipe->spack != NULL;
    if (!repos.len || !(is_package || sees_spack_package(scope)))
        return true;
    SpackPlan *spack = &plan->spack;
    *spack = (SpackPlan){
        .is_package = is_package,
        .repos = repos,
        .graph = path_join(arena, plan->stage, "graph.json"),
        .results = path_join(arena, plan->stage, "results.json"),
        .store = site->store,
        .jobs = site->jobs,
        .runs_tests = with_checks,
    };
    if (!spack_driver_command(arena, site->layout->data_root, &spack->driver, err) ||
        !find_yaml_externals(scope, spack, err))
        return false;
    vec_extend(arena, &plan->sandbox.needed, &repos);
    vec_push(arena, &plan->sandbox.needed, site->layout->data_root);
    vec_each (setting, &scope->rules.env)
        vec_push(arena, &spack->own_variables, setting->name);
    if (is_package) {
        RunEnv run_env;
        if (!run_env_of_recipe(arena, site, plan->node, &run_env, err))
            return false;
        spack->run_env = run_env.changes;
        system_compiler_configure(arena, site->layout, plan);
        wrap_preprocessor(arena, plan);
        map_put(arena, &plan->env, WRAPPER_KEEP_WERROR, "none");
        vec_push(arena, &plan->steps,
                 (PlanStep){.phase = PHASE_BUILD,
                            .args = driver_command(arena, plan, "build"),
                            .dir = plan->source_dir,
                            .loc = {.file = scope->recipe->path}});
    }
    return true;
}

/* The driver reports through a pipe, a line of JSON at a time, since the log holds whatever the
 * build prints. Returns the failure that it reports, or NULL. */
static const Doc *follow(Arena *arena, FILE *events, const SpackRun *run)
{
    const Doc *failure = NULL;
    char *line = NULL;
    size_t size = 0;
    while (getline(&line, &size, events) > 0) {
        Err ignored = err_new(arena);
        Doc *event;
        if (!json_read_text(arena, str_of(str_dup(arena, line)), NULL, &event, &ignored))
            continue;
        if (doc_get_text(event, "phase") && run->on_phase)
            run->on_phase(run->context, doc_get_text(event, "phase"));
        if (doc_get_text(event, "error"))
            failure = event;
    }
    free(line);
    return failure;
}

/* The output that led to the failure comes first, and then the lines of the package. */
static void explain(const Plan *plan, const Doc *failure, size_t start, int status, Err *err)
{
    const char *python = path_base(plan->spack.driver.items[0]);
    const char *message = doc_get_text(failure, "error"), *code = doc_get_text(failure, "code");
    long line = 0;
    (void)doc_long(doc_get(failure, "line"), "line", &line, err);
    int first_line = message ? (int)strcspn(message, "\n") : 0;
    if (message)
        err_record(err, ERR_FAILED, (Loc){doc_get_text(failure, "file"), (int)line, 0}, "%.*s",
                   first_line, message);
    else if (status > 128)
        err_record(err, ERR_FAILED, (Loc){0}, "%s was killed by signal %d", python, status - 128);
    else
        err_record(err, ERR_FAILED, (Loc){0}, "%s exited with status %d", python, status);
    diagnose_failure(plan, start, status, err);
    if (message && !err->hint)
        diagnose_sandbox(plan, message, err);
    Buf detail = {.arena = err->arena};
    buf_add(&detail, err->detail ? err->detail : "");
    if (message && message[first_line])
        buf_fmt(&detail, "%s\n",
                str_replace(err->arena, message + first_line + 1, plan->prefix, "$PREFIX"));
    if (code)
        buf_fmt(&detail, "%s:\n%s\n", path_base(err->loc.file), code);
    err->detail = detail.len ? buf_text(&detail) : NULL;
}

static bool run_driver(Arena *arena, const Plan *plan, Strs argv, const SpackRun *run, Err *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0 || fcntl(ends[1], F_SETFD, 0) != 0)
        return err_system(err, "cannot run %s", argv.items[0]);
    vec_push(arena, &argv, str_fmt(arena, "--events=%d", ends[1]));
    Strs env = {0};
    vec_extend(arena, &env, &run->env);
    /* A Python from a module cannot start without this. The driver hides it from the build. */
    const char *libraries = env_get("LD_LIBRARY_PATH");
    if (libraries && !path_is_system(path_dir(arena, argv.items[0])) &&
        !map_get(&plan->env, "LD_LIBRARY_PATH") &&
        !strs_contain(plan->passed_variables, "LD_LIBRARY_PATH")) {
        vec_push(arena, &env, str_fmt(arena, "LD_LIBRARY_PATH=%s", libraries));
        vec_push(arena, &argv, "--unset=LD_LIBRARY_PATH");
    }
    off_t start = lseek(run->log, 0, SEEK_END);
    Command command = {.argv = argv, .env = &env, .dir = plan->stage, .output_fd = run->log};
    pid_t pid;
    bool has_started = process_start(&command, &pid, err);
    close(ends[1]);
    FILE *events = fdopen(ends[0], "r");
    const Doc *failure = events ? follow(arena, events, run) : NULL;
    if (events)
        fclose(events);
    if (!has_started)
        return false;
    int status = process_wait(pid);
    if (status == 0)
        return !run->builds || file_exists(plan->spack.results) ||
               err_fail(err, "the package ended Python before its last phase was done");
    explain(plan, failure, (size_t)start, status, err);
    if (failure)
        dprintf(run->log, "%s: error: %s\n", loc_text(arena, err->loc),
                doc_get_text(failure, "error"));
    return false;
}

bool spack_run(Arena *arena, const Plan *plan, const SpackRun *run, Err *err)
{
    bool patches = run->patches && !plan->spack.skips_patch;
    Strs argv = driver_command(arena, plan, "build");
    if (!patches && !run->builds)
        return true;
    if (!patches || !run->builds)
        vec_push(arena, &argv, patches ? "--patch-only" : "--skip-patch");
    if (dprintf(run->log, "==> [driver] %s\n", command_text(arena, argv)) < 0)
        return err_system(err, "cannot write %s", plan->log);
    bool ok = spack_graph_write(arena, plan, err) && run_driver(arena, plan, argv, run, err);
    return system_compiler_check(arena, plan, err) && ok;
}

static bool query_environment(void *context, Err *err)
{
    const Plan *plan = context;
    Arena *arena = err->arena;
    SpackRun run = {.env = plan_environment(arena, plan)};
    run.log = open(plan->log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (run.log < 0)
        return err_system(err, "cannot write %s", plan->log);
    bool ok = spack_graph_write(arena, plan, err) &&
              run_driver(arena, plan, driver_command(arena, plan, "environment"), &run, err);
    close(run.log);
    return ok;
}

bool spack_environment(Arena *arena, const Plan *plan, Map *out, Err *err)
{
    /* These files are apart from those of a build that may be running in the stage. */
    Plan query = *plan;
    query.spack.graph = path_join(arena, plan->stage, "query.json");
    query.spack.results = path_join(arena, plan->stage, "environment.json");
    Doc *variables;
    if (!dir_make(plan->temp_dir, err) || !dir_make(plan->build_dir, err) ||
        !sandbox_run(&plan->sandbox, query_environment, &query, err) ||
        !json_read_file(arena, query.spack.results, &variables, err))
        return false;
    *out = (Map){0};
    vec_each (entry, &variables->entries)
        if (entry->value->text)
            map_put(arena, out, entry->key, entry->value->text);
    vec_each (name, &plan->spack.own_variables)
        if (map_get(&plan->env, *name))
            map_put(arena, out, *name, map_get(&plan->env, *name));
    return true;
}

bool spack_results(Arena *arena, const Plan *plan, SealOptions *seal, Err *err)
{
    Doc *results;
    return !plan->spack.is_package ||
           (json_read_file(arena, plan->spack.results, &results, err) &&
            doc_strs(arena, doc_get(results, "unresolved_libraries"), "unresolved_libraries",
                     &seal->linkage.unresolved, err) &&
            run_env_record_built(arena, plan->spack.store, plan->node, plan->spack.run_env,
                                 doc_get(results, "run_environment"), &seal->run_env, err));
}
