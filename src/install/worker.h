/* A child process that installs one task. It leads a process group, which ends when hpcpkg does. */
#pragma once

#include "install/installation.h"

#include <sys/types.h>

typedef struct {
    Task *task;
    pid_t pid;
    int reports; /* readable when worker_read has something to do */
    Buf unread;
    bool succeeded;
} Worker;

/* The caller holds the task's CHANGE lock. At first the worker only unpacks the source. */
bool worker_start(const Installation *installation, Task *task, const char *make_flags, Worker *out,
                  Err *err);
/* Lets it use the files of its dependencies, and go as far as BUILD_VERIFY.
 */
void worker_let_build(const Worker *worker);
/* Lets it go to the end. */
void worker_release(const Worker *worker);
/* Passes on what the worker has reported. False once it has no more to say. */
bool worker_read(Worker *worker, const Installation *installation, const InstallObserver *observer);
/* Reaches all of its processes, and does not wait. After SIGKILL, worker_finish follows. */
void worker_signal(const Worker *worker, int number);
/* Ends all that is left of the worker. If it failed, so does this, and the task has the error. */
bool worker_finish(Worker *worker);
