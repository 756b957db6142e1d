#include "detect/detect.h"

#include "base/file.h"
#include "detect/probe.h"

#include <ctype.h>

typedef struct {
    Search *search;
    const Recipe *recipe;
    const Notices *notices;
    Externals found;
    size_t settled; /* how many of `found` came from earlier rules */
    Strs *misses;
    Err *err;
} Detection;

static bool shares_prefix(Arena *arena, const External *known, const External *found)
{
    return str_eq(known->spec->name, found->spec->name) &&
           (str_eq(known->prefix, found->prefix) ||
            str_eq(file_real_path(arena, known->prefix), found->prefix));
}

static bool starts_version(Arena *arena, Version start, Version whole)
{
    Range range;
    Err ignored = err_new(arena);
    return range_parse(arena, str_of(start.text), &range, &ignored) &&
           range_contains(&range, whole);
}

/* CUDA 12.6.3 is declared as that, but its nvcc says 12.6.85. */
static bool is_same_cuda(Arena *arena, const External *known, Version found)
{
    Strs a = str_split(arena, known->version.text, '.');
    Strs b = str_split(arena, found.text, '.');
    return str_eq(known->spec->name, "cuda") && !known->detected && a.len > 2 && b.len > 2 &&
           str_eq(a.items[0], b.items[0]) && str_eq(a.items[1], b.items[1]);
}

/* libcxi is declared with the Slingshot release, such as 12.0.1, but its files say 1.x. */
static bool is_api_of_libcxi(const External *known, Version found)
{
    return str_eq(known->spec->name, "libcxi") && str_starts(found.text, "1.") &&
           !str_starts(known->version.text, "1.");
}

bool detect_version_agrees(Arena *arena, const External *known, Version found)
{
    return !isdigit((unsigned char)*known->version.text) ||
           starts_version(arena, known->version, found) ||
           starts_version(arena, found, known->version) || is_same_cuda(arena, known, found) ||
           is_api_of_libcxi(known, found);
}

const External *detect_known(Arena *arena, const Externals *known, const External *found)
{
    vec_each (external, known)
        if (detect_version_agrees(arena, external, found->version) &&
            shares_prefix(arena, external, found))
            return external;
    return NULL;
}

void detect_warn_outdated(Arena *arena, const Externals *declared, const Externals *found,
                          const Notices *notices)
{
    vec_each (known, declared) {
        Strs versions = {0};
        bool is_there = false;
        vec_each (external, found) {
            if (shares_prefix(arena, known, external))
                vec_push(arena, &versions, external->version.text);
            is_there |=
                detect_known(arena, &(Externals){.items = known, .len = 1}, external) != NULL;
        }
        if (versions.len && !is_there)
            warning(notices, "%s: %s@%s is declared in %s, but the version installed there is %s",
                    loc_text(arena, known->loc), known->spec->name, known->version.text,
                    known->prefix, strs_join(arena, versions, ", "));
    }
}

/* One file may hold code for both NVIDIA and AMD GPUs. Code for 90a or 100f runs on every GPU of
 * architecture 90 or 100, so it counts for the plain name too. */
static Strs architectures_in(Arena *arena, GpuKind kind, const char *list)
{
    Strs words = str_split(arena, list, ','), names = {0};
    vec_each (word, &words) {
        GpuArch arch;
        Err other_kind = err_new(arena);
        if (!gpu_arch_parse(arena, kind, *word, &arch, &other_kind))
            continue;
        if (arch.suffix)
            strs_add(arena, &names, arch.processor);
        strs_add(arena, &names, arch.name);
    }
    return names;
}

