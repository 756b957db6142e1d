#include "fetch/fetch.h"

#include "base/file.h"
#include "base/path.h"
#include "fetch/contents.h"
#include "fetch/download.h"
#include "fetch/git_source.h"
#include "fetch/libarchive.h"
#include "fetch/nar.h"

#include <stdio.h>

static bool blame(const Source *source, const char *verb, Err *err)
{
    err->loc = source->loc;
    return err_context(err, "cannot %s %s", verb, source->label);
}

void fetch_all(Arena *arena, const Fetcher *fetcher, Fetched *items, size_t count)
{
    VEC(Fetched *) files = {0};
    for (size_t i = 0; i < count; i++) {
        Fetched *item = &items[i];
        const Source *source = item->source;
        *item = (Fetched){.source = source, .err = err_new(arena)};
        if (source->kind == SOURCE_GIT)
            git_source_fetch(arena, fetcher, source, &item->path, &item->err);
        else if (source->kind != SOURCE_DIRECTORY)
            vec_push(arena, &files, item);
        else if (file_is_dir(source->url))
            item->path = source->url;
        else
            err_record(&item->err, ERR_FAILED, (Loc){0}, "there is no directory %s", source->url);
    }
    download_all(arena, fetcher, files.items, files.len);
    for (size_t i = 0; i < count; i++)
        if (!items[i].path)
            blame(items[i].source, "fetch", &items[i].err);
}

bool fetch_pin(Arena *arena, const Fetcher *fetcher, const Source *source, const char **commit,
               Err *err)
{
    return git_source_pin(arena, fetcher, source, commit, err) ||
           blame(source, "find the commit of", err);
}

static bool is_not_source(const char *relative)
{
    return str_eq(relative, "build") || *path_base(relative) == '.';
}

bool fetch_directory_hash(Arena *arena, const char *directory, const char **hex, Err *err)
{
    return nar_hash(arena, directory, is_not_source, hex, err);
}

static bool copy_directory(Arena *arena, const char *from, const char *to, const char *relative,
                           Err *err)
{
    Strs names;
    if (!dir_list(arena, from, &names, err) || !dir_make(to, err))
        return false;
    vec_each (name, &names) {
        const char *child = relative ? path_join(arena, relative, *name) : *name;
        if (is_not_source(child))
            continue;
        const char *source = path_join(arena, from, *name), *copy = path_join(arena, to, *name);
        bool is_directory = file_is_dir(source) && !file_link_target(arena, source);
        if (!(is_directory ? copy_directory(arena, source, copy, child, err)
                           : file_copy(source, copy, err)))
            return false;
    }
    return true;
}

static bool stage(Arena *arena, const Fetched *fetched, const char *destination, Err *err)
{
    switch (fetched->source->kind) {
    case SOURCE_ARCHIVE:
    case SOURCE_FILE:
        return contents_extract(arena, fetched->source, fetched->path, destination, err);
    case SOURCE_DIRECTORY:
        return copy_directory(arena, fetched->path, destination, NULL, err);
    default:
        return file_copy(fetched->path, destination, err);
    }
}

bool fetch_stage(Arena *arena, const Fetched *fetched, const char *destination, Err *err)
{
    struct stat info;
    if (lstat(destination, &info) == 0) {
        err_record(err, ERR_FAILED, (Loc){0}, "%s exists already", destination);
    } else if (dir_make(path_dir(arena, destination), err)) {
        if (stage(arena, fetched, destination, err))
            return true;
        Err ignored = err_new(arena);
        file_remove(destination, &ignored);
    }
    return blame(fetched->source, "unpack", err);
}

bool fetch_stage_over(Arena *arena, const Fetched *fetched, const char *destination, Err *err)
{
    const char *name;
    if (!contents_single_name(arena, fetched->source, fetched->path, &name, err))
        return blame(fetched->source, "unpack", err);
    if (!name || !file_is_dir(destination) || file_link_target(arena, destination))
        return file_remove(destination, err) && fetch_stage(arena, fetched, destination, err);
    const char *file = path_join(arena, destination, name);
    const char *temp = file_temp_name(arena, file_sweep_temps_beside(file));
    return fetch_stage(arena, fetched, temp, err) &&
           (rename(path_join(arena, temp, name), file) == 0 ||
            err_system(err, "cannot create %s", file)) &&
           file_remove(temp, err);
}

void fetch_expect_staging(void)
{
    libarchive_start_loading();
}

bool fetch_prepare_staging(Err *err)
{
    return libarchive_load(err);
}
