#include "install/slurm/job.h"

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "config/scopes.h"
#include "install/machine.h"
#include "resolve/bind.h"
#include "spec/graph_json.h"

#include <unistd.h>

static const char *file_of(Arena *arena, const char *stem, const char *suffix)
{
    return str_fmt(arena, "%s.%s", stem, suffix);
}

static Str order_text(const Installation *installation, const Task *task, long jobs)
{
    const Workspace *workspace = installation->workspace;
    Graph graph = graph_of(workspace->arena, task->node);
    JsonWriter json = {.buf = {.arena = workspace->arena}, .pretty = true};
    json_begin_map(&json, NULL);
    /* Pass these paths resolved, since config may use a variable that differs inside the job. */
    json_string(&json, "install_tree", workspace->config->install_tree);
    json_string(&json, "source_cache", workspace->config->source_cache);
    json_long(&json, "jobs", jobs);
    json_bool(&json, "explicit", task->is_explicit);
    json_bool(&json, "environment", installation->options.is_for_environment);
    json_bool(&json, "test", task->is_explicit && installation->options.test_roots);
    json_bool(&json, "overwrite", task->overwrites);
    json_bool(&json, "keep_stage", installation->options.keep_stage);
    json_bool(&json, "target_is_chosen", machine_target_is_chosen(workspace, task->node));
    graph_write_json(&json, &graph);
    json_end_map(&json);
    return json_text(&json);
}

static bool has_settings(const Workspace *workspace)
{
    vec_each (file, &workspace->config_files)
        if (scopes_is_setting(*file))
            return true;
    return false;
}

Str slurm_job_script(const Workspace *workspace, const char *command, const char *stem)
{
    Arena *arena = workspace->arena;
    const Layout *layout = &workspace->layout;
    Strs argv = {0};
    vec_push(arena, &argv, layout->executable);
    vec_each (dir, &workspace->repo_dirs)
        vec_push(arena, &argv,
                 str_fmt(arena, "--repo=%s",
                         str_eq(*dir, "builtin") ? *dir : path_absolute(arena, *dir)));
    vec_each (file, &workspace->config_files)
        vec_push(arena, &argv,
                 str_fmt(arena, "--config=%s",
                         scopes_is_setting(*file) ? *file : path_absolute(arena, *file)));
    vec_push(arena, &argv,
             layout->environment ? str_fmt(arena, "--env=%s", layout->environment) : "--no-env");
    if (workspace->group)
        vec_push(arena, &argv, str_fmt(arena, "--group=%s", workspace->group));
    vec_push(arena, &argv, command);
    vec_push(arena, &argv, str_fmt(arena, "--slurm-job=%s", stem));
    Buf script = {.arena = arena};
    buf_add(&script, "#!/bin/sh\n");
    if (env_get("HPCPKG_HOME"))
        buf_fmt(&script, "export HPCPKG_HOME=%s\n", str_shell_quote(arena, layout->data_dir));
    buf_fmt(&script, "echo \"$SLURMD_NODENAME\" >%s\n",
            str_shell_quote(arena, file_of(arena, stem, "node")));
    /* A path in a setting of the command line is relative to where that was typed. A node need not
     * have that directory if there is no such path. */
    if (has_settings(workspace))
        buf_fmt(&script, "cd %s 2>/dev/null\n", str_shell_quote(arena, path_absolute(arena, ".")));
    buf_fmt(&script, "exec %s\n", command_text(arena, argv));
    return str_of(buf_text(&script));
}

bool slurm_job_write(const Installation *installation, const Task *task, long jobs,
                     const char *stem, Err *err)
{
    Arena *arena = installation->workspace->arena;
    return file_write(file_of(arena, stem, "json"), order_text(installation, task, jobs), err) &&
           file_write(file_of(arena, stem, "sh"),
                      slurm_job_script(installation->workspace, "install", stem), err);
}

