use: [autotools, cuda, rocm, mpi]
summary: The Open MPI implementation of the Message Passing Interface
homepage: https://www.open-mpi.org
license: BSD-3-Clause-Open-MPI
abi: openmpi
url: https://download.open-mpi.org/release/open-mpi/v${version | upto 2}/openmpi-${version}.tar.bz2
versions:
  "5.0.10": 0acecc4fc218e5debdbcb8a41d182c6b0f1d29393015ed763b2a91d5d7374cc6
  "5.0.9": dfb72762531170847af3e4a0f21d77d7b23cf36f67ce7ce9033659273677d80b
  "5.0.8": 53131e1a57e7270f645707f8b0b65ba56048f5b5ac3f68faabed3eb0d710e449
  "5.0.7": 119f2009936a403334d0df3c0d74d5595a32d99497f9b1d41e90019fee2fc2dd
  "5.0.6": bd4183fcbc43477c254799b429df1a6e576c042e74a2d2f8b37d537b2ff98157
  "4.1.8": 466f68e3132a1dc02710cc2011fafced8336d98359fa2dae4dddcfd5719f12a9
  "4.1.7": 54a33cb7ad81ff0976f15a6cc8003c3922f0f3d8ceed14e1813ef3603f22cd34
  "4.1.6": f740994485516deb63b5311af122c265179f5328a0d857a567b85db00b11e415
update: {git: "https://github.com/open-mpi/ompi.git"}

provides: ["mpi@:3.1"]
variants:
  fabrics: &fabrics
    values: [none, cma, ofi, ucc, ucx, xpmem]
    groups: [[none], [cma, ofi, ucc, ucx, xpmem]]
    default: [cma, ucx]
    multi: true
    help: Transports and collectives, besides TCP and shared memory
  schedulers:
    values: [none, slurm, sge]
    groups: [[none], [slurm, sge]]
    default: [slurm]
    multi: true
    help: Batch systems whose allocations mpirun launches into
  fortran: {default: true, help: The Fortran bindings}
  openshmem: OpenSHMEM, over UCX
  romio: ROMIO for MPI-IO, besides Open MPI's own
  ipv6: IPv6
  static: Build static libraries too
  debug: Build for debugging
  wrapper-rpath: {default: true, help: mpicc gives programs an RPATH}
  internal-hwloc: Use the hwloc that comes with the source
  internal-libevent: Use the libevent that comes with the source
  internal-pmix: Use the PMIx and PRRTE that come with the source
conflicts:
  "+internal-hwloc ~internal-pmix": PMIx and Open MPI have to use the same hwloc
  "+internal-libevent ~internal-pmix": PMIx and Open MPI have to use the same libevent
  "@:4 +rocm": ROCm support came with Open MPI 5

build_depends: [pkgconfig, perl]
device_code: none

autotools:
  enable:
    static: +static
    debug: +debug
    ipv6: +ipv6
    io-romio: +romio
    mpi-fortran: +fortran
    oshmem: +openshmem
    wrapper-rpath: +wrapper-rpath
    wrapper-runpath: false
  with:
    hwloc: internal
    libevent: internal
    pmix: internal
    cma: fabrics=cma
    ofi: false
    ucc: false
    ucx: false
    xpmem: false
    cuda: false
    cray-xpmem: false
    gpfs: false
    hcoll: false
    ime: false
    knem: false
    libnl: false
    lustre: false
    memkind: false
    portals4: false
    psm2: false
    pvfs2: false
    udreg: false
    ugni: false
    usnic: false

