/* Starts the ranks of a communicator, and hides from the tools where their memory is. */
#ifndef TOOLS_TEAM_H
#define TOOLS_TEAM_H

#include <stdbool.h>

#include "refcoll.h"

typedef enum {
    AS_GROUP, /* one thread calls for all ranks */
    AS_THREADS,
    AS_PROCESSES, /* host only */
    AS_COUNT
} RunAs;
extern const char *const run_as_names[AS_COUNT];

typedef enum { ON_BEST, ON_HOST, ON_GPU } Placement;

typedef struct {
    int nranks;
    RunAs as;
    int ndevices; /* ranks go round them; 0 for the host */
    bool pin;     /* each thread or process keeps to one CPU */
} Team;

typedef struct {
    int rank, device;
    refcollComm_t comm;
    void *stream;
} Member;

/* A thread or process, with the ranks for which it calls. */
typedef struct {
    const Team *team;
    const void *options;
    int count;
    Member members[REFCOLL_MAX_RANKS];
} Worker;

/* Prints what there is, and returns how many GPUs to use: at most `most`, and 0 for the host. */
int team_find_devices(Placement placement, int most);
/* Returns once every worker has. Any failure ends the program. */
void team_run(const Team *team, void (*work)(const Worker *), const void *options);

char *member_alloc(const Member *member, size_t bytes);
void member_free(const Member *member, char *memory);
/* In stream order, between any two kinds of memory. */
void member_copy(const Member *member, void *to, const void *from, size_t bytes);
void member_sync(const Member *member);

#endif
