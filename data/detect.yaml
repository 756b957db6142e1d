# What hpcpkg looks for unasked: compilers, GPU toolkits and build tools. A library never belongs
# here, since linking to one that happens to be installed has to be the user's choice.
automatic: [gcc, llvm, cuda, hip, comgr, hsa-rocr-dev, rocm-core, rocm-smi-lib, gmake, cmake,
  autoconf, automake, libtool, m4, pkgconf, perl, python, which]
