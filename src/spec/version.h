/* Versions and ranges of them, ordered as in Spack: 1.18-rc1 < 1.18 < 1.18-1 < main < develop. */
#pragma once

#include "base/err.h"

typedef struct {
    const char *text;
    const char *key; /* strcmp on keys orders versions */
    bool prerelease; /* ends in alpha, beta or rc */
    bool branch;     /* holds a word such as main or develop */
    /* It is git.REF=TEXT: another version than TEXT, which is in every range that TEXT is in. */
    bool has_ref;
} Version;
typedef VEC(Version) Versions;

bool version_parse(Arena *arena, Str text, Version *out, Err *err);
/* As version_parse, but it also takes git.REF=VERSION and COMMIT=VERSION. */
bool version_parse_with_ref(Arena *arena, Str text, Version *out, Err *err);
/* The length of the "git.REF=" or "COMMIT=" that the text starts with, or 0. */
size_t version_ref_length(Str text);
/* The branch, tag or commit; or NULL. */
const char *version_ref(Version version);
Version version_without_ref(Arena *arena, Version version);
/* Its text, with its git ref if it has one. */
const char *version_format(Arena *arena, Version version);

static inline int version_compare(Version a, Version b)
{
    return strcmp(a.key, b.key);
}

/* Inclusive bounds on keys. */
typedef struct {
    const char *low, *high;
} Interval;

/* A union of intervals. A zeroed one, with no text, holds every version. */
typedef struct {
    const char *text;
    VEC(Interval) intervals;
} Range;

/* Parses "1.2:1.4,=2.0". Alone or as an upper bound, 1.4 includes 1.4.7; =1.4 does not. */
bool range_parse(Arena *arena, Str text, Range *out, Err *err);
/* "=version" */
Range range_exact(Arena *arena, Version version);
/* The versions with a git ref that the range names. */
Versions range_refs(Arena *arena, const Range *range);
bool range_contains(const Range *range, Version version);
bool range_intersects(const Range *a, const Range *b);
