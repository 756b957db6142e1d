"""Manifests, lockfiles and views."""

import difflib
import json
import os
import shutil

import pytest
from harness import Hpcpkg, write
from packages import scripted
from shells import SHELLS, cmake_finds, quote, run_in_shell, tool


@pytest.fixture
def hpcpkg(new_hpcpkg):
    """These packages need none of the machine's tools."""
    new_hpcpkg.config("config: {detect: false}")
    return new_hpcpkg


@pytest.fixture
def stack(hpcpkg):
    tool(hpcpkg, "base", "variants: {fast: Help}")
    tool(hpcpkg, "app", "depends: [base]\nvariants: {n: {values: [a, b, c], default: a}}")
    tool(hpcpkg, "other", "depends: [base+fast]")
    return hpcpkg


def manifest(hpcpkg, text, name="hpcpkg.yaml"):
    """Writes the manifest of the environment that the test's later commands work in."""
    hpcpkg.env["HPCPKG_ENV"] = str(hpcpkg.directory / "env")
    return write(hpcpkg.directory / "env" / name, text)


def lock_path(hpcpkg):
    return hpcpkg.directory / "env/hpcpkg.lock"


def locked(hpcpkg, *options):
    hpcpkg("concretize", *options)
    return json.loads(lock_path(hpcpkg).read_text())


def bases(lock):
    return [node["variants"]["fast"] for node in lock["nodes"] if node["name"] == "base"]


def listed(hpcpkg, **options):
    lines = hpcpkg("env", "status", **options).stdout.splitlines()
    return [line[20:] for line in lines if line.startswith("unsolved")]


def view_programs(hpcpkg):
    return sorted(os.listdir(hpcpkg.directory / "env/.hpcpkg-env/view/bin"))


def test_from_create_to_a_view(stack):
    stack("env", "create", "gpu")
    assert "already" in stack("env", "create", "gpu", status=1).stderr
    assert stack("env", "list").stdout == "gpu\n"
    assert "did you mean 'gpu'" in stack("-e", "gup", "find", status=2).stderr
    assert "is not a directory" in stack("-e", "hpcpkg.yaml", "find", status=2).stderr
    assert "needs an environment" in stack("add", "app", status=2).stderr
    stack("install", "other")
    stack("-e", "gpu", "add", "app")
    assert "app@1.0" in stack("-e", "gpu", "spec").stdout
    stack("-e", "gpu", "install", "--dry-run")
    assert os.listdir(stack.home / "environments/gpu/.hpcpkg-env") == ["lock"]
    assert not (stack.home / "environments/gpu/hpcpkg.lock").exists()
    assert "--add" in stack("-e", "gpu", "install", "other", status=1).stderr
    stack("-e", "gpu", "install")
    assert stack("-e", "gpu", "find").stdout.split() == ["app@1.0", "base@1.0"]
    assert "lockfile: up to date" in stack("-e", "gpu", "env", "status").stdout
    assert stack("-e", "gpu", "run", "--", "base").stdout == "I am base\n"
    stack("-e", "gpu", "run", "--", *cmake_finds(stack.directory, "app").split())


@pytest.mark.parametrize("shell", SHELLS)
def test_activation_keeps_a_path_as_text(stack, shell):
    directory = stack.directory / """my "env's" $HOME $(touch ran) \\"""
    stack("env", "create", directory)
    stack("env", "create", "second")
    lines = ["snapshot", "HP env activate second", f"HP env activate {quote(shell, directory)}"]
    lines += ["HP install --add app", "app", "pkg-config --exists base", "snapshot"]
    lines += [f"rm -r {quote(shell, directory)}", "! HP find", "HP env deactivate", "snapshot"]
    before, active, after = run_in_shell(stack, shell, lines).snapshots
    assert active["PATH"] == f"{directory}/.hpcpkg-env/view/bin:{before['PATH']}"
    assert active["HPCPKG_ENV"] == str(directory) and after == before


