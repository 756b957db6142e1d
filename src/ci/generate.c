#include "ci/generate.h"

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "base/redact.h"
#include "ci/destination.h"
#include "config/scopes.h"
#include "doc/yaml_write.h"
#include "env/group.h"

/* GitHub's limit. GitLab's is 2 MB, but of the parsed tree, which is several times the text. */
enum { LARGEST_FILE = 500000 };

static const char *real_path(Arena *arena, const char *path)
{
    const char *real = file_real_path(arena, path);
    return real ? real : path_absolute(arena, path);
}

/* Finds the project's root, which in a job is the directory of its checkout. */
static const char *project_root(Arena *arena, const CiService *service)
{
    const char *given = env_get(service->root_variable), *here = real_path(arena, ".");
    if (given)
        return real_path(arena, given);
    for (const char *dir = here; !str_eq(dir, "/"); dir = path_dir(arena, dir))
        if (file_exists(path_join(arena, dir, ".git")))
            return dir;
    return here;
}

static void add_path(Arena *arena, const char *root, const char *option, const char *path,
                     Strs *argv)
{
    const char *real = real_path(arena, path);
    vec_push(arena, argv, option);
    vec_push(arena, argv,
             path_within(real, root) && !str_eq(root, "/")
                 ? str_fmt(arena, ".%s", real + strlen(root))
                 : path_absolute(arena, path));
}

/* A job uses the same recipes and config as the concretization did. */
static Strs build_script(const Env *env, const CiService *service, const Cache *cache,
                         const char *group, bool with_tests)
{
    const Workspace *workspace = env->workspace;
    Arena *arena = workspace->arena;
    const char *root = project_root(arena, service);
    Strs argv = {0}, script = {0};
    vec_push(arena, &argv, "hpcpkg");
    vec_each (dir, &workspace->repo_dirs) {
        if (str_eq(*dir, "builtin"))
            vec_push(arena, &argv, "--repo=builtin");
        else
            add_path(arena, root, "--repo", *dir, &argv);
    }
    vec_each (file, &workspace->config_files) {
        if (scopes_is_setting(*file))
            vec_push(arena, &argv, str_fmt(arena, "--config=%s", *file));
        else
            add_path(arena, root, "--config", *file, &argv);
    }
    add_path(arena, root, "-e", env->manifest.dir, &argv);
    Strs words = STRS("ci", "rebuild", "--mirror", cache->remote.mirror->name);
    vec_extend(arena, &argv, &words);
    if (group)
        vec_push(arena, &argv, str_fmt(arena, "--group=%s", group));
    if (with_tests)
        vec_push(arena, &argv, "--tests");
    const char *line = command_text(arena, argv);
    vec_push(arena, &script, str_fmt(arena, "cd \"$%s\"", service->root_variable));
    vec_push(arena, &script, service->escape ? service->escape(arena, line) : line);
    return script;
}

static const char *text_of(Arena *arena, const Doc *doc)
{
    Buf text = {.arena = arena};
    YamlLines lines = yaml_block(arena, doc);
    buf_add(&text, "# Written by `hpcpkg ci generate`.\n");
    vec_each (line, &lines)
        buf_fmt(&text, "%s\n", line->text);
    return buf_text(&text);
}

/* `*out` is NULL if the pipeline is over a limit. */
static bool try_batch(const CiSettings *settings, CiJobs survey, size_t batch, const char **out,
                      Err *err)
{
    Arena *scratch = arena_new();
    Pipeline pipeline;
    Doc *doc = NULL;
    bool ok = !pipeline_arrange(scratch, settings, survey, batch, &pipeline) ||
              settings->service->write(scratch, &pipeline, &doc, err);
    const char *text = ok && doc ? text_of(scratch, doc) : NULL;
    *out = text && strlen(text) <= LARGEST_FILE ? str_dup(settings->workspace->arena, text) : NULL;
    arena_free(scratch);
    return ok;
}

