# Autotools, for a source that comes without its configure script.
use: [autotools]
build_depends: [autoconf, automake, libtool, m4]
steps:
  before_configure:
    - run: [autoreconf, --install, --force, --verbose]
      dir: "${source_dir}"
