"""Spack's `modules:` section, with the real Lmod and Environment Modules."""

import json
import os
import shutil
import subprocess

import pytest
from harness import write
from module_trees import LMOD, PLAIN, configure, names, shell
from shells import HOSTILE, MODULE_KINDS, tool

FLAVOURS = "variants: {flavour: {values: [a, b, c], default: a}}\n"


@pytest.fixture
def hpcpkg(new_hpcpkg):
    new_hpcpkg.config("config: {detect: false}")
    return new_hpcpkg


def external(hpcpkg, spec, **more):
    name = spec.split("@")[0]
    (hpcpkg.directory / name / "bin").mkdir(parents=True)
    entry = {"spec": spec, "prefix": str(hpcpkg.directory / name)} | more
    hpcpkg.config(json.dumps({"packages": {name: {"externals": [entry], "buildable": False}}}))


@pytest.mark.parametrize("kind", MODULE_KINDS)
def test_a_tree_follows_the_store(hpcpkg, kind):
    tool(hpcpkg, "base")
    tool(hpcpkg, "other")
    tool(hpcpkg, "app", "depends: [base]")
    tree = configure(hpcpkg, kind, {})
    hpcpkg("install", "app")
    assert names(tree) == ["app/1.0", "base/1.0"]
    lines = ["module load app", "base", "snapshot", "module unload app", "snapshot"]
    loaded, after = shell(hpcpkg, kind, tree, *lines).snapshots
    assert loaded["LOADEDMODULES"] == "base/1.0:app/1.0" and not after.get("LOADEDMODULES")
    inodes = {path: path.stat().st_ino for path in tree.glob("*/*")}
    assert "1 written, 0 removed" in hpcpkg("install", "other").stderr
    assert inodes == {path: path.stat().st_ino for path in inodes}
    write(tree / "app/mine", "#%Module\n")
    hpcpkg("uninstall", "-y", "app")
    assert names(tree) == ["app/mine", "base/1.0", "other/1.0"]
    hpcpkg("gc", "-y")
    assert names(tree) == ["app/mine", "other/1.0"]


@pytest.mark.parametrize("kind", MODULE_KINDS)
def test_names_and_variables(hpcpkg, kind):
    tool(hpcpkg, "base")
    tool(hpcpkg, "rival")
    tool(hpcpkg, "my-app", f"depends: [base]\n{FLAVOURS}")
    text = HOSTILE.replace("{x}", "\\{x\\}")
    settings = {
        "projections": {"all": "{name}/{version}", "^base": "{name}/{version}-b{^base.version}"},
        "exclude_implicits": True,
        "all": {
            "suffixes": {"flavour=a": "plain", "flavour=b": "bold"},
            "environment": {"set": {"{name}_Root": "{prefix}", "MAN": "{prefix.share.man}"}},
            "filter": {"exclude_env_vars": ["CMAKE_PREFIX_PATH"]},
        },
        "my-app": {
            "conflict": ["rival"],
            "environment": {
                "set": {"ODD": text},
                "unset": ["GONE"],
                "append_path": {"LIST": "/last"},
                "remove_path": {"LIST": "/drop"},
            },
        },
    }
    inspections = {"./lib": ["LIBRARY_PATH", "LIBS_{name}"], "absent": ["NEVER"]}
    tree = configure(hpcpkg, kind, settings, prefix_inspections=inspections)
    hpcpkg("install", "my-app", "rival")
    assert names(tree) == ["my-app/1.0-b1.0-plain", "rival/1.0"]
    assert hpcpkg("module", kind, "loads", "my-app").stdout == "module load my-app/1.0-b1.0-plain\n"
    assert "excludes it" in hpcpkg("module", kind, "find", "base", status=1).stderr
    lines = ["export GONE=1 LIST=/drop:/keep", "module load my-app", "base", "snapshot"]
    lines += ["module unload my-app", "module load rival", "! module load my-app"]
    (loaded,) = shell(hpcpkg, kind, tree, *lines).snapshots
    app, base = hpcpkg.prefix("my-app"), hpcpkg.prefix("base")
    assert (loaded["MY_APP_Root"], loaded["ODD"]) == (str(app), HOSTILE)
    assert (loaded["LIBRARY_PATH"], loaded["LIST"]) == (f"{app}/lib:{base}/lib", "/keep:/last")
    assert (loaded["LIBS_MY_APP"], loaded["LIBS_BASE"]) == (f"{app}/lib", f"{base}/lib")
    assert loaded["MAN"] == f"{app}/share/man"
    assert not {"GONE", "NEVER", "CMAKE_PREFIX_PATH"} & set(loaded)
    configure(hpcpkg, kind, {"include": ["base"], "exclude": ["rival"], "hash_length": 3})
    hpcpkg("module", kind, "refresh")
    assert [name[:-4] for name in names(tree)] == ["base/1.0", "my-app/1.0-b1.0-plain"]


