use: [autotools]
summary: Portable building of shared libraries
homepage: https://www.gnu.org/software/libtool
license: GPL-2.0-or-later
tags: [build-tools]
url: https://ftpmirror.gnu.org/libtool/libtool-${version}.tar.gz
versions:
  "2.5.4": da8ebb2ce4dcf46b90098daf962cffa68f4b4f62ea60f798d0ef12929ede6adf
  "2.4.7": 04e96c2404ea70c590c546eba4202a4e12722c640016c12b9b2f1ce3d481e9a8
  "2.4.6": e3bd4d5d3d025a36c21dd6af7ea818a2afcd4dfc1ea5a17b39d7854bcd0c06e3
# Test releases are numbered from 90.
update: {git: "https://git.savannah.gnu.org/git/libtool.git", tags: 'v?(\d+\.\d+(?:\.\d)?)'}

build_depends: ["m4@1.4.6:"]
run_depends: ["m4@1.4.6:"]
dependent_env:
  ACLOCAL_PATH+: "${prefix}/share/aclocal"

detect:
  program: libtoolize
  version: {run: [--version], match: '\(GNU libtool\) ([0-9.]+)'}
