summary: The library of HPE's Slingshot adapters; it comes with the site's driver and its headers
homepage: https://github.com/HewlettPackard/shs-libcxi
license: LGPL-2.1-only OR BSD-2-Clause
buildable: false
versions: [13.1.0, 13.0.0, 12.0.2, 12.0.1, 12.0.0]
