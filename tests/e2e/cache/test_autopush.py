"""Mirrors with `autopush: true`."""

from caches import listed, other_machine
from packages import scripted


def names(hpcpkg, mirror):
    return sorted(entry["name"] for entry in listed(hpcpkg, mirror))


def test_what_is_built_is_pushed_even_if_another_build_fails(hpcpkg, tmp_path):
    scripted(hpcpkg, "old", "")
    scripted(hpcpkg, "low", "")
    scripted(hpcpkg, "top", "", "depends: [low]")
    scripted(hpcpkg, "bad", "exit 1")
    hpcpkg("key", "create", "site")
    hpcpkg("install", "old")
    hpcpkg("mirror", "add", "--autopush", "site", "./site")
    hpcpkg("mirror", "add", "--autopush", "--unsigned", "scratch", "./scratch")
    (tmp_path / "plain").mkdir()
    hpcpkg("mirror", "add", "plain", "./plain")
    assert "Pushing" not in hpcpkg("install", "--dry-run", "top").stderr
    assert "warning" not in hpcpkg("install", "old", "top", "bad", status=1).stderr
    assert names(hpcpkg, "site") == names(hpcpkg, "scratch") == ["low", "top"]
    assert {entry["signer"] for entry in listed(hpcpkg)} == {"site", None}
    assert names(hpcpkg, "plain") == []

    user = other_machine(hpcpkg, tmp_path / "user", tmp_path / "site")
    user("mirror", "add", "--autopush", "--unsigned", "own", "./own")
    assert "Pushing" not in user("install", "--cache-only", "top").stderr


def test_a_push_that_fails_leaves_the_install_and_says_how_to_repeat_it(hpcpkg):
    scripted(hpcpkg, "tool", "")
    hpcpkg("mirror", "add", "--autopush", "site", "./site")
    hpcpkg("mirror", "add", "--autopush", "--unsigned", "scratch", "./scratch")
    said = hpcpkg("install", "tool", status=1).stderr
    assert "could not be pushed to site\n" in said and "key create" in said
    assert hpcpkg.installed() == names(hpcpkg, "scratch") == ["tool"]
    hpcpkg("key", "create", "site")
    hpcpkg(*said.rpartition("run: hpcpkg ")[2].split())
    assert names(hpcpkg, "site") == ["tool"]
