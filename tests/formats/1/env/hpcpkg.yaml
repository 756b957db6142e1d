hpcpkg:
  specs: [app +fast]
  view: true
