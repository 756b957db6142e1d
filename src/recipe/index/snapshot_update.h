/* Brings an index up to date, compiling only the recipes that have changed. */
#pragma once

#include "recipe/index/snapshot.h"

typedef struct {
    const char *dir, *mixin_dir;
    int dir_fd;
    const Snapshot *old;
    const Stamp *stamps; /* as they are now, for each entry of `old` */
    bool providers_only; /* it cannot be saved, so compile only possible providers */
} SnapshotUpdate;

/* A file that some recipe extends, or a repository's own mixin, has an entry too, even if it was
 * only looked for. Its name is this mark and its path, which sorts after every package. */
#define INPUT_MARK '~'

/* The stamp of either kind of entry. */
Stamp snapshot_entry_stamp(int dir_fd, const char *name);
bool snapshot_inputs_are_unchanged(const Snapshot *file);
bool snapshot_update(Arena *arena, const SnapshotUpdate *update, Snapshot *out, Err *err);