/* Adds the variant to the spec only if each of its values is proven present or absent. */
static bool add_variant(Candidate *candidate, const VariantQuestion *variant, Buf *spec, Err *err)
{
    Strs present = {0};
    vec_each (question, &variant->values) {
        Answer answer;
        if (!probe_ask(candidate, question, &answer, err))
            return false;
        if (answer.kind == ANSWER_UNKNOWN)
            return true;
        if (answer.kind == ANSWER_YES && variant->architectures)
            present = architectures_in(candidate->arena, variant->architectures, answer.text);
        else if (answer.kind == ANSWER_YES)
            vec_push(candidate->arena, &present, question->name);
    }
    if (variant->kind == VARIANT_BOOL)
        buf_fmt(spec, " %c%s", present.len ? '+' : '~', variant->name);
    else if (present.len && variant->kind == VARIANT_SINGLE)
        buf_fmt(spec, " %s=%s", variant->name, present.items[0]);
    else if (present.len)
        buf_fmt(spec, " %s:=%s", variant->name, strs_join(candidate->arena, present, ","));
    return true;
}

static bool describe(Detection *detection, const DetectRule *rule, Candidate *candidate)
{
    Arena *arena = candidate->arena;
    External external = {.prefix = candidate->prefix, .detected = true};
    Buf spec = {.arena = arena};
    buf_fmt(&spec, "%s@%s", detection->recipe->name, candidate->version);
    vec_each (variant, &rule->variants)
        if (!add_variant(candidate, variant, &spec, detection->err))
            return false;
    vec_each (question, &rule->attributes) {
        Answer answer;
        if (!probe_ask(candidate, question, &answer, detection->err))
            return false;
        if (answer.kind == ANSWER_YES)
            map_put(arena, &external.attributes, question->name, answer.text);
    }
    if (candidate->stalled)
        return true;
    if (!external_parse(arena, buf_text(&spec), (Loc){.file = candidate->file}, &external,
                        detection->err))
        return false;
    vec_push(arena, &detection->found, external);
    return true;
}

/* One prefix may hold several versions, but a later rule only serves where earlier ones failed. */
static bool is_found(const Detection *detection, const Candidate *candidate)
{
    for (size_t i = 0; i < detection->found.len; i++) {
        const External *other = &detection->found.items[i];
        if (str_eq(other->prefix, candidate->prefix) &&
            (i < detection->settled || str_eq(other->version.text, candidate->version)))
            return true;
    }
    return false;
}

static bool turn_down(Detection *detection, const Candidate *candidate, const char *reason)
{
    Arena *arena = candidate->arena;
    strs_add(arena, detection->misses, str_fmt(arena, "%s: %s", candidate->file, reason));
    return true;
}

/* Leaves the version NULL if it cannot be determined. */
static bool find_version(Detection *detection, const DetectRule *rule, Candidate *candidate)
{
    Answer answer;
    Version version;
    Err malformed = err_new(candidate->arena);
    if (!probe_ask(candidate, &rule->version, &answer, detection->err))
        return false;
    if (candidate->stalled)
        return true;
    if (answer.kind == ANSWER_YES &&
        version_parse(candidate->arena, str_of(answer.text), &version, &malformed)) {
        candidate->version = answer.text;
        return true;
    }
    const char *reason = str_fmt(candidate->arena, "cannot tell which version of %s this is: %s",
                                 detection->recipe->name,
                                 answer.kind == ANSWER_YES ? malformed.message : answer.reason);
    detection->search->met_unknown_version = true;
    warning(detection->notices, "%s: %s", candidate->file, reason);
    return turn_down(detection, candidate, reason);
}

/* A search needs the file that gives a version, such as a package manager's record. A build does
 * not.
 */
static bool only_tells_version(const DetectRule *rule, const Question *need)
{
    const Probe *ours = need->probes.items, *version = rule->version.probes.items;
    return need->probes.len && rule->version.probes.len && ours->kind == version->kind &&
           ours->source.len && version->source.len &&
           str_eq(ours->source.items[0].text, version->source.items[0].text);
}

