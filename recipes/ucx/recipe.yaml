use: [autotools, cuda, rocm]
summary: Unified Communication X, point-to-point transports for networks and GPUs
homepage: https://openucx.org
license: BSD-3-Clause
abi: "ucx-${version | upto 1}"
url: https://github.com/openucx/ucx/releases/download/v${version}/ucx-${version}.tar.gz
versions:
  "1.20.1": 545c419a7b5e04643cb8bff5a19b3b5071a8f8f0605f1e8efb36f8f3d7bfb9d3
  "1.20.0": 7c8a6093cada179aa1d851b83625e3b25ed5658966e309de5118c27a038c7ef9
  "1.19.1": dea5d821fce05b6ffe175a74e6e148386dd85791409fc71242f3d1369100fd8a
  "1.19.0": 9af07d55281059542f20c5b411db668643543174e51ac71f53f7ac839164f285
  "1.18.1": 8018dd75f11b5e8d6e57dcdb5b798d2c1f000982c353efde1f3170025c6c3b4c
  "1.18.0": fa75070f5fa7442731b4ef5fc9549391e147ed3d859afeb1dad2d4513b39dc33
  "1.17.0": 34658e282f99f89ce7a991c542e9727552734ac6ad408c52f22b4c2653b04276
  "1.16.0": f73770d3b583c91aba5fb07557e655ead0786e057018bfe42f0ebe8716e9d28c
  "1.15.0": 4b202087076bc1c98f9249144f0c277a8ea88ad4ca6f404f94baa9cb3aebda6d
  "1.14.1": baa0634cafb269a3112f626eb226bcd2ca8c9fcf0fec3b8e2a3553baad5f77aa
  "1.14.0": 9bd95e2059de5dece9dddd049aacfca3d21bfca025748a6a0b1be4486e28afdd
  "1.13.1": efc37829b68e131d2acc82a3fd4334bfd611156a756837ffeb650ab9a9dd3828
  "1.13.0": 8a3881f21fe2788113789f5bae1c8174e931f7542de0a934322a96ef354e5e3d
  "1.12.1": 40b447c8e7da94a253f2828001b2d76021eb4ad39647107d433d62d61e18ae8e
  "1.12.0": 93e994de2d1a4df32381ea92ba4c98a249010d1720eb0f6110dc72c9a7d25db6

