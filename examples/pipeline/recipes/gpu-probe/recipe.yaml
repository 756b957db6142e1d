use: [cuda]
summary: Says whether this machine's GPU runs a kernel
source: none
versions: ["1.0"]
conflicts:
  "~cuda": it is nothing but a CUDA kernel

steps:
  build:
    - write:
        file: probe.cu
        text: |
          #include <stdio.h>
          __global__ void nothing() {}
          int main() {
              nothing<<<1, 1>>>();
              printf("GPU: %s\n", cudaGetErrorString(cudaGetLastError()));
          }
  install:
    - run: [mkdir, "${prefix}/bin"]
    - run: ["${^cuda.nvcc}", "${cuda_gencode}", -o, "${prefix}/bin/gpu-probe", probe.cu]
