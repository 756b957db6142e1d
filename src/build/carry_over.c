#include "build/carry_over.h"

#include "base/file.h"
#include "base/path.h"
#include "build/includers.h"

#include <fcntl.h>
#include <stdio.h>

/* In a stage: its source as it was before any build. Only a consistent stage has one. */
#define PRISTINE "pristine"

static const char *aside_of(Arena *arena, const Plan *plan)
{
    return str_fmt(arena, "%s.earlier", plan->stage);
}

static bool move(const char *from, const char *to, Err *err)
{
    return file_remove(to, err) &&
           (rename(from, to) == 0 || err_system(err, "cannot move %s to %s", from, to));
}

bool carry_over_set_aside(Arena *arena, const Plan *plan, bool discard, Err *err)
{
    if (discard)
        return file_remove(aside_of(arena, plan), err);
    return !file_is_dir(path_join(arena, plan->stage, PRISTINE)) ||
           move(plan->stage, aside_of(arena, plan), err);
}

/* The first of `before` that `directory` lacks, or has as another kind of file; or NULL. */
static const char *first_removed(Arena *arena, DirEntries before, const char *directory)
{
    vec_each (entry, &before) {
        struct stat now;
        if (lstat(path_join(arena, directory, entry->relative), &now) != 0 ||
            (now.st_mode & S_IFMT) != (entry->info.st_mode & S_IFMT))
            return entry->relative;
    }
    return NULL;
}

static bool is_unchanged(Arena *arena, const DirEntry *entry, const char *old_path)
{
    struct stat old;
    if (lstat(old_path, &old) != 0 || old.st_mode != entry->info.st_mode)
        return false;
    if (S_ISLNK(old.st_mode))
        return str_eq(file_link_target(arena, entry->path), file_link_target(arena, old_path));
    Arena *scratch = arena_new();
    Err ignored = err_new(scratch);
    Str a, b;
    bool same = file_read(scratch, entry->path, &a, &ignored) &&
                file_read(scratch, old_path, &b, &ignored) && a.len == b.len &&
                memcmp(a.ptr, b.ptr, a.len) == 0;
    arena_free(scratch);
    return same;
}

/* Returns a makefile that has changed, or NULL. Objects seldom depend on the flags that it sets. */
static const char *first_changed_makefile(Arena *arena, DirEntries before, const char *directory)
{
    vec_each (entry, &before) {
        const char *name = path_base(entry->relative);
        if (!S_ISDIR(entry->info.st_mode) &&
            (strcasestr(name, "makefile") || str_ends(name, ".mk")) &&
            !is_unchanged(arena, entry, path_join(arena, directory, entry->relative)))
            return entry->relative;
    }
    return NULL;
}

/* Copies the changed files. Each gets the current time, so that make sees it as new. */
static bool write_changes(Arena *arena, const char *fresh, const char *old, const char *source,
                          Strs *names, Err *err)
{
    DirEntries entries;
    if (!dir_walk(arena, fresh, &entries, err))
        return false;
    vec_each (entry, &entries) {
        const char *to = path_join(arena, source, entry->relative);
        if (S_ISDIR(entry->info.st_mode)) {
            if (!dir_make(to, err))
                return false;
        } else if (!is_unchanged(arena, entry, path_join(arena, old, entry->relative))) {
            if (!file_remove(to, err) || !file_copy(entry->path, to, err))
                return false;
            if (utimensat(AT_FDCWD, to, NULL, AT_SYMLINK_NOFOLLOW) != 0)
                return err_system(err, "cannot set the time of %s", to);
            vec_push(arena, names, path_base(to));
        }
    }
    return true;
}

static bool bring_back(Arena *arena, const Plan *plan, const char *fresh, const Notices *notices,
                       Err *err)
{
    const char *aside = aside_of(arena, plan), *old = path_join(arena, aside, "spent");
    const char *old_build = path_join(arena, aside, path_base(plan->build_dir));
    Strs changed = {0};
    if (!move(path_join(arena, aside, PRISTINE), old, err) ||
        !file_copy(plan->build_dir, old_build, err) || !move(old_build, plan->build_dir, err) ||
        !move(path_join(arena, aside, path_base(plan->source_dir)), plan->source_dir, err) ||
        !write_changes(arena, fresh, old, plan->source_dir, &changed, err) ||
        !includers_touch(arena, STRS(plan->source_dir, plan->build_dir), changed, err))
        return false;
    notice(notices, "Files changed since the last build: %zu", changed.len);
    return true;
}

bool carry_over_restore(Arena *arena, const Plan *plan, const Notices *notices, Err *err)
{
    const char *aside = aside_of(arena, plan), *old = path_join(arena, aside, PRISTINE);
    const char *fresh = path_join(arena, plan->stage, "fresh");
    bool has_earlier = file_is_dir(old);
    DirEntries before = {0};
    if (!move(plan->source_dir, fresh, err) || (has_earlier && !dir_walk(arena, old, &before, err)))
        return false;
    /* make does not notice a removed prerequisite, and would keep what was built from it. */
    const char *removed = first_removed(arena, before, fresh);
    const char *makefile = removed ? NULL : first_changed_makefile(arena, before, fresh);
    if (removed || makefile)
        notice(notices, "Building from scratch, since %s %s", removed ? removed : makefile,
               removed ? "was removed" : "has changed");
    bool goes_on = has_earlier && !removed && !makefile;
    return (goes_on ? bring_back(arena, plan, fresh, notices, err)
                    : file_copy(fresh, plan->source_dir, err)) &&
           move(fresh, path_join(arena, plan->stage, PRISTINE), err) && file_remove(aside, err);
}
