#!/usr/bin/env python3
"""The concretizer on all of Spack's packages, against Spack's own answers and times.

    bench/universe.py [--parts cases,names,reuse] [--only TEXT] [--work DIR]

cases  Verdict, validity, agreement, time and memory of each recorded request.
names  Every package by its bare name: a valid graph or an explained refusal.
reuse  The recorded requests again, with 10,000 installs in the store.

Times are wall-clock times of whole processes, with a warm index. The data is in ../shared/universe.
"""

import argparse
import gzip
import importlib.util
import json
import os
import random
import select
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from common import Json, record_as_installed

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT.parent / "shared/universe"

LEAST_AGREEMENT, NOTEWORTHY_AGREEMENT = 0.97, 0.90
MEDIAN_SPEEDUP, WORST_SPEEDUP = 900, 200
MOST_MEGABYTES = 100
SLOWEST_NAME = 100
INSTALLS, REUSE_SLOWDOWN = 10_000, 2
EXTERNALS = 2  # gcc and glibc
TIME_LIMIT = 60
NO_SOLUTION = 3


@dataclass
class Run:
    status: int
    seconds: float
    cpu_seconds: float
    output: bytes
    errors: str

    def nodes(self) -> list[Json]:
        nodes: list[Json] = json.loads(self.output)["nodes"]
        return nodes


def timed(argv: list[str], env: dict[str, str]) -> Run:
    """Output goes to files, so that this script's reading is no part of the time."""
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        child = subprocess.Popen(argv, env=env, stdout=output, stderr=errors)
        with os.fdopen(os.pidfd_open(child.pid)) as exited:
            if not select.select([exited], [], [], TIME_LIMIT)[0]:
                child.kill()
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        cpu_seconds = usage.ru_utime + usage.ru_stime
        return Run(child.returncode, seconds, cpu_seconds, output.read(), errors.read().decode())


class Checker:
    """The universe's own checker. A hash covers all below its node, so each is judged once."""

    def __init__(self) -> None:
        spec = importlib.util.spec_from_file_location("check", DATA / "check.py")
        assert spec and spec.loader
        self.module: Any = importlib.util.module_from_spec(spec)
        sys.modules["check"] = self.module
        sys.dont_write_bytecode = True
        spec.loader.exec_module(self.module)
        judge = self.module.node_faults
        judged: dict[str, list[str]] = {}

        def node_faults(dag: Any, node: Json) -> list[str]:
            if node["hash"] not in judged:
                judged[node["hash"]] = list(judge(dag, node))
            return judged[node["hash"]]

        self.module.node_faults = node_faults

    def faults(self, request: str, run: Run) -> list[str]:
        if run.status == 0:
            return list(self.module.faults(request, run.nodes()))
        if run.status == NO_SOLUTION and len(run.errors.strip().splitlines()) > 1:
            return []
        return [f"no explained refusal, but status {run.status}: {run.errors.strip()[:200]}"]


