"""What several benchmarks need."""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def write_recipe(repo: Path, name: str, versions: int, depends: list[str]) -> None:
    (repo / name).mkdir(parents=True)
    listed = [str(version) for version in range(versions)]
    recipe = {"source": "none", "versions": listed, "depends": depends}
    (repo / name / "recipe.yaml").write_text(json.dumps(recipe))


def cpu_seconds(command: list[str], env: dict[str, str]) -> float:
    quiet = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_WRONLY, 0) for fd in (1, 2)]
    _, status, usage = os.wait4(os.posix_spawn(command[0], command, env, file_actions=quiet), 0)
    if status:
        sys.exit(f"{' '.join(command)} failed")
    return float(usage.ru_utime + usage.ru_stime)


def closure(nodes: dict[str, Json], root: str) -> Iterator[str]:
    stack, seen = [root], {root}
    while stack:
        yield (current := stack.pop())
        below = [edge["hash"] for edge in nodes[current]["dependencies"]]
        stack += (each for each in dict.fromkeys(below) if each not in seen)
        seen.update(below)


def record_as_installed(store: Path, nodes: dict[str, Json]) -> None:
    """Gives each node of `spec --json`, by hash, an empty prefix. The store needs a reindex."""
    lines = {key: json.dumps(node, separators=(",", ":")) for key, node in nodes.items()}
    for key, node in nodes.items():
        if not node["external"]:
            record = store / f"{node['name']}-{node['version']}-{key}/.hpcpkg/install.json"
            record.parent.mkdir(parents=True)
            head = f'{{"format":1,"roots":["{key}"],"installed_at":0,"nodes":[\n'
            body = "\n,".join(lines[each] for each in closure(nodes, key))
            record.write_text(f"{head}{body}\n]}}\n")
