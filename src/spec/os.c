#include "spec/os.h"

#include "spec/version.h"

/* Distributions that are built from another one's sources, and share its release numbers. */
static const char *const REBUILDS[][2] = {
    {"almalinux", "rhel"}, {"centos", "rhel"},        {"ol", "rhel"},
    {"rocky", "rhel"},     {"scientific", "rhel"},    {"sle_hpc", "sles"},
    {"sled", "sles"},      {"opensuse_leap", "sles"}, {"sles_sap", "sles"},
};

/* Splits rocky8 into rhel and 8. False for a name with no release. */
static bool split(Arena *arena, const char *os, const char **distribution, Version *release)
{
    size_t length = strcspn(os, "0123456789");
    Err ignored = err_new(arena);
    *distribution = str_slice(arena, os, length);
    for (size_t i = 0; i < COUNT_OF(REBUILDS); i++)
        if (str_eq(*distribution, REBUILDS[i][0]))
            *distribution = REBUILDS[i][1];
    return os[length] && version_parse(arena, str_of(os + length), release, &ignored);
}

static bool is_same_or_later_release(Arena *arena, const char *os, const char *other)
{
    const char *ours, *theirs;
    Version our_release, their_release;
    return split(arena, os, &ours, &our_release) && split(arena, other, &theirs, &their_release) &&
           str_eq(ours, theirs) && version_compare(our_release, their_release) >= 0;
}

bool os_accepts_build(const Facts *facts, const char *os, const char *glibc)
{
    bool is_same_glibc = !glibc || str_eq(glibc, facts->glibc);
    if (is_same_glibc && str_eq(os, facts->os))
        return true;
    if (!os || !facts->os)
        return false;
    Arena *scratch = arena_new();
    bool accepts = is_same_glibc ? strs_contain(facts->compatible_oses, os) ||
                                       is_same_or_later_release(scratch, facts->os, os)
                                 : facts_hold(facts, "glibc", STRS(str_fmt(scratch, "%s:", glibc)));
    arena_free(scratch);
    return accepts;
}

Strs os_declared_compatible(Arena *arena, const Map *declared, const char *os)
{
    Strs found = {0};
    vec_push(arena, &found, os);
    for (size_t i = 0; i < found.len; i++) {
        const Strs *others = map_get(declared, found.items[i]);
        if (others)
            vec_each (other, others)
                strs_add(arena, &found, *other);
    }
    return found;
}
