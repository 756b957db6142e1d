"""`upgrade` moves what it is told to, keeps the rest, and switches only once all is installed."""

import json
import platform
import shutil

import pytest
from faults import read_tree
from harness import output_of, write
from shells import MODULE_KINDS, module_function
from stacks import Stack

MARK = {"install": [{"write": {"file": "${prefix}/mark", "text": ""}}]}


@pytest.fixture
def stack(hpcpkg):
    return Stack(hpcpkg)


def start(stack, manifest):
    stack.manifest(manifest)
    stack("install")
    stack.built()


def plan(stack, *words):
    """What an upgrade would change, as {name: new version}."""
    shown = json.loads(stack("upgrade", "--dry-run", "--json", *words).stdout)
    return {it["name"]: it["after"] and it["after"]["version"] for it in shown["packages"]}


def modules(kind, root, hash_length=0):
    names = f"{{hash_length: {hash_length}, projections: {{all: '{{name}}/{{version}}'}}}}"
    place = f"roots: {{{kind}: {root}}}, arch_folder: false"
    return f"modules: {{enable: [{kind}], {place}, {kind}: {names}}}"


def from_module(kind, root, name):
    """The output of a package's program, after `module load NAME`."""
    script = f"{module_function('bash', kind)}; module load {name} && {name}"
    entrance = root / "Core" if kind == "lmod" else root
    env = {"PATH": "/usr/bin:/bin", "HOME": str(root.parent), "MODULEPATH": str(entrance)}
    return output_of("bash", "-c", script, env=env | {"LMOD_IGNORE_CACHE": "1"}).splitlines()


def twenty_packages(stack, versions):
    """lib is below mid0..2 and so below app0..2; the other 13 have nothing to do with it."""
    stack.package("base", versions)
    stack.package("lib", versions, uses=["base"])
    for i in range(6):
        stack.package(f"mid{i}", versions, uses=["lib" if i < 3 else "base"])
        stack.package(f"tool{i}", versions)
        stack.package(f"app{i}", versions, uses=[f"mid{i}"], build_depends=[f"tool{i}"])


@pytest.mark.parametrize("kind", MODULE_KINDS)
def test_one_library_of_twenty_packages_goes_up_and_comes_back(stack, tmp_path, kind):
    root = tmp_path / "modules"
    twenty_packages(stack, "1")
    start(stack, f"specs: [{', '.join(f'app{i}' for i in range(6))}]\n{modules(kind, root)}")
    before, lockfile = stack.locked("hash"), (stack.dir / "hpcpkg.lock").read_bytes()
    assert len(before) == 20
    twenty_packages(stack, "1 2")
    changing = ["app0", "app1", "app2", "lib", "mid0", "mid1", "mid2"]

    files = read_tree(stack.dir)
    shown = stack("upgrade", "--dry-run", "lib").stdout
    assert sorted(line.split()[1] for line in shown.splitlines()[:-1]) == changing
    assert shown.splitlines()[-1].startswith("To build: lib@2, mid0@1, app0@1")
    assert read_tree(stack.dir) == files and stack.built() == []

    assert stack("upgrade", "lib").stdout.startswith(shown)
    assert stack.built() == changing
    after = stack.locked("hash")
    assert sorted(name for name in after if after[name] != before[name]) == changing
    assert [name for name, version in stack.locked().items() if version != "1"] == ["lib"]
    new = ["app0 1", "mid0 1", "lib 2", "base 1"]
    assert stack.output("app0") == from_module(kind, root, "app0") == new

    stack.hpcpkg("gc", "-y")
    assert "tool0" not in stack.hpcpkg.installed()
    stack("env", "rollback")
    old = ["app0 1", "mid0 1", "lib 1", "base 1"]
    assert stack.output("app0") == from_module(kind, root, "app0") == old
    assert from_module(kind, root, "lib") == old[2:]
    assert (stack.dir / "hpcpkg.lock").read_bytes() == lockfile
    stack("install")
    assert stack.built() == [] and stack.generations() == "*1 2"


