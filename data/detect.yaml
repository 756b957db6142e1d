# What hpcpkg looks for unasked: compilers, GPU toolkits and build tools. A library never belongs
# here, since linking to one that happens to be installed has to be the user's choice.
automatic: [gcc, llvm, nvhpc, intel-oneapi-compilers, llvm-amdgpu, cce, cuda, hip, comgr,
  hsa-rocr-dev, rocm-core, rocm-smi-lib, gmake, cmake, meson, ninja,
  autoconf, automake, libtool, m4, pkgconf, perl, python, which]

# The packages that come in the prefix of a declared external, each with the library that shows it.
# Where the external's own library cannot be seen, the required ones are taken to be there.
parts:
  hip:
    library: libamdhip64.so
    required: {comgr: libamd_comgr.so, hsa-rocr-dev: libhsa-runtime64.so}
    optional: {rocm-core: librocm-core.so, rocm-smi-lib: librocm_smi64.so}
