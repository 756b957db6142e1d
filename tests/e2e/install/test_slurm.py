"""`install --slurm`: its options, and builds on a real Slurm."""

import os
import shutil
import signal
import time

import pytest
from caches import archives_in, flip_a_bit, other_machine, prefixes_in
from harness import output_of, sha256, tarball, write
from packages import library, scripted, spliced_stack, wait_until
from slurm import cluster
from webserver import WebServer

ODD = """it's "odd" $HOME ${{ x }} %j"""


@pytest.fixture(scope="module")
def running_cluster():
    with cluster() as started:
        yield started


@pytest.fixture
def slurm(running_cluster, hpcpkg):
    hpcpkg.env |= running_cluster.env
    yield running_cluster
    left = running_cluster.queue()
    if left:
        running_cluster("scancel", *(number for number, _ in left.values()))
    wait_until(lambda: not running_cluster.queue())


def diamond(hpcpkg, left="", right=""):
    scripted(hpcpkg, "base", "")
    scripted(hpcpkg, "left", left, "depends: [base]")
    scripted(hpcpkg, "right", right, "depends: [base]")
    scripted(hpcpkg, "top", "", "depends: [left, right]")


def job_of(slurm, stderr, name):
    """What Slurm knows of the job that built a package."""
    (line,) = (line for line in stderr.splitlines() if f"Submitted {name}@" in line)
    words = slurm("scontrol", "--oneliner", "show", "job", line.split()[-1]).split()
    return dict(word.split("=", 1) for word in words if "=" in word)


def start_until_stuck(hpcpkg, *words):
    """Starts an install of a diamond whose `left` never ends, and waits for that."""
    diamond(hpcpkg, left='touch "$1/begun"; echo stuck here; sleep 600')
    install = hpcpkg.start("install", "--slurm", *words, "top", start_new_session=True)
    wait_until(lambda: list(hpcpkg.home.glob("store/left-*/begun")), 180)
    return install


def job_directories(hpcpkg):
    return list(hpcpkg.home.glob("store/.slurm-*"))


def sbatch_words(hpcpkg, *words):
    nodes = hpcpkg.json("install", "--dry-run", "--slurm", *words)["nodes"]
    return {node["name"]: set(node["sbatch"]) for node in nodes}


def test_options_come_from_config_its_rules_and_the_command_line(hpcpkg):
    diamond(hpcpkg)
    hpcpkg.config("""
        config: {build_jobs: 3}
        slurm:
          options: {partition: main, time: 2:00:00, exclusive: true}
          rules:
          - {match: left, options: {partition: gpu, exclusive: false}}
          - {match: [^base], options: {partition: big, mem: 8G}}
    """)
    words = sbatch_words(hpcpkg, "top")
    assert words["base"] >= {"--partition=main", "--time=2:00:00", "--exclusive"}
    assert words["right"] >= {"--partition=big", "--mem=8G", "--cpus-per-task=3"}
    assert words["left"] >= {"--partition=gpu", "--mem=8G"} and "--exclusive" not in words["left"]
    words = sbatch_words(hpcpkg, "-j8", "--sbatch=--partition=x", "--sbatch", "--nice", "left")
    assert words["left"] >= {"--partition=x", "--nice", "--cpus-per-task=8"}


@pytest.mark.parametrize(
    ("config", "words", "said"),
    [
        ("", ["--sbatch=--time=5"], "--sbatch needs --slurm"),
        ("", ["--slurm", "--sbatch=-p gpu"], "--sbatch=--partition=gpu"),
        ("", ["--slurm", "--sbatch=--array=1-9"], "--array cannot be set"),
        ("slurm: {option: {}}", ["--slurm"], "did you mean 'options'?"),
        ("slurm: {poll_interval: 0}", ["--slurm"], "at least 1 second"),
        ("slurm: {options: [--time=5]}", ["--slurm"], "{partition: gpu"),
        ("slurm: {rules: [{options: {mem: 1G}}]}", ["--slurm"], ".yaml:1:17: this entry needs"),
    ],
)
def test_bad_options_are_refused(hpcpkg, config, words, said):
    hpcpkg.config(config)
    assert said in hpcpkg("install", *words, "numactl", status=2).stderr


