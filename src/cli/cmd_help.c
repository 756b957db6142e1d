#include "cli/commands.h"
#include "cli/habits.h"
#include "cli/manual.h"
#include "cli/output.h"

static void print_heading(Arena *arena, const char *text)
{
    printf("\n%s\n", output_styled(arena, stdout, STYLE_BOLD, text));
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
    Options options = command_options(arena, command, false);
    if (options.len)
        print_heading(arena, "Options");
    vec_each (option, &options)
        printf("  %-24s %s\n", option_usage(arena, *option), (*option)->help);
    if (command->examples) {
        print_heading(arena, "Examples");
        for (const char *const *example = command->examples; *example; example++)
            printf("  %s\n", *example);
    }
}

static bool run(Cli *cli, Err *err)
{
    if (cli_flag(cli, "man")) {
        manual_print(cli->arena);
        return true;
    }
    const CliCommand *command = &hpcpkg_command;
    Strs words = cli->operands;
    while (words.len && *words.items[0] != '-') {
        if (habit_translate(cli->arena, command, &words))
            continue;
        words.len--;
        if (!command_get(command, *words.items++, &command, err))
            return false;
    }
    command_print_help(cli->arena, command);
    return true;
}

const CliCommand help_command = {
    .name = "help",
    .operands = "[COMMAND...]",
    .summary = "Show how to use a command",
    .options = (const Option[]){{"man", 0, NULL, "Print the man page, as roff"}, {0}},
    .examples = (const char *const[]){"hpcpkg help install", "hpcpkg help mirror add", NULL},
    .ignores_environment = true,
    .run = run,
};
