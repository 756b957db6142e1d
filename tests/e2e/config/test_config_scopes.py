"""Where config and state are, the `config` command, and `arch`."""

import shutil
import subprocess

import pytest
from harness import BINARY, ROOT, SHARED, output_of, write

COMMENTED = """\
# Our site.
config:
    build_jobs: 4   # the login node is shared

# Keep MPI in step with the scheduler.
packages:
    mpi:
        require: [openmpi]  # for now
"""


def test_add_and_remove_keep_comments_and_layout(hpcpkg):
    file = write(hpcpkg.home / "config.yaml", COMMENTED)
    hpcpkg("config", "add", "config:build_jobs:16", "packages:mpi:require:%gcc")
    hpcpkg("config", "add", "packages:mpi:buildable:false")
    changed = COMMENTED.replace("4 ", "16 ").replace("openmpi", 'openmpi, "%gcc"')
    assert file.read_text() == changed + "        buildable: false\n"
    assert hpcpkg("config", "get", "config:build_jobs").stdout == "16\n"
    hpcpkg("config", "remove", "packages:mpi:buildable")
    hpcpkg("config", "remove", "packages:mpi:require:%gcc")
    hpcpkg("config", "add", "config:build_jobs:4")
    assert file.read_text() == COMMENTED
    assert "has no config:proxy" in hpcpkg("config", "remove", "config:proxy", status=1).stderr


@pytest.mark.parametrize(
    ("word", "cause"),
    [
        ("config:build_job:8", "did you mean 'build_jobs'"),
        ("config:build_jobs:many", "whole number"),
        ("config:build_jobs:", "has no value"),
        ("config:build_jobs:x:8", "must be a map"),
        ("packages:mpi:require:[a", "invalid YAML"),
    ],
)
def test_a_bad_addition_changes_nothing(hpcpkg, word, cause):
    file = write(hpcpkg.home / "config.yaml", COMMENTED)
    assert cause in hpcpkg("config", "add", "config:detect:false", word, status=2).stderr
    assert file.read_text() == COMMENTED


def test_a_broken_key_can_be_removed(hpcpkg):
    write(hpcpkg.home / "config.yaml", "config: {bogus: 1, build_jobs: 2}\n")
    assert "config.yaml:1:10" in hpcpkg("config", "get", status=2).stderr
    hpcpkg("config", "remove", "config:bogus")
    assert hpcpkg("config", "get", "config:build_jobs").stdout == "2\n"


def test_edits_at_the_same_time_are_all_kept(hpcpkg):
    running = [hpcpkg.start("config", "add", f"mirrors:m{n}:/m/{n}") for n in range(12)]
    for process in running:
        errors = process.communicate()[1]
        assert process.returncode == 0, errors
    lines = hpcpkg("config", "get", "mirrors").stdout.splitlines()
    assert sorted(lines[1:]) == sorted(f"  m{n}: /m/{n}" for n in range(12))


def test_an_edit_goes_to_the_sections_file_and_through_a_link(hpcpkg):
    real = write(hpcpkg.directory / "dotfiles/mirrors.yaml", "mirrors:\n  a: /a\n")
    hpcpkg.home.mkdir(exist_ok=True)
    (hpcpkg.home / "mirrors.yaml").symlink_to(real)
    hpcpkg("config", "add", "mirrors:b:/b")
    hpcpkg("config", "remove", "mirrors:a")
    assert real.read_text() == "mirrors:\n  b: /b\n"
    assert (hpcpkg.home / "mirrors.yaml").is_symlink()


def test_add_merges_a_file(hpcpkg):
    write(hpcpkg.home / "config.yaml", COMMENTED)
    extra = write(hpcpkg.directory / "extra.yaml", "packages: {mpi: {require: [+cuda]}}")
    hpcpkg("config", "add", "--file", extra)
    assert hpcpkg("config", "get", "packages:mpi:require").stdout == '- openmpi\n- "+cuda"\n'


def test_blame_names_the_line_that_decides(hpcpkg):
    user = write(hpcpkg.home / "config.yaml", COMMENTED)
    higher = hpcpkg.config("config:\n  detect: false\n")
    lines = [line.split() for line in hpcpkg("config", "blame", "config").stdout.splitlines()]
    assert [f"{higher}:2", "detect:", "false"] in lines
    assert [f"{user}:3", "build_jobs:", "4"] in lines
    assert ["(default)", "offline:", "false"] in lines


def test_what_get_prints_reads_back_the_same(hpcpkg):
    hpcpkg.config(COMMENTED)
    printed = hpcpkg("config", "get").stdout
    hpcpkg.options = hpcpkg.options[:-2]
    hpcpkg.config(printed)
    assert hpcpkg("config", "get").stdout == printed


def test_a_missing_config_file_is_a_usage_error(hpcpkg):
    assert "absent.yaml" in hpcpkg("--config", "absent.yaml", "arch", status=2).stderr


@pytest.mark.skipif(not SHARED.is_dir(), reason="the shared directory is absent")
def test_a_config_written_for_spack_loads_silently(hpcpkg):
    done = hpcpkg("--config", SHARED / "universe/site.yaml", "arch", "--target")
    assert (done.stdout, done.stderr) == ("x86_64_v3\n", "")


def test_xdg_directories_serve_unless_hpcpkg_home_is_set(hpcpkg):
    xdg = {"HPCPKG_HOME": "", "XDG_CONFIG_HOME": str(hpcpkg.directory / "xdg")}
    hpcpkg("config", "add", "config:build_jobs:7", env=xdg)
    assert (hpcpkg.directory / "xdg/hpcpkg/config.yaml").is_file()
    assert hpcpkg("config", "get", "config:build_jobs", env=xdg).stdout == "7\n"
    del xdg["HPCPKG_HOME"]
    assert "is not set" in hpcpkg("config", "get", "config:build_jobs", env=xdg, status=1).stderr


