use: [autotools]
summary: Generates configure scripts
homepage: https://www.gnu.org/software/autoconf
license: GPL-3.0-or-later
tags: [build-tools]
url: https://ftpmirror.gnu.org/autoconf/autoconf-${version}.tar.gz
versions:
  "2.72": afb181a76e1ee72832f6581c0eddf8df032b83e2e0239ef79ebedc4467d92d6e
  "2.71": 431075ad0bf529ef13cb41e9042c542381103e80015686222b8a9d4abef42a1c
  "2.70": f05f410fda74323ada4bdc4610db37f8dbd556602ba65bc843edb4d4d4a1b2b7
  "2.69": 954bd69b391edc12d6a4a51a2dd1476543da5c6bbf05a95b59dc0dd6fd4c2969
# Test releases are numbered from 90.
update: {git: "https://git.savannah.gnu.org/git/autoconf.git", tags: 'v?(\d+\.\d+(?:\.\d)?)'}

build_depends: ["m4@1.4.8:", perl]
run_depends: ["m4@1.4.8:", perl]

detect:
  program: autoconf
  version: {run: [--version], match: '\(GNU Autoconf\) ([0-9.]+)'}
