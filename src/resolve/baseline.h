/* The graphs that an upgrade starts from, and what of them may stay. */
#pragma once

#include "concretize/input/precedent.h"
#include "workspace/workspace.h"

typedef struct {
    Map roots;      /* a request, as spec_format gives it, to its Node */
    Map moves;      /* a package's name to the Range in which it is to get its best version */
    Map stale;      /* the hashes of the nodes that cannot stay as they are */
    Map superseded; /* the hashes of those that give way to the workspace's `offered` nodes */
} Baseline;

/* Returns the hashes of the nodes that are built again: the stale ones, those that link or run
 * them, and those that have a package that moves anywhere in their graph. */
Map baseline_affected(Arena *arena, const Baseline *baseline, const Graph *graph);
/* The precedents for some of the requests. `facts` gets the CPU target that those were built for.
 */
Precedents *baseline_precedents(Arena *arena, const Baseline *baseline, Specs requests,
                                Facts *facts);
/* Adds the nodes that may stay to the candidates for a package, unless they are among them. */
void baseline_add_kept(Arena *arena, const Precedent *precedent, Nodes *candidates);
/* The old node whose hash starts like this, or NULL. */
Node *baseline_by_hash(const Precedents *precedents, const char *prefix);
/* Leaves out the installs that would bring an old version of a package that moves. */
Nodes baseline_filter(Arena *arena, const Precedents *precedents, Nodes installs);
/* Gives each new node that follows a git branch the commit that it had, unless it moves. */
void baseline_keep_commits(Arena *arena, const Precedents *precedents, const Graph *graph);