def test_a_machine_without_slurm_says_so(hpcpkg):
    done = hpcpkg("install", "--slurm", "numactl", status=1, env={"PATH": "/nowhere"})
    assert "--slurm needs sbatch" in done.stderr


@pytest.mark.slow
def test_a_diamond_is_built_by_jobs_that_fetch_nothing(slurm, hpcpkg, tmp_path):
    library(hpcpkg, "base")
    library(hpcpkg, "left", "base")
    library(hpcpkg, "top", "left", "build_depends: [right]")
    source = tarball(tmp_path / "served/right.tar.gz", {"README": "right"})
    shutil.move(hpcpkg.repo, tmp_path / ODD)
    hpcpkg.repo, hpcpkg.options = tmp_path / ODD, ["--repo", ODD, "--repo", "builtin"]
    write(
        tmp_path / ODD / "stack/hpcpkg.yaml",
        f"""
        specs: [top]
        slurm:
          options:
            comment: |-
              {ODD}
          rules: [{{match: [left], options: {{partition: gpu, cpus-per-task: 2}}}}]
        """,
    )
    hpcpkg.env |= {"HPCPKG_HOME": "home", "SQUEUE_PARTITION": "none", "SBATCH_WAIT": "1"}
    with WebServer() as web:
        web.add_directory(source.parent, "")
        hpcpkg.recipe(
            "right",
            f"""
            url: {web.url}/right.tar.gz
            versions: {{"1.0": {sha256(source)}}}
            depends: [base]
            steps: {{install: [{{run: [cp, README, "${{prefix}}"]}}]}}
            """,
        )
        log = hpcpkg("-e", f"{ODD}/stack", "install", "--slurm").stderr
        assert len(web.requests) == 1 and log.index("Fetching right") < log.index("Submitted")
    assert output_of(tmp_path / ODD / "stack/.hpcpkg-env/view/bin/top") == "3"
    assert hpcpkg.installed() == ["base", "left", "right", "top"]
    assert [node["name"] for node in hpcpkg.json("find", "-x")] == ["top"]
    hpcpkg("verify", "--all")
    assert "libtop.so" in hpcpkg("logs", "top").stdout and not job_directories(hpcpkg)
    assert log.rindex("Submitted") < log.index("Installed")
    left, top = job_of(slurm, log, "left"), job_of(slurm, log, "top")
    assert (left["Partition"], left["NumCPUs"], top["Partition"]) == ("gpu", "2", "main")
    assert f"Comment={ODD}" in slurm("scontrol", "show", "job", top["JobId"])
    assert "Submitted" not in hpcpkg("install", "--slurm", "top").stderr


@pytest.mark.slow
def test_a_failure_is_shown_with_its_log_and_leaves_no_job_pending(slurm, hpcpkg):
    diamond(hpcpkg, left="echo 'left.c:1: error: no luck'; exit 3")
    log = hpcpkg("install", "--slurm", "top", status=1).stderr
    assert log.count("\nerror:") == 1 and "> left.c:1: error: no luck" in log
    assert f"job {job_of(slurm, log, 'left')['JobId']} on node1" in log
    assert "Not built, because left failed: top" in log
    with open(log.partition("the whole log: ")[2].splitlines()[0]) as whole:
        assert "no luck" in whole.read()
    assert job_of(slurm, log, "top")["JobState"] == "CANCELLED" and not slurm.queue()
    assert hpcpkg.installed() == ["base", "right"] and len(prefixes_in(hpcpkg)) == 2


@pytest.mark.slow
def test_ctrl_c_cancels_the_jobs(slurm, hpcpkg):
    install = start_until_stuck(hpcpkg)
    assert slurm.queue()["top"][1] == "PENDING"
    assert "base" not in hpcpkg("gc", "-y").stdout and "base" in hpcpkg.installed()
    os.killpg(install.pid, signal.SIGINT)
    log = install.communicate(timeout=180)[1]
    assert install.returncode == -signal.SIGINT and "Cancelling jobs" in log
    wait_until(lambda: not slurm.queue())
    assert {job_of(slurm, log, name)["JobState"] for name in ("left", "top")} == {"CANCELLED"}
    assert not [name for name in prefixes_in(hpcpkg) if name.startswith(("left", "top"))]


