#include "base/file.h"
#include "base/path.h"
#include "cli/editor.h"
#include "cli/environment.h"
#include "cli/output.h"
#include "cli/scope.h"
#include "config/assignment.h"
#include "config/edit.h"
#include "config/secrets.h"
#include "doc/yaml.h"
#include "doc/yaml_write.h"

static bool is_section(const Cli *cli, const char *name, Err *err)
{
    Strs known = config_sections(cli->arena);
    if (strs_contain(known, name))
        return true;
    (void)err_usage(err, "config has no section '%s'", name);
    return err_suggest(err, name, known);
}

/* The merged config, or the part that the operand names. A whole section keeps its name. */
static bool select_part(Cli *cli, const Doc **out, Err *err)
{
    if (!cli_expect_operands(cli, 0, 1, err) || !scope_read(cli, out, err))
        return false;
    const Doc *all = *out = config_hide_secrets(cli->arena, NULL, *out);
    Strs keys = str_split(cli->arena, cli->operands.len ? cli->operands.items[0] : "", ':');
    if (keys.len && !doc_get(all, keys.items[0]) && !is_section(cli, keys.items[0], err))
        return false;
    if (keys.len == 1) {
        Doc *section = doc_new(cli->arena, DOC_MAP);
        vec_each (entry, &all->entries)
            if (str_eq(entry->key, keys.items[0]))
                vec_push(cli->arena, &section->entries, *entry);
        if (!section->entries.len)
            doc_put(cli->arena, section, keys.items[0], doc_new(cli->arena, DOC_NULL));
        *out = section;
        return true;
    }
    vec_each (key, &keys)
        *out = doc_get(*out, *key);
    if (*out)
        return true;
    (void)err_fail(err, "%s is not set", cli->operands.items[0]);
    return err_hint(err, "'hpcpkg config get %s' shows what is set", keys.items[0]);
}

static bool run_get(Cli *cli, Err *err)
{
    const Doc *part;
    if (!select_part(cli, &part, err))
        return false;
    if (part->kind == DOC_TEXT) {
        puts(part->text);
        return true;
    }
    YamlLines lines = yaml_block(cli->arena, part);
    vec_each (line, &lines)
        puts(line->text);
    return true;
}

static bool run_blame(Cli *cli, Err *err)
{
    const Doc *part;
    if (!select_part(cli, &part, err))
        return false;
    YamlLines lines = yaml_block(cli->arena, part);
    Strs origins = {0};
    size_t width = 0;
    vec_each (line, &lines) {
        Loc loc = {line->loc.file, str_eq(line->loc.file, CONFIG_DEFAULTS) ? 0 : line->loc.line, 0};
        const char *origin = loc_text(cli->arena, loc);
        vec_push(cli->arena, &origins, origin);
        width = strlen(origin) > width ? strlen(origin) : width;
    }
    for (size_t i = 0; i < origins.len; i++) {
        const char *origin = str_fmt(cli->arena, "%-*s", (int)width, origins.items[i]);
        printf("%s  %s\n", output_styled(cli->arena, stdout, STYLE_DIM, origin),
               lines.items[i].text);
    }
    return true;
}

static bool read_assignment(Cli *cli, const char *text, YamlEdits *edits, Err *err)
{
    Strs keys;
    Doc *value;
    if (!assignment_read(cli->arena, text, &keys, &value, err))
        return false;
    assignment_edits(cli->arena, keys, value, edits);
    return true;
}

/* Config accepts any package name, so nothing else would reveal a typo in one. */
static void warn_of_unknown_packages(Cli *cli, YamlEdits edits)
{
    Workspace *workspace = cli->workspace;
    vec_each (edit, &edits) {
        const char *name = edit->keys.len > 1 ? edit->keys.items[1] : "all";
        Err problem = err_new(cli->arena);
        const Recipe *recipe;
        Strs providers = {0};
        if (!str_eq(edit->keys.items[0], "packages") || str_eq(name, "all") ||
            !workspace_need(workspace, NEED_REPOS, &problem) ||
            repos_locate(workspace->repos, name) ||
            !repos_providers(workspace->repos, name, &providers, &problem) || providers.len)
            continue;
        if (!repos_get(workspace->repos, name, &recipe, &problem))
            warning(cli->notices, "%s; %s", problem.message, problem.hint);
    }
}

static bool run_add(Cli *cli, Err *err)
{
    const char *file = cli_value(cli, "file");
    YamlEdits edits = {0};
    Doc *doc;
    if (!cli_expect_operands(cli, !file, SIZE_MAX, err))
        return false;
    if (file) {
        if (!yaml_read_file(cli->arena, file, &doc, err) || !doc_expect_map(doc, file, err))
            return false;
        assignment_edits(cli->arena, (Strs){0}, doc, &edits);
    }
    vec_each (text, &cli->operands)
        if (!read_assignment(cli, *text, &edits, err))
            return false;
    ConfigEdited edited;
    if (!config_edit(cli->arena, &cli->workspace->layout, edits, &edited, err))
        return false;
    if (edited.changed)
        notice(cli->notices, "Updated %s", edited.file);
    else
        notice(cli->notices, "%s already has that setting",
               layout_for_edits(cli->arena, &cli->workspace->layout)->manifest ? "The manifest"
                                                                               : "Your config");
    config_report_privacy(&edited, cli->notices);
    if (!file)
        warn_of_unknown_packages(cli, edits);
    return true;
}

