"""One name on every node: `best_for_node`, and `load --best`."""

import json
import os
import shlex
import subprocess

import pytest
from drivers import mock_driver
from harness import write
from module_trees import LMOD, configure, names, shell
from packages import foreign_cpu, scripted
from shells import MODULE_KINDS, run_in_shell, tool

GPUS = """variants:
  cuda_arch: {multi: true, default: none}
  amdgpu_target: {multi: true, default: none}
"""
BY_GPU = {"projections": {"all": "{name}/{version}-{variants.cuda_arch.value}"}}


@pytest.fixture
def hpcpkg(new_hpcpkg):
    new_hpcpkg.config("config: {detect: false}")
    return new_hpcpkg


@pytest.fixture
def node(hpcpkg):
    return mock_driver(hpcpkg)


def become(variables):
    return "export " + shlex.join(f"{name}={value}" for name, value in variables.items())


def first_prefix(snapshot):
    return snapshot["CMAKE_PREFIX_PATH"].split(":")[0]


def best(hpcpkg, spec, env=None):
    printed = hpcpkg("run", "--best", spec, "--", "printenv", "CMAKE_PREFIX_PATH", env=env).stdout
    return printed.strip().split(":")[0]


@pytest.mark.parametrize("kind", MODULE_KINDS)
def test_one_line_loads_each_nodes_build(hpcpkg, node, kind):
    tool(hpcpkg, "base")
    tool(hpcpkg, "nccl", f"{GPUS}depends: [base]\nrun_env: {{NCCL_HOME: '${{prefix}}'}}")
    tree = configure(hpcpkg, kind, BY_GPU, best_for_node=True)
    for arch in (80, 90):
        hpcpkg("install", f"nccl cuda_arch={arch}")
    assert names(tree / "nccl") == ["1.0", "1.0-80", "1.0-90", "auto"]
    # The users of a tree have other config than its owner, and it may be broken.
    write(hpcpkg.directory / "user/config.yaml", "{")
    lines = ["export HPCPKG_HOME=$PWD/user"]
    for gpu in (80, 90):
        lines += [become(node(gpu)), "module load nccl", "snapshot"]
        # A job inherits its modules from another node, and has to undo what that one chose.
        lines += [become(node(70)), "module unload nccl", "snapshot"]
    lines += ["! module load nccl", "snapshot", "module avail", "module load nccl/1.0-80", "nccl"]
    done = shell(hpcpkg, kind, tree, *lines)
    on_80, after_80, on_90, after_90, on_70 = done.snapshots
    for loaded, arch in ((on_80, 80), (on_90, 90)):
        prefix = str(hpcpkg.prefix(f"nccl cuda_arch={arch}"))
        assert first_prefix(loaded) == loaded["NCCL_HOME"] == prefix
        assert loaded["LOADEDMODULES"] == "base/1.0-:nccl/auto"
    for clean in (after_80, after_90, on_70):
        assert not any(str(hpcpkg.home / "store") in value for value in clean.values())
        assert not clean.get("LOADEDMODULES") and "_HPCPKG_NCCL_AUTO" not in clean
    (pinned,) = shell(
        hpcpkg, kind, tree, become(node(80)), "module load nccl/1.0", "snapshot"
    ).snapshots
    assert pinned["NCCL_HOME"] == on_80["NCCL_HOME"]
    assert "no build of nccl can run on this node" in done.stderr
    assert "nccl is for cuda_arch=90, and this node has 70" in done.stderr
    hpcpkg("uninstall", "-y", "--all", "nccl")
    assert not (tree / "nccl").exists()


