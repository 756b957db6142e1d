# CMake with its settings in an initial-cache file, which stays in the prefix. `cmake -C FILE`
# then configures a checkout as the package was.
use: [cmake]
vars:
  cache_file: "${name}-initial-cache.cmake"
  cache_entries: >-
    ${args | keep '^-D' | sub '["$\\]' '\$0'
           | sub '^-D([^=]+)=(ON|OFF)$' 'set($1 $2 CACHE BOOL "")'
           | sub '^-D([^=]+)=(.*)$' 'set($1 "$2" CACHE STRING "")'}
cmake:
  define:
    CMAKE_C_COMPILER: "${^c.wrapper}"
    CMAKE_CXX_COMPILER: "${^cxx.wrapper}"
steps:
  configure:
    - write:
        file: "${build}/${cache_file}"
        text: "${cache_entries | join '\n'}\n"
    - run: [cmake, -G, Unix Makefiles, -C, "${cache_file}", "${args | keep '^(?!-D)'}",
        "${source}/${source_dir}"]
      dir: "${build}"
  after_install:
    - copy: ["${build}/${cache_file}", "${prefix}/share/${name}/"]