const char *slurm_job_node(Arena *arena, const char *stem)
{
    Err ignored = err_new(arena);
    Str text;
    const char *node = file_read(arena, file_of(arena, stem, "node"), &text, &ignored)
                           ? str_trim(arena, text.ptr)
                           : "";
    return *node ? node : NULL;
}

const char *slurm_job_outcome(Arena *arena, const char *stem)
{
    Err ignored = err_new(arena);
    Doc *result;
    Str output;
    if (!json_read_file(arena, file_of(arena, stem, "result"), &result, &ignored) ||
        (file_read(arena, file_of(arena, stem, "out"), &output, &ignored) &&
         strstr(output.ptr, SLURM_KILL_MARK)))
        return NULL;
    return doc_get(result, "error") ? "FAILED" : "COMPLETED";
}

SlurmResult slurm_job_read_result(Workspace *workspace, const char *stem)
{
    Arena *arena = workspace->arena;
    SlurmResult result = {.err = err_new(arena)};
    Err ignored = err_new(arena);
    Doc *doc;
    if (!json_read_file(arena, file_of(arena, stem, "result"), &doc, &ignored))
        return result;
    Docs notices = doc_items(arena, doc_get(doc, "notices"));
    vec_each (item, &notices) {
        const char *text = doc_get_text(*item, "text");
        if (text && str_eq(doc_get_text(*item, "warning"), "true"))
            warning(workspace->notices, "%s", text);
        else if (text)
            notice(workspace->notices, "%s", text);
    }
    doc_long(doc_get(doc, "milliseconds"), "milliseconds", &result.milliseconds, &ignored);
    if (doc_get_text(doc, "error")) {
        err_record(&result.err, ERR_FAILED, (Loc){0}, "%s", doc_get_text(doc, "error"));
        result.err.detail = doc_get_text(doc, "detail");
        result.err.hint = doc_get_text(doc, "hint");
    }
    return result;
}

typedef struct {
    const Notices *printed;
    JsonWriter json; /* with the list of notices open */
    bool is_recording;
} Recorder;

static void record_notice(void *context, NoticeLevel level, const char *text)
{
    Recorder *recorder = context;
    recorder->printed->emit(recorder->printed->context, level, text);
    if (!recorder->is_recording)
        return;
    json_begin_map(&recorder->json, NULL);
    json_bool(&recorder->json, "warning", level == NOTICE_WARNING);
    json_string(&recorder->json, "text", text);
    json_end_map(&recorder->json);
}

static void print_progress(void *context, TaskEvent event, const Task *task)
{
    const Recorder *recorder = context;
    if (event == TASK_EVENT_PHASE)
        notice(recorder->printed, "%s: %s", task->node->name, task->phase);
    else if (event == TASK_EVENT_WAITING)
        notice(recorder->printed, "Waiting for another process that is using %s", task->node->name);
}

static bool await_dependencies(const Workspace *workspace, const Node *node, Err *err)
{
    Arena *arena = workspace->arena;
    double deadline = clock_seconds() + SLURM_SHARING_DELAY_S;
    Nodes used = node_closure(arena, node, DEP_ANY, DEP_RUNTIME);
    vec_each (each, &used) {
        for (bool is_installed;;) {
            if (!store_has(workspace->store, *each, &is_installed, err))
                return false;
            if (is_installed)
                break;
            if (clock_seconds() > deadline)
                return err_fail(
                    err, "%s needs %s, which is not in the store as the compute node sees it",
                    node_label(arena, node), node_label(arena, *each));
            sleep(1);
        }
    }
    return true;
}