@pytest.mark.parametrize("kind", MODULE_KINDS)
def test_a_version_has_one_name_too_and_defaults_come_first(hpcpkg, node, kind):
    hpcpkg.recipe(
        "nccl",
        f"{GPUS}source: none\nversions: ['1', '2']\n"
        "steps: {install: [{run: [touch, '${prefix}/stamp']}]}",
    )
    projections = {"all": "{name}/{version}/sm{variants.cuda_arch.value}"}
    settings = {"projections": projections, "defaults": ["nccl@1"]}
    tree = configure(hpcpkg, kind, settings, best_for_node=True)
    specs = ["nccl@1 cuda_arch=80", "nccl@2 cuda_arch=80", "nccl@2 cuda_arch=90"]
    hpcpkg("install", *specs)
    lines = []
    for gpu, name in ((80, "nccl"), (80, "nccl/2"), (90, "nccl")):
        lines += [become(node(gpu)), f"module load {name}", "snapshot", "module purge"]
    loaded = shell(hpcpkg, kind, tree, *lines).snapshots
    assert [first_prefix(it) for it in loaded] == [str(hpcpkg.prefix(spec)) for spec in specs]
    assert best(hpcpkg, "nccl", node(80)) == str(hpcpkg.prefix(specs[0]))


@pytest.mark.parametrize("kind", LMOD)
def test_swapping_the_mpi_chooses_again(hpcpkg, node, kind):
    for name in ("one-mpi", "two-mpi"):
        tool(hpcpkg, name, "provides: [mpi]")
    tool(hpcpkg, "app", f"{GPUS}depends: [mpi]")
    core = configure(hpcpkg, kind, {"hash_length": 7}, best_for_node=True)
    specs = [f"app cuda_arch={arch} ^{mpi}-mpi" for arch in (80, 90) for mpi in ("one", "two")]
    hpcpkg("install", *specs)
    lines = [become(node(80)), "module spider app", "module load one-mpi app", "snapshot"]
    done = shell(hpcpkg, kind, core, *lines, "module swap one-mpi two-mpi", "snapshot")
    for snapshot, spec in zip(done.snapshots, specs[:2], strict=True):
        ours = [it for it in snapshot["PATH"].split(":") if "/app-" in it]
        assert ours == [f"{hpcpkg.prefix(spec)}/bin"]


@pytest.mark.parametrize("kind", LMOD)
def test_lmod_can_use_the_tcl_tree(hpcpkg, node, kind):
    tool(hpcpkg, "nccl", GPUS)
    # Lmod cannot read a Tcl rc file whose path has a space.
    tree = hpcpkg.directory / "tree"
    configure(hpcpkg, "tcl", BY_GPU, best_for_node=True, roots={"tcl": str(tree)})
    hpcpkg("install", "nccl cuda_arch=80", "nccl cuda_arch=90")
    lines = [become(node(80)), "module load nccl", "snapshot", become(node(70))]
    lines += ["module unload nccl", "! module load nccl", "snapshot"]
    loaded, after = shell(hpcpkg, kind, tree, *lines).snapshots
    assert first_prefix(loaded) == str(hpcpkg.prefix("nccl cuda_arch=80"))
    assert "CMAKE_PREFIX_PATH" not in after


@pytest.mark.parametrize("kind", MODULE_KINDS)
def test_another_program_can_do_the_choosing(hpcpkg, kind):
    tool(hpcpkg, "app")
    tree = configure(hpcpkg, kind, {}, best_for_node=True)
    hpcpkg("install", "app")
    script = f'#!/bin/sh\necho it ran >&2\nexec {hpcpkg.command()[0]} "$@"\n'
    program = write(hpcpkg.directory / "it's here/hpcpkg", script)
    program.chmod(0o755)
    lines = ["export HPCPKG_PROGRAM=/absent", "! module load app"]
    lines += [become({"HPCPKG_PROGRAM": program}), "module load app", "app"]
    assert "it ran" in shell(hpcpkg, kind, tree, *lines).stderr


def test_load_takes_the_best_on_request(hpcpkg, node):
    tool(hpcpkg, "nccl", GPUS)
    hpcpkg("install", "nccl cuda_arch=80", "nccl cuda_arch=90")
    assert "matches 2" in hpcpkg("load", "--sh", "nccl", status=1).stderr
    lines = ["snapshot", "HP load --best nccl", "snapshot", "HP unload nccl", "snapshot"]
    before, loaded, after = run_in_shell(hpcpkg, "bash", lines, node(90)).snapshots
    assert first_prefix(loaded) == str(hpcpkg.prefix("nccl cuda_arch=90")) and before == after
    hpcpkg.config("modules: {default: {best_for_node: true}}")
    older = hpcpkg.prefix("nccl cuda_arch=80")
    assert str(older) in hpcpkg("load", "--sh", "nccl", env=node(86)).stdout
    said = hpcpkg("load", "--sh", "nccl", env=node(0), status=1).stderr
    assert "no build of nccl can run" in said and "this node has no NVIDIA GPU" in said
    assert str(older) in hpcpkg("load", "--sh", f"/{older.name[-32:]}", env=node(0)).stdout


