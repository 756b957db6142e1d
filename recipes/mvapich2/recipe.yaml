use: [mpi, mpich-abi]
summary: Ohio State University's MPI, in its 2.x series
homepage: https://mvapich.cse.ohio-state.edu
license: BSD-3-Clause
buildable: false

provides: ["mpi@:3.1"]
