use: [autotools]
summary: The deflate compression library
homepage: https://zlib.net
license: Zlib
abi: zlib
url: https://zlib.net/fossils/zlib-${version}.tar.gz
versions:
  "1.3.2": bb329a0a2cd0274d05519d61c667c062e06990d72e125ee2dfa8de64f0119d16
  "1.3.1": 9a93b2b7dfdac77ceba5a558a580e74667dd6fede4585b91eefb60f03b72df23
  "1.3": ff0ba4c292013dbc27530b3a81e1f9a813cd39de01ca5e0f8bf355702efa593e
  "1.2.13": b3a24de97a8fdbc835b9833169501030b8977031bcb54b3b3ac13740f846ab30
update: {git: "https://github.com/madler/zlib.git"}

provides: [zlib-api]
variants:
  shared: {default: true, help: Build the shared library as well as the static one}
  pic: {default: true, help: Make the static library position-independent}
when:
  "~shared": {autotools: {args: [--static]}}
  "+pic": {flags: {cflags: [-fPIC]}}

detect:
  library: 'libz\.so\.\d+'
  needs:
    its headers: {path: include/zlib.h}
  version: {read: include/zlib.h, match: 'define ZLIB_VERSION "([0-9.]*[0-9])'}
