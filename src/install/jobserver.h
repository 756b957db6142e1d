/* One budget of jobs for all builds, shared the way GNU make shares it: a pipe of tokens. Each
 * running build holds a token, and its make takes more as it can use them. */
#pragma once

#include "base/err.h"

typedef struct {
    int pipe[2];     /* inherited by every build */
    int nonblocking; /* the read end, for hpcpkg itself */
    long jobs, builds;
    const char *make_flags;
} Jobserver;

bool jobserver_open(Arena *arena, long jobs, Jobserver *out, Err *err);
/* Never waits. If it fails, `nonblocking` becomes readable when it is worth trying again. */
bool jobserver_take(Jobserver *server);
void jobserver_give_back(Jobserver *server);
void jobserver_close(Jobserver *server);
