"""`install --overwrite`."""

import signal

import pytest
from caches import other_machine, prefixes_in
from harness import output_of, write
from packages import dynamic_entry, library, scripted, wait_until


@pytest.fixture
def script(hpcpkg, tmp_path):
    """Installs `tool`, whose build runs a script that its hash does not cover."""
    path = write(tmp_path / "outside/script", 'echo "first $1" > "$1/data"')
    scripted(hpcpkg, "tool", f". {path}")
    hpcpkg("install", "tool")
    return path


def data(hpcpkg):
    prefix = hpcpkg.prefix("tool")
    return (prefix / "data").read_text().replace(str(prefix), "PREFIX")


def test_a_damaged_library_is_built_again_under_its_dependents(hpcpkg):
    library(hpcpkg, "base")
    library(hpcpkg, "low", "base")
    library(hpcpkg, "top", "low")
    hpcpkg("install", "top")
    low = hpcpkg.prefix("low")
    rpath = dynamic_entry(low / "bin/low", "RPATH")
    for _ in range(2):
        (low / "lib/liblow.so").unlink()
        (low / "stray").touch()
        assert hpcpkg("install", "--overwrite", "-y", "low").stderr.count("Building") == 1
        assert output_of(hpcpkg.prefix("top") / "bin/top") == "3" and not (low / "stray").exists()
        assert dynamic_entry(low / "bin/low", "RPATH") == rpath
    hpcpkg("verify", "--all")
    assert len(prefixes_in(hpcpkg)) == 3 and not list(hpcpkg.home.glob("cache/stage/*"))


def test_the_old_install_survives_a_failed_build(hpcpkg, script):
    script.write_text('echo half > "$1/data"; echo "x.c:1: error: no luck"; exit 1')
    said = hpcpkg("install", "--overwrite", "tool", status=1).stderr
    assert "no luck" in said and "the stage is kept" in said
    assert data(hpcpkg) == "first PREFIX\n"
    hpcpkg("verify", "--all")
    script.write_text('echo "second $1" > "$1/data"')
    (node,) = hpcpkg.json("install", "--overwrite", "--dry-run", "tool")["nodes"]
    assert node["action"] == "build" and data(hpcpkg) == "first PREFIX\n"
    hpcpkg("install", "--overwrite", "tool")
    assert data(hpcpkg) == "second PREFIX\n"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_old_install_stays_in_use_and_survives_a_signal(hpcpkg, script, number):
    script.write_text('touch "$1/begun"; sleep 600')
    install = hpcpkg.start("install", "--overwrite", "tool")
    wait_until(lambda: list(hpcpkg.home.glob("store/.store/draft-*/tool-*/begun")))
    assert data(hpcpkg) == "first PREFIX\n"
    install.send_signal(number)
    install.communicate()
    hpcpkg("verify", "--all")
    wait_until(lambda: hpcpkg("gc", "-y") and not list(hpcpkg.home.glob("store/.store/*/*/begun")))
    assert data(hpcpkg) == "first PREFIX\n"


def test_a_cache_supplies_it_unless_that_is_refused(hpcpkg, script):
    hpcpkg("mirror", "add", "--unsigned", "site", "./cache")
    hpcpkg("buildcache", "push", "site", "tool")
    script.write_text('echo second > "$1/data"')
    (hpcpkg.prefix("tool") / "data").unlink()
    hpcpkg("install", "--overwrite", "tool")
    assert data(hpcpkg) == "first PREFIX\n"
    hpcpkg("install", "--overwrite", "--no-cache", "tool")
    assert data(hpcpkg) == "second\n"


def test_what_is_absent_is_installed_and_an_upstream_is_left_alone(hpcpkg, script, tmp_path):
    user = other_machine(hpcpkg, tmp_path / "user", trusts=False)
    user("install", "--overwrite", "tool")
    user("uninstall", "-y", "tool")
    user.config(f"upstreams: {{site: {{install_tree: {hpcpkg.home}/store}}}}")
    assert "upstream site" in user("install", "--overwrite", "tool", status=1).stderr
    assert (
        "--only" in user("install", "--overwrite", "--only=dependencies", "tool", status=2).stderr
    )
