use: [autotools, cuda, rocm]
summary: OpenFabrics Interfaces, one API over many networks
homepage: https://ofiwg.github.io/libfabric
license: BSD-2-Clause OR GPL-2.0-only
abi: libfabric
tags: [site-tuned]
url: https://github.com/ofiwg/libfabric/releases/download/v${version}/libfabric-${version}.tar.bz2
versions:
  "2.5.1": ac34788a52b3e4a3a1ef712ec29bc4261c63dfbd9e5e4d6e202a0c3687be368d
  "2.5.0": 276019edca708dc0569cf3064a412e395ba7b1883299781caed120594f850995
  "2.4.0": 13f508e1d770c44f872c4117d9bcbfc102dc9d7532d3292455e0e0e5ef7b3bba
  "2.3.1": 2e939f17ce4d30a999d0445f741d3055b19dfd894eff70450e23470fe774f35a
  "2.3.0": 1d18fce868f8fef68b42fccd1f5df2555369739e8cb7c148532a0529a308eb09
  "2.2.0": ff6d05240b4a9753bb3d1eaf962f5a06205038df5142374a6ef40f931bb55ecc
  "2.1.0": 97df312779e2d937246d2f46385b700e0958ed796d6fed7aae77e2d18923e19f

variants:
  fabrics: &fabrics
    values: [cxi, efa, lnx, mrail, rxd, rxm, shm, sockets, tcp, ucx, udp, verbs, xpmem]
    default: [rxm, shm, sockets, tcp, udp]
    multi: true
    help: Providers
  gdrcopy: Copy small messages to and from GPU memory with GDRCopy
  debug: Build for debugging
conflicts:
  "+gdrcopy ~cuda": GDRCopy works on CUDA memory

build_depends: [pkgconfig]
device_code: none
autotools:
  enable:
    static: false
    debug: +debug
    cxi: false
    efa: false
    lnx: fabrics=lnx
    mrail: fabrics=mrail
    rxd: fabrics=rxd
    rxm: fabrics=rxm
    shm: fabrics=shm
    sockets: fabrics=sockets
    tcp: fabrics=tcp
    ucx: false
    udp: fabrics=udp
    verbs: false
    xpmem: false
    lpp: false
    opx: false
    psm2: false
    psm3: false
    sm2: false
    usnic: false
  with:
    cuda: false
    gdrcopy: false
    rocr: false
    dsa: false
    lttng: false
    neuron: false
    synapseai: false
    uring: false
    ze: false

when:
  "interconnect=slingshot":
    variants: {fabrics: {<<: *fabrics, default: [cxi, rxm, shm, sockets, tcp, udp]}}
  "interconnect=efa":
    variants: {fabrics: {<<: *fabrics, default: [efa, rxm, shm, sockets, tcp, udp]}}
  "interconnect=infiniband":
    variants: {fabrics: {<<: *fabrics, default: [verbs, rxm, shm, sockets, tcp, udp]}}
  "fabrics=verbs":
    depends: [rdma-core]
    autotools: {enable: {verbs: "${^rdma-core.prefix}"}}
    # fi_info lists a provider only where its hardware is, so the names of functions have to do.
    transports: {verbs: [&libraries "lib*{,/*-linux-gnu}/libfabric{.so,/*.so}", vrb_ep_]}
  "fabrics=efa":
    depends: [rdma-core]
    autotools: {enable: {efa: "${^rdma-core.prefix}"}}
    transports: {efa: [*libraries, efa_av_]}
  "fabrics=ucx":
    depends: [ucx]
    autotools: {enable: {ucx: "${^ucx.prefix}"}}
  "fabrics=xpmem":
    depends: [xpmem]
    autotools: {enable: {xpmem: "${^xpmem.prefix}"}}
  # It also needs the headers of curl and json-c, which come from the system as libcxi does.
  "fabrics=cxi":
    depends: [libcxi]
    autotools: {enable: {cxi: "${^libcxi.prefix}"}}
    transports: {cxi: [*libraries, cxil_open_device]}
  "+cuda":
    use: [nvml]
    variants:
      cuda_dlopen:
        default: true
        help: Open the driver at run time, so that the library loads on a node that has none
    autotools:
      enable: {cuda-dlopen: +cuda_dlopen}
      with: {cuda: "${^cuda.prefix}"}
  "+gdrcopy":
    depends: [gdrcopy]
    autotools: {with: {gdrcopy: "${^gdrcopy.prefix}"}}
  "+rocm":
    depends: [hsa-rocr-dev]
    autotools: {with: {rocr: "${^hsa-rocr-dev.prefix}"}}