def test_definitions_and_matrices(stack):
    manifest(
        stack,
        """
        spack:
          definitions:
          - compilers: [gcc@12, gcc@13]
          - packages: [app]
          - packages: [other]
            when: env.get("MORE", "") == "1" and not arch.satisfies('platform=darwin')
          specs:
          - base@1:
          - matrix:
            - [^base]
            - [$packages]
            - [cuda_arch=80, cuda_arch=90]
            - [$%compilers]
            exclude: ["cuda_arch=sm_80 %gcc@13:", other %gcc@12]
          - base@1:
        """,
    )
    made = ["80 %gcc@12", "90 %gcc@12", "90 %gcc@13"]
    assert listed(stack) == ["base@1:", *(f"app cuda_arch={each} ^base" for each in made)]
    assert listed(stack, env={"MORE": "1"})[4:] == ["other cuda_arch=90 %gcc@13 ^base"]
    assert "excludes nothing" in stack("env", "status").stderr


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "is empty"),
        ("spces: [app]", "did you mean 'specs'"),
        ("spack: {spces: [app]}", "did you mean 'specs'"),
        ("spack:\nspecs: [app]", "indent it"),
        ("specs: [$nothing]", "'nothing' is not defined"),
        ("specs: [+fast]", "has no package name"),
        ("specs: [apq]", "'app'"),
        ("specs: [{matrix: [[app], [other]]}]", "contradict each other"),
        ("specs: [{matrix: [[app]], exlude: [app]}]", "did you mean 'exclude'"),
        ("definitions: [{a: [app], when: len(os) > 3}]", "not supported"),
        ("unify: perhaps", "when_possible"),
        ("view: {default: {link: roots}}", "has no 'root'"),
        ("include: [absent.yaml]", "does not exist"),
    ],
)
def test_a_bad_manifest_gets_one_error_with_its_place(stack, text, said):
    manifest(stack, text)
    errors = stack("concretize", status=2).stderr
    assert said in errors and "hpcpkg.yaml:" in errors and errors.count("error:") == 1
    assert not lock_path(stack).exists()


def test_a_spack_manifest_is_read_as_it_is(stack):
    write(stack.directory / "env/site.yaml", "packages: {base: {require: +fast}}")
    text = """
        spack:
          include: [site.yaml]
          specs: [app]
          concretizer: {unify: false}
          packages: {app: {variants: n=b}}
          modules: {default: {enable: [tcl]}}
          invented_later: 1
          view:
            default: {root: $env/merged, link: roots, link_type: copy}
        """
    manifest(stack, text, "spack.yaml")
    errors = stack("install").stderr
    assert all(f"'{key}'" in errors for key in ("invented_later", "link_type"))
    assert len(list(stack.home.glob("modules/tcl/*/*/1.0-*"))) == 2
    assert stack("find", "-v").stdout.splitlines() == ["app@1.0 n=b", "base@1.0+fast"]
    assert os.listdir(stack.directory / "env/merged/bin") == ["app"]


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")]
)
def test_a_manifest_from_another_editor(stack, encoding, newline):
    path = manifest(stack, "hpcpkg:\n  specs:\n  - app n=b  # é\n  - base@1.10\n")
    path.write_text(path.read_text(), encoding=encoding, newline=newline)
    assert listed(stack) == ["app n=b", "base@1.10"]


def test_add_and_remove_keep_comments(stack):
    text = """
        # Our stack
        spack:
          specs:  # in order
            # The library
            - base@1:
            - app n=b  # for Ann
            - matrix: [[other], [+x]]
          view: false  # too many files
        """
    path = manifest(stack, text)
    before = path.read_text()
    assert "'other'" in stack("add", "app", "otehr", status=2).stderr
    assert "already" in stack("add", "app", "n=b").stderr
    assert "matrix" in stack("remove", "other", status=1).stderr
    assert path.read_text() == before
    stack("add", "app")
    assert path.read_text() == before.replace("  view", "    - app\n  view")
    stack("remove", "app")
    assert path.read_text() == before
    stack("remove", "base")
    assert path.read_text() == before.replace("    - base@1:\n", "")


