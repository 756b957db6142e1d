/* Spack's toolchains: names for sets of constraints, which a spec uses as `%NAME`. */
#pragma once

#include "config/reader.h"

bool reader_toolchains(ConfigReader *reader, const Doc *section);
/* Replaces each `%NAME` of a toolchain with its constraints. `*spec` then points to a copy, and the
 * spec that it pointed to is unchanged. */
bool toolchains_expand(Arena *arena, const Config *config, Spec **spec, Err *err);
