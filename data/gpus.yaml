# GPU processors that some toolkit has supported, oldest first, each with the features that a
# target id may set. A processor that is missing here is still legal in a spec.
cuda:
  - processors: [35, 37, 50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 88, 89, 90, 100, 101, 103,
      110, 120, 121]
amd:
  - processors: [gfx803]
  - {processors: [gfx900, gfx902], features: [xnack]}
  - {processors: [gfx906, gfx908], features: [sramecc, xnack]}
  - {processors: [gfx909], features: [xnack]}
  - {processors: [gfx90a], features: [sramecc, xnack]}
  - {processors: [gfx90c], features: [xnack]}
  - {processors: [gfx940, gfx941, gfx942, gfx950], features: [sramecc, xnack]}
  - {processors: [gfx1010, gfx1011, gfx1012, gfx1013], features: [xnack]}
  - processors: [gfx1030, gfx1031, gfx1032, gfx1033, gfx1034, gfx1035, gfx1036]
  - processors: [gfx1100, gfx1101, gfx1102, gfx1103, gfx1150, gfx1151, gfx1200, gfx1201]

# The oldest NVIDIA driver that runs programs of each major version of CUDA.
cuda_drivers: {11: 450, 12: 525, 13: 580}
