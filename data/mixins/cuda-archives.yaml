# Installs resources that are NVIDIA's redistributable archives, laid over one another.
vars:
  archives: https://developer.download.nvidia.com/compute/cuda/redist
  system: linux-x86_64
conflicts:
  "not target=x86_64: or target=aarch64:": no archives are known for this CPU; declare an external
when:
  "target=aarch64:": {vars: {system: linux-sbsa}}
steps:
  install:
    - run: [sh, -c, 'for part in */; do cp -RP "$part". "$1" || exit; done', sh, "${prefix}"]
    - link: [lib, "${prefix}/lib64"]
