/* Installs graphs as the command line's options say, for `install` and `upgrade`. */
#pragma once

#include "cli/environment.h"
#include "install/install.h"

// clang-format off
#define INSTALLING_OPTIONS \
    {"jobs", 'j', "N", "Run at most N jobs in all (default: one for each CPU, within memory)"}, \
    {"verbose", 'v', NULL, "Show the builds' output"}, \
    {"cache-only", 0, NULL, "Build nothing: fail unless every package is in a build cache"}, \
    {"no-cache", 0, NULL, "Do not use build caches"}, \
    {"no-check-signature", 0, NULL, "Accept unsigned binaries, and any signer"}, \
    {"keep-stage", 0, NULL, "Keep the stage of a build that succeeds"}, \
    {"fail-fast", 0, NULL, "Stop all builds when one fails"}, \
    {"slurm", 0, NULL, "Run each build as a Slurm job; -j then sets the CPUs per job"}, \
    {"sbatch", 0, "OPTION", "With --slurm: give sbatch this option; may be repeated"}
// clang-format on

/* Reports a faulty option before anything is solved or written. */
bool installing_check_options(const Cli *cli, Err *err);
bool installing_plan(const Cli *cli, const InstallPart *part, Installation *out, Err *err);
bool installing_run_part(const Cli *cli, const InstallPart *part, Err *err);
/* As with packages, a group that fails stops only those that need it. */
bool installing_run(const Cli *cli, InstallParts parts, Err *err);
