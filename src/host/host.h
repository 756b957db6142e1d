/* This machine, or the one that config describes. */
#pragma once

#include "base/err.h"
#include "spec/facts.h"
#include "spec/gpu_arch.h"
#include "spec/version.h"

typedef struct Host Host;

/* Overrides of the host's properties. NULL and empty fields are detected. */
typedef struct {
    const char *data_root; /* holds data/cpus.yaml and data/gpus.yaml */
    Map targets;           /* the CPUs of data/cpus.yaml, if another Host has read them */
    const char *os, *target, *glibc;
    Loc target_loc;
    Map probes;       /* name to "true" or "false" */
    bool states_gpus; /* the machine has `gpus`, and no others */
    Strs gpus[GPU_AMD + 1];
    Map os_compatible;   /* an OS to the Strs of those whose builds it can use */
    const char *root;    /* stands for "/" where /etc, /proc and /sys are read */
    const char *machine; /* as `uname -m` prints it */
} HostOptions;

bool host_open(Arena *arena, const HostOptions *options, Host **out, Err *err);
const Facts *host_facts(const Host *host);

/* The nearest target that is not a vendor's: x86_64_v3 for zen3. */
const Target *host_generic_target(const Host *host);
/* Flags that make a compiler ("gcc", "nvhpc") build for a target, or for the nearest ancestor of
 * it that this version knows. */
Strs host_target_flags(const Host *host, const char *target, const char *compiler, Version version);

/* Returns the canonical architectures of this machine's GPUs. It may load a driver, which is slow,
 * so call it only when the answer is needed. */
Strs host_gpus(Host *host, GpuKind kind);
/* Every plain architecture that some toolkit has supported, oldest first. */
bool host_known_gpus(Host *host, GpuKind kind, Strs *out, Err *err);
/* Fails with ERR_NO_SOLUTION for a feature that a known processor lacks: gfx1100:xnack+. */
bool host_check_gpu(Host *host, GpuKind kind, const GpuArch *arch, Err *err);

/* What this process may use, with affinity and cgroup limits taken into account. */
long host_cpu_count(void);
uint64_t host_memory(void);
