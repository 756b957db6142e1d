/* Keys and values as they are typed on a command line: "packages:all:variants:+cuda". */
#pragma once

#include "doc/yaml_edit.h"

/* Splits off the keys. `*value` is what follows them, or NULL. */
Strs assignment_keys(Arena *arena, const char *text, const char **value);
/* A value is plain text, unless it starts with a bracket, a brace or a quote: then it is YAML. */
bool assignment_value(Arena *arena, const char *text, Doc **out, Err *err);
/* The edits that merge `value` in at `keys`: maps merge, lists of rules grow, the rest is set. */
void assignment_edits(Arena *arena, Strs keys, const Doc *value, YamlEdits *out);
