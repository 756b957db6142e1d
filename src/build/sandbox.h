/* Cuts a build off from the network and stops it writing outside its own directories, as far as the
 * kernel lets an unprivileged user. It guards against careless build systems; a recipe is still
 * trusted code. */
#pragma once

#include "config/config.h"

typedef bool SandboxWork(void *context, Err *err);

typedef struct {
    Strs writable;   /* directories and files; missing ones are skipped */
    Strs inputs;     /* files that must stay visible although /tmp is private */
    Strs needed;     /* directories that must stay readable, even below one that cannot be listed */
    Strs secrets;    /* directories and files that cannot be read, as real paths */
    Strs keys;       /* where signing keys are: no build runs where they cannot be hidden */
    bool network;    /* leave the network accessible */
    bool loopback;   /* keep loopback working, even if the network must stay open */
    bool shared_tmp; /* /tmp may be written, even if it cannot be made private */
    bool may_linger; /* after a success, the caller will call sandbox_settle */
    /* Runs in the caller, unconfined, while the sandbox is set up. The work starts only after it
     * has succeeded. It may be NULL. */
    SandboxWork *preparation;
} Sandbox;

/* Returns the site's sandbox settings. The caller adds the directories and inputs of its build. */
Sandbox sandbox_for_site(Arena *arena, const Layout *layout, const Config *config);
/* Returns a copy to which paths can be added. */
Sandbox sandbox_copy(Arena *arena, const Sandbox *sandbox);
/* Probes which isolation this kernel allows, and reports once what is missing. sandbox_run confines
 * nothing before this is called, or if config turns the sandbox off. Forked workers inherit the
 * result. */
void sandbox_prepare(Arena *arena, const Config *config, const Notices *notices);
/* The same, and calls `meanwhile` while a child process makes the probe. Only that can fail. */
bool sandbox_prepare_during(Arena *arena, const Config *config, const Notices *notices,
                            SandboxWork *meanwhile, void *context, Err *err);
bool sandbox_is_active(void);

/* Calls `work` in a confined child process, so its only result is `err`. Processes that it starts
 * end with it. */
bool sandbox_run(const Sandbox *sandbox, SandboxWork *work, void *context, Err *err);
/* With `may_linger`, sandbox_run returns once the work and all of its processes have ended. This
 * waits for the sandbox itself to be gone, with its mounts. */
void sandbox_settle(void);
