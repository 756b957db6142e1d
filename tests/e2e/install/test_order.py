"""Which of the ready packages starts first, and the estimate of the time that is left."""

import os
import pty
import re
import subprocess

from harness import write
from packages import scripted


def built(hpcpkg, *specs):
    return re.findall(r"Building ([\w-]+)@", hpcpkg("install", "-j1", *specs).stderr)


def set_times(hpcpkg, **seconds):
    lines = (f"{time * 1000} {name} {name}@1.0\n" for name, time in seconds.items())
    write(hpcpkg.home / "cache/build-times", "".join(lines) + "damaged\nx quick quick@0.1")


def test_a_build_that_was_long_starts_first_the_next_time(hpcpkg):
    go = hpcpkg.directory / "go"
    scripted(hpcpkg, "a", "")
    scripted(hpcpkg, "b", f"[ -e {go} ] || sleep 1")
    assert built(hpcpkg, "a", "b") == ["a", "b"]
    times = (hpcpkg.home / "cache/build-times").read_text().splitlines()
    recorded = {name: int(time) for time, name, _ in map(str.split, times)}
    assert recorded["b"] >= 1000
    go.touch()
    hpcpkg("uninstall", "-y", "--all")
    assert built(hpcpkg, "a", "b") == sorted("ab", key=lambda name: -recorded[name])


def test_the_longest_path_counts_and_not_the_longest_build(hpcpkg):
    for name in ("alone", "short", "zero"):
        scripted(hpcpkg, name, "")
    scripted(hpcpkg, "long", "", "depends: [zero]")
    set_times(hpcpkg, alone=300, short=20, zero=1, long=600)
    done = hpcpkg("install", "-j1", "short", "alone", "long")
    assert re.findall(r"Building (\w+)@", done.stderr) == ["zero", "long", "alone", "short"]
    assert re.search(r"there is about 15m2[01]s left", done.stderr)


def test_device_code_and_large_sources_start_first_on_a_first_install(hpcpkg):
    scripted(hpcpkg, "a-tool", "")
    steps = "steps: {install: [{run: [cp, README, '${prefix}']}]}"
    hpcpkg.package("large", steps, {"README": os.urandom(400_000).hex()})
    hpcpkg.package(
        "nccl-like",
        "variants: {cuda_arch: {default: '90', architectures: cuda}}\n"
        "steps: {install: [{run: ['false']}]}",
    )
    said = hpcpkg("install", "-j1", "a-tool", "large", "nccl-like", status=1).stderr
    assert re.findall(r"Building ([\w-]+)@", said) == ["nccl-like", "large", "a-tool"]
    assert " left" not in said


def test_a_terminal_shows_the_time_left(hpcpkg):
    scripted(hpcpkg, "known", "")
    scripted(hpcpkg, "new", "")
    scripted(hpcpkg, "last", "", "depends: [known, new]")
    set_times(hpcpkg, known=7200, last=3630)
    ours, theirs = pty.openpty()
    command = hpcpkg.command("install", "-j1", "last")
    with subprocess.Popen(command, env=hpcpkg.env | {"TERM": "xterm"}, stderr=theirs) as install:
        shown = b""
        while b"Installed last" not in shown:
            shown += os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)
    assert install.returncode == 0
    assert b"0 of 3 done, 1 jobs, at least 3h00m left" in shown
    assert b"2 of 3 done, 1 jobs, about 1h00m left" in shown
