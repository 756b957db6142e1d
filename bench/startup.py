"""What every solve pays to know the machine: its CPU target, and the cached list of its tools.

Each is the CPU time that it adds to a command, over that of starting an empty C program.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from common import cpu_seconds

HPCPKG = str(Path(__file__).resolve().parent.parent / "bin/hpcpkg")
ROUNDS = 300
MOST = 1.5


def main() -> int:
    with tempfile.TemporaryDirectory() as home:
        env = os.environ | {"HPCPKG_HOME": home, "HPCPKG_OFFLINE": "1"}
        subprocess.run(["cc", "-xc", "-", "-o", f"{home}/empty"], input=b"int main(){}", check=True)
        for value in ("true", "false"):
            Path(home, f"{value}.yaml").write_text(f"config: {{detect: {value}}}\n")
        commands = {
            "empty": [f"{home}/empty"],
            "config": [HPCPKG, "config", "get", "config:detect"],
            "host": [HPCPKG, "arch", "--target"],
            "undetected": [HPCPKG, "--config", f"{home}/false.yaml", "external", "list", "all"],
            "detected": [HPCPKG, "--config", f"{home}/true.yaml", "external", "list", "all"],
        }
        print(f"first run, finding the tools: {cpu_seconds(commands['detected'], env):.2f} s")
        rounds = [
            {name: cpu_seconds(it, env) for name, it in commands.items()} for _ in range(ROUNDS)
        ]
    median = {name: statistics.median(each[name] for each in rounds) for name in commands}
    costs = {
        "host facts": median["host"] - median["config"],
        "cached detection": median["detected"] - median["undetected"],
    }
    for name, cost in costs.items():
        ratio = cost / median["empty"]
        print(f"{name}: {cost * 1e3:.2f} ms, {ratio:.2f} times an empty program (at most {MOST})")
    return int(max(costs.values()) > MOST * median["empty"])


if __name__ == "__main__":
    sys.exit(main())
