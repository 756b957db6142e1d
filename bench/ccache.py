"""What ccache saves when a CUDA package is built again under a new hash."""

import argparse
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TARGET = 0.2
# A flag for the linker changes the hash, the prefix and the stage, and nothing that is compiled.
NEW_HASH = "ldflags=-Wl,-O1"


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def bench(spec: str, work: Path, jobs: int, target: float | None) -> bool:
    env = os.environ | {"HPCPKG_HOME": str(work / "home"), "HPCPKG_OFFLINE": "1"}
    hpcpkg = [str(ROOT / "bin/hpcpkg"), "--config", str(work / "config.yaml")]

    def cpu_of(*words: str) -> float:
        before = cpu_of_children()
        done = subprocess.run([*hpcpkg, *words], env=env, capture_output=True, check=False)
        if done.returncode:
            sys.exit(done.stderr.decode(errors="replace"))
        return cpu_of_children() - before

    cpu_of("install", "--only", "dependencies", *spec.split())
    first = cpu_of("install", f"-j{jobs}", *spec.split())
    second = cpu_of("install", f"-j{jobs}", *spec.split(), NEW_HASH)
    met = target is None or second / first <= target
    verdict = f" (target {target:.0%}): {'met' if met else 'MISSED'}" if target else ""
    print(
        f"{spec} under a new hash: {second:.1f} s of CPU against {first:.1f} s,"
        f" {second / first:.0%}{verdict}",
        flush=True,
    )
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--mirror", type=Path, help="a mirror with NCCL's source, to measure NCCL too")
    add("--nccl", default="nccl", metavar="SPEC", help="the release that the mirror has")
    add("-j", "--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    if not shutil.which("nvcc") or not shutil.which("ccache"):
        print("ccache: skipped, since it needs nvcc and ccache")
        return 0
    with tempfile.TemporaryDirectory() as directory:
        work = Path(directory)
        mirrors = {"nccl": str(options.mirror.resolve())} if options.mirror else {}
        config = {"config": {"ccache": True}, "mirrors": mirrors}
        (work / "config.yaml").write_text(json.dumps(config))
        met = bench("refcoll +cuda cuda_arch=90", work, options.jobs, TARGET)
        if options.mirror:
            bench(f"{options.nccl} only_funcs=sendrecv cuda_arch=90", work, options.jobs, None)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
