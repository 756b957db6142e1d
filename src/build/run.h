/* Carries out a plan whose inputs have been fetched. */
#pragma once

#include "build/plan.h"

/* The phases around a recipe's own. */
#define BUILD_STAGE "stage"   /* unpacks the source */
#define BUILD_VERIFY "verify" /* checks and tidies the files that the steps have installed */
/* This one puts them on disk, and changes them no more. A Spack package names its phases after its
 * methods, so none of those can be mistaken for a name with spaces. */
#define BUILD_SYNC "sync to disk"

typedef struct {
    const char *make_flags; /* MAKEFLAGS, which names the jobserver */
    const Notices *notices;
    void (*on_phase)(void *context, const char *phase);
    /* Returns once the files of the dependencies can be used. It may be NULL. */
    void (*await_dependencies)(void *context);
    void *context;
    bool lets_sandbox_linger; /* the caller will call sandbox_settle */
} RunOptions;

/* Fails if the path has characters that build systems cannot handle, or is mounted noexec. */
bool build_check_stage_root(const char *root, Err *err);
/* Makes a fresh stage, with its wrappers and the patched source. */
bool build_stage(Arena *arena, const Plan *plan, const RunOptions *options, Err *err);
/* Stages, builds into the plan's prefix, tidies it and checks its device code. A caller that keeps
 * the stage of a successful build calls stage_edits_watch. */
bool build_run(Arena *arena, const Plan *plan, const RunOptions *options, Err *err);
/* build_run in two halves: all that comes before the configure phase, and the rest. */
bool build_prepare(Arena *arena, const Plan *plan, const RunOptions *options, Err *err);
bool build_resume(Arena *arena, const Plan *plan, const RunOptions *options, Err *err);
