/* The host back end: ranks as threads or processes of one node, over shared memory. */
#ifndef HOST_HOST_H
#define HOST_HOST_H

#include "core/comm.h"

/* The shared memory that a world of host ranks needs. */
size_t host_shared_bytes(int nranks);
refcollResult_t host_open(refcollComm_t comm);
void host_close(refcollComm_t comm);
/* Runs the calls of host ranks, side by side, until each has finished or failed its world. */
refcollResult_t host_run(Call *calls, size_t ncalls);

#endif
