/* Reading YAML, through libyaml. Aliases and merge keys are resolved; a repeated key is an error.
 * An empty file is a DOC_NULL. */
#pragma once

#include "doc/doc.h"

bool yaml_read_text(Arena *arena, Str bytes, const char *file, Doc **out, Err *err);
bool yaml_read_file(Arena *arena, const char *path, Doc **out, Err *err);
/* Keeps every entry of a repeated key, for a caller that then uses doc_check_repeats. */
bool yaml_read_file_with_repeats(Arena *arena, const char *path, Doc **out, Err *err);
