# `make`, then `make install`.
build_depends: [c, cxx, gmake]
vars:
  build_system: makefile
  source_dir: .
  targets: []
  install_targets: [install]
steps:
  build:
    - run: [make, "PREFIX=${prefix}", "${args}", "${targets}"]
      dir: "${source_dir}"
  install:
    - run: [make, "PREFIX=${prefix}", "${args}", "${install_targets}"]
      dir: "${source_dir}"