def test_the_gpus_and_the_driver_decide(hpcpkg, node):
    toolkits = [{"spec": f"cuda@{version}", "prefix": "/usr"} for version in ("12.8", "13.0")]
    hpcpkg.config(json.dumps({"packages": {"cuda": {"externals": toolkits}}}))
    hpcpkg.recipe("cuda", "buildable: false")
    scripted(hpcpkg, "coll", "", f"{GPUS}depends: [cuda]")
    scripted(hpcpkg, "app", "", "depends: [coll]")
    builds = {"none": "12.8", "80": "12.8", "86": "12.8", "90a": "13.0"}
    for arch, toolkit in builds.items():
        hpcpkg("install", f"app ^coll cuda_arch={arch} ^cuda@{toolkit}")
    cases = [(node(80), "80"), (node(86), "86"), (node(89), "86"), (node(90), "90a")]
    cases += [(node(90, "535.1"), "none"), (node(100), "none"), (node(0), "none")]
    for env, arch in cases:
        assert best(hpcpkg, "app", env) == str(hpcpkg.prefix(f"app ^coll cuda_arch={arch}"))


def test_the_cpu_decides_whatever_config_says(hpcpkg):
    scripted(hpcpkg, "app", "")
    here, foreign = hpcpkg.json("arch")["target"], foreign_cpu(hpcpkg)
    hpcpkg("install", f"app target={foreign}")
    hpcpkg.config(f"host: {{target: {foreign}}}")
    said = hpcpkg("load", "--sh", "--best", "app", status=1).stderr
    assert f"app is for target={foreign}, and this CPU is {here}" in said
    hpcpkg.config(f"host: {{target: {here}}}")
    for target in (here, os.uname().machine):
        hpcpkg("install", f"app target={target}")
    hpcpkg.config(f"host: {{target: {foreign}}}")
    assert best(hpcpkg, "app") == str(hpcpkg.prefix(f"app target={here}"))


@pytest.mark.skipif(
    subprocess.run(["unshare", "-Urm", "true"], check=False).returncode != 0,
    reason="no mount namespace, in which to stand in for devices",
)
def test_the_network_and_amds_gpus_decide(hpcpkg):
    scripted(hpcpkg, "app", "", f"{GPUS}  verbs: {{default: 'interconnect=infiniband'}}")
    plain, fast = "app~verbs amdgpu_target=none", "app+verbs amdgpu_target=none"
    amd = "app~verbs amdgpu_target=gfx942"
    hpcpkg("install", f"{fast} interconnect=infiniband")
    hpcpkg("install", f"{amd} interconnect=ethernet")
    hpcpkg("install", f"{plain} interconnect=ethernet")
    kfd = "kfd/kfd/topology/nodes/1/properties"
    machines = [
        (plain, {kfd: "gfx_target_version 90010\n"}),
        (fast, {"infiniband/mlx5_0/device/vendor": "0x15b3\n"}),
        (amd, {kfd: "gfx_target_version 90402\n"}),
    ]
    for number, (spec, files) in enumerate(machines):
        devices = hpcpkg.directory / f"devices-{number}"
        for path, text in files.items():
            write(devices / path, text)
        inside = [
            "unshare",
            "-Urm",
            "sh",
            "-ec",
            'mount --bind "$0" /sys/class; exec "$@"',
            devices,
        ]
        command = [*inside, *hpcpkg.command("load", "--sh", "--best", "app")]
        done = subprocess.run(command, env=hpcpkg.env, capture_output=True, text=True, check=True)
        assert str(hpcpkg.prefix(spec)) in done.stdout
