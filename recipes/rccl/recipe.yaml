use: [rocm-part, rocm]
summary: AMD's library of collective operations across GPUs
homepage: https://github.com/ROCm/rccl
license: BSD-3-Clause
abi: "rccl-${version | upto 1}"
url: https://github.com/ROCm/rccl/archive/rocm-${version}.tar.gz
git: https://github.com/ROCm/rccl.git
versions:
  "7.2.3": 0cb83b3a0552d8b38b05c182753c68dd15432d99769da6aead889e30f14367d7
  "7.2.1": a373bcfe03cf2243a97536860a81940998c36a0b324d9e10830e3cd2c3f8b523
  "7.2.0": c884d730711e433b9df88af3cdf003eeeb3df6d98e93a09475f760a2aa017078
  "7.1.1": eaa60bcf62feb3198553f2bcf6dcbfdfcecd0fdfabda41f1dae7d3f15fadbd68
  "7.1.0": 50ba486bc8a466a68bff9d6c9d7b3ebf8de9426906720fa44023b5390602b3b8
  "7.0.2": 3e4363163f5de772707c8deea349a00744200733693c76a07ac842e55b6ad19e
  "7.0.0": b55ecb07e82b130c9ce4fe9c969c2192a18b462f0e87ac70386e01341af6a98f
  "6.4.3": {tag: rocm-6.4.3, commit: 2f7ac66cd64c68d4af8bb4562ce193778a7e470e}
  "6.4.2": {tag: rocm-6.4.2, commit: 2f7ac66cd64c68d4af8bb4562ce193778a7e470e}
  "6.4.1": {tag: rocm-6.4.1, commit: e72b592201d626f16a03a7ba22502130a2846036}
  "6.4.0": {tag: rocm-6.4.0, commit: 7b86f83d8468a577ed59d9b2a34a8d7639d36072}
  "6.3.3": {tag: rocm-6.3.3, commit: 9a0e6a114c8f7371fa3050b413a350d6945fb7db}
  "6.3.2": {tag: rocm-6.3.2, commit: 9a0e6a114c8f7371fa3050b413a350d6945fb7db}
  "6.3.1": {tag: rocm-6.3.1, commit: 4ab67f5a5946d851a963b281cd9aa7b86eee752a}
  "6.3.0": {tag: rocm-6.3.0, commit: eef7b2918cef592a18b6e59859558e6a3f0f0614}
  "6.2.4": 12a04743ed89a74b4a08aa046b6a549d385e15d6866042fd41eac8f085f50eea
  "6.2.1": 0f5e35c7afbb21c1d49ff201b7d1ddf163d853c27c75c3eaf7b449f4dc1e2188
  "6.2.0": a29c94ea3b9c1a0121d7b1450cb01a697f9f9132169632312b9b0bf744d3c0e3
  "6.1.2": 98af99c12d800f5439c7740d797162c35810a25e08e3b11b397d3300d3c0148e
  "6.1.1": 6368275059ba190d554535d5aeaa5c2510d944b56efd85c90a1701d0292a14c5
  "6.1.0": c6308f6883cbd63dceadbe4ee154cc6fa9e6bdccbd2f0fda295b564b0cf01e9a
  "6.0.2": 5c8495acba3d620b751e729d1157e7b4eea8f5e5692c50ce47c5204d3dfd443c
  "6.0.0": 0496d5a5f2e48c92cd390ab318df31a53cf7ec590988c2574c9f3d99c38b0fa7
  "5.7.1": fb4c1f0084196d1226ce8a726d0f012d3890b54508a06ca87bbda619be8b90b1
  "5.7.0": 4c2825a3e4323ef3c2f8855ef445c1a81cf1992fb37e3e8a07a50db354aa3954
  "5.4.3": a2524f602bd7b3b6afeb8ba9aff660216ee807fa836e46442d068b5ed5f51a4d
  "5.4.0": 213f4f3d75389be588673e43f563e5c0d6908798228b0b6a71f27138fd4ed0c7
  "5.3.3": 8995a2d010ad0748fc85ac06e8da7e8d110ba996db04d42b77526c9c059c05bb
  "5.3.0": 51da5099fa58c2be882319cebe9ceabe2062feebcc0c5849e8c109030882c10a
  "5.2.3": ecba09f4c95b4b2dae81b88231a972ac956d29909b5e712e21cf2a74bd251ff4
  "5.2.1": cfd17dc003f19900e44928d81111570d3720d4905321f2a18c909909c4bee822
  "5.2.0": 6ee3a04da0d16eb53f768a088633a7d8ecc4416a2d0c07f7ba8426ab7892b060
  "5.1.3": 56491257f27b48bf85f4b91434a2a6e49a448337c889db181b02c8a4a260a4bc
  "5.1.0": 02b0180857e615326f9cab775573436b9162899ad8e526830f54392b8a51b1f5
  "5.0.2": a2377ad2332b93d3443a8ee74f4dd9f965ae8cbbfad473f8f57ca17905389a39
  "5.0.0": 80eb70243f11b80e215458a67c278cd5a655f6e486289962b92ba3504e50af5c
  "4.5.2": 36de0d3f3ffad491758d89c208ef72c5be5e0db766053a9c766e9c5c6a33a487
  "4.5.0": f806f9f65c490abddc562cb4812e12701582bbb449e41cc4797d00e0dedf084e
  "4.3.1": c5db71423dc654e8d2c3111e142e65c89436bc636827d95d41a09a87f44fe246
  "4.3.0": b5231d8c5ab034a583feceebcef68d0cc0b05ec5a683f802fc7747c89f27d5f6
  "4.2.0": 2829fae40ebc1d8be201856d2193a941c87e9cf38dca0a2f4414e675c1742f20
  "4.1.0": 88ec9b43c31cb054fe6aa28bcc0f4b510213635268f951939d6980eee5bb3680
  "4.0.0": 0632a15b3d6b5981c05377cf4aeb51546f4c4901fd7c37fb0c98071851ad531a
  "3.10.0": d9dd0b0d8b9d056fc5e6c7b814520800190952acd30dac3a7c462c4cb6f42bb3
  "3.9.0": ff9d03154d668093309ff814a33788f2cc093b3c627e78e42ae246e6017408b0
  "3.8.0": 0b6676d06bdb1f65d511a95db9f842a3443def83d75759dfdf812b5e62d8c910
  "3.7.0": 8273878ff71aac2e7adf5cc8562d2933034c6c6b3652f88fbe3cd4f2691036e3
  "3.5.0": 290b57a66758dce47d0bfff3f5f8317df24764e858af67f60ddcdcadb9337253
