"""Groups of specs, and partitions: one lockfile, and what each node takes from it."""

import json
import os
import shutil
import subprocess

import pytest
import yaml
from format_fixtures import FORMATS, PRESENT, site_for
from harness import ROOT, output_of, write
from packages import foreign_cpu
from pipelines import hashes_of, jobs_of, lint_workflow, needs_of, runner_env

NVML = """
int nvmlInit_v2(void) { return 0; }
int nvmlShutdown(void) { return 0; }
int nvmlDeviceGetCount_v2(unsigned *count) { *count = 1; return 0; }
int nvmlDeviceGetHandleByIndex_v2(unsigned i, long *device) { *device = i; return 0; }
int nvmlDeviceGetCudaComputeCapability(long d, int *major, int *minor)
{ *major = MAJOR; *minor = 0; return 0; }
"""


def program(site, name, says="${version}", **keys):
    """A package with a program that prints `says`."""
    script = f'mkdir $P/bin; printf "#!/bin/sh\\necho $S" > $P/bin/{name}; chmod +x $P/bin/{name}'
    recipe = {
        "source": "none",
        "versions": ["2", "1"],
        "env": {"P": "${prefix}", "S": says},
        "steps": {"install": [{"run": ["sh", "-ec", script]}]},
    }
    site.recipe(name, json.dumps(recipe | keys))


def manifest(site, *specs, **keys):
    write(site.stack / "hpcpkg.yaml", yaml.dump({"specs": list(specs)} | keys))


def group(name, *specs, **keys):
    return {"group": name, "specs": list(specs)} | keys


def partition(site, name, version, **host):
    """It has a version of the external `vendor` in a directory of its own."""
    external = {"spec": f"vendor@{version}", "prefix": str(site.directory / name)}
    override = {"host": host, "packages": {"vendor": {"externals": [external]}}}
    return group(name, "app", override=override)


def locked(site):
    """{group: {package: node}}"""
    groups = json.loads((site.stack / "hpcpkg.lock").read_text())["groups"]
    return {name: {node["name"]: node for node in each["nodes"]} for name, each in groups.items()}


def node(site, host):
    """The options that make this machine pass for a node of that kind."""
    return "--config", write(site.directory / "node.yaml", f"host: {host}")


@pytest.fixture
def site(hpcpkg):
    hpcpkg.stack = hpcpkg.directory / "stack"
    hpcpkg.options += ["-e", hpcpkg.stack]
    write(hpcpkg.home / "config.yaml", "config: {detect: false}")
    hpcpkg.recipe("vendor", "buildable: false")
    program(hpcpkg, "app", "${^vendor.version}", depends=["vendor"])
    program(hpcpkg, "tool")
    program(hpcpkg, "user", "${^tool.version}", depends=["tool"])
    return hpcpkg


@pytest.fixture
def cluster(site):
    """Two partitions that this machine can stand for, and one that it cannot."""
    site.groups = [
        "tool",
        partition(site, "a100", 80, cuda_arch=80, interconnect="infiniband"),
        partition(site, "h100", 90, cuda_arch=90, interconnect="slingshot"),
        partition(site, "far", 7, os="sles15", target="neoverse_v2", amdgpu_target="gfx942"),
    ]
    manifest(site, *site.groups)
    site("concretize")
    for name in ("a100", "h100"):
        write(site.directory / name / "README", name)
    site.a100 = "--config", write(site.directory / "a100.yaml", "host: {cuda_arch: 80}")
    site.h100 = "--config", write(site.directory / "h100.yaml", "host: {cuda_arch: 90}")
    return site


