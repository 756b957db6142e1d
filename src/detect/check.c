#include "detect/check.h"

#include "base/file.h"
#include "base/path.h"
#include "config/external_settings.h"
#include "detect/findings.h"
#include "detect/inspect.h"
#include "detect/script.h"

#include <errno.h>

typedef struct {
    Arena *arena;
    const External *external;
    ExternalUse use;
    DetectRules rules;
    Err *err;
} Check;

static bool check_directory(const Check *check)
{
    const char *prefix = check->external->prefix;
    Strs names = {0};
    Err unreadable = err_new(check->arena);
    struct stat info = {0};
    if (stat(prefix, &info) != 0 && errno_is_fault(errno))
        return err_system(check->err, "cannot examine %s", prefix);
    if (!S_ISDIR(info.st_mode))
        return err_fail(check->err, "there is no directory %s", prefix);
    /* A site may let its users enter a directory that they cannot list. */
    return !dir_list(check->arena, prefix, &names, &unreadable) || names.len ||
           err_fail(check->err, "%s is empty", prefix);
}

static bool check_attributes(const Check *check)
{
    map_each (entry, &check->external->attributes) {
        const char *path = entry->value;
        if (str_starts(entry->key, SETTING_ENVIRONMENT) || str_eq(entry->key, SETTING_RPATHS))
            continue;
        if (*path == '/' && !strpbrk(path, ":, ") && !file_exists(path))
            return err_fail(check->err, "its '%s' is %s, which does not exist", entry->key, path);
    }
    return true;
}

static bool has_library(const Check *check, const char *pattern)
{
    const char *anywhere = str_fmt(check->arena, "{lib,lib64,lib/*-linux-gnu}/%s", pattern);
    return dir_glob(check->arena, check->external->prefix, anywhere).len > 0;
}

/* Whether the prefix can serve although it lacks the file that a rule searches for. */
static bool serves_without(const Check *check, const DetectRule *rule)
{
    if (rule->kind != CLUE_LIBRARY)
        return check->use == USE_LIBRARIES && has_library(check, "lib*.so*");
    const char *stem = str_slice(check->arena, rule->clue, strcspn(rule->clue, "\\"));
    return has_library(check, str_fmt(check->arena, "%s.{a,so*}", stem));
}

static bool explain_absence(const Check *check)
{
    vec_each (rule, &check->rules)
        if (serves_without(check, rule))
            return true;
    const DetectRule *first = check->rules.items;
    return err_fail(check->err, "%s has no %s that matches '%s'", check->external->prefix,
                    clue_kind_name(first->kind), first->clue);
}

/* A search accepts the bin, lib or include directory in place of a prefix, but a build does not. */
static bool check_is_whole_prefix(const Check *check, const External *found)
{
    const char *real = file_real_path(check->arena, check->external->prefix);
    return !real || str_eq(real, found->prefix) || !path_within(real, found->prefix) ||
           !strs_contain(STRS("bin", "sbin", "lib", "lib64", "include"), path_base(real)) ||
           err_fail(check->err, "its prefix is %s, not %s", found->prefix, check->external->prefix);
}

/* An external may take a part from elsewhere, as a gcc does whose gfortran is in another prefix. */
static bool names_other_parts(const External *external, const External *found)
{
    map_each (entry, &external->attributes)
        if (str_starts(entry->key, "compilers.") && !map_get(&found->attributes, entry->key))
            return true;
    return false;
}

/* A build would silently take the system's headers in place of a library's own. A program such as
 * nvcc or mpicc knows where its headers are. */
static bool check_complete(const Check *check, const char *lack)
{
    return !lack || check->use != USE_IN_BUILD || check->rules.items[0].kind == CLUE_PROGRAM ||
           map_get(&check->external->attributes, "includedir") ||
           err_fail(check->err, "it lacks %s", lack);
}

static bool check_found(const Check *check, const Inspection *inspection, const External *found)
{
    const External *external = check->external;
    if (!check_complete(check, map_get(&inspection->search.lacks, found->loc.file)))
        return false;
    const char *other =
        inspect_contradiction(check->arena, check->rules, external->spec, found->spec);
    if (other && !names_other_parts(external, found))
        return err_fail(check->err, "the one in %s has %s", external->prefix, other);
    return inspection->search.only_file || check_is_whole_prefix(check, found);
}