@pytest.mark.slow
@pytest.mark.parametrize("kind", MODULE_KINDS)
@pytest.mark.parametrize("hash_length", [0, 7])
def test_the_stores_modules_follow_the_generation_in_force(stack, tmp_path, kind, hash_length):
    root = tmp_path / "modules"
    stack.hpcpkg.config(modules(kind, root, hash_length))
    stack.package("lib")
    stack.package("app", uses=["lib"])
    start(stack, "specs: [app]")
    stack.package("lib", "1 2")
    failing = stack.fail_builds_of("app")
    stack("upgrade", "lib", status=1)
    assert from_module(kind, root, "lib") == ["lib 1"]
    failing.unlink()
    for words, version in ("upgrade lib", 2), ("env rollback", 1), ("env rollback 2", 2):
        stack(*words.split())
        assert from_module(kind, root, "app") == ["app 1", f"lib {version}"]
        assert from_module(kind, root, "lib") == [f"lib {version}"]


def test_a_failed_upgrade_leaves_the_old_generation_and_keeps_its_builds(stack):
    stack.package("lib")
    stack.package("app", uses=["lib"])
    start(stack, "specs: [app]")
    stack.package("lib", "1 2")
    failing = stack.fail_builds_of("app")
    stack("upgrade", "lib", status=1)
    assert stack.locked()["lib"] == "1" and stack.output("app") == ["app 1", "lib 1"]
    assert stack.generations() == "*1" and stack.built() == ["app", "lib"]
    failing.unlink()
    stack.hpcpkg("gc", "-y")
    stack("upgrade", "lib")
    assert stack.output("app") == ["app 1", "lib 2"] and stack.built() == ["app"]
    assert "nothing to upgrade" in stack("upgrade", "lib").stderr
    assert stack.generations() == "1 *2"


def test_what_cannot_stay_moves_and_nothing_else(stack):
    for name in ("base", "other", "lib"):
        stack.package(name)
    stack.package("peer", uses=["base"])
    stack.package("lib", uses=["base", "other"])
    stack.package("app", uses=["lib"])
    start(stack, "specs: [app, peer]")
    for name in ("base", "other", "extra"):
        stack.package(name, "1 2")
    stack.package("peer", "1 2", uses=["base"])
    newer = {"@2": {"depends": ["base@2", "extra"]}}
    stack.package("lib", "1 2", uses=["base", "other"], when=newer)
    stack.package("app", "1 2", uses=["lib"], when={"@1": {"depends": ["lib@1"]}})
    assert plan(stack, "lib") == {"lib": "2", "base": "2", "extra": "2", "app": "2", "peer": "1"}


def test_no_dependent_goes_back_or_loses_a_variant_for_a_newer_library(stack):
    stack.package("lib")
    stack.package("app", "1 2", uses=["lib"], when={"@2": {"depends": ["lib@:2"]}})
    feature = {"variants": {"fast": {"default": True}}, "when": {"+fast": {"depends": ["lib@:3"]}}}
    stack.package("peer", uses=["lib"], **feature)
    stack.package("lib", "1")
    start(stack, "specs: [app, peer]\nunify: false")
    stack.package("lib", "1 2 3 4")
    errors = stack("upgrade", "--dry-run", "lib").stderr
    assert "lib is held at 2, below 4: app@2 needs lib@:2" in errors
    assert "lib is held at 3, below 4: peer@1 needs lib@:3" in errors
    assert plan(stack, "lib@2") == {"lib": "2", "app": "2", "peer": "1"}
    assert "cannot move from" in stack("upgrade", "lib@4", status=3).stderr


def test_dependents_keep_variants_providers_gpus_and_target(stack):
    for name in ("one", "two"):
        stack.package(name, provides=["net"])
    stack.package("lib")
    variants = {
        "debug": {"default": False},
        "mode": {"default": "a", "values": ["a", "b"], "sticky": True},
        "cuda_arch": {"architectures": "cuda", "multi": True, "values": ["80", "90"]},
    }
    stack.package("app", uses=["lib"], depends=["net"], variants=variants, device_code="none")
    stack.manifest("specs: [app]")
    family = output_of("uname", "-m").strip()
    wishes = (
        f"{{variants: +debug mode=b cuda_arch=80, target: [{family}], providers: {{net: [two]}}}}"
    )
    stack("--config", write(stack.dir / "then.yaml", f"packages: {{all: {wishes}}}"), "install")
    (before,) = [node for node in stack.nodes() if node["name"] == "app"]
    stack.package("lib", "1 2")
    assert plan(stack, "lib") == {"lib": "2", "app": "1"}
    stack("upgrade", "lib")
    (after,) = [node for node in stack.nodes() if node["name"] == "app"]
    assert after["variants"] == before["variants"] and after["target"] == family


