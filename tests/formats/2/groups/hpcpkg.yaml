hpcpkg:
  specs:
    - app +fast
    - group: arm
      specs: [app ~fast]
      override:
        host: {os: sles15, glibc: "2.31", target: neoverse_v2, cuda_arch: 90, interconnect: efa}
  view: true
