#include "config/repeats.h"

#include "doc/limits.h"

/* `sign` goes before the name of an entry, to give what its faults are filed under. */
static bool check_entries(ConfigReader *reader, const Doc *section, const char *sign)
{
    Arena *arena = reader->arena;
    Map seen = {0};
    vec_each (entry, &section->entries) {
        const DocEntry *earlier = map_get(&seen, entry->key);
        map_put(arena, &seen, entry->key, entry);
        bool ok = earlier ? doc_fail_repeat(entry->key, earlier->loc, entry->loc, reader->err)
                          : doc_check_repeats(arena, entry->value, DOC_MAX_DEPTH, reader->err);
        if (!ok && !reader_defer_for(
                       reader, str_fmt(arena, "%s%s", sign, spec_leading_name(arena, entry->key))))
            return false;
    }
    return true;
}

static bool check_section(ConfigReader *reader, const char *name, const Doc *section)
{
    Arena *arena = reader->arena;
    Err repeat = err_new(arena);
    if (str_eq(name, "packages") || str_eq(name, "toolchains"))
        return check_entries(reader, section, str_eq(name, "packages") ? "" : "%");
    if (!str_eq(name, "modules"))
        return doc_check_repeats(arena, section, DOC_MAX_DEPTH, reader->err);
    if (!doc_check_repeats(arena, section, DOC_MAX_DEPTH, &repeat))
        warning(reader->notices, "%s: %s, so the two are merged", loc_text(arena, repeat.loc),
                repeat.message);
    return true;
}

bool repeats_check(ConfigReader *reader, const Doc *scope)
{
    vec_each (entry, &scope->entries)
        if (!check_section(reader, spec_leading_name(reader->arena, entry->key), entry->value))
            return false;
    return doc_check_repeats(reader->arena, scope, 0, reader->err);
}