@pytest.mark.parametrize("unify", ["false", "when_possible"])
def test_each_root_keeps_its_own_builds(stack, unify):
    stack.package("base", "1 2")
    stack.package("lib", uses=["base"])
    stack.package("app", uses=["lib"])
    stack.package("alone", uses=["base"])
    start(stack, f"specs: [app ^base@1, app ^base@2, alone]\nunify: {unify}\nview: false")
    stack.package("base", "1 2 3")
    stack.package("lib", "1 2", uses=["base"])
    stack("upgrade", "lib")
    assert stack.built() == ["app", "app", "lib", "lib"]
    packages = json.loads(stack("env", "diff", "--json").stdout)["packages"]
    assert [it["details"] for it in packages] == [[]] * 4


def test_a_build_tool_or_a_virtual_can_be_named(stack):
    stack.package("tool")
    stack.package("one", provides=["net"])
    stack.package("app", build_depends=["tool"])
    stack.package("peer", depends=["net"])
    start(stack, "specs: [app, peer]")
    stack.package("tool", "1 2")
    stack.package("one", "1 2", provides=["net"])
    assert plan(stack, "tool") == {"tool": "2", "app": "1"}
    assert plan(stack, "net") == {"one": "2", "peer": "1"}
    assert plan(stack) == {}


def test_with_no_package_it_follows_recipes_externals_host_and_manifest(stack, tmp_path):
    def vendor(*versions, host="{}"):
        for version in versions:
            write(tmp_path / f"vendor{version}/lib/libvendor.so", "")
        listed = [f"{{spec: vendor@{v}, prefix: {tmp_path}/vendor{v}}}" for v in versions]
        write(config, f"packages: {{vendor: {{externals: [{', '.join(listed)}]}}}}\nhost: {host}")

    def recipes(versions, **keys):
        stack.package("lib", versions, **keys)
        stack.package("app", versions, uses=["lib"])
        stack.package("solver", versions, depends=["vendor"])
        stack.package("net", versions, when={"host=gdrdrv": {"env": {"FAST": "1"}}})

    config = stack.hpcpkg.config("")
    vendor(1)
    recipes("1")
    start(stack, "specs: [app, solver, net]")
    recipes("1 2")
    vendor(1, 2)
    assert "'hpcpkg upgrade vendor' moves to 2" in stack("upgrade").stderr
    assert plan(stack, "vendor") == {"vendor": "2", "solver": "1"}
    vendor(2)
    assert plan(stack) == {"vendor": "2", "solver": "1"}
    vendor(1, host="{facts: {gdrdrv: true}}")
    assert plan(stack) == {"net": "1"}
    vendor(1)
    recipes("1 2", env={"EDITED": "1"})
    assert "'hpcpkg upgrade' follows" in stack("install", status=1).stderr
    assert "its recipe has changed" in stack("upgrade").stderr
    assert stack.built() == ["app", "lib"] and set(stack.locked().values()) == {"1"}
    stack.manifest("specs: [app, solver, net, lib@2]")
    assert plan(stack) == {"lib": "2", "app": "1"}


def test_what_a_cache_has_is_taken_from_it(stack, tmp_path):
    stack.package("lib")
    stack.package("app", uses=["lib"])
    start(stack, "specs: [app]")
    stack.package("lib", "1 2")
    for words in "key create site", f"mirror add site {tmp_path}/cache", "install lib@2":
        stack.hpcpkg(*words.split())
    stack.hpcpkg("buildcache", "push", "site", "lib@2")
    stack.hpcpkg("uninstall", "-y", "lib@2")
    stack.built()
    assert "To take from a cache: lib@2\nTo build: app@1" in stack("upgrade", "lib").stdout
    assert stack.built() == ["app"]


def test_groups_move_and_come_back_together(stack):
    stack.package("base")
    stack.package("lib", uses=["base"])
    stack.package("app", uses=["lib"])
    stack.package("peer", uses=["base"])
    groups = "{group: core, specs: [lib]}, {group: apps, needs: [core], specs: [app, peer]}"
    start(stack, f"specs: [{groups}]")
    for name in ("app", "peer"):
        stack.package(name, "1 2", uses=["lib" if name == "app" else "base"])
    stack.package("base", "1 2")
    stack.package("lib", "1 2", uses=["base"])
    assert plan(stack, "--group", "core", "lib") == {"lib": "2", "app": "1"}
    assert "In the group apps:" in stack("upgrade", "lib").stdout
    assert stack.built() == ["app", "lib"] and stack.output("app") == ["app 1", "lib 2", "base 1"]
    stack("env", "rollback")
    assert stack.output("app") == ["app 1", "lib 1", "base 1"]
    assert "up to date" in stack("env", "status").stdout


