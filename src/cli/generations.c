#include "cli/generations.h"

#include "cli/difference_print.h"
#include "cli/environment.h"
#include "env/rollback.h"

#include <stdio.h>
#include <time.h>

/* One generation, as the history shows it. */
typedef struct {
    const Generation *generation;
    bool is_current, is_whole;
    const char *summary; /* of how it differs from its parent */
} Row;

static bool make_row(Cli *cli, const Timeline *timeline, const Generation *generation, Row *out,
                     Err *err)
{
    const Generation *parent = history_find(timeline->all, generation->parent);
    Lockfile lockfile, before;
    Strs missing;
    if (!generations_lockfile(cli->env, timeline, generation, &lockfile, err) ||
        (parent && !generations_lockfile(cli->env, timeline, parent, &before, err)) ||
        !rollback_missing(cli->env, generation, &lockfile, &missing, err))
        return false;
    *out = (Row){generation, generation->number == timeline->state.current, !missing.len, ""};
    if (parent) {
        LockDifference difference = difference_between(cli->arena, &before, &lockfile);
        out->summary = difference_summary(cli->arena, &difference);
    }
    return true;
}

static void print_row(const Row *row)
{
    const Generation *generation = row->generation;
    time_t seconds = generation->installed_at;
    struct tm local = {0};
    char date[32];
    localtime_r(&seconds, &local);
    strftime(date, sizeof date, "%Y-%m-%d %H:%M", &local);
    printf("%c %ld  %s  %zu package%s  %s%s%s%s%s\n", row->is_current ? '*' : ' ',
           generation->number, date, generation->packages.len,
           generation->packages.len == 1 ? "" : "s", generation->cause, *row->summary ? ": " : "",
           row->summary, row->is_current ? "  (current)" : "",
           row->is_whole ? "" : "  (no longer installed)");
}

static void write_row(JsonWriter *json, const Row *row)
{
    json_begin_map(json, NULL);
    json_long(json, "number", row->generation->number);
    json_long(json, "parent", row->generation->parent);
    json_long(json, "installed_at", row->generation->installed_at);
    json_string(json, "cause", row->generation->cause);
    json_bool(json, "current", row->is_current);
    json_bool(json, "installed", row->is_whole);
    json_strings(json, "packages", row->generation->packages);
    json_end_map(json);
}

static bool run_history(Cli *cli, Err *err)
{
    JsonWriter json = {.buf = {.arena = cli->arena}, .pretty = true};
    Timeline timeline;
    if (!environment_require(cli, err) || !cli_expect_operands(cli, 0, 0, err) ||
        !generations_read(cli->env, &timeline, err))
        return false;
    json_begin_list(&json, NULL);
    vec_each (generation, &timeline.all) {
        Row row;
        if (!make_row(cli, &timeline, generation, &row, err))
            return false;
        if (cli_flag(cli, "json"))
            write_row(&json, &row);
        else
            print_row(&row);
    }
    json_end_list(&json);
    if (cli_flag(cli, "json"))
        fputs(json_text(&json).ptr, stdout);
    else if (!timeline.all.len)
        notice(cli->notices, "There are no generations yet; 'hpcpkg install' makes the first");
    return true;
}

/* The second is the current one by default, and the first its parent. */
static bool choose_sides(const Cli *cli, const Timeline *timeline, const Generation *sides[2],
                         Err *err)
{
    sides[1] = history_find(timeline->all, timeline->state.current);
    sides[0] = sides[1] ? history_find(timeline->all, sides[1]->parent) : NULL;
    for (size_t i = 0; i < cli->operands.len; i++)
        if (!generations_find(timeline, cli->operands.items[i], &sides[i], err))
            return false;
    if (sides[0] && sides[1])
        return true;
    err_record(err, ERR_FAILED, (Loc){0}, "there are no two generations to compare");
    return err_hint(err, "'hpcpkg env history' lists them");
}

static bool run_diff(Cli *cli, Err *err)
{
    Timeline timeline;
    const Generation *sides[2];
    Lockfile before, after;
    if (!environment_require(cli, err) || !cli_expect_operands(cli, 0, 2, err) ||
        !generations_read(cli->env, &timeline, err) || !choose_sides(cli, &timeline, sides, err) ||
        !generations_lockfile(cli->env, &timeline, sides[0], &before, err) ||
        !generations_lockfile(cli->env, &timeline, sides[1], &after, err))
        return false;
    LockDifference difference = difference_between(cli->arena, &before, &after);
    if (cli_flag(cli, "json")) {
        JsonWriter json = {.buf = {.arena = cli->arena}, .pretty = true};
        json_begin_map(&json, NULL);
        json_long(&json, "a", sides[0]->number);
        json_long(&json, "b", sides[1]->number);
        difference_write_json(&json, &difference);
        json_end_map(&json);
        fputs(json_text(&json).ptr, stdout);
    } else if (difference.packages.len || difference.added_specs.len ||
               difference.removed_specs.len) {
        difference_print(cli->arena, &difference);
    } else {
        printf("No differences: generations %ld and %ld lock the same packages\n", sides[0]->number,
               sides[1]->number);
    }
    return true;
}

static bool run_rollback(Cli *cli, Err *err)
{
    return environment_require(cli, err) && cli_expect_operands(cli, 0, 1, err) &&
           rollback_run(cli->env, cli->operands.len ? cli->operands.items[0] : NULL, err);
}

const CliCommand history_command = {
    .name = "history",
    .summary = "List the environment's generations",
    .description = "Each install, upgrade or removal that changes something makes one.",
    .options = (const Option[]){{"json", 0, NULL, "Print them as JSON"}, {0}},
    .examples = (const char *const[]){"hpcpkg -e . env history", NULL},
    .run = run_history,
};

const CliCommand generations_diff_command = {
    .name = "diff",
    .operands = "[A [B]]",
    .summary = "Show how two generations differ",
    .description = "B is the current generation by default, and A the one before that.",
    .options = (const Option[]){{"json", 0, NULL, "Print the differences as JSON"}, {0}},
    .examples = (const char *const[]){"hpcpkg -e . env diff", "hpcpkg -e . env diff 1 3", NULL},
    .run = run_diff,
};

const CliCommand rollback_command = {
    .name = "rollback",
    .operands = "[N]",
    .summary = "Bring back the lockfile, the views and the modules of a generation",
    .description =
        "The default is the generation before the current one. Nothing is built, and the "
        "manifest is left as it is.",
    .options =
        (const Option[]){{"yes-to-all", 'y', NULL, "Accepted for scripts; nothing is asked"}, {0}},
    .examples =
        (const char *const[]){"hpcpkg -e . env rollback", "hpcpkg -e . env rollback 2", NULL},
    .run = run_rollback,
};
