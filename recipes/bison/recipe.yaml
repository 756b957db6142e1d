use: [autotools]
summary: The GNU parser generator
homepage: https://www.gnu.org/software/bison
license: GPL-3.0-or-later
tags: [build-tools]
url: https://ftpmirror.gnu.org/bison/bison-${version}.tar.gz
versions:
  "3.8.2": 06c9e13bdf7eb24d4ceb6b59205a4f67c2c7e7213119644430fe82fbd14a0abb
# Test releases are numbered from 90.
update: {git: "https://git.savannah.gnu.org/git/bison.git", tags: 'v?(\d+\.\d+(?:\.\d)?)'}

build_depends: ["m4@1.4.6:"]
run_depends: ["m4@1.4.6:"]
autotools:
  enable: {nls: false}
  with: {libreadline-prefix: false, libtextstyle-prefix: false}

detect:
  program: bison
  version: {run: [--version], match: '\(GNU Bison\) ([0-9.]+)'}
