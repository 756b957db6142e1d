/* Starts a child in new namespaces, with the same user and group ids. */
#pragma once

#include "base/err.h"

#include <sys/types.h>

typedef enum {
    NAMESPACE_MOUNTS = 1,
    NAMESPACE_NETWORK = 2,   /* with loopback alone, and "localhost" as the machine's name */
    NAMESPACE_PROCESSES = 4, /* the child is its init */
} Namespace;

typedef struct {
    pid_t pid; /* as fork returns it */
    unsigned wanted;
    uid_t user;
    gid_t group;
    bool has_user_namespace;
} NamespaceChild;

/* Forks a process that has one thread. `wanted` has Namespace bits. A process cannot move into a
 * PID namespace, so the child starts in that one, and calls namespaces_enter for the others. */
bool namespaces_fork(unsigned wanted, NamespaceChild *out, Err *err);
bool namespaces_enter(const NamespaceChild *child, Err *err);
