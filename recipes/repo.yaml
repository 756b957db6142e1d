format: 1
# The mixins depend on these, so they are found even where this repository is not in use.
toolchain: [gcc, llvm, gmake, cmake, cuda, hip]
