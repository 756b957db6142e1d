summary: The compilers of HPE's Cray programming environment
homepage: https://cpe.ext.hpe.com/docs/cce/index.html
license: LicenseRef-HPE-CCE
tags: [build-tools, compiler]
buildable: false

provides: [c, cxx, fortran]
# The compilers themselves: cc, CC and ftn would link the libraries of whichever modules are loaded.
vars:
  compilers.c: "${prefix}/bin/craycc"
  compilers.cxx: "${prefix}/bin/crayCC"
  compilers.fortran: "${prefix}/bin/crayftn"

detect:
  program: craycc
  places: [/opt/cray/pe/cce/*.*]
  version: {run: [--version], match: 'Cray clang version (\d+\.\d+\.\d+)'}
  attributes:
    compilers.c: {text: "${file}"}
    compilers.cxx: {path: "${dir}/crayCC"}
    compilers.fortran: {path: "${dir}/crayftn"}
    libdir: {path: "cce/*/lib"}
