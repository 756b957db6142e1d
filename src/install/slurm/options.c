#include "install/slurm/options.h"

#include "workspace/selector.h"

/* These options would hide a job from hpcpkg, or break the order of the jobs. */
#define RESERVED                                                                               \
    STRS("array", "chdir", "clusters", "dependency", "error", "kill-on-invalid-dep", "output", \
         "parsable", "quiet", "test-only", "wait", "wrap")

/* A NULL `value` makes it a switch. */
static bool put_option(Arena *arena, const char *name, const char *value, Loc loc, Map *words,
                       Err *err)
{
    if (strlen(name) < 2 || *name == '-' ||
        name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-")]) {
        err_record(err, ERR_USAGE, loc, "'%s' is not a valid long option of sbatch", name);
        return err_hint(err, "%s",
                        loc.file ? "write it as in 'partition: gpu'"
                                 : "write it as in --sbatch=--partition=gpu");
    }
    if (strs_contain(RESERVED, name))
        return err_at(err, loc, "sbatch's --%s cannot be set, since hpcpkg runs the jobs itself",
                      name);
    map_put(arena, words, name,
            value ? str_fmt(arena, "--%s=%s", name, value) : str_fmt(arena, "--%s", name));
    return true;
}

static const char *without_dashes(const char *name)
{
    return str_starts(name, "--") ? name + 2 : name;
}

static bool read_words(Arena *arena, const Doc *doc, Map *words, Err *err)
{
    if (!doc)
        return true;
    if (!doc_expect_map(doc, "options", err))
        return err_hint(err, "write them as in {partition: gpu, exclusive: true}");
    vec_each (entry, &doc->entries) {
        const char *name = without_dashes(entry->key), *value = NULL;
        if (!doc_text(entry->value, name, &value, err))
            return false;
        bool is_switch = !entry->value->quoted && (str_eq(value, "true") || str_eq(value, "false"));
        if (!put_option(arena, name, is_switch ? NULL : value, entry->loc, words, err))
            return false;
        if (is_switch && str_eq(value, "false"))
            map_put(arena, words, name, NULL);
    }
    return true;
}

static bool read_poll_interval(const Doc *doc, long *out, Err *err)
{
    enum { USUAL_S = 30 };
    *out = USUAL_S;
    return !doc || (doc_long(doc, "poll_interval", out, err) &&
                    (*out > 0 || err_at(err, doc->loc, "poll_interval must be at least 1 second")));
}

/* Of the rules that match, the first wins, since higher scopes come first in a list. */
static bool read_config(Workspace *workspace, SlurmOptions *out, Err *err)
{
    Arena *arena = workspace->arena;
    const Doc *slurm = doc_get(workspace->config->doc, "slurm");
    SlurmLayer general = {0};
    if (!doc_check_keys(slurm, "slurm", STRS("options", "rules", "poll_interval"), err) ||
        !read_poll_interval(doc_get(slurm, "poll_interval"), &out->poll_interval, err) ||
        !read_words(arena, doc_get(slurm, "options"), &general.words, err))
        return false;
    vec_push(arena, &out->layers, general);
    Docs rules = doc_items(arena, doc_get(slurm, "rules"));
    for (size_t i = rules.len; i-- > 0;) {
        SlurmLayer layer = {0};
        if (!doc_check_keys(rules.items[i], "a rule", STRS("match", "options"), err) ||
            !selector_read(workspace, rules.items[i], &layer.match, err) ||
            !read_words(arena, doc_get(rules.items[i], "options"), &layer.words, err))
            return false;
        vec_push(arena, &out->layers, layer);
    }
    return true;
}

static void put_cpus(Arena *arena, long count, Map *words)
{
    if (count)
        map_put(arena, words, "cpus-per-task", str_fmt(arena, "--cpus-per-task=%ld", count));
}

bool slurm_options_read(Workspace *workspace, Strs typed, long jobs, SlurmOptions *out, Err *err)
{
    Arena *arena = workspace->arena;
    SlurmLayer lowest = {0}, highest = {0};
    *out = (SlurmOptions){.workspace = workspace};
    if (!workspace_need(workspace, NEED_HOST, err))
        return false;
    map_put(arena, &lowest.words, "nodes", "--nodes=1");
    map_put(arena, &lowest.words, "ntasks", "--ntasks=1");
    map_put(arena, &lowest.words, "export", "--export=ALL");
    put_cpus(arena, workspace->config->build_jobs, &lowest.words);
    vec_push(arena, &out->layers, lowest);
    if (!read_config(workspace, out, err))
        return false;
    put_cpus(arena, jobs, &highest.words);
    vec_each (word, &typed) {
        const char *name = without_dashes(*word), *equals = strchr(name, '=');
        if (!put_option(arena, str_slice(arena, name, strcspn(name, "=")),
                        equals ? equals + 1 : NULL, (Loc){0}, &highest.words, err))
            return false;
    }
    vec_push(arena, &out->layers, highest);
    return true;
}

Strs slurm_options_for(const SlurmOptions *options, const Node *node)
{
    Arena *arena = options->workspace->arena;
    Map merged = {0};
    map_put(arena, &merged, "job-name",
            str_fmt(arena, "--job-name=%s-%.*s", node->name, SHORT_HASH_LENGTH, node->hash));
    vec_each (layer, &options->layers)
        if (!layer->match.len || selector_matches(options->workspace, layer->match, node))
            map_each (entry, &layer->words)
                map_put(arena, &merged, entry->key, entry->value);
    Strs words = {0};
    map_each (entry, &merged)
        if (entry->value)
            vec_push(arena, &words, entry->value);
    return words;
}
