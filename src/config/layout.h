/* Where hpcpkg's own files and its state are. Nothing is created here. */
#pragma once

#include "base/err.h"

typedef struct {
    const char *executable;
    const char *data_root; /* holds recipes/, data/ and kernels/: the checkout or share/hpcpkg */
    const char *wrapper;   /* the compiler wrapper */

    /* XDG folders, or all under HPCPKG_HOME. */
    const char *config_dir; /* holds config.yaml */
    const char *data_dir;   /* holds the store and keys */
    const char *cache_dir;  /* all that can be made again: sources, stages, indexes */

    const char *system_config_dir; /* NULL with HPCPKG_HOME */
    const char *environment;       /* its folder, which config calls $env; or NULL */
} Layout;

bool layout_find(Arena *arena, Layout *out, Err *err);
/* $HOME, else the account's home folder, else NULL. */
const char *layout_user_home(Arena *arena);
