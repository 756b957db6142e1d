"""What the specs of an environment share, and what is said when they cannot."""

import json
import shutil
import subprocess
from collections import Counter

import pytest
from harness import write

RECIPES = {
    "zip": "versions: [3, 2]",
    "data": "versions: [1]\nvariants: {mpi: Help}\ndepends: [zip]",
    "serial": "versions: [1]\ndepends: [data~mpi, zip@2]",
    "parallel": "versions: [1]\ndepends: [data+mpi]",
    "solver": "versions: [1]\ndepends: [data+mpi, zip]",
    "viewer": "versions: [1]\ndepends: [data]",
}


@pytest.fixture
def hpcpkg(new_hpcpkg):
    new_hpcpkg.config("config: {detect: false}")
    for name, text in RECIPES.items():
        new_hpcpkg.recipe(name, f"source: none\n{text}")
    new_hpcpkg.env["HPCPKG_ENV"] = str(new_hpcpkg.directory / "env")
    return new_hpcpkg


def manifest(hpcpkg, specs, unify):
    write(hpcpkg.directory / "env/hpcpkg.yaml", json.dumps({"specs": specs, "unify": unify}))


def repeated(hpcpkg, *options):
    hpcpkg("concretize", *options)
    lock = json.loads((hpcpkg.directory / "env/hpcpkg.lock").read_text())
    return {name: n for name, n in Counter(n["name"] for n in lock["nodes"]).items() if n > 1}


@pytest.mark.parametrize("options", [[], ["--fresh"]])
def test_a_spec_that_clashes_shares_all_that_it_can(hpcpkg, options):
    manifest(hpcpkg, ["serial", "parallel", "viewer", "solver"], "when_possible")
    assert repeated(hpcpkg, *options) == {"data": 2}


def test_so_does_one_that_is_added_to_a_lockfile(hpcpkg):
    manifest(hpcpkg, ["serial"], "when_possible")
    hpcpkg("concretize")
    hpcpkg("add", "parallel", "viewer")
    assert repeated(hpcpkg, "--fresh") == {"data": 2}


def test_a_clash_behind_another_provider_does_not_push_out_a_later_spec(hpcpkg):
    """`late` clashes only with `talker`, which in turn clashes with `serial` through any MPI."""
    for name, text in {
        "mpi-a": "provides: [mpi]\ndepends: [zip@3]",
        "mpi-b": "provides: [mpi]\ndepends: [zip@3]",
        "codec": "variants: {fast: Help}",
        "data": "variants: {mpi: Help, big: Help}",
        "talker": "depends: [mpi, codec+fast]",
        "late": "depends: [codec~fast, data+big]",
    }.items():
        hpcpkg.recipe(name, f"source: none\nversions: [1]\n{text}")
    manifest(hpcpkg, ["serial", "talker", "late"], "when_possible")
    assert repeated(hpcpkg) == {"codec": 2, "zip": 2}


def test_specs_for_different_networks_get_a_graph_each(hpcpkg):
    specs = ["viewer interconnect=efa", "parallel interconnect=slingshot", "solver"]
    manifest(hpcpkg, specs, "when_possible")
    hpcpkg("concretize")
    manifest(hpcpkg, specs, True)
    assert "a graph has one interconnect" in hpcpkg("concretize", status=3).stderr


def test_a_refusal_lists_every_spec_that_clashes(hpcpkg):
    manifest(hpcpkg, ["serial", "parallel", "viewer", "solver", "zip@3"], True)
    lines = [line.strip() for line in hpcpkg("concretize", status=3).stderr.splitlines()]
    assert lines[0] == "error: data cannot have both +mpi and ~mpi"
    assert [line for line in lines if "clashes" in line] == [
        f"{spec} clashes with serial" for spec in ("parallel", "solver", "zip@3")
    ]


def test_a_clash_with_the_lockfile_says_so(hpcpkg):
    manifest(hpcpkg, ["viewer"], True)
    hpcpkg("concretize")
    hpcpkg("add", "parallel")
    said = hpcpkg("concretize", status=3).stderr
    assert "the lockfile has data@1" in said and "parallel clashes with the locked specs" in said
    hpcpkg("concretize", "--force")


@pytest.mark.parametrize("unify", [True, "when_possible"])
def test_a_spec_that_fails_by_itself_gets_its_own_error(hpcpkg, unify):
    manifest(hpcpkg, ["viewer", "serial", "parallel ^data~mpi", "solver"], unify)
    said = hpcpkg("concretize", status=3).stderr
    assert "parallel needs data+mpi" in said and "clashes" not in said


def test_a_long_solve_shows_its_progress_on_a_terminal(hpcpkg, tmp_path):
    git = shutil.which("git")
    write(tmp_path / "slow/git", f'#!/bin/sh\nsleep 1.1\nexec {git} "$@"\n').chmod(0o755)
    commit = "-c user.name=a -c user.email=a@example.org commit -q --allow-empty -m a"
    subprocess.run([git, "init", "-q", "-b", "main", tmp_path / "git"], check=True)
    subprocess.run([git, "-C", tmp_path / "git", *commit.split()], check=True)
    source = f"git: 'file://{tmp_path}/git'"
    hpcpkg.recipe("pinned", f"{source}\nversions: {{main: {{branch: main}}}}")
    manifest(hpcpkg, ["pinned", "viewer"], False)
    env = {"TERM": "xterm", "PATH": f"{tmp_path}/slow:{hpcpkg.env['PATH']}"}
    shown = hpcpkg.on_terminal("concretize", "-q", streams=["stderr"], env=env).decode()
    assert "1 of 2 specs are done (" in shown and "0 of 2" not in shown
    assert shown.rindex("\033[J") > shown.rindex("specs are done")
