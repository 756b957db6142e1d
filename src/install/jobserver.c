#include "install/jobserver.h"

#include "base/file.h"

#include <fcntl.h>
#include <unistd.h>

/* A make that is killed takes its tokens with it, so whenever none runs they are counted afresh. */
static void refill(Jobserver *server)
{
    char tokens[256];
    while (read(server->nonblocking, tokens, sizeof tokens) > 0)
        continue;
    /* The first build runs on a token that is never in the pipe. */
    for (long i = 1; i < server->jobs; i++)
        fd_write_all(server->pipe[1], "+", 1);
}

bool jobserver_open(Arena *arena, long jobs, Jobserver *out, Err *err)
{
    enum { SMALLEST_PIPE = 4096 };
    *out = (Jobserver){.jobs = jobs < SMALLEST_PIPE ? jobs : SMALLEST_PIPE};
    if (pipe(out->pipe) != 0)
        return err_system(err, "cannot start the jobserver");
    /* Opened anew, since older makes fail on a pipe that does not block. */
    out->nonblocking =
        open(str_fmt(arena, "/proc/self/fd/%d", out->pipe[0]), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (out->nonblocking < 0) {
        err_record_errno(err, "cannot start the jobserver through /proc");
        jobserver_close(out);
        return false;
    }
    /* make 4.2 renamed the option; each version passes over the name that it does not know. */
    out->make_flags = jobs == 1 ? ""
                                : str_fmt(arena, " -j --jobserver-fds=%d,%d --jobserver-auth=%d,%d",
                                          out->pipe[0], out->pipe[1], out->pipe[0], out->pipe[1]);
    refill(out);
    return true;
}

bool jobserver_take(Jobserver *server)
{
    char token;
    if (server->builds && read(server->nonblocking, &token, 1) != 1)
        return false;
    server->builds++;
    return true;
}

void jobserver_give_back(Jobserver *server)
{
    if (--server->builds)
        fd_write_all(server->pipe[1], "+", 1);
    else
        refill(server);
}

void jobserver_close(Jobserver *server)
{
    close(server->pipe[0]);
    close(server->pipe[1]);
    if (server->nonblocking >= 0)
        close(server->nonblocking);
}