def test_the_example_site_gives_one_lockfile_and_one_pipeline(hpcpkg, tmp_path):
    hpcpkg.stack = tmp_path / "site"
    hpcpkg("env", "create", hpcpkg.stack, ROOT / "examples/site/hpcpkg.yaml")
    (tmp_path / "cache").mkdir()
    hpcpkg.env["SITE_CACHE"] = str(tmp_path / "cache")
    # The login node's own hardware must not reach any partition.
    hpcpkg.config("host: {cuda_arch: 70, facts: [slingshot, efa]}")
    done = hpcpkg("-e", "site", "ci", "generate")
    assert "warning" not in done.stderr
    groups = locked(hpcpkg)
    expected = {
        "gh200": ("neoverse_v2", "cuda_arch", "90", "slingshot", "cray-mpich"),
        "h100": ("sapphirerapids", "cuda_arch", "90", "infiniband", "openmpi"),
        "mi300": ("zen4", "amdgpu_target", "gfx942", "slingshot", "cray-mpich"),
    }
    assert set(groups) == set(expected)
    jobs = jobs_of(done.stdout)
    for name, (target, kind, gpu, network, mpi) in expected.items():
        nodes = groups[name]
        built = {each["hash"]: each for each in nodes.values() if not each["external"]}
        assert {each["target"] for each in built.values()} == {target}
        assert nodes["refcoll"]["variants"][kind] == [gpu]
        assert {each["variants"].get("interconnect") for each in built.values()} == {None, network}
        assert {"cray-mpich", "openmpi"} & set(nodes) == {mpi}
        own = {title: job for title, job in jobs.items() if job["tags"] == [name, "self-hosted"]}
        assert {each for job in own.values() for each in hashes_of(job)} == set(built)
        assert all(set(needs_of(job)) <= set(own) for job in own.values())
    assert groups["gh200"]["cuda"]["external_prefix"] != groups["h100"]["cuda"]["external_prefix"]
    assert "is up to date" in hpcpkg("-e", "site", "concretize").stderr
    workflow = hpcpkg("-e", "site", "ci", "generate", "--github").stdout
    assert len(jobs_of(workflow)) == len(jobs)
    lint_workflow(tmp_path, workflow, list(expected))


def test_a_node_installs_and_uses_its_partition_and_names_the_others(cluster):
    nodes = {}
    for major in (8, 9):
        driver = cluster.directory / f"driver-{major}"
        driver.mkdir()
        command = ["cc", "-shared", "-fPIC", f"-DMAJOR={major}", "-xc", "-"]
        output_of(*command, "-o", driver / "libnvidia-ml.so.1", input=NVML)
        nodes[f"{major}0"] = {"LD_LIBRARY_PATH": str(driver)}
    before = (cluster.stack / "hpcpkg.lock").read_text()
    said = cluster("install", env=nodes["80"]).stderr
    assert "group h100: it is for sm_90 GPUs, and this machine has sm_80" in said
    assert "group far: it is for sles15" in said
    assert cluster.installed() == ["app", "tool"]
    assert "not installed" in cluster("run", "--", "app", env=nodes["90"], status=1).stderr
    cluster("install", env=nodes["90"])
    cluster("gc", "-y")
    cluster("module", "tcl", "refresh", "-y")
    for arch, env in nodes.items():
        assert cluster("run", "--", "sh", "-c", "app; tool", env=env).stdout.split() == [arch, "2"]
        assert cluster("run", "app", "--", "app", env=env).stdout.strip() == arch
        assert cluster("module", "tcl", "loads", env=env).stdout.count("module load app") == 1
    assert cluster("location", "-v", env=nodes["90"]).stdout.strip().endswith("/view-h100")
    script = cluster("env", "activate", "--sh", "--group", "a100").stdout
    assert "view-a100/bin" in script and "view-h100" not in script
    views = sorted(path.name for path in cluster.stack.glob(".hpcpkg-env/view*"))
    assert views == ["view", "view-a100", "view-h100"]
    assert len(cluster.json("find", "--group", "h100")) == 1
    assert (cluster.stack / "hpcpkg.lock").read_text() == before


def test_a_login_node_takes_the_partition_whose_externals_it_has(cluster):
    shutil.rmtree(cluster.directory / "h100")
    login = node(cluster, "{cuda_arch: [], interconnect: ethernet}")
    assert "h100: this machine lacks its external vendor" in cluster(*login, "install").stderr
    assert cluster(*login, "run", "--", "app").stdout == "80\n"
    # On one of the partition's own nodes, that is a fault.
    assert "cannot use the external vendor@90" in cluster(*cluster.h100, "install", status=1).stderr
    said = cluster(*node(cluster, "{cuda_arch: 80, interconnect: efa}"), "install").stderr
    assert "a100: it is for infiniband, and this machine has efa" in said