@pytest.mark.parametrize("kind", MODULE_KINDS)
def test_hidden_dependencies_still_load(hpcpkg, kind):
    tool(hpcpkg, "base")
    tool(hpcpkg, "app", "depends: [base]")
    tree = configure(hpcpkg, kind, {"hide_implicits": True})
    hpcpkg("install", "app")
    listing = shell(hpcpkg, kind, tree, "module -t avail", "module load app", "base").stderr
    assert "app/1.0" in listing and "base/1.0" not in listing
    hpcpkg("mark", "-e", "base")
    assert "base/1.0" in shell(hpcpkg, kind, tree, "module -t avail").stderr


def test_two_installs_do_not_share_a_name(hpcpkg):
    tool(hpcpkg, "other")
    tool(hpcpkg, "app", FLAVOURS)
    tree = configure(hpcpkg, "tcl", {})
    hpcpkg("install", "app flavour=a")
    before = (tree / "app/1.0").read_text()
    said = hpcpkg("install", "app flavour=b", status=1).stderr
    assert "share the name app/1.0" in said
    assert "it is 'app@1.0 flavour=b' and the other is 'app@1.0 flavour=a'" in said
    assert (tree / "app/1.0").read_text() == before
    hpcpkg("module", "tcl", "find", "app flavour=b", status=1)
    hpcpkg("install", "other")
    hpcpkg("module", "tcl", "refresh", "--root", "fresh", status=1)
    assert names(hpcpkg.directory / "fresh") == ["other/1.0"]
    hpcpkg("uninstall", "-y", "app flavour=a")
    assert str(hpcpkg.prefix("app")) in (tree / "app/1.0").read_text()


def test_a_sites_own_file_is_kept(hpcpkg):
    tool(hpcpkg, "app")
    mine = write(configure(hpcpkg, "tcl", {}) / "app/1.0", "#%Module\n")
    assert "was not written for it" in hpcpkg("install", "app", status=1).stderr
    hpcpkg("module", "tcl", "refresh", "--delete-tree", "-y", status=1)
    assert mine.read_text() == "#%Module\n"


@pytest.mark.parametrize("kind", MODULE_KINDS)
@pytest.mark.parametrize("is_configured", [True, False])
def test_the_default_follows_the_rule(hpcpkg, kind, is_configured):
    tool(hpcpkg, "app", FLAVOURS)
    tree = hpcpkg.home / "modules" / kind
    if is_configured:
        tree = configure(hpcpkg, kind, {"hash_length": 7})
    specs = ["app flavour=a", "app flavour=b"]
    for spec in specs:
        hpcpkg("install", spec)

    def default():
        hpcpkg("module", kind, "refresh")
        (loaded,) = shell(hpcpkg, kind, tree, "module load app", "snapshot").snapshots
        return loaded["CMAKE_PREFIX_PATH"]

    for best, other in (specs, specs[::-1]):
        hpcpkg("mark", "-e", best)
        hpcpkg("mark", "-i", other)
        assert default() == str(hpcpkg.prefix(best))
    if is_configured:
        configure(hpcpkg, kind, {"hash_length": 7, "defaults": [specs[0]]})
        assert default() == str(hpcpkg.prefix(specs[0]))


@pytest.mark.parametrize("kind", MODULE_KINDS)
def test_a_version_alone_follows_the_rule_too(hpcpkg, kind):
    steps = "steps: {install: [{run: [touch, '${prefix}/stamp']}]}"
    hpcpkg.recipe("app", f"{FLAVOURS}source: none\nversions: ['1.2', '2']\n{steps}")
    tree = configure(hpcpkg, kind, {"hash_length": 7})
    specs = ["app@1.2 flavour=a", "app@1.2 flavour=b"]
    hpcpkg("install", "app@2", *specs)
    for best, other in (specs, specs[::-1]):
        hpcpkg("mark", "-e", best)
        hpcpkg("mark", "-i", other)
        lines = ["module load app/1.2", "snapshot", "module unload app", "snapshot"]
        loaded, after = shell(hpcpkg, kind, tree, *lines).snapshots
        assert loaded["CMAKE_PREFIX_PATH"] == str(hpcpkg.prefix(best))
        assert "CMAKE_PREFIX_PATH" not in after


