#include "base/process.h"

#include "base/file.h"
#include "base/path.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

const char *env_get(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

bool env_name_is_valid(const char *name)
{
    for (const char *c = name; *c; c++)
        if (!isalnum((unsigned char)*c) && *c != '_')
            return false;
    return *name && !isdigit((unsigned char)*name);
}

double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

bool process_is_gone(long pid)
{
    return pid <= 0 || pid != (pid_t)pid || (kill((pid_t)pid, 0) != 0 && errno == ESRCH);
}

const char *process_which(Arena *arena, const char *name, const char *search_path)
{
    Strs dirs = str_split(arena, search_path ? search_path : "", ':');
    vec_each (dir, &dirs) {
        const char *path = path_join(arena, *dir, name);
        if (file_is_executable(path))
            return path;
    }
    return NULL;
}

const char *command_text(Arena *arena, Strs argv)
{
    Strs words = {0};
    vec_each (word, &argv)
        vec_push(arena, &words, str_shell_quote(arena, *word));
    return strs_join(arena, words, " ");
}

static const char *find_program(Arena *arena, const Command *command)
{
    const char *name = command->argv.items[0];
    if (strchr(name, '/'))
        return name;
    const char *search_path = env_get("PATH");
    if (command->env)
        vec_each (entry, command->env)
            if (str_starts(*entry, "PATH="))
                search_path = *entry + strlen("PATH=");
    return process_which(arena, name, search_path ? search_path : "/usr/bin:/bin");
}

static char **null_terminated(Arena *arena, Strs list)
{
    char **array = arena_array(arena, list.len + 1, sizeof *array);
    for (size_t i = 0; i < list.len; i++)
        array[i] = (char *)list.items[i];
    return array;
}

/* Runs in the child, and returns only if that fails. */
static void become(const Command *command, int errors_fd, const char *program, char **argv,
                   char **env)
{
    if (command->own_group)
        setpgid(0, 0);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_DFL);
    if (!command->use_stdin && dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) < 0)
        return;
    if (command->output_fd &&
        (dup2(command->output_fd, STDOUT_FILENO) < 0 || dup2(errors_fd, STDERR_FILENO) < 0))
        return;
    if (command->dir && chdir(command->dir) != 0)
        return;
    /* Unlike execve, this hands a script with no "#!" line to the shell. */
    execvpe(program, argv, env);
}

typedef struct {
    const Command *command;
    const char *program;
    char **argv, **env;
    int errors_fd;
    int report; /* receives errno if the program cannot be executed */
    pid_t parent;
} Spawn;

static _Noreturn void run_spawned(const Spawn *child)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() == child->parent)
        become(child->command, child->errors_fd, child->program, child->argv, child->env);
    int cause = errno;
    fd_write_all(child->report, &cause, sizeof cause);
    _exit(127);
}

/* posix_spawn cannot tie a child's life to its parent's, and fork would copy the page tables only
 * for exec to drop them. The child shares this process's memory, so it makes system calls alone. */
static pid_t spawn(const Spawn *child)
{
    // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    pid_t pid = vfork();
    if (pid == 0)
        run_spawned(child);
    // NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    return pid;
}

static bool start(const Command *command, int errors_fd, pid_t *pid, Err *err)
{
    const char *name = command->argv.items[0];
    const char *program = find_program(err->arena, command);
    if (!program) {
        errno = ENOENT;
        return err_system(err, "cannot find the program %s on the PATH", name);
    }
    char **argv = null_terminated(err->arena, command->argv);
    char **env = command->env ? null_terminated(err->arena, *command->env) : environ;
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0)
        return err_system(err, "cannot run %s", name);
    *pid = spawn(&(Spawn){command, program, argv, env, errors_fd, report[1], getpid()});
    int cause = errno;
    close(report[1]);
    bool failed = *pid < 0 || TEMP_FAILURE_RETRY(read(report[0], &cause, sizeof cause)) > 0;
    close(report[0]);
    if (!failed)
        return true;
    if (*pid > 0)
        process_wait(*pid);
    errno = cause;
    return command->dir ? err_system(err, "cannot run %s in %s", name, command->dir)
                        : err_system(err, "cannot run %s", name);
}

bool process_start(const Command *command, pid_t *pid, Err *err)
{
    return start(command, command->output_fd, pid, err);
}

int process_wait(pid_t pid)
{
    int status;
    if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
        return 127;
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

bool process_run(const Command *command, int *status, Err *err)
{
    pid_t pid;
    if (!process_start(command, &pid, err))
        return false;
    *status = process_wait(pid);
    return true;
}

/* Reads both pipes to their end; false if the time runs out first. */
static bool drain(const int fds[2], Buf streams[2], int timeout_s)
{
    enum { MOST_KEPT = 64 << 20 };
    double deadline = clock_seconds() + timeout_s;
    struct pollfd polled[] = {{.fd = fds[0], .events = POLLIN}, {.fd = fds[1], .events = POLLIN}};
    while (polled[0].fd >= 0 || polled[1].fd >= 0) {
        int wait_ms = timeout_s ? (int)((deadline - clock_seconds()) * 1000) : -1;
        if (timeout_s && wait_ms <= 0)
            return false;
        if (poll(polled, 2, wait_ms) <= 0)
            continue;
        for (size_t i = 0; i < 2; i++) {
            if (!polled[i].revents)
                continue;
            char chunk[16384];
            ssize_t got = TEMP_FAILURE_RETRY(read(polled[i].fd, chunk, sizeof chunk));
            if (got <= 0)
                polled[i].fd = -1;
            else if (streams[i].len < MOST_KEPT)
                buf_add_bytes(&streams[i], chunk, (size_t)got);
        }
    }
    return true;
}

static void close_if_open(int fd)
{
    if (fd >= 0)
        close(fd);
}

bool process_capture(Arena *arena, const Command *command, int timeout_s, Captured *out, Err *err)
{
    const char *name = command->argv.items[0];
    int output[2] = {-1, -1}, errors[2] = {-1, -1};
    bool ok = (pipe2(output, O_CLOEXEC) == 0 && pipe2(errors, O_CLOEXEC) == 0) ||
              err_system(err, "cannot run %s", name);
    Command piped = *command;
    piped.output_fd = output[1];
    pid_t pid;
    ok = ok && start(&piped, errors[1], &pid, err);
    close_if_open(output[1]);
    close_if_open(errors[1]);
    if (ok) {
        Buf streams[] = {{.arena = arena}, {.arena = arena}};
        if (!drain((int[]){output[0], errors[0]}, streams, timeout_s)) {
            kill(pid, SIGKILL);
            ok = err_fail(err, "%s did not finish within %d seconds", name, timeout_s);
        }
        *out = (Captured){process_wait(pid), buf_text(&streams[0]), buf_text(&streams[1])};
    }
    close_if_open(output[0]);
    close_if_open(errors[0]);
    return ok;
}
