"""The formats of every release stay readable, and newer ones are refused and left alone."""

import json
import platform
import re
import shutil
from pathlib import Path

import pytest
from caches import manifest_of
from faults import read_tree
from format_fixtures import (
    FORMATS,
    GENERATIONS,
    GIT_REF,
    PRESENT,
    SPLICED,
    move_holds,
    site_for,
    unpack,
)
from harness import output_of, write

pytestmark = pytest.mark.skipif(
    platform.machine() != "x86_64", reason="the fixtures are for x86_64"
)
installs_for_their_os = pytest.mark.skipif(
    "Debian GNU/Linux 12 " not in Path("/etc/os-release").read_text(),
    reason="the fixtures are for Debian 12, and no other OS may install under that label",
)
# A format in which only lockfiles have changed has no store.
WITH_STORES = sorted(path.parent for path in FORMATS.glob("*/store.json"))
each_format = pytest.mark.parametrize("fixtures", WITH_STORES, ids=lambda p: p.name)


def locked_hashes(fixtures):
    nodes = json.loads((fixtures / "env/hpcpkg.lock").read_text())["nodes"]
    return {node["name"]: node["hash"] for node in nodes}


def hashes(nodes):
    return {node["name"]: node["hash"] for node in nodes}


@each_format
def test_the_same_recipes_give_the_same_hashes(fixtures, tmp_path):
    assert hashes(site_for(fixtures, tmp_path).nodes("app+fast").values()) == locked_hashes(
        fixtures
    )


@each_format
@pytest.mark.parametrize("has_index", [True, False])
@installs_for_their_os
def test_a_store_is_listed_reused_and_changed(fixtures, tmp_path, has_index):
    site = site_for(fixtures, tmp_path)
    store = unpack(fixtures / "store.json", site.home / "store")
    move_holds(store, tmp_path)
    shutil.copytree(fixtures / "env", tmp_path / "env")
    if not has_index:
        (store / ".store/index.db").unlink()
    assert hashes(site.json("find", "app+fast", "lib", "tool")) == locked_hashes(fixtures)
    assert [node["name"] for node in site.json("find", "-x")] == ["app"]
    # The store was made at another path.
    assert "has moved" in site("verify", "--all", status=1).stdout
    site("reindex")
    site("verify", "--all")
    assert (site.prefix("app") / "share/link").read_text().strip() == str(site.prefix("lib"))
    assert "already installed" in site("install", "app+fast").stderr
    assert "the environment" in site("uninstall", "-y", "app", status=1).stderr
    site("gc", "-y")
    site("install", "app~fast")
    assert site.installed() == ["app", "app", "lib", "tool"]


@each_format
@installs_for_their_os
def test_a_lockfile_is_installed_as_it_is(fixtures, tmp_path):
    site = site_for(fixtures, tmp_path)
    env = shutil.copytree(fixtures / "env", tmp_path / "env")
    site("-e", env, "install")
    assert hashes(site.json("find")) == locked_hashes(fixtures)
    assert (env / "hpcpkg.lock").read_text() == (fixtures / "env/hpcpkg.lock").read_text()


@installs_for_their_os
def test_an_environment_from_before_generations_has_a_first_one(tmp_path):
    site = site_for(PRESENT, tmp_path)
    store = unpack(PRESENT / "store.json", site.home / "store")
    env = shutil.copytree(PRESENT / "env", tmp_path / "env")
    move_holds(store, tmp_path)
    site("reindex")
    assert site("-e", env, "env", "history").stdout.startswith("* 1 ")
    write(env / "hpcpkg.yaml", "specs: [app~fast]")
    site("-e", env, "install")
    site("gc", "-y")
    site("-e", env, "env", "rollback")
    assert (env / "hpcpkg.lock").read_text() == (PRESENT / "env/hpcpkg.lock").read_text()


@installs_for_their_os
def test_a_history_is_listed_collected_and_rolled_back(tmp_path):
    site = site_for(SPLICED, tmp_path)
    move_holds(unpack(GENERATIONS / "store.json", site.home / "store"), tmp_path)
    env = unpack(GENERATIONS / "env.json", tmp_path / "env")
    site("reindex")
    site("gc", "-y")
    assert "lib 1.0 -> 1.1" in site("-e", env, "env", "history").stdout
    site("-e", env, "env", "rollback")
    site("gc", "-y", "--keep-generations", "1")
    assert site("find", "--format", "{version}", "lib").stdout == "1.0\n"


@each_format
@installs_for_their_os
def test_a_cache_is_trusted_installed_and_relocated(fixtures, tmp_path):
    site = site_for(fixtures, tmp_path)
    site("mirror", "add", "old", unpack(fixtures / "cache.json", tmp_path / "cache"))
    assert "untrusted" in site("install", "--cache-only", "app+fast", status=1).stderr
    site("key", "trust", fixtures / "fixture.pub")
    site("install", "--cache-only", "app+fast")
    app, lib = site.prefix("app"), site.prefix("lib")
    assert (app / "share/link").read_text().strip() == str(lib)
    assert re.fullmatch(rb"\0/*%s\0" % re.escape(bytes(app)), (app / "app.bin").read_bytes())
    assert (lib / "include/lib.h").exists()
    site("verify", "--all")


