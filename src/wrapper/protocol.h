/* The variables through which a build instructs the compiler wrapper. */
#pragma once

/* Followed by a language in capitals (C, CXX, FORTRAN, HIP, CPP): the real compiler. */
#define WRAPPER_COMPILER "HPCPKG_COMPILER_"
/* Likewise: flags that go before the command's own. */
#define WRAPPER_FLAGS "HPCPKG_FLAGS_"
/* Flags that go after the command's own when it links. */
#define WRAPPER_LINK_FLAGS "HPCPKG_LINK_FLAGS"
/* Likewise, for libraries that are linked whether or not anything calls them. */
#define WRAPPER_LIBRARIES "HPCPKG_LIBRARIES"
/* Which of the command's own -Werror flags stay fatal: "none", or "specific" for those that name a
 * warning. If it is unset, all do. */
#define WRAPPER_KEEP_WERROR "HPCPKG_KEEP_WERROR"
/* Flags are separated by this, since one may hold a space. */
#define WRAPPER_FLAG_SEPARATOR '\t'

/* Directories, separated by colons. */
#define WRAPPER_INCLUDES "HPCPKG_INCLUDES"               /* of built dependencies */
#define WRAPPER_SYSTEM_INCLUDES "HPCPKG_SYSTEM_INCLUDES" /* of externals */
#define WRAPPER_LIBDIRS "HPCPKG_LIBDIRS"
#define WRAPPER_RPATHS "HPCPKG_RPATHS"
#define WRAPPER_STUBS "HPCPKG_STUBS" /* where the linker finds driver stubs by their SONAME */

/* How many directories of room each RPATH gets, for where its externals are on another machine. The
 * room is an entry that cannot exist, which is blanked after the build. */
#define WRAPPER_RPATH_ROOM "HPCPKG_RPATH_ROOM"

#define WRAPPER_STAGE "HPCPKG_STAGE"
#define WRAPPER_PREFIX "HPCPKG_PREFIX"
#define WRAPPER_DIR "HPCPKG_WRAPPERS"
/* Followed by a dependency such as "cxx": a file in WRAPPER_DIR that says the build tried to use
 * it. */
#define WRAPPER_UNDECLARED "undeclared-"

/* The path of ccache, and its directory. They are unset unless config asks for it. */
#define WRAPPER_CCACHE "HPCPKG_CCACHE"
#define WRAPPER_CCACHE_DIR "HPCPKG_CCACHE_DIR"
/* Followed by a language or CUDA: the hash of its compiler. A language without one is not cached.
 */
#define WRAPPER_CCACHE_ID "HPCPKG_CCACHE_ID_"
/* Names of the wrapper in WRAPPER_DIR. Each is run with a whole nvcc command as its arguments. */
#define WRAPPER_NVCC "cached-nvcc"
#define WRAPPER_NVCC_PASSES "nvcc-passes"
