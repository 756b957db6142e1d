/* Saying why a request has no solution. */
#pragma once

#include "concretize/catalog.h"

/* Fills `err`, and returns false. */
bool refusal_explain(Catalog *catalog, Specs requests, Err *err);