def test_the_closest_partition_wins_and_no_partition_is_an_error(site):
    manifest(site)
    here, other = site.json("arch")["target"], foreign_cpu(site)
    for name in ("cpu", "gpu"):
        write(site.directory / name / "README", name)
    far = partition(site, "far", 3, target=other)
    manifest(site, partition(site, "cpu", 1, target=here), partition(site, "gpu", 2, cuda_arch=90))
    for gpus, version, winner in (("[]", "1", "cpu"), ("90", "2", "gpu")):
        options = node(site, f"{{cuda_arch: {gpus}}}")
        assert f"{winner} is closer to this machine" in site(*options, "install").stderr
        assert site(*options, "run", "--", "app").stdout.strip() == version
    manifest(site, far)
    said = site("install", status=1).stderr
    assert (
        "no group of the environment belongs" in said and f"far: it is for target={other}" in said
    )
    assert "search paths are unchanged" in site("env", "activate", "--sh").stderr


def test_a_partition_keeps_its_packages_until_it_installs_their_successors(cluster):
    cluster(*cluster.a100, "install")
    cluster(*cluster.h100, "install")
    view = cluster.stack / ".hpcpkg-env/view-h100"
    old = (view / "bin/app").resolve()
    for each in cluster.groups[1:]:
        each["specs"] = ["app@1"]
    manifest(cluster, *cluster.groups)
    cluster(*cluster.a100, "install")
    everywhere = cluster.options[:-2]
    cluster.options, inside = everywhere, cluster.options
    assert "the environment" in cluster("uninstall", "-y", "app ^vendor@90", status=1).stderr
    assert (view / "bin/app").resolve() == old
    cluster(*inside[-2:], *cluster.h100, "install")
    assert (view / "bin/app").resolve() != old
    cluster("uninstall", "-y", "app@2 ^vendor@90")


def test_a_partition_with_a_store_of_its_own_leaves_the_other_views(cluster):
    own_store = write(cluster.directory / "store.yaml", "config: {install_tree: other}")
    cluster(*cluster.a100, "install")
    cluster(*cluster.h100, "--config", own_store, "install")
    for name, version in (("a100", "80"), ("h100", "90")):
        assert output_of(cluster.stack / f".hpcpkg-env/view-{name}/bin/app").strip() == version


def test_a_partition_does_not_reuse_a_build_for_other_gpus(site):
    variants = {"cuda_arch": {"architectures": "cuda", "multi": True}}
    program(site, "kernel", variants=variants, device_code="none")
    groups = [group(f"sm{n}", "kernel", override={"host": {"cuda_arch": n}}) for n in (80, 90)]
    manifest(site, *groups)
    site("install", "--group", "sm80")
    site("concretize", "--force")
    assert [each["kernel"]["variants"]["cuda_arch"] for each in locked(site).values()] == [
        ["80"],
        ["90"],
    ]


def test_only_the_group_that_changed_is_concretized_again(cluster):
    before = locked(cluster)
    program(cluster, "app", "${^vendor.version}", depends=["vendor"], versions=["3", "2"])
    cluster.groups[2]["override"]["host"]["interconnect"] = "efa"
    manifest(cluster, *cluster.groups)
    assert "out of date" in cluster("env", "status").stdout
    assert "host of the group h100 has changed" in cluster("concretize").stderr
    cluster("concretize", "--force", "--group", "far")
    assert {name for name, nodes in locked(cluster).items() if nodes != before[name]} == {
        "h100",
        "far",
    }
    assert "up to date" in cluster("env", "status").stdout
    cluster("remove", "tool")
    assert set(locked(cluster)) == {"a100", "h100", "far"}
    assert "comes from a group" in cluster("remove", "app", status=1).stderr


@pytest.mark.parametrize("reuse", [True, False])
def test_a_group_builds_on_those_that_it_needs(site, reuse):
    def versions(*base):
        specs = [group("apps", "user", needs=["base"]), group("base", *base), group("free", "user")]
        manifest(site, *specs, concretizer={"reuse": reuse})
        site("concretize")
        return {name: nodes["tool"]["version"] for name, nodes in locked(site).items()}

    assert versions("tool@1") == {"apps": "1", "base": "1", "free": "2"}
    assert versions("tool@2") == {"apps": "2", "base": "2", "free": "2"}


def test_a_needed_compiler_wins_over_the_external_one(site):
    program(site, "gcc", versions=["14"], provides=["c"])
    program(site, "code", build_depends=["c"])
    site.config("packages: {gcc: {externals: [{spec: gcc@2, prefix: /usr}]}}")
    specs = group("compiler", "gcc@14"), group("apps", "code", needs="compiler")
    manifest(site, *specs, group("free", "code"))
    site("concretize")
    groups = locked(site)
    assert groups["apps"]["gcc"] == groups["compiler"]["gcc"] and groups["free"]["gcc"]["external"]


