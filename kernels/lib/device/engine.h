/* Matches the calls of a world's GPU ranks, and queues the work of each match. */
#ifndef DEVICE_ENGINE_H
#define DEVICE_ENGINE_H

#include "core/comm.h"

typedef struct Engine Engine;

/* These change the current device. The world's first rank to attach creates its engine. */
refcollResult_t engine_attach(World *world);
void engine_free(Engine *engine);
refcollResult_t engine_health(const Engine *engine, int rank);
/* The call's event must have been recorded. The call must stay put until engine_await returns. */
void engine_enqueue(Engine *engine, Call *call);
/* Starts every operation whose calls are all there. A failure fails the world. */
void engine_dispatch(Engine *engine);
/* Waits until the call's event stands for the end of its operation. */
refcollResult_t engine_await(Engine *engine, Call *call);

#endif
