#include "base/file.h"
#include "base/path.h"
#include "cli/cli.h"
#include "cli/fetching.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/scope.h"
#include "cli/solve.h"
#include "config/edit.h"
#include "fetch/mirror_fill.h"
#include "fetch/url.h"
#include "install/inputs.h"
#include "spec/rewire.h"

#include <ctype.h>

static const Mirror *find_mirror(const Config *config, const char *name)
{
    vec_each (mirror, &config->mirrors)
        if (str_eq(mirror->name, name))
            return mirror;
    return NULL;
}

/* Commands accept a mirror's name, directory or URL, so a name must not look like the other two. */
static bool check_name(const char *name, Err *err)
{
    bool valid = isalnum((unsigned char)*name);
    for (const char *c = name; *c; c++)
        valid &= isalnum((unsigned char)*c) || strchr("._-", *c);
    if (valid)
        return true;
    err_record(err, ERR_USAGE, (Loc){0}, "'%s' is not a valid mirror name",
               url_redact(err->arena, name));
    return err_hint(err, "use letters, digits, '.', '_' and '-'; the name comes before the URL");
}

/* A directory becomes absolute, since config would take it as relative to its own file. */
static bool read_place(Arena *arena, const char *typed, Url *out, Err *err)
{
    bool is_directory = *typed && !strstr(typed, ":/");
    return url_parse(arena, is_directory ? path_absolute(arena, typed) : typed, out, err);
}

/* The options of `mirror add`, and where each goes below the mirror's name. */
static const struct {
    const char *option, *keys;
} SETTINGS[] = {
    {"s3-endpoint-url", "endpoint_url"},
    {"s3-profile", "profile"},
    {"s3-access-key-id-variable", "access_pair id_variable"},
    {"s3-access-key-secret-variable", "access_pair secret_variable"},
    {"s3-access-token-variable", "access_token_variable"},
    {"oci-username", "access_pair id"},
    {"oci-username-variable", "access_pair id_variable"},
    {"oci-password-variable", "access_pair secret_variable"},
};

static YamlEdit mirror_edit(Arena *arena, const char *name, const char *keys, const char *value)
{
    return (YamlEdit){YAML_SET, str_split(arena, str_fmt(arena, "mirrors %s %s", name, keys), ' '),
                      doc_new_text(arena, value)};
}