deprecated: "@:4.1"
update: {git: "https://github.com/ROCm/rccl.git", tags: 'rocm-(\d+\.\d+\.\d+)'}

variants:
  rocm: {default: true}
  amdgpu_target: {default: auto, help: "Target ids, such as gfx942,gfx90a:xnack+; auto is RCCL's own list"}
  build_type: {values: [Release, Debug, RelWithDebInfo]}
conflicts:
  "~rocm": RCCL has no back end but ROCm

build_depends: ["cmake@3.5:", "rocm-cmake@${version}:"]
depends: ["hip@${point_releases}", "comgr@${point_releases}", "hsa-rocr-dev@${point_releases}"]
memory_per_job: 4G
env: {CXX: "${^hip.wrapper}", COMPILER_PATH: "${build}/linker"}
# The object that holds the linked device code would ask for an executable stack.
flags: {ldflags: ["-Wl,-z,noexecstack"]}
cmake:
  define:
    ROCM_PATH: "${^hip.prefix}"
    CMAKE_PROJECT_rccl_INCLUDE: "${build}/dependencies.cmake"
  # Given an answer, it does not look for the system's libbfd.
  option: {BUILD_TESTS: false, HAVE_BFD: false}

steps:
  # -parallel-jobs makes one compiler work on up to 16 targets at once, which the number of jobs and
  # memory_per_job do not count.
  after_patch:
    - replace:
        from: '(target_compile_options\(.*-parallel-jobs=)[^\s)]+'
        to: "$${1}1"
        files: [CMakeLists.txt]
        regex: true
    - replace:
        from: '(target_link_\w+\(.*-parallel-jobs=)[^\s)]+'
        to: "$${1}$$${HPCPKG_LINK_JOBS}"
        files: [CMakeLists.txt]
        regex: true
  before_configure:
    # Device code is linked as bitcode, which takes the lld of hipcc's own LLVM. Debian's hipcc
    # would use the system's default one, which may be older.
    - run:
        - sh
        - -c
        - mkdir -p "$2" && ln -sf "$("$1" -print-resource-dir | tail -n 1)/../../../bin/lld" "$2"
        - sh
        - "${^hip.hipcc}"
        - "${build}/linker"
    # RCCL expects numactl in the system and rocm-smi beside HIP.
    - write:
        file: "${build}/dependencies.cmake"
        text: |
          foreach(root IN LISTS NUMACTL_DIR ROCM_SMI_DIR)
            if(NOT root STREQUAL "/usr")
              include_directories($${root}/include $${root}/rocm_smi/include)
              link_directories($${root}/lib $${root}/rocm_smi/lib)
            endif()
          endforeach()
          # Linking for one target takes 16 GB, which is the memory of four jobs.
          math(EXPR HPCPKG_LINK_JOBS "${jobs} / 4")
          if(HPCPKG_LINK_JOBS EQUAL 0)
            set(HPCPKG_LINK_JOBS 1)
          endif()

