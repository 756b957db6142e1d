use: [mpi]
summary: The Open MPI of NVIDIA's HPC-X
homepage: https://developer.nvidia.com/networking/hpc-x
license: LicenseRef-NVIDIA-HPC-X
abi: openmpi
buildable: false

provides: ["mpi@:3.1"]
# It is unpacked anywhere, and has to be told where that is.
dependent_env: {OPAL_PREFIX: "${prefix}"}
run_env: {OPAL_PREFIX: "${prefix}"}
conflicts:
  "interconnect=slingshot": HPC-X communicates through UCX, which has no transport for Slingshot

detect:
  program: mpicc
  places: [$HPCX_MPI_DIR, /opt/hpcx*/ompi]
  needs:
    the version of an HPC-X: &version
      - {read: ../VERSION, match: '^HPC-X v?(\d+(?:\.\d+)+)'}
      - {text: "${prefix}", match: '/hpcx-v?(\d+(?:\.\d+)+)[^/]*/ompi\d*$'}
    its headers: {path: include/mpi.h}
  version: *version
  attributes:
    mpicc: {text: "${file}"}
