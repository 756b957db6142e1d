#!/usr/bin/env python3
"""Checks that includes go one way, and that each library's headers stay in one folder."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# A folder may include those on later rows.
LAYERS = [
    ["cli"],
    ["author", "ci", "report"],
    ["env"],
    ["install"],
    ["build"],
    ["cache"],
    ["concretize"],
    ["fetch", "store", "detect", "modules"],
    ["recipe", "config", "host"],
    ["binary"],
    ["spec"],
    ["doc"],
    ["base"],
    ["wrapper"],
]
ROW = {folder: row for row, folders in enumerate(LAYERS) for folder in folders}
LIBRARY = re.compile(r"(curl/|openssl/|nettle/|archive|yaml|pcre2|sqlite3|ccadical|zstd|zlib)")
INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)')


def includes(top: str) -> Iterator[tuple[Path, str, bool, str]]:
    """Each include below `top`: its file, its place, whether it is in quotes, and its header."""
    for path in sorted((ROOT / top).rglob("*")):
        if path.suffix in {".c", ".h", ".cu", ".cuh", ".cpp", ".hpp"}:
            for number, line in enumerate(path.read_text().splitlines(), 1):
                if found := INCLUDE.match(line):
                    yield path, f"{path.relative_to(ROOT)}:{number}", found[1] == '"', found[2]


def faults() -> Iterator[str]:
    owners: dict[str, str] = {}
    for path, place, is_own, header in includes("src"):
        folder, target = path.parent.name, header.partition("/")[0]
        if folder not in ROW:
            yield f"{place}: src/{folder} is not in LAYERS"
        elif is_own and target != folder and ROW.get(target, -1) <= ROW[folder]:
            yield f"{place}: {folder} may not include {header}"
        elif not is_own and LIBRARY.match(header):
            owner = owners.setdefault(header, folder)
            if owner != folder:
                yield f"{place}: <{header}> belongs to {owner}"
    for _, place, is_own, header in includes("kernels"):
        if is_own and "src" in Path(header).parts:
            yield f"{place}: kernels/ shares nothing with src/"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