@pytest.mark.parametrize("kind", LMOD)
@pytest.mark.parametrize("flavours", ["b", "ab"])
def test_a_version_alone_does_not_outlast_its_mpi(hpcpkg, kind, flavours):
    for name in ("one-mpi", "two-mpi"):
        tool(hpcpkg, name, "provides: [mpi]")
    tool(hpcpkg, "app", f"{FLAVOURS}depends: [mpi]")
    core = configure(hpcpkg, kind, {"hash_length": 7, "defaults": ["app flavour=b"]})
    hpcpkg(
        "install", *(f"app flavour={it} ^{mpi}-mpi" for it in flavours for mpi in ("one", "two"))
    )
    lines = ["module spider app", "module load one-mpi app/1.0", "command -v app"]
    lines += ["module swap one-mpi two-mpi", "! command -v app"]
    lines += ["module load app/1.0", "command -v app"]
    prefixes = [hpcpkg.prefix(f"app flavour=b ^{mpi}-mpi") for mpi in ("one", "two")]
    assert shell(hpcpkg, kind, core, *lines).stdout.split() == [f"{it}/bin/app" for it in prefixes]


def test_sets_and_spacks_default_names(hpcpkg):
    tool(hpcpkg, "app")
    hpcpkg.config("modules: {enable: [tcl], short: {roots: {tcl: short}, tcl: {hash_length: 0}}}")
    hpcpkg("install", "app")
    (name,) = names(hpcpkg.home / "modules/tcl")
    assert name.startswith("linux-") and name[:-7].endswith("/app/1.0-none-none-")
    assert not (hpcpkg.directory / "short").exists()
    hpcpkg("module", "tcl", "refresh", "-n", "short")
    assert names(hpcpkg.directory / "short") == [name[:-8]]
    assert "short" in hpcpkg("module", "tcl", "refresh", "-n", "shrot", status=2).stderr


def test_environments_share_a_root(hpcpkg):
    root = hpcpkg.directory / "tree"
    tree = {"enable": ["tcl"], "roots": {"tcl": str(root)}, "arch_folder": False, "tcl": PLAIN}
    for name in ("one", "two", "outside"):
        tool(hpcpkg, name)
    hpcpkg("install", "outside", "two")
    for name in ("one", "two"):
        manifest = {"spack": {"specs": [name], "modules": {"default": tree}}}
        write(hpcpkg.directory / f"env-{name}/spack.yaml", json.dumps(manifest))
        hpcpkg("-e", f"./env-{name}", "install")
    assert names(root) == ["one/1.0", "two/1.0"]


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"hash_lenght": 0}, "hash_length"),
        ({"hash_length": 99}, "from 0 to 32"),
        ({"all": {"autoload": "some"}}, "autoload must be"),
        ({"projections": {"all": "../{name}"}}, "cannot be the name"),
        ({"projections": {"all": "{nmae}"}}, "no field 'nmae'"),
        ({"all": {"environment": {"set": {"A;B": "1"}}}}, "cannot name a variable"),
    ],
)
def test_bad_config_changes_no_module(hpcpkg, settings, complaint):
    tool(hpcpkg, "app")
    tree = configure(hpcpkg, "tcl", {})
    hpcpkg("install", "app")
    configure(hpcpkg, "tcl", settings)
    said = hpcpkg("module", "tcl", "refresh", status=2).stderr
    assert complaint in said and ".yaml:1:" in said
    assert names(tree) == ["app/1.0"]
    hpcpkg("find")


