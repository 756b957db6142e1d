"""Splicing a large package, against cp -a and sha256sum.

An argument gives its size in MB in place of 500.
"""

import json
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from cache import FILES, ROUNDS, hpcpkg, measure

TARGET = 1.5


def write_recipe(work: Path, name: str, script: str, more: str) -> None:
    step = json.dumps(["sh", "-ec", script, "sh", "${prefix}"])
    recipe = work / "repo" / name / "recipe.yaml"
    recipe.parent.mkdir(parents=True)
    head = 'source: none\nversions: ["1", "2"]\nbuild_depends: [c]\n'
    recipe.write_text(f"{head}steps: {{install: [{{run: {step}}}]}}\n{more}\n")


def make_packages(work: Path, megabytes: int) -> None:
    """Each file is a library that links the replaced one, so all are relocated and hashed anew."""
    (work / "payload").write_bytes(os.urandom(megabytes * 10**6 // FILES))
    calls = range(2000)
    (work / "comm.c").write_text("".join(f"void comm_{n}(void) {{}}\n" for n in calls))
    (work / "large.c").write_text(
        f'__asm__(".pushsection .rodata; .incbin \\"{work}/payload\\"; .popsection");\n'
        + "".join(f"void comm_{n}(void); void large_{n}(void) {{ comm_{n}(); }}\n" for n in calls)
    )
    write_recipe(
        work, "comm", f'mkdir "$1/lib"; $CC -shared -fPIC {work}/comm.c -o "$1/lib/libcomm.so"', ""
    )
    script = (
        f'mkdir "$1/lib"; $CC -shared -fPIC {work}/large.c -lcomm -o large.so; '
        f'for n in $(seq {FILES}); do cp large.so "$1/lib/liblarge$n.so"; done'
    )
    write_recipe(work, "large", script, "depends: [comm]")


def main() -> int:
    megabytes = int(sys.argv[1]) if len(sys.argv) > 1 else 500
    own: list[float] = []
    other: list[float] = []
    with tempfile.TemporaryDirectory() as name:
        work, home = Path(name), f"{name}/home"
        make_packages(work, megabytes)
        # The sources are in the temporary directory, which a sandbox hides.
        Path(home).mkdir()
        Path(home, "config.yaml").write_text(f"config: {{sandbox: {{writable: [{work}]}}}}\n")
        measure(work, hpcpkg(home, "--repo", "builtin", "install", "large", "^comm@1", "comm@2"))
        by_hand = "cp -a home/store/large-* copy; find copy -type f -exec sha256sum {} + >/dev/null"
        for _ in range(ROUNDS):
            os.sync()
            other.append(measure(work, ["sh", "-ec", by_hand])[0])
            shutil.rmtree(work / "copy")
            os.sync()
            own.append(measure(work, hpcpkg(home, "splice", "large", "comm@2"))[0])
            measure(work, hpcpkg(home, "uninstall", "-y", "large", "^comm@2"))
    seconds, baseline = statistics.median(own), statistics.median(other)
    met = seconds / baseline <= TARGET
    print(
        f"splice {megabytes} MB: {seconds:.2f} s against {baseline:.2f} s,"
        f" {seconds / baseline:.2f} times (target {TARGET}): {'met' if met else 'MISSED'}"
    )
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