def test_an_installed_tree_finds_its_data(hpcpkg):
    copy = hpcpkg.directory / "prefix/bin/hpcpkg"
    copy.parent.mkdir(parents=True)
    shutil.copy(BINARY, copy)
    lost = subprocess.run([copy, "arch"], env=hpcpkg.env, capture_output=True, check=False)
    assert lost.returncode == 1
    assert b"cannot find the bundled recipes and data" in lost.stderr
    shutil.copytree(ROOT / "data", hpcpkg.directory / "prefix/share/hpcpkg/data")
    assert output_of(copy, "arch", "--platform", env=hpcpkg.env) == "linux\n"


def test_host_describes_another_machine(hpcpkg):
    hpcpkg.config("host: {os: sles15, target: neoverse_v2, glibc: 2.30, facts: [slingshot]}")
    facts = hpcpkg.json("arch")
    assert (facts["glibc"], facts["facts"]) == ("2.30", ["slingshot"])
    assert "sve2" in facts["features"]
    assert hpcpkg("arch", "--family").stdout.startswith("linux-sles15-aarch64\n")
    typo = hpcpkg.config("host: {target: zen33}")
    assert f"{typo}:1:16" in hpcpkg("arch", status=2).stderr


# These stand for a driver with three GPUs, two of them alike.
NVML = """
int nvmlInit_v2(void) { return STATUS; }
int nvmlShutdown(void) { return 0; }
int nvmlDeviceGetCount_v2(unsigned *count) { *count = 3; return 0; }
int nvmlDeviceGetHandleByIndex_v2(unsigned i, long *device) { *device = i; return 0; }
int nvmlDeviceGetCudaComputeCapability(long device, int *major, int *minor)
{ *major = device ? 10 : 8; *minor = device ? 3 : 0; return 0; }
"""
CUDA = """
int cuInit(unsigned flags) { return 0; }
int cuDeviceGetCount(int *count) { *count = 1; return 0; }
int cuDeviceGet(int *device, int i) { *device = i; return 0; }
int cuDeviceGetAttribute(int *value, int which, int d) { *value = which == 75 ? 8 : 7; return 0; }
"""


@pytest.mark.parametrize(("nvml_status", "line"), [(0, "cuda_arch=80,103"), (9, "cuda_arch=87")])
def test_gpus_are_asked_of_the_driver_at_run_time(hpcpkg, nvml_status, line):
    for name, text in {"libnvidia-ml.so.1": NVML, "libcuda.so.1": CUDA}.items():
        command = ["cc", "-shared", "-fPIC", f"-DSTATUS={nvml_status}", "-xc", "-"]
        output_of(*command, "-o", hpcpkg.directory / name, input=text)
    shown = hpcpkg("arch", env={"LD_LIBRARY_PATH": str(hpcpkg.directory)}).stdout
    assert shown.splitlines()[1] == line


def test_every_section_may_have_a_file_of_its_own(hpcpkg):
    sections = hpcpkg("config", "get", "zzzzzz", status=2).stderr.split("choose from: ")[1]
    for section in sections.strip().split(", "):
        path = write(hpcpkg.home / f"{section}.yaml", "[")
        assert str(path) in hpcpkg("config", "get", status=2).stderr
        path.unlink()


def test_a_setting_on_the_command_line_ranks_above_every_file(hpcpkg):
    file = write(hpcpkg.directory / "site.yaml", COMMENTED)

    def get(key, *settings):
        words = [word for setting in settings for word in ("-c", setting)]
        return hpcpkg(*words, "-C", file, "config", "get", key).stdout.split()

    assert get("config:build_jobs", "config:build_jobs:8", "config:build_jobs:9") == ["9"]
    assert get("packages:mpi:require", "packages:mpi:require:a") == ["-", "a", "-", "openmpi"]
    assert get("packages:mpi:require", "packages:mpi:require::[a]") == ["-", "a"]
    assert get("packages", "packages::") == ["packages:"]
    assert "(command line)" in hpcpkg("-c", "config:detect:no", "config", "blame").stdout
    assert "did you mean 'config'" in hpcpkg("-c", "confg:a:b", "arch", status=2).stderr
    assert "has no value" in hpcpkg("-c", "config:detect:", "arch", status=2).stderr


def test_scope_names_the_config_to_show_or_change(hpcpkg):
    manifest = write(hpcpkg.directory / "e/spack.yaml", "spack:\n  specs: []\n")
    hpcpkg.options += ["-e", "e"]
    hpcpkg("config", "--scope", "user", "add", "config:build_jobs:3")
    hpcpkg("mirror", "add", "--scope=site", "near", hpcpkg.repo)
    assert manifest.read_text() == "spack:\n  specs: []\n"
    hpcpkg("config", "--scope", "env:e", "add", "config:build_jobs:5")
    for scope, jobs in {"user": "3", "env": "5"}.items():
        printed = hpcpkg("config", "--scope", scope, "get", "config").stdout
        assert printed == f"config:\n  build_jobs: {jobs}\n"
    assert "build_jobs" not in hpcpkg("config", "--scope", "defaults", "get").stdout
    printed = hpcpkg("config", "--scope", "user", "edit", "--print-file").stdout
    assert printed == f"{hpcpkg.home}/config.yaml\n"
    hpcpkg("config", "--scope", "user", "remove", "mirrors:near")
    for scope in ("defaults", "system", "usr", "env:another"):
        hpcpkg("config", "--scope", scope, "add", "config:build_jobs:7", status=2)
    assert hpcpkg("config", "get", "config:build_jobs").stdout == "5\n"
