"""What the parts share: the driver, the recorded answers, and the way that a figure is reported."""

import functools
import gzip
import json
import resource
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]
ROOT = Path(__file__).resolve().parents[2]
# The code of packages runs without a network.
ISOLATED_PYTHON = ["unshare", "--map-current-user", "--net", sys.executable, "-I", "-B"]


class Skipped(Exception):
    """A part lacks its data, or something else that it needs."""


def recorded(path: Path) -> list[Json]:
    if not path.is_file():
        raise Skipped(f"there is no {path}")
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as lines:
        return [json.loads(line) for line in lines]


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@dataclass
class Run:
    checkout: Path
    data: Path
    builds: Path
    scratch: Path
    only: list[str]
    verbose: bool
    missed: bool = False

    def read(self, *names: str) -> tuple[dict[str, Json], float]:
        """The driver's records by name, and the CPU time that they took."""
        before = children_cpu()
        driver = [*ISOLATED_PYTHON, str(ROOT / "python/hpcpkg_spack")]
        argv = [*driver, "index", "--repo", str(self.checkout), *names]
        done = subprocess.run(argv, cwd=self.scratch, stdout=subprocess.PIPE, check=True)
        records = map(json.loads, done.stdout.splitlines())
        return {record["name"]: record for record in records}, children_cpu() - before

    @functools.cached_property
    def index(self) -> tuple[dict[str, Json], float]:
        return self.read()

    def note(self, text: str) -> None:
        if self.verbose:
            print(f"  {text}")

    def report(self, what: str, figure: str, target: str, met: bool) -> None:
        print(f"{what}: {figure} (target: {target}){'' if met else '  MISSED'}", flush=True)
        self.missed |= not met

    def report_share(self, what: str, good: int, total: int, least: float) -> None:
        figure = f"{good} of {total}, {good / total:.2%}"
        self.report(what, figure, f"{least:.1%}", good >= least * total)