static bool write_within_limits(const CiSettings *settings, CiJobs survey, const char **out,
                                Err *err)
{
    size_t batch = 1;
    for (;; batch += batch / 4 + 1) {
        if (!try_batch(settings, survey, batch, out, err))
            return false;
        if (*out || batch >= survey.len)
            break;
    }
    if (*out && batch > 1)
        notice(settings->workspace->notices,
               "To stay within %ld jobs and %d kB, a job builds up to %zu packages",
               settings->max_jobs, LARGEST_FILE / 1000, batch);
    if (*out)
        return true;
    err_record(err, ERR_FAILED, (Loc){0},
               "the pipeline exceeds %ld jobs or %d kB, even with one job for each stage and kind "
               "of runner",
               settings->max_jobs, LARGEST_FILE / 1000);
    return err_hint(err, "raise ci:max-jobs if the service allows more, or split the manifest");
}

static bool check_scripts(Arena *arena, CiJobs survey, Err *err)
{
    vec_each (job, &survey) {
        if (ci_job_list(arena, *job, "script").len)
            continue;
        err_record(err, ERR_USAGE, (Loc){0}, "the job for %s has an empty script",
                   node_label(arena, (*job)->nodes.items[0]));
        return err_hint(err, "a 'script::' override must run 'hpcpkg ci rebuild'");
    }
    return true;
}

/* Reports the OS and target of the builds, since they often differ from this machine's. */
static void announce(const Workspace *workspace, const Cache *cache, CiJobs survey)
{
    Arena *arena = workspace->arena;
    Strs systems = {0};
    vec_each (job, &survey) {
        const Node *node = (*job)->nodes.items[0];
        strs_add(arena, &systems, str_fmt(arena, "os=%s target=%s", node->os, node->target));
    }
    if (survey.len)
        notice(workspace->notices, "The cache %s lacks %zu package%s, for %s", cache->label,
               survey.len, survey.len == 1 ? "" : "s", strs_join(arena, systems, " and "));
    else
        notice(workspace->notices, "The cache %s has every package", cache->label);
}

/* A pipeline is committed, or kept as an artifact. */
static bool check_passwords(const char *pipeline, Err *err)
{
    const char *url = redact_find_password(err->arena, pipeline);
    if (!url)
        return true;
    err_record(err, ERR_USAGE, (Loc){0}, "the pipeline would show the password in %s", url);
    return err_hint(err,
                    "keep it in a secret variable of the CI service, and write $NAME for it in "
                    "the 'ci' section");
}

/* The rules of the manifest apply to every group, so each is checked against all of the nodes. */
static bool read_parts(Env *env, const Lockfile *lockfile, const CiService *service,
                       const Cache *cache, bool with_tests, CiParts *out, Err *err)
{
    Arena *arena = env->workspace->arena;
    Graph whole = lockfile_graph(arena, lockfile);
    Nodes nodes = graph_nodes(arena, &whole);
    EnvGroups groups = group_chosen_with_needs(env);
    vec_each (group, &groups) {
        LockedGroup locked = lockfile_group(lockfile, (*group)->name);
        CiPart part = {.group = env->manifest.has_groups ? locked.name : NULL,
                       .graph = lockfile_graph(arena, &locked.lock)};
        Env *opened;
        if (!group_open(env, *group, &opened, err) ||
            !ci_settings_read(opened->workspace, service, &part.settings, err) ||
            !ci_settings_check_matches(opened->workspace, &part.settings, nodes, err))
            return false;
        part.workspace = opened->workspace;
        part.script = build_script(env, service, cache, part.group, with_tests);
        vec_push(arena, out, part);
    }
    return true;
}

bool ci_generate(Env *env, const GenerateOptions *options, const char **out, Err *err)
{
    Workspace *workspace = env->workspace;
    Arena *arena = workspace->arena;
    CiSettings settings;
    Cache *cache;
    Lockfile lockfile;
    CiJobs survey;
    if (!ci_settings_read(workspace, options->service, &settings, err) ||
        !destination_open(workspace, options->mirror, &cache, err) ||
        !env_solve(env, &(EnvSolveOptions){.resolve = options->resolve, .save = true}, &lockfile,
                   err))
        return false;
    CiParts parts = {0};
    if (!read_parts(env, &lockfile, settings.service, cache, options->resolve.test_roots, &parts,
                    err) ||
        !pipeline_survey(workspace, cache, parts, &survey, err) ||
        !check_scripts(arena, survey, err))
        return false;
    announce(workspace, cache, survey);
    return write_within_limits(&settings, survey, out, err) && check_passwords(*out, err);
}
