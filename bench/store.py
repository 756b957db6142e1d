"""How long a query of a store with 10,000 installs takes, against starting an empty C program."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INSTALLS, TARGET = 10_000, 15


def output_of(*argv: str | Path, env: dict[str, str] | None = None) -> str:
    return subprocess.run(argv, env=env, check=True, stdout=subprocess.PIPE, text=True).stdout


def main(work: Path) -> bool:
    (work / "empty.c").write_text("int main(void) { return 0; }\n")
    output_of("cc", "-O2", work / "empty.c", "-o", work / "empty")
    inputs = [ROOT / "bench/store_fill.c", ROOT / "build/release/libhpcpkg.a"]
    output_of("cc", "-O2", f"-I{ROOT}/src", *inputs, "-lsqlite3", "-lcrypto", "-o", work / "fill")
    listing = float(output_of(work / "fill", work / "store", str(INSTALLS)))
    print(f"open {INSTALLS} installs and list one name: {listing * 1000:.2f} ms at best")

    env = {"PATH": "/usr/bin:/bin", "HPCPKG_HOME": str(work), "HPCPKG_OFFLINE": "1"}
    queries = {"find NAME": "find leaf7", "load, with 30 dependencies": "load --sh leaf7@1.2"}
    commands = [f"'{ROOT}/bin/hpcpkg' {words}" for words in queries.values()]
    options = ["-N", "--warmup=20", "--runs=300", f"--export-json={work}/times.json"]
    output_of("hyperfine", *options, *commands, f"'{work}/empty'", env=env)
    results = json.loads((work / "times.json").read_text())["results"]
    *times, empty = (float(result["median"]) for result in results)
    for name, ours in zip(queries, times, strict=True):
        print(
            f"{name}: {ours * 1000:.2f} ms against {empty * 1000:.2f} ms, {ours / empty:.1f} times"
            f" (target {TARGET}): {'met' if ours / empty <= TARGET else 'MISSED'}"
        )
    return max(times) / empty <= TARGET


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(not main(Path(folder)))