static bool question(Detection *detection, const DetectRule *rule, Candidate *candidate)
{
    Arena *arena = candidate->arena;
    Answer answer;
    if (!probe_ask(candidate, &rule->prefix, &answer, detection->err))
        return false;
    if (candidate->stalled)
        return true;
    if (answer.kind == ANSWER_YES && *answer.text == '/' && file_is_dir(answer.text))
        candidate->prefix = file_real_path(arena, answer.text);
    if (!candidate->prefix && detection->search->keeps_incomplete)
        candidate->prefix = detection->search->paths.items[0];
    if (!candidate->prefix)
        return turn_down(detection, candidate, "it is not inside an install prefix");
    if (is_found(detection, candidate))
        return true;
    vec_each (need, &rule->needs) {
        if (!probe_ask(candidate, need, &answer, detection->err))
            return false;
        if (candidate->stalled)
            return true;
        if (answer.kind == ANSWER_YES)
            continue;
        const char *lack = str_fmt(arena, "%s: %s", need->name, answer.reason);
        if (!detection->search->keeps_incomplete)
            return turn_down(detection, candidate, str_fmt(arena, "it lacks %s", lack));
        if (!only_tells_version(rule, need))
            map_put(arena, &detection->search->lacks, candidate->file, lack);
    }
    return find_version(detection, rule, candidate) &&
           (!candidate->version || is_found(detection, candidate) ||
            describe(detection, rule, candidate));
}

/* A program that runs out of time says more about the machine's load than about the install, so
 * nothing is concluded from the answers that are left. */
static bool examine(Detection *detection, const DetectRule *rule, const char *file)
{
    Search *search = detection->search;
    Candidate candidate = {.arena = search->arena,
                           .watch = &search->watch,
                           .file = file,
                           .prefix = search_prefix_of(search->arena, rule->kind, file)};
    if (!question(detection, rule, &candidate))
        return false;
    if (!candidate.stalled)
        return true;
    search->stalled = candidate.stalled;
    warning(detection->notices,
            "%s: skipping this %s, because %s; the next search will try it again", file,
            detection->recipe->name, candidate.stalled);
    return turn_down(detection, &candidate, candidate.stalled);
}

/* Stable, so that equal versions stay in the order of the search path. */
static void sort_all_but_first(Externals *list)
{
    for (size_t i = 2; i < list->len; i++) {
        External moved = list->items[i];
        size_t at = i;
        for (; at > 1 && version_compare(list->items[at - 1].version, moved.version) < 0; at--)
            list->items[at] = list->items[at - 1];
        list->items[at] = moved;
    }
}

bool detect_package(Search *search, const Recipe *recipe, const Notices *notices, Externals *out,
                    Strs *misses, Err *err)
{
    Detection detection = {
        .search = search, .recipe = recipe, .notices = notices, .misses = misses, .err = err};
    DetectRules rules;
    /* The rules may come from a recipe that this one extends, or from a site's mixin. */
    if (recipe->detect && !str_eq(recipe->detect->loc.file, recipe->path))
        watch_add(&search->watch, recipe->detect->loc.file);
    if (!detect_rules_read(search->arena, recipe, &rules, err))
        return false;
    vec_each (rule, &rules) {
        Strs files;
        if (!search_files(search, rule, &files, err))
            return false;
        vec_each (file, &files)
            if (!examine(&detection, rule, *file))
                return false;
        detection.settled = detection.found.len;
    }
    sort_all_but_first(&detection.found);
    vec_extend(search->arena, out, &detection.found);
    return true;
}

bool detect_describe_search(Search *search, const Recipe *recipe, Strs *out, Err *err)
{
    Arena *arena = search->arena;
    DetectRules rules;
    if (!detect_rules_read(arena, recipe, &rules, err))
        return false;
    if (!rules.len)
        vec_push(arena, out, str_fmt(arena, "%s has no 'detect' key", recipe->path));
    vec_each (rule, &rules) {
        Strs directories = search_directories(search, rule);
        vec_push(arena, out,
                 str_fmt(arena, "there is no %s that matches '%s' in %s",
                         clue_kind_name(rule->kind), rule->clue,
                         directories.len ? strs_join(arena, directories, ":") : "any directory"));
    }
    return true;
}
