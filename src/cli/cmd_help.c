#include "cli/commands.h"
#include "cli/output.h"
#include "cli/solve.h"

static void print_heading(Arena *arena, const char *text)
{
    printf("\n%s\n", output_styled(arena, stdout, STYLE_BOLD, text));
}

static void print_options(Arena *arena, const Option *option)
{
    for (; option && option->name; option++) {
        const char *letter = option->letter ? str_fmt(arena, "-%c,", option->letter) : "";
        const char *name =
            str_fmt(arena, "--%s %s", option->name, option->value ? option->value : "");
        printf("  %-3s %-18s %s\n", letter, name, option->help);
    }
}

void command_print_help(Arena *arena, const CliCommand *command)
{
    printf("usage: %s\n\n%s.\n", command_usage(arena, command), command->summary);
    if (command->description)
        printf("\n%s\n", str_trim(arena, command->description));
    if (command->subcommands) {
        print_heading(arena, "Commands");
        for (const CliCommand *const *child = command->subcommands; *child; child++)
            printf("  %-12s %s\n", (*child)->name, (*child)->summary);
    }
    if (command->options || command->solves) {
        print_heading(arena, "Options");
        print_options(arena, command->options);
        print_options(arena, command->solves ? SOLVE_OPTIONS : NULL);
    }
    if (command->examples) {
        print_heading(arena, "Examples");
        for (const char *const *example = command->examples; *example; example++)
            printf("  %s\n", *example);
    }
}

static bool run(Cli *cli, Err *err)
{
    const CliCommand *command = &hpcpkg_command;
    vec_each (word, &cli->operands)
        if (!command_get(command, *word, &command, err))
            return false;
    command_print_help(cli->arena, command);
    return true;
}

const CliCommand help_command = {
    .name = "help",
    .operands = "[COMMAND...]",
    .summary = "Show how to use a command",
    .examples = (const char *const[]){"hpcpkg help install", "hpcpkg help mirror add", NULL},
    .run = run,
};
