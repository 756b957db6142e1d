#include "wrapper/nvcc_passes.h"

#include "wrapper/protocol.h"

#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static bool succeeds(Args args)
{
    int status = 1;
    pid_t child = fork();
    if (child == 0)
        args_execute(args);
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return status == 0;
}

static bool append_file(const char *path, FILE *out)
{
    char block[1 << 16];
    FILE *in = fopen(path, "re");
    if (!in)
        return false;
    bool ok = true;
    while (ok && !feof(in)) {
        size_t size = fread(block, 1, sizeof block, in);
        ok = !ferror(in) && fwrite(block, 1, size, out) == size;
    }
    return fclose(in) == 0 && ok;
}

/* Writes the passes that nvcc has left in `directory`, and removes that. */
static bool collect(const char *directory, FILE *out)
{
    glob_t files = {0};
    size_t passes = 0;
    bool ok = glob(formatted("%s/*", directory), 0, NULL, &files) == 0;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        const char *suffix = strrchr(files.gl_pathv[i], '.');
        if (out && suffix && is_one_of(suffix, ".i .ii")) {
            ok = ok && append_file(files.gl_pathv[i], out);
            passes++;
        }
        unlink(files.gl_pathv[i]);
    }
    globfree(&files);
    rmdir(directory);
    return ok && passes && fflush(out) == 0;
}

/* To list a file's headers nvcc runs every pass, and --keep leaves their output. */
int nvcc_passes_run(Args args)
{
    char *directory = formatted("%s/tmp/nvcc-passes-XXXXXX", setting(WRAPPER_STAGE, ""));
    if (!mkdtemp(directory))
        die(directory, strerror(errno));
    const char *output = NULL;
    Args listing = {0};
    for (size_t i = 0; i < args.len; i++) {
        if (is_one_of(args.items[i], "-o") && i + 1 < args.len)
            output = args.items[++i];
        else if (!is_one_of(args.items[i], "-E"))
            args_add(&listing, args.items[i]);
    }
    args_extend(&listing, args_split("-M --keep --keep-dir", ' '));
    args_add(&listing, directory);
    args_add(&listing, "-o");
    args_add(&listing, formatted("%s/headers", directory));
    FILE *out = !succeeds(listing) ? NULL : output ? fopen(output, "we") : stdout;
    bool ok = collect(directory, out);
    return out && fclose(out) == 0 && ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
