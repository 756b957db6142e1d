/* From a command's operands to the installs that they name. In an environment, only its count. */
#pragma once

#include "cli/cli.h"
#include "workspace/query.h"

/* query_any and query_fail_unmatched, within the active environment. */
bool operands_matching(Cli *cli, Specs specs, Installs *out, Err *err);
bool operands_fail_unmatched(Cli *cli, Specs specs, Err *err);

/* The operands as specs. An empty word is an error. */
bool operands_specs(const Cli *cli, bool may_be_none, Specs *out, Err *err);
/* Each operand has to match. Unless `count` is QUERY_ONE, --all lifts the limit of one match, and
 * with no spec means every install. */
bool operands_installs(Cli *cli, QueryCount count, Installs *out, Err *err);
/* An install to use for each operand. With --best, or `best_for_node` in config, that is the best
 * match that this machine can run; otherwise there has to be just one. */
bool operands_to_load(Cli *cli, Installs *out, Err *err);
#define BEST_OPTION                                                                     \
    {                                                                                   \
        "best", 0, NULL, "Of the matching builds, take the best that this node can run" \
    }
/* The one install that the one operand names. */
bool operands_one(Cli *cli, Install *out, Err *err);
/* As QUERY_ONE_OR_ALL, for a command that changes installs: those of upstreams do not count. */
bool operands_own(Cli *cli, Installs *out, Err *err);
/* The same, but a spec may instead name what an interrupted command has left behind. */
bool operands_removable(Cli *cli, Installs *out, Err *err);
/* As QUERY_MANY, but in an environment, no spec means all of it. */
bool operands_or_environment(Cli *cli, Installs *out, Err *err);
/* The recipe.yaml of the package that the one operand names. It need not load. */
bool operands_recipe_file(Cli *cli, const char **out, Err *err);
