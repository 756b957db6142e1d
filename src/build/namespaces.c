#include "build/namespaces.h"

#include "base/file.h"

#include <errno.h>
#include <net/if.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool map_own_id(const char *file, unsigned id, Err *err)
{
    return file_write(file, str_of(str_fmt(err->arena, "%u %u 1", id, id)), err);
}

static bool fail_to_create(Err *err)
{
    /* The text of ENOSPC would send people to look at their disks. */
    return errno == ENOSPC
               ? err_fail(err, "the sysctl user.max_*_namespaces allows no more namespaces")
               : err_system(err, "cannot create a namespace");
}

/* Brings up loopback and sets the hostname to localhost. MPI launchers look up the hostname, whose
 * real address is unreachable in the namespace. */
static bool start_loopback(Err *err)
{
    struct ifreq request = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING};
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    bool ok = (fd >= 0 && ioctl(fd, SIOCSIFFLAGS, &request) == 0 &&
               sethostname("localhost", strlen("localhost")) == 0) ||
              err_system(err, "cannot set up loopback");
    if (fd >= 0)
        close(fd);
    return ok;
}

static pid_t fork_with(unsigned long flags)
{
    return flags ? (pid_t)syscall(SYS_clone, flags | SIGCHLD, 0, 0, 0, 0) : fork();
}

bool namespaces_fork(unsigned wanted, NamespaceChild *out, Err *err)
{
    *out = (NamespaceChild){.user = geteuid(), .group = getegid(), .wanted = wanted};
    unsigned long flags = wanted & NAMESPACE_PROCESSES ? CLONE_NEWPID : 0;
    /* In a user namespace, root would lose its rights to the files of other users. */
    out->pid = out->user == 0 || !flags ? fork_with(flags) : -1;
    out->has_user_namespace = out->pid < 0 && flags;
    if (out->has_user_namespace)
        out->pid = fork_with(flags | CLONE_NEWUSER);
    return out->pid >= 0 ||
           (flags ? fail_to_create(err) : err_system(err, "cannot start a process"));
}

/* Supplementary groups are unmapped in a user namespace, but still grant their access. */
static bool map_own_ids(const NamespaceChild *child, Err *err)
{
    return file_write("/proc/self/setgroups", str_of("deny"), err) &&
           map_own_id("/proc/self/uid_map", child->user, err) &&
           map_own_id("/proc/self/gid_map", child->group, err);
}

static bool create_the_rest(const NamespaceChild *child, int flags, Err *err)
{
    if (child->has_user_namespace)
        return map_own_ids(child, err) && (unshare(flags) == 0 || fail_to_create(err));
    if (child->user == 0 && unshare(flags) == 0)
        return true;
    return (unshare(CLONE_NEWUSER | flags) == 0 || fail_to_create(err)) && map_own_ids(child, err);
}

bool namespaces_enter(const NamespaceChild *child, Err *err)
{
    int flags = (child->wanted & NAMESPACE_MOUNTS ? CLONE_NEWNS : 0) |
                (child->wanted & NAMESPACE_NETWORK ? CLONE_NEWNET | CLONE_NEWUTS : 0);
    return !child->wanted || (create_the_rest(child, flags, err) &&
                              (!(child->wanted & NAMESPACE_NETWORK) || start_loopback(err)));
}
