# For an MPI of the MPICH ABI Compatibility Initiative. Their libraries can stand in for each other,
# though Debian and HPE give them sonames of their own.
abi: mpich
abi_libraries:
  c: [libmpi.so.12, libmpich.so.12, "libmpi_*.so.12"]
  cxx: [libmpicxx.so.12, libmpichcxx.so.12]
  fortran: [libmpifort.so.12, libmpichfort.so.12, "libmpifort_*.so.12"]