@pytest.mark.parametrize("kind", LMOD)
def test_a_hierarchy_of_compilers_and_mpis(hpcpkg, kind):
    external(hpcpkg, "site-cc@13.1.0", extra_attributes={"compilers": {"c": shutil.which("gcc")}})
    external(hpcpkg, "vendor-mpi@1.0")
    hpcpkg.package("site-cc", "provides: [c]", version="13.1.0")
    hpcpkg.config("config: {detect: true}")
    with_c = "build_depends: [c]\n"
    for name in ("our-mpi", "vendor-mpi"):
        tool(hpcpkg, name, f"{with_c}provides: [mpi]")
    tool(hpcpkg, "base", with_c)
    tool(hpcpkg, "viewer", with_c)
    tool(hpcpkg, "app", f"{with_c}depends: [base, mpi]")
    core = configure(hpcpkg, kind, {"core_compilers": ["gcc"], "core_specs": ["viewer"]})
    hpcpkg("install", "base %gcc", "viewer %site-cc")
    specs = ["app %site-cc ^base%gcc ^our-mpi%site-cc", "app %site-cc ^base%gcc ^vendor-mpi"]
    for spec in specs:
        hpcpkg("install", spec)
    assert names(core) == ["base/1.0", "site-cc/13.1.0", "viewer/1.0"]
    assert names(core.parent / "site-cc/13.1.0") == ["our-mpi/1.0", "vendor-mpi/1.0"]
    lines = [
        "module spider app/1.0",
        "! module load app",
        "module load site-cc our-mpi app",
        "snapshot",
    ]
    lines += ["module swap our-mpi vendor-mpi", "snapshot", "module load our-mpi", "snapshot"]
    done = shell(hpcpkg, kind, core, *lines)
    listing = " ".join(done.stderr.split())
    assert "site-cc/13.1.0 our-mpi/1.0" in listing and "site-cc/13.1.0 vendor-mpi/1.0" in listing
    ours, vendors = (hpcpkg.prefix(spec) for spec in ("app ^our-mpi", "app ^vendor-mpi"))
    for snapshot, app in zip(done.snapshots, (ours, vendors, ours), strict=True):
        assert [it for it in snapshot["PATH"].split(":") if "/app-" in it] == [f"{app}/bin"]
        assert "base/1.0" in snapshot["LOADEDMODULES"]
    hpcpkg("uninstall", "-y", "app ^vendor-mpi")
    assert names(core.parent / "site-cc/13.1.0") == ["our-mpi/1.0"]
    # Now the name base/1.0 leads to a build that app does not use.
    hpcpkg("install", "base %site-cc")
    lines = ["module load site-cc our-mpi app", "command -v base"]
    assert shell(hpcpkg, kind, core, *lines).stdout == f"{hpcpkg.prefix('base %gcc')}/bin/base\n"


@pytest.mark.parametrize("kind", LMOD)
@pytest.mark.parametrize("order", [("our-mpi", "our-blas"), ("our-blas", "our-mpi")])
def test_a_branch_that_needs_two_providers(hpcpkg, kind, order):
    tool(hpcpkg, "our-mpi", "provides: [mpi]")
    tool(hpcpkg, "our-blas", "provides: [blas]")
    tool(hpcpkg, "app", "depends: [mpi, blas]")
    core = configure(hpcpkg, kind, {"hierarchy": ["blas"]})
    hpcpkg("install", "app ^our-mpi ^our-blas")
    first, second = order
    lines = [f"module load {first}", "! module load app", f"module load {second} app", "app"]
    shell(hpcpkg, kind, core, *lines, f"module unload {first}", "! command -v app")
    configure(hpcpkg, kind, {"hierarchy:": []})
    hpcpkg("module", kind, "refresh")
    assert names(core.parent) == ["Core/app/1.0", "Core/our-blas/1.0", "Core/our-mpi/1.0"]


@pytest.mark.parametrize("kind", MODULE_KINDS)
def test_older_spellings(hpcpkg, kind):
    tool(hpcpkg, "base")
    tool(hpcpkg, "app", "depends: [base]")
    settings = {
        "naming_scheme": "${PACKAGE}/${VERSION}",
        "hash_length": 0,
        "blacklist": ["base"],
        "all": {"environment": {"set": {"SITE_${PACKAGE}_DIR": "${PREFIX}:${HOME}"}}},
    }
    section = {kind: settings, "arch_folder": False, "roots": {kind: "$NOT_SET"}}
    hpcpkg.config(json.dumps({"modules": section}))
    hpcpkg("install", "app")
    hpcpkg("module", kind, "refresh", "--root", "tree")
    tree = hpcpkg.directory / "tree" / ("Core" if kind == "lmod" else "")
    assert names(tree) == ["app/1.0"]
    (loaded,) = shell(hpcpkg, kind, tree, "module load app", "snapshot").snapshots
    assert loaded["SITE_APP_DIR"] == f"{hpcpkg.prefix('app')}:${{HOME}}"


def test_concurrent_installs_all_get_their_modules(hpcpkg):
    tree = configure(hpcpkg, "tcl", {})
    packages = [f"app{number}" for number in range(4)]
    for name in packages:
        tool(hpcpkg, name)
    for process in [hpcpkg.start("install", name) for name in packages]:
        _, errors = process.communicate()
        assert process.returncode == 0, errors
    assert names(tree) == [f"{name}/1.0" for name in packages]


