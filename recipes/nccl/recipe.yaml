use: [makefile, cuda]
summary: NVIDIA's library of collective operations across GPUs
homepage: https://github.com/NVIDIA/nccl
license: BSD-3-Clause
abi: "nccl-${version | upto 1}"
url: https://github.com/NVIDIA/nccl/archive/v${version}.tar.gz
versions:
  "2.29.7-1": e67239212c395bfdb398a7519491840d06fdf6b599c299f97c7ed0109777bba1
  "2.29.3-1": d1dffc5e9dd059985704f98ff3d8b7e6cf62d20c10a181d427a4e3233f8148f1
  "2.29.2-1": 063e20649c4cfa01e789b4dc73514dbb5d73f9518e426823dab53316415e071b
  "2.28.9-1": f349860336c6b7fb97b22bed9c729142f3531a0e82826c1204d01e44af8b9cb9
  "2.28.7-1": 1d2d1dd53e6c6bb42c200d9b934fa31fd528cbf3c6443581519aa628fcbd618a
  "2.28.3-1": 888b305a79954b67022cfdd91aec515e88c9fed7ddbd2fb96af4ee3295853bb0
  "2.28.1-1": 4945974609e04ab870a1264acdcc01cef08e6217fd42fd1b13d9b247181473d8
  "2.27.7-1": 98e6262bd55932c51e7c8ffc50cc764f019e4b94a8fd6694d839ae828ec8d128
  "2.27.6-1": be322d358891c48acf34ac23655e7ebdce27bcfa83d67d09483c335d3b5021cc
  "2.27.5-1": e8a8972fc7f7517703510ef23608d41f6484db5331fca37827b4af3f66995344
  "2.27.3-1": 97cde99265d0b76004b96e258deea6365df18ff9a292b8588f648e59c3ce1f2e
  "2.26.6-1": 2a4f86198510e1f0764c116b33ff70e082240f87d158b2017d7f34c7c3768ac6
  "2.26.2-1": 74c6ab40c864d79c2139508e9419de5970cb406ec85f001d5f834d5f5c0c4f3b
  "2.25.1-1": 7b154ad1f8ccafa795ed6696507d402b1b4ccac944c5fceb7f4e29b19a39cc47
  "2.24.3-1": 3028730b41e952d8e0441a2a62cf06a2267ec5a875c511a28c7904acc3d10b2a
  "2.23.4-1": 6b946b70a9d2d01871842cbd15ec56488d358abe9a0f3767e372fddc3e241ba7
  "2.22.3-1": 45151629a9494460e73375281e8b0fe379141528879301899ece9b776faca024
  "2.21.5-1": 1923596984d85e310b5b6c52b2c72a1b93da57218f2bc5a5c7ac3d59297a3303
  "2.20.3-1": 19456bd63ca7d23a8319cbbdbaaf6c25949dd51161a9f8809f6b7453282983dd
  "2.19.3-1": 1c5474553afedb88e878c772f13d6f90b9226b3f2971dfa6f873adb9443100c2
  "2.18.5-1": 16ac98f3e926c024ce48e10ab220e19ce734adc48c423cfd55ad6f509bd1179f
  "2.18.3-1": 6477d83c9edbb34a0ebce6d751a1b32962bc6415d75d04972b676c6894ceaef9
  "2.18.1-1": 0e4ede5cf8df009bff5aeb3a9f194852c03299ae5664b5a425b43358e7a9eef2
  "2.17.1-1": 1311a6fd7cd44ad6d4523ba03065ce694605843fd30a5c0f77aa3d911abe706d
  "2.16.2-1": 7f7c738511a8876403fc574d13d48e7c250d934d755598d82e14bab12236fc64
  "2.15.5-1": f4ac3c74d469c9cd718f82e1477759785db9b9f8cc9d9ecc103485805b8394a3
  "2.14.3-1": 0fffb6f91e029ea4d95efabd7bddc6eecf8bf136e4f46bf812bff7d8eee53c79
  "2.13.4-1": d5f5243200d4e40683c56f04435bfd6defa379cb4f2b8c07b0f191df0f66c3d9
  "2.12.12-1": 49b4fbfeebf1f62f6ceb69e72504045d8d1b4e7609e3c2477906f3004c7e2d82
  "2.12.10-1": 7f53ed9f1af25bf5290e774d4fbe7a8fc71bcad34ab943602d36e4d0a8d30d16
  "2.12.7-1": 928d02e61637128f53320a89088c9c2e597fe9d25548dfaf06238bf5a87420fd
  "2.11.4-1": db4e9a0277a64f9a31ea9b5eea22e63f10faaed36dded4587bbc8a0d8eceed10
  "2.10.3-1": 55de166eb7dcab9ecef2629cdb5fb0c5ebec4fae03589c469ebe5dcb5716b3c5
  "2.9.9-1": 01629a1bdadbadb2828e26023ba7685bbc07678468cb7df63cc96460f5337e08
  "2.9.8-1": f6e5d9c10e6e54ee21f9707d2df684083d0cccf87bd5a4dbc795803da2bc9f5a
  "2.9.6-1": c4b1f5a88f03c0ac8f1dcbe27723cd75cfe051754078d83629efaaed10ce8731
  "2.8.4-1": a5c1b4da6e1608ee63baa87f6df424bba7a8b1cedad597a25d5b4cf8d56d0865
  "2.8.3-1": 3ae89ddb2956fff081e406a94ff54ae5e52359f5d645ce977c7eba09b3b782e6
  "2.7.8-1": fa2bec307270f30fcf6280a85f24ea8801e0ce3b3027937c7325260a890b07e0
  "2.7.6-1": 60dd9b1743c2db6c05f60959edf98a4477f218115ef910d7ec2662f2fb5cf626
  "2.7.5-1": 26a8dec6fa0a776eb71205d618d58e26d372621719788a23b33db6fdce4426bf
  "2.7.3-1": dc7b8794373306e323363314c3327796e416f745e8003490fc1407a22dd7acd6
  "2.6.4-1": ed8c9dfd40e013003923ae006787b1a30d3cb363b47d2e4307eaa2624ebba2ba
  "2.5.7-1": 781a6bb2278566be4abbdf22b2fa19afc7306cff4b312c82bd782979b368014e
  "2.5.6-2": 8a30e0b4813a825592872fcbeeede22a659e2c399074dcce02960591dc81387d
  "2.5.6-1": 38a37d98be11f43232b988719226866b407f08b9666dcaf345796bd8f354ef54
  "2.4.8-1": e2260da448ebbebe437f74768a346d28c74eabdb92e372a3dc6652a626318924
  "2.4.6-1": ea4421061a7b9c454f2e088f68bfdbbcefab80ce81cafc70ee6c7742b1439591
  "2.4.2-1": e3dd04b22eb541394bd818e5f78ac23a09cc549690d5d55d6fccc1a36155385a
  "2.3.7-1": e6eff80d9d2db13c61f8452e1400ca2f098d2dfe42857cb23413ce081c5b9e9b
  "2.3.5-5": bac9950b4d3980c25baa8e3e4541d2dfb4d21edf32ad3b89022d04920357142f

