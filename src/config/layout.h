/* Where hpcpkg's own files and its state are. Nothing is created here. */
#pragma once

#include "base/err.h"

typedef struct {
    const char *executable;
    const char *data_root; /* holds recipes/, data/ and kernels/: the checkout or share/hpcpkg */
    const char *wrapper;   /* the compiler wrapper */

    /* XDG directories, or all under HPCPKG_HOME. */
    const char *config_dir; /* holds config.yaml */
    const char *data_dir;   /* holds the store and keys */
    const char *cache_dir;  /* caches: sources, stages and indexes */

    const char *system_config_dir; /* NULL with HPCPKG_HOME */
    const char *environment;       /* its directory, which config calls $env; or NULL */

    /* In an environment, edits of config go to its manifest. Otherwise these are NULL. */
    const char *manifest;
    const char *manifest_key;  /* the key above its sections, if any */
    const char *manifest_lock; /* the lock file for writing it */
    const char *edit_dir;      /* the config directory that takes edits instead; or NULL */
} Layout;

/* The name of the lock in `manifest_lock`. */
#define MANIFEST_LOCK "environment"

bool layout_find(Arena *arena, Layout *out, Err *err);
/* The layout as edits see it: they go to its manifest if it has one, else to its `config_dir`. */
const Layout *layout_for_edits(Arena *arena, const Layout *layout);
/* $HOME, else the account's home directory, else NULL. */
const char *layout_user_home(Arena *arena);
