/* Keys and values as they are typed on a command line: "packages:all:variants:+cuda". */
#pragma once

#include "doc/yaml_edit.h"

/* The file name that a setting on the command line reports as its location. */
#define CONFIG_COMMAND_LINE "(command line)"

/* Returns the keys at the start of `text`. `*value` is set to what follows them, or to NULL. */
Strs assignment_keys(Arena *arena, const char *text, const char **value);
/* A value is plain text, unless it starts with a bracket, a brace or a quote: then it is YAML. */
bool assignment_value(Arena *arena, const char *text, Doc **out, Err *err);
/* Splits "KEY:KEY:VALUE", and fails if it lacks the keys or the value. */
bool assignment_read(Arena *arena, const char *text, Strs *keys, Doc **value, Err *err);
/* Returns the scope that holds just this one setting. "KEY::VALUE" overrides lower scopes. */
bool assignment_scope(Arena *arena, const char *text, Doc **out, Err *err);
/* Appends the edits that merge `value` in at `keys`. Maps are merged, lists of rules are extended,
 * and any other value is replaced. */
void assignment_edits(Arena *arena, Strs keys, const Doc *value, YamlEdits *out);
