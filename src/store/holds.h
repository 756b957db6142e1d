/* Installs that something outside the store, such as an environment's view, relies on. An install
 * is retired if only generations that are not in force have it. Its age is that of the youngest of
 * those: 1 for the generation before the current one. */
#pragma once

#include "store/store.h"

typedef struct {
    const char *holder; /* the absolute path of a file; the hold ends when that is deleted */
    /* A file to create below the same directory, by which the store can tell that the directory has
     * only been moved; or NULL. */
    const char *token;
    Nodes nodes; /* in use */
    Map retired; /* from holds_note_age */
} Hold;

/* Maps the hash to this age, unless it has a lower one. */
void holds_note_age(Arena *arena, Map *ages, const char *hash, long age);
/* Whether the holder protects anything. */
bool holds_probe(const Store *store, const char *holder, bool *out, Err *err);
/* Replaces what the holder protects. */
bool holds_set(Store *store, const Hold *hold, Err *err);

typedef struct {
    Map used;    /* each hash that is in use, to one of its holders */
    Map retired; /* see holds_retired_age */
} Holds;

bool holds_read(Store *store, Holds *out, Err *err);
/* NULL unless the install is retired, and no holder uses it. */
const long *holds_retired_age(const Holds *holds, const char *hash);
