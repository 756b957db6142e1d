packages:
  hip:
    externals: [{spec: hip@7.1.1, prefix: /opt/rocm-7.1.1}]
  comgr:
    externals: [{spec: comgr@7.1.1, prefix: /opt/rocm-7.1.1}]
  hsa-rocr-dev:
    externals: [{spec: hsa-rocr-dev@7.1.1, prefix: /opt/rocm-7.1.1}]
  rccl:
    buildable: false
    externals: [{spec: rccl@7.1.1 +rocm, prefix: /opt/rocm-7.1.1}]
