#include "fetch/git_tarball.h"

#include "base/file.h"
#include "base/path.h"
#include "fetch/download.h"
#include "fetch/http.h"
#include "fetch/mirror.h"
#include "fetch/unpack.h"

#include <fcntl.h>
#include <unistd.h>

typedef struct {
    Arena *arena;
    const Fetcher *fetcher;
    const Source *source;
    const GitRemote *remote;
    const char *commit;
    const char *directory;
    const char *scratch;
    bool is_down; /* the mirror at hand cannot be reached */
} Export;

/* Returns false with no error if the server lacks it. */
static bool download(Export *export, const char *url, const char *path, Err *err)
{
    Http *http;
    if (!http_open(export->arena, export->fetcher->config, export->fetcher->notices, &http, err))
        return false;
    HttpRequest request = {.url = url, .max_size = DOWNLOAD_MAX_SIZE};
    request.fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    bool ok = request.fd >= 0 || err_system(err, "cannot write %s", path);
    if (ok) {
        http_start(http, &request);
        ok = !http_next(http)->err.kind;
        close(request.fd);
    }
    http_close(http);
    export->is_down = !request.status;
    if (request.err.kind && !mirror_lacks_file(request.status))
        *err = request.err;
    return ok;
}

/* Makes a bare repository that borrows the objects of the clone and of its submodules. git never
 * runs in the clone itself, whose config could name programs. */
static bool make_repository(Arena *arena, const char *clone, const char *repository, Err *err)
{
    DirEntries entries;
    Buf alternates = {.arena = arena};
    if (!dir_walk(arena, clone, &entries, err))
        return false;
    vec_each (entry, &entries) {
        const char *relative = str_fmt(arena, "/%s", entry->relative);
        if (S_ISDIR(entry->info.st_mode) && str_ends(relative, "/objects") &&
            strstr(relative, "/.git/") && !strchr(relative, '\n'))
            buf_fmt(&alternates, "%s\n", path_absolute(arena, entry->path));
    }
    if (!alternates.len)
        return err_fail(err, "it has no .git directory, so nothing shows that it holds the commit");
    return dir_make(path_join(arena, repository, "refs/heads"), err) &&
           dir_make(path_join(arena, repository, "objects/info"), err) &&
           file_write(path_join(arena, repository, "HEAD"), str_of("ref: refs/heads/wanted\n"),
                      err) &&
           file_write(path_join(arena, repository, "objects/info/alternates"),
                      str_of(buf_text(&alternates)), err);
}

static bool export_from(Export *export, const char *tarball, Err *err)
{
    Arena *arena = export->arena;
    const char *clone = path_join(arena, export->scratch, "clone");
    GitRemote remote = *export->remote;
    remote.usable = false;
    remote.mirror = NULL;
    remote.from_tarball = path_absolute(arena, path_join(arena, export->scratch, "objects.git"));
    return unpack_stripped(tarball, clone, err) &&
           make_repository(arena, clone, remote.from_tarball, err) &&
           git_export(arena, export->fetcher, export->source, &remote, export->commit,
                      export->directory, err);
}

/* Returns false with no error if the mirror has no such file. */
static bool try_place(Export *export, const Url *mirror, const char *address, Err *err)
{
    const char *tarball =
        url_is_file(mirror) ? address : path_join(export->arena, export->scratch, "download");
    if (url_is_file(mirror) && !file_exists(tarball))
        return false;
    bool ok = dir_make(export->scratch, err) &&
              (url_is_file(mirror) || download(export, address, tarball, err)) &&
              export_from(export, tarball, err);
    Err ignored = err_new(export->arena);
    file_remove(export->scratch, &ignored);
    if (!ok)
        file_remove(export->directory, &ignored);
    return ok;
}

static bool open_mirror(Arena *arena, const char *text, Url *out)
{
    Err ignored = err_new(arena);
    return url_parse(arena, text, out, &ignored) && (url_is_file(out) || url_is_http(out));
}

const char *git_tarball_export(Arena *arena, const Fetcher *fetcher, const Source *source,
                               const GitRemote *remote, const char *commit, const char *directory,
                               Err *err)
{
    Export export = {.arena = arena,
                     .fetcher = fetcher,
                     .source = source,
                     .remote = remote,
                     .commit = commit,
                     .directory = directory,
                     .scratch = file_temp_name(arena, file_sweep_temps_beside(directory))};
    Strs names = mirror_git_layout(arena, source, remote->url.path, commit);
    vec_each (configured, &fetcher->config->mirrors) {
        Url mirror;
        if (!open_mirror(arena, configured->url, &mirror))
            continue;
        export.is_down = false;
        for (const char **name = names.items; name < names.items + names.len && !export.is_down;
             name++) {
            const char *address = url_is_file(&mirror) ? path_join(arena, mirror.path, *name)
                                                       : url_join(arena, &mirror, *name);
            Err refusal = err_new(err->arena);
            if (try_place(&export, &mirror, address, &refusal))
                return url_redact(arena, address);
            if (!refusal.kind)
                continue;
            *err = refusal;
            err_record_context(err, "cannot use %s", url_redact(arena, address));
        }
    }
    return NULL;
}

void git_tarball_explain_unpinned(const Fetcher *fetcher, const Source *source, Err *err)
{
    Arena *arena = err->arena;
    Strs names = mirror_git_layout(arena, source, NULL, NULL);
    vec_each (configured, &fetcher->config->mirrors) {
        Url mirror;
        if (names.len && open_mirror(arena, configured->url, &mirror) && url_is_file(&mirror) &&
            file_exists(path_join(arena, mirror.path, names.items[0])))
            err_record_context(err, "%s cannot be verified, since the version names no commit",
                               path_join(arena, mirror.path, names.items[0]));
    }
}
