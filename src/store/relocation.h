/* Which directories a prefix may mention, and the file that records where it does. */
#pragma once

#include "binary/relocate.h"
#include "store/store.h"

/* Replaces the alias in the fresh build, and lists the sites of all paths. */
bool relocation_shorten(Arena *arena, const Store *store, Node *node, const char *prefix,
                        Sites *out, Err *err);
/* Moves the paths that PREFIX_RELOCATION lists to this store and to the externals of `node`. If the
 * files are another splice's, `counterparts` is from rewire_counterparts; otherwise it is empty. */
bool relocation_move_here(Arena *arena, const Store *store, Node *node, const Map *counterparts,
                          const char *prefix, Sites *out, Err *err);
/* Writes PREFIX_RELOCATION, after either. */
bool relocation_write(Arena *arena, const Store *store, Node *node, const char *prefix, Sites sites,
                      Err *err);

/* Where the packages of a prefix's graph were when its paths were last written. */
typedef struct {
    Map by_hash;
    bool has_sites; /* whether any file names any of them */
} Places;

/* For these two, an absent file says nothing. */
bool relocation_read_places(Arena *arena, const char *prefix, Places *out, Err *err);
bool relocation_read_sites(Arena *arena, const char *prefix, Sites *out, Err *err);
