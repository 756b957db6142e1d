# For an implementation of MPI: where its programs are, and which compilers they call.
vars:
  mpicc: "${prefix}/bin/mpicc"
  mpicxx: "${prefix}/bin/mpicxx"
  mpifort: "${prefix}/bin/mpifort"
  mpiexec: "${prefix}/bin/mpiexec"
# In a build these names are the compiler wrappers, so mpicc uses the dependent's compiler and flags.
dependent_env:
  OMPI_CC: cc
  OMPI_CXX: c++
  OMPI_FC: f95
  MPICH_CC: cc
  MPICH_CXX: c++
  MPICH_FC: f95
