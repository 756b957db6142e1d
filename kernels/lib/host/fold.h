/* The host's arithmetic. */
#ifndef HOST_FOLD_H
#define HOST_FOLD_H

#include "refcoll.h"

/* Reduces `count` elements of the sources, first to last, into `out`, which may be one of them.
 * Pointers need no alignment. */
void fold(refcollDataType_t type, refcollRedOp_t op, const char *const *sources, int nsources,
          char *out, size_t count);

#endif
