hpcpkg: {specs: [lib@git.v1=1.0], view: false}
