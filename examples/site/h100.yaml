packages:
  gcc:
    buildable: false
    externals:
      - spec: gcc@13.3.1 languages:=c,c++,fortran
        prefix: /opt/rh/gcc-toolset-13/root/usr
  cuda:
    buildable: false
    externals: [{spec: cuda@12.6.3 +nvml, prefix: /usr/local/cuda-12.6}]
  mpi: {require: openmpi}
  rdma-core:
    buildable: false
    externals: [{spec: rdma-core@51.0, prefix: /usr}]
  gmake: {externals: [{spec: gmake@4.3, prefix: /usr}]}
  perl: {externals: [{spec: perl@5.32.1, prefix: /usr}]}
  python: {externals: [{spec: python@3.9.18, prefix: /usr}]}
  pkgconf: {externals: [{spec: pkgconf@1.7.3, prefix: /usr}]}
