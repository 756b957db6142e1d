source: none
versions: ["1.0", "1.1"]
abi: "lib-${version | upto 1}"
steps:
  install:
    - write: {file: "${prefix}/share/lib.txt", text: "${version}"}
