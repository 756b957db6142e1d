# CMake, building outside the source with make.
build_depends: [c, cxx, cmake, gmake]
variants:
  build_type:
    values: [Release, RelWithDebInfo, Debug, MinSizeRel]
    default: Release
    help: CMake build type
vars:
  build_system: cmake
  source_dir: .
cmake:
  define:
    CMAKE_INSTALL_PREFIX: "${prefix}"
    CMAKE_INSTALL_LIBDIR: lib
    CMAKE_INSTALL_RPATH: "${rpaths}"
    CMAKE_BUILD_TYPE: "${build_type}"
    CMAKE_PREFIX_PATH: "${prefix_path}"
    CMAKE_FIND_USE_PACKAGE_REGISTRY: "OFF"
    CMAKE_VERBOSE_MAKEFILE: "ON"
steps:
  configure:
    - run: [cmake, -G, Unix Makefiles, --no-warn-unused-cli, "${args}", "${source}/${source_dir}"]
      dir: "${build}"
  build:
    - run: [make]
      dir: "${build}"
  install:
    - run: [make, install]
      dir: "${build}"