def test_a_group_that_needs_a_partition_is_part_of_it(cluster):
    manifest(cluster, *cluster.groups[1:], group("more", "app", "user", needs="h100"))
    assert "group more: it is for sm_90" in cluster(*cluster.a100, "install").stderr
    cluster(*cluster.h100, "install")
    assert sorted(os.listdir(cluster.stack / ".hpcpkg-env/view-h100/bin")) == [
        "app",
        "tool",
        "user",
    ]


def test_gc_removes_a_group_that_is_not_explicit(site):
    program(site, "made", build_depends=["tool"])
    manifest(site, group("tools", "tool@1", explicit=False), group("apps", "made", needs=["tools"]))
    site("install")
    assert site.installed() == ["made", "tool"]
    site("gc", "-y")
    assert site.installed() == ["made"]
    assert site("run", "--", "made").stdout == "2\n"


def test_a_failed_group_stops_only_those_that_need_it(site):
    program(site, "broken", steps={"install": [{"run": ["false"]}]})
    manifest(site, group("a", "broken"), group("b", "user", needs="a"), group("c", "tool"))
    assert "could not be installed: a, b" in site("install", status=1).stderr
    assert site.installed() == ["tool"]


def test_conditions_and_includes_follow_the_machine_of_each_partition(site):
    write(site.stack / "old.yaml", "packages: {tool: {require: '@1'}}")
    on_sles = "os == 'sles15'"
    groups = [
        {"group": "arm", "matrix": [["$all"]], "override": {"host": {"os": "sles15"}}},
        group("x86", "$all", override={"host": {"os": "rhel9"}}),
    ]
    definitions = [{"all": ["tool"]}, {"all": ["user"], "when": on_sles}]
    manifest(
        site, *groups, definitions=definitions, include=[{"path": "old.yaml", "when": on_sles}]
    )
    site("concretize")
    found = {
        name: {each["name"]: each["version"] for each in nodes.values()}
        for name, nodes in locked(site).items()
    }
    assert found == {"arm": {"tool": "1", "user": "2"}, "x86": {"tool": "2"}}
    assert site("config", "get", "--group", "arm", "host:os").stdout.strip() == "sles15"


def test_the_jobs_of_a_pipeline_build_with_the_externals_of_their_group(cluster, tmp_path):
    (tmp_path / "cache").mkdir()
    mirrors = {"site": {"url": "../cache", "signed": False}}
    manifest(cluster, *cluster.groups, mirrors=mirrors, config={"detect": False})
    jobs = jobs_of(cluster("ci", "generate").stdout)
    assert len(jobs) == 4
    for name, job in jobs.items():
        env = runner_env(cluster) | job["variables"] | {"CI_PROJECT_DIR": str(tmp_path)}
        command = ["sh", "-ec", "\n".join(job["script"])]
        done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
        assert (done.returncode != 0) == name.endswith("(far)"), done.stderr
    assert [name.split()[-1] for name in jobs_of(cluster("ci", "generate").stdout)] == ["(far)"]
    cluster(*cluster.h100, "install", "--cache-only")
    assert cluster(*cluster.h100, "run", "--", "app").stdout == "90\n"


def test_other_commands_plan_each_package_for_its_own_partition(cluster):
    cluster.package("fabric", "when: {host=slingshot: {env: {NETWORK: cassini}}}")
    cluster.groups[2]["specs"] = ["fabric"]
    manifest(cluster, *cluster.groups)
    assert "NETWORK=cassini" in cluster("build-env", "fabric").stdout
    cluster("mirror", "create", "-d", "mirror")
    assert list((cluster.directory / "mirror").glob("**/*.tar.gz"))
    assert cluster.nodes("--group", "far", "app")["app"]["target"] == "neoverse_v2"
    plan = cluster.json("install", "--dry-run", "--group", "a100", "--group", "far")["nodes"]
    assert sorted(each["version"] for each in plan if each["external"]) == ["7", "80"]
    assert "only in groups" in cluster(*cluster.a100, "install", "fabric", status=1).stderr
    assert "does not take --group" in cluster("add", "--group", "far", "user", status=2).stderr


