/* A key encodes a version so that strcmp orders it. Each part of the release follows a tag byte;
 * then come KEY_END and the rank and number of the prerelease. A git ref comes last, after another
 * KEY_END. */
#include "spec/version.h"

#include <ctype.h>

enum { KEY_END = 1, KEY_WORD, KEY_NUMBER, KEY_BRANCH, KEY_ANYTHING = 0x7f };
enum { LONGEST_VERSION = 100, LONGEST_REF = 255, COMMIT_LENGTH = 40, MOST_INTERVALS = 1000 };

#define REF_START "git."

static const char *const BRANCHES[] = {"stable", "nightly", "trunk",  "head",
                                       "master", "main",    "develop"};
static const char *const PRERELEASES[] = {"alpha", "beta", "rc"};
enum { FINAL_RELEASE = COUNT_OF(PRERELEASES) };

/* The index of the word, or `count`. */
static size_t rank_in(const char *const *words, size_t count, Str word)
{
    size_t rank = 0;
    while (rank < count && (strncmp(words[rank], word.ptr, word.len) != 0 || words[rank][word.len]))
        rank++;
    return rank;
}

static bool is_number(Str part)
{
    return isdigit((unsigned char)*part.ptr);
}

static char *add_part(char *key, Str part, Version *version)
{
    if (is_number(part)) {
        while (part.len > 1 && *part.ptr == '0')
            part = (Str){part.ptr + 1, part.len - 1};
        *key++ = KEY_NUMBER;
        *key++ = (char)part.len;
        return mempcpy(key, part.ptr, part.len);
    }
    size_t branch = rank_in(BRANCHES, COUNT_OF(BRANCHES), part);
    if (branch < COUNT_OF(BRANCHES)) {
        version->branch = true;
        *key++ = KEY_BRANCH;
        *key++ = (char)('a' + branch);
        return key;
    }
    *key++ = KEY_WORD;
    key = mempcpy(key, part.ptr, part.len);
    *key++ = KEY_END;
    return key;
}

static bool split_parts(Str text, Str *parts, size_t *count)
{
    if (!text.len || text.len > LONGEST_VERSION || !isalnum((unsigned char)*text.ptr))
        return false;
    for (const char *at = text.ptr, *end = at + text.len; at < end;) {
        if (*at == '.' || *at == '-' || *at == '_') {
            at++;
            continue;
        }
        int (*same_kind)(int) = isdigit((unsigned char)*at) ? isdigit : isalpha;
        const char *start = at;
        while (at < end && same_kind((unsigned char)*at))
            at++;
        if (at == start)
            return false;
        parts[(*count)++] = (Str){start, (size_t)(at - start)};
    }
    return true;
}

bool version_parse(Arena *arena, Str text, Version *out, Err *err)
{
    Str parts[LONGEST_VERSION];
    size_t count = 0;
    if (!split_parts(text, parts, &count)) {
        err_record(err, ERR_USAGE, (Loc){0}, "'%.*s' is not a version",
                   (int)(text.len < LONGEST_VERSION ? text.len : LONGEST_VERSION), text.ptr);
        return err_hint(err,
                        "a version has up to %d letters, digits, '.', '-' and '_', as in 2.29.7-1",
                        LONGEST_VERSION);
    }
    size_t release = count, rank = FINAL_RELEASE;
    size_t tail = count && is_number(parts[count - 1]) ? 2 : 1;
    if (count > tail)
        rank = rank_in(PRERELEASES, FINAL_RELEASE, parts[count - tail]);
    if (rank != FINAL_RELEASE)
        release -= tail;

    *out = (Version){.text = str_slice(arena, text.ptr, text.len), .prerelease = release < count};
    char key[3 * LONGEST_VERSION + 2], *end = key;
    for (size_t i = 0; i < release; i++)
        end = add_part(end, parts[i], out);
    *end++ = KEY_END;
    *end++ = (char)('a' + rank);
    if (release + 2 == count)
        end = add_part(end, parts[count - 1], out);
    out->key = str_slice(arena, key, (size_t)(end - key));
    return true;
}

size_t version_ref_length(Str text)
{
    size_t len = 0;
    while (len < text.len && text.ptr[len] &&
           (isalnum((unsigned char)text.ptr[len]) || strchr("._-/+", text.ptr[len])))
        len++;
    if (len == text.len || text.ptr[len] != '=')
        return 0;
    bool is_commit = len == COMMIT_LENGTH && strspn(text.ptr, "0123456789abcdef") == len;
    return is_commit || str_starts(text.ptr, REF_START) ? len + 1 : 0;
}

