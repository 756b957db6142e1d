#include "author/repos.h"
#include "cli/cli.h"
#include "cli/output.h"
#include "doc/json.h"

#include <fnmatch.h>

/* As in Spack, a pattern with no wildcard matches any part of the text. */
static bool matches_any(Strs patterns, const char *text)
{
    if (!text)
        return false;
    vec_each (pattern, &patterns)
        if (strpbrk(*pattern, "*?[") ? fnmatch(*pattern, text, FNM_CASEFOLD) == 0
                                     : strcasestr(text, *pattern) != NULL)
            return true;
    return !patterns.len;
}

static bool has_any_tag(const Recipe *recipe, Strs tags)
{
    vec_each (tag, &tags)
        if (strs_contain(recipe->tags, *tag))
            return true;
    return !tags.len;
}

/* One broken recipe must not hide the others: it is listed by name alone, with a warning. */
static const Recipe *read_or_warn(Cli *cli, const char *name)
{
    Err problem = err_new(cli->arena);
    const Recipe *recipe = NULL;
    if (!repos_get(cli->workspace->repos, name, &recipe, &problem))
        warning(cli->notices, "%s: %s", loc_text(cli->arena, problem.loc), problem.message);
    return recipe ? recipe : arena_copy(cli->arena, &(Recipe){.name = name}, sizeof *recipe);
}

static void write_json(JsonWriter *json, const Recipe *recipe)
{
    json_begin_map(json, NULL);
    json_string(json, "name", recipe->name);
    json_string(json, "summary", recipe->summary);
    json_begin_list(json, "versions");
    vec_each (rule, &recipe->versions)
        json_string(json, NULL, rule->version.text);
    json_end_list(json);
    json_end_map(json);
}

static void print_columns(Strs names)
{
    size_t width = 0;
    vec_each (name, &names)
        width = strlen(*name) + 2 > width ? strlen(*name) + 2 : width;
    size_t columns = output_is_terminal(stdout) && width ? (size_t)output_width(stdout) / width : 0;
    size_t rows = columns ? (names.len + columns - 1) / columns : names.len;
    for (size_t row = 0; row < rows; row++) {
        size_t at = row;
        for (; at + rows < names.len; at += rows)
            printf("%-*s", (int)width, names.items[at]);
        puts(names.items[at]);
    }
}

static bool run(Cli *cli, Err *err)
{
    Strs names = {0}, chosen = {0}, tags = cli_values(cli, "tag");
    if (!workspace_need(cli->workspace, NEED_REPOS, err) ||
        !repos_check_filled(cli->workspace, err) ||
        !repos_names(cli->workspace->repos, &names, err))
        return false;
    bool as_json = cli_flag(cli, "json"), by_summary = cli_flag(cli, "search-description");
    JsonWriter json = {.buf = {.arena = cli->arena}, .pretty = true};
    json_begin_list(&json, NULL);
    vec_each (name, &names) {
        bool named = matches_any(cli->operands, *name);
        if (!named && !by_summary)
            continue;
        if (as_json || tags.len || !named) {
            const Recipe *recipe = read_or_warn(cli, *name);
            if (!(named || matches_any(cli->operands, recipe->summary)) ||
                !has_any_tag(recipe, tags))
                continue;
            write_json(&json, recipe);
        }
        vec_push(cli->arena, &chosen, *name);
    }
    json_end_list(&json);
    if (cli_flag(cli, "count"))
        printf("%zu\n", chosen.len);
    else if (as_json)
        fputs(json_text(&json).ptr, stdout);
    else if (chosen.len)
        print_columns(chosen);
    else
        notice(cli->notices, "No package matches");
    return true;
}

const CliCommand list_command = {
    .name = "list",
    .operands = "[PATTERN...]",
    .summary = "List the packages that have a recipe",
    .description =
        "A pattern is a substring of a name, or a shell glob for the whole name. Case is ignored.",
    .options =
        (const Option[]){
            {"search-description", 'd', NULL, "Match the patterns against summaries too"},
            {"tag", 't', "TAG", "Only packages with this tag; may be repeated"},
            {"count", 0, NULL, "Print only how many there are"},
            {"json", 0, NULL, "Print names, summaries and versions as JSON"},
            {0},
        },
    .examples = (const char *const[]){"hpcpkg list 'nccl*'", "hpcpkg list -d collective", NULL},
    .run = run,
};
