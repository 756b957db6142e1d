"""Kills, I/O errors, full disks, power loss, and file systems that lack something."""

import functools
import os
import re
import shutil
import signal
import subprocess

import faults
import pytest
from harness import output_of
from packages import is_running, scripted, state_of, unique_sleep, wait_until


@pytest.fixture(scope="session")
def injector(tmp_path_factory):
    program = faults.build_injector(tmp_path_factory.mktemp("injector"))
    trial = [program, "/", os.devnull, "none", "", "0", shutil.which("true")]
    if subprocess.run(trial, check=False).returncode:
        pytest.skip("this kernel does not let system calls be intercepted")
    return program


@pytest.fixture
def stage(injector):
    with faults.quick_directory() as directory:
        yield lambda scenario: faults.Stage(scenario, directory, injector)


@pytest.mark.parametrize("count", [3, pytest.param(40, marks=pytest.mark.slow)])
@pytest.mark.parametrize("scenario", faults.SCENARIOS)
def test_a_sample_of_faults_loses_nothing(injector, scenario, count):
    choose = functools.partial(faults.sample, count, f"{scenario} {count}")
    tried, problems = faults.try_points(injector, scenario, choose)
    print(faults.summary(scenario, tried, problems))
    assert not problems, "\n".join(problems)
    assert tried["not reached"] <= count // 2


@pytest.mark.parametrize(
    ("scenario", "fault", "pattern"),
    [
        ("repeated_install", "EIO", r"main openat .*/install.json"),
        ("gc", "EIO", r"main access (.*/explicit|env/hpcpkg.yaml|home/config.yaml)"),
        ("uninstall", "kill", r"main rmdir .*"),
        ("adding_an_output", "kill", r"worker (renameat2|rmdir) .*"),
        ("view_update", "kill", r"main rename .*"),
        ("removal_from_a_view", "kill", r"main rename .*"),
        ("rollback", "kill", r"main rename .*"),
    ],
)
def test_the_points_that_are_most_at_risk(stage, scenario, fault, pattern):
    scene = stage(scenario)
    points = [p for p in scene.points() if p.fault == fault and re.fullmatch(pattern, p.call)]
    assert points and [problem for p in points if (problem := scene.attempt(p)[1])] == []


def test_repeating_an_interrupted_rollback_goes_no_further_back(stage):
    scene = stage("rollback")
    last = [p for p in scene.points() if p.fault == "kill" and "state.json" in p.call][-1]
    scene.reset()
    assert scene.disturb(*last[1:])[0].returncode == faults.KILLED
    scene.site("-e", "env", "env", "rollback")
    assert faults.State(scene.site).files == scene.after.files


@pytest.mark.parametrize("scenario", ["uninstall", "gc"])
def test_a_full_disk_can_be_emptied(stage, scenario):
    scene = stage(scenario)
    first = next(point for point in scene.points() if point.fault == "full")
    scene.reset()
    done, _ = scene.disturb(*first[1:])
    assert done.returncode == 0 and faults.State(scene.site).files == scene.after.files


def test_an_output_is_added_where_directories_cannot_be_exchanged(stage):
    scene = stage("adding_an_output")
    exchange = next(point for point in scene.points() if "renameat2" in point.call)
    scene.reset()
    done, _ = scene.disturb("EINVAL", *exchange[2:])
    state = faults.State(scene.site)
    assert done.returncode == 0 and state.files == scene.after.files and not state.litter


def test_a_prefix_that_was_killed_between_two_renames_is_put_back(hpcpkg):
    scripted(hpcpkg, "a", "date +%N >$1/built")
    hpcpkg("install", "a")
    prefix = hpcpkg.prefix("a")
    built = (prefix / "built").read_text()
    prefix.rename(prefix.parent / f".store/replaced-{prefix.name}")
    hpcpkg("reindex")
    assert hpcpkg.installed() == ["a"]
    prefix.rename(prefix.parent / f".store/replaced-{prefix.name}")
    hpcpkg("install", "a")
    assert (prefix / "built").read_text() == built