variants:
  verbs: {default: "interconnect=infiniband", help: InfiniBand and RoCE}
  rdmacm: Connect through the RDMA connection manager
  rc: The reliable-connection transport of verbs
  ud: The unreliable-datagram transport of verbs
  dc: The dynamically connected transport of verbs
  mlx5_dv: Drive NVIDIA's adapters directly
  dm: Use the adapter's own memory
  ib_hw_tm: Match tags in the adapter
  cma: {default: true, help: Copy between processes with cross-memory attach}
  gdrcopy: Copy small messages to and from GPU memory with GDRCopy
  xpmem: Map other processes' memory with XPMEM
  thread_multiple: {default: true, help: Allow calls from several threads at once}
  openmp: {default: true, help: Threads in ucx_perftest}
  optimizations: Tune for the build machine's CPU, whatever the target
  opt: {values: ["0", "1", "2", "3"], default: "3", help: The compiler's optimisation level}
  assertions: Check internal assertions
  debug: Build for debugging
  logging: Keep the debug and trace levels of the log
  parameter_checking: Check the arguments of calls
  libs: {values: [shared, static], default: [shared], multi: true, help: Kinds of library}
conflicts:
  "+gdrcopy ~cuda": GDRCopy works on CUDA memory
  "+gdrcopy +rocm": GDRCopy does not support ROCm
  "@1.14.0 ^cuda@12:": UCX 1.14.0 calls cuGetProcAddress as CUDA 11 has it; 1.14.1 does not
  "@:1.18 %gcc@15:": UCX compiles with GCC 15 from 1.19 on

build_depends: [pkgconfig]
device_code: none
autotools:
  enable:
    shared: libs=shared
    static: libs=static
    mt: +thread_multiple
    cma: +cma
    openmp: +openmp
    optimizations: +optimizations
    compiler-opt: "${opt}"
    assertions: +assertions
    debug: +debug
    logging: +logging
    params-check: +parameter_checking
    doxygen-doc: false
  with:
    verbs: false
    rdmacm: false
    rc: +rc
    ud: +ud
    dc: +dc
    dm: +dm
    ib-hw-tm: +ib_hw_tm
    cuda: false
    rocm: false
    gdrcopy: false
    xpmem: false
    bfd: false
    fuse3: false
    go: false
    java: false
    knem: false
    ugni: false
  # A warning from a compiler newer than the release must not stop the build.
  args: [CFLAGS=-Wno-error, CXXFLAGS=-Wno-error]

when:
  "@:1.14":
    variants:
      numa: {default: true, help: Place memory with libnuma}
    autotools: {enable: {numa: +numa}}
    when:
      "+numa": {depends: [numactl]}
  "@:1.17": {autotools: {with: {mlx5-dv: +mlx5_dv}}}
  "@1.16:": {autotools: {with: {mad: false, ze: false}}}
  "@1.18:": {autotools: {with: {mlx5: +mlx5_dv}}}
  "@1.20:": {autotools: {with: {doca-gpunetio: false}}}
  "~verbs":
    conflicts:
      "+rdmacm or +rc or +ud or +dc or +mlx5_dv or +dm or +ib_hw_tm": it is a feature of +verbs
  "+verbs":
    variants:
      rdmacm: {default: true}
      rc: {default: true}
      ud: {default: true}
      dc: {default: true}
      mlx5_dv: {default: true}
      dm: {default: true}
      ib_hw_tm: {default: true}
    depends: [rdma-core]
    autotools: {with: {verbs: "${^rdma-core.prefix}"}}
    when:
      "+rdmacm": {autotools: {with: {rdmacm: "${^rdma-core.prefix}"}}}
  "+cuda":
    use: [nvml]
    autotools: {with: {cuda: "${^cuda.prefix}"}}
    when:
      # CUDA 13 added a parameter, and a test program that is built with the library lacks it.
      "@:1.19 ^cuda@13:":
        steps:
          after_patch:
            - replace:
                from: cuCtxCreate(&context, 0, device)
                to: cuCtxCreate(&context, NULL, 0, device)
                files: [test/apps/test_cuda_hook.c]
              optional: true
      # It also dropped the names of function types that carry no version.
      "@1.14:1.19 ^cuda@13:":
        flags:
          cppflags:
            - -DPFN_cuMemGetHandleForAddressRange=PFN_cuMemGetHandleForAddressRange_v11070
      # Given nvcc, it compiles kernels for ucx_perftest alone. Depending on the release, they need
      # cuRAND, which a toolkit may lack, and ignore the architectures that were asked for.
      "@1.20:": {autotools: {args: [ac_cv_path_NVCC=]}}
  "+gdrcopy":
    depends: [gdrcopy]
    autotools: {with: {gdrcopy: "${^gdrcopy.prefix}"}}
  "+rocm":
    depends: [hsa-rocr-dev]
    autotools: {with: {rocm: "${^hsa-rocr-dev.prefix}"}}
  "+xpmem":
    depends: [xpmem]
    autotools: {with: {xpmem: "${^xpmem.prefix}"}}
  # configure only warns when it cannot use ROCm, verbs or XPMEM, so their modules are looked for.
  "libs=shared":
    when:
      "+rocm": {steps: {after_install: [{run: [ls, "${prefix}/lib/ucx/libuct_rocm.so"]}]}}
      "+verbs": {steps: {after_install: [{run: [ls, "${prefix}/lib/ucx/libuct_ib.so"]}]}}
      "+xpmem": {steps: {after_install: [{run: [ls, "${prefix}/lib/ucx/libuct_xpmem.so"]}]}}
  "not libs:=static":
    when:
      "+verbs": {transports: {verbs: "lib*{,/*-linux-gnu}/ucx/libuct_ib.so*"}}
      "+rc": {transports: {rc: ["lib*{,/*-linux-gnu}/ucx/libuct_ib.so*", uct_rc_verbs_]}}
      "+ud": {transports: {ud: ["lib*{,/*-linux-gnu}/ucx/libuct_ib.so*", uct_ud_verbs_]}}
      "+mlx5_dv +rc": {transports: {mlx5: ["lib*{,/*-linux-gnu}/ucx/libuct_ib*.so*", uct_rc_mlx5_]}}
      "+mlx5_dv +dc": {transports: {dc: ["lib*{,/*-linux-gnu}/ucx/libuct_ib*.so*", uct_dc_mlx5_]}}
      "+rdmacm": {transports: {rdmacm: "lib*{,/*-linux-gnu}/ucx/libuct_rdmacm.so*"}}
      "+cma": {transports: {cma: "lib*{,/*-linux-gnu}/ucx/libuct_cma.so*"}}
      "+cuda": {transports: {cuda: "lib*{,/*-linux-gnu}/ucx/libuct_cuda.so*"}}
      "+gdrcopy": {transports: {gdrcopy: "lib*{,/*-linux-gnu}/ucx/libuct_cuda_gdrcopy.so*"}}
      "+rocm": {transports: {rocm: "lib*{,/*-linux-gnu}/ucx/libuct_rocm.so*"}}
      "+xpmem": {transports: {xpmem: "lib*{,/*-linux-gnu}/ucx/libuct_xpmem.so*"}}

steps:
  check:
    - run: ["${prefix}/bin/ucx_info", -v]

libraries: ["libuc[mpst].so*", libucs_*]
detect:
  library: 'libucp\.so\.\d+'
  needs:
    its headers: {path: include/ucp/api/ucp.h}
  version: {read: include/uct/api/version.h, match: 'UCT_VERNO_STRING +"([0-9.]+)'}
  variants:
    cuda: {path: "${dir}/ucx/libuct_cuda.so*"}
    rocm: {path: "${dir}/ucx/libuct_rocm.so*"}
    verbs: {path: "${dir}/ucx/libuct_ib.so*"}
    rdmacm: {path: "${dir}/ucx/libuct_rdmacm.so*"}
    cma: {path: "${dir}/ucx/libuct_cma.so*"}
    gdrcopy: {path: "${dir}/ucx/libuct_cuda_gdrcopy.so*"}
    xpmem: {path: "${dir}/ucx/libuct_xpmem.so*"}
    thread_multiple: {run: ["${prefix}/bin/ucx_info", -b], match: 'define ENABLE_MT +1'}

# ucx_info succeeds whatever it finds, but it lists capabilities only for a transport that opens.
tests:
  shared-memory:
    needs: {programs: &info "${prefix}/bin/ucx_info"}
    steps:
      - {run: [*info, -d, -t, posix], expect: &opened '^#\s+capabilities:'}
  tcp:
    needs: {programs: *info}
    steps:
      - run: [env, UCX_TLS=tcp, UCX_NET_DEVICES=lo, *info, -e, -u, t]
        expect: 'lane\[0\]:.*tcp/lo'
  cma:
    when: +cma
    needs: {programs: *info}
    steps:
      - {run: [*info, -d, -t, cma], expect: *opened}
  xpmem:
    when: +xpmem
    needs: {devices: xpmem, programs: *info}
    steps:
      - {run: [*info, -d, -t, xpmem], expect: *opened}
  verbs:
    when: +verbs
    needs: {devices: infiniband, programs: *info}
    steps:
      - run: [env, UCX_TLS=ib, *info, -e, -u, t]
        expect: 'lane\[\d+\]:.*\b(rc|ud|dc)_(verbs|mlx5)/'
  rc:
    when: +rc
    needs: {devices: infiniband, programs: *info}
    steps:
      - {run: [*info, -d, -t, rc_verbs], expect: *opened}
  ud:
    when: +ud
    needs: {devices: infiniband, programs: *info}
    steps:
      - {run: [*info, -d, -t, ud_verbs], expect: *opened}
  mlx5:
    when: +mlx5_dv +rc
    needs: {devices: mlx5, programs: *info}
    steps:
      - {run: [*info, -d, -t, rc_mlx5], expect: *opened}
  dc:
    when: +mlx5_dv +dc
    needs: {devices: mlx5, programs: *info}
    steps:
      - {run: [*info, -d, -t, dc_mlx5], expect: *opened}
  rdmacm:
    when: +rdmacm
    needs: {devices: infiniband, programs: *info}
    steps: [{run: [*info, -d, -t, self], expect: '^# Connection manager: rdmacm'}]
  cuda:
    when: +cuda
    needs: {nvidia_gpus: 1, programs: *info}
    steps:
      - {run: [*info, -d, -t, cuda_copy], expect: *opened}
      - {run: [*info, -d, -t, cuda_ipc], expect: *opened}
  gdrcopy:
    when: +gdrcopy
    needs: {nvidia_gpus: 1, devices: gdrcopy, programs: *info}
    steps:
      - {run: [*info, -d, -t, gdr_copy], expect: *opened}
  rocm:
    when: +rocm
    needs: {amd_gpus: 1, programs: *info}
    steps:
      - {run: [*info, -d, -t, rocm_copy], expect: *opened}
      - {run: [*info, -d, -t, rocm_ipc], expect: *opened}
