/* Turns the matched calls of an operation into jobs. Jobs of one operation never write memory
 * that another of them uses, so they need no order among themselves. */
#ifndef DEVICE_SCHEDULE_H
#define DEVICE_SCHEDULE_H

#include "core/comm.h"
#include "device/sites.h"

/* `calls` has one call for each rank, in their order. */
refcollResult_t schedule_collective(const Sites *sites, Call *const *calls, int nranks);
refcollResult_t schedule_message(const Sites *sites, const Call *send, const Call *recv);

#endif