static bool check_inspection(const Check *check, const Inspection *inspection)
{
    const External *external = check->external;
    const Search *search = &inspection->search;
    if (search->stalled)
        return err_fail(check->err, "%s", search->stalled);
    /* Without the attribute that names its program, a build runs the prefix's default one. */
    Externals found = inspection->found;
    if (found.len && check->use == USE_IN_BUILD && inspect_program_attribute(check->rules))
        found.len = 1;
    Strs versions = {0};
    vec_each (each, &found) {
        if (detect_version_agrees(check->arena, external, each->version))
            return check_found(check, inspection, each);
        strs_add(check->arena, &versions, each->version.text);
    }
    if (versions.len)
        return err_fail(check->err, "%s %s version %s",
                        search->only_file ? search->only_file : external->prefix,
                        search->only_file ? "is" : "holds",
                        strs_join(check->arena, versions, ", "));
    map_each (lack, &search->lacks)
        if (!check_complete(check, lack->value))
            return false;
    return search->met_unknown_version || explain_absence(check);
}

/* A site may make a compiler of its own from a script, its own libraries, and the system's
 * compiler. If the script only passes on that one's version, nothing in the prefix has a version to
 * check. Returns that compiler with its version, or NULL. */
static const char *borrowed_compiler(const Check *check, const Layout *layout, const Recipe *recipe,
                                     const Inspection *inspection)
{
    const External *external = check->external;
    const char *script = inspection->search.only_file;
    if (!script || !inspection->found.len || external->detected || external->is_recorded ||
        !path_within(script, external->prefix) ||
        !str_eq(script, map_get(&external->attributes, "compilers.c")))
        return NULL;
    Version passed_on = inspection->found.items[0].version;
    if (detect_version_agrees(check->arena, external, passed_on))
        return NULL;
    Strs programs = script_programs(check->arena, script);
    vec_each (program, &programs) {
        if (!path_is_system(path_dir(check->arena, *program)) ||
            path_within(*program, external->prefix))
            continue;
        Inspection behind = inspect_prefix(check->arena, layout, recipe, "/", *program, false);
        if (behind.found.len && version_compare(behind.found.items[0].version, passed_on) == 0)
            return str_fmt(check->arena, "%s, which is version %s", *program, passed_on.text);
    }
    return NULL;
}

bool detect_check(Arena *arena, const Layout *layout, Repos *repos, const External *external,
                  ExternalUse use, const Notices *notices, Err *err)
{
    Check check = {arena, external, use, .err = err};
    const Recipe *recipe;
    /* Detection has just looked at the files of what it found. */
    if (external->detected && use != USE_IN_BUILD)
        return true;
    if (!check_directory(&check) || (use == USE_IN_BUILD && !check_attributes(&check)))
        return false;
    /* A broken recipe is reported by the commands that need it. */
    Err ignored = err_new(arena);
    if (!repos_find(repos, external->spec->name, &recipe, &ignored) || !recipe ||
        !detect_rules_read(arena, recipe, &check.rules, &ignored) || !check.rules.len)
        return true;
    const char *attribute = inspect_program_attribute(check.rules);
    const char *file = external->detected ? external->loc.file
                       : attribute        ? map_get(&external->attributes, attribute)
                                          : NULL;
    if (file && *file != '/')
        return true;
    /* The program behind a wrapper can change while every file that is watched stays the same, so a
     * build asks it again. A binary in /usr/bin is no such wrapper, unless it is ccache or sccache.
     */
    const char *real = file ? file_real_path(arena, file) : NULL;
    bool may_hide_program = !real || !str_eq(path_dir(arena, real), "/usr/bin") ||
                            script_recognise(real) || str_ends(real, "cache");
    Inspection inspection =
        inspect_prefix(arena, layout, recipe, external->prefix, real ? file : NULL,
                       use == USE_IN_BUILD && may_hide_program);
    const char *borrowed = borrowed_compiler(&check, layout, recipe, &inspection);
    if (borrowed && use == USE_IN_BUILD)
        warning(notices, "%s@%s is taken as declared, but its script %s runs %s",
                external->spec->name, external->version.text, file, borrowed);
    if (borrowed || check_inspection(&check, &inspection))
        return true;
    if (use == USE_IN_BUILD && (external->detected || external->is_recorded))
        findings_forget(arena, layout);
    return false;
}