when:
  "@:5.1":
    variants:
      amdgpu_target: {values: [gfx803, gfx900, gfx906, gfx908, gfx90a, gfx1030]}
  "@3.7:":
    depends: ["numactl@2:"]
    cmake: {define: {NUMACTL_DIR: "${^numactl.prefix}"}}
  "@4.5:":
    depends: ["rocm-smi-lib@${point_releases}"]
    cmake: {define: {ROCM_SMI_DIR: "${^rocm-smi-lib.prefix}"}}
  # These take hipcc for a compiler of their own, and pass it flags that it rejects.
  "^cmake@3.21.0:3.21.2":
    cmake: {option: {__skip_rocmclang: true}}
  # hipify-perl, which comes with ROCm, translates the sources.
  "@5.7:":
    build_depends: [perl]
    depends: ["rocm-core@${point_releases}"]
  "@6":
    steps:
      after_patch:
        - replace:
            from: "$${ROCM_PATH}/.info/version"
            to: "${^rocm-core.prefix}/.info/version"
            files: [CMakeLists.txt]
          optional: true
  # MSCCL++ is a submodule, and the other two would link ROCm's profilers.
  "@6.1:":
    cmake: {option: {ENABLE_MSCCLPP: false, ROCTX: false, RCCL_ROCPROFILER_REGISTER: false}}
  "@6.3:":
    build_depends: ["cmake@3.16:", "python@3:"]
  # Left to itself, it takes fmt from the system or clones it.
  "@7:":
    resources:
      fmt:
        url: https://github.com/fmtlib/fmt/archive/refs/tags/10.2.1.tar.gz
        sha256: 1250e4cc58bf06ee631567523f48848dc4596133e163f02615c97f78bab6c811
    cmake:
      define:
        ROCMCORE_PATH: "${^rocm-core.prefix}"
        EXPLICIT_ROCM_VERSION: "${version}"
        FETCHCONTENT_SOURCE_DIR_FMT: "${source}/fmt"
      option: {CMAKE_DISABLE_FIND_PACKAGE_fmt: true}

# librccl.so.1.0.50100 belongs to ROCm 5.1.0.
detect:
  library: 'librccl\.so\.\d+(\.\d+\.\d{5})?'
  places: [$ROCM_PATH, /opt/rocm, /opt/rocm-*]
  version:
    - {text: "${target}", match: '\.(\d)(?|0(\d)|(\d\d))(?|0(\d)|(\d\d))$'}
    # Debian's library does not have the ROCm release in its name.
    - run: [dpkg-query, "--admindir=${prefix}/../var/lib/dpkg", --show, librccl-dev]
      match: '\t(\d+\.\d+\.\d+)'
  variants:
    rocm: {text: always}
    amdgpu_target: {device_code: "${file}"}

test_env: {NCCL_SOCKET_IFNAME: lo, NCCL_DEBUG: WARN}
tests:
  # With one rank nothing is sent, so this shows only that the library starts on the GPU.
  one-gpu:
    needs:
      amd_gpus: 1
      packages: [hip]
      programs: [c++]
      files: &headers ["${^hip.prefix}/include/hip/hip_runtime_api.h"]
    sources: &sources [nccl_allreduce.c, buffer.h]
    steps:
      - &compile
        run: [c++, -x, c++, -DWITH_HIP, -D__HIP_PLATFORM_AMD__, nccl_allreduce.c, -o, allreduce,
          "${package_flags}", -lrccl, -lamdhip64]
      - run: [./allreduce, "1"]
  allreduce:
    needs: {amd_gpus: 2, packages: [hip], programs: [c++], files: *headers}
    sources: *sources
    steps: [*compile, {run: [./allreduce, all]}]
