#include "base/file.h"
#include "base/path.h"
#include "cli/cli.h"
#include "cli/output.h"
#include "config/edit.h"
#include "fetch/url.h"

#include <ctype.h>

static const Mirror *find_mirror(const Config *config, const char *name)
{
    vec_each (mirror, &config->mirrors)
        if (str_eq(mirror->name, name))
            return mirror;
    return NULL;
}

/* Commands take a mirror by its name or its place, so a name must not look like a place. */
static bool check_name(const char *name, Err *err)
{
    bool valid = isalnum((unsigned char)*name);
    for (const char *c = name; *c; c++)
        valid &= isalnum((unsigned char)*c) || strchr("._-", *c);
    if (valid)
        return true;
    err_record(err, ERR_USAGE, (Loc){0}, "'%s' cannot be the name of a mirror",
               url_redact(err->arena, name));
    return err_hint(err, "use letters, digits, '.', '_' and '-'; the name comes before the URL");
}

/* A folder becomes absolute, since config would take it as relative to its own file. */
static bool read_place(Arena *arena, const char *typed, Url *out, Err *err)
{
    bool is_folder = *typed && !strstr(typed, ":/");
    return url_parse(arena, is_folder ? path_absolute(arena, typed) : typed, out, err);
}

static bool run_add(Cli *cli, Err *err)
{
    Url url;
    if (!cli_expect_operands(cli, 2, 2, err) || !check_name(cli->operands.items[0], err) ||
        !read_place(cli->arena, cli->operands.items[1], &url, err) ||
        !workspace_need(cli->workspace, NEED_CONFIG, err))
        return false;
    const char *name = cli->operands.items[0];
    const char *place = url_is_file(&url) ? url.path : url.text;
    const Mirror *existing = find_mirror(cli->workspace->config, name);
    if (existing && str_eq(existing->url, place))
        return true;
    if (existing) {
        err_record(err, ERR_FAILED, existing->loc, "the mirror '%s' exists already, at %s", name,
                   url_redact(cli->arena, existing->url));
        return err_hint(err, "choose another name, or first run `hpcpkg mirror remove %s`", name);
    }
    if (url_is_file(&url) && file_exists(place) && !file_is_dir(place)) {
        err_record(err, ERR_USAGE, (Loc){0}, "%s is not a folder", place);
        return err_hint(err, "give the folder that holds it: %s", path_dir(cli->arena, place));
    }
    if (!config_set(cli->arena, &cli->workspace->layout, STRS("mirrors", name), place, NULL, err))
        return false;
    if (url_is_file(&url) && !file_exists(place))
        notice(cli->notices, "the folder %s does not exist yet", place);
    return true;
}

static bool run_remove(Cli *cli, Err *err)
{
    if (!cli_expect_operands(cli, 1, 1, err))
        return false;
    /* This comes before loading config, so that a mirror that breaks it can be removed. */
    const char *name = cli->operands.items[0];
    ConfigEdited edited;
    if (!config_remove(cli->arena, &cli->workspace->layout, STRS("mirrors", name), &edited, err))
        return false;
    if (edited.changed)
        return true;
    if (!workspace_need(cli->workspace, NEED_CONFIG, err))
        return false;
    const Config *config = cli->workspace->config;
    const Mirror *elsewhere = find_mirror(config, name);
    if (elsewhere) {
        err_record(err, ERR_FAILED, elsewhere->loc, "the mirror '%s' is not in your own config",
                   name);
        return err_hint(err, "remove it from that file");
    }
    Strs names = {0};
    vec_each (mirror, &config->mirrors)
        vec_push(cli->arena, &names, mirror->name);
    err_record(err, ERR_USAGE, (Loc){0}, "there is no mirror '%s'", name);
    return err_suggest(err, name, names);
}

static bool run_list(Cli *cli, Err *err)
{
    if (!cli_expect_operands(cli, 0, 0, err) || !workspace_need(cli->workspace, NEED_CONFIG, err))
        return false;
    const Config *config = cli->workspace->config;
    size_t width = 0;
    vec_each (mirror, &config->mirrors)
        width = strlen(mirror->name) > width ? strlen(mirror->name) : width;
    vec_each (mirror, &config->mirrors)
        printf("%-*s  %s\n", (int)width, mirror->name, url_redact(cli->arena, mirror->url));
    if (!config->mirrors.len)
        notice(cli->notices, "there are no mirrors; `hpcpkg mirror add NAME URL` adds one");
    return true;
}

static const CliCommand add_command = {
    .name = "add",
    .operands = "NAME URL",
    .summary = "Add a folder or a URL as a mirror",
    .description = "In a folder, a source archive is found by its checksum, whatever its name.",
    .examples = (const char *const[]){"hpcpkg mirror add site /shared/tarballs", NULL},
    .run = run_add,
};

static const CliCommand remove_command = {
    .name = "remove",
    .operands = "NAME",
    .summary = "Stop using a mirror; its files stay",
    .run = run_remove,
};

static const CliCommand list_command = {
    .name = "list",
    .summary = "List the mirrors, in the order in which they are tried",
    .run = run_list,
};

const CliCommand mirror_command = {
    .name = "mirror",
    .summary = "Manage the places that are tried before a recipe's URL",
    .subcommands = (const CliCommand *const[]){&add_command, &remove_command, &list_command, NULL},
};
