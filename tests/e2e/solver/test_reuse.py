"""Reuse takes installs from the store's index, which must never change an answer."""

import json
import shutil
import sqlite3
import subprocess
import time

import pytest
from harness import write

LIBRARY = 'source: none\nversions: ["2", "1"]\nvariants: {tag: {default: a, help: Any word}}\n'
APP = 'source: none\nversions: ["1"]\ndepends: [lib]\n'


@pytest.fixture
def site(hpcpkg):
    hpcpkg.config("config: {detect: false}")
    hpcpkg.recipe("lib", LIBRARY)
    hpcpkg.recipe("app", APP)
    hpcpkg("install", "lib@1")
    return hpcpkg


def test_an_install_that_was_deleted_by_hand_is_not_reused(site):
    assert site.nodes("app")["lib"]["version"] == "1"
    shutil.rmtree(site.prefix("lib"))
    assert site.nodes("app")["lib"]["version"] == "2"


def test_a_damaged_node_in_the_index_changes_no_answer(site):
    before = site.nodes("app")
    with sqlite3.connect(site.home / "store/.store/index.db") as index:
        ((code,),) = index.execute("SELECT code FROM nodes")
        assert b"\0a\0" in code
        index.execute("UPDATE nodes SET code = ?", [code.replace(b"\0a\0", b"\0b\0")])
    index.close()
    assert site.nodes("app") == before


def test_only_the_install_that_links_an_external_where_it_is_now_is_reused(site, tmp_path):
    site.recipe("user", LIBRARY + "depends: [tool]\n")
    site.recipe("tool", "buildable: false\n")
    config = site.config("")

    def move_tool(place):
        (tmp_path / place / "lib").mkdir(parents=True, exist_ok=True)
        external = {"spec": "tool@1", "prefix": str(tmp_path / place)}
        config.write_text(json.dumps({"packages": {"tool": {"externals": [external]}}}))

    for place in ("old", "new"):
        move_tool(place)
        site("install", "user@1", f"tag={place}")
    for place in ("old", "new"):
        move_tool(place)
        assert site.nodes("user")["user"]["variants"]["tag"] == place
        site("reindex")


def test_a_notice_comes_once_though_the_recipe_index_was_stale(site):
    site.recipe("app", APP.replace("[lib]", "[api, picky]"))
    site.recipe("picky", 'source: none\nversions: ["1"]\nvariants: {x: X}\nconflicts: ["~x"]\n')
    site.recipe("second", LIBRARY + "provides: [api]\n")
    first = site.recipe("first", LIBRARY)
    time.sleep(0.1)  # The index does not trust files that have only just changed.
    assert "second" in site.nodes("app")
    first.write_text(LIBRARY + "provides: [api]\n")
    done = site("spec", "app")
    assert "^first" in done.stdout
    assert done.stderr.count("picky has +x") == 1


CHANGES = {
    "added": "depends: [lib, extra]",
    "removed": "",
    "another type": "run_depends: [lib]",
    "one type less": "link_depends: [lib]",
    "constraint": "depends: [lib@2]",
    "conflict": "depends: [lib]\nconflicts: [^lib@1]",
}


@pytest.mark.parametrize("is_cached", [False, True])
@pytest.mark.parametrize("rules", CHANGES.values(), ids=CHANGES)
def test_changed_dependencies_below_the_root_end_reuse(site, tmp_path, rules, is_cached):
    site.recipe("extra", LIBRARY)
    site.recipe("top", APP.replace("[lib]", "[app]"))
    site("install", "top")
    if is_cached:
        site("key", "create", "site")
        site("buildcache", "push", tmp_path / "cache", "top")
        site("mirror", "add", "site", tmp_path / "cache")
        site("uninstall", "-y", "--all")
    before = site.nodes("top")
    assert before["lib"]["version"] == "1"
    site.recipe("app", APP.replace("depends: [lib]", rules))
    after = site.nodes("top")
    assert after["app"]["hash"] != before["app"]["hash"]
    assert after["top"]["hash"] != before["top"]["hash"]
    assert site.nodes(f"/{before['top']['hash']}") == before


def test_a_constraint_that_the_install_meets_is_no_change(site):
    site("install", "app")
    before = site.nodes("app")
    site.recipe("app", APP.replace("[lib]", '["lib@1:"]') + "test_depends: [absent]\n")
    assert site.nodes("app") == before


