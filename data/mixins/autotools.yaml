# `./configure`, `make`, then `make install`.
build_depends: [c, cxx, gmake]
vars:
  build_system: autotools
  source_dir: .
steps:
  configure:
    - run: [./configure, "--prefix=${prefix}", "${args}"]
      dir: "${source_dir}"
  build:
    - run: [make, V=1]
      dir: "${source_dir}"
  install:
    - run: [make, install]
      dir: "${source_dir}"
