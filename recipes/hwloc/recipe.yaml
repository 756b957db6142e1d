use: [autotools, cuda, rocm]
summary: The topology of a machine's cores, caches, memory and devices
homepage: https://www.open-mpi.org/projects/hwloc
license: BSD-3-Clause
abi: "hwloc-${version | upto 1}"
url: https://download.open-mpi.org/release/hwloc/v${version | upto 2}/hwloc-${version}.tar.gz
versions:
  "2.13.0": 1514a5253f0a5c23bc006d3bdd30a6f6125c9a8dc9b5fa4984913d1fff45315d
  "2.12.2": ff7d309fdff7ceddfe15c1e79eaff25f3126a134f29f44d4e85571f187a6bab8
  "2.11.1": 9f320925cfd0daeaf3a3d724c93e127ecac63750c623654dca0298504aac4c2c
  "2.10.0": c7fd8a1404a9719c76aadc642864b9f77aed1dc1fc8882d6af861a9260ba240d
  "2.9.3": 5985db3a30bbe51234c2cd26ebe4ae9b4c3352ab788b1a464c40c0483bf4de59
update: {git: "https://github.com/open-mpi/hwloc.git"}

variants:
  nvml: Find NVIDIA GPUs and their NVLinks through NVML
  pci: {default: true, help: Name PCI devices through libpciaccess}
  libxml2: {default: true, help: Read XML with libxml2 and not the minimal built-in parser}
  libs: {values: [shared, static], default: [shared], multi: true, help: Kinds of library}

build_depends: [pkgconfig]
device_code: none
autotools:
  enable:
    shared: libs=shared
    static: libs=static
    pci: +pci
    libxml2: +libxml2
    cuda: +cuda
    nvml: +nvml
    rsmi: +rocm
    cairo: false
    gl: false
    levelzero: false
    libudev: false
    opencl: false

when:
  "+pci": {depends: [libpciaccess]}
  "+libxml2": {depends: [libxml2]}
  "+cuda":
    autotools: {with: {cuda: "${^cuda.prefix}"}}
  "+nvml":
    use: [nvml]
  "+rocm":
    depends: [rocm-smi-lib]
    autotools: {with: {rocm: "${^rocm-smi-lib.prefix}"}}
  # As plugins, the GPU back ends do not stop libhwloc from loading on a node with no driver.
  "+cuda or +nvml or +rocm":
    when:
      "libs=shared":
        autotools: {enable: {plugins: "cuda,nvml,rsmi", plugin-dlopen: true}}

steps:
  # No option keeps lstopo from the system's curses, which it would use only for colour.
  after_patch:
    - replace: {from: for curses in ncurses curses, to: for curses in hwloc_no_curses, files: [configure]}
  check:
    - run: ["${prefix}/bin/hwloc-info"]

detect:
  library: 'libhwloc\.so\.\d+'
  needs:
    its headers: {path: include/hwloc.h}
  version:
    read: [include/hwloc/autogen/config.h, include/*-linux-gnu/hwloc/autogen/config.h]
    match: 'define HWLOC_VERSION "([0-9.]+)'