def test_concurrent_adds_lose_nothing(stack):
    manifest(stack, "specs: []")
    specs = [f"app@{number}" for number in range(6)]
    for process in [stack.start("add", spec) for spec in specs]:
        process.communicate()
    assert sorted(listed(stack)) == specs


def test_unify(stack):
    manifest(stack, "specs: [app, other]")
    assert bases(locked(stack)) == [True]
    manifest(stack, "specs: [app, other]\nunify: false")
    assert bases(locked(stack)) == [True, False]
    manifest(stack, "specs: [app n=a, other, app n=b ^base~fast]")
    assert "when_possible" in stack("concretize", status=3).stderr
    manifest(stack, "specs: [app n=a, other, app n=b ^base~fast]\nunify: when_possible")
    lock = locked(stack)
    nodes = {node["hash"]: node for node in lock["nodes"]}
    below = [nodes[lock["specs"][spec]]["dependencies"][0]["hash"] for spec in lock["specs"]]
    assert below[0] == below[2] != below[1]


def test_locked_specs_stay_until_forced(stack):
    manifest(stack, "specs: [app]")
    first = locked(stack)
    stack.config("packages: {base: {variants: +fast}}")
    stack("add", "base")
    second = locked(stack)
    assert second["specs"]["app"] == first["specs"]["app"] and bases(second) == [False]
    stack("add", "other")
    assert "--force" in stack("concretize", status=3).stderr
    assert bases(locked(stack, "--force")) == [True]


def test_a_change_of_the_manifests_requirements_is_not_missed(stack):
    manifest(stack, "specs: [app]")
    assert bases(locked(stack)) == [False]
    manifest(stack, "specs: [app]\npackages: {base: {require: +fast}}")
    assert "out of date" in stack("env", "status").stdout
    assert bases(locked(stack)) == [True]


def test_adding_a_spec_only_adds_to_the_lockfile(stack):
    manifest(stack, "specs: [other]")
    locked(stack)
    before = lock_path(stack).read_text().splitlines()
    stack("add", "app")
    locked(stack)
    after = [line.rstrip(",") for line in lock_path(stack).read_text().splitlines()]
    changes = difflib.ndiff([line.rstrip(",") for line in before], after)
    assert not [line for line in changes if line.startswith("- ")]


def test_a_newer_or_damaged_lockfile_is_refused_and_left(stack):
    path = manifest(stack, "specs: [app]\n")
    locked(stack)
    good = lock_path(stack).read_text()
    lock_path(stack).write_text(newer := good.replace('"format": 1', '"format": 3'))
    for words in (["install"], ["concretize", "--force"], ["remove", "app"], ["find"]):
        assert "newer hpcpkg" in stack(*words, status=1).stderr
    assert (lock_path(stack).read_text(), path.read_text()) == (newer, "specs: [app]\n")
    lock_path(stack).write_text(good.replace('"fast": false', '"fast": true'))
    assert "edited or damaged" in stack("install", status=2).stderr


def with_sdk(hpcpkg, spec, place, host=""):
    prefix = write(hpcpkg.directory / place / "name", place).parent
    externals = f"externals: [{{spec: '{spec}', prefix: {prefix}}}]"
    hpcpkg.config(f"config: {{detect: false}}\n{host}\npackages:: {{sdk: {{{externals}}}}}")


def test_a_lockfile_gives_the_same_hashes_where_externals_lie_elsewhere(hpcpkg, tmp_path):
    hpcpkg.package("sdk", "variants: {gpu: Help}")
    scripted(hpcpkg, "app", 'cp ${^sdk.prefix}/name "$1"', "depends: [sdk]")
    with_sdk(hpcpkg, "sdk@1.0+gpu", "here")
    manifest(hpcpkg, "specs: [app]")
    wanted = locked(hpcpkg)["specs"]["app"]

    there = Hpcpkg(tmp_path / "elsewhere")
    shutil.copytree(hpcpkg.repo, there.repo, dirs_exist_ok=True)
    there("env", "create", "./env", shutil.copy(lock_path(hpcpkg), there.directory))
    with_sdk(there, "sdk@1.0~gpu", "there")
    assert "external sdk@1.0+gpu" in there("-e", "env", "install", status=1).stderr
    with_sdk(there, "sdk@1.0+gpu", "there", "host: {os: rhel9}")
    assert "this machine is rhel9" in there("-e", "env", "install", status=1).stderr
    with_sdk(there, "sdk@1.0+gpu", "there", "host:: {}")
    there("-e", "env", "install")
    assert (there.prefix(f"/{wanted}") / "name").read_text() == "there"


