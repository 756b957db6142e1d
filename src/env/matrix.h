/* The specs of a manifest, with definitions, matrices and exclusions worked out. */
#pragma once

#include "env/manifest.h"
#include "spec/facts.h"

/* In the order written, the last row of a matrix changing fastest, and each once. A spec's place
 * is where its package is named. `facts` decide the `when` of definitions. */
bool matrix_requests(Arena *arena, const EnvManifest *manifest, const Facts *facts,
                     const Notices *notices, Specs *out, Err *err);
