/* What every command gets: its parsed arguments, and a workspace that opens parts on demand. */
#pragma once

#include "workspace/workspace.h"

typedef struct {
    const char *name;  /* "dry-run" for --dry-run */
    char letter;       /* or 0 */
    const char *value; /* what its value is called in help; NULL for a switch */
    const char *help;
} Option;

typedef struct Cli Cli;

typedef struct CliCommand {
    const char *name;
    const char *operands; /* "SPEC..." */
    const char *summary;
    const char *description;                     /* or NULL */
    const Option *options;                       /* ends with a zeroed one; or NULL */
    const char *const *examples;                 /* ends with NULL; or NULL */
    const struct CliCommand *const *subcommands; /* ends with NULL; or NULL */
    bool takes_specs;                            /* so that `-cuda` after a name is a variant */
    bool solves;                                 /* it also takes SOLVE_OPTIONS */
    bool ignores_environment;                    /* so it works while the active one is broken */
    bool (*run)(Cli *cli, Err *err);             /* NULL where a subcommand is required */
} CliCommand;

struct Cli {
    Arena *arena;
    Workspace *workspace;
    const Notices *notices;  /* prints to stderr */
    struct Env *env;         /* NULL outside an environment */
    size_t touches_followed; /* the size of store_touched when the modules were last updated */
    const CliCommand *command;
    Strs operands;
    Strs after_dashes; /* the words after "--" */
    Map options;       /* name to Strs* */
};

/* Finds the command, and sorts the words after it into options and operands. */
bool cli_parse(Cli *cli, Strs words, Err *err);

bool cli_flag(const Cli *cli, const char *name);
/* The last value that was given, or NULL. */
const char *cli_value(const Cli *cli, const char *name);
Strs cli_values(const Cli *cli, const char *name);
/* Fails with the command's usage unless there are `least` to `most` operands. */
bool cli_expect_operands(const Cli *cli, size_t least, size_t most, Err *err);
/* The operands as specs; at least `least` of them. */
bool cli_specs(const Cli *cli, size_t least, Specs *out, Err *err);
