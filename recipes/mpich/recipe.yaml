use: [autotools, cuda, rocm, mpi, mpich-abi]
summary: The MPICH implementation of the Message Passing Interface
homepage: https://www.mpich.org
license: mpich2
url: https://www.mpich.org/static/downloads/${version}/mpich-${version}.tar.gz
versions:
  "5.0.1": 8c1832a13ddacf071685069f5fadfd1f2877a29e1a628652892c65211b1f3327
  "5.0.0": e9350e32224283e95311f22134f36c98e3cd1c665d17fae20a6cc92ed3cffe11
  "4.3.2": 47d774587a7156a53752218c811c852e70ac44db9c502dc3f399b4cb817e3818
  "4.3.1": acc11cb2bdc69678dc8bba747c24a28233c58596f81f03785bf2b7bb7a0ef7dc
  "4.3.0": 5e04132984ad83cab9cc53f76072d2b5ef5a6d24b0a9ff9047a8ff96121bcc63
  "4.2.3": 7a019180c51d1738ad9c5d8d452314de65e828ee240bcb2d1f80de9a65be88a8
update: {git: "https://github.com/pmodels/mpich.git"}

variants:
  device: {values: [ch4, ch3], default: ch4, help: The communication layer}
  netmod: &netmod {values: [ofi, ucx, tcp], default: ofi, help: The network module}
  pmi: {values: [default, pmi, pmi2, pmix, slurm], default: default, help: How ranks reach their launcher}
  hydra: {default: true, help: The Hydra launcher}
  fortran: {default: true, help: The Fortran bindings}
  romio: {default: true, help: MPI-IO}
  hwloc: {default: true, help: Use the hwloc package and not the copy that comes with the source}
  xpmem: Map other processes' memory with XPMEM
  wrapperrpath: {default: true, help: mpicc gives programs an RPATH}
conflicts:
  "+cuda +rocm": MPICH can be built with only one GPU back end
  "device=ch4 netmod=tcp": ch4 reaches TCP through netmod=ofi or netmod=ucx
  "@:4.3.1 +cuda ^cuda@13:": MPICH up to 4.3.1 reads a property of GPUs that CUDA 13 dropped
  "pmi=slurm +hydra": with Slurm's PMI library, srun is the launcher
  "pmi=pmix +hydra": Hydra is no PMIx server

build_depends: [pkgconfig, "python@3:"]

autotools:
  enable:
    static: false
    fortran: +fortran
    romio: +romio
  with:
    wrapper-dl-type: none
    device: "${device}:${netmod}"
    pm: false
    hwloc: embedded
    cuda: false
    hip: false
    ze: false
    hcoll: false
    slurm: false
    xpmem: false

when:
  "interconnect=slingshot,efa": {variants: {netmod: {<<: *netmod, default: ofi}}}
  "interconnect=infiniband": {variants: {netmod: {<<: *netmod, default: ucx}}}
  "@:4": {provides: ["mpi@:4.0"]}
  "@5:": {provides: ["mpi@:5.0"]}
  "+fortran": {build_depends: [fortran]}
  "+hydra": {autotools: {with: {pm: hydra}}}
  "+wrapperrpath": {autotools: {with: {wrapper-dl-type: rpath}}}
  "device=ch3":
    requires: [netmod=tcp]
    conflicts:
      "+cuda or +rocm": only device=ch4 handles GPU memory
      "pmi=pmix": only device=ch4 speaks PMIx
    autotools: {with: {device: "ch3:nemesis:tcp"}}
  "netmod=ofi":
    depends: ["libfabric@1.5:"]
    autotools: {with: {libfabric: "${^libfabric.prefix}"}}
    transports: {ofi: ["lib*/libmpi.so", MPIDI_OFI_]}
  "netmod=ucx":
    depends: [ucx]
    autotools: {with: {ucx: "${^ucx.prefix}"}}
    transports: {ucx: ["lib*/libmpi.so", MPIDI_UCX_]}
  "pmi=pmi": {autotools: {with: {pmi: pmi1}}}
  "pmi=pmi2": {autotools: {with: {pmi: pmi2}}}
  "pmi=slurm":
    depends: [slurm]
    autotools: {with: {pmi: pmi2, pmilib: slurm, slurm: "${^slurm.prefix}"}}
  "pmi=pmix":
    depends: [pmix]
    autotools: {with: {pmix: "${^pmix.prefix}"}}
  "+hwloc":
    depends: ["hwloc@2:"]
    autotools: {with: {hwloc: "${^hwloc.prefix}"}}
  "+xpmem":
    depends: [xpmem]
    autotools: {with: {xpmem: "${^xpmem.prefix}"}}
  # The kernels are those of yaksa, the datatype engine that comes with the source.
  "+cuda":
    autotools: {with: {cuda: "${^cuda.prefix}", cuda-sm: "${cuda_arch | join ','}"}}
  "+rocm":
    autotools: {with: {hip: "${^hip.prefix}", hip-sm: "${amdgpu_target | join ','}"}}
  # Unless told not to, it links any NCCL or RCCL that lies beside the toolkit.
  "@5: +cuda": {autotools: {with: {nccl: false}}}
  "@5: +rocm": {autotools: {with: {rccl: false}}}

steps:
  check:
    - run: ["${prefix}/bin/mpichversion"]

libraries: [libmpi*]
detect:
  program: mpichversion
  places: [/usr/lib64/mpich]
  needs:
    its headers: {path: [include/mpi.h, include/*-linux-gnu/mpich/mpi.h, ../../include/mpich-*/mpi.h]}
  version: {run: ["${file}"], match: '^MPICH Version:\s+([0-9.]+)'}
  variants:
    cuda: {run: ["${file}"], match: '^MPICH (configure:.*--with-cuda(?!=no\b|-)|features:.*\bcuda\b)'}
    rocm: {run: ["${file}"], match: '^MPICH (configure:.*--with-hip(?!=no\b|-)|features:.*\bhip\b)'}
    fortran: {path: [lib*/libmpifort.so*, lib/*-linux-gnu/libmpichfort.so*]}
    hydra: {path: bin/mpiexec.hydra}
    device:
      ch4: {run: ["${file}"], match: '^MPICH Device:\s+ch4'}
      ch3: {run: ["${file}"], match: '^MPICH Device:\s+ch3'}
    netmod:
      ofi: {run: ["${file}"], match: '^MPICH Device:\s+ch4:ofi'}
      ucx: {run: ["${file}"], match: '^MPICH Device:\s+ch4:ucx'}
  # On Debian, the plain names belong to whichever MPI is the default.
  attributes:
    mpicc: {path: [bin/mpicc.mpich, bin/mpicc]}
    mpicxx: {path: [bin/mpicxx.mpich, bin/mpicxx]}
    mpifort: {path: [bin/mpifort.mpich, bin/mpifort]}
    mpiexec: {path: [bin/mpiexec.mpich, bin/mpiexec]}
