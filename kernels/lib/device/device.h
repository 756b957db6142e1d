/* The GPU back end: the ranks of one process, ordered by stream events.
 *
 * A call records an event on its stream and joins a queue. The thread that completes a match makes
 * the sites wait for those events, queues the kernels, and records each event again behind them.
 * Each caller then makes its own stream wait for its event. Only the caller touches that stream,
 * since a handle such as the per-thread default stream means another one in another thread. */
#ifndef DEVICE_DEVICE_H
#define DEVICE_DEVICE_H

#include "core/comm.h"

/* The current device in a GPU build, and REFCOLL_HOST in a host build. */
refcollResult_t device_default(int *device);
refcollResult_t device_check_number(int device);

/* Each of these leaves the thread's current device as it was. */
refcollResult_t device_open(refcollComm_t comm);
void device_close(refcollComm_t comm);
void device_close_world(World *world);
refcollResult_t device_health(refcollComm_t comm);
/* Posts the calls of GPU ranks without waiting. A failure shows in device_await. */
void device_post(Call *calls, size_t ncalls);
/* Waits until the peers have posted too, and orders each call's stream behind its operation. */
refcollResult_t device_await(Call *calls, size_t ncalls);

#endif
