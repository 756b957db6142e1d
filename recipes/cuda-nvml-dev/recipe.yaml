summary: The header and link-time stub of NVML, for a CUDA toolkit that lacks them
homepage: https://developer.nvidia.com/management-library-nvml
license: LicenseRef-NVIDIA-CUDA-EULA
versions: [13.0.87]

provides: [nvml]
vars:
  includedir: "${prefix}/include"
  stubs: "${prefix}/lib/stubs"
