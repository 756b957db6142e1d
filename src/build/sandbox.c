/*
 * Namespaces and Landlock are both used, where the kernel has them. With a PID namespace there is a
 * chain of two children: the first is its init, and the second does the work.
 */
#include "build/sandbox.h"

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "build/landlock.h"
#include "build/mounts.h"
#include "build/namespaces.h"
#include "build/secrets.h"
#include "build/xattrs.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

typedef struct {
    unsigned namespaces; /* Namespace bits */
    int landlock;        /* as from landlock_version */
    bool hides_acls;
} Means;

static Means available;
static bool is_wanted; /* config leaves the sandbox on */

/* An Err in memory that the children share with the caller. */
typedef struct {
    bool is_over, ok;
    int line, column;
    char file[4096], message[8192], detail[32768], hint[4096];
} Outcome;

typedef struct {
    const Sandbox *sandbox;
    Means means;
    SandboxWork *work; /* NULL for a trial */
    void *context;
    Outcome *outcome;
    /* A pipe that only the caller writes to, so it closes when the caller dies. Its one byte says
     * whether the preparation has succeeded. */
    int lifeline[2];
    int activity[2]; /* a pipe that closes once nothing but the sandbox's own processes is left */
    NamespaceChild process;
    Err *err;
} Child;

static pid_t lingering; /* a sandbox whose work is over, but which may not have ended yet; or 0 */

static void keep_text(char *room, size_t size, const char *text)
{
    memcpy(room, text ? text : "", text ? strnlen(text, size - 1) : 0);
}

static _Noreturn void finish(const Child *child, bool ok)
{
    Outcome *outcome = child->outcome;
    const Err *err = child->err;
    keep_text(outcome->file, sizeof outcome->file, err->loc.file);
    keep_text(outcome->message, sizeof outcome->message, err->message);
    keep_text(outcome->detail, sizeof outcome->detail, err->detail);
    keep_text(outcome->hint, sizeof outcome->hint, err->hint);
    outcome->line = err->loc.line;
    outcome->column = err->loc.column;
    outcome->ok = ok;
    outcome->is_over = true;
    _exit(0);
}

static bool take_outcome(const Outcome *outcome, Err *err)
{
    if (outcome->ok)
        return true;
    if (!outcome->is_over) {
        err_record(err, ERR_FAILED, (Loc){0}, "the build was killed");
        return err_hint(err, "if the machine ran out of memory, try fewer jobs with -j");
    }
    Loc loc = {*outcome->file ? outcome->file : NULL, outcome->line, outcome->column};
    err_record(err, ERR_FAILED, loc, "%s", outcome->message);
    err->detail = *outcome->detail ? str_dup(err->arena, outcome->detail) : NULL;
    err->hint = *outcome->hint ? str_dup(err->arena, outcome->hint) : NULL;
    return false;
}

static void explain_start(const Child *child)
{
    if (child->work)
        err_record_context(child->err, "cannot set up the sandbox");
    err_record_hint(child->err, "to build without a sandbox, set 'sandbox: false' under 'config'");
}

static _Noreturn void fail_to_start(const Child *child)
{
    explain_start(child);
    finish(child, false);
}

/* Makes this process die with its parent. The pipe detects a caller that has died already, since
 * getppid does not work in the init of a PID namespace. */
static void die_with_parent(const Child *child)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (poll(&(struct pollfd){.fd = child->lifeline[0]}, 1, 0) > 0)
        _exit(1);
}

/* For the init of a PID namespace: forks, and returns only in the child. The init reaps orphans
 * until that child exits. It then ends all other processes itself, so that the caller need not wait
 * for the kernel to take the namespaces apart. */
static void continue_in_child(const Child *child)
{
    pid_t pid = fork();
    if (pid < 0) {
        err_record_errno(child->err, "cannot start a process");
        fail_to_start(child);
    }
    if (pid == 0)
        return;
    for (pid_t ended = 0; ended != pid && (ended >= 0 || errno == EINTR);)
        ended = wait(NULL);
    /* Anywhere but in an init, this would reach all of the user's processes. */
    if (getpid() == 1) {
        kill(-1, SIGKILL);
        while (waitpid(-1, NULL, __WALL) >= 0 || errno == EINTR)
            continue;
        close(child->activity[1]);
    }
    _exit(0);
}

/* Drops the capabilities with which a build running as root could undo the sandbox. */
static void drop_capabilities(void)
{
    enum { PERFMON = 38, BPF = 39 }; /* older headers lack them */
    static const int dropped[] = {
        PERFMON,   BPF,           CAP_SYS_ADMIN,  CAP_NET_ADMIN,      CAP_SYS_PTRACE,
        CAP_MKNOD, CAP_SYS_RAWIO, CAP_SYS_MODULE, CAP_DAC_READ_SEARCH};
    for (size_t i = 0; i < COUNT_OF(dropped); i++)
        prctl(PR_CAPBSET_DROP, dropped[i]);
}

