/* Decides which groups of an environment belong to this machine. */
#pragma once

#include "env/env.h"

typedef struct {
    EnvGroups here; /* each after those that it needs */
    Strs left;      /* a line for each of the others, with the reason */
} Membership;

/* Where several partitions describe this machine equally well, all can be installed on it, but only
 * the first is put to use. */
typedef enum { FOR_INSTALL, FOR_USE } MembershipPurpose;

/* If the command names groups, they belong here, with those that they need. */
bool membership_find(Env *env, const Lockfile *lockfile, MembershipPurpose purpose, Membership *out,
                     Err *err);
/* Limits the command to the groups that are put to use on this machine, if there are any. */
bool membership_choose(Env *env, Err *err);
bool membership_has(const Membership *membership, const char *group);
/* Fails, with the reasons, if no group belongs to this machine. */
bool membership_require_any(const Membership *membership, Err *err);