# Given /usr, configure looks in lib and lib64 alone and misses Debian's libraries.
when:
  "interconnect=slingshot,efa": {variants: {fabrics: {<<: *fabrics, default: [ofi, cma]}}}
  "interconnect=infiniband": {variants: {fabrics: {<<: *fabrics, default: [ucx, cma]}}}
  "+fortran": {build_depends: [fortran]}
  "+openshmem": {requires: [fabrics=ucx]}
  "~internal-hwloc":
    depends: ["hwloc@2:"]
    autotools: {with: {hwloc: "${^hwloc.prefix | sub '^/usr$' 'external'}"}}
  "~internal-libevent":
    depends: ["libevent@2.0.21:"]
    autotools: {with: {libevent: "${^libevent.prefix | sub '^/usr$' 'external'}"}}
  "~internal-pmix":
    autotools: {with: {pmix: "${^pmix.prefix | sub '^/usr$' 'external'}"}}
  # Version 4 has its launcher within, and so knows of the batch systems whichever PMIx it uses.
  "+internal-pmix or @:4":
    depends: [zlib-api]
    autotools:
      with:
        zlib: "${^zlib-api.prefix | sub '^/usr$' 'yes'}"
        slurm: schedulers=slurm
        sge: schedulers=sge
        alps: false
        lsf: false
        tm: false
  "@:4":
    autotools:
      with:
        {fca: false, moab: false, mxm: false, pmi: false, psm: false, singularity: false,
          verbs: false}
    when:
      "~internal-pmix": {depends: ["pmix@3.2:5"]}
  "@5:":
    autotools: {enable: {sphinx: false}, with: {prrte: internal, rocm: false}}
    when:
      "+cuda": {autotools: {with: {cuda-libdir: "${^cuda.stubs}"}}}
      "+internal-pmix":
        autotools:
          enable: {mca-no-build: prtereachable-netlink}
          with: {libev: false, munge: false, pbs: false, zlibng: false}
      "~internal-pmix":
        # The series that Open MPI 5 is released with.
        depends: ["pmix@4.2.4:5", prrte@3]
        autotools: {with: {prrte: "${^prrte.prefix}"}}
        when:
          "schedulers=none": {depends: [prrte schedulers=none]}
          "schedulers=slurm": {depends: [prrte schedulers=slurm]}
          "schedulers=sge": {depends: [prrte schedulers=sge]}
  "fabrics=ucx":
    depends: ["ucx@1.9: +thread_multiple"]
    autotools: {with: {ucx: "${^ucx.prefix | sub '^/usr$' 'yes'}"}}
    transports: {ucx: [&components "lib*/{libmpi.so,openmpi/*.so}", mca_pml_ucx_component]}
  "fabrics=ofi":
    depends: [libfabric]
    autotools: {with: {ofi: "${^libfabric.prefix | sub '^/usr$' 'yes'}"}}
    transports: {ofi: [*components, mca_mtl_ofi_component]}
  "fabrics=ucc":
    depends: [ucc]
    autotools: {with: {ucc: "${^ucc.prefix | sub '^/usr$' 'yes'}"}}
    transports: {ucc: [*components, mca_coll_ucc_component]}
  "fabrics=xpmem":
    depends: [xpmem]
    autotools: {with: {xpmem: "${^xpmem.prefix | sub '^/usr$' 'yes'}"}}
  "+cuda":
    autotools:
      # It insists on include/cuda.h, which some toolkits have only under targets/.
      with: {cuda: "${^cuda.includedir | sub '/include$' ''}"}
  "+rocm":
    autotools: {with: {rocm: "${^hip.prefix}", rocm-libdir: "${^hip.libdir}"}}

steps:
  check:
    - run: ["${prefix}/bin/ompi_info"]

libraries: [libopen-*, liboshmem.so*]
detect:
  program: ompi_info
  places: [/usr/lib64/openmpi, /usr/mpi/gcc/openmpi-*]
  needs:
    its headers:
      path: [include/mpi-ext.h, lib/*-linux-gnu/openmpi/include/mpi-ext.h,
        ../../include/openmpi-*/mpi-ext.h]
  version: {run: [--parsable], match: '^ompi:version:full:([0-9.]+)'}
  variants:
    cuda: {run: [--parsable], match: '^mca:(coll|accelerator):cuda:'}
    rocm: {run: [--parsable], match: '^mca:accelerator:rocm:'}
    fortran: {run: [--parsable], match: '^bindings:mpif\.h:"?yes'}
    ipv6: {run: [--parsable], match: '^options:ipv6:yes'}
    debug: {run: [--parsable], match: '^option:debug:yes'}
    romio: {run: [--parsable], match: '^mca:io:romio'}
    openshmem: {path: bin/oshmem_info}
    fabrics:
      cma: {run: [--parsable], match: '^mca:smsc:cma:'}
      ofi: {run: [--parsable], match: '^mca:(mtl|btl):ofi:'}
      ucc: {run: [--parsable], match: '^mca:coll:ucc:'}
      ucx: {run: [--parsable], match: '^mca:pml:ucx:'}
      xpmem: {run: [--parsable], match: '^mca:smsc:xpmem:'}
  # On Debian, the plain names belong to whichever MPI is the default.
  attributes:
    mpicc: {path: [bin/mpicc.openmpi, bin/mpicc]}
    mpicxx: {path: [bin/mpicxx.openmpi, bin/mpicxx]}
    mpifort: {path: [bin/mpifort.openmpi, bin/mpifort]}
    mpiexec: {path: [bin/mpiexec.openmpi, bin/mpiexec]}
