"""NAME@git.REF=VERSION, from local repositories."""

import json

import pytest
from harness import output_of, write
from spack_repos import Repo

STEPS = 'steps: {install: [{copy: [README, "${prefix}/README"]}]}\n'


class Repository:
    def __init__(self, path):
        self.path = path
        path.mkdir(parents=True)
        self.git("init", "-q", "-b", "main")

    def git(self, *words):
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.org"]
        return output_of("git", "-C", self.path, *identity, *words).strip()

    def commit(self, text):
        write(self.path / "README", text)
        self.git("add", "-A")
        self.git("commit", "-qm", text)
        return self.git("rev-parse", "HEAD")


@pytest.fixture
def repository(hpcpkg, tmp_path):
    """lib has the release 1.0, the tag v1, and the branches main and fix/it."""
    repository = Repository(tmp_path / "lib.git")
    repository.first = repository.commit("first")
    repository.git("tag", "-a", "-m", "v1", "v1")
    repository.git("checkout", "-qb", "fix/it")
    repository.fix = repository.commit("fix")
    hpcpkg.package("lib", f"git: file://{repository.path}\n{STEPS}", {"README": "release"})
    hpcpkg.package("app", "depends: [lib]\n" + STEPS.replace("}/README", "}/APP"))
    return repository


def readme(hpcpkg, *query):
    return (hpcpkg.prefix(*query) / "README").read_text()


def test_a_branch_a_tag_and_a_commit_are_pinned(hpcpkg, repository):
    first, fix = repository.first, repository.fix
    refs = {"git.fix/it": fix, "git.v1": first, f"git.{first}": first, f"git.{fix[:9]}": fix}
    for ref, commit in (refs | {fix: fix}).items():
        node = hpcpkg.nodes(f"lib@{ref}=1.0")["lib"]
        assert (node["version"], node["source"]) == ("1.0", f"commit:{commit}")
        assert node["git_ref"] == ref.removeprefix("git.")


def test_a_ref_and_its_release_never_stand_in_for_each_other(hpcpkg, repository):
    hpcpkg("install", "app", "^lib@git.fix/it=1.0")
    assert readme(hpcpkg, "lib") == "fix"
    assert "lib@git.fix/it=1.0" in hpcpkg("find").stdout
    assert hpcpkg.nodes("app")["lib"]["source"].startswith("sha256:")
    hpcpkg("install", "app")
    hpcpkg("install", "lib@git.v1=1.0")
    assert readme(hpcpkg, "lib@git.v1=1.0") == "first"
    assert len(hpcpkg.json("find", "lib@=1.0")) == 3
    hpcpkg("reindex")
    hpcpkg("verify", "lib@git.v1=1.0")
    assert readme(hpcpkg, "lib@git.fix/it=1.0") == "fix"


def test_a_branch_that_has_moved_is_built_again(hpcpkg, repository):
    spec = ["app", "^lib@git.fix/it=2.0"]
    hpcpkg("install", *spec)
    assert "Building" not in hpcpkg("install", *spec).stderr
    commit = repository.commit("better")
    hpcpkg("install", *spec)
    nodes = hpcpkg.nodes(*spec)
    assert nodes["lib"]["source"] == f"commit:{commit}"
    assert readme(hpcpkg, "/" + nodes["lib"]["hash"]) == "better"
    assert hpcpkg.installed() == ["app", "app", "lib", "lib"]


def test_a_build_of_a_ref_goes_through_a_cache(hpcpkg, repository, tmp_path):
    spec = ["app", "^lib@git.v1=1.0"]
    hpcpkg("install", *spec)
    hpcpkg("buildcache", "push", "--unsigned", tmp_path / "cache", "app")
    hpcpkg("uninstall", "-y", "--all")
    hpcpkg.config(f"mirrors: {{site: {{url: {tmp_path}/cache, signed: false}}}}")
    assert "git_ref" not in hpcpkg.nodes("app")["lib"]
    hpcpkg("install", "--cache-only", *spec)
    assert readme(hpcpkg, "lib@git.v1=1.0") == "first"


def test_the_rules_of_the_version_apply(hpcpkg, repository):
    hpcpkg.recipe("peer", 'source: none\nversions: ["1.0", "2.0", "3.0"]')
    hpcpkg.recipe(
        "fork",
        """
        extends: lib
        depends: ["peer@${version}"]
        when: {"@2:": {variants: {new: Since 2}}}
        """,
    )
    nodes = hpcpkg.nodes("fork@git.main=2.0")
    assert nodes["peer"]["version"] == "2.0" and "new" in nodes["fork"]["variants"]
    nodes = hpcpkg.nodes("fork@git.main=1.0")
    assert nodes["peer"]["version"] == "1.0" and "new" not in nodes["fork"]["variants"]


@pytest.mark.parametrize(
    "setting",
    [
        'lib: {version: ["git.v1=1.0"]}',
        'lib: {require: "@git.v1=1.0"}',
        'lib: {prefer: ["@git.v1=0.9"]}',
        'app: {require: "^lib@git.v1=3"}',
    ],
)
def test_config_may_ask_for_a_ref(hpcpkg, repository, setting):
    hpcpkg.config(f"packages: {{{setting}}}")
    assert hpcpkg.nodes("app")["lib"]["source"] == f"commit:{repository.first}"


def test_a_ref_in_config_is_not_built_where_it_does_not_apply(hpcpkg, repository):
    hpcpkg.config('packages: {app: {require: "^lib@git.nowhere=9"}}')
    assert hpcpkg.nodes("lib")["lib"]["version"] == "1.0"


