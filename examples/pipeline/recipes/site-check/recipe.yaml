use: [cuda]
summary: The site's report on a node
source: none
versions: ["1.0"]
device_code: none
depends: [gpu-probe]

steps:
  install:
    - write:
        file: ${prefix}/bin/site-check
        text: |
          #!/bin/sh
          uname -n
          exec ${^gpu-probe.prefix}/bin/gpu-probe
    - run: [chmod, +x, "${prefix}/bin/site-check"]
