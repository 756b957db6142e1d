"""Scheduling: what is built, in which order, and what a failure or a signal leaves behind."""

import re
import shutil
import signal
from pathlib import Path

import pytest
from harness import output_of
from packages import is_running, library, scripted, unique_sleep, wait_until


def prefixes(hpcpkg):
    return sorted(path.name.split("-")[0] for path in hpcpkg.home.glob("store/*-1.0-*"))


def test_a_chain_is_built_once_and_runs(hpcpkg):
    library(hpcpkg, "low")
    library(hpcpkg, "high", below="low")
    first = hpcpkg("install", "high")
    assert first.stdout == f"[+] {hpcpkg.prefix('low')}\n[+] {hpcpkg.prefix('high')}\n"
    assert "\033" not in first.stderr
    assert output_of(hpcpkg.prefix("high") / "bin/high", env={}) == "2"
    assert not list(hpcpkg.home.glob("cache/stage*/*"))
    again = hpcpkg("install", "high")
    assert again.stdout == first.stdout
    assert "already installed" in again.stderr and "Building" not in again.stderr
    assert re.findall(r"^(...) +\^?(\w+)@", hpcpkg("spec", "high").stdout, re.M) == [
        ("[+]", "high"),
        ("[e]", "gcc"),
        ("[e]", "gmake"),
        ("[+]", "low"),
    ]


def test_a_deleted_dependency_is_restored(hpcpkg):
    library(hpcpkg, "low")
    library(hpcpkg, "high", below="low")
    hpcpkg("install", "high")
    shutil.rmtree(hpcpkg.prefix("low"))
    assert re.findall(r"Building (\w+)", hpcpkg("install", "high").stderr) == ["low"]
    assert output_of(hpcpkg.prefix("high") / "bin/high") == "2"


def test_only_a_change_to_the_build_makes_a_new_install(hpcpkg):
    recipe = scripted(hpcpkg, "tool", "true", "summary: old")
    hpcpkg("install", "tool")
    installed = hpcpkg.nodes("tool")["tool"]["hash"]
    recipe.write_text(recipe.read_text().replace("summary: old", "summary: new"))
    assert hpcpkg.nodes("--fresh", "tool")["tool"]["hash"] == installed
    recipe.write_text(recipe.read_text() + "env: {MODE: fast}\n")
    assert hpcpkg.nodes("tool")["tool"]["hash"] != installed
    assert hpcpkg.nodes(f"tool/{installed}")["tool"]["hash"] == installed


def test_a_failure_shows_its_cause_and_stops_only_its_dependents(hpcpkg):
    scripted(hpcpkg, "bad", 'touch "$1/half"; echo "x.c:1: error: the cause"; seq 500; exit 7')
    scripted(hpcpkg, "good", "true")
    scripted(hpcpkg, "top", "true", "depends: [bad, good]")
    errors = hpcpkg("install", "-j1", "top", status=1).stderr
    assert "exited with status 7" in errors and "error: the cause" in errors
    assert "250" not in errors.split()
    assert "Not built, because bad failed: top" in errors
    log = Path(re.search(r"whole log: (\S+)", errors)[1])
    assert "\n250\n" in log.read_text() and (log.parent / "source/README").exists()
    assert hpcpkg.installed() == prefixes(hpcpkg) == ["good"]


def test_fail_fast_starts_nothing_more(hpcpkg):
    scripted(hpcpkg, "bad", "false")
    scripted(hpcpkg, "good", "true")
    hpcpkg("install", "-j1", "--fail-fast", "bad", "good", status=1)
    assert hpcpkg.installed() == []


def test_a_build_that_installs_nothing_fails(hpcpkg):
    hpcpkg.package("empty", "steps: {install: [{run: ['true']}]}")
    assert "installed nothing" in hpcpkg("install", "empty", status=1).stderr
    assert prefixes(hpcpkg) == []


def test_a_killed_compiler_is_put_down_to_memory(hpcpkg):
    scripted(hpcpkg, "big", "kill -9 $$")
    assert "lack of memory" in hpcpkg("install", "big", status=1).stderr


def test_a_full_disk_is_named(hpcpkg):
    scripted(hpcpkg, "big", "cat /etc/passwd > /dev/full")
    assert f"the disk that holds {hpcpkg.home}" in hpcpkg("install", "big", status=1).stderr


