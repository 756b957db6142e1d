source: none
versions: ["2.1"]
depends: [lib]
steps:
  install:
    - write: {file: "${prefix}/share/app.txt", text: "${^lib.prefix}"}
