use: [cuda-archives]
summary: The header and link-time stub of NVML, for a CUDA toolkit that lacks them
homepage: https://developer.nvidia.com/management-library-nvml
license: LicenseRef-NVIDIA-CUDA-EULA
source: none
versions: [13.0.87, 12.9.79, 12.8.90, 12.6.77, 11.8.86]

provides: [nvml]
vars:
  includedir: "${prefix}/include"
  stubs: "${prefix}/lib/stubs"
  # Where conda has the header.
  other_includedirs: "${prefix}/targets/${system | sub 'linux-(.*)' '$1-linux'}/include"
  # It has no library to load, and the prefix of an external may hold much else.
  libdir: []
dependent_env:
  CMAKE_LIBRARY_PATH+: "${stubs}"

# Only conda records the version of this part. A toolkit that has NVML provides it by itself.
detect:
  library: stubs
  needs:
    conda's record of it: &record
      path: conda-meta/cuda-nvml-dev-*.json
      match: '/cuda-nvml-dev-([0-9.]+)-[^/]*$'
  version: *record
  attributes:
    includedir: {path: [include/nvml.h, targets/*/include/nvml.h], match: '(.*)/'}
    stubs:
      path: [lib/stubs/libnvidia-ml.so, targets/*/lib/stubs/libnvidia-ml.so]
      match: '(.*)/'

# The checksums are those of NVIDIA's redistrib_VERSION.json.
when:
  # It should not declare what the drivers of the toolkit's time lack.
  "@13": {run_depends: ["cuda@13:"]}
  "@12.9": {run_depends: ["cuda@12.9:"]}
  "@12.8": {run_depends: ["cuda@12.8:"]}
  "@12.6": {run_depends: ["cuda@12.6:"]}
  "@13.0.87 target=x86_64:":
    resources:
      cuda_nvml_dev:
        url: "${archives}/cuda_nvml_dev/${system}/cuda_nvml_dev-${system}-13.0.87-archive.tar.xz"
        sha256: 92d441fa7ae41bba92e06c928cacdb32f4703763512f68d10c9c230f09ffe6d8
  "@13.0.87 target=aarch64:":
    resources:
      cuda_nvml_dev:
        url: "${archives}/cuda_nvml_dev/${system}/cuda_nvml_dev-${system}-13.0.87-archive.tar.xz"
        sha256: 71740823e837c2a1a6e314f0fe801f8fa6aef1055220e9a504f6f4c67e21d72b
  "@12.9.79 target=x86_64:":
    resources:
      cuda_nvml_dev:
        url: "${archives}/cuda_nvml_dev/${system}/cuda_nvml_dev-${system}-12.9.79-archive.tar.xz"
        sha256: 1ad0866dbfff6a9e2661f5348e4ca4c2a4e40882b90014ab127f2734856ecccb
  "@12.9.79 target=aarch64:":
    resources:
      cuda_nvml_dev:
        url: "${archives}/cuda_nvml_dev/${system}/cuda_nvml_dev-${system}-12.9.79-archive.tar.xz"
        sha256: e97e668ead7ebc1fb7e93ffe303019660d0119c4e4d0e8ef26ce012bbbea9b34
  "@12.8.90 target=x86_64:":
    resources:
      cuda_nvml_dev:
        url: "${archives}/cuda_nvml_dev/${system}/cuda_nvml_dev-${system}-12.8.90-archive.tar.xz"
        sha256: d68109dcbf59691909c05b01213e5c3d19b4b27f7e7c18e42c6adc0a7f4f6f31
  "@12.8.90 target=aarch64:":
    resources:
      cuda_nvml_dev:
        url: "${archives}/cuda_nvml_dev/${system}/cuda_nvml_dev-${system}-12.8.90-archive.tar.xz"
        sha256: 375839df1c69c3eadfabd0b426dd317993b355a272c3371f52b7a265f9bfbb17
  "@12.6.77 target=x86_64:":
    resources:
      cuda_nvml_dev:
        url: "${archives}/cuda_nvml_dev/${system}/cuda_nvml_dev-${system}-12.6.77-archive.tar.xz"
        sha256: bf297acf16ddc9340859180c5395689fcd890c1e3295915851de3977f306d601
  "@12.6.77 target=aarch64:":
    resources:
      cuda_nvml_dev:
        url: "${archives}/cuda_nvml_dev/${system}/cuda_nvml_dev-${system}-12.6.77-archive.tar.xz"
        sha256: 3083c53ca6fcde4f5a41eebee647fe6b49a408431e1bd53ab5b0a38e4fd2268e
  "@11.8.86 target=x86_64:":
    resources:
      cuda_nvml_dev:
        url: "${archives}/cuda_nvml_dev/${system}/cuda_nvml_dev-${system}-11.8.86-archive.tar.xz"
        sha256: 2a03b591f7e6714811f34f807a76be1dea7d68788c898ab4a21ec2ccecf2e368
  "@11.8.86 target=aarch64:":
    resources:
      cuda_nvml_dev:
        url: "${archives}/cuda_nvml_dev/${system}/cuda_nvml_dev-${system}-11.8.86-archive.tar.xz"
        sha256: 4b759ba07830b6394cf6d28c0e0e1a3e8bf88adfd5df575812dc1e1f9308f6d5