def test_independent_nodes_build_side_by_side(hpcpkg, tmp_path):
    hpcpkg.let_builds_write(tmp_path)
    for name, other in ("ab", "ba"):
        wait = f"for i in $(seq 3000); do [ -e {tmp_path}/{other} ] && break; sleep .01; done"
        scripted(hpcpkg, name, f"touch {tmp_path}/{name}; {wait}; test -e {tmp_path}/{other}")
    hpcpkg("install", "-j2", "a", "b")
    assert hpcpkg.installed() == ["a", "b"]


def test_all_builds_share_one_budget_of_jobs(hpcpkg, tmp_path):
    hpcpkg.let_builds_write(tmp_path)
    trace = tmp_path / "trace"
    makefile = (
        f"all: 1 2 3 4 5 6\n1 2 3 4 5 6:\n\techo 1 >> {trace}; sleep .15; echo -1 >> {trace}\n"
        "install:\n\ttouch $(PREFIX)/stamp\n"
    )
    for name in "ab":
        hpcpkg.package(name, "use: [makefile]", {"Makefile": makefile})
    hpcpkg("install", "-j3", "a", "b")
    changes = [int(line) for line in trace.read_text().split()]
    assert max(sum(changes[:end]) for end in range(len(changes))) == 3


def test_memory_bounds_the_jobs(hpcpkg):
    hpcpkg.package("big", "memory_per_job: 1000T\nsteps: {build: [{run: [echo, '${jobs}']}]}")
    plan = hpcpkg.json("install", "--dry-run", "-j64", "big")
    assert plan["jobs"] == 1 and plan["nodes"][0]["steps"][0]["argv"] == ["echo", "1"]


def test_a_dry_run_prints_what_a_real_run_does(hpcpkg):
    library(hpcpkg, "low", text="args: [EXTRA=-lm]")
    text = hpcpkg("install", "--dry-run", "low").stdout
    assert re.search(r"install:\n +make PREFIX=\$STORE/low-1.0-\w+ EXTRA=-lm install\n", text)
    plan = hpcpkg.json("install", "--dry-run", "low")["nodes"][-1]
    assert not (hpcpkg.home / "store").exists()
    hpcpkg("install", "--keep-stage", "low")
    log = Path(plan["stage"], "build.log").read_text()
    assert re.findall(r"^==> \[(?:build|install)\] in \S+: (.*)", log, re.M) == [
        " ".join(step["argv"]) for step in plan["steps"]
    ]
    assert dict(re.findall(r"\[environment\] (\w+)=(.*)", log)) == plan["environment"]
    assert Path(plan["prefix"]) == hpcpkg.prefix("low")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_builds_end_with_hpcpkg(hpcpkg, tmp_path, number):
    sleep, again = unique_sleep(), tmp_path / "again"
    scripted(hpcpkg, "slow", f"[ -e {again} ] || {{ {sleep} & wait; }}")
    with hpcpkg.start("install", "slow") as run:
        wait_until(lambda: is_running(sleep))
        run.send_signal(number)
        assert run.wait(30) == -number
    wait_until(lambda: not is_running(sleep))
    again.touch()
    assert hpcpkg.installed() == []
    hpcpkg("install", "slow")
    assert hpcpkg.installed() == ["slow"]


def test_two_installs_at_once_build_once(hpcpkg, tmp_path):
    hpcpkg.let_builds_write(tmp_path)
    started, go = tmp_path / "started", tmp_path / "go"
    scripted(hpcpkg, "tool", f"echo x >> {started}; until [ -e {go} ]; do sleep .01; done")
    with hpcpkg.start("install", "tool") as first:
        wait_until(started.exists)
        with hpcpkg.start("install", "tool") as second:
            waited = any("Waiting for another process" in line for line in second.stderr)
            go.touch()
            assert waited and (first.wait(30), second.wait(30)) == (0, 0)
    assert started.read_text() == "x\n"


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_live_progress(hpcpkg, no_color):
    scripted(hpcpkg, "tool", "true")
    shown = hpcpkg.on_terminal("install", "tool", env={"TERM": "xterm", "NO_COLOR": no_color})
    assert b"0 of 1 done" in shown and b"\033[J" in shown
    assert bool(re.search(rb"\033\[[\d;]+m", shown)) == (not no_color)


def test_verbose_shows_the_whole_log(hpcpkg):
    scripted(hpcpkg, "tool", "echo $((6 * 7))")
    assert hpcpkg("install", "-v", "tool").stderr.count("\n42\n") == 1


def test_checks_run_only_when_asked_for(hpcpkg):
    recipe = scripted(hpcpkg, "tool", "true")
    recipe.write_text(recipe.read_text() + "  check: [{run: ['false']}]\n")
    assert "failed in check" in hpcpkg("install", "--test", "tool", status=1).stderr
    hpcpkg("install", "tool")
