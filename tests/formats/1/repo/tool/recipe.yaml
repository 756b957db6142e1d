source: none
versions: ["3"]
steps:
  install:
    - write: {file: "${prefix}/share/tool.txt", text: tool}
