# One stack for three partitions. docs/environments.md explains the keys.
hpcpkg:
  definitions:
    - everywhere: [osu-micro-benchmarks, refcoll]

  specs:
    - group: gh200 # Grace Hopper on Slingshot
      specs: [$everywhere, nccl-tests +mpi]
      override:
        include: [gh200.yaml, cray.yaml]
        host:
          {os: sles15, glibc: "2.31", target: neoverse_v2, cuda_arch: 90, interconnect: slingshot}
        packages: {all: {variants: +cuda}}
        ci: {pipeline-gen: [build-job: {tags: [gh200]}]}
        slurm: {options: {partition: gh200}}

    - group: h100 # x86 with H100 on InfiniBand
      specs: [$everywhere, nccl-tests +mpi]
      override:
        include: [h100.yaml]
        host:
          {os: rhel9, glibc: "2.34", target: sapphirerapids, cuda_arch: 90, interconnect: infiniband}
        packages: {all: {variants: +cuda}}
        ci: {pipeline-gen: [build-job: {tags: [h100]}]}
        slurm: {options: {partition: h100}}

    - group: mi300 # MI300A on Slingshot
      specs: [$everywhere]
      override:
        include: [mi300.yaml, cray.yaml]
        host:
          {os: sles15, glibc: "2.31", target: zen4, amdgpu_target: gfx942, interconnect: slingshot}
        packages: {all: {variants: +rocm}}
        ci: {pipeline-gen: [build-job: {tags: [mi300]}]}
        slurm: {options: {partition: mi300}}

  # Only the declared externals count, so the lockfile is the same wherever it is made.
  config: {detect: false}

  mirrors:
    # A directory that all runners share, or an s3:// or oci:// URL.
    buildcache-destination: $SITE_CACHE

  ci:
    pipeline-gen:
      - any-job: {tags: [self-hosted]}
