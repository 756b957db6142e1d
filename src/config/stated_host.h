/* The `host:` section: a description of the machine to concretize for. */
#pragma once

#include "doc/doc.h"
#include "host/host.h"

/* Fills in what the section states, and leaves the rest of `out` alone. The section may be NULL. */
bool stated_host_read(Arena *arena, const Doc *section, HostOptions *out, Err *err);
/* Reads `concretizer:os_compatible`, which may be NULL. */
bool stated_host_read_compatible(Arena *arena, const Doc *doc, HostOptions *out, Err *err);
/* Replaces what `over` states. The GPUs are replaced as a whole, and so are the fast networks. */
void stated_host_overlay(Arena *arena, HostOptions *host, const HostOptions *over);
/* The network that its facts name, or NULL if they leave that to detection. */
const char *stated_host_interconnect(const HostOptions *host);
/* "os=rhel9 target=zen4 cuda_arch=90 interconnect=infiniband". Equal statements give equal text. */
const char *stated_host_text(Arena *arena, const HostOptions *host);