def test_a_clash_is_named_and_leaves_the_view(stack):
    path = manifest(stack, "specs: [app]\n")
    stack("install")
    scripted(stack, "rival", 'mkdir "$1/bin"; echo different > "$1/bin/app"')
    errors = stack("install", "--add", "rival", status=1).stderr
    assert "bin/app: app@1.0" in errors and "and rival@1.0" in errors and "stamp" not in errors
    assert stack("run", "--", "app").stdout == "I am app\n"
    path.write_text(path.read_text() + "view: {root: .hpcpkg-env/view, exclude: [app]}\n")
    stack("install")
    assert (path.parent / ".hpcpkg-env/view/bin/app").read_text() == "different\n"


def test_a_link_to_a_directory_merges_with_a_real_one(hpcpkg):
    scripted(hpcpkg, "one", 'cd "$1"; mkdir lib; touch lib/a; ln -s lib lib64; ln -s .. lib/up')
    scripted(hpcpkg, "two", 'cd "$1"; mkdir lib64; touch lib64/b')
    manifest(hpcpkg, "specs: [one, two]\nview: merged")
    mine = write(hpcpkg.directory / "env/merged/mine", "text")
    assert "not a view that hpcpkg made" in hpcpkg("install", status=1).stderr
    mine.unlink()
    hpcpkg("install")
    assert sorted(os.listdir(mine.parent / "lib64")) == ["a", "b", "up"]


def test_a_view_is_never_seen_half_made(stack):
    manifest(stack, "specs: [other, app]")
    stack("install")
    for words in (["remove", "app"], ["install", "--add", "app"]) * 2:
        process = stack.start(*words)
        while process.poll() is None:
            assert view_programs(stack) in (["app", "base", "other"], ["base", "other"])
        process.communicate()
        assert ("app" in view_programs(stack)) == (words[0] == "install")


def test_gc_and_uninstall_leave_what_an_environment_uses(stack):
    manifest(stack, "specs: [app, other]")
    stack("install")
    del stack.env["HPCPKG_ENV"]
    stack("mark", "--implicit", "--all")
    stack("gc", "-y")
    assert stack.installed() == ["app", "base", "other"]
    assert f"environment {stack.directory}/env uses" in stack("uninstall", "app", status=1).stderr
    assert "will be missing app" in stack("uninstall", "-yf", "app").stderr
    stack("-e", "env", "remove", "other")
    stack("-e", "env", "install")
    stack("gc", "-y")
    assert "other" in stack.installed()
    stack("gc", "-y", "--keep-generations", "1")
    assert stack.installed() == view_programs(stack) == ["app", "base"]
    shutil.rmtree(stack.directory / "env")
    stack("uninstall", "-y", "app")


def test_a_lockfile_cannot_choose_where_an_external_is(hpcpkg, tmp_path):
    for name in ("real", "planted"):
        (tmp_path / name / "lib").mkdir(parents=True)
    hpcpkg.recipe("kit", "versions: ['1']\nbuildable: false")
    scripted(hpcpkg, "app", 'echo "${^kit.prefix}" > "$1/kit"', "depends: [kit]")
    hpcpkg.config(f"packages: {{kit: {{externals: [{{spec: kit@1, prefix: {tmp_path}/real}}]}}}}")
    manifest(hpcpkg, "specs: [app]\nview: false")
    hpcpkg("concretize")
    lock_path(hpcpkg).write_text(lock_path(hpcpkg).read_text().replace('/real"', '/planted"'))
    hpcpkg("install")
    assert (hpcpkg.prefix("app") / "kit").read_text() == f"{tmp_path}/real\n"
