#!/usr/bin/env python3
"""Counts how many of other sites' Spack files load, and groups the rest by cause.

    bench/site_files.py DIRECTORY

DIRECTORY is searched for manifests, and for files that have a `packages` or a `modules` section.
Only copies are loaded, offline, and with their mirrors and remote includes removed. A file that
loads may still have a fault that bears on concretization, so a second figure counts those whose
specs can be listed, and under which a package that they do not mention concretizes on this machine.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import yaml

HPCPKG = Path(__file__).resolve().parent.parent / "bin/hpcpkg"
TARGET = 0.95
# The placeholders of Jinja, configure_file and the like. Spack's own `{name}` is not one.
PLACEHOLDER = re.compile(r"\{\{|\{%|@[A-Z][A-Z_]+@|<[A-Za-z_ -]+>")


def value_of(node: yaml.Node | None, key: str) -> yaml.Node | None:
    """Also finds the key where it is written with two colons."""
    entries = node.value if isinstance(node, yaml.MappingNode) else []
    return next((value for name, value in entries if name.value in (key, f"{key}:")), None)


def is_remote(include: yaml.Node) -> bool:
    place = value_of(include, "path") or include
    return bool(value_of(include, "git")) or "://" in str(place.value).removeprefix("file://")


def strip(body: yaml.Node | None) -> None:
    if not isinstance(body, yaml.MappingNode):
        return
    body.value = [entry for entry in body.value if entry[0].value not in ("mirrors", "mirrors:")]
    includes = value_of(body, "include")
    if isinstance(includes, yaml.SequenceNode):
        includes.value = [include for include in includes.value if not is_remote(include)]


def kind_of(path: Path, document: Any) -> str | None:
    if path.name == "spack.yaml" or (value_of(document, "spack") and len(document.value) == 1):
        return "manifest"
    for section in ("packages", "modules"):
        if path.name == f"{section}.yaml" or (section in path.name and value_of(document, section)):
            return section
    return None


def copy_stripped(source: Path, copy: Path, left_out: Counter[str]) -> dict[Path, str]:
    """Copies every valid YAML file, since any may be included. Returns the kind of each to load."""
    kinds = {}
    for path in sorted(each for each in source.rglob("*.yaml") if each.is_file()):
        target = copy / path.relative_to(source)
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            # Nodes keep what loading would lose: "1.10", quotes, anchors and repeated keys.
            document = yaml.compose(path.read_bytes(), yaml.CSafeLoader)
        except yaml.YAMLError:
            left_out["invalid YAML"] += kind_of(path, None) is not None
            continue
        strip(value_of(document, "spack") or document)
        text = yaml.serialize(document, Dumper=yaml.CSafeDumper, width=10**6) if document else ""
        target.write_text(text)
        if (kind := kind_of(path, document)) and PLACEHOLDER.search(text):
            left_out["templates"] += 1
        elif kind:
            kinds[target] = kind
    return kinds


class Runner:
    """Runs hpcpkg with a store and a repository of its own, whatever a file says."""

    def __init__(self, hpcpkg: Path, work: Path) -> None:
        self.work = work
        (work / "repo/unmentioned").mkdir(parents=True)
        (work / "repo/unmentioned/recipe.yaml").write_text("source: none\nversions: ['1']\n")
        settings = [f"config:install_tree:root:{work}/store", "config:detect:false", "upstreams::"]
        self.start = [str(hpcpkg), f"--repo={work}/repo", *(f"--config={it}" for it in settings)]
        self.env = {"PATH": os.environ["PATH"], "HOME": str(work), "HPCPKG_OFFLINE": "1"}
        self.env["HPCPKG_HOME"] = str(work / "home")

    def error_of(self, path: Path, kind: str, *words: str) -> str | None:
        scope = f"--config={path}"
        if kind == "manifest":
            # This name takes priority over a spack.yaml in the same directory.
            (path.parent / "hpcpkg.yaml").write_text(path.read_text())
            scope = f"--env={path.parent}"
        command = [*self.start, scope, *words]
        done = subprocess.run(command, env=self.env, capture_output=True, text=True, check=False)
        errors = [line for line in done.stderr.splitlines() if line.startswith("error: ")]
        return [*errors, f"error: exit status {done.returncode}"][0] if done.returncode else None

    def first_error(self, path: Path, kind: str, commands: list[list[str]]) -> str | None:
        return next(filter(None, (self.error_of(path, kind, *words) for words in commands)), None)

    def load(self, path: Path, kind: str) -> str | None:
        commands = [["config", "get"]]
        # Only the module commands read that section. The site's group may not exist here.
        if re.search(r"^ {0,2}modules:", path.read_text(), re.MULTILINE):
            start = ["-c", "packages:all:permissions::", "module"]
            root = f"--root={self.work}/modules"
            commands += ([*start, system, "refresh", root + system] for system in ("tcl", "lmod"))
        return self.first_error(path, kind, commands)

    def use(self, path: Path, kind: str) -> str | None:
        return self.first_error(path, kind, [["spec", "unmentioned"], ["env", "status"]])


def cause_of(failure: str) -> str:
    message = re.sub(r"^error: (\S+: )?", "", failure)
    return re.sub(r"(?<!\w)'[^']*'|/\S+|\b[A-Z_]{4,}\b|(?<=line )\d+", "...", message)


def print_causes(failures: dict[Path, str], work: Path, verbose: bool) -> None:
    for cause, count in Counter(map(cause_of, failures.values())).most_common():
        print(f"{count:5}  {cause}")
        for path, failure in failures.items():
            if verbose and cause_of(failure) == cause:
                print(f"       {path}: {failure}".replace(f"{work}/files/", ""))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("directory", nargs="?", type=Path)
    parser.add_argument("--hpcpkg", type=Path, default=HPCPKG)
    parser.add_argument("--verbose", action="store_true", help="show each failure")
    args = parser.parse_args()
    if not args.directory:
        print("site_files: skipped, since no directory of sites' files was given")
        return 0
    left_out: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        runner = Runner(args.hpcpkg, work)
        kinds = copy_stripped(args.directory, work / "files", left_out)
        unloaded, unsolved = {}, {}
        for path, kind in kinds.items():
            if error := runner.load(path, kind):
                unloaded[path] = error
            elif error := runner.use(path, kind):
                unsolved[path] = error
    if not kinds:
        sys.exit(f"site_files: {args.directory} has no manifest, packages.yaml or modules.yaml")
    print(f"left out: {left_out['invalid YAML']} invalid YAML, {left_out['templates']} templates")
    for kind, count in Counter(kinds.values()).items():
        print(f"{kind}: {count - sum(kinds[path] == kind for path in unloaded)} of {count} load")
    print_causes(unloaded, work, args.verbose)
    loaded = len(kinds) - len(unloaded)
    print(f"of those that load, {loaded - len(unsolved)} can be used on this machine")
    print_causes(unsolved, work, args.verbose)
    rate = loaded / len(kinds)
    print(f"site_files: {loaded} of {len(kinds)} load, {rate:.1%} (target {TARGET:.0%})")
    return rate < TARGET


if __name__ == "__main__":
    sys.exit(main())
