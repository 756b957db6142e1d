/* The subcommands of `env` that work on its generations. */
#pragma once

#include "cli/cli.h"

extern const CliCommand history_command, generations_diff_command, rollback_command;
