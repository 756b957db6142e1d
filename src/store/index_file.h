/* The index's SQLite file: a table of directories with their package's name and hash, and one of
 * the nodes in their graphs. */
#pragma once

#include "base/err.h"
#include "spec/graph.h"

typedef struct IndexFile IndexFile;

/* These give NULL for a file that is absent or damaged. An opened one is for reading; a loaded or
 * created one is a copy in memory, to be changed and saved. */
IndexFile *index_file_open(const char *path);
IndexFile *index_file_load(const char *path);
IndexFile *index_file_create(void);
void index_file_close(IndexFile *file);

/* Appends the directories of `name` or, if that is NULL, those whose hash starts with `hash`. False
 * if the file turns out to be damaged. */
bool index_file_find(IndexFile *file, Arena *arena, const char *name, const char *hash, Strs *out);
/* Appends the names of the installs that provide some virtual. False if the file is damaged, or
 * has a prefix that could not be read. */
bool index_file_providers(IndexFile *file, Arena *arena, Strs *out);
/* The node of a directory, with all below it; NULL if it is unknown or damaged. The nodes of one
 * file are shared, so give the same arena each time. */
Node *index_file_node(IndexFile *file, Arena *arena, const char *directory);
/* A directory with no node is found by every search by name. */
bool index_file_put(IndexFile *file, const char *directory, const char *hash, const Node *node,
                    Err *err);
bool index_file_drop(IndexFile *file, const char *directory, Err *err);
/* Whether the file has so many unreferenced nodes that it should be rebuilt. */
bool index_file_is_bloated(IndexFile *file);
/* Replaces `path` atomically and durably. The caller keeps other writers out. */
bool index_file_save(IndexFile *file, const char *path, Err *err);