static bool await_preparation(const Child *child)
{
    char is_prepared;
    return TEMP_FAILURE_RETRY(read(child->lifeline[0], &is_prepared, 1)) == 1 && is_prepared;
}

static _Noreturn void run_child(const Child *child)
{
    const Sandbox *sandbox = child->sandbox;
    unsigned namespaces = child->process.wanted;
    bool has_own_processes = namespaces & NAMESPACE_PROCESSES;
    Err *err = child->err;
    close(child->lifeline[1]);
    if (!namespaces_enter(&child->process, err))
        fail_to_start(child);
    die_with_parent(child);
    if ((namespaces & NAMESPACE_MOUNTS) && !mounts_confine(sandbox, has_own_processes, err))
        fail_to_start(child);
    /* These processes still hold the user's environment, which /proc would show. */
    prctl(PR_SET_DUMPABLE, 0);
    drop_capabilities();
    if (namespaces && child->means.hides_acls && !xattrs_hide(err))
        fail_to_start(child);

    Sandbox rest = *sandbox;
    rest.shared_tmp |= (namespaces & NAMESPACE_MOUNTS) != 0;
    if (namespaces & NAMESPACE_MOUNTS)
        rest.secrets = (Strs){0};
    rest.network |= (namespaces & NAMESPACE_NETWORK) || sandbox->loopback;
    if (child->means.landlock && !landlock_confine(child->means.landlock, &rest, err))
        fail_to_start(child);
    if (has_own_processes && child->work)
        continue_in_child(child);
    finish(child, !child->work || (await_preparation(child) && child->work(child->context, err)));
}

static void close_pipe(const int ends[2])
{
    for (size_t i = 0; i < 2; i++)
        if (ends[i] >= 0)
            close(ends[i]);
}

