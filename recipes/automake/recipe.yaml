use: [autotools]
summary: Generates makefiles for Autoconf
homepage: https://www.gnu.org/software/automake
license: GPL-2.0-or-later
tags: [build-tools]
url: https://ftpmirror.gnu.org/automake/automake-${version}.tar.gz
versions:
  "1.18.1": 63e585246d0fc8772dffdee0724f2f988146d1a3f1c756a3dc5cfbefa3c01915
  "1.16.5": 07bd24ad08a64bc17250ce09ec56e921d6343903943e99ccf63bbf0705e34605
  "1.16.3": ce010788b51f64511a1e9bb2a1ec626037c6d0e7ede32c1c103611b9d3cba65f
  "1.16.2": b2f361094b410b4acbf4efba7337bdb786335ca09eb2518635a09fb7319ca5c1
  "1.16.1": 608a97523f97db32f1f5d5615c98ca69326ced2054c9f82e65bade7fc4c9dea8
# Test releases are numbered from 90.
update: {git: "https://git.savannah.gnu.org/git/automake.git", tags: 'v?(\d+\.\d+(?:\.\d)?)'}

build_depends: ["autoconf@2.65:", perl]
run_depends: ["autoconf@2.65:", perl]

detect:
  program: automake
  version: {run: [--version], match: '\(GNU automake\) ([0-9.]+)'}