@pytest.mark.slow
@pytest.mark.parametrize("how", [[], ["--signal=USR1", "--batch"]], ids=["cancelled", "outright"])
def test_a_job_that_is_killed_from_outside_is_reported(slurm, hpcpkg, how):
    hpcpkg.config("slurm: {poll_interval: 1}")
    install = start_until_stuck(hpcpkg)
    number = slurm.queue()["left"][0]
    slurm("scancel", *how, number)
    log = install.communicate(timeout=180)[1]
    assert install.returncode == 1 and log.count("\nerror:") == 1
    assert f"was not installed: job {number} on node1 ended as " in log
    assert "memory" not in log
    assert "the whole log" in log and "Not built, because left failed: top" in log
    assert not slurm.queue() and len(prefixes_in(hpcpkg)) == 2


@pytest.mark.slow
def test_fail_fast_cancels_the_other_jobs(slurm, hpcpkg):
    diamond(hpcpkg, left="exit 1", right="sleep 600")
    log = hpcpkg("install", "--slurm", "--fail-fast", "top", status=1).stderr
    wait_until(lambda: not slurm.queue())
    assert job_of(slurm, log, "right")["JobState"] == "CANCELLED"
    assert hpcpkg.installed() == ["base"]


@pytest.mark.slow
def test_a_job_that_sbatch_refuses_stops_all(slurm, hpcpkg):
    diamond(hpcpkg)
    hpcpkg.config("slurm: {options: {hold: true}, rules: [{match: top, options: {partition: x}}]}")
    log = hpcpkg("install", "--slurm", "top", status=1).stderr
    assert "cannot submit top@1.0" in log and "invalid partition" in log
    assert not slurm.queue() and not hpcpkg.installed() and not job_directories(hpcpkg)


@pytest.mark.slow
def test_a_node_of_another_system_builds_nothing(slurm, hpcpkg):
    scripted(hpcpkg, "base", "")
    hpcpkg.config("host: {os: rocky1}")
    log = hpcpkg("install", "--slurm", "base", status=1).stderr
    assert "on node1: base@1.0" in log and "was concretized for rocky1" in log
    assert not prefixes_in(hpcpkg)


@pytest.mark.slow
def test_caches_are_read_on_the_login_node_and_a_bad_one_is_built_around(slurm, hpcpkg, tmp_path):
    diamond(hpcpkg)
    cache = tmp_path / "cache"
    hpcpkg("key", "create", "site")
    hpcpkg("install", "top")
    hpcpkg("buildcache", "push", "--only", "package", cache, "right")
    flip_a_bit(*archives_in(cache))
    hpcpkg("buildcache", "push", "--only", "package", cache, "left")
    user = other_machine(hpcpkg, tmp_path / "user", cache)
    log = user("install", "--slurm", "top", env=slurm.env).stderr
    submitted = [line.split()[2].split("@")[0] for line in log.splitlines() if "Submitted" in line]
    assert submitted == ["base", "right", "top"] and "corrupt" in log
    user("verify", "--all")
    assert user.installed() == hpcpkg.installed()


@pytest.mark.slow
def test_a_full_queue_and_a_silent_controller_are_waited_out(slurm, hpcpkg, tmp_path):
    """A limit on submissions needs an accounting database, so two scripts stand in for faults."""
    diamond(hpcpkg, left=f"until [ -e {tmp_path}/bin/squeue.asked ]; do sleep 0.1; done")
    hpcpkg.config("slurm: {poll_interval: 1}")
    sbatch, squeue = shutil.which("sbatch"), shutil.which("squeue")
    faults = {
        "sbatch": f"""
            [ "$({squeue} -h | wc -l)" -lt 2 ] && exec {sbatch} "$@"
            echo 'sbatch: error: QOSMaxSubmitJobPerUserLimit' | tee "$0.refused" >&2""",
        "squeue": f"""
            [ -e "$0.asked" ] && exec {squeue} "$@"
            echo 'Unable to contact slurm controller' | tee "$0.asked" >&2""",
    }
    for name, script in faults.items():
        write(tmp_path / "bin" / name, f"#!/bin/sh{script}\nexit 1\n").chmod(0o755)
    path = f"{tmp_path}/bin:{os.environ['PATH']}"
    log = hpcpkg("install", "--slurm", "top", env={"PATH": path}).stderr
    assert "Unable to contact" in log and (tmp_path / "bin/sbatch.refused").exists()
    assert len(hpcpkg.installed()) == 4


