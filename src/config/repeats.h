/* Keys that a config file has twice. YAML forbids that, but Spack long took such files. */
#pragma once

#include "config/reader.h"

/* A repeat is a fault of the package or toolchain that it is in. Under `modules`, which has no say
 * in what is installed, it is only warned of, and elsewhere it is an error. */
bool repeats_check(ConfigReader *reader, const Doc *scope);