/* What follows the last key is a key itself, or else an item of a list. */
static bool run_remove(Cli *cli, Err *err)
{
    if (!cli_expect_operands(cli, 1, 1, err))
        return false;
    const Layout *layout = layout_for_edits(cli->arena, &cli->workspace->layout);
    const char *text = cli->operands.items[0], *rest;
    Strs keys = assignment_keys(cli->arena, text, &rest), longer = {0};
    vec_extend(cli->arena, &longer, &keys);
    if (rest)
        vec_push(cli->arena, &longer, rest);
    ConfigEdited edited = {0};
    if (longer.len && !config_remove(cli->arena, layout, longer, &edited, err))
        return false;
    if (!edited.changed && keys.len && rest) {
        Doc *item;
        if (!assignment_value(cli->arena, rest, &item, err))
            return false;
        YamlEdit edit = {YAML_REMOVE, keys, item};
        if (!config_edit_one(cli->arena, layout, edit, &edited, err))
            return false;
    }
    if (!edited.changed) {
        (void)err_fail(err, "%s has no %s",
                       layout->manifest
                           ? layout->manifest
                           : str_fmt(cli->arena, "your config in %s", layout->config_dir),
                       text);
        return err_hint(err, "'hpcpkg config blame' shows the file that each setting is in");
    }
    notice(cli->notices, "Updated %s", edited.file);
    return true;
}

/* The config is not loaded, since the user may be opening it to repair it. */
static bool run_edit(Cli *cli, Err *err)
{
    Arena *arena = cli->arena;
    const Layout *layout = layout_for_edits(cli->arena, &cli->workspace->layout);
    const char *section = cli->operands.len ? cli->operands.items[0] : "config";
    const char *place = environment_place(cli), *path;
    if (!cli_expect_operands(cli, 0, 1, err) || !is_section(cli, section, err))
        return false;
    if (place && !layout->edit_dir)
        return env_locate(arena, layout, place, &path, err) &&
               editor_open(cli, path_absolute(arena, path), err);
    path = path_join(arena, layout->config_dir, str_fmt(arena, "%s.yaml", section));
    if (!file_exists(path))
        path = path_join(arena, layout->config_dir, "config.yaml");
    return dir_make(layout->config_dir, err) && editor_open(cli, path, err);
}

static const CliCommand get_command = {
    .name = "get",
    .operands = "[SECTION[:KEY...]]",
    .summary = "Print the config, with all scopes merged",
    .options = (const Option[]){SCOPE_OPTION, {0}},
    .examples = (const char *const[]){"hpcpkg config get packages",
                                      "hpcpkg config get config:connect_timeout", NULL},
    .run = run_get,
};

static const CliCommand blame_command = {
    .name = "blame",
    .operands = "[SECTION[:KEY...]]",
    .summary = "Print the config with the file and line of each setting",
    .options = (const Option[]){SCOPE_OPTION, {0}},
    .examples = (const char *const[]){"hpcpkg config blame packages:all", NULL},
    .run = run_blame,
};

static const CliCommand add_command = {
    .name = "add",
    .operands = "SECTION:KEY:VALUE...",
    .summary = "Set a value in your config, keeping its comments",
    .description = "A value that starts with a bracket, a brace or a quote is YAML. Entries of "
                   "externals, require, prefer, conflict and repos are added to the existing ones.",
    .options =
        (const Option[]){
            {"file", 'f', "FILE", "Add every setting of this YAML file"},
            SCOPE_OPTION,
            {0},
        },
    .examples =
        (const char *const[]){"hpcpkg config add config:build_jobs:16",
                              "hpcpkg config add packages:all:variants:cuda_arch=90",
                              "hpcpkg config add 'packages:all:providers:mpi:[mpich]'", NULL},
    .run = run_add,
};

static const CliCommand remove_command = {
    .name = "remove",
    .operands = "SECTION:KEY[:ITEM]",
    .summary = "Remove a key, or an item of its list, from your config",
    .options = (const Option[]){SCOPE_OPTION, {0}},
    .examples = (const char *const[]){"hpcpkg config remove packages:ucx:externals", NULL},
    .run = run_remove,
};

static const CliCommand edit_command = {
    .name = "edit",
    .operands = "[SECTION]",
    .summary = "Open your config in $VISUAL or $EDITOR",
    .options =
        (const Option[]){{"print-file", 0, NULL, "Only print the file's path"}, SCOPE_OPTION, {0}},
    .examples = (const char *const[]){"hpcpkg config edit packages", NULL},
    .ignores_environment = true,
    .run = run_edit,
};

const CliCommand config_command = {
    .name = "config",
    .summary = "Show or change the configuration",
    .description = "In an environment, changes go to its manifest; with -E or --scope user, to "
                   "your own config.",
    .options = (const Option[]){SCOPE_OPTION, {0}},
    .examples = (const char *const[]){"hpcpkg config blame",
                                      "hpcpkg config add config:build_jobs:16", NULL},
    .subcommands = (const CliCommand *const[]){&get_command, &blame_command, &add_command,
                                               &remove_command, &edit_command, NULL},
};
