/* What the packages of an image need and the image does not add to its base: externals, and the
 * libraries that its files link to and no layer has. */
#pragma once

#include "cache/pack.h"
#include "spec/graph.h"

/* `ImageNeeds needs = {.arena = arena}` */
typedef struct {
    Arena *arena;
    Nodes externals;
    Map file_names; /* of the libraries in the layers */
    Map linked;     /* a soname to the name of the first package that links to it */
    Strs interpreters;
    const char *glibc; /* the newest version that a file requires; NULL if none requires any */
} ImageNeeds;

/* Reads the ELF files and the scripts among the files of one package. */
bool image_needs_scan(ImageNeeds *needs, const Node *node, PackMembers files, Err *err);
/* A line for each need. */
Strs image_needs_lines(const ImageNeeds *needs);
