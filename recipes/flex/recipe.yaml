use: [autotools]
summary: Generates lexical analysers
homepage: https://github.com/westes/flex
license: BSD-2-Clause
tags: [build-tools]
url: https://github.com/westes/flex/releases/download/v${version}/flex-${version}.tar.gz
versions:
  "2.6.4": e87aae032bf07c26f85ac0ed3250998c37621d95f8bd748b31f15b33c45ee995

build_depends: [m4]
run_depends: [m4]
autotools:
  enable: {nls: false, bootstrap: false}
# Since glibc 2.26, reallocarray is otherwise undeclared, and its result is cut to 32 bits.
flags: {cppflags: [-D_GNU_SOURCE]}

detect:
  program: flex
  version: {run: [--version], match: '^flex ([0-9.]+)'}