@pytest.mark.parametrize("answer", ["ENOLCK", "ENOSYS"])
@pytest.mark.parametrize("scenario", ["first_install", "uninstall", "view_update"])
def test_a_file_system_with_no_locks_gets_claims_in_their_place(stage, scenario, answer):
    scene = stage(scenario)
    scene.reset()
    done, calls = scene.disturb(answer)
    assert done.returncode == 0, done.stderr
    assert any(re.match(r"\+main openat store/.store/locks.d/.", call) for call in calls)
    state = faults.State(scene.site)
    assert faults.matching(state.files, r"locks?\.d$", False) == scene.after.files
    assert not state.litter


def test_ctrl_c_ends_every_build_at_once(hpcpkg):
    sleeps = {name: unique_sleep() for name in "ab"}
    for name, sleep in sleeps.items():
        scripted(hpcpkg, name, f"trap '' INT TERM; touch $1/half; ({sleep}; true) & wait")
    hpcpkg("config", "add", "config:build_jobs:2")
    (hpcpkg.home / "store/.store/locks.d").mkdir(parents=True)
    with hpcpkg.start("install", "a", "b", process_group=0) as run:
        wait_until(lambda: all(map(is_running, sleeps.values())))
        os.killpg(run.pid, signal.SIGINT)
        assert run.wait(30) == -signal.SIGINT
    wait_until(lambda: not any(map(is_running, sleeps.values())), 10)
    # Not even a claim, which only this machine could clear.
    assert (
        list(hpcpkg.home.glob("store/[ab]-*")) + list(hpcpkg.home.glob("store/*/locks.d/*")) == []
    )


@pytest.mark.parametrize("then", [signal.SIGCONT, signal.SIGKILL], ids=["fg", "kill"])
def test_ctrl_z_suspends_the_builds_too(hpcpkg, then):
    sleep = unique_sleep()
    scripted(hpcpkg, "a", sleep)
    with hpcpkg.start("install", "a", process_group=0) as run:
        try:
            wait_until(lambda: is_running(sleep))
            os.killpg(run.pid, signal.SIGTSTP)
            assert os.WIFSTOPPED(os.waitpid(run.pid, os.WUNTRACED)[1])
            wait_until(lambda: state_of(sleep) == "T", 10)
            os.killpg(run.pid, then)
            if then == signal.SIGCONT:
                wait_until(lambda: state_of(sleep) == "S", 10)
        finally:
            run.kill()
    wait_until(lambda: not is_running(sleep), 10)


class Disk:
    """An ext4 image. A copy of it lacks all that the kernel has not yet written to the device."""

    def __init__(self, directory):
        self.image, self.mount = directory / "image", directory / "disk"
        self.mount.mkdir()
        output_of("mkfs.ext4", "-q", self.image, "32M")
        self.attach()

    def attach(self):
        output_of("mount", "-o", "loop,commit=600,noauto_da_alloc", self.image, self.mount)

    def detach(self):
        output_of("umount", self.mount)

    def lose_power(self):
        left = shutil.copy(self.image, self.image.with_name("left"))
        self.detach()
        os.replace(left, self.image)
        self.attach()


@pytest.fixture
def disk(tmp_path):
    try:
        made = Disk(tmp_path)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("it needs to mount an ext4 image")
    yield made
    made.detach()


@pytest.mark.slow
def test_what_a_command_has_finished_outlasts_a_power_loss(disk):
    site = faults.new_site(disk.mount / "site")
    scripted(site, "many", "cd $1; for i in $(seq 600); do echo $i > $i; done")
    site("key", "create", "site")
    (site.directory / "cache").mkdir()
    site("mirror", "add", "site", site.directory / "cache")
    faults.set_specs(site, "app")
    output_of("sync", "--file-system", disk.mount)
    for command in (
        "install app",
        "install many",
        "buildcache push site app",
        "uninstall -y app many",
        "install --cache-only --without dev app",
        "install --cache-only app",
        "mark --explicit lib",
        "-e env install",
    ):
        site(*command.split())
        finished = faults.State(site)
        unsynced = site.directory / "unsynced"
        unsynced.write_text("lost")
        disk.lose_power()
        assert not unsynced.exists(), "the power loss was not one"
        found = faults.State(site)
        assert (found.prefixes, found.view) == (finished.prefixes, finished.view), command
        kept = r"^cache/|^env/hpcpkg|/hold-|/format$"
        assert faults.matching(found.files, kept) == faults.matching(finished.files, kept), command
        site("find", *finished.prefixes)
        site("verify", "--all")
