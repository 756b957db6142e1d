#include "cli/cli.h"

#include "cli/commands.h"
#include "cli/habits.h"

static const Option *option_by_letter(Options options, char letter)
{
    vec_each (option, &options)
        if ((*option)->letter == letter)
            return *option;
    return NULL;
}

static bool unknown_option(const Cli *cli, Options options, const char *word, Err *err)
{
    Strs names = {0};
    vec_each (option, &options)
        vec_push(cli->arena, &names, str_fmt(cli->arena, "--%s", (*option)->name));
    const char *path = command_path(cli->arena, cli->command);
    const char *nearest = str_nearest(word, names);
    err_record(err, ERR_USAGE, (Loc){0}, "%s has no option %s", path, word);
    const char *advice = habit_advice(cli->arena, cli->command, word);
    if (advice)
        return err_hint(err, "%s", advice);
    if (nearest)
        return err_hint(err, "did you mean %s?", nearest);
    return err_hint(err, "'%s --help' lists the options", path);
}

/* Takes the option's value from `attached`, or else from the next word. */
static bool record(Cli *cli, const Option *option, const char *attached, Strs *words, Err *err)
{
    if (attached && !option->value)
        return err_usage(err, "--%s takes no value", option->name);
    if (option->value && !attached) {
        if (!words->len)
            return err_usage(err, "--%s needs a value: %s", option->name, option->value);
        words->len--;
        attached = *words->items++;
    }
    Strs *values = map_get(&cli->options, option->name);
    if (!values) {
        values = arena_make(cli->arena, Strs);
        map_put(cli->arena, &cli->options, option->name, values);
    }
    vec_push(cli->arena, values, attached);
    return true;
}

static bool parse_long(Cli *cli, const char *word, Strs *rest, Err *err)
{
    Options options = command_options(cli->arena, cli->command, true);
    const char *equals = strchr(word, '=');
    const char *name = equals ? str_slice(cli->arena, word, (size_t)(equals - word)) : word;
    vec_each (option, &options)
        if (str_eq((*option)->name, name + 2))
            return record(cli, *option, equals ? equals + 1 : NULL, rest, err);
    return unknown_option(cli, options, name, err);
}

/* "-lv" and "-j8" are options. After the start of a spec, "-cuda" and "-jit" are variants. */
static bool is_variant(const Cli *cli, Options options, const char *word)
{
    if (!cli->command->takes_specs || !cli->operands.len)
        return false;
    for (const char *letter = word + 1; *letter; letter++) {
        const Option *option = option_by_letter(options, *letter);
        if (!option || option->value)
            return !option || letter[1 + strspn(letter + 1, "0123456789")];
    }
    return strlen(word) > strlen("-lv");
}

static bool parse_letters(Cli *cli, const char *word, Strs *rest, Err *err)
{
    Options options = command_options(cli->arena, cli->command, true);
    if (is_variant(cli, options, word)) {
        vec_push(cli->arena, &cli->operands, word);
        return true;
    }
    for (const char *letter = word + 1; *letter; letter++) {
        const Option *option = option_by_letter(options, *letter);
        if (!option)
            return unknown_option(cli, options, word, err);
        if (option->value)
            return record(cli, option, letter[1] ? letter + 1 : NULL, rest, err);
        if (!record(cli, option, NULL, rest, err))
            return false;
    }
    return true;
}

static bool parse_word(Cli *cli, const char *word, Strs *rest, Err *err)
{
    if (str_starts(word, "--"))
        return parse_long(cli, word, rest, err);
    if (word[0] == '-' && word[1])
        return parse_letters(cli, word, rest, err);
    const CliCommand *command = cli->command;
    if (command->subcommands && !cli->operands.len &&
        (!command->run || command_find(command, word)))
        return command_get(command, word, &cli->command, err);
    vec_push(cli->arena, &cli->operands, word);
    return true;
}

bool cli_parse(Cli *cli, Strs words, Err *err)
{
    cli->command = &hpcpkg_command;
    while (words.len) {
        if (habit_translate(cli->arena, cli->command, &words))
            continue;
        words.len--;
        const char *word = *words.items++;
        if (str_eq(word, "--")) {
            vec_extend(cli->arena, &cli->after_dashes, &words);
            break;
        }
        if (!parse_word(cli, word, &words, err))
            return false;
    }
    return true;
}

Strs cli_values(const Cli *cli, const char *name)
{
    const Strs *values = map_get(&cli->options, name);
    return values ? *values : (Strs){0};
}

bool cli_flag(const Cli *cli, const char *name)
{
    return cli_values(cli, name).len > 0;
}

const char *cli_value(const Cli *cli, const char *name)
{
    Strs values = cli_values(cli, name);
    return values.len ? values.items[values.len - 1] : NULL;
}

static bool show_usage(const Cli *cli, Err *err)
{
    return err_hint(err, "usage: %s", command_usage(cli->arena, cli->command));
}

bool cli_expect_operands(const Cli *cli, size_t least, size_t most, Err *err)
{
    if (cli->operands.len < least)
        err_record(err, ERR_USAGE, (Loc){0}, "an argument is missing");
    else if (cli->operands.len > most)
        err_record(err, ERR_USAGE, (Loc){0}, "unexpected argument '%s'", cli->operands.items[most]);
    else
        return true;
    return show_usage(cli, err);
}

bool cli_specs(const Cli *cli, size_t least, Specs *out, Err *err)
{
    if (!spec_parse_words(cli->arena, cli->operands, out, err))
        return false;
    if (out->len >= least)
        return true;
    err_record(err, ERR_USAGE, (Loc){0}, "a spec is missing");
    return show_usage(cli, err);
}
