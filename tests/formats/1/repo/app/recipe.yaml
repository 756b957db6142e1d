source: none
versions: ["2.1"]
variants:
  fast: {default: false}
depends: [lib]
build_depends: [tool]
steps:
  install:
    - write: {file: "${prefix}/share/app.txt", text: "${^lib.prefix}"}
    - link: [app.txt, "${prefix}/share/link"]
    - run: [sh, -c, 'printf "\0%s\0" "$0" > "$0/app.bin"', "${prefix}"]
