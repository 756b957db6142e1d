# A part of AMD's ROCm that is built from source. Its version is that of the ROCm release.
use: [cmake]
tags: [rocm]
# CMake 4 refuses the oldest policies that early releases ask for.
env: {CMAKE_POLICY_VERSION_MINIMUM: "3.5"}
# Several download a dependency that they do not find. That has to fail instead.
cmake: {option: {FETCHCONTENT_FULLY_DISCONNECTED: true}}
