/* Works on one group of an environment as if it were an environment of its own. */
#pragma once

#include "env/env.h"

/* Groups read much the same config, and would each repeat its warnings. */
void group_warn_once(Workspace *workspace);
/* An Env with the group's specs and config. It shares the store and the caches. For a manifest
 * without groups, it is `env` itself. */
bool group_open(Env *env, const EnvGroup *group, Env **out, Err *err);
/* Puts the group's name before the error that was just recorded. Returns false. */
bool group_blame(const Env *env, const EnvGroup *group, Err *err);

/* Limits the command to the groups that have these names. */
bool group_choose(Env *env, Strs names, Err *err);
/* True for every group if the command names none. */
bool group_is_chosen(const Env *env, const EnvGroup *group);
/* The chosen groups and those that they need, each after its needs. */
EnvGroups group_chosen_with_needs(const Env *env);
/* The part of the lockfile that belongs to the chosen groups. */
Lockfile group_chosen_part(const Env *env, const Lockfile *lockfile);

/* Notes that the group's nodes were concretized in that workspace. */
void group_note_workspace(Env *env, const EnvGroup *group, Workspace *workspace,
                          const Graph *graph);
/* After env_solve: the workspace of the first chosen group that has the node, or else `otherwise`.
 * `env` may be NULL. */
Workspace *group_workspace_of(const Env *env, const Node *node, Workspace *otherwise);

/* Adds a group's roots to the lockfile that is being put together. */
void group_lock(const Env *env, LockedGroup locked, Lockfile *lockfile);
/* The nodes of the groups that it needs, less their externals. */
Nodes group_needed_builds(Arena *arena, const EnvGroup *group, const Lockfile *lockfile);
/* Offers the solver what the groups that it needs have built, and prefers their roots. */
void group_offer_needs(Workspace *workspace, const EnvGroup *group, const Lockfile *lockfile);
/* The part of `old` that the group can keep: nothing if it is for another machine now, and no root
 * that uses a node which a needed group has lost. `solved` has the needed groups as they are now.
 */
Lockfile group_still_valid(const Env *env, const EnvGroup *group, const Lockfile *old,
                           const Lockfile *solved);
