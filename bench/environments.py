#!/usr/bin/env python3
"""Whole environments: the 152 roots of E4S, against Spack's recorded time and count of nodes.

Times are those of whole `concretize` processes, with a warm index and an empty store. The data is
in ../shared/universe.
"""

import argparse
import json
import re
import sys
import tempfile
from pathlib import Path

from common import Json
from universe import DATA, NO_SOLUTION, ROOT, Bench, Run, timed

SPACK_CPU_SECONDS, LEAST_SPEEDUP = 378, 100
MOST_NODES = 810
MOST_MEGABYTES, MOST_MEGABYTES_APART = 400, 150
APART_RATIO = 0.5
FEW, MANY, MOST_GROWTH = 15, 150, 12
# The first shares every package with the lockfile, the others bring some of their own.
ADDED, ADDING_RATIO = ("osu-micro-benchmarks", "py-xarray", "cdo", "gdal"), 3


class Environment:
    def __init__(self, bench: Bench, roots: list[str], unify: str | bool) -> None:
        self.bench, self.unify = bench, unify
        self.directory = Path(tempfile.mkdtemp(dir=bench.work))
        self.lock = self.directory / "hpcpkg.lock"
        self.argv = [*bench.program, "-e", str(self.directory), "concretize"]
        self.set_roots(roots)

    def set_roots(self, roots: list[str]) -> None:
        manifest = {"specs": roots, "unify": self.unify, "view": False}
        (self.directory / "hpcpkg.yaml").write_text(json.dumps(manifest))

    def concretize(self, locked: bytes = b"", status: int = 0) -> Run:
        """Starts from the given lockfile, or from none."""
        self.lock.unlink(missing_ok=True)
        if locked:
            self.lock.write_bytes(locked)
        run = timed(self.argv, self.bench.env)
        if run.status != status:
            sys.exit(f"{' '.join(self.argv)} failed:\n{run.errors}")
        return run

    def median_run(self, status: int = 0) -> Run:
        runs = [self.concretize(status=status) for _ in range(self.bench.options.repeats)]
        return self.bench.median(runs)

    def megabytes(self) -> float:
        self.lock.unlink(missing_ok=True)
        run = timed(["time", "-f", "%M", *self.argv], self.bench.env)
        return int(run.errors.split()[-1]) * 1024 / 1e6

    def check(self) -> int:
        """Has the checker judge each root's graph, and returns the number of nodes."""
        lock = json.loads(self.lock.read_text())
        nodes = {node["hash"]: node for node in lock["nodes"]}
        wrong = 0
        for spec, root in lock["specs"].items():
            faults = self.bench.checker.module.faults(spec, graph_below(nodes, root))
            wrong += bool(faults)
            for fault in faults[:3]:
                print(f"       {spec}: {fault}")
        count = len(lock["specs"])
        self.bench.target(not wrong, f"  {count - wrong} of {count} graphs are valid")
        return len(nodes)


def graph_below(nodes: dict[str, Json], root: str) -> list[Json]:
    order, seen = [root], {root}
    for each in order:
        new = [edge["hash"] for edge in nodes[each]["dependencies"] if edge["hash"] not in seen]
        order += new
        seen.update(new)
    return [nodes[each] for each in order]


def within_spacks_time(bench: Bench, what: str, run: Run) -> None:
    speedup = SPACK_CPU_SECONDS / run.cpu_seconds
    bench.target(
        speedup >= LEAST_SPEEDUP,
        f"{what}: {run.cpu_seconds:.2f} s of CPU, {speedup:.0f} times faster than Spack "
        f"(at least {LEAST_SPEEDUP})",
    )


def within_memory(env: Environment, most: int) -> None:
    megabytes = env.megabytes()
    env.bench.target(megabytes <= most, f"  {megabytes:.0f} MB (at most {most})")


def bench_adding(env: Environment, locked: bytes, root: str) -> None:
    bench = env.bench
    # These commands are so short that a few slow syncs to disk would move a median of nine.
    adding, alone = bench.median_times(
        lambda: [env.concretize(locked)], lambda: [bench.solve(root)], factor=5
    )
    bench.target(
        adding <= ADDING_RATIO * alone,
        f"  adding {root}: {adding * 1e3:.0f} ms, {adding / alone:.2f} times its solve alone "
        f"(at most {ADDING_RATIO})",
    )


def bench_when_possible(bench: Bench, roots: list[str]) -> None:
    env = Environment(bench, roots, "when_possible")
    within_spacks_time(bench, "when_possible", env.median_run())
    within_memory(env, MOST_MEGABYTES)
    count = env.check()
    bench.target(count <= MOST_NODES, f"  {count} nodes (at most {MOST_NODES})")
    locked = env.lock.read_bytes()
    for root in ADDED:
        env.set_roots([*roots, root])
        bench_adding(env, locked, root)


def bench_apart(bench: Bench, roots: list[str]) -> None:
    env = Environment(bench, roots, False)
    together, separately = bench.median_times(
        lambda: [env.concretize()],
        lambda: [timed([*bench.program, "spec", root], bench.env) for root in roots],
    )
    bench.target(
        together <= APART_RATIO * separately,
        f"unify: false: {together:.2f} s, {together / separately:.2f} times that of separate "
        f"commands (at most {APART_RATIO})",
    )
    within_memory(env, MOST_MEGABYTES_APART)
    env.check()


def bench_refusal(bench: Bench, roots: list[str]) -> None:
    run = Environment(bench, roots, True).median_run(status=NO_SOLUTION)
    within_spacks_time(bench, "unify: true is refused", run)
    clashing = re.findall(r"(?m)^ +(\S+?)(?:[ @+~].*)? clashes with ", run.errors)
    rest = [root for root in roots if re.split("[ @+~]", root)[0] not in clashing]
    env = Environment(bench, rest, True)
    bench.target(
        timed(env.argv, bench.env).status == 0,
        f"  it lists {len(clashing)} roots, and the other {len(rest)} solve together",
    )


def bench_growth(bench: Bench, roots: list[str]) -> None:
    small, large = (Environment(bench, roots[:count], "when_possible") for count in (FEW, MANY))
    times = bench.median_times(lambda: [small.concretize()], lambda: [large.concretize()])
    sizes = [small.megabytes(), large.megabytes()]
    for what, (few, many), unit in (("time", times, "s"), ("memory", sizes, "MB")):
        bench.target(
            many <= MOST_GROWTH * few,
            f"from {FEW} roots to {MANY}, {what} grows {many / few:.1f} times "
            f"(at most {MOST_GROWTH}): {few:.3g} to {many:.3g} {unit}",
        )


PARTS = {
    "when_possible": bench_when_possible,
    "apart": bench_apart,
    "refusal": bench_refusal,
    "growth": bench_growth,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", help=f"which to run, of {', '.join(PARTS)} (default: all)")
    add("--repeats", type=int, default=9, metavar="N", help="time each command so often")
    add("--cpu", action="store_true", help="judge by CPU time, for a busy machine")
    add("--binary", default=str(ROOT / "bin/hpcpkg"), help="the hpcpkg to measure")
    parser.set_defaults(only="")
    options = parser.parse_args()
    if not set(options.parts) <= set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}")
    if not DATA.is_dir():
        print(f"skipped: Spack's packages and the roots of E4S are not in {DATA}")
        return 0
    roots = (DATA / "e4s-roots.txt").read_text().splitlines()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options, Path(scratch))
        for part in options.parts or PARTS:
            PARTS[part](bench, roots)
    return 1 if bench.missed else 0


if __name__ == "__main__":
    sys.exit(main())
