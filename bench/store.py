"""How long commands take with 10,000 installs in the store, against starting an empty C program."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from common import Json, record_as_installed, write_recipe

ROOT = Path(__file__).resolve().parent.parent
PACKAGES, VERSIONS, CHAIN = 400, 25, 30
TARGET = 15
STACK = "ucc +cuda cuda_arch=90"
COMMANDS = {
    f"find NAME, which has {VERSIONS} installs": "find leaf7",
    f"load, with {CHAIN} dependencies": "load --sh leaf7@2",
    "load ucc": "load --sh ucc",
    f"install {STACK}, with nothing to do": f"install {STACK}",
}


def output_of(*argv: str | Path, env: dict[str, str] | None = None) -> str:
    return subprocess.run(argv, env=env, check=True, stdout=subprocess.PIPE, text=True).stdout


def fill_store(work: Path, env: dict[str, str]) -> None:
    """With the bundled stack, and with many packages that stand on one long chain."""
    repo = work / "repo"
    for i in range(CHAIN):
        write_recipe(repo, f"link{i}", 1, [f"link{i - 1}"] if i else [])
    for i in range(PACKAGES):
        write_recipe(repo, f"leaf{i}", VERSIONS, [f"link{CHAIN - 1}"])
    (work / "config.yaml").write_text(json.dumps({"repos": [str(repo), "builtin"]}))
    nodes: dict[str, Json] = {}
    batches = [[f"leaf{i}@{version}" for i in range(PACKAGES)] for version in range(VERSIONS)]
    for specs in [[STACK], *batches]:
        answer = json.loads(output_of(ROOT / "bin/hpcpkg", "spec", "--json", *specs, env=env))
        nodes |= {node["hash"]: node for node in answer["nodes"]}
    record_as_installed(work / "store", nodes)
    output_of(ROOT / "bin/hpcpkg", "reindex", env=env)


def main(work: Path) -> bool:
    (work / "empty.c").write_text("int main(void) { return 0; }\n")
    output_of("cc", "-O2", work / "empty.c", "-o", work / "empty")
    env = {"PATH": "/usr/bin:/bin", "HPCPKG_HOME": str(work), "HPCPKG_OFFLINE": "1"}
    fill_store(work, env)
    commands = [f"'{ROOT}/bin/hpcpkg' {words}" for words in COMMANDS.values()]
    options = ["-N", "--warmup=20", "--runs=300", f"--export-json={work}/times.json"]
    output_of("hyperfine", *options, *commands, f"'{work}/empty'", env=env)
    results = json.loads((work / "times.json").read_text())["results"]
    *times, empty = (float(result["median"]) for result in results)
    for name, ours in zip(COMMANDS, times, strict=True):
        print(
            f"{name}: {ours * 1000:.2f} ms against {empty * 1000:.2f} ms, {ours / empty:.1f} times"
            f" (target {TARGET}): {'met' if ours / empty <= TARGET else 'MISSED'}"
        )
    return max(times) / empty <= TARGET


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        sys.exit(not main(Path(directory)))
