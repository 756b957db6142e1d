"""Generations: the history, rollback, and what gc keeps."""

import json
import shutil

import pytest
from faults import read_tree
from harness import write
from stacks import Stack


@pytest.fixture
def stack(hpcpkg):
    stack = Stack(hpcpkg)
    stack.package("lib", "1 2 3 4 5")
    stack.package("app", uses=["lib"])
    stack.package("tool")
    return stack


def install(stack, *versions, rest=""):
    for version in versions:
        stack.manifest(f"specs: [app ^lib@{version}]\n{rest}")
        stack("install")


def test_an_install_is_a_generation_unless_nothing_changed(stack):
    install(stack, 1, 1, 2)
    stack("install", "--add", "tool")
    stack("remove", "tool")
    assert stack.generations() == "1 2 3 *4"
    lines = stack("env", "history").stdout.splitlines()
    assert lines[1].endswith("2 packages  install: lib 1 -> 2, 1 with a new hash")
    assert lines[3].startswith("* 4") and "remove tool: -tool" in lines[3]
    shown = stack("diff", "1", "3").stdout
    assert shown == stack("env", "diff", "1", "3").stdout
    signs = [line.split()[:2] for line in shown.splitlines()[2:]]
    assert signs == [["~", "lib"], ["~", "app"], ["+", "tool"]]
    (change,) = json.loads(stack("env", "diff", "--json").stdout)["packages"]
    assert change["name"] == "tool" and change["after"] is None


def test_a_rollback_goes_to_the_generation_that_was_in_force_before(stack):
    install(stack, 1, 2)
    stack("env", "rollback")
    stack.manifest("specs: [app ^lib@3]")
    stack("install")
    stack.built()
    stack("env", "rollback")
    assert stack.generations() == "*1 2 3" and stack.output("app") == ["app 1", "lib 1"]
    stack("env", "rollback", "2")
    assert stack.locked()["lib"] == "2" and stack.output("lib") == ["lib 2"]
    assert stack.built() == []


@pytest.mark.parametrize("words", ["env rollback 7", "env rollback x", "diff 1 7", "env diff 0"])
def test_a_generation_that_does_not_exist_changes_nothing(stack, words):
    install(stack, 1, 2)
    before = read_tree(stack.dir)
    errors = stack(*words.split(), status=2).stderr
    assert errors.count("error:") == 1 and "has no generation" in errors
    assert read_tree(stack.dir) == before


def test_there_is_nothing_before_the_first_generation(stack):
    stack.manifest("specs: [tool]")
    assert "no generation in force" in stack("env", "rollback", status=1).stderr
    stack("install")
    assert "no generation before 1" in stack("env", "rollback", status=1).stderr


def test_a_rollback_leaves_the_manifest_and_outlasts_install(stack):
    install(stack, 1)
    text = "# my note\nspecs:\n- app ^lib@2\n- tool\n"
    manifest = stack.manifest(text)
    stack("install")
    assert "it adds app ^lib@2" in stack("env", "rollback").stderr
    assert "rollback to generation 1 stays in force" in stack("install").stderr
    assert manifest.read_text() == text and stack.generations() == "*1 2"
    assert stack("run", "--", "app").stdout == "app 1\nlib 1\n"

    stack("remove", "tool")
    assert stack.output("app") == ["app 1", "lib 1"]
    assert "would undo the rollback" in stack("install", "--add", "lib", status=1).stderr
    assert stack.output("app") == ["app 1", "lib 1"]

    assert "~ lib" in stack("concretize").stdout
    assert "warning" not in stack("install").stderr
    assert stack.output("app") == ["app 1", "lib 2"]


def test_a_manifest_that_agrees_again_ends_the_rollback(stack):
    install(stack, 1, 2)
    stack("env", "rollback")
    shutil.copy(stack.dir / ".hpcpkg-env/history/1/hpcpkg.yaml", stack.dir)
    assert "warning" not in stack("install").stderr
    install(stack, 2)
    assert stack.output("lib") == ["lib 2"]


def test_a_lockfile_that_was_never_installed_is_kept(stack):
    install(stack, 1)
    stack.fail_builds_of("app")
    stack.manifest("specs: [app ^lib@2]")
    stack("install", status=1)
    failed = (stack.dir / "hpcpkg.lock").read_text()
    stack("env", "rollback")
    assert stack.locked()["lib"] == "1" and stack.generations() == "*1"
    assert [path.read_text() for path in stack.dir.glob(".hpcpkg-env/replaced-*")] == [failed]


def test_a_view_that_cannot_go_back_stops_the_whole_rollback(stack):
    stack.manifest("specs: [app, tool]\nview: {default: true, second: true}")
    stack("install")
    stack("remove", "tool")
    write(stack.dir / ".hpcpkg-env/view-second/bin/tool", "mine")
    assert "view-second/bin/tool" in stack("env", "rollback", status=1).stderr
    assert "tool" not in stack.locked() and not (stack.view / "bin/tool").exists()
    assert stack.generations() == "1 *2"


def test_gc_keeps_three_generations_and_what_the_user_asked_for(stack):
    install(stack, 1, 2, 3, 4, 5)
    stack.hpcpkg("install", "app", "^lib@1")

    def libraries():
        return stack.hpcpkg("find", "--format", "{version}", "lib").stdout.split()

    stack.hpcpkg("gc", "-y")
    assert sorted(libraries()) == ["1", "3", "4", "5"]
    assert "(no longer installed)" in stack("env", "history").stdout.splitlines()[1]
    assert "needs 2 packages that are no longer" in stack("env", "rollback", "2", status=1).stderr
    stack("env", "rollback", "3")
    stack("gc", "-y", "--keep-generations", "1")
    assert sorted(libraries()) == ["1", "3"] and stack.output("app") == ["app 1", "lib 3"]
    stack("gc", "--keep-generations", "0", status=2)


def test_a_rollback_onto_an_external_that_is_gone_is_refused(stack, tmp_path):
    for version in "12":
        write(tmp_path / f"mpi{version}/lib/libmpi.so", "")
        external = f"{{spec: vendor@{version}, prefix: {tmp_path}/mpi{version}}}"
        stack.package("solver", depends=["vendor"])
        stack.manifest(f"specs: [solver]\npackages: {{vendor: {{externals: [{external}]}}}}")
        stack("concretize", "--force")
        stack("install")
    shutil.rmtree(tmp_path / "mpi1")
    assert "generation 1 would not run" in stack("env", "rollback", status=1).stderr
    assert stack.generations() == "1 *2"


@pytest.mark.parametrize("first", ["env history", "concretize", "install"])
def test_an_environment_without_a_history_is_its_own_first_generation(stack, first):
    install(stack, 1)
    shutil.rmtree(stack.dir / ".hpcpkg-env/history")
    stack.manifest("specs: [app ^lib@2]")
    stack(*first.split())
    stack("install")
    stack.hpcpkg("gc", "-y")
    stack("env", "rollback")
    assert stack.generations() == "*1 2" and stack.output("app") == ["app 1", "lib 1"]


def test_a_damaged_history_names_the_way_out(stack):
    install(stack, 1, 2)
    record = write(stack.dir / ".hpcpkg-env/history/1/generation.json", "{")
    assert f"remove {record.parent}" in stack("install", status=2).stderr
    write(record, '{"format": 2}')
    assert "use a newer hpcpkg" in stack("env", "history", status=1).stderr
    shutil.rmtree(record.parent)
    stack("install")
    assert stack.generations() == "*2"
