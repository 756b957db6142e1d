#include "recipe/spack/driver.h"

#include "base/checksum.h"
#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "doc/json.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { OLDEST_PYTHON = 9, NEWEST_PYTHON = 30 };

/* The python3 of RHEL 8 and SLES 15 is a link to 3.6, with newer ones beside it. */
static bool is_known_to_be_old(Arena *arena, const char *python)
{
    const char *real = file_real_path(arena, python);
    const char *version = real ? strstr(path_base(real), "python3.") : NULL;
    return version && strtol(version + strlen("python3."), NULL, 10) < OLDEST_PYTHON;
}

static const char *find_python(Arena *arena)
{
    const char *path = env_get("PATH");
    const char *places[] = {"/usr/bin", path ? path : ""};
    /* The system's comes first, since `load` may put on the PATH one that is later uninstalled. */
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const char *python = process_which(arena, "python3", places[i]);
        if (python && !is_known_to_be_old(arena, python))
            return python;
        for (int minor = NEWEST_PYTHON; minor >= OLDEST_PYTHON; minor--)
            if ((python = process_which(arena, str_fmt(arena, "python3.%d", minor), places[i])))
                return python;
    }
    return NULL;
}

bool spack_driver_command(Arena *arena, const char *data_root, Strs *out, Err *err)
{
    const char *python = env_get("HPCPKG_PYTHON");
    if (!python && !(python = find_python(arena))) {
        (void)err_fail(err, "Spack's packages need Python 3.%d or newer, and none was found",
                       OLDEST_PYTHON);
        return err_hint(err, "install one, or set HPCPKG_PYTHON to its path");
    }
    Strs words = STRS(python, "-I", "-B", path_join(arena, data_root, "python/hpcpkg_spack"));
    vec_extend(arena, out, &words);
    return true;
}

uint64_t spack_driver_stamp(const char *data_root)
{
    Arena *scratch = arena_new();
    Err ignored = err_new(scratch);
    DirEntries entries = {0};
    uint64_t hash = 0;
    (void)dir_walk(scratch, path_join(scratch, data_root, "python"), &entries, &ignored);
    vec_each (entry, &entries) {
        const int64_t fields[] = {entry->info.st_size, entry->info.st_mtim.tv_sec,
                                  entry->info.st_mtim.tv_nsec};
        if (str_ends(entry->relative, ".py"))
            hash = checksum_of(hash, fields, sizeof fields);
    }
    arena_free(scratch);
    return hash;
}

typedef struct {
    Strs argv;
    int results;       /* receives standard output */
    bool may_end_soon; /* a failure is no error */
} Run;

/* Packages get none of the user's variables, which may hold secrets and would make the index differ
 * from one shell to the next. A Python from a module needs its LD_LIBRARY_PATH. */
static Strs bare_environment(Arena *arena)
{
    Strs env = {0}, kept = STRS("PATH", "LD_LIBRARY_PATH");
    vec_push(arena, &env, "LC_ALL=C");
    vec_each (name, &kept)
        if (env_get(*name))
            vec_push(arena, &env, str_fmt(arena, "%s=%s", *name, env_get(*name)));
    return env;
}

static bool run_here(void *context, Err *err)
{
    const Run *run = context;
    Arena *scratch = arena_new();
    Strs env = bare_environment(scratch);
    Captured captured;
    bool ok = process_capture(scratch, &(Command){.argv = run->argv, .env = &env, .dir = "/"}, 0,
                              &captured, err) &&
              (fd_write_all(run->results, captured.out, strlen(captured.out)) ||
               err_system(err, "cannot keep the index of Spack's packages"));
    if (ok && captured.status && !run->may_end_soon) {
        ok = err_fail(err, "cannot read Spack's packages: %s exited with status %d",
                      run->argv.items[0], captured.status);
        err->detail = *captured.errors ? str_dup(err->arena, captured.errors) : NULL;
    }
    arena_free(scratch);
    return ok;
}

