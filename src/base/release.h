#pragma once

#define HPCPKG_VERSION "0.1.0"

/* Whether this is the build of `make portable`, which brings its own libraries. */
#ifndef HPCPKG_PORTABLE
#define HPCPKG_PORTABLE 0
#endif
/* Whether the libraries are conda-forge's, which do not know this distribution's directories. */
#ifndef HPCPKG_CONDA_LIBRARIES
#define HPCPKG_CONDA_LIBRARIES HPCPKG_PORTABLE
#endif