/* Every call is followed by await_confined, which reports a failure. */
static void start_confined(Child *child)
{
    unsigned namespaces =
        child->means.namespaces & ~(child->sandbox->network ? NAMESPACE_NETWORK : 0U);
    child->process.pid = -1;
    child->lifeline[0] = child->lifeline[1] = child->activity[0] = child->activity[1] = -1;
    child->outcome =
        mmap(NULL, sizeof(Outcome), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (child->outcome == MAP_FAILED || pipe2(child->lifeline, O_CLOEXEC) != 0 ||
        pipe2(child->activity, O_CLOEXEC) != 0) {
        err_record_errno(child->err, "cannot set up the sandbox");
        return;
    }
    if (!namespaces_fork(namespaces, &child->process, child->err))
        explain_start(child);
    if (child->process.pid == 0)
        run_child(child);
    close(child->activity[1]);
    child->activity[1] = -1;
}

/* Without an init, a process that the work has left behind may keep `activity` open. */
static bool await_confined(Child *child)
{
    pid_t pid = child->process.pid;
    char nothing;
    sandbox_settle();
    if (pid > 0 && (child->means.namespaces & NAMESPACE_PROCESSES) &&
        TEMP_FAILURE_RETRY(read(child->activity[0], &nothing, 1)) == 0)
        lingering = pid;
    else if (pid > 0)
        process_wait(pid);
    bool ok = pid > 0 && take_outcome(child->outcome, child->err);
    close_pipe(child->lifeline);
    close_pipe(child->activity);
    if (child->outcome != MAP_FAILED)
        munmap(child->outcome, sizeof(Outcome));
    if (!ok || !child->sandbox->may_linger)
        sandbox_settle();
    return ok;
}

static bool run_confined(Child *child)
{
    SandboxWork *preparation = child->sandbox->preparation;
    Err problem = err_new(child->err->arena);
    start_confined(child);
    char is_prepared = !preparation || preparation(child->context, &problem) ? 1 : 0;
    if (child->process.pid > 0)
        fd_write_all(child->lifeline[1], &is_prepared, 1);
    bool ok = await_confined(child);
    if (!is_prepared)
        *child->err = problem;
    return ok && is_prepared;
}

void sandbox_settle(void)
{
    if (lingering)
        process_wait(lingering);
    lingering = 0;
}

bool sandbox_is_active(void)
{
    return available.namespaces || available.landlock;
}

static bool can_hide_files(void)
{
    return (available.namespaces & NAMESPACE_MOUNTS) || available.landlock;
}

bool sandbox_run(const Sandbox *sandbox, SandboxWork *work, void *context, Err *err)
{
    if (is_wanted && sandbox->keys.len && !can_hide_files()) {
        err_record(err, ERR_FAILED, (Loc){0},
                   "the build could read the signing key %s, since this machine has neither mount "
                   "namespaces nor Landlock",
                   sandbox->keys.items[0]);
        return err_hint(err, "keep the key under another account, or off this machine until you "
                             "push; to build anyway, set 'sandbox: false' under 'config'");
    }
    if (!sandbox_is_active())
        return (!sandbox->preparation || sandbox->preparation(context, err)) && work(context, err);
    return run_confined(&(Child){sandbox, available, work, context, .err = err});
}

/* Whether a build will meet files that have inherited an ACL which names a user or group. */
static bool meets_named_acls(Arena *arena, const Config *config)
{
    enum { SIZE_WITHOUT_NAMES = 4 + 4 * 8 };
    Strs directories = STRS(config->install_tree, config->build_stage, config->source_cache);
    vec_each (upstream, &config->upstreams)
        vec_push(arena, &directories, upstream->install_tree);
    vec_each (directory, &directories)
        if (getxattr(dir_nearest_existing(arena, *directory), "system.posix_acl_default", NULL, 0) >
            SIZE_WITHOUT_NAMES)
            return true;
    return false;
}

/* Sites can disable each kind of namespace separately, and containers forbid mounting a second
 * /proc. */
static const unsigned CHOICES[] = {
    NAMESPACE_MOUNTS | NAMESPACE_NETWORK | NAMESPACE_PROCESSES,
    NAMESPACE_MOUNTS | NAMESPACE_NETWORK,
    NAMESPACE_MOUNTS | NAMESPACE_PROCESSES,
    NAMESPACE_MOUNTS,
    NAMESPACE_NETWORK,
};

/* Returns the first of the choices that works. `trial` has been started with the first of all. */
static unsigned find_namespaces(Child *trial)
{
    for (size_t tried = 1; !await_confined(trial); tried++) {
        if (tried == COUNT_OF(CHOICES))
            return 0;
        trial->means.namespaces = CHOICES[tried];
        start_confined(trial);
    }
    return trial->means.namespaces;
}

static void report_gaps(Arena *arena, const Config *config, const Notices *notices, const char *why)
{
    Strs gaps = {0};
    if (!(available.namespaces & NAMESPACE_NETWORK) && !config->sandbox.network)
        vec_push(arena, &gaps,
                 available.landlock >= LANDLOCK_WITH_TCP ? "use the network except by TCP"
                                                         : "use the network");
    if (!(available.namespaces & NAMESPACE_MOUNTS))
        vec_push(arena, &gaps,
                 available.landlock ? "write to the shared /tmp" : "write wherever you can");
    if (!can_hide_files())
        vec_push(arena, &gaps, "read your credentials");
    if (gaps.len)
        notice(notices, "Builds are not fully isolated here, and can %s (%s)",
               strs_join(arena, gaps, ", and "), why);
}

bool sandbox_prepare_during(Arena *arena, const Config *config, const Notices *notices,
                            SandboxWork *meanwhile, void *context, Err *err)
{
    if (is_wanted || !config->sandbox.enabled)
        return !meanwhile || meanwhile(context, err);
    is_wanted = true;
    static const Sandbox bare;
    Err why = err_new(arena);
    bool hides_acls = meets_named_acls(arena, config);
    Child trial = {.sandbox = &bare, .means = {CHOICES[0], .hides_acls = hides_acls}, .err = &why};
    start_confined(&trial);
    bool ok = !meanwhile || meanwhile(context, err);
    available = (Means){find_namespaces(&trial), landlock_version(), hides_acls};
    report_gaps(arena, config, notices, why.message);
    return ok;
}

void sandbox_prepare(Arena *arena, const Config *config, const Notices *notices)
{
    sandbox_prepare_during(arena, config, notices, NULL, NULL, NULL);
}

Sandbox sandbox_for_site(Arena *arena, const Layout *layout, const Config *config)
{
    const char *store = file_real_path(arena, config->install_tree);
    Sandbox sandbox = {.network = config->sandbox.network,
                       .shared_tmp = !path_within(store ? store : config->install_tree, "/tmp")};
    vec_extend(arena, &sandbox.writable, &config->sandbox.writable);
    sandbox.secrets = secrets_list(arena, layout, config);
    sandbox.keys = secrets_signing_keys(arena, layout);
    vec_push(arena, &sandbox.needed, path_dir(arena, layout->wrapper));
    vec_push(arena, &sandbox.needed, layout->data_root);
    return sandbox;
}

Sandbox sandbox_copy(Arena *arena, const Sandbox *sandbox)
{
    Sandbox copy = *sandbox;
    copy.writable = copy.needed = copy.inputs = (Strs){0};
    vec_extend(arena, &copy.writable, &sandbox->writable);
    vec_extend(arena, &copy.needed, &sandbox->needed);
    vec_extend(arena, &copy.inputs, &sandbox->inputs);
    return copy;
}
