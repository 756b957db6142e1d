source: none
versions: ["1.0"]
outputs: {dev: [include]}
steps:
  install:
    - write: {file: "${prefix}/share/lib.txt", text: "${prefix}"}
    - write: {file: "${prefix}/include/lib.h", text: "int lib(void);"}
