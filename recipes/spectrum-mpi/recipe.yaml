summary: IBM's Spectrum MPI
homepage: https://www.ibm.com/products/spectrum-mpi
license: LicenseRef-IBM-Spectrum-MPI
buildable: false
versions: ["10.4"]

provides: ["mpi@:3.1"]
vars:
  mpicc: "${prefix}/bin/mpicc"
  mpicxx: "${prefix}/bin/mpicxx"
  mpifort: "${prefix}/bin/mpifort"
  mpiexec: "${prefix}/bin/mpiexec"
# In a build these names are the compiler wrappers, so mpicc gets the dependent's compiler and flags.
dependent_env: {OMPI_CC: cc, OMPI_CXX: c++, OMPI_FC: f95}
