/* Explains the YAML mistakes that people make most. */
#pragma once

#include "base/err.h"

/* Adds the offending line of `text` to a syntax error and, where it can, the corrected line. */
void yaml_advise(Str text, Err *err);
