use: [mpi, mpich-abi]
summary: Intel's MPI library
homepage: https://www.intel.com/content/www/us/en/developer/tools/oneapi/mpi-library.html
license: LicenseRef-Intel-Simplified-Software-License
buildable: false

provides: ["mpi@:3.1"]
conflicts:
  "interconnect=slingshot": Intel MPI comes with a libfabric that has no provider for Slingshot
# The prefix is the directory that I_MPI_ROOT names. Its libfabric moved to opt/mpi in 2021.11.
vars:
  mpifort: "${prefix}/bin/mpif90"
  fabric_dir: "${prefix}/opt/mpi/libfabric/lib"
  libdir: [lib/release, lib, "${fabric_dir}"]
when:
  "@:2021.10": {vars: {fabric_dir: "${prefix}/libfabric/lib"}}
dependent_env:
  I_MPI_ROOT: "${prefix}"
  I_MPI_CC: cc
  I_MPI_CXX: c++
  I_MPI_F90: f95
  FI_PROVIDER_PATH+: "${fabric_dir}/prov"
run_env:
  I_MPI_ROOT: "${prefix}"
  FI_PROVIDER_PATH+: "${fabric_dir}/prov"

detect:
  program: impi_info
  places: [$I_MPI_ROOT, /opt/intel/oneapi/mpi/*]
  needs:
    its headers: {path: include/mpi.h}
  version:
    - run: ["${dir}/mpiexec", --version]
      match: '^Intel\(R\) MPI Library .*Version (\d+(?:\.\d+)?)(?: Update (\d+))?'
    - {read: include/mpi.h, match: 'define I_MPI_VERSION +"(\d+\.\d+)'}