@each_format
@installs_for_their_os
def test_a_secret_key_signs_for_its_public_half(fixtures, tmp_path):
    site = site_for(fixtures, tmp_path)
    site("install", "lib")
    site("buildcache", "push", "--key", fixtures / "fixture.secret", tmp_path / "new", "lib")
    site("uninstall", "-y", "lib")
    site("mirror", "add", "new", tmp_path / "new")
    site("key", "trust", fixtures / "fixture.pub")
    site("install", "--cache-only", "lib")


@installs_for_their_os
@pytest.mark.parametrize("source", ["store", "store with no index", "cache", "lockfile"])
def test_a_spliced_install_comes_back(tmp_path, source):
    site = site_for(SPLICED, tmp_path)
    if source == "lockfile":
        site("-e", shutil.copytree(SPLICED / "env", tmp_path / "env"), "install")
    elif source == "cache":
        site("mirror", "add", "old", unpack(SPLICED / "cache.json", tmp_path / "cache"))
        site("key", "trust", PRESENT / "fixture.pub")
        site("install", "--cache-only", "app")
    else:
        store = unpack(SPLICED / "store.json", site.home / "store")
        if source != "store":
            (store / ".store/index.db").unlink()
        assert "build_spec" in site.json("find", "app")[0]
        site("reindex")
    lock = json.loads((SPLICED / "env/hpcpkg.lock").read_text())
    (app,) = site.json("find", "app", "^lib@1.1")
    assert [app["hash"]] == lock["roots"]
    assert app["build_spec"] == site.nodes("--fresh", "app", "^lib@1.0")["app"]["hash"]
    text = (site.prefix(f"/{app['hash']}") / "share/app.txt").read_text()
    assert text.strip() == str(site.prefix("lib@1.1"))
    site("verify", "--all")


@installs_for_their_os
def test_a_git_ref_comes_back_without_its_repository(tmp_path):
    site = site_for(GIT_REF, tmp_path)
    unpack(GIT_REF / "store.json", site.home / "store")
    env = shutil.copytree(GIT_REF / "env", tmp_path / "env")
    site("reindex")
    assert "already installed" in site("-e", env, "install").stderr
    assert hashes(site.json("find", "lib@git.v1=1.0")) == locked_hashes(GIT_REF)
    assert (site.prefix("lib") / "README").read_text() == "tagged\n"
    assert (env / "hpcpkg.lock").read_text() == (GIT_REF / "env/hpcpkg.lock").read_text()


@pytest.fixture
def site(tmp_path):
    """All of the present format, ready to be made newer."""
    made = site_for(PRESENT, tmp_path)
    shutil.copytree(PRESENT / "repo", made.repo, dirs_exist_ok=True)
    made.options = ["--repo", made.repo]
    unpack(PRESENT / "store.json", made.home / "store")
    shutil.copytree(PRESENT / "env", tmp_path / "env")
    made("mirror", "add", "site", unpack(PRESENT / "cache.json", tmp_path / "cache"))
    made.env["HPCPKG_SIGNING_KEY"] = str(PRESENT / "fixture.secret")
    (tmp_path / "tree").mkdir()
    return made


def assert_refused(site, directory, commands, status=1, number=2):
    def state():
        return read_tree(directory), output_of("find", directory, "-printf", "%p %C@\n")

    before = state()
    for command in commands:
        error = site(*command.split(), status=status).stderr
        assert f"format {number}" in error, f"{command}\n{error}"
        assert re.search("newer|upgrade", error), f"{command}\n{error}"
        assert state() == before, command


def test_a_newer_store_is_refused(site):
    write(site.home / "store/.store/format", "2\n")
    commands = ["find", "install app", "install --cache-only lib", "uninstall -y -f app", "gc -y"]
    commands += ["mark -i app", "reindex", "develop --path tree tool", "-e env install"]
    commands += ["buildcache push site app", "-e env remove app"]
    assert_refused(site, site.home / "store", commands)


def test_a_newer_lockfile_is_refused(site):
    lock = site.directory / "env/hpcpkg.lock"
    site("-e", "env", "install")
    lock.write_text(lock.read_text().replace('"format": 1', '"format": 3', 1))
    commands = ["install", "install --add lib", "concretize", "concretize -f", "add lib"]
    commands += ["remove app", "uninstall -y app"]
    assert_refused(site, lock.parent, [f"-e env {command}" for command in commands], number=3)
    (lock.parent / "hpcpkg.yaml").unlink()
    assert_refused(site, lock.parent, [f"env create ./env {PRESENT}/env/hpcpkg.lock"], number=3)


@pytest.mark.parametrize("part", ["index", "entry"])
def test_a_newer_cache_is_refused(site, part):
    cache = site.directory / "cache"
    path = cache / "hpcpkg-cache/index" if part == "index" else manifest_of(cache, "lib")
    path.write_text(path.read_text().replace(f"hpcpkg-{part} 1", f"hpcpkg-{part} 2", 1))
    commands = ["push site app", "push --force site app", "prune site", "prune site app"]
    commands += ["update-index site"] if part == "index" else []
    assert_refused(site, cache, [f"buildcache {command}" for command in commands])
    site("uninstall", "-y", "--all")
    assert_refused(site, cache, ["install --cache-only app+fast"])


def test_a_newer_repository_is_refused(site):
    write(site.repo / "repo.yaml", "format: 2\nunheard-of: key\n")
    source = write(site.directory / "new-1.0.tar.gz", "")
    commands = ["spec app", "install app", "checksum --add-to-package lib 2"]
    commands += [f"create file://{source}", f"import spack {source} repo"]
    assert_refused(site, site.repo, commands, status=2)
