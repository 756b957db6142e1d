use: [autotools]
summary: The PMIx reference run-time environment, which is Open MPI's launcher
homepage: https://docs.prrte.org
license: BSD-3-Clause-Open-MPI
url: https://github.com/pmix/prrte/releases/download/v${version}/prrte-${version}.tar.bz2
versions:
  "4.1.0": 285ad62b670075708b9fcfe14c54baa599733bc274d10502a82e8eebba0b7c70
  "4.0.0": 3c2ec961e0ba0c99128c7bf3545f4789d55a85a70ce958e868ae5e3db6ed4de4
  "3.0.13": 635a546b3d3cfa587f4122bfaa0038df07b56381ffd649e57b089893712fa231
  "3.0.12": 5ee344c1ef915e48d93c5c7bb77f0a7d47f3e4aec9bc5069e67d1dccadd91968
  "3.0.11": 37af5a82d333a54c0bac358f06c194427b7dbfa7b8b85f2ddd1145acf71cfdd4

variants:
  schedulers:
    values: [none, slurm, sge]
    groups: [[none], [slurm, sge]]
    default: [slurm]
    multi: true
    help: Batch systems whose allocations it launches into

build_depends: [pkgconfig, perl]
depends: ["pmix@4.2.4:", "libevent@2.0.21:", hwloc]
autotools:
  enable:
    static: false
    sphinx: false
    devel-check: false
    prte-prefix-by-default: true
    # It would link the system's libnl, and has no switch of its own.
    mca-no-build: prtereachable-netlink
  # Given /usr, configure looks in lib and lib64 alone and misses Debian's libraries.
  with:
    pmix: "${^pmix.prefix | keep '^(?!/usr$)'}"
    libevent: "${^libevent.prefix | sub '^/usr$' 'yes'}"
    hwloc: "${^hwloc.prefix | sub '^/usr$' 'yes'}"
    slurm: schedulers=slurm
    sge: schedulers=sge
    libev: false
    lsf: false
    tm: false
    pbs: false
when:
  "@:3":
    depends: ["pmix@:5"]
    autotools: {with: {alps: false}}
  "@4:": {depends: ["pmix@6:"]}
  "@4.1:": {depends: ["pmix@6.1:"]}

steps:
  check:
    - run: ["${prefix}/bin/prte_info"]