variants:
  cuda: {default: true}
conflicts:
  "~cuda": NCCL has no back end but CUDA
  "@:2.27.5-1 %gcc@14:": NCCL compiles with GCC 14 from 2.27.6 on

memory_per_job: 2G
makefile:
  targets: [src.build]
  install_targets: [src.install]

when:
  "+cuda":
    makefile:
      args:
        - "CUDA_HOME=${^cuda.prefix}"
        - "CUDA_INC=${^cuda.includedir}"
        - "CUDA_LIB=${^cuda.libdir}"
        - "NVCC=${^cuda.nvcc}"
        - "NVCC_GENCODE=${cuda_gencode | join ' '}"
  "@2.27:":
    depends: ["cuda@12:13"]
    # The kernels that reduce FP8 through NVLink SHARP are compiled for Blackwell in every build.
    specific_kernels:
      lib/libnccl*: [100a, 100f]
  "@2.22:2.26": {depends: ["cuda@12"]}
  "@2.16:2.21": {depends: ["cuda@11:12"]}
  "@:2.15": {depends: ["cuda@:11"]}
  # A script has generated the kernels since 2.19.
  "@2.19:":
    build_depends: ["python@3:"]
    variants:
      only_funcs:
        values: [none, sendrecv, broadcast, allgather, reduce, reducescatter, allreduce]
        groups: [[none], [sendrecv, broadcast, allgather, reduce, reducescatter, allreduce]]
        default: [none]
        multi: true
        sticky: true
        help: Compile only these operations, for a quick trial; the others then fail at run time
    makefile:
      args: ["ONLY_FUNCS=(${only_funcs | join '|'})( .+)?"]

detect:
  library: 'libnccl\.so\.2(\.\d+\.\d+)?'
  needs:
    its header: {path: include/nccl.h}
  version:
    - {text: "${target}", match: '\.so\.(\d+\.\d+\.\d+)$'}
    - read: include/nccl.h
      match: 'NCCL_MAJOR (\d+)\s+#define NCCL_MINOR (\d+)\s+#define NCCL_PATCH (\d+)'
  variants:
    cuda: {text: always}
    cuda_arch: {device_code: "${file}"}

test_env: {NCCL_SOCKET_IFNAME: lo, NCCL_DEBUG: WARN}
tests:
  # With one rank nothing is sent, so this shows only that the library starts on the GPU.
  one-gpu:
    needs:
      nvidia_gpus: 1
      packages: [cuda]
      programs: [cc]
      files: &headers ["${prefix}/include/nccl.h", "${^cuda.includedir}/cuda_runtime_api.h"]
    sources: &sources [nccl_allreduce.c, buffer.h]
    steps:
      - &compile
        run: [cc, -DWITH_CUDA, nccl_allreduce.c, -o, allreduce, "${package_flags}", -lnccl, -lcudart]
      - run: [./allreduce, "1"]
  allreduce:
    needs: {nvidia_gpus: 2, packages: [cuda], programs: [cc], files: *headers}
    sources: *sources
    steps: [*compile, {run: [./allreduce, all]}]