static bool read_order(Workspace *workspace, const Doc *order, InstallOptions *options,
                       Graph *graph, Err *err)
{
    const char *cpus = env_get("SLURM_CPUS_ON_NODE");
    workspace->offline = true;
    options->caches.use = CACHE_NEVER;
    if (!graph_read_json(workspace->arena, order, NULL, graph, err) ||
        !workspace_need(workspace, NEED_CONFIG, err) ||
        !doc_text(doc_get(order, "install_tree"), "install_tree", &workspace->config->install_tree,
                  err) ||
        !doc_text(doc_get(order, "source_cache"), "source_cache", &workspace->config->source_cache,
                  err) ||
        !doc_long(doc_get(order, "jobs"), "jobs", &options->jobs, err) ||
        !doc_bool(doc_get(order, "test"), "test", &options->test_roots, err) ||
        !doc_bool(doc_get(order, "overwrite"), "overwrite", &options->overwrite, err) ||
        !doc_bool(doc_get(order, "keep_stage"), "keep_stage", &options->keep_stage, err))
        return false;
    if (!options->jobs && cpus)
        str_to_long(cpus, &options->jobs);
    return graph->roots.len == 1 || err_at(err, order->loc, "a job builds exactly one package");
}

static bool build(Workspace *workspace, const char *stem, Recorder *recorder, Err *err)
{
    Arena *arena = workspace->arena;
    InstallOptions options = {0};
    Doc *order;
    Graph graph;
    Installation installation;
    if (!json_read_file(arena, file_of(arena, stem, "json"), &order, err) ||
        !read_order(workspace, order, &options, &graph, err) ||
        !workspace_need(workspace, NEED_REPOS | NEED_STORE, err))
        return false;
    /* Record notices only from here on: the user has already seen those about config and
     * recipes. */
    recorder->is_recording = true;
    bind_adopt(workspace, &graph);
    options.is_for_environment = str_eq(doc_get_text(order, "environment"), "true");
    if (str_eq(doc_get_text(order, "target_is_chosen"), "true"))
        workspace->config->host.target = graph.roots.items[0]->target;
    if (!machine_check_build(workspace, graph.roots.items[0], err) ||
        !await_dependencies(workspace, graph.roots.items[0], err) ||
        !install_plan(workspace, &graph, &options, &installation, err))
        return false;
    Task *root = installation.tasks.items[installation.tasks.len - 1];
    root->is_explicit = str_eq(doc_get_text(order, "explicit"), "true");
    root->plan.log = file_of(arena, stem, "log");
    if (install_run(&installation, &(InstallObserver){print_progress, .context = recorder}, err))
        return true;
    vec_each (task, &installation.tasks)
        if ((*task)->state == TASK_FAILED && !err->message)
            *err = (*task)->err;
    return root->obstacle &&
           err_hint(err,
                    "it was fetched into %s; config:source_cache has to be a directory that the "
                    "compute nodes share",
                    workspace->config->source_cache);
}

bool slurm_job_run(Workspace *workspace, const char *stem, Err *err)
{
    Arena *arena = workspace->arena;
    Recorder *recorder = arena_make(arena, Recorder);
    JsonWriter *json = &recorder->json;
    *recorder = (Recorder){workspace->notices, .json = {.buf = {.arena = arena}}};
    workspace->notices = arena_copy(arena, &(Notices){record_notice, recorder}, sizeof(Notices));
    json_begin_map(json, NULL);
    json_begin_list(json, "notices");
    double started = clock_seconds();
    bool ok = build(workspace, stem, recorder, err);
    recorder->is_recording = false;
    json_end_list(json);
    json_long(json, "milliseconds", (long)((clock_seconds() - started) * 1000));
    if (!ok) {
        json_string(json, "error",
                    err->loc.file
                        ? str_fmt(arena, "%s: %s", loc_text(arena, err->loc), err->message)
                        : err->message);
        json_string(json, "detail", err->detail);
        json_string(json, "hint", err->hint);
    }
    json_end_map(json);
    /* A failure to write this is ignored, since the store shows whether the build succeeded. */
    Err ignored = err_new(arena);
    file_replace(file_of(arena, stem, "result"), json_text(json), false, &ignored);
    return ok;
}
