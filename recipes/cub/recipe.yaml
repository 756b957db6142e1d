summary: Parallel primitives for CUDA, which toolkits have included since CUDA 11
homepage: https://github.com/NVIDIA/cub
license: BSD-3-Clause
url: https://github.com/NVIDIA/cub/archive/${version}.zip
versions:
  "2.1.0": 8ec47307f5e99379ac1cf6722cd5a24fc15b84b0f5361bebd453645a5e4bb34d
  "1.16.0": a9e327d46c82025d17ed3ab5a10da006bcdaef5dcbd294b332ef0a572f58445b
  "1.15.0": dcb75744650deb42e9123509482e0f84944c1dbd60d5cd909a416d953d3a6903
  "1.14.0": d83ac193b6acdb9281ca130fbe9590728c018c98f38916f903181b6f9410a829
  "1.13.1": e17f8edee401527be626a7bd21ad85aaf903e12de3445f23d617d465d5171f61
# Later releases need the libcu++ of CUDA 11.
preferred: "@1.16.0"

steps:
  install:
    - copy: [cub, "${prefix}/include/"]
