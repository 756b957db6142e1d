use: [mpi, mpich-abi]
summary: Ohio State University's MPI
homepage: https://mvapich.cse.ohio-state.edu
license: BSD-3-Clause
buildable: false

provides: ["mpi@:4.1"]
