"""What hpcpkg adds to a build: installing a chain of tiny libraries, and its compiler wrapper."""

import hashlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HPCPKG = (str(ROOT / "bin/hpcpkg"), "--repo", "repo")
CHAIN = ["first", "second", "third"]
INSTALL_TARGET, WRAPPER_TARGET = 1.25, 1.1

MAKEFILE = """\
libNAME.so: NAME.c
\t$(CC) -O2 $(CPPFLAGS) -shared -fPIC -o $@ $< $(LDFLAGS) LIBS
install: libNAME.so
\tinstall -D -t $(PREFIX)/lib libNAME.so
\tinstall -D -m 644 -t $(PREFIX)/include NAME.h
"""


def run(*argv: str | Path, cwd: Path, env: dict[str, str]) -> bytes:
    return subprocess.run(argv, cwd=cwd, env=env, check=True, capture_output=True).stdout


def make_package(work: Path, name: str, below: str | None) -> None:
    source = work / "sources" / name
    source.mkdir(parents=True)
    call = f"{below}() + 1" if below else "1"
    include = f"#include <{below}.h>\n" if below else ""
    (source / f"{name}.c").write_text(f"{include}int {name}(void) {{ return {call}; }}\n")
    (source / f"{name}.h").write_text(f"int {name}(void);\n")
    libs = f"-l{below}" if below else ""
    (source / "Makefile").write_text(MAKEFILE.replace("NAME", name).replace("LIBS", libs))
    archive = Path(shutil.make_archive(str(source), "gztar", source.parent, name))
    recipe = work / "repo" / name / "recipe.yaml"
    recipe.parent.mkdir(parents=True)
    recipe.write_text(
        f"use: [makefile]\nurl: file://{archive}\n"
        f'versions: {{"1": {hashlib.sha256(archive.read_bytes()).hexdigest()}}}\n'
        + (f"depends: [{below}]\n" if below else "")
    )


def target_flags(work: Path, env: dict[str, str]) -> str:
    """What hpcpkg's wrapper adds for this CPU. With AVX-512, gcc itself starts a seventh slower."""
    plan = run(*HPCPKG, "install", "--dry-run", "--json", CHAIN[0], cwd=work, env=env)
    (node,) = (node for node in json.loads(plan)["nodes"] if node["name"] == CHAIN[0])
    return " ".join(node["environment"]["HPCPKG_FLAGS_C"].split("\t"))


def by_hand(work: Path, env: dict[str, str], target: str) -> None:
    """The same steps: verify, unpack, make and make install, for the same CPU and with RPATHs."""
    flags = [f"CPPFLAGS={target}"]
    for name in CHAIN:
        archive, prefix = work / "sources" / f"{name}.tar.gz", work / "hand" / f"{name}-prefix"
        run("sha256sum", archive, cwd=work, env=env)
        run("tar", "xf", archive, cwd=work / "hand", env=env)
        for goal in (f"lib{name}.so", "install"):
            run("make", f"PREFIX={prefix}", *flags, goal, cwd=work / "hand" / name, env=env)
        flags = [
            f"CPPFLAGS={target} -I{prefix}/include",
            f"LDFLAGS=-L{prefix}/lib -Wl,-rpath,{prefix}/lib",
        ]


def compare(
    label: str,
    actions: tuple[Callable[[], object], Callable[[], object]],
    reset: Callable[[], None],
    rounds: int,
    target: float,
) -> bool:
    """Alternates ours and theirs, so that a change in the machine's load hits both."""
    times: tuple[list[float], list[float]] = ([], [])
    for _ in range(rounds):
        reset()
        for action, samples in zip(actions, times, strict=True):
            start = time.perf_counter()
            action()
            samples.append(time.perf_counter() - start)
    ours, theirs = statistics.median(times[0]), statistics.median(times[1])
    met = ours / theirs <= target
    print(
        f"{label}: {ours * 1000:.1f} ms against {theirs * 1000:.1f} ms, {ours / theirs:.2f} times"
        f" (target {target}): {'met' if met else 'MISSED'}"
    )
    return met


def bench_install(work: Path) -> bool:
    for below, name in zip([None, *CHAIN], CHAIN, strict=False):
        make_package(work, name, below)
    env = {"PATH": "/usr/bin:/bin", "HPCPKG_HOME": str(work / "home"), "HPCPKG_OFFLINE": "1"}

    def with_hpcpkg() -> None:
        run(*HPCPKG, "install", CHAIN[-1], cwd=work, env=env)

    def reset() -> None:
        # The machine's tools stay detected; the store and the sources start empty.
        for directory in ("hand", "home/store", "home/cache/sources"):
            shutil.rmtree(work / directory, ignore_errors=True)
        (work / "hand").mkdir()
        os.sync()

    target = target_flags(work, env)
    with_hpcpkg()
    actions = (with_hpcpkg, lambda: by_hand(work, env, target))
    return compare("install three libraries", actions, reset, 61, INSTALL_TARGET)


def bench_wrapper(work: Path) -> bool:
    """With the settings of a build that has twenty dependencies."""
    (work / "empty.c").touch()
    (work / "gcc").symlink_to(ROOT / "libexec/hpcpkg/compiler-wrapper")
    directories = ":".join(f"{work}/dependency-{i}/include" for i in range(20))
    env = {
        "PATH": "/usr/bin:/bin",
        "HPCPKG_COMPILER_C": "/usr/bin/gcc",
        "HPCPKG_FLAGS_C": "-fPIC",
        "HPCPKG_INCLUDES": directories,
    }
    actions = (
        lambda: run(work / "gcc", "-c", "empty.c", cwd=work, env=env),
        lambda: run("/usr/bin/gcc", "-fPIC", "-c", "empty.c", cwd=work, env=env),
    )
    return compare("compile an empty file", actions, lambda: None, 201, WRAPPER_TARGET)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        results = [bench_install(Path(directory)), bench_wrapper(Path(directory))]
    sys.exit(not all(results))
