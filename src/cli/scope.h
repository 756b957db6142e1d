/* `--scope`, which names the config that a command shows or changes. */
#pragma once

#include "cli/cli.h"

// clang-format off
#define SCOPE_OPTION {"scope", 0, "SCOPE", "The config to work on: system, site, user or env"}
// clang-format on

/* Directs edits of config to the scope, if one is named. */
bool scope_select(Cli *cli, Err *err);
/* The config of the scope that is named, or else that of all scopes, merged. */
bool scope_read(Cli *cli, const Doc **out, Err *err);