class Bench:
    def __init__(self, options: argparse.Namespace, work: Path) -> None:
        self.options = options
        self.work = work
        self.missed = 0
        self.checker = Checker()
        self.env = {"PATH": "/usr/bin:/bin", "HPCPKG_HOME": str(work), "HPCPKG_OFFLINE": "1"}
        self.program = [options.binary, "--repo", str(work / "universe")]
        self.program += ["--config", str(DATA / "site.yaml")]
        with gzip.open(DATA / "cases.jsonl.gz", "rt") as lines:
            self.cases = [c for c in map(json.loads, lines) if options.only in c["request"]]
        self.run("import", "spack", "--force", str(DATA / "packages.jsonl.gz"), self.program[2])
        os.sync()  # Otherwise the first command to sync a file waits for these too.
        time.sleep(0.1)  # The index does not trust files that have only just changed.
        self.names = self.run("list").split()
        self.asked: set[str] = set()
        self.answers: dict[str, Json] = {}  # The nodes of their graphs, by hash.

    def run(self, *words: str) -> str:
        argv = [*self.program, *words]
        done = subprocess.run(argv, env=self.env, capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(f"{' '.join(argv)} failed:\n{done.stderr}")
        return done.stdout

    def solve(self, request: str, *options: str, repeats: int = 1) -> Run:
        argv = [*self.program, *options, "spec", "--json", request]
        return self.median([timed(argv, self.env) for _ in range(repeats)])

    def median(self, runs: list[Run]) -> Run:
        return sorted(runs, key=self.time_of)[len(runs) // 2]

    def median_times(self, *sides: Callable[[], list[Run]], factor: int = 1) -> list[float]:
        """A ratio's sides take turns, since a virtual machine's speed drifts within seconds."""
        count = factor * self.options.repeats
        rounds = [[sum(map(self.time_of, side())) for side in sides] for _ in range(count)]
        return [statistics.median(times) for times in zip(*rounds, strict=True)]

    def time_of(self, run: Run) -> float:
        return run.cpu_seconds if self.options.cpu else run.seconds

    def megabytes(self, request: str) -> float:
        """Through time(1), since a child of this script is charged for the script's memory."""
        argv = ["time", "-f", "%M", *self.program, "spec", "--json", request]
        return int(timed(argv, self.env).errors.split()[-1]) * 1024 / 1e6

    def target(self, met: bool, text: str) -> None:
        print(f"{'ok    ' if met else 'MISSED'} {text}", flush=True)
        self.missed += not met


def judge_case(bench: Bench, case: Json, run: Run) -> list[str]:
    if (run.status == 0) != case["solvable"]:
        verdict = "solves" if case["solvable"] else "refuses"
        return [f"Spack {verdict} this, but the status is {run.status}: {run.errors[:200].strip()}"]
    return bench.checker.faults(case["request"], run)


def time_spack(bench: Bench, runs: dict[str, Run]) -> None:
    spack = shutil.which("spack")
    if not spack:
        print("skipped: side by side with Spack, which is not on the PATH")
        return
    ratios = []
    for request, run in runs.items():
        start = time.perf_counter()
        subprocess.run([spack, "spec", "--fresh", request], capture_output=True, check=False)
        ratios.append((time.perf_counter() - start) / run.seconds)
    print(
        f"       beside {spack}, with its own config: median {statistics.median(ratios):.0f} "
        f"times faster, worst {min(ratios):.0f}"
    )


def bench_cases(bench: Bench) -> None:
    runs, speedups, agreements, memory = {}, {}, {}, {}
    wrong = 0
    for case in bench.cases:
        request = case["request"]
        run = runs[request] = bench.solve(request, repeats=bench.options.repeats)
        speedups[request] = case["spack_cpu_seconds"] / bench.time_of(run)
        memory[request] = bench.megabytes(request)
        if case["solvable"]:
            ours = run.nodes() if run.status == 0 else []
            agreements[request] = bench.checker.module.agreement(ours, case["nodes"])
        faults = judge_case(bench, case, run)
        wrong += bool(faults)
        agreement = agreements.get(request, 1)
        if faults or agreement < NOTEWORTHY_AGREEMENT or bench.options.verbose:
            print(
                f"       {bench.time_of(run) * 1e3:7.1f} ms {speedups[request]:5.0f}x "
                f"{memory[request]:4.0f} MB  "
                f"{f'agrees {agreement:.3f}' if case['solvable'] else 'no solution '}  {request}"
            )
        for fault in faults[:5]:
            print(f"           {fault}")
    bench.target(not wrong, f"{len(runs) - wrong} of {len(runs)} valid, with Spack's verdict")
    mean = statistics.mean(agreements.values() or [1])
    bench.target(mean >= LEAST_AGREEMENT, f"mean agreement {mean:.4f} (at least {LEAST_AGREEMENT})")
    median = statistics.median(speedups.values())
    wall = statistics.median(run.seconds for run in runs.values()) * 1e3
    cpu = statistics.median(run.cpu_seconds for run in runs.values()) * 1e3
    bench.target(
        median >= MEDIAN_SPEEDUP,
        f"median {median:.0f} times faster than Spack (at least {MEDIAN_SPEEDUP}); "
        f"{wall:.1f} ms, {cpu:.1f} ms of CPU",
    )
    worst = min(speedups, key=speedups.__getitem__)
    bench.target(
        speedups[worst] >= WORST_SPEEDUP,
        f"worst {speedups[worst]:.0f} times faster (at least {WORST_SPEEDUP}): {worst}",
    )
    largest = max(memory, key=memory.__getitem__)
    bench.target(
        memory[largest] <= MOST_MEGABYTES,
        f"most memory {memory[largest]:.0f} MB (at most {MOST_MEGABYTES}): {largest}",
    )
    time_spack(bench, runs)


def has_enough_answers(bench: Bench) -> bool:
    return bool(len(bench.answers) >= bench.options.installs + EXTERNALS)


def solve_name(bench: Bench, name: str) -> Run:
    run = bench.solve(name)
    if run.status == 0 and not has_enough_answers(bench):
        bench.asked.add(name)
        bench.answers |= {node["hash"]: node for node in run.nodes()}
    return run


def shuffled(names: list[str]) -> list[str]:
    return random.Random(1).sample(names, len(names))


def bench_names(bench: Bench) -> None:
    names = [name for name in shuffled(bench.names) if bench.options.only in name]
    times, wrong, refused = {}, 0, 0
    for name in names[: bench.options.sample]:
        run = solve_name(bench, name)
        times[name] = bench.time_of(run)
        refused += run.status == NO_SOLUTION
        faults = bench.checker.faults(name, run)
        wrong += bool(faults)
        for fault in faults[:3]:
            print(f"       {name}: {fault}", flush=True)
    bench.target(
        not wrong,
        f"{len(times) - wrong} of {len(times)} bare names end in a valid graph "
        f"or an explained refusal ({refused} refused)",
    )
    median = statistics.median(times.values())
    slowest = sorted(times, key=times.__getitem__, reverse=True)[:5]
    bench.target(
        times[slowest[0]] < SLOWEST_NAME * median,
        f"slowest {times[slowest[0]] / median:.0f} times the median of {median * 1e3:.1f} ms "
        f"(under {SLOWEST_NAME}): " + ", ".join(f"{n} {times[n] * 1e3:.0f} ms" for n in slowest),
    )


def fill_store(bench: Bench, store: Path) -> None:
    """Records the solver's own answers for bare names as installed, with empty prefixes."""
    for name in shuffled(bench.names):
        if name not in bench.asked and not has_enough_answers(bench):
            solve_name(bench, name)
    record_as_installed(store, bench.answers)


def times_without_and_with(bench: Bench, request: str, options: tuple[str, ...]) -> list[float]:
    return bench.median_times(
        lambda: [bench.solve(request)], lambda: [bench.solve(request, *options)]
    )


def bench_reuse(bench: Bench) -> None:
    store, config = bench.work / "full-store", bench.work / "full-store.yaml"
    config.write_text(json.dumps({"config": {"install_tree": str(store)}}))
    options = ("--config", str(config))
    if not store.exists():
        fill_store(bench, store)
    bench.run(*options, "reindex")
    count = len(json.loads(bench.run(*options, "find", "--json")))
    bench.target(count >= bench.options.installs, f"{count} installs in the store")
    slowdowns, wrong = {}, 0
    for case in bench.cases:
        request = case["request"]
        empty, full = times_without_and_with(bench, request, options)
        slowdown = slowdowns[request] = full / empty
        faults = judge_case(bench, case, bench.solve(request, *options))
        wrong += bool(faults)
        if faults or slowdown > REUSE_SLOWDOWN or bench.options.verbose:
            print(f"       {full * 1e3:7.1f} ms {slowdown:5.2f}x  {request}")
        for fault in faults[:5]:
            print(f"           {fault}")
    bench.target(not wrong, f"{len(slowdowns) - wrong} of {len(slowdowns)} still valid with them")
    worst = max(slowdowns, key=slowdowns.__getitem__)
    bench.target(
        slowdowns[worst] <= REUSE_SLOWDOWN,
        f"they make the median solve {statistics.median(slowdowns.values()):.2f} times as long, "
        f"and the worst {slowdowns[worst]:.2f} (at most {REUSE_SLOWDOWN}): {worst}",
    )


PARTS = {"cases": bench_cases, "names": bench_names, "reuse": bench_reuse}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--parts", default=",".join(PARTS), help="which parts to run")
    add("--only", default="", metavar="TEXT", help="only requests and names that contain this")
    add("--sample", type=int, metavar="N", help="only so many bare names, the same each time")
    add("--installs", type=int, default=INSTALLS, metavar="N", help="how many to put in the store")
    add("--repeats", type=int, default=9, metavar="N", help="time each request so often")
    add("--cpu", action="store_true", help="judge by CPU time, for a busy machine")
    add("--work", type=Path, metavar="DIR", help="keep the recipes and the store for the next run")
    add("--binary", default=str(ROOT / "bin/hpcpkg"), help="the hpcpkg to measure")
    add("--verbose", "-v", action="store_true", help="print a line for every request")
    options = parser.parse_args()
    if not set(options.parts.split(",")) <= set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}")
    return options


def main() -> int:
    options = parse_options()
    if not DATA.is_dir():
        print(f"skipped: Spack's packages and answers are not in {DATA}")
        return 0
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options, (options.work or Path(scratch)).resolve())
        for part in options.parts.split(","):
            PARTS[part](bench)
    return 1 if bench.missed else 0


if __name__ == "__main__":
    sys.exit(main())
