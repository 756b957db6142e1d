#include "author/upstream.h"

#include "base/regex.h"
#include "fetch/git.h"
#include "recipe/unlisted.h"

#define NUMBERS "(\\d+(?:[._]\\d+)+(?:-\\d+)?)"

typedef struct {
    const char *git, *tags;
} Watch;

static bool watch_as_stated(const Doc *update, Watch *out, Err *err)
{
    if (!doc_check_keys(update, "'update'", STRS("git", "tags"), err) ||
        !doc_text(doc_get(update, "git"), "'git'", &out->git, err) ||
        !doc_text(doc_get(update, "tags"), "'tags'", &out->tags, err))
        return false;
    if (!out->tags || regex_check(out->tags, err))
        return true;
    err->kind = ERR_USAGE;
    err->loc = doc_get(update, "tags")->loc;
    return false;
}

/* The URL of an archive on GitHub shows the form of the tags. */
static bool watch_github(Arena *arena, const char *url, Watch *out, Err *err)
{
    Strs tag = {0};
    if (url && str_starts(url, "https://github.com/") &&
        !regex_search(
            arena,
            "/(?:archive(?:/refs/tags)?|releases/download)/([\\w.-]*)\\$\\{version[^}]*\\}"
            "([\\w-]*)(?:/|\\.t|\\.zip)",
            url, &tag, err))
        return false;
    if (tag.len > 2 && !out->tags)
        out->tags = str_fmt(arena, "\\Q%s\\E" NUMBERS "\\Q%s\\E", tag.items[1], tag.items[2]);
    return true;
}

static bool find_watch(Arena *arena, const Recipe *recipe, Watch *out, Err *err)
{
    if (recipe->update && !watch_as_stated(recipe->update, out, err))
        return false;
    out->git = out->git ? out->git : recipe_repository(arena, recipe);
    vec_each (block, &recipe->blocks)
        if (!watch_github(arena, block->rules->url.text, out, err))
            return false;
    vec_each (version, &recipe->versions)
        if (!watch_github(arena, version->source.url.text, out, err))
            return false;
    out->tags = out->tags ? out->tags : str_fmt(arena, "(?:%s-)?v?" NUMBERS, recipe->name);
    return true;
}

static bool list_tags(Workspace *workspace, const char *package, const char *url, Strs *out,
                      Err *err)
{
    Fetcher fetcher = {.config = workspace->config, .notices = workspace->notices};
    GitRemote remote;
    if (!git_remote(workspace->arena, &fetcher, package, url, &remote, err))
        return false;
    if (!remote.usable && !remote.mirror)
        return git_fail_offline(package, &remote, err);
    return git_list_tags(workspace->arena, &fetcher, &remote,
                         remote.usable ? remote.address : remote.mirror, out, err);
}

static int compare_newest_first(const void *a, const void *b)
{
    return version_compare(*(const Version *)b, *(const Version *)a);
}

static bool releases_of(Arena *arena, Strs tags, const char *pattern, Versions *out, Err *err)
{
    const char *whole = str_fmt(arena, "^(?:%s)$", pattern);
    vec_each (tag, &tags) {
        Err ignored = err_new(arena);
        Strs groups = {0};
        Version version;
        if (!regex_search(arena, whole, *tag, &groups, err))
            return false;
        if (groups.len &&
            version_parse(arena, str_of(str_replace(arena, groups.items[groups.len > 1], "_", ".")),
                          &version, &ignored) &&
            !version.prerelease && !version.branch)
            vec_push(arena, out, version);
    }
    vec_sort(out, compare_newest_first);
    return true;
}

bool upstream_check(Workspace *workspace, const Recipe *recipe, UpstreamNews *out, Err *err)
{
    Arena *arena = workspace->arena;
    Watch watch = {0};
    Strs tags = {0};
    Versions releases = {0};
    const Version *newest = NULL;
    *out = (UpstreamNews){0};
    if (!find_watch(arena, recipe, &watch, err))
        return false;
    if (!watch.git)
        return true;
    if (!list_tags(workspace, recipe->name, watch.git, &tags, err) ||
        !releases_of(arena, tags, watch.tags, &releases, err))
        return err_context(err, "%s", recipe->name);
    vec_each (rule, &recipe->versions)
        newest = newest || rule->version.branch ? newest : &rule->version;
    if (newest && !releases.len) {
        err_record(err, ERR_FAILED, (Loc){.file = recipe->path}, "no tag of %s matches %s",
                   url_redact(arena, watch.git), watch.tags);
        return err_hint(err,
                        "add 'update: {tags: REGEX}', where the first group captures the version");
    }
    *out = (UpstreamNews){.git = watch.git, .newest = newest ? newest->text : NULL};
    vec_each (release, &releases)
        if (!newest || version_compare(*release, *newest) > 0)
            strs_add(arena, &out->newer, release->text);
    return true;
}
