"""How long it takes to write the modules of 5,000 installs, against copying the finished tree, and
what one more install rewrites."""

import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import Json, closure, record_as_installed, write_recipe

ROOT = Path(__file__).resolve().parent.parent
PACKAGES, VERSIONS, LIBRARIES, RUNS = 200, 25, 30, 7
TARGET = 3
CONTENTS = ("bin", "lib/pkgconfig", "share/man")
RUN_ENV = '{"format":1,"changes":[],"link_only":[]}\n'


class Site:
    def __init__(self, work: Path) -> None:
        self.work = work
        self.env = {"PATH": "/usr/bin:/bin", "HPCPKG_HOME": str(work), "HPCPKG_OFFLINE": "1"}

    def configure(self, modules: Json) -> None:
        config = {"repos": [str(self.work / "repo")], "modules": modules}
        (self.work / "config.yaml").write_text(json.dumps(config))

    def run(self, *argv: str | Path) -> str:
        done = subprocess.run(argv, env=self.env, capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(done.stderr)
        return done.stdout

    def hpcpkg(self, *words: str | Path) -> str:
        return self.run(ROOT / "bin/hpcpkg", *words)

    def seconds(self, *argv: str | Path) -> float:
        start = time.perf_counter()
        self.run(*argv)
        return time.perf_counter() - start


def fill_store(site: Site) -> None:
    """Each package links three libraries, and through them up to nine more. A prefix has
    the records and directories that a refresh looks at."""
    repo, store = site.work / "repo", site.work / "store"
    for i in range(LIBRARIES):
        write_recipe(repo, f"lib{i}", 1, [f"lib{i // 2}"] if i else [])
    for i in range(PACKAGES):
        used = [f"lib{(i + step) % LIBRARIES}" for step in (0, 7, 19)]
        write_recipe(repo, f"app{i}", VERSIONS + 1, used)
    site.configure({})
    nodes: dict[str, Json] = {}
    for version in range(VERSIONS):
        specs = (f"app{i}@{version}" for i in range(PACKAGES))
        answer = json.loads(site.hpcpkg("spec", "--json", *specs))
        nodes |= {node["hash"]: node for node in answer["nodes"]}
    record_as_installed(store, nodes)
    paths = {key: f"{store}/{it['name']}-{it['version']}-{key}" for key, it in nodes.items()}
    for key, path in paths.items():
        prefix = Path(path)
        folders = [{"key": each, "path": paths[each]} for each in closure(nodes, key)]
        places = json.dumps({"format": 1, "folders": folders, "sites": []}, separators=(",", ":"))
        (prefix / ".hpcpkg/relocation.json").write_text(places)
        (prefix / ".hpcpkg/run_env.json").write_text(RUN_ENV)
        for directory in CONTENTS:
            (prefix / directory).mkdir(parents=True)
    site.hpcpkg("reindex")


def time_refresh(site: Site, name: str, kind: str) -> bool:
    tree, copy = site.work / "tree", site.work / "copy"
    refresh: list[str | Path] = [ROOT / "bin/hpcpkg", "module", kind, "refresh", "--root", tree]
    fresh, again, copied = [], [], []
    for _ in range(RUNS):
        fresh.append(site.seconds(*refresh))
        again.append(site.seconds(*refresh))
        copied.append(site.seconds("cp", "-a", tree, copy))
        shutil.rmtree(tree)
        shutil.rmtree(copy)
    baseline, is_met = statistics.median(copied), True
    for case, times in (("from nothing", fresh), ("already up to date", again)):
        ours = statistics.median(times)
        is_met &= ours / baseline <= TARGET
        print(
            f"refresh {name}, {case}: {ours * 1000:.0f} ms against {baseline * 1000:.0f} ms,"
            f" {ours / baseline:.1f} times (target {TARGET}):"
            f" {'met' if ours / baseline <= TARGET else 'MISSED'}"
        )
    return is_met


def state_of(tree: Path) -> dict[Path, tuple[int, str]]:
    files = (path for path in tree.rglob("*") if path.is_file())
    return {path: (path.stat().st_ino, path.read_text()) for path in files}


def check_one_more(site: Site, tree: Path) -> bool:
    """A new version needs its own module, and makes that the default."""
    site.hpcpkg("module", "lmod", "refresh")
    before = state_of(tree)
    took = site.seconds(ROOT / "bin/hpcpkg", "install", f"app7@{VERSIONS}")
    written = [path for path, state in state_of(tree).items() if before.get(path) != state]
    is_met = sorted(path.name.split("-")[0] for path in written) == [".modulerc.lua", str(VERSIONS)]
    print(
        f"one more install: {took * 1000:.0f} ms, {len(written)} of {len(before)} files written"
        f" (target 2): {'met' if is_met else 'MISSED'}"
    )
    return is_met


def main(work: Path) -> bool:
    site, tree = Site(work), work / "site"
    fill_store(site)
    results = [time_refresh(site, "Tcl without config", "tcl")]
    site.configure({"default": {"enable": ["lmod"], "roots": {"lmod": str(tree)}}})
    results += [time_refresh(site, "a site's Lmod tree", "lmod"), check_one_more(site, tree)]
    return all(results)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        sys.exit(not main(Path(directory)))
