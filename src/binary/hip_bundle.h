/* Clang's offload bundles, plain and compressed, as HIP uses them. */
#pragma once

#include "binary/device_code.h"

#define HIP_BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"

/* Adds the code of each bundle in a section. */
bool hip_bundle_read(Arena *arena, Str section, DeviceCodes *out, Err *err);
/* Adds the code that an id such as "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack+" stands for. */
bool hip_bundle_add(Arena *arena, const char *id, CodeForm form, DeviceCodes *out, Err *err);