@pytest.mark.slow
def test_the_jobs_of_each_partition_follow_its_config(hpcpkg, slurm):
    rules = "when: {host=slingshot: {env: {NETWORK: cassini}}}"
    scripted(hpcpkg, "fabric", 'echo "$NETWORK" > "$1/network"', rules)
    text = """
        specs:
        - {group: cray, specs: [fabric], override: {host: {interconnect: slingshot}}}
        - {group: plain, specs: [fabric], override: {host: {interconnect: ethernet}}}
    """
    stack = write(hpcpkg.directory / "stack/hpcpkg.yaml", text).parent
    hpcpkg("-e", stack, "install", "--slurm")
    assert (stack / ".hpcpkg-env/view-cray/network").read_text() == "cassini\n"
    assert (stack / ".hpcpkg-env/view-plain/network").read_text() == "\n"


@pytest.mark.slow
def test_the_files_of_the_jobs_spare_the_controller(slurm, hpcpkg, tmp_path):
    diamond(hpcpkg, left="sleep 2")
    script = f'#!/bin/sh\necho >> "$0.calls"\nexec {shutil.which("squeue")} "$@"\n'
    write(tmp_path / "bin/squeue", script).chmod(0o755)
    started = time.monotonic()
    hpcpkg("install", "--slurm", "top", env={"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"})
    allowed = 1 + (time.monotonic() - started) // 30 + 3
    assert len((tmp_path / "bin/squeue.calls").read_text()) <= allowed
    assert len(hpcpkg.installed()) == 4 and not slurm.queue()


@pytest.mark.slow
def test_a_job_overwrites_an_install_only_if_it_succeeds(slurm, hpcpkg, tmp_path):
    scripted(hpcpkg, "tool", f'cp {tmp_path}/outside/data "$1"')
    data = write(tmp_path / "outside/data", "first")
    hpcpkg("install", "tool")
    data.unlink()
    hpcpkg("install", "--slurm", "--overwrite", "tool", status=1)
    assert (hpcpkg.prefix("tool") / "data").read_text() == "first"
    data.write_text("second")
    hpcpkg("mirror", "add", "--autopush", "--unsigned", "site", "./cache")
    assert hpcpkg("install", "--slurm", "--overwrite", "tool").stderr.count("Pushed tool") == 1
    assert (hpcpkg.prefix("tool") / "data").read_text() == "second"


@pytest.mark.slow
def test_jobs_build_below_and_above_a_splice_with_the_commands_settings(slurm, hpcpkg, tmp_path):
    config = hpcpkg.config(spliced_stack(hpcpkg))
    scripted(hpcpkg, "tool", f"${{^top.prefix}}/bin/top > {tmp_path}/log/seen", "depends: [top]")
    write(tmp_path / "log/seen", "")
    hpcpkg("install", "--slurm", "top")
    config.write_text("")
    setting = "config:sandbox:writable:[./log]"
    (spliced,) = (node for node in hpcpkg.json("find", "top") if "build_spec" in node)
    done = hpcpkg("-c", setting, "install", "--slurm", "tool", f"^top/{spliced['hash']}")
    assert "Submitted tool" in done.stderr
    assert output_of(hpcpkg.prefix("/" + spliced["hash"]) / "bin/top") == "11"
    assert (tmp_path / "log/seen").read_text() == "11"


def test_a_working_tree_is_refused(hpcpkg, tmp_path):
    diamond(hpcpkg)
    write(tmp_path / "e/base/README", "")
    write(tmp_path / "e/hpcpkg.yaml", "specs: [top]\ndevelop: {base: {spec: base@1.0}}")
    assert "working tree" in hpcpkg("-e", "e", "install", "--slurm", status=2).stderr
    assert hpcpkg.installed() == []
