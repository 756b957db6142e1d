/* Stamps the recipes of an index, since any of them may have gained a `provides`. In a large
 * repository that takes longer than concretization, so it runs in background threads. */
#pragma once

#include "recipe/index/snapshot.h"

typedef struct Sweep Sweep;
typedef Stamp EntryStamper(int dir_fd, const char *name);

/* Stamping this many entries takes about a millisecond, and is worth a thread. */
enum { SWEEP_MANY = 500 };

/* `file` has to stay as it is until one of the two functions below has ended the sweep. `chosen` is
 * NULL, or says for each entry whether to stamp it; the others keep their recorded stamps. */
Sweep *sweep_start(Arena *arena, int dir_fd, EntryStamper *stamper, const Snapshot *file,
                   const bool *chosen);
/* Helps the threads to finish, and returns a stamp for each entry. */
const Stamp *sweep_finish(Sweep *sweep);
void sweep_cancel(Sweep *sweep);