def test_modules_follow_what_each_node_installs(cluster):
    tcl = {"hash_length": 0, "projections": {"all": "{name}", "^vendor": "app/{^vendor.version}"}}
    modules = {"enable": ["tcl"], "roots": {"tcl": "tree"}, "arch_folder": False, "tcl": tcl}
    manifest(cluster, *cluster.groups, modules={"default": modules})
    cluster(*cluster.a100, "install")
    assert sorted(path.name for path in cluster.stack.glob("tree/app/[0-9]*")) == ["80"]
    cluster(*cluster.h100, "install")
    assert sorted(path.name for path in cluster.stack.glob("tree/app/[0-9]*")) == ["80", "90"]


def test_a_view_takes_groups_and_projections(site):
    views = {
        "default": {"root": "new", "group": "new", "projections": {"tool": "tools/{version}"}},
        "all": {
            "root": "all",
            "projections": {
                "all": "{name}/{version}-{compiler.name}",
                "^tool": "by/{^tool.version}",
            },
        },
    }
    groups = [group("old", "user ^tool@1"), group("new", "user ^tool@2")]

    def programs(root):
        top = site.stack / root
        return sorted(str(path.relative_to(top)) for path in top.glob("**/bin/*"))

    manifest(site, *groups, view=views)
    site("install")
    assert programs("new") == ["bin/user", "tools/2/bin/tool"]
    assert programs("all") == [
        *(f"by/{n}/bin/user" for n in "12"),
        *(f"tool/{n}-none/bin/tool" for n in "12"),
    ]
    assert site("run", "--", "sh", "-c", "user; tool").stdout == "2\n2\n"
    views["default"]["projections"] = {"all": "{^absent.name}/{name}"}
    manifest(site, *groups, view=views)
    site("install")
    assert programs("new") == ["tool/bin/tool", "user/bin/user"]
    for text, said in (("../{name}", "outside the view"), ("{nme}", "did you mean 'name'")):
        views["default"]["projections"] = {"all": text}
        manifest(site, *groups, view=views)
        assert said in site("install", status=2).stderr
    assert programs("new") == ["tool/bin/tool", "user/bin/user"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("specs: [{group: a}, {group: a}]", "already defined"),
        ("specs: [{group: a, needs: [bb]}, {group: b}]", "there is no group 'bb'"),
        ("specs: [{group: a, needs: b}, {group: b, needs: a}]", "lead back to it"),
        ("specs: [{group: a/b}]", "cannot be the name"),
        ("specs: [{group: a, spec: [tool]}]", "did you mean 'specs'"),
        ("specs: [{group: a, host: {os: x}}]", "below its 'override'"),
        ("specs: [{group: a, specs: [{group: b}]}]", "inside another group"),
        ("specs: [{group: a, override: {repos: [x]}}]", "cannot override 'repos'"),
        ("specs: [{group: a, override: {pakages: {}}}]", "did you mean 'packages'"),
        ("specs: [{group: a, override: {host: {interconnect: omni}}}]", "unknown interconnect"),
        ("specs: [{group: a, override: {host: {cuda_arch: h100}}}]", "h100"),
        ("specs: [{group: a, specs: [absent]}]", "in the group a:"),
        ("{specs: [{group: a}], view: {root: v, group: b}}", "has no group 'b'"),
    ],
)
def test_a_faulty_group_is_refused_with_its_place(site, text, said):
    write(site.stack / "hpcpkg.yaml", text)
    error = site("concretize", status=2).stderr
    assert said in error and "hpcpkg.yaml:1" in error
    assert not (site.stack / "hpcpkg.lock").exists()


def test_a_released_lockfile_keeps_its_hashes_when_groups_come_and_go(tmp_path):
    site = site_for(PRESENT, tmp_path)
    env = shutil.copytree(PRESENT / "env", tmp_path / "env")
    plain = (env / "hpcpkg.yaml").read_text()
    shutil.copy(FORMATS / "2/groups/hpcpkg.yaml", env)
    site("-e", env, "concretize")
    assert (env / "hpcpkg.lock").read_text() == (FORMATS / "2/groups/hpcpkg.lock").read_text()
    assert "up to date" in site("-e", FORMATS / "2/groups", "env", "status").stdout
    (env / "hpcpkg.yaml").write_text(plain)
    site("-e", env, "concretize")
    assert (env / "hpcpkg.lock").read_text() == (PRESENT / "env/hpcpkg.lock").read_text()
