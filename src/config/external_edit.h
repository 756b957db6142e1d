/* Writing externals into the user's config. */
#pragma once

#include "config/config.h"
#include "config/edit.h"

/* The edit that declares an external. */
YamlEdit external_edit(Arena *arena, const External *external);
