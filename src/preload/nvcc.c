/*
 * Hands nvcc's commands to the wrapper while ccache is on. Builds run nvcc by its absolute path and
 * find the toolkit from that path, so a link on PATH could not stand in for it. This is part of the
 * library that builds preload, and runs before nvcc's main.
 */
#include "wrapper/protocol.h"

#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static int is_nvcc(const char *path)
{
    const char *slash = path ? strrchr(path, '/') : NULL;
    return path && strcmp(slash ? slash + 1 : path, "nvcc") == 0;
}

/* The wrapper unsets WRAPPER_CCACHE before it runs nvcc again. Where a script called nvcc is
 * running, argv[0] is its interpreter, and the real nvcc is caught later. */
__attribute__((constructor)) static void enter_wrapper(int argc, char **argv, char **env)
{
    if (argc < 1 || !is_nvcc(argv[0]))
        return;
    char *path = (char *)getauxval(AT_EXECFN); // NOLINT(performance-no-int-to-ptr)
    const char *directory = getenv(WRAPPER_DIR);
    if (!is_nvcc(path) || !directory || !getenv(WRAPPER_CCACHE))
        return;
    char *wrapper = __builtin_alloca(strlen(directory) + sizeof "/" WRAPPER_NVCC);
    memcpy(mempcpy(wrapper, directory, strlen(directory)), "/" WRAPPER_NVCC,
           sizeof "/" WRAPPER_NVCC);
    char **words = __builtin_alloca(((size_t)argc + 2) * sizeof *words);
    words[0] = wrapper;
    words[1] = path;
    for (int i = 1; i <= argc; i++)
        words[i + 1] = argv[i];
    execve(wrapper, words, env);
}
