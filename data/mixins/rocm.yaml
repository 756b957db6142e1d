# AMD GPUs: the variants `rocm` and `amdgpu_target`, and HIP.
variants:
  rocm: {default: false, propagate: true, help: Build for AMD GPUs}
when:
  "+rocm":
    variants:
      amdgpu_target:
        multi: true
        propagate: true
        architectures: amd
        help: Target ids, such as gfx942,gfx90a:xnack+; or native, or all
    depends: [hip]
    vars:
      hip_offload: "${amdgpu_target | each '--offload-arch={}'}"
    env:
      HIP_PLATFORM: amd
      HIPCC: "${^hip.wrapper}"
      # Without it, hipcc probes the machine's GPUs when it links.
      HCC_AMDGPU_TARGET: "${amdgpu_target}"
    cmake:
      define:
        CMAKE_HIP_ARCHITECTURES: "${amdgpu_target}"
        AMDGPU_TARGETS: "${amdgpu_target}"
        GPU_TARGETS: "${amdgpu_target}"
    when:
      "^hip@:5.1":
        conflicts:
          "amdgpu_target=gfx940": gfx940 needs ROCm 5.2 or newer
      "^hip@:5.2":
        conflicts:
          "amdgpu_target=gfx1100": gfx1100 needs ROCm 5.3 or newer
          "amdgpu_target=gfx1101": gfx1101 needs ROCm 5.3 or newer
          "amdgpu_target=gfx1102": gfx1102 needs ROCm 5.3 or newer
          "amdgpu_target=gfx1103": gfx1103 needs ROCm 5.3 or newer
      "^hip@:5.6":
        conflicts:
          "amdgpu_target=gfx941": gfx941 needs ROCm 5.7 or newer
          "amdgpu_target=gfx942 or amdgpu_target=gfx942:xnack+ or amdgpu_target=gfx942:xnack-":
            gfx942 needs ROCm 5.7 or newer