static bool run_driver(Arena *arena, const SpackDriver *driver, Strs words, bool may_end_soon,
                       Str *out, Err *err)
{
    Run run = {.may_end_soon = may_end_soon};
    if (!spack_driver_command(arena, driver->data_root, &run.argv, err))
        return false;
    vec_extend(arena, &run.argv, &words);
    run.results = memfd_create("records", MFD_CLOEXEC);
    if (run.results < 0)
        return err_system(err, "cannot keep the index of Spack's packages");
    const Confiner *confiner = &driver->confiner;
    bool ok = confiner->run(confiner->context, driver->repos, run_here, &run, err);
    size_t size = ok ? (size_t)lseek(run.results, 0, SEEK_END) : 0;
    char *text = arena_alloc(arena, size + 1);
    ok = ok && (pread(run.results, text, size, 0) == (ssize_t)size ||
                err_system(err, "cannot read the index of Spack's packages"));
    text[size] = '\0';
    *out = (Str){text, size};
    close(run.results);
    return ok;
}

static bool run_index(Arena *arena, const SpackDriver *driver, Strs arguments, bool may_end_soon,
                      Str *out, Err *err)
{
    Strs words = {0};
    vec_push(arena, &words, "index");
    vec_each (root, &driver->repos)
        vec_push(arena, &words, str_fmt(arena, "--repo=%s", *root));
    vec_extend(arena, &words, &arguments);
    return run_driver(arena, driver, words, may_end_soon, out, err);
}

/* Appends the lines that are complete, and ends each in place. */
static void take_lines(Arena *arena, Str text, Strs *lines)
{
    for (char *at = (char *)text.ptr, *end; (end = strchr(at, '\n')); at = end + 1) {
        *end = '\0';
        vec_push(arena, lines, at);
    }
}

bool spack_driver_index(Arena *arena, const SpackDriver *driver, Strs names, Strs *lines, Err *err)
{
    *lines = (Strs){0};
    while (lines->len < names.len) {
        Str text;
        Strs rest = {.items = names.items + lines->len, .len = names.len - lines->len};
        if (!run_index(arena, driver, rest, true, &text, err))
            return false;
        take_lines(arena, text, lines);
        if (lines->len >= names.len)
            break;
        /* If the driver runs for a name that no package has, and not for the next package alone,
         * then that package is at fault. */
        size_t done = lines->len;
        if (!run_index(arena, driver, STRS("_"), false, &text, err) ||
            !run_index(arena, driver, STRS(names.items[done]), true, &text, err))
            return false;
        take_lines(arena, text, lines);
        if (lines->len == done)
            vec_push(arena, lines, "{\"error\": {\"message\": \"loading it ends Python\"}}");
    }
    return lines->len == names.len ||
           err_fail(err, "cannot read Spack's packages: one of them writes to the driver's output");
}

bool spack_driver_constraints(Arena *arena, const SpackDriver *driver, Str *out, Err *err)
{
    return run_index(arena, driver, STRS("--constraints"), false, out, err);
}

bool spack_driver_submodules(Arena *arena, const SpackDriver *driver, Str graph, Strs *out,
                             Err *err)
{
    /* The driver inherits this file, since a plan has no directory to write to. */
    int fd = memfd_create("graph", 0);
    Str answer;
    Doc *paths;
    bool ok = ((fd >= 0 && fd_write_all(fd, graph.ptr, graph.len) && lseek(fd, 0, SEEK_SET) == 0) ||
               err_system(err, "cannot pass the graph to Python")) &&
              run_driver(arena, driver, STRS("submodules", str_fmt(arena, "fd:%d", fd)), false,
                         &answer, err) &&
              json_read_text(arena, answer, NULL, &paths, err) &&
              doc_strs(arena, paths, "a submodule", out, err);
    if (fd >= 0)
        close(fd);
    return ok;
}
