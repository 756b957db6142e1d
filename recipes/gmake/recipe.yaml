summary: GNU Make
homepage: https://www.gnu.org/software/make
license: GPL-3.0-or-later
tags: [build-tools]
url: https://ftpmirror.gnu.org/make/make-${version}.tar.gz
versions:
  "4.4.1": dd16fb1d67bfab79a72f5e8390735c49e3e8e70b4945a15ab1f81ddb78658fb3
  "4.4": 581f4d4e872da74b3941c874215898a7d35802f03732bdccee1d4a7979105d18
  "4.3": e05fdde47c5f7ca45cb697e973894ff4f5d79e13b750ed57d7b66d8defc78e19
# Test releases are numbered from 90.
update: {git: "https://git.savannah.gnu.org/git/make.git", tags: 'v?(\d+\.\d+(?:\.\d)?)'}

build_depends: [c]
vars:
  make: "${prefix}/bin/make"

# build.sh compiles it with no make.
steps:
  configure:
    - run: [./configure, "--prefix=${prefix}", --disable-dependency-tracking, --disable-nls,
        --without-guile]
  build:
    - run: [sh, ./build.sh]
  install:
    - mkdir: ["${prefix}/bin", "${prefix}/include"]
    - copy: [make, "${prefix}/bin"]
    - copy: [src/gnumake.h, "${prefix}/include"]
    - link: [make, "${prefix}/bin/gmake"]

detect:
  program: g?make
  version: {run: [--version], match: '^GNU Make ([0-9.]+)'}
  attributes:
    make: {path: ["${dir}/make", "${file}"]}
