/* The environment that a command works in: that of -e, or else the active one. */
#pragma once

#include "cli/cli.h"
#include "env/activation.h"
#include "env/group.h"
#include "workspace/query.h"

/* Sets `cli->env`, and deals with a switch of generations that was interrupted. */
bool environment_open(Cli *cli, const char *place, Err *err);
/* Updates the module trees that config enables. It needs the store. */
bool environment_update_modules(Cli *cli, Err *err);
/* Sets `cli->env`, if there is one. */
bool environment_select(Cli *cli, Err *err);
bool environment_require(const Cli *cli, Err *err);
/* A query that sees only the installs of the active environment, if there is one. */
bool environment_query(const Cli *cli, Query *out, Err *err);

/* Roots that are installed together, with one config. */
typedef struct {
    Workspace *workspace;
    Graph graph;
    const EnvGroup *group; /* NULL outside an environment */
    bool keeps_marks;      /* the roots do not become explicit installs */
} InstallPart;
typedef VEC(InstallPart) InstallParts;

/* What `install` installs in an environment: the roots of each group that belongs to this machine,
 * or those of them that the operands match. It names the groups that it leaves out. */
bool environment_roots_to_install(Cli *cli, InstallParts *out, Err *err);
/* The same, for a lockfile that is solved already. With no `wanted` specs, all roots count. */
bool environment_parts(Cli *cli, const Lockfile *all, Specs wanted, InstallParts *out, Err *err);
/* The directory or the name of the environment that the command is to work in, or NULL. */
const char *environment_place(const Cli *cli);
