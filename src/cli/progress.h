/* Shows fetches and builds: live on a terminal, and otherwise as plain lines. */
#pragma once

#include "install/install.h"

/* `job` is NULL where there are only fetches. With `verbose`, build logs are copied as they grow.
 */
InstallObserver progress_observer(Workspace *workspace, const Installation *installation,
                                  bool verbose);
/* Leaves standard output to the command, in place of a line for each prefix. */
void progress_hide_prefixes(const InstallObserver *observer);
