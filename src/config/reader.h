/* What the readers of the sections of a config file share. */
#pragma once

#include "config/config.h"
#include "spec/facts.h"

typedef struct {
    Arena *arena;
    const Layout *layout;
    Config *config;
    const Notices *notices;
    Strs warned;
    ConfigFaults faults;
    const Doc *host;    /* the `host:` section; or NULL */
    const Facts *facts; /* see reader_facts */
    Err *err;
} ConfigReader;

/* Fails for a key that is in neither list, and warns about one that only Spack supports. Each list
 * is a string of space-separated words. */
bool reader_check_keys(ConfigReader *reader, const Doc *doc, const char *what, const char *known,
                       const char *unsupported);
/* Warns that an unsupported key is ignored. It warns once, however many entries have the key. */
void reader_ignore(ConfigReader *reader, Loc loc, const char *key, const char *what);
/* Turns the error just recorded into a fault, and returns true. An error that is not the fault of
 * the file stays one. */
bool reader_defer(ConfigReader *reader, Bearing bearing);
/* The same, for a fault that bears on one entry of `packages`. */
bool reader_defer_for(ConfigReader *reader, const char *package);
/* Reads a key's value as a number from 0 to a million. */
bool reader_count(ConfigReader *reader, const Doc *section, const char *key, long *out);
/* Describes the machine, as `host` alters it. It is examined only when this is first called. */
bool reader_facts(ConfigReader *reader, const Facts **out);
/* Reads a path and makes it absolute. Variables and "~" are expanded, and a relative path starts at
 * the config file's directory. A NULL `doc` leaves `out` unchanged. */
bool reader_path(ConfigReader *reader, const Doc *doc, const char *what, const char **out);
/* A URL with its variables expanded; a directory or a file:// URL becomes a path. */
bool reader_url(ConfigReader *reader, const Doc *doc, const char *what, const char **out);
/* Appends one spec, or a list of them. */
bool reader_specs(ConfigReader *reader, const Doc *doc, Specs *out);

bool reader_packages(ConfigReader *reader, const Doc *packages);
/* Reads the `compilers` section of Spacks before 1.0, as externals. */
bool reader_compilers(ConfigReader *reader, const Doc *compilers);
/* Adds to the entries of `packages`, which must have been read. */
bool reader_develop(ConfigReader *reader, const Doc *section);
bool reader_concretizer(ConfigReader *reader, const Doc *doc);
bool reader_unify(const Doc *doc, Unify *out, Err *err);
bool reader_repos(ConfigReader *reader, const Doc *repos);
/* If any scope gives `repos` as a map, replaces the scopes with copies that all do, so that they
 * can be merged. */
void reader_align_repos(Arena *arena, Docs scopes);
