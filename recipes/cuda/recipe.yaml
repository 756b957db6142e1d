summary: NVIDIA's CUDA toolkit
homepage: https://developer.nvidia.com/cuda-toolkit
license: LicenseRef-NVIDIA-CUDA-EULA
buildable: false
versions: [13.1.1, 13.0.2, 12.9.1, 12.8.1, 12.6.3, 12.5.1, 12.4.1, 12.3.2, 12.2.2, 12.1.1, 12.0.1,
  11.8.0, 11.7.1, 11.6.2, 11.5.2, 11.4.4, 11.3.1, 11.2.2, 11.1.1, 11.0.3, 10.2.89]

variants:
  allow-unsupported-compilers:
    default: false
    sticky: true
    help: Let nvcc use a host compiler that is newer than it supports
  nvml: {default: true, help: Has the header and the stub of NVML}
when:
  "+nvml": {provides: [nvml]}

vars:
  nvcc: "${prefix}/bin/nvcc"
  includedir: "${prefix}/include"
  libdir: "${prefix}/lib64"
  stubs: "${prefix}/lib64/stubs"

detect:
  program: nvcc
  places: [$CUDA_HOME, $CUDA_PATH, /usr/local/cuda, /usr/local/cuda-*, /opt/cuda,
    /opt/nvidia/hpc_sdk/*/*/cuda/*]
  # The nvcc on the PATH may be a shim, but a dry run shows where the real one is. Debian keeps
  # that in a folder of its own, and the rest of the toolkit in /usr.
  prefix:
    run: [--dryrun, -x, cu, -E, /dev/null]
    match: '^#\$ _HERE_=(.*?)(?:/lib/nvidia-cuda-toolkit)?/bin$'
  version: {run: [--version], match: 'Cuda compilation tools, release [0-9.]+, V([0-9.]+)'}
  needs:
    the runtime's headers: &headers
      path: [include/cuda_runtime.h, targets/*/include/cuda_runtime.h]
      match: '(.*)/'
  attributes:
    nvcc: {path: [bin/nvcc, "${file}"]}
    includedir: *headers
    libdir:
      path: [lib64/libcudart*, targets/*/lib/libcudart*, lib/libcudart*, lib/*-linux-gnu/libcudart*]
      match: '(.*)/'
    stubs:
      path: [lib64/stubs/libcuda.so, targets/*/lib/stubs/libcuda.so, lib/stubs/libcuda.so,
        lib/*-linux-gnu/stubs/libcuda.so]
      match: '(.*)/'
    architectures: {run: [--list-gpu-code], match: '^sm_(\d+)$', every: true}
  variants:
    nvml: {path: [include/nvml.h, targets/*/include/nvml.h]}
