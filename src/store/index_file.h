/* The index's SQLite file: one table of folders with their package's name and hash. */
#pragma once

#include "base/err.h"

typedef struct IndexFile IndexFile;

/* These give NULL for a file that is absent or damaged. An opened one is for reading; a loaded or
 * created one is a copy in memory, to be changed and saved. */
IndexFile *index_file_open(const char *path);
IndexFile *index_file_load(const char *path);
IndexFile *index_file_create(void);
void index_file_close(IndexFile *file);

/* Appends the folders of `name` or, if that is NULL, those whose hash starts with `hash`. False if
 * the file turns out to be damaged. */
bool index_file_find(IndexFile *file, Arena *arena, const char *name, const char *hash, Strs *out);
/* An empty name is an unknown one, which every search by name finds. */
bool index_file_put(IndexFile *file, const char *folder, const char *name, const char *hash,
                    Err *err);
bool index_file_drop(IndexFile *file, const char *folder, Err *err);
/* Replaces `path` atomically and durably. The caller keeps other writers out. */
bool index_file_save(IndexFile *file, const char *path, Err *err);