static bool write_mirror(Cli *cli, const char *name, const char *place, Err *err)
{
    Arena *arena = cli->arena;
    YamlEdits edits = {0};
    vec_push(arena, &edits, mirror_edit(arena, name, "url", place));
    for (size_t i = 0; i < COUNT_OF(SETTINGS); i++)
        if (cli_flag(cli, SETTINGS[i].option))
            vec_push(
                arena, &edits,
                mirror_edit(arena, name, SETTINGS[i].keys, cli_value(cli, SETTINGS[i].option)));
    if (cli_flag(cli, "unsigned"))
        vec_push(arena, &edits, mirror_edit(arena, name, "signed", "false"));
    if (cli_flag(cli, "autopush"))
        vec_push(arena, &edits, mirror_edit(arena, name, "autopush", "true"));
    if (edits.len == 1)
        edits.items[0] = mirror_edit(arena, name, "", place);
    ConfigEdited edited;
    if (!config_edit(arena, &cli->workspace->layout, edits, &edited, err))
        return false;
    notice(cli->notices, "Added the mirror %s to %s", name, edited.file);
    config_report_privacy(&edited, cli->notices);
    return true;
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
    bool has_settings = cli_flag(cli, "unsigned") || cli_flag(cli, "autopush");
    for (size_t i = 0; i < COUNT_OF(SETTINGS); i++)
        has_settings |= cli_flag(cli, SETTINGS[i].option);
    if (existing && str_eq(existing->url, place) && !has_settings)
        return true;
    if (existing) {
        err_record(err, ERR_FAILED, existing->loc, "the mirror '%s' already exists, at %s", name,
                   url_redact(cli->arena, existing->url));
        return err_hint(err, "choose another name, or first run 'hpcpkg mirror remove %s'", name);
    }
    if (url_is_file(&url) && file_exists(place) && !file_is_dir(place)) {
        err_record(err, ERR_USAGE, (Loc){0}, "%s is not a directory", place);
        return err_hint(err, "give the directory that holds it: %s", path_dir(cli->arena, place));
    }
    /* As in Spack, '$env/cache' and the like are left for config to expand. */
    if (*cli->operands.items[1] == '$' && !file_exists(place))
        return write_mirror(cli, name, cli->operands.items[1], err);
    const char *text =
        url_is_file(&url) ? config_path_text(cli->arena, &cli->workspace->layout, place) : place;
    if ((url_is_file(&url) && cli_flag(cli, "autopush") && !dir_make(place, err)) ||
        !write_mirror(cli, name, text, err))
        return false;
    if (url_is_file(&url) && !file_exists(place))
        notice(cli->notices, "The directory %s does not exist yet", place);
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
    if (edited.changed) {
        notice(cli->notices, "Removed the mirror %s from %s", name, edited.file);
        return true;
    }
    if (!workspace_need(cli->workspace, NEED_CONFIG, err))
        return false;
    const Config *config = cli->workspace->config;
    const Mirror *elsewhere = find_mirror(config, name);
    if (elsewhere) {
        err_record(err, ERR_FAILED, elsewhere->loc, "the mirror '%s' is not in %s", name,
                   cli->env && !cli->workspace->layout.edit_dir ? "the manifest"
                                                                : "your own config");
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
        notice(cli->notices, "There are no mirrors; 'hpcpkg mirror add NAME URL' adds one");
    return true;
}

/* The mirror is for another machine, so by default nothing installed or cached here is reused. */
static bool plan_sources(Cli *cli, Plans *out, Err *err)
{
    ResolveOptions options;
    Graph graph;
    if (!solve_options(cli, &options, err))
        return false;
    options.reuse = options.reuse == REUSE_ALWAYS ? REUSE_ALWAYS : REUSE_NEVER;
    return solve_or_find_locked(cli, &options, &graph, err) &&
           fetching_plan(cli, graph_unspliced_nodes(cli->arena, &graph), false, out, err);
}

static bool mirror_input(Cli *cli, PlanInput *input, const char *dir)
{
    Fetcher fetcher = {.config = cli->workspace->config, .notices = cli->notices};
    Err err = input->fetched.path ? err_new(cli->arena) : input->fetched.err;
    const char *path = NULL;
    if (input->source && (!input->fetched.path ||
                          !mirror_fill(cli->arena, &fetcher, &input->fetched, dir, &path, &err))) {
        output_error(&err);
        return false;
    }
    if (path)
        printf("%s %s\n", input->source->label, path);
    return true;
}

static bool run_create(Cli *cli, Err *err)
{
    Plans plans = {0};
    if (!cli_flag(cli, "directory")) {
        err_record(err, ERR_USAGE, (Loc){0}, "mirror create needs a directory to fill");
        return err_hint(err, "hpcpkg mirror create -d DIRECTORY SPEC...");
    }
    const char *dir = path_absolute(cli->arena, cli_value(cli, "directory"));
    if (!plan_sources(cli, &plans, err) || !dir_make(dir, err))
        return false;
    InstallObserver observer = progress_observer(cli->workspace, NULL, false);
    inputs_fetch(cli->workspace, plans.items, plans.len, &observer);
    size_t missing = 0;
    vec_each (plan, &plans)
        vec_each (input, &(*plan)->inputs)
            missing += !mirror_input(cli, input, dir);
    return !missing || err_fail(err, "the mirror %s lacks %zu of its sources", dir, missing);
}

static const CliCommand create_command = {
    .name = "create",
    .operands = "-d DIRECTORY SPEC...",
    .summary = "Gather the sources, patches and resources of specs and their dependencies",
    .description =
        "It concretizes without reuse unless --reuse is given. In an environment, it follows the "
        "lockfile, and the default is all of its specs. Externals need no sources.",
    .options =
        (const Option[]){
            {"directory", 'd', "DIRECTORY", "The directory to fill"},
            {"dependencies", 'D', NULL, "Include the dependencies (always on)"},
            {"all", 'a', NULL, "Accepted for Spack's scripts; the same as no spec"},
            {0},
        },
    .examples =
        (const char *const[]){"hpcpkg mirror create -d sources ucc +cuda cuda_arch=90", NULL},
    .takes_specs = true,
    .solves = true,
    .run = run_create,
};

static const CliCommand add_command = {
    .name = "add",
    .operands = "NAME URL",
    .summary = "Add a directory or a URL as a mirror",
    .description = "In a directory, a source archive is found by its checksum, whatever its name.",
    .options =
        (const Option[]){
            {"unsigned", 0, NULL, "Neither sign nor check its binaries"},
            {"autopush", 0, NULL, "Push each package that is built from source to it"},
            {"s3-endpoint-url", 0, "URL", "Use this S3 service, not Amazon's"},
            {"s3-profile", 0, "NAME", "Use this profile of ~/.aws/credentials"},
            {"s3-access-key-id-variable", 0, "NAME", "Take the access key from this variable"},
            {"s3-access-key-secret-variable", 0, "NAME", "Take the secret key from this variable"},
            {"s3-access-token-variable", 0, "NAME", "Take the session token from this variable"},
            {"oci-username", 0, "NAME", "Log in to the registry as this user"},
            {"oci-username-variable", 0, "NAME", "Take the user from this variable"},
            {"oci-password-variable", 0, "NAME", "Take the password from this variable"},
            SCOPE_OPTION,
            {0},
        },
    .examples = (const char *const[]){"hpcpkg mirror add site /shared/tarballs", NULL},
    .run = run_add,
};

static const CliCommand remove_command = {
    .name = "remove",
    .operands = "NAME",
    .summary = "Stop using a mirror, without deleting its files",
    .options = (const Option[]){SCOPE_OPTION, {0}},
    .run = run_remove,
};

static const CliCommand list_command = {
    .name = "list",
    .summary = "List the mirrors, in the order in which they are tried",
    .run = run_list,
};

const CliCommand mirror_command = {
    .name = "mirror",
    .summary = "Manage mirrors of sources and binaries",
    .subcommands = (const CliCommand *const[]){&add_command, &remove_command, &list_command,
                                               &create_command, NULL},
};
