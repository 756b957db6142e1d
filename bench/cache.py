"""Pushing and installing a large package, against tar, zstd and sha256sum.

An argument gives its size in MB in place of 500.
"""

import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TARGET, MEMORY_TARGET_MB, ROUNDS, FILES = 1.3, 100, 3, 10

Argv = list[str | Path]


def make_package(work: Path, megabytes: int) -> None:
    """Files that compress to about a third, as GPU libraries do. Half of them get relocated."""
    rng = random.Random(1)
    words = [rng.randbytes(64) for _ in range(2000)]
    (work / "data").mkdir()
    for number in range(FILES):
        with (work / f"data/lib{number}.bin").open("wb") as file:
            for _ in range(megabytes * 10 // FILES):
                file.write(b"".join(rng.choices(words, k=1100)) + rng.randbytes(29600))
    script = (
        f'cp -r {work}/data "$1/lib"; '
        'for f in "$1"/lib/lib[0-4].bin; do printf "\\0%s/lib\\0" "$1" >> "$f"; done'
    )
    step = json.dumps(["sh", "-ec", script, "sh", "${prefix}"])
    recipe = work / "repo/large/recipe.yaml"
    recipe.parent.mkdir(parents=True)
    recipe.write_text(f'source: none\nversions: ["1"]\nsteps: {{install: [{{run: {step}}}]}}\n')


def hpcpkg(home: str, *words: str | Path) -> Argv:
    return ["env", f"HPCPKG_HOME={home}", ROOT / "bin/hpcpkg", "--repo", "repo", *words]


def measure(work: Path, argv: Argv) -> tuple[float, float]:
    """Seconds, and the peak megabytes of the largest process."""
    env = {"PATH": "/usr/bin:/bin", "HPCPKG_OFFLINE": "1"}
    start = time.perf_counter()
    done = subprocess.run(
        ["time", "-f", "%M", *argv], cwd=work, env=env, capture_output=True, text=True, check=False
    )
    seconds = time.perf_counter() - start
    if done.returncode:
        sys.exit(done.stderr)
    return seconds, int(done.stderr.split()[-1]) * 1024 / 1e6


def compare(work: Path, label: str, ours: Argv, theirs: str, outputs: list[str]) -> bool:
    """Alternates the two, so that a change in the machine's load hits both."""
    own: list[tuple[float, float]] = []
    other: list[float] = []
    for _ in range(ROUNDS):
        for output in outputs:
            shutil.rmtree(work / output, ignore_errors=True)
        os.sync()
        own.append(measure(work, ours))
        os.sync()
        other.append(measure(work, ["sh", "-ec", theirs])[0])
    seconds, baseline = statistics.median(sample[0] for sample in own), statistics.median(other)
    memory = max(sample[1] for sample in own)
    met = seconds / baseline <= TARGET and memory <= MEMORY_TARGET_MB
    print(
        f"{label}: {seconds:.2f} s against {baseline:.2f} s, {seconds / baseline:.2f} times"
        f" (target {TARGET}), in {memory:.0f} MB (target {MEMORY_TARGET_MB}):"
        f" {'met' if met else 'MISSED'}"
    )
    return met


def main() -> int:
    megabytes = int(sys.argv[1]) if len(sys.argv) > 1 else 500
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        builder, user = f"{work}/builder", f"{work}/another-user"
        make_package(work, megabytes)
        for home in (builder, user):
            Path(home).mkdir()
            config = f"config: {{detect: false}}\nmirrors: {{site: {work}/cache}}\n"
            Path(home, "config.yaml").write_text(config)
        measure(work, hpcpkg(builder, "install", "--no-cache", "large"))
        measure(work, hpcpkg(builder, "key", "create", "site"))
        export = ["sh", "-ec", '"$@" > site.pub', "sh"]
        measure(work, [*export, *hpcpkg(builder, "key", "export", "site")])
        measure(work, hpcpkg(user, "key", "trust", "site.pub"))
        pushed = compare(
            work,
            f"push {megabytes} MB",
            hpcpkg(builder, "buildcache", "push", "site", "large"),
            "mkdir hand; tar -C builder/store/large-* -cf - . | zstd -q -T0 > hand/a.zst;"
            " sha256sum hand/a.zst",
            ["cache", "hand"],
        )
        installed = compare(
            work,
            f"install {megabytes} MB from a cache",
            hpcpkg(user, "install", "--cache-only", "large"),
            "mkdir unpacked; sha256sum hand/a.zst; tar --zstd -C unpacked -xf hand/a.zst",
            ["another-user/store", "unpacked"],
        )
    return 0 if pushed and installed else 1


if __name__ == "__main__":
    sys.exit(main())
