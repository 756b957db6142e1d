packages:
  cuda:
    buildable: false
    externals: [{spec: cuda@12.6.3 +nvml, prefix: /opt/nvidia/cuda/12.6}]
