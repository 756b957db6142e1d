summary: The GNU compilers for C, C++ and Fortran
homepage: https://gcc.gnu.org
license: GPL-3.0-or-later WITH GCC-exception-3.1
tags: [build-tools, compiler]
buildable: false
versions: [15.2.0, 14.3.0, 13.4.0, 12.5.0, 11.5.0, 10.5.0, 9.5.0, 8.5.0, 7.5.0]

variants:
  languages:
    values: [ada, brig, c, c++, d, fortran, go, java, jit, lto, objc, obj-c++]
    default: [c, c++, fortran]
    multi: true
    help: The languages that it compiles
when:
  "languages=c": {provides: [c]}
  "languages=c++": {provides: [cxx]}
  "languages=fortran": {provides: [fortran]}

vars:
  compilers.c: "${prefix}/bin/gcc"
  compilers.cxx: "${prefix}/bin/g++"
  compilers.fortran: "${prefix}/bin/gfortran"

detect:
  program: 'gcc(-[0-9.]+)?'
  places: [/opt/rh/gcc-toolset-*/root/usr, /opt/cray/pe/gcc/*.*, /opt/cray/pe/gcc-native/*]
  version: {run: [-dumpfullversion, -dumpversion], match: '^\d+\.\d+\.\d+$'}
  attributes:
    compilers.c: &c {text: "${file}"}
    # A plain g++ or gfortran may belong to another release than the plain gcc.
    compilers.cxx: &cxx
      - run: ["${dir}/${name | sub gcc g++}", -dumpfullversion, -dumpversion]
        match: '^${version}$'
        as: "${dir}/${name | sub gcc g++}"
      - path: "${dir}/g++-${version | upto 1}"
    compilers.fortran: &fortran
      - run: ["${dir}/${name | sub gcc gfortran}", -dumpfullversion, -dumpversion]
        match: '^${version}$'
        as: "${dir}/${name | sub gcc gfortran}"
      - path: "${dir}/gfortran-${version | upto 1}"
    # Cray's bin/gcc is a script that runs an installation in snos/.
    libdir: {path: snos/lib64}
  variants:
    languages: {c: *c, c++: *cxx, fortran: *fortran}
