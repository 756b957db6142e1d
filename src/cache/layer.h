/* A layer of a container image. It has installs at the paths that they have in the store, so that
 * nothing needs relocation. Its files belong to root, and anyone can read them. */
#pragma once

#include "cache/oci.h"
#include "cache/pack.h"
#include "store/store.h"

/* `Layer layer = {.arena = arena}` */
typedef struct {
    Arena *arena;
    PackMembers members;
    Map made_up; /* the paths of the members that are in no prefix */
} Layer;

/* Refuses a prefix that has changed since it was installed. */
bool layer_add_install(Layer *layer, const Store *store, const Node *node, Err *err);
/* Packs the layer, and uploads it unless the repository has it. */
bool layer_send(const Layer *layer, Registry *registry, OciLayer *out, Err *err);
