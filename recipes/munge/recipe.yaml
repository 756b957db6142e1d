summary: Credentials for the nodes of a cluster, from the site's own daemon
homepage: https://dun.github.io/munge
license: LGPL-3.0-or-later
buildable: false
versions: [0.5.18, 0.5.15, 0.5.14, 0.5.13]

detect:
  program: munge
  version: {run: [--version], match: '^munge-([0-9.]+)'}
  needs:
    its header: {path: include/munge.h}
