use: [autotools]
summary: Finds the compiler flags of libraries, as pkg-config does
homepage: https://github.com/pkgconf/pkgconf
license: ISC
tags: [build-tools]
url: https://distfiles.ariadne.space/pkgconf/pkgconf-${version}.tar.xz
versions:
  "2.5.1": cd05c9589b9f86ecf044c10a2269822bc9eb001eced2582cfffd658b0a50c243
  "2.3.0": 3a9080ac51d03615e7c1910a0a2a8df08424892b5f13b0628a204d3fcce0ea8b
  "2.2.0": b06ff63a83536aa8c2f6422fa80ad45e4833f590266feb14eaddfe1d4c853c69
  "1.9.5": 1ac1656debb27497563036f7bffc281490f83f9b8457c0d60bcfb638fb6b6171
  "1.8.0": ef9c7e61822b7cb8356e6e9e1dca58d9556f3200d78acab35e4347e9d4c2bbaf
update: {git: "https://github.com/pkgconf/pkgconf.git"}

provides: [pkgconfig]
dependent_env:
  ACLOCAL_PATH+: "${prefix}/share/aclocal"
steps:
  after_install:
    - link: [pkgconf, "${prefix}/bin/pkg-config"]

detect:
  program: pkgconf
  version: {run: [--version], match: '^\d+\.[0-9.]+$'}
