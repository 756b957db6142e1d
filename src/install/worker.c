/* A worker reports through a socket, in records: a kind, then text, then a NUL. In the other
 * direction, one byte lets it build, and the end of that direction lets it finish. */
#include "install/worker.h"

#include "base/file.h"
#include "base/process.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

typedef enum {
    REPORT_PHASE = 'P',
    REPORT_NOTICE = 'N',
    REPORT_WARNING = 'W',
    REPORT_ERROR = 'E',
    REPORT_DETAIL = 'D',
    REPORT_HINT = 'H',
    REPORT_SUCCESS = 'S',
} Report;

static void report(int fd, Report kind, const char *text)
{
    if (text && fd_write_all(fd, &(char){(char)kind}, 1))
        fd_write_all(fd, text, strlen(text) + 1);
}

/* Waits to hear from the scheduler. False once it has released the worker. */
static bool receive(int fd)
{
    char byte;
    ssize_t got = TEMP_FAILURE_RETRY(read(fd, &byte, 1));
    if (got < 0)
        _exit(1);
    return got > 0;
}

static void await_dependencies(void *context)
{
    receive(*(int *)context);
}

static void report_phase(void *context, const char *phase)
{
    while (str_eq(phase, BUILD_VERIFY) && receive(*(int *)context))
        continue;
    report(*(int *)context, REPORT_PHASE, phase);
}

static void report_notice(void *context, NoticeLevel level, const char *text)
{
    report(*(int *)context, level == NOTICE_WARNING ? REPORT_WARNING : REPORT_NOTICE, text);
}

static void end_group(int signal_number)
{
    (void)signal_number;
    kill(0, SIGKILL);
}

static _Noreturn void work(const Installation *installation, Task *task, const char *make_flags,
                           int fd, pid_t parent)
{
    sigset_t none;
    sigemptyset(&none);
    setpgid(0, 0);
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = end_group}, NULL);
    sigprocmask(SIG_SETMASK, &none, NULL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != parent)
        _exit(1);

    Arena *arena = installation->workspace->arena;
    Notices notices = {report_notice, &fd};
    RunOptions options = {make_flags,         &notices, report_phase,
                          await_dependencies, &fd,      .lets_sandbox_linger = true};
    Err err = err_new(arena);
    bool ok = task->origin->run(installation, task, &options, &err);
    sandbox_settle();
    if (ok) {
        report(fd, REPORT_SUCCESS, "");
        _exit(0);
    }
    report(fd, REPORT_ERROR,
           err.loc.file ? str_fmt(arena, "%s: %s", loc_text(arena, err.loc), err.message)
                        : err.message);
    report(fd, REPORT_DETAIL, err.detail);
    report(fd, REPORT_HINT, err.hint);
    _exit(1);
}

bool worker_start(const Installation *installation, Task *task, const char *make_flags, Worker *out,
                  Err *err)
{
    int fds[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, fds) != 0)
        return err_system(err, "cannot start to build %s", task->node->name);
    pid_t parent = getpid(), pid = fork();
    if (pid == 0)
        work(installation, task, make_flags, fds[1], parent);
    if (pid < 0) {
        err_record_errno(err, "cannot start to build %s", task->node->name);
        close(fds[0]);
    } else {
        setpgid(pid, pid); /* whichever of the two runs first */
        *out = (Worker){.task = task,
                        .pid = pid,
                        .reports = fds[0],
                        .unread = {.arena = installation->workspace->arena}};
    }
    close(fds[1]);
    return pid > 0;
}

void worker_let_build(const Worker *worker)
{
    send(worker->reports, "", 1, MSG_NOSIGNAL);
}

void worker_release(const Worker *worker)
{
    shutdown(worker->reports, SHUT_WR);
}

static void take_report(Worker *worker, const Installation *installation,
                        const InstallObserver *observer, const char *record)
{
    Task *task = worker->task;
    const char *text = str_dup(installation->workspace->arena, record + 1);
    switch ((Report)*record) {
    case REPORT_PHASE:
        task->phase = text;
        observer->on_task(observer->context, TASK_EVENT_PHASE, task);
        break;
    case REPORT_NOTICE:
        notice(installation->workspace->notices, "%s: %s", task->node->name, text);
        break;
    case REPORT_WARNING:
        warning(installation->workspace->notices, "%s: %s", task->node->name, text);
        break;
    case REPORT_ERROR:
        err_record(&task->err, ERR_FAILED, (Loc){0}, "%s", text);
        break;
    case REPORT_DETAIL:
        task->err.detail = text;
        break;
    case REPORT_HINT:
        task->err.hint = text;
        break;
    case REPORT_SUCCESS:
        worker->succeeded = true;
        break;
    }
}

bool worker_read(Worker *worker, const Installation *installation, const InstallObserver *observer)
{
    char chunk[4096];
    ssize_t got = TEMP_FAILURE_RETRY(read(worker->reports, chunk, sizeof chunk));
    for (ssize_t i = 0; i < got; i++) {
        if (chunk[i]) {
            buf_add_char(&worker->unread, chunk[i]);
        } else {
            take_report(worker, installation, observer, buf_text(&worker->unread));
            worker->unread.len = 0;
        }
    }
    return got > 0;
}

void worker_signal(const Worker *worker, int number)
{
    kill(-worker->pid, number);
}

bool worker_finish(Worker *worker)
{
    Task *task = worker->task;
    worker_signal(worker, SIGKILL);
    process_wait(worker->pid);
    close(worker->reports);
    if (worker->succeeded || task->err.message)
        return worker->succeeded;
    err_record(&task->err, ERR_FAILED, (Loc){0}, "the %s of %s was killed",
               task->origin == &FROM_SOURCE ? "build" : "install",
               node_label(task->err.arena, task->node));
    return err_hint(&task->err, "if the machine ran out of memory, try fewer jobs with -j");
}
