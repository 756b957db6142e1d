/* The changes to environment variables that make a package usable. */
#pragma once

#include "base/str.h"

typedef enum { CHANGE_SET, CHANGE_PREPEND, CHANGE_APPEND, CHANGE_UNSET } ChangeKind;

typedef struct {
    ChangeKind kind;
    const char *name;
    const char *value; /* for a search path, one element; NULL for CHANGE_UNSET */
    char separator;    /* of a list's elements, if it is not a colon */
} Change;
/* In the order in which they apply, so the last to be prepended comes first. */
typedef VEC(Change) Changes;

/* Adds the directories of a prefix to PATH and the other search paths, but never to
 * LD_LIBRARY_PATH. With `existing_only`, directories that do not exist are skipped, and an I/O
 * error gives false and sets errno. */
bool changes_add_prefix(Arena *arena, Changes *changes, const char *prefix, bool existing_only);
/* Removes the first change that is the same, if there is one. */
void changes_remove(Changes *changes, const Change *unwanted);
char change_separator(const Change *change);
/* Whether the search path has to end in an empty element to keep the system's directories. */
bool change_needs_default(const char *name);
/* Whether the change adds an element to a search path, rather than replacing the value. */
bool change_is_to_path(ChangeKind kind);
