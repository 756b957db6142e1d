/* Reads the `develop:` section. */
#include "config/reader.h"

#include "base/path.h"

static bool read_entry(ConfigReader *reader, const DocEntry *entry)
{
    Arena *arena = reader->arena;
    const char *home = reader->layout->environment;
    Develop *develop = arena_make(arena, Develop);
    Specs specs = {0};
    develop->loc = entry->loc;
    develop->path = path_join(arena, home ? home : path_dir(arena, entry->loc.file), entry->key);
    if (!spec_name_is_valid(entry->key))
        return err_at(reader->err, entry->loc, "'%s' is not a valid package name", entry->key);
    if (!reader_check_keys(reader, entry->value, "an entry of develop", "spec path", "") ||
        !reader_path(reader, doc_get(entry->value, "path"), "path", &develop->path) ||
        !reader_specs(reader, doc_get(entry->value, "spec"), &specs))
        return false;
    develop->spec = specs.len ? specs.items[0] : NULL;
    if (specs.len > 1 ||
        (specs.len && specs.items[0]->name && !str_eq(specs.items[0]->name, entry->key))) {
        err_record(reader->err, ERR_USAGE, specs.items[0]->loc, "this is not a spec of %s alone",
                   entry->key);
        return err_hint(reader->err, "write 'spec: %s@VERSION'", entry->key);
    }
    PackageConfig *package = config_package_entry(arena, reader->config, entry->key);
    package->develop = develop;
    package->buildable = BUILDABLE_YES;
    if (specs.len)
        vec_push(arena, &package->require, (Requirement){.specs = specs, .loc = entry->loc});
    reader->config->has_develop = true;
    return true;
}

bool reader_develop(ConfigReader *reader, const Doc *section)
{
    if (!section)
        return true;
    vec_each (entry, &section->entries)
        if (!read_entry(reader, entry))
            return false;
    return doc_expect_map(section, "develop", reader->err);
}
