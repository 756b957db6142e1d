use: [mpi, mpich-abi]
summary: Ohio State University's MPI for GPU clusters
homepage: https://mvapich.cse.ohio-state.edu
license: LicenseRef-MVAPICH-Plus
buildable: false

provides: ["mpi@:4.1"]
