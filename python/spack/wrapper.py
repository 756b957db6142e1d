"""Between Spack's variables for its compiler wrapper, and those that hpcpkg's wrapper reads.

Packages read and change `SPACK_CC`, `SPACK_INCLUDE_DIRS` and the like, even within a phase. So
those are kept, and are translated whenever a program starts. See src/wrapper/protocol.h.
"""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, MutableMapping
from typing import Any

from spack.compilers import VARIABLES, compiler_path, compilers_of
from spack.phase_callbacks import run_after
from spack.util.editing import filter_file
from spack.util.search import find

KEEP_WERROR = "HPCPKG_KEEP_WERROR"
SYSTEM_INCLUDES = "HPCPKG_SYSTEM_INCLUDES"
DIRECTORIES = {
    "SPACK_INCLUDE_DIRS": "HPCPKG_INCLUDES",
    "SPACK_LINK_DIRS": "HPCPKG_LIBDIRS",
    "SPACK_RPATH_DIRS": "HPCPKG_RPATHS",
}
_COMPILERS = {
    "SPACK_CC": "HPCPKG_COMPILER_C",
    "SPACK_CXX": "HPCPKG_COMPILER_CXX",
    "SPACK_FC": "HPCPKG_COMPILER_FORTRAN",
}
_FLAGS = {
    "HPCPKG_FLAGS_C": ("ALWAYS_CPPFLAGS", "ALWAYS_CFLAGS", "CPPFLAGS", "CFLAGS"),
    "HPCPKG_FLAGS_CXX": ("ALWAYS_CPPFLAGS", "ALWAYS_CXXFLAGS", "CPPFLAGS", "CXXFLAGS"),
    "HPCPKG_FLAGS_FORTRAN": ("ALWAYS_FFLAGS", "CPPFLAGS", "FFLAGS"),
    "HPCPKG_FLAGS_CPP": ("ALWAYS_CPPFLAGS", "CPPFLAGS"),
    "HPCPKG_LINK_FLAGS": ("LDFLAGS",),
    "HPCPKG_LIBRARIES": ("LDLIBS",),
}
_FLAG_SEPARATOR = "\t"


class Translator:
    def __init__(self, inherited: Mapping[str, str]) -> None:
        self._inherited = {name: inherited.get(name, "") for name in _FLAGS}

    def __call__(self, env: MutableMapping[str, str]) -> None:
        for spack_name, name in (*DIRECTORIES.items(), *_COMPILERS.items()):
            if spack_name in env:
                env[name] = env[spack_name]
        for name, sources in _FLAGS.items():
            flags = [flag for source in sources for flag in env.get(f"SPACK_{source}", "").split()]
            if flags or self._inherited[name] or name in env:
                env[name] = _FLAG_SEPARATOR.join(filter(None, [self._inherited[name], *flags]))


def filter_compiler_wrappers(
    *files: str,
    after: str = "install",
    relative_root: str | None = None,
    ignore_absent: bool = True,
    backup: bool = False,
    recursive: bool = False,
) -> None:
    """After a phase, has installed scripts name the real compilers instead of the wrappers."""

    def unwrap(owner: Any) -> None:
        pkg = getattr(owner, "pkg", owner)
        paths = find(os.path.join(pkg.prefix, relative_root or ""), files, recursive=recursive)
        paths = [path for path in paths if os.path.isfile(path)]
        if not paths and not ignore_absent:
            raise FileNotFoundError(f"{pkg.name} installed none of {', '.join(files)}")
        real = {}
        for language, compiler in compilers_of(pkg.spec).items():
            for variable in VARIABLES[language]:
                real[getattr(pkg.module, f"spack_{variable.lower()}")] = compiler_path(
                    compiler, language
                )
        if real:
            longest_first = "|".join(map(re.escape, sorted(real, key=len, reverse=True)))
            filter_file(longest_first, lambda found: real[found[0]], *paths, backup=backup)
        filter_file(r"-Wl,--(en|dis)able-new-dtags", "", *paths)

    run_after(after)(unwrap)
