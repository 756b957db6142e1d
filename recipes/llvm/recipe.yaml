summary: The Clang and Flang compilers
homepage: https://llvm.org
license: Apache-2.0 WITH LLVM-exception
tags: [build-tools, compiler]
buildable: false
versions: [22.1.1, 21.1.8, 20.1.8, 19.1.7, 18.1.8, 17.0.6, 16.0.6, 15.0.7, 14.0.6, 13.0.1, 12.0.1]

variants:
  clang: {default: true, help: Compiles C and C++}
  flang: Compiles Fortran
when:
  "+clang": {provides: [c, cxx]}
  "+flang": {provides: [fortran]}
  "@:19": {vars: {compilers.fortran: "${prefix}/bin/flang-new"}}

vars:
  compilers.c: "${prefix}/bin/clang"
  compilers.cxx: "${prefix}/bin/clang++"
  compilers.fortran: "${prefix}/bin/flang"

detect:
  program: 'clang(-[0-9.]+)?'
  version: {run: [--version], match: 'clang version (\d+\.\d+\.\d+)'}
  needs:
    clang++: &cxx {path: ["${dir}/${name | sub clang clang++}", bin/clang++]}
  attributes:
    compilers.c: {text: "${file}"}
    compilers.cxx: *cxx
    compilers.fortran: &fortran {path: [bin/flang-new, bin/flang]}
  variants:
    clang: *cxx
    flang: *fortran