@pytest.mark.parametrize("change", ["env: {FIXED: yes}", "run_depends: [extra]"])
def test_an_environment_stops_when_a_locked_recipe_changes(site, tmp_path, change):
    site.recipe("extra", LIBRARY)
    write(tmp_path / "e/hpcpkg.yaml", "specs: [app]\n")
    site("-e", tmp_path / "e", "install")
    site.recipe("lib", f"{LIBRARY}{change}\n")
    errors = site("-e", tmp_path / "e", "install", status=1).stderr
    assert "its recipe has changed" in errors and "lib@1/" in errors
    assert "outdated: lib@1/" in site("-e", tmp_path / "e", "env", "status").stdout
    site("-e", tmp_path / "e", "concretize", "--force")
    site("-e", tmp_path / "e", "install")


def test_a_pin_or_another_hosts_facts_are_no_change_to_an_environment(site, tmp_path):
    site.recipe("app", APP + "when: {host=slingshot: {depends: [extra], env: {A: b}}}\n")
    site.recipe("extra", LIBRARY)
    write(tmp_path / "e/hpcpkg.yaml", f"specs: [app, lib/{site.nodes('lib')['lib']['hash']}]\n")
    site.config("host: {facts: {slingshot: true}}")
    site("-e", tmp_path / "e", "install")
    assert "extra" in site.installed()
    site.config("host: {facts: {slingshot: false}}")
    site.recipe("lib", LIBRARY + "env: {FIXED: yes}\n")
    site("-e", tmp_path / "e", "install")


def solve_traced(site, log):
    """The answer, and how many calls on files it took."""
    command = [
        "strace",
        "-o",
        log,
        "-e",
        "trace=%file,%desc",
        *site.command("spec", "--json", "app"),
    ]
    env = site.env | {"ASAN_OPTIONS": "detect_leaks=0"}  # Its leak check cannot be traced.
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=True)
    return done.stdout, len(log.read_text().splitlines())


@pytest.mark.slow
def test_unrelated_installs_and_cache_entries_change_nothing_and_are_not_read(site, tmp_path):
    cache = tmp_path / "cache"
    site.recipe("other", LIBRARY)
    site("key", "create", "site")
    site("install", "other")
    site("buildcache", "push", cache, "lib", "other")
    site("mirror", "add", "site", cache)
    site("spec", "app")
    answer, calls = solve_traced(site, tmp_path / "log")

    for node in site.json("spec", *(f"other tag=t{i}" for i in range(1000)))["nodes"]:
        record = {"format": 1, "roots": [node["hash"]], "installed_at": 0, "nodes": [node]}
        prefix = site.home / f"store/other-2-{node['hash']}"
        write(prefix / ".hpcpkg/install.json", json.dumps(record))
    site("reindex")
    assert len(site.installed()) > 1000
    (manifest,) = cache.glob("hpcpkg-cache/entries/other/*.manifest")
    for i in range(10_000):
        write(manifest.parent.with_name(f"other{i % 500}") / f"{i:032}.manifest", "never read")
    for _ in range(3):
        crowded_answer, crowded_calls = solve_traced(site, tmp_path / "log")
        assert crowded_answer == answer
        assert crowded_calls < calls * 1.1


@pytest.mark.parametrize("salt", range(4))
def test_the_hash_does_not_choose_among_installs(hpcpkg, salt):
    """The salt varies the order of the hashes."""
    hpcpkg.config("config: {detect: false}")
    variants = f"variants: {{debug: {{default: false}}, salt: {{default: s{salt}}}}}"
    for name, more in {
        "app": "depends: [mid]\nbuild_depends: [tool]",
        "mid": "depends: [lib]",
        "lib": "when: {'@2': {depends: [old@1+debug]}}",
        "old": "",
        "tool": "",
    }.items():
        hpcpkg.recipe(name, f"source: none\nversions: [1, 2]\n{variants}\n{more}")
    best = hpcpkg.nodes("app")
    others = ["app+debug", "app ^lib@1", "app ^lib+debug", "app ^mid@1", "app %tool@1"]
    for request in [*others, "app cflags=-g", "app"]:
        hpcpkg("install", "--fresh", request)
    for name in ("app", "mid", "lib"):
        assert hpcpkg.nodes(name)[name]["hash"] == best[name]["hash"]
    hpcpkg.config("packages: {lib: {variants: +debug}}")
    assert hpcpkg.nodes("app")["lib"]["variants"]["debug"]


def test_a_root_that_is_solved_apart_may_be_reused_below_another(site):
    manifest = "{specs: [app, lib], view: false, concretizer: {unify: false, reuse: dependencies}}"
    env = write(site.directory / "env/hpcpkg.yaml", manifest).parent
    site("-e", env, "concretize")
    nodes = json.loads((env / "hpcpkg.lock").read_text())["nodes"]
    assert [node["version"] for node in nodes if node["name"] == "lib"] == ["1", "2"]
