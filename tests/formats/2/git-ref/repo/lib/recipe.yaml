git: file:///tmp/hpcpkg-formats/lib.git
source: none
versions: ["1.0"]
steps:
  install:
    - copy: [README, "${prefix}/README"]
