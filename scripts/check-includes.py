#!/usr/bin/env python3
"""Checks that includes go one way, and that each library is bound in one place."""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent

# A directory may include those on later rows. A subdirectory that is not listed counts as its
# parent.
LAYERS = [
    ["cli"],
    ["author", "check", "ci", "report"],
    ["modules/tree"],
    ["env"],
    ["install/slurm"],
    ["install", "publish"],
    ["resolve"],
    ["workspace"],
    ["build"],
    ["cache"],
    ["concretize"],
    ["concretize/explain"],
    ["concretize/search"],
    ["concretize/encode"],
    ["concretize/input"],
    ["concretize/sat"],
    ["fetch", "store", "detect", "modules"],
    ["recipe", "config", "linkage"],
    ["host"],
    ["binary"],
    ["spec"],
    ["doc", "compress"],
    ["base"],
    ["preload"],
    ["wrapper"],
]
# Within these, no two modules may include each other, however indirectly.
ACYCLIC = {"workspace", "resolve", "publish", "recipe", "concretize", "linkage"}
ROW = {directory: row for row, directories in enumerate(LAYERS) for directory in directories}
# The header of a library that is linked belongs to one directory.
LINKED = re.compile(r"openssl/sha|yaml|pcre2|sqlite3|ccadical")
# That of a library that is loaded at run time belongs to the one file that binds its functions.
LOADED = re.compile(r"curl/|openssl/|archive|zstd|zlib")
SONAME = re.compile(r'dynlib_load(?:_system)?\(\s*"([^"]+)"')
INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)')


class Include(NamedTuple):
    file: Path  # relative to the directory that was searched
    place: str
    is_quoted: bool
    header: str


def includes(top: str) -> Iterator[Include]:
    for path in sorted((ROOT / top).rglob("*")):
        if path.suffix in {".c", ".h", ".cu", ".cuh", ".cpp", ".hpp"}:
            for number, line in enumerate(path.read_text().splitlines(), 1):
                if found := INCLUDE.match(line):
                    place = f"{path.relative_to(ROOT)}:{number}"
                    yield Include(path.relative_to(ROOT / top), place, found[1] == '"', found[2])


def layer_of(file: Path) -> str | None:
    return next((str(parent) for parent in file.parents if str(parent) in ROW), None)


def layer_faults(sources: list[Include]) -> Iterator[str]:
    for file, place, is_quoted, header in sources:
        layer, target = layer_of(file), layer_of(Path(header))
        if layer is None:
            yield f"{place}: src/{file.parent} is not in LAYERS"
        elif is_quoted and target != layer and ROW.get(target or "", -1) <= ROW[layer]:
            yield f"{place}: {layer} may not include {header}"


def bindings(sources: list[Include]) -> Iterator[tuple[str, str, str]]:
    """Each use of a library: its place, what it uses, and the directory or file that uses it."""
    for file, place, is_quoted, header in sources:
        if not is_quoted and LINKED.match(header):
            yield place, f"<{header}>", str(layer_of(file))
        elif not is_quoted and (library := LOADED.match(header)):
            yield place, library[0].rstrip("/"), str(file)
    for path in sorted((ROOT / "src").rglob("*.c")):
        for soname in SONAME.findall(path.read_text()):
            yield str(path.relative_to(ROOT)), soname, str(path.relative_to(ROOT / "src"))


def binding_faults(sources: list[Include]) -> Iterator[str]:
    owners: dict[str, str] = {}
    for place, library, user in bindings(sources):
        if owners.setdefault(library, user) != user:
            yield f"{place}: {library} is also bound in src/{owners[library]}"


def cycle_faults(sources: list[Include]) -> Iterator[str]:
    """A module is a .c file with the header of the same name."""
    modules: graphlib.TopologicalSorter[str] = graphlib.TopologicalSorter()
    for file, _, is_quoted, header in sources:
        module, used = str(file.with_suffix("")), header.removesuffix(".h")
        if is_quoted and used != module:
            modules.add(module, used)
    try:
        modules.prepare()
    except graphlib.CycleError as cycle:
        yield "include cycle: " + " -> ".join(reversed(cycle.args[1]))


def faults() -> Iterator[str]:
    sources = list(includes("src"))
    yield from layer_faults(sources)
    yield from binding_faults(sources)
    yield from cycle_faults([each for each in sources if each.file.parts[0] in ACYCLIC])
    for _, place, is_quoted, header in includes("kernels"):
        if is_quoted and "src" in Path(header).parts:
            yield f"{place}: kernels/ shares nothing with src/"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
