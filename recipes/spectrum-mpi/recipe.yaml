use: [mpi]
summary: IBM's Spectrum MPI
homepage: https://www.ibm.com/products/spectrum-mpi
license: LicenseRef-IBM-Spectrum-MPI
abi: spectrum-mpi
buildable: false
versions: ["10.4"]

provides: ["mpi@:3.1"]
conflicts:
  "interconnect=slingshot,efa": Spectrum MPI has no transport for Slingshot or EFA
