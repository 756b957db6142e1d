/*
 * Changes to the user's config or, in an environment, to its manifest. They keep comments and
 * layout, take turns with other processes, replace the file atomically, and are refused if the
 * result would not load.
 *
 * Of the user's files, a key is changed in that of its section, such as mirrors.yaml, if there is
 * one and config.yaml does not hold the key; otherwise in config.yaml.
 */
#pragma once

#include "config/layout.h"
#include "doc/yaml_edit.h"

typedef struct {
    const char *file; /* the last one that an edit applied to */
    bool changed;
} ConfigEdited;

/* All of them or none. */
bool config_edit(Arena *arena, const Layout *layout, YamlEdits edits, ConfigEdited *out, Err *err);
bool config_edit_one(Arena *arena, const Layout *layout, YamlEdit edit, ConfigEdited *out,
                     Err *err);
/* An absent key is no error, and leaves `changed` false. */
bool config_remove(Arena *arena, const Layout *layout, Strs keys, ConfigEdited *out, Err *err);

/* A section as it stands in the file that an edit of it would change; NULL if it is not there. */
bool config_editable(Arena *arena, const Layout *layout, const char *section, const Doc **out,
                     Err *err);
/* The text that reads back as this absolute path. One inside the environment moves with it. */
const char *config_path_text(Arena *arena, const Layout *layout, const char *path);
