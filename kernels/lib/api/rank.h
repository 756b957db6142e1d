/* The life of a rank, on either back end. */
#ifndef API_RANK_H
#define API_RANK_H

#include "core/comm.h"

/* Takes a seat without waiting. With no id, `sibling` is the first rank of a private world. */
refcollResult_t rank_create(refcollComm_t *comm, Joiner joiner, refcollComm_t sibling);
/* Waits for the other ranks and makes this one usable. */
refcollResult_t rank_connect(refcollComm_t comm);
void rank_free(refcollComm_t comm);
/* Fails for NULL, and for a rank whose group has yet to connect it. */
refcollResult_t rank_check(refcollComm_t comm);

#endif
