/*
 * Changes to the user's config, which keep its comments and layout. They take turns with other
 * processes, replace the file atomically, and are refused if the result would not load.
 *
 * A key is changed in the file of its section, such as mirrors.yaml, if the user has that and
 * config.yaml does not hold the key; otherwise in config.yaml.
 */
#pragma once

#include "config/layout.h"
#include "doc/yaml_edit.h"

typedef struct {
    const char *file; /* the last one that an edit applied to */
    bool changed;
} ConfigEdited;

/* All of them or none. `out` may be NULL, here and below. */
bool config_edit(Arena *arena, const Layout *layout, YamlEdits edits, ConfigEdited *out, Err *err);

/* config_set(arena, layout, STRS("mirrors", name), url, NULL, err) */
bool config_set(Arena *arena, const Layout *layout, Strs keys, const char *text, ConfigEdited *out,
                Err *err);
/* Adds to a list, unless it has the item. */
bool config_append(Arena *arena, const Layout *layout, Strs keys, const char *text,
                   ConfigEdited *out, Err *err);
/* An absent key is no error, and leaves `changed` false. */
bool config_remove(Arena *arena, const Layout *layout, Strs keys, ConfigEdited *out, Err *err);
