/* From the specs of a command line to installs, for the commands that work on the store. */
#pragma once

#include "cli/cli.h"

/* Normalises the GPU architectures in a spec, and opens what node_matches needs for it. */
bool query_prepare(Cli *cli, Spec *spec, Err *err);
/* The installs that match any of `specs`, perhaps none. With no specs, all. */
bool query_any(Cli *cli, Specs specs, Installs *out, Err *err);
/* Says that nothing matches, and what comes near. Returns false. */
bool query_fail_unmatched(Cli *cli, Specs specs, Err *err);

typedef enum {
    QUERY_ONE,        /* a second match is an error */
    QUERY_ONE_OR_ALL, /* unless --all was given, which with no spec means every install */
    QUERY_MANY,
} QueryCount;

/* The installs that the operands name. Each spec has to match. */
bool query_operands(Cli *cli, QueryCount count, Installs *out, Err *err);
/* The one install that the one operand names. */
bool query_one(Cli *cli, Install *out, Err *err);
/* As QUERY_ONE_OR_ALL, for a command that changes installs: those of upstreams do not count. */
bool query_own(Cli *cli, Installs *out, Err *err);
/* The same, but a spec may instead name what an interrupted command has left for query_sweep. */
bool query_removable(Cli *cli, Installs *out, Err *err);
/* Removes what killed installs and uninstalls left behind, and says so. */
bool query_sweep(Cli *cli, Err *err);

/* As QUERY_MANY, but in an environment, no spec means all of it. */
bool query_or_environment(Cli *cli, Installs *out, Err *err);
/* The recipe.yaml of the package that the one operand names. It need not load. */
bool query_recipe_file(Cli *cli, const char **out, Err *err);

/* A line for each, with its short hash and variants. */
const char *query_describe(Arena *arena, Installs installs);
/* Shows what is about to be uninstalled and asks, unless --yes-to-all was given. */
bool query_confirm_removal(Cli *cli, Installs installs, Err *err);
