/* What Spack had before 1.0, in today's terms. */
#pragma once

#include "config/reader.h"

/* Appends, as entries of `externals`, a package's `paths` and `modules`, which map a spec to a
 * prefix and to a module. */
bool old_forms_externals(ConfigReader *reader, const Doc *package, Docs *out);
/* Turns an entry of the `compilers` section into one of `externals`, and names its package. `*out`
 * is NULL for a compiler of another OS or CPU family. `*name` is set even on failure. */
bool old_forms_compiler(ConfigReader *reader, const Doc *entry, const char **name, Doc **out);
/* Appends the scope that sets `unify` as a manifest's `concretization` does, if it has one. */
bool old_forms_concretization(ConfigReader *reader, const Doc *doc, Docs *scopes);
/* Appends the specs of a package's `compiler` list. */
bool old_forms_compiler_list(ConfigReader *reader, const Doc *list, Specs *out);

/* Turns each `compiler` list into preferences. Spack chose among the compilers that it knew, so
 * this needs the externals to have been detected. */
void config_prefer_compilers(Arena *arena, Config *config);
