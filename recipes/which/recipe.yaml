use: [autotools]
summary: Shows where the shell would find a program
homepage: https://savannah.gnu.org/projects/which
license: GPL-3.0-or-later
tags: [build-tools]
url: https://ftpmirror.gnu.org/which/which-${version}.tar.gz
versions:
  "2.23": a2c558226fc4d9e4ce331bd2fd3c3f17f955115d2c00e447618a4ef9978a2a73
  "2.21": f4a245b94124b377d8b49646bf421f9155d36aa7614b6ebf83705d3ffc76eaad

detect:
  program: which
  version:
    - {run: [--version], match: '^GNU which v(\d+\.\d+)'}
    # Debian's is a script, with the version of the package that it comes in.
    - run: [dpkg-query, "--admindir=${prefix}/../var/lib/dpkg", --show, debianutils]
      match: '\t(\d+\.\d+)'
