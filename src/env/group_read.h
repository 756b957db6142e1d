/* Reads the groups among a manifest's `specs`, and works out which views show each. */
#pragma once

#include "config/reader.h"
#include "env/manifest.h"

/* Fills in the manifest's groups from its body. `own` are the scopes that the manifest holds
 * itself, without its includes, which are read again for the machine of each partition. */
bool groups_read(ConfigReader *reader, Docs own, EnvManifest *manifest);
/* Adds a view to the manifest, for the groups that `selection` names. With no selection and no
 * projections, each partition gets a copy of the view, since their files would conflict. */
bool groups_add_view(ConfigReader *reader, EnvView view, const Doc *selection,
                     EnvManifest *manifest);
