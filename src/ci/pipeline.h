/* The jobs that would fill a cache, for any service. */
#pragma once

#include "ci/settings.h"

/* Holds the hashes that a job builds, with spaces between them. */
#define CI_HASHES_VARIABLE "HPCPKG_JOB_HASHES"

typedef struct CiJob CiJob;
typedef VEC(CiJob *) CiJobs;

struct CiJob {
    const char *id;   /* letters, digits, "_" and "-", and fewer than 100 */
    const char *name; /* for people; unique, and at most 128 characters */
    Nodes nodes;      /* none in a job that only waits, or that fills an empty pipeline */
    CiJobs needs;
    size_t stage; /* later than that of each job that it needs */
    const Doc *attributes;
    const char *group; /* of the manifest; NULL if that has none */
};

typedef struct {
    CiJobs jobs; /* each after those that it needs; never none */
    const Config *config;
    Doc *parent; /* see CiService */
} Pipeline;

/* One group of an environment, with the config that its jobs follow. */
typedef struct {
    const char *group; /* NULL if the manifest has none */
    Workspace *workspace;
    CiSettings settings;
    Graph graph;
    Strs script;
} CiPart;
typedef VEC(CiPart) CiParts;

/* A job for each node that the cache lacks and that an install or one of these jobs would need. A
 * node that is in several parts is built for the first. */
bool pipeline_survey(Workspace *workspace, Cache *cache, CiParts parts, CiJobs *out, Err *err);
/* Gives each job up to `batch` nodes of one stage and with the same attributes, names it, and keeps
 * its needs within the limit. False if that makes too many jobs. */
bool pipeline_arrange(Arena *arena, const CiSettings *settings, CiJobs survey, size_t batch,
                      Pipeline *out);
