/* Makes a container image of installs in an OCI mirror, with no container engine. */
#pragma once

#include "cache/base_image.h"
#include "modules/change.h"
#include "workspace/workspace.h"

typedef struct {
    Workspace *workspace;
    Cache *cache;
    const char *architecture;
    bool has_base;
    BaseImage base;
} ImageMaker;

/* `tag` may be NULL. */
bool image_check_request(const Cache *cache, const char *tag, Err *err);
/* Reads the base for the CPU family of the roots, and writes nothing. With no `base_name`, images
 * hold the packages alone. `out` must stay in place, and needs image_close after a failure too. */
bool image_open(Workspace *workspace, Cache *cache, const char *base_name, Nodes roots,
                ImageMaker *out, Err *err);
/* Pushes an image of the roots and all that they need to run, whose environment is the base's
 * after `changes`. It reports what the base has to supply. */
bool image_push(ImageMaker *maker, Nodes roots, Changes changes, const char *tag, Err *err);
void image_close(ImageMaker *maker);
/* NAME-VERSION-HASH, with "_" for each character that a tag cannot have. */
const char *image_default_tag(Arena *arena, const Node *node);
