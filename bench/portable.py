"""The portable build against the native one: CPU time to start and to solve, and its size."""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from common import cpu_seconds

ROOT = Path(__file__).resolve().parent.parent
ROUNDS = 200
MOST = 1.2
MOST_MEGABYTES = 25
COMMANDS = {
    "start": ["arch", "--target"],
    "solve openmpi": ["spec", "openmpi"],
    "solve ucc": ["spec", "ucc", "+cuda", "+nccl", "cuda_arch=90"],
}


def main() -> int:
    subprocess.run(["make", "-s", "-C", ROOT, "portable", "ARCHS=x86_64"], check=True)
    tarball = max(ROOT.glob("build/hpcpkg-*-linux-x86_64.tar.gz"), key=os.path.getmtime)
    megabytes = tarball.stat().st_size / 1e6
    print(f"tarball: {megabytes:.1f} MB (at most {MOST_MEGABYTES})")
    is_missed = megabytes > MOST_MEGABYTES
    with tempfile.TemporaryDirectory() as work:
        subprocess.run(["tar", "-xf", tarball, "-C", work, "--strip-components=1"], check=True)
        # Each has its own home, since the cached index and tools belong to one program.
        programs = [
            (f"{top}/bin/hpcpkg", os.environ | {"HPCPKG_HOME": home, "HPCPKG_OFFLINE": "1"})
            for top, home in ((ROOT, f"{work}/native"), (work, f"{work}/portable"))
        ]
        for name, words in COMMANDS.items():
            rounds = [
                [cpu_seconds([program, *words], env) for program, env in programs]
                for _ in range(ROUNDS)
            ]
            native, portable = (statistics.median(each[i] for each in rounds) for i in (0, 1))
            ratio = portable / native
            print(f"{name}: {portable * 1e3:.2f} ms, {ratio:.2f} times native (at most {MOST})")
            is_missed |= ratio > MOST
    return int(is_missed)


if __name__ == "__main__":
    sys.exit(main())