def test_a_lockfile_keeps_the_commit(hpcpkg, repository, tmp_path):
    write(tmp_path / "env/hpcpkg.yaml", "specs: [app, lib@git.fix/it=1.1]")
    hpcpkg("-e", "env", "concretize")
    locked = (tmp_path / "env/hpcpkg.lock").read_text()
    assert repository.fix in locked and json.loads(locked)["format"] == 2
    moved = repository.commit("later")
    hpcpkg("-e", "env", "install")
    assert readme(hpcpkg, "lib") == "fix"
    assert (tmp_path / "env/hpcpkg.lock").read_text() == locked
    hpcpkg("-e", "env", "concretize", "--force")
    assert moved in (tmp_path / "env/hpcpkg.lock").read_text()


@pytest.mark.parametrize(
    ("ref", "message"),
    [
        ("git.nowhere=1.0", "has no branch, tag or commit 'nowhere'"),
        (f"git.{'a' * 40}=1.0", "has no branch, tag or commit"),
        ("git.abcdef1=1.0", "has no branch, tag or commit"),
        ("git.main", "write @git.main=VERSION"),
        ("git.--help=1.0", "is not the name of a branch"),
        ("git.main=", "is not a version"),
    ],
)
def test_a_bad_ref_gets_one_error_and_changes_nothing(hpcpkg, repository, tmp_path, ref, message):
    manifest = write(tmp_path / "env/hpcpkg.yaml", "specs: [app]\n")
    hpcpkg("-e", "env", "concretize")
    before = (tmp_path / "env/hpcpkg.lock").read_text()
    manifest.write_text(f"specs: [app ^lib@{ref}]\n")
    for words in (["install", f"lib@{ref}"], ["-e", "env", "install"]):
        errors = hpcpkg(*words, status=2).stderr
        assert errors.count("error:") == 1 and message in errors and "warning" not in errors
    assert (tmp_path / "env/hpcpkg.lock").read_text() == before and hpcpkg.installed() == []


def test_a_package_needs_a_repository(hpcpkg, repository):
    assert "names no git repository" in hpcpkg("spec", "app@git.main=1", status=2).stderr


def test_a_bundled_recipe_finds_its_repository_in_a_mirror(hpcpkg, tmp_path):
    spec = "numactl@git.main=2.0.16"
    assert "offline" in hpcpkg("spec", spec, status=1).stderr
    commit = Repository(tmp_path / "mirror/numactl/numactl.git").commit("ours")
    hpcpkg.config(json.dumps({"mirrors": {"local": str(tmp_path / "mirror")}}))
    assert hpcpkg.nodes(spec)["numactl"]["source"] == f"commit:{commit}"
    assert "has no branch" in hpcpkg("spec", "numactl@git.other=2.0.16", status=2).stderr


def test_a_spack_package_is_built_from_its_repository(hpcpkg, repository, tmp_path):
    site = Repo(tmp_path / "spack_repo/site", "site")
    site.package(
        "tool",
        f"""
        git = "file://{repository.path}"

        def install(self, spec, prefix):
            install("README", join_path(prefix, "README-" + str(self.version)))
        """,
    )
    hpcpkg.options += ["--repo", site.root]
    hpcpkg("install", "tool@git.fix/it=1.1")
    assert (hpcpkg.prefix("tool") / "README-1.1").read_text() == "fix"


def test_specs_that_are_not_unified_get_their_own_sources(hpcpkg, repository, tmp_path):
    manifest = write(tmp_path / "env/hpcpkg.yaml", "unify: false\nspecs: [app ^lib@git.v1=1.0]")
    hpcpkg("-e", "env", "install")
    manifest.write_text("unify: false\nspecs: [app ^lib@git.v1=1.0, app, lib@git.main=1.0]")
    nodes = json.loads(hpcpkg("-e", "env", "spec", "--json").stdout)["nodes"]
    assert sorted(n.get("git_ref", "") for n in nodes if n["name"] == "lib") == ["", "main", "v1"]


def test_two_refs_of_one_package_cannot_be_unified(hpcpkg, repository, tmp_path):
    write(tmp_path / "env/hpcpkg.yaml", "specs: [app ^lib@git.v1=1.0, lib@git.main=1.0]")
    errors = hpcpkg("-e", "env", "concretize", status=3).stderr
    assert "git.v1=1.0" in errors and "git.main=1.0" in errors


def test_upgrade_and_history_show_the_ref(hpcpkg, repository, tmp_path):
    manifest = write(tmp_path / "env/hpcpkg.yaml", "specs: [app]")
    hpcpkg("-e", "env", "install")
    refusal = hpcpkg("-e", "env", "upgrade", "lib@git.v1=1.0", status=3).stderr
    assert "put lib@git.v1=1.0 in the manifest" in refusal
    manifest.write_text("specs: [app ^lib@git.v1=1.0]")
    shown = hpcpkg("-e", "env", "upgrade").stdout
    assert "-> git.v1=1.0/" in shown and "To build: lib@git.v1=1.0, app@1.0" in shown
    assert "lib 1.0 -> git.v1=1.0" in hpcpkg("-e", "env", "env", "history").stdout
    for name in ("lib", "app"):
        record = hpcpkg.prefix(name, "^lib@git.v1=1.0" if name == "app" else "@git.v1=1.0")
        assert json.loads((record / ".hpcpkg/install.json").read_text())["format"] == 2


def test_a_clash_of_module_names_shows_the_ref(hpcpkg, repository):
    hpcpkg.config("modules: {default: {enable: [tcl], tcl: {hash_length: 0}}}")
    hpcpkg("install", "lib")
    errors = hpcpkg("install", "lib@git.v1=1.0", status=1).stderr
    assert "it is 'lib@git.v1=1.0' and the other is 'lib@1.0'" in errors
