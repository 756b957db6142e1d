use: [autotools]
summary: The GNU macro processor
homepage: https://www.gnu.org/software/m4
license: GPL-3.0-or-later
tags: [build-tools]
url: https://ftpmirror.gnu.org/m4/m4-${version}.tar.gz
versions:
  "1.4.21": 38ae59f7a30bf9c108193cc5c25fbb06014f21e230c7ede2eff614f7b7c37ed8
  "1.4.20": 6ac4fc31ce440debe63987c2ebbf9d7b6634e67a7c3279257dc7361de8bdb3ef
  "1.4.19": 3be4a26d825ffdfda52a56fc43246456989a3630093cced3fbddf4771ee58a70
# Test releases are numbered from 90.
update: {git: "https://git.savannah.gnu.org/git/m4.git", tags: 'v(1\.4\.[1-8]?\d)'}

autotools:
  args: [--disable-nls, --without-libsigsegv-prefix]
when:
  # Its copy of gnulib does not compile as C23, which is the default from gcc 15 on.
  "@1.4.19": {flags: {cflags: [-std=gnu11]}}

detect:
  program: m4
  version: {run: [--version], match: '\(GNU M4\) ([0-9.]+)'}