@pytest.mark.parametrize(
    ("word", "message"), [("lob", "did you mean 'lib'"), ("lib+debug", "NAME or NAME@VERSION")]
)
def test_a_wrong_package_changes_nothing(stack, word, message):
    stack.package("lib")
    start(stack, "specs: [lib]")
    files = read_tree(stack.dir)
    assert message in stack("upgrade", word, status=2).stderr
    assert read_tree(stack.dir) == files


@pytest.mark.parametrize(("function", "verb"), [("say", "splice"), ("say_anew", "build")])
def test_with_splice_a_dependent_is_built_only_if_the_proof_fails(stack, function, verb):
    def library(version, name):
        source = f'int puts(const char *); void {name}(void) {{ puts("{version}"); }}'
        script = (
            f"mkdir $P/lib $P/include; echo '#define SAY {name}' > $P/include/say.h; "
            f"echo '{source}' | $CC -shared -fPIC -xc - -Wl,-soname,libsay.so -o $P/lib/libsay.so"
        )
        return {"steps": {"install": [{"run": ["sh", "-ec", script]}]}}

    def say(**versions):
        when = {
            f"@={version[1:]}": library(version[1:], name) for version, name in versions.items()
        }
        keys = {"build_depends": ["c"], "when": when, "steps": {}}
        stack.package("say", " ".join(version[1:] for version in versions), **keys)

    source = "void SAY(void); int main(void) { SAY(); }"
    script = (
        f"echo app >> $BUILDS; mkdir $P/bin; echo '{source}' | "
        "$CC -include say.h -xc - -lsay -o $P/bin/app"
    )
    steps = {"install": [{"run": ["sh", "-ec", script]}]}
    stack.hpcpkg("compiler", "find")
    stack.package("app", depends=["say"], build_depends=["c"], steps=steps)
    say(v1="say")
    start(stack, "specs: [app]")
    say(v1="say", v2=function)
    done = stack("upgrade", "--splice", "say")
    assert "To splice: app@1" in done.stdout and "error" not in done.stderr
    assert done.stdout.rsplit("\nTo ", 1)[1].startswith(f"{verb}: app@1")
    assert stack.output("app") == ["2"] and stack.built() == ["app"] * (verb == "build")
    assert plan(stack) == plan(stack, "say") == {}
    upgraded = stack.locked("hash")
    stack("concretize", "--force")
    assert stack.locked("hash") == upgraded
    stack("install")
    say(v1="say", v2=function, v3=function)
    stack("upgrade", "say")
    assert stack.output("app") == ["3"] and stack.built() == ["app"]
    stack.hpcpkg("gc", "-y")
    stack("env", "rollback")
    assert stack.output("app") == ["2"]


def test_a_branch_keeps_its_commit_unless_it_is_named(stack, tmp_path):
    def commit():
        git = ["git", "-C", source, "-c", "user.name=t", "-c", "user.email=t@example.org"]
        output_of(*git, "commit", "--allow-empty", "-m", "next")
        return "commit:" + output_of(*git, "rev-parse", "HEAD").strip()

    source = tmp_path / "source"
    output_of("git", "init", "-b", "main", source)
    first = commit()
    stack.package("lib")
    branch = {"main": {"git": f"file://{source}", "branch": "main"}}
    stack.hpcpkg.recipe("app", json.dumps({"versions": branch, "depends": ["lib"], "steps": MARK}))
    start(stack, "specs: [app]")
    second = commit()
    stack.package("lib", "1 2")
    for package, wanted in ("lib", first), ("app", second):
        stack("upgrade", package)
        assert [node["source"] for node in stack.nodes() if node["name"] == "app"] == [wanted]