bool version_parse_with_ref(Arena *arena, Str text, Version *out, Err *err)
{
    size_t len = version_ref_length(text);
    if (!version_parse(arena, (Str){text.ptr + len, text.len - len}, out, err))
        return false;
    if (!len)
        return true;
    size_t start = str_starts(text.ptr, REF_START) ? strlen(REF_START) : 0;
    const char *ref = str_slice(arena, text.ptr + start, len - start - 1);
    /* It becomes an argument of git, which must not take it for an option. */
    if (!*ref || strchr("-./", *ref) || strstr(ref, "..") || strlen(ref) > LONGEST_REF)
        return err_usage(err, "'%.100s' is not the name of a branch, a tag or a commit", ref);
    out->key = str_fmt(arena, "%s%c%s", out->key, KEY_END, ref);
    out->has_ref = true;
    return true;
}

const char *version_ref(Version version)
{
    return version.has_ref ? strrchr(version.key, KEY_END) + 1 : NULL;
}

Version version_without_ref(Arena *arena, Version version)
{
    if (version.has_ref)
        version.key =
            str_slice(arena, version.key, (size_t)(version_ref(version) - 1 - version.key));
    version.has_ref = false;
    return version;
}

const char *version_format(Arena *arena, Version version)
{
    return version.has_ref ? str_fmt(arena, REF_START "%s=%s", version_ref(version), version.text)
                           : version.text;
}

/* A key above this version with any git ref, and below every other newer one. */
static const char *exact_bound(Arena *arena, Version version)
{
    if (version.has_ref)
        return version.key;
    size_t len = strlen(version.key);
    char *bound = str_slice(arena, version.key, len + 1);
    bound[len] = KEY_END + 1;
    return bound;
}

/* A key above every version that starts with this one. */
static const char *upper_bound(Arena *arena, Version version)
{
    if (version.prerelease || version.has_ref)
        return exact_bound(arena, version);
    size_t release_len = strlen(version.key) - 2;
    char *bound = str_slice(arena, version.key, release_len + 1);
    bound[release_len] = KEY_ANYTHING;
    return bound;
}

static bool interval_parse(Arena *arena, Str text, Interval *out, Err *err)
{
    static const char unbounded[] = {KEY_ANYTHING, 0};
    Version low = {.text = "", .key = ""}, high = low;
    const char *colon = memchr(text.ptr, ':', text.len);
    if (!colon) {
        bool exact = text.len && *text.ptr == '=';
        if (!version_parse_with_ref(arena, (Str){text.ptr + exact, text.len - exact}, &low, err))
            return false;
        *out = (Interval){low.key, exact ? exact_bound(arena, low) : upper_bound(arena, low)};
        return true;
    }
    Str before = {text.ptr, (size_t)(colon - text.ptr)};
    Str after = {colon + 1, text.len - before.len - 1};
    if ((before.len && !version_parse(arena, before, &low, err)) ||
        (after.len && !version_parse(arena, after, &high, err)))
        return false;
    *out = (Interval){before.len ? low.key : "", after.len ? upper_bound(arena, high) : unbounded};
    if (before.len && after.len && strcmp(out->low, out->high) > 0) {
        err_record(err, ERR_USAGE, (Loc){0}, "the range %s:%s is empty", low.text, high.text);
        return err_hint(err, "put the older version first: %s:%s", high.text, low.text);
    }
    return true;
}

bool range_parse(Arena *arena, Str text, Range *out, Err *err)
{
    *out = (Range){.text = str_slice(arena, text.ptr, text.len)};
    for (const char *at = out->text;; at++) {
        Str item = {at, strcspn(at, ",")};
        Interval interval;
        if (out->intervals.len == MOST_INTERVALS)
            return err_usage(err, "a list of versions may have at most %d items", MOST_INTERVALS);
        if (!interval_parse(arena, item, &interval, err))
            return false;
        vec_push(arena, &out->intervals, interval);
        at += item.len;
        if (!*at)
            return true;
    }
}

Range range_exact(Arena *arena, Version version)
{
    Range range = {
        .text = str_fmt(arena, "%s%s", version.has_ref ? "" : "=", version_format(arena, version))};
    vec_push(arena, &range.intervals, (Interval){version.key, exact_bound(arena, version)});
    return range;
}

Versions range_refs(Arena *arena, const Range *range)
{
    Versions refs = {0};
    Strs items =
        range->text && strchr(range->text, '=') ? str_split(arena, range->text, ',') : (Strs){0};
    vec_each (item, &items) {
        Err ignored = err_new(arena);
        Version version;
        if (version_parse_with_ref(arena, str_of(*item + (**item == '=')), &version, &ignored) &&
            version.has_ref)
            vec_push(arena, &refs, version);
    }
    return refs;
}

static bool range_touches(const Range *range, Interval other)
{
    vec_each (interval, &range->intervals)
        if (strcmp(interval->low, other.high) <= 0 && strcmp(other.low, interval->high) <= 0)
            return true;
    return !range->intervals.len;
}

bool range_contains(const Range *range, Version version)
{
    return range_touches(range, (Interval){version.key, version.key});
}

bool range_intersects(const Range *a, const Range *b)
{
    vec_each (interval, &a->intervals)
        if (range_touches(b, *interval))
            return true;
    return !a->intervals.len;
}