def test_an_install_rewrites_only_what_changes(hpcpkg):
    tool(hpcpkg, "base", FLAVOURS)
    tool(hpcpkg, "app", "depends: [base]")
    tool(hpcpkg, "other")
    tree = configure(hpcpkg, "tcl", {"hash_length": 7, "exclude_implicits": True})
    hpcpkg("install", "app", "other")

    def rewritten_by(*words):
        """The result has to be what a refresh from nothing gives."""
        before = {path: path.stat().st_ino for path in tree.glob("*/*")}
        hpcpkg(*words)
        fresh = hpcpkg.directory / "fresh"
        shutil.rmtree(fresh, ignore_errors=True)
        hpcpkg("module", "tcl", "refresh", "--root", fresh)
        ours, theirs = (
            {path.relative_to(top): path.read_text() for path in top.glob("*/*")}
            for top in (tree, fresh)
        )
        assert ours == theirs
        changed = (path for path in tree.glob("*/*") if before.get(path) != path.stat().st_ino)
        return sorted(str(path.relative_to(tree)).split("-")[0] for path in changed)

    # Once base has a module, app loads that and no longer sets its paths.
    assert rewritten_by("mark", "-e", "base") == ["app/1.0", "base/1.0"]
    assert rewritten_by("install", "base flavour=b") == ["base/.modulerc", "base/1.0"]
    assert rewritten_by("uninstall", "-y", "base flavour=b") == []
    assert rewritten_by("mark", "-i", "base") == ["app/1.0"]
    # The prefixes of packages that have nothing to do with a change are not even examined.
    shutil.rmtree(hpcpkg.prefix("other") / "bin")
    assert "1 written" in hpcpkg("install", "base flavour=c").stderr


@pytest.mark.parametrize("kind", MODULE_KINDS)
def test_help_shows_what_tells_builds_apart(hpcpkg, kind):
    tool(hpcpkg, "low", FLAVOURS)
    tool(hpcpkg, "our-mpi", "provides: [mpi]")
    tool(hpcpkg, "app", "depends: [low, mpi]")
    tree = configure(hpcpkg, kind, {"hash_length": 7, "hierarchy:": []})
    for flavour in "ab":
        hpcpkg("install", f"app ^our-mpi ^low flavour={flavour}")
    name = hpcpkg("module", kind, "find", "app ^low flavour=a").stdout.strip()
    said = shell(hpcpkg, kind, tree, f"module help {name}").stderr
    target = hpcpkg.json("arch")["target"]
    assert f" target={target} ^our-mpi@1.0 ^low@1.0 flavour=a\n" in said


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="one core, so no workers")
def test_workers_give_the_same_tree_and_leave_faults_to_be_reported(hpcpkg):
    versions = [str(number) for number in range(1, 421)]
    hpcpkg.recipe("app", json.dumps({"source": "none", "versions": versions}))
    prefixes = {}
    for node in hpcpkg.json("spec", *(f"app@={version}" for version in versions))["nodes"]:
        prefix = prefixes[node["version"]] = (
            hpcpkg.home / f"store/app-{node['version']}-{node['hash']}"
        )
        record = {"format": 1, "roots": [node["hash"]], "installed_at": 0, "nodes": [node]}
        write(prefix / ".hpcpkg/install.json", json.dumps(record))
    # The oldest versions come last, and so go to a worker.
    write(prefixes["2"] / ".hpcpkg/run_env.json", "{")
    stubs = {"op": "prepend", "name": "LD_LIBRARY_PATH", "value": "/opt/stubs"}
    write(prefixes["3"] / ".hpcpkg/run_env.json", json.dumps({"format": 1, "changes": [stubs]}))
    trees = []
    for number, before in enumerate(([], ["taskset", "-c", str(min(os.sched_getaffinity(0)))])):
        root = hpcpkg.directory / f"tree-{number}"
        command = [*before, *hpcpkg.command("module", "tcl", "refresh", "--root", root)]
        done = subprocess.run(command, env=hpcpkg.env, capture_output=True, text=True, check=False)
        assert done.returncode == 1 and done.stderr.count("cannot write a module for app@2/") == 1
        assert done.stderr.count("it has driver stubs") == 1
        trees.append({path.name: path.read_text() for path in root.glob("app/*")})
    assert trees[0] == trees[1] and len(trees[0]) == len(versions) - 1