def test_each_build_keeps_its_compiler_and_rocm_moves_as_a_whole(stack, tmp_path):
    def declare(**versions):
        packages = {}
        for name, listed in versions.items():
            for version in listed:
                entry = {"spec": f"{name}@{version}", "prefix": f"{tmp_path}/{name}{version}"}
                if name == "gcc":
                    entry["extra_attributes"] = {"compilers": {"c": shutil.which("gcc")}}
                if name == "hip":
                    entry["extra_attributes"] = {"hipcc": shutil.which("gcc")}
                write(tmp_path / f"{name}{version}/lib/empty", "")
                packages.setdefault(name, {"externals": []})["externals"].append(entry)
        write(config, json.dumps({"packages": packages}))

    config = stack.hpcpkg.config("")
    for name in ("hip", "rccl"):
        stack.hpcpkg.recipe(name, "versions: ['6']\nbuildable: false\ntags: [rocm]")
    stack.package("lib", build_depends=["c"])
    stack.package("app", uses=["lib"], depends=["hip", "rccl"], build_depends=["c"])
    declare(gcc=[11, 12], hip=[6], rccl=[6])
    stack.manifest("specs: [app %gcc@12 ^lib %gcc@11]")
    stack("concretize")
    stack.manifest("specs: [app]")
    stack.package("lib", "1 2", build_depends=["c"])
    declare(gcc=[11, 12, 13], hip=[6, 7], rccl=[6, 7])
    assert plan(stack, "lib") == {"lib": "2", "app": "1"}
    assert plan(stack, "hip") == {"hip": "7", "rccl": "7", "app": "1"}
    shown = stack("upgrade", "--dry-run", "gcc").stdout
    assert "-> 13/" in shown and "\n- gcc" in shown and "To build: lib@1, app@1" in shown
    declare(gcc=[11, 12, 13], hip=[7], rccl=[6, 7])
    assert plan(stack) == {"hip": "7", "rccl": "7", "app": "1"}


def test_a_working_tree_that_comes_or_goes_is_followed(stack):
    stack.package("lib")
    stack.package("app", uses=["lib"])
    start(stack, "specs: [app]")
    write(stack.dir / "tree/README", "")
    stack.manifest("specs: [app]\ndevelop: {lib: {spec: lib@1, path: tree}}")
    stack("upgrade")
    assert stack.built() == ["app", "lib"] and plan(stack) == {}
    stack.manifest("specs: [app]")
    assert plan(stack) == {"lib": "1", "app": "1"}


def test_a_group_that_needs_the_named_one_is_installed_too(stack):
    stack.package("lib")
    stack.package("app", uses=["lib"])
    start(stack, "specs: [{group: core, specs: [lib]}, {group: apps, needs: [core], specs: [app]}]")
    stack.package("lib", "1 2")
    stack("upgrade", "--group", "core", "lib")
    assert stack.output("app") == ["app 1", "lib 2"]
    assert stack("why", "--group", "apps", "app", "lib").stdout.startswith("lib@2 ")
    stack("env", "rollback")
    assert stack("why", "--group", "apps", "app", "lib").stdout.startswith("lib@1 ")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the partitions are for x86_64")
def test_another_partition_keeps_its_modules_until_it_has_installed(stack, tmp_path):
    def names():
        return sorted(str(path.relative_to(root)) for path in root.glob("*/[0-9]"))

    def packages(versions):
        for name in ("here", "there"):
            stack.package(name, versions)

    root = tmp_path / "modules"
    packages("1")
    near = "{group: near, override: {host: {target: x86_64_v2}}, specs: [here]}"
    far = "{group: far, override: {host: {target: x86_64}}, specs: [there]}"
    start(stack, f"specs: [{near}, {far}]\n{modules('tcl', root)}")
    on_far = ["install", "--group", "far"]
    stack(*on_far)
    packages("1 2")
    stack("upgrade", "here", "there")
    stack.hpcpkg("gc", "-y", "--keep-generations", "1")
    assert names() == ["here/2", "there/1"]
    stack(*on_far)
    assert names() == ["here/2", "there/2"]


@pytest.mark.parametrize("kind", MODULE_KINDS)
def test_the_best_build_for_a_node_is_that_of_the_generation_in_force(stack, tmp_path, kind):
    root = tmp_path / "modules"
    stack.hpcpkg.config(modules(kind, root, 7).replace("enable:", "best_for_node: true, enable:"))
    stack.package("lib")
    start(stack, "specs: [lib]")
    stack.package("lib", "1 2")
    for words, version in ("upgrade lib", 2), ("env rollback", 1):
        stack(*words.split())
        assert from_module(kind, root, "lib") == [f"lib {version}"]
        assert stack.hpcpkg("run", "lib", "--", "lib").stdout == f"lib {version}\n"
    assert stack.hpcpkg("run", "lib@2", "--", "lib").stdout == "lib 2\n"
