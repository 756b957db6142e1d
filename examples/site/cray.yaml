# What both Slingshot partitions have from their system image.
packages:
  gcc:
    buildable: false
    externals:
      - spec: gcc@12.3.0 languages:=c,c++,fortran
        prefix: /opt/cray/pe/gcc-native/12
  mpi: {require: cray-mpich}
  cray-mpich:
    externals: [{spec: cray-mpich@8.1.30, prefix: /opt/cray/pe/mpich/8.1.30/ofi/gnu/12.3}]
  libfabric:
    buildable: false
    externals: [{spec: libfabric@1.20.1 fabrics=cxi, prefix: /opt/cray/libfabric/1.20.1}]
  gmake: {externals: [{spec: gmake@4.2.1, prefix: /usr}]}
  perl: {externals: [{spec: perl@5.26.1, prefix: /usr}]}
  python: {externals: [{spec: python@3.6.15, prefix: /usr}]}
  pkg-config: {externals: [{spec: pkg-config@0.29.2, prefix: /usr}]}
