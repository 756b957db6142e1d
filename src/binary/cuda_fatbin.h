/* NVIDIA's fat binaries. The format is not published; this is what nvcc is seen to write. */
#pragma once

#include "binary/device_code.h"

/* Adds the code of each fat binary in a section. */
bool cuda_fatbin_read(Arena *arena, Str section, DeviceCodes *out, Err *err);
