/* Finds software that is already on this machine, as the `detect` key of its recipe says. */
#pragma once

#include "config/config.h"
#include "recipe/repo.h"

/*
 * Adds the machine's compilers, GPU toolkits and build tools to the externals of `config`. The
 * findings are cached, and looked for again only when a tool or the search path has changed; what
 * is new is then announced. Does nothing with `config: {detect: false}`.
 */
bool detect_automatic(Arena *arena, const Layout *layout, Repos *repos, Config *config,
                      const Notices *notices, Err *err);
