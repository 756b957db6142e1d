#include "cli/commands.h"

#include "cli/habits.h"
#include "cli/solve.h"

/* Each NAME_command is defined in cmd_NAME.c. Help lists them in this order. */
// clang-format off
#define COMMANDS(X) \
    X(spec) \
    X(install) \
    X(splice) \
    X(load) \
    X(unload) \
    X(run) \
    X(module) \
    X(shell_init) \
    X(env) \
    X(add) \
    X(remove) \
    X(concretize) \
    X(upgrade) \
    X(fetch) \
    X(mirror) \
    X(buildcache) \
    X(key) \
    X(ci) \
    X(find) \
    X(location) \
    X(cd) \
    X(uninstall) \
    X(gc) \
    X(mark) \
    X(dependents) \
    X(verify) \
    X(doctor) \
    X(test) \
    X(sbom) \
    X(clean) \
    X(logs) \
    X(reindex) \
    X(why) \
    X(diff) \
    X(list) \
    X(info) \
    X(audit) \
    X(create) \
    X(edit) \
    X(checksum) \
    X(outdated) \
    X(stage) \
    X(build_env) \
    X(develop) \
    X(undevelop) \
    X(repo) \
    X(import) \
    X(external) \
    X(compiler) \
    X(arch) \
    X(config) \
    X(completion) \
    X(help)
// clang-format on

#define DECLARE(name) extern const CliCommand name##_command;
#define ADDRESS(name) &name##_command,

COMMANDS(DECLARE)

const CliCommand hpcpkg_command = {
    .name = "hpcpkg",
    .summary = "A package manager for GPU communication stacks",
    .options =
        (const Option[]){
            {"repo", 0, "DIR",
             "Use only these repositories, in order; 'builtin' is the bundled one"},
            {"config", 0, "FILE",
             "Read this config file with the highest priority; may be repeated"},
            {"env", 'e', "DIR", "Work in this environment, given by its directory or its name"},
            {"no-env", 'E', NULL, "Work outside the active environment"},
            {"group", 0, "NAME", "Work on this group of the environment only; may be repeated"},
            {"offline", 0, NULL, "Use mirrors and local URLs only"},
            {"help", 'h', NULL, "Show help"},
            {"version", 'V', NULL, "Show the version of hpcpkg"},
            {0},
        },
    .examples =
        (const char *const[]){
            "hpcpkg spec nccl cuda_arch=90",
            "hpcpkg install nccl cuda_arch=90",
            "hpcpkg help install",
            NULL,
        },
    .subcommands = (const CliCommand *const[]){COMMANDS(ADDRESS) NULL},
};

const CliCommand *command_find(const CliCommand *parent, const char *name)
{
    for (const CliCommand *const *child = parent->subcommands; child && *child; child++)
        if (str_eq((*child)->name, name))
            return *child;
    return NULL;
}

bool command_get(const CliCommand *parent, const char *name, const CliCommand **out, Err *err)
{
    *out = command_find(parent, name);
    if (*out)
        return true;
    Strs known = {0};
    for (const CliCommand *const *child = parent->subcommands; child && *child; child++)
        vec_push(err->arena, &known, (*child)->name);
    const char *path = command_path(err->arena, parent);
    err_record(err, ERR_USAGE, (Loc){0}, "%s has no command '%s'", path, name);
    const char *advice = habit_advice(err->arena, parent, name);
    if (advice)
        return err_hint(err, "%s", advice);
    err_record_hint(err, "'%s --help' lists the commands", path);
    return err_suggest(err, name, known);
}

static const char *path_from(Arena *arena, const CliCommand *at, const CliCommand *wanted)
{
    if (at == wanted)
        return at->name;
    for (const CliCommand *const *child = at->subcommands; child && *child; child++) {
        const char *rest = path_from(arena, *child, wanted);
        if (rest)
            return str_fmt(arena, "%s %s", at->name, rest);
    }
    return NULL;
}

const char *command_path(Arena *arena, const CliCommand *command)
{
    return path_from(arena, &hpcpkg_command, command);
}

const char *command_usage(Arena *arena, const CliCommand *command)
{
    const char *operands = command->operands      ? command->operands
                           : command->subcommands ? "COMMAND ..."
                                                  : "";
    return str_trim(arena,
                    str_fmt(arena, "%s%s %s", command_path(arena, command),
                            command->options || command->solves ? " [OPTION...]" : "", operands));
}

static void add_options(Arena *arena, Options *all, const Option *options)
{
    for (; options && options->name; options++)
        vec_push(arena, all, options);
}

Options command_options(Arena *arena, const CliCommand *command, bool with_global)
{
    Options all = {0};
    add_options(arena, &all, command->options);
    add_options(arena, &all, command->solves ? SOLVE_OPTIONS : NULL);
    add_options(arena, &all, with_global ? hpcpkg_command.options : NULL);
    return all;
}

const char *option_usage(Arena *arena, const Option *option)
{
    const char *letter = option->letter ? str_fmt(arena, "-%c,", option->letter) : "";
    return str_fmt(arena, "%-3s --%s %s", letter, option->name, option->value ? option->value : "");
}
