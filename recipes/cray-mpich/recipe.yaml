use: [mpi, mpich-abi]
summary: HPE Cray's MPI, for Slingshot
homepage: https://cpe.ext.hpe.com/docs
license: LicenseRef-HPE-Cray-PE
buildable: false

provides: ["mpi@:3.1"]
conflicts:
  "interconnect=efa": Cray MPICH has no transport for EFA

# The prefix is RELEASE/ofi/COMPILER/VERSION, and the GPU transport libraries are in RELEASE/gtl.
vars:
  gtl_dir: "${prefix | sub '(/[^/]+){3}$' ''}/gtl/lib"
  gtl_cuda: "${gtl_dir}/libmpi_gtl_cuda.so"
  gtl_rocm: "${gtl_dir}/libmpi_gtl_hsa.so"

detect:
  program: mpicc
  places: [$CRAY_MPICH_DIR, /opt/cray/pe/mpich/*/ofi/*/*]
  needs:
    the version of a Cray MPICH: &version
      - read: [include/cray_version.h, include/mpi.h]
        match: 'define CRAY_MPICH_VERSION\s+"?(\d+\.\d+\.\d+)'
      - {text: "${prefix}", match: '/mpich/(\d+\.\d+\.\d+)/(?:ofi|ucx)/[^/]+/[^/]+$'}
  version: *version
  attributes:
    mpicc: {text: "${file}"}
