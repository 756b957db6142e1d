"""Builds get Spack's arguments, flags and environment. Nothing is compiled."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from spack_checks.common import ISOLATED_PYTHON, Json, Run, Skipped, recorded

TARGETS = {"applications": 1.0, "random": 0.98}


def _make_prefix(prefix: Path, name: str) -> None:
    """The same stand-in for an install as Spack was given."""
    if prefix.exists():
        return
    if name == "python-venv":
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", prefix], check=True)
        return
    for directory in ("bin", "lib", "include"):
        (prefix / directory).mkdir(parents=True)
    (prefix / "bin" / name).symlink_to(shutil.which("true") or "/bin/true")
    (prefix / "include" / f"{name}.h").touch()


def _normal(value: Any) -> Any:
    """Lists of paths are compared without their order, and a wrapper has several names."""
    if isinstance(value, dict):
        return {key: _normal(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_normal(item) for item in value]
    if not isinstance(value, str):
        return value
    for named, generic in (("gcc", "cc"), ("g++", "c++"), ("gfortran", "fc")):
        value = value.replace(f"/WRAPPERS/gcc/{named}", f"/WRAPPERS/{generic}")
    if value.startswith("-DLLVM_TARGETS_TO_BUILD"):  # The package lists a Python set.
        return sorted(re.split("[=;]", value))
    # The recorded machine's name, and a directory that its environment had.
    value = re.sub(r"(?<=/STAGE/src/)[^/]*(?=-linux-.*\.cmake$)|;/nonexistent", "", value)
    return re.sub(
        r"/[^\s:;\"]*(?:([:;])/[^\s:;\"]*)+",
        lambda paths: paths[1].join(sorted(set(paths[0].split(paths[1])))),
        value,
    )


def _probe(run: Run, case: Json) -> Json:
    places = {f"/{name}": str(run.scratch / name) for name in ("ROOT", "STAGE", "WRAPPERS", "CWD")}
    places |= {"/PYTHON": sys.base_prefix, "/REPO": str(run.checkout)}
    nodes = json.loads(re.sub(r"/ROOT|/PYTHON", lambda m: places[m[0]], json.dumps(case["nodes"])))
    for node in nodes:
        node["namespace"] = "builtin"
        if not node["external"]:
            _make_prefix(Path(node["prefix"]), node["name"])
    shutil.rmtree(places["/STAGE"], ignore_errors=True)
    for directory in (f"{places['/STAGE']}/src", places["/CWD"]):
        Path(directory).mkdir(parents=True, exist_ok=True)
    graph = {
        "repos": [str(run.checkout)],
        "root": case["root"],
        "nodes": nodes,
        "stage": places["/STAGE"],
        "source": f"{places['/STAGE']}/src",
        "wrappers": places["/WRAPPERS"],
        "jobs": 1,
    }
    (run.scratch / "graph.json").write_text(json.dumps(graph))
    env = {"PATH": "/usr/bin:/bin", "HOME": places["/CWD"], "LC_ALL": "C"}
    for variable, name in (("CC", "cc"), ("CXX", "c++"), ("FC", "fc"), ("F77", "fc")):
        env[variable] = f"{places['/WRAPPERS']}/{name}"
    argv = [
        *ISOLATED_PYTHON,
        str(Path(__file__).with_name("probe.py")),
        f"{run.scratch}/graph.json",
    ]
    done = subprocess.run(
        [*argv, *case["spack"]], cwd=places["/CWD"], env=env, capture_output=True, text=True
    )
    if done.returncode:
        return {"error": done.stderr[-1500:]}
    text = done.stdout
    for placeholder, path in places.items():
        text = text.replace(path, placeholder)
    return dict(json.loads(text))


def _differences(ours: Json, theirs: Json) -> list[str]:
    if "error" in ours:
        return [ours["error"]]
    found = []
    for key, expected in _normal(theirs).items():
        actual = _normal(ours[key])
        if isinstance(expected, dict):
            actual, expected = sorted(actual.items()), sorted(expected.items())
        if actual != expected:
            extra = [item for item in actual if item not in expected]
            missing = [item for item in expected if item not in actual]
            found.append(f"{key}: {extra}, not {missing}" if extra or missing else f"{key}: order")
    return found


def check(run: Run) -> None:
    # Packages pass on the flags and directories of the Python that they are given.
    if sys.base_prefix == "/usr":
        raise Skipped("Spack's answers are for an upstream Python 3.11, not a distribution's")
    cases = [case for case in recorded(run.builds) if not run.only or case["name"] in run.only]
    for group in dict.fromkeys(case["set"] for case in cases):
        members = [case for case in cases if case["set"] == group]
        good = 0
        for case in members:
            differences = _differences(_probe(run, case), case["spack"])
            good += not differences
            for difference in differences:
                run.note(f"{case['name']}: {difference}")
        what = f"builds with Spack's arguments, flags and environment ({group})"
        run.report_share(what, good, len(members), TARGETS.get(group, 0.98))