tests:
  # The providers that need no hardware are built in, and some provider offers an endpoint.
  providers:
    needs: {programs: &info "${prefix}/bin/fi_info"}
    steps:
      - run: [*info, --list]
        expect:
          - "${fabrics | keep '^(lnx|mrail|rxd|rxm|shm|sockets|tcp|udp)$' | each '^(ofi_)?{}:'}"
      - {run: [*info], expect: '^provider: '}
  tcp:
    when: fabrics=tcp
    needs: {programs: *info}
    steps: [{run: [*info, -p, tcp], expect: '^provider: tcp'}]
  shm:
    when: fabrics=shm
    needs: {programs: *info}
    steps: [{run: [*info, -p, shm], expect: '^provider: shm'}]
  verbs:
    when: fabrics=verbs
    needs: {devices: infiniband, programs: *info}
    steps: [{run: [*info, -p, verbs], expect: '^provider: verbs'}]
  efa:
    when: fabrics=efa
    needs: {devices: efa, programs: *info}
    steps: [{run: [*info, -p, efa], expect: '^provider: efa'}]
  cxi:
    when: fabrics=cxi
    needs: {devices: slingshot, programs: *info}
    steps: [{run: [*info, -p, cxi], expect: '^provider: cxi'}]
  ucx:
    when: fabrics=ucx
    needs: {devices: infiniband, programs: *info}
    steps: [{run: [*info, -p, ucx], expect: '^provider: ucx'}]

steps:
  check:
    - run: ["${prefix}/bin/fi_info", --list]

detect:
  library: 'libfabric\.so\.\d+'
  places: [/opt/cray/libfabric/*, /opt/amazon/efa]
  needs:
    its headers: {path: include/rdma/fabric.h}
  version: {read: ["${dir}/pkgconfig/libfabric.pc", share/pkgconfig/libfabric.pc], match: '^Version: *([0-9.]+)'}
  variants:
    cuda: {run: [grep, -ac, cuPointerGetAttribute, "${file}"], match: '\A[1-9]'}
    rocm: {run: [grep, -ac, hsa_amd_pointer_info, "${file}"], match: '\A[1-9]'}
    fabrics:
      # fi_info omits a provider whose adapter this node lacks, so look for a function that it calls.
      cxi:
        - {run: [grep, -ac, cxil_open_device, "${file}"], match: '\A[1-9]'}
        - path: "${dir}/libfabric/libcxi-fi.so"
      efa:
        - {run: [grep, -ac, efadv_query_device, "${file}"], match: '\A[1-9]'}
        - path: "${dir}/libfabric/libefa-fi.so"
      verbs:
        - {run: [grep, -ac, rdma_getaddrinfo, "${file}"], match: '\A[1-9]'}
        - path: "${dir}/libfabric/libverbs-fi.so"
      ucx:
        - {run: [grep, -ac, ucp_init_version, "${file}"], match: '\A[1-9]'}
        - path: "${dir}/libfabric/libucx-fi.so"
      xpmem:
        - {run: [grep, -ac, xpmem_attach, "${file}"], match: '\A[1-9]'}
        - path: "${dir}/libfabric/libxpmem-fi.so"
      tcp: {run: &list [env, -u, FI_PROVIDER, "${prefix}/bin/fi_info", --list], match: '^tcp:'}
      udp: {run: *list, match: '^udp:'}
      sockets: {run: *list, match: '^sockets:'}
      shm: {run: *list, match: '^shm:'}
      lnx: {run: *list, match: '^(ofi_)?lnx:'}
      rxm: {run: *list, match: '^ofi_rxm:'}
      rxd: {run: *list, match: '^ofi_rxd:'}
      mrail: {run: *list, match: '^ofi_mrail:'}
