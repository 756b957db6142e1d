"""What someone who comes from Spack types, and the files that they bring along."""

import shlex

import pytest
from harness import output_of, write
from shells import SHELLS, quote, run_in_shell, tool

MANIFEST = """\
# Our stack
spack:
  specs: [app+fast]  # for the north cluster
  unify: true
"""


@pytest.fixture
def hpcpkg(new_hpcpkg):
    """These packages need none of the machine's tools."""
    new_hpcpkg.config("config: {detect: false}")
    tool(new_hpcpkg, "base", "variants: {fast: Help}")
    tool(new_hpcpkg, "app", "variants: {fast: Help}\nwhen: {+fast: {depends: [base+fast]}}")
    return new_hpcpkg


@pytest.fixture
def manifest(hpcpkg):
    """Of the active environment."""
    hpcpkg.env["HPCPKG_ENV"] = str(hpcpkg.directory / "env")
    return write(hpcpkg.directory / "env/spack.yaml", MANIFEST)


@pytest.mark.parametrize(
    ("spacks", "ours"),
    [
        ("env ls", "env list"),
        ("-D env env st", "-e env env status"),
        ("-C env/site config get mirrors", "--config env/site config get mirrors"),
        ("help restage", "help stage"),
        ("-e env cd --sh -e", "-e env cd --sh"),
        ("verify manifest -a", "verify -a"),
        ("compilers", "compiler list"),
        ("graph --dot app", "spec --dot app"),
        ("install --test root --dry-run app", "install --test --dry-run app"),
        ("install --dry-run app --use-buildcache=never", "install --dry-run app --no-cache"),
        ("install --dry-run app --show-log-on-error", "install --dry-run app"),
        ("module lmod refresh --delete-tree -y", "module lmod refresh"),
    ],
)
def test_spacks_names_mean_the_same(hpcpkg, spacks, ours):
    write(hpcpkg.directory / "env/spack.yaml", MANIFEST)
    write(hpcpkg.directory / "env/site/mirrors.yaml", "mirrors: {site: .}")
    hpcpkg("env", "create", "gpu")
    one, other = (hpcpkg(*words.split()) for words in (spacks, ours))
    assert (one.stdout, one.stderr) == (other.stdout, other.stderr)


@pytest.mark.parametrize(
    ("words", "way_out"),
    [
        ("gpg trust key", "'hpcpkg key'"),
        ("versions nccl", "hpcpkg outdated"),
        ("env view regenerate", "'hpcpkg install'"),
        ("install -n app", "hpcpkg checksum"),
        ("mirror list --scope site", "config --scope SCOPE get"),
        ("spec app %gcc +fast", "put the compiler last"),
    ],
)
def test_what_only_spack_has_gets_a_way_out(hpcpkg, words, way_out):
    assert way_out in hpcpkg(*words.split(), status=2).stderr


def test_a_package_may_be_named_like_a_synonym(hpcpkg):
    tool(hpcpkg, "ls")
    tool(hpcpkg, "patch")
    assert set(hpcpkg.nodes("ls", "patch")) == {"ls", "patch"}


def test_in_an_environment_config_goes_to_the_manifest(hpcpkg, manifest):
    (manifest.parent / "recipes").mkdir()
    hpcpkg("config", "add", "config:build_jobs:3", "concretizer:unify:false")
    assert str(manifest) in hpcpkg("mirror", "add", "site", "env/sources").stderr
    hpcpkg("mirror", "add", "cache", "$env/cache")
    hpcpkg("repo", "add", "env/recipes")
    assert not (hpcpkg.home / "config.yaml").exists()
    assert manifest.read_text().startswith(MANIFEST.replace("true", "false"))
    assert hpcpkg("config", "get", "config:build_jobs").stdout == "3\n"
    moved = manifest.parent.rename(hpcpkg.directory / "moved")
    assert (
        hpcpkg("-e", moved, "mirror", "list").stdout
        == f"site   {moved}/sources\ncache  {moved}/cache\n"
    )
    moved.rename(manifest.parent)

    before = manifest.read_text()
    for word in ("concretizer:unify:maybe", "config:build_jobs:many", "specs:app", "pakages:a:b"):
        hpcpkg("config", "add", word, status=2)
    hpcpkg("-E", "config", "add", "config:build_jobs:5")
    assert manifest.read_text() == before and "5" in (hpcpkg.home / "config.yaml").read_text()
    hpcpkg("config", "rm", "config:build_jobs")
    hpcpkg("mirror", "rm", "site")
    assert hpcpkg("config", "get", "config:build_jobs").stdout == "5\n"
    assert "site" not in manifest.read_text()


def test_concurrent_edits_of_a_manifests_specs_and_config_are_all_kept(hpcpkg, manifest):
    edits = [("add", f"base@{n}") for n in range(4)]
    edits += [("mirror", "add", f"m{n}", f"/m{n}") for n in range(4)]
    for process in [hpcpkg.start(*words) for words in edits]:
        process.communicate()
    assert all(words[-1] in manifest.read_text() for words in edits)


def test_a_slip_in_a_packages_name_gets_a_warning(hpcpkg):
    assert "did you mean 'nccl'" in hpcpkg("config", "add", "packages:ncl:require:@2").stderr
    assert "warning" not in hpcpkg("config", "add", "packages:mpi:require:mpich").stderr


def test_a_dollar_in_a_directory_stays_text_in_config(hpcpkg):
    directory = hpcpkg.directory / "it's $HOME"
    directory.mkdir()
    hpcpkg.options = []
    hpcpkg("mirror", "add", "site", directory)
    hpcpkg("repo", "add", directory)
    assert hpcpkg("mirror", "list").stdout == f"site  {directory}\n"
    assert hpcpkg("repo", "list").stdout.startswith(f"{directory}\n")
    hpcpkg("repo", "rm", directory)
    assert str(directory) not in hpcpkg("repo", "list").stdout


def test_repos_as_a_list_and_as_a_map(hpcpkg):
    hpcpkg.options = []
    path = write(hpcpkg.home / "repos.yaml", "repos:\n  # ours\n  mine: ~/repo\n")
    for name in ("new", "listed"):
        (hpcpkg.directory / name).mkdir()
    hpcpkg("repo", "add", "new")
    hpcpkg.config("repos: [listed]")
    listed = hpcpkg("repo", "list").stdout.splitlines()[:3]
    assert listed == [str(hpcpkg.directory / name) for name in ("listed", "repo", "new")]
    hpcpkg("repo", "remove", "repo")
    assert path.read_text() == f"repos:\n  # ours\n  new: {hpcpkg.directory}/new\n"


def test_what_is_spacks_own_is_passed_over_with_a_warning(hpcpkg):
    hpcpkg.options = []
    write(hpcpkg.directory / "site/repo.yaml", "repo: {namespace: site}")
    write(hpcpkg.directory / "site/packages/foo/package.py", "")
    write(hpcpkg.home / "include.yaml", "include: [more.yaml]")
    write(hpcpkg.home / "more.yaml", "bootstrap: {enable: false}")
    write(hpcpkg.home / "linux/compilers.yaml", "compilers: [{compiler: {spec: gcc@12}}]")
    hpcpkg.config(
        """
        repos: [site]
        packages: {ucx: {externals: [{spec: "ucx@1.18%clang@17+cuda", prefix: /usr}]}}
        """
    )
    said = hpcpkg("list", "nccl").stderr
    for cause in (
        "is a Spack repository",
        "more.yaml:1:1: 'bootstrap'",
        "compiler find",
        "comes after %llvm",
    ):
        assert cause in said
    assert "package.py" in hpcpkg("repo", "add", "site", status=2).stderr


def test_a_copied_manifest_keeps_its_includes(hpcpkg):
    write(hpcpkg.directory / "old/site/packages.yaml", "packages: {app: {require: +fast}}")
    write(hpcpkg.directory / "old/spack.yaml", "spack: {specs: [app], include: [./site]}")
    hpcpkg("env", "create", "gpu", "old/spack.yaml")
    assert "app@1.0+fast" in hpcpkg("-e", "gpu", "spec").stdout
    write(hpcpkg.directory / "old/in/spack.yaml", "spack: {include: [../site]}")
    assert "-e " in hpcpkg("env", "create", "bad", "old/in/spack.yaml", status=2).stderr
    assert not (hpcpkg.home / "environments/bad").exists()
    hpcpkg("env", "create", "old/beside", "old/in/spack.yaml")


def test_env_remove(hpcpkg):
    hpcpkg("env", "create", "gpu")
    hpcpkg("env", "create", "./mine")
    hpcpkg("-e", "gpu", "install", "--add", "app")
    active = {"HPCPKG_ENV": str(hpcpkg.home / "environments/gpu")}
    assert "is active" in hpcpkg("env", "rm", "-y", "gpu", env=active, status=1).stderr
    assert "-y" in hpcpkg("env", "rm", "gpu", status=1).stderr
    for name in ("mine", "../..", ""):
        hpcpkg("env", "rm", "-y", "gpu", name, status=2)
    hpcpkg("env", "rm", "-y", "gpu")
    assert hpcpkg("env", "list").stdout == "" and hpcpkg.installed() == ["app"]
    hpcpkg("uninstall", "-y", "app")


def test_in_an_environment_a_name_means_the_locked_package(hpcpkg, manifest):
    hpcpkg("concretize")
    locked = {node["name"]: node["hash"] for node in hpcpkg.json("spec")["nodes"]}
    assert "is not staged" in hpcpkg("location", "-s", "base", status=1).stderr
    source = hpcpkg("stage", "base").stdout
    assert locked["base"][:7] in source and hpcpkg("location", "-b", "base").stdout == source
    assert locked["base"][:7] in hpcpkg("build-env", "base").stdout
    assert "concretized on its own" in hpcpkg("stage", "base~fast").stderr
    assert len(hpcpkg("mirror", "create", "-a", "-d", "copy").stdout.splitlines()) == 2

    write(hpcpkg.directory / "tree/README", "edited")
    done = hpcpkg("dev-build", "-d", "tree", "app")
    assert "keeps its own app" in done.stderr
    app, base = hpcpkg.json("find", "-E")
    assert app["variants"]["fast"] and base["hash"] == locked["base"]
    assert hpcpkg("find", "-c").stdout == "[+] base@1.0\n -  app@1.0\n"

    hpcpkg("config", "add", "concretizer:unify:false")
    hpcpkg("add", "base~fast")
    assert "matches 2 packages" in hpcpkg("stage", "base", status=1).stderr


def test_checks_pushes_and_module_lines_cover_an_environment(hpcpkg, manifest):
    assert "is installed" in hpcpkg("doctor", status=1).stderr
    hpcpkg("install")
    hpcpkg("-E", "install", "base~fast")
    assert hpcpkg("verify").stdout.count(": ok") == hpcpkg("doctor").stdout.count("cpu:") == 2
    assert hpcpkg("buildcache", "create", "--unsigned", "./cache").stderr.count("Pushed") == 2
    assert "refresh" in hpcpkg("module", "tcl", "loads", status=1).stderr
    hpcpkg("module", "tcl", "refresh")
    names = [hpcpkg("module", "tcl", "find", name).stdout for name in ("app", "base")]
    assert hpcpkg("module", "tcl", "loads").stdout == "".join(f"module load {n}" for n in names)


def test_create_in_an_environment_makes_a_repository_there(hpcpkg, manifest):
    hpcpkg.options = hpcpkg.options[-2:]
    made = hpcpkg("create", "sources/base-1.0.tar.gz").stdout
    assert made == f"{manifest.parent}/recipes/base/recipe.yaml\n"
    assert hpcpkg("location", "-p", "base").stdout == f"{manifest.parent}/recipes/base\n"
    hpcpkg("-E", "info", "base", status=2)


def test_files_that_do_not_load_can_be_edited(hpcpkg, manifest):
    recipe = hpcpkg.recipe("app", "versions: [")
    manifest.write_text("spack: [")
    editor = {"EDITOR": "echo editing"}
    assert hpcpkg("config", "edit", env=editor).stdout == f"editing {manifest}\n"
    assert hpcpkg("-E", "edit", "app", env=editor).stdout == f"editing {recipe}\n"
    assert hpcpkg("-E", "config", "edit", "--print-file").stdout == f"{hpcpkg.home}/config.yaml\n"
    assert "EDITOR" in hpcpkg("config", "edit", env={"EDITOR": "/absent"}, status=1).stderr
    assert "'base'" in hpcpkg("-E", "edit", "bsae", status=2).stderr


@pytest.mark.parametrize("shell", SHELLS)
def test_cd_and_what_is_loaded(hpcpkg, shell):
    directory = hpcpkg.directory / """my "env's" $(touch ran)"""
    hpcpkg("env", "create", directory)
    hpcpkg("install", "app+fast")
    lines = [
        f"HP cd -e {quote(shell, directory)}",
        "pwd",
        "HP cd -i app",
        "pwd",
        "! HP cd -i absent",
    ]
    lines += ["HP load base", "HP find --loaded", "! HP find --loaded app"]
    said = run_in_shell(hpcpkg, shell, lines).stdout
    assert said == f"{directory}\n{hpcpkg.prefix('app')}\nbase@1.0\n"


@pytest.mark.parametrize("shell", SHELLS[:2])
def test_the_prompt_shows_the_environment(hpcpkg, shell):
    hpcpkg("env", "create", "gpu")
    hpcpkg("env", "create", "./$(id)")
    show = 'echo "$PS1"'
    lines = ["PS1='> '", "snapshot", "HP env activate -pV gpu", "snapshot", show]
    lines += ["HP env activate -p './$(id)'", show, "HP env deactivate", show]
    done = run_in_shell(hpcpkg, shell, lines)
    assert done.stdout.splitlines() == ["[gpu] > ", "[__id_] > ", "> "]
    before, active = done.snapshots
    assert active["PATH"] == before["PATH"] and active["HPCPKG_ENV"].endswith("/gpu")


def test_a_temporary_environment_is_created_and_activated(hpcpkg, tmp_path):
    hpcpkg.recipe("lib", "source: none\nversions: ['1']")
    hpcpkg("env", "activate", "--temp", "other", "--sh", status=2, env={"TMPDIR": str(tmp_path)})
    script = hpcpkg("env", "activate", "--temp", "--sh", env={"TMPDIR": str(tmp_path)}).stdout
    (made,) = tmp_path.glob("hpcpkg-env-*")
    output_of("sh", "-ec", f"{script}\n{shlex.join(hpcpkg.command('add', 'lib'))}", env=hpcpkg.env)
    assert "lib" in (made / "hpcpkg.yaml").read_text()


def test_an_empty_directory_starts_a_repository_but_does_not_pass_for_one(hpcpkg):
    hpcpkg.options = []
    (empty := hpcpkg.directory / "empty").mkdir()
    assert "is empty" in hpcpkg("repo", "add", empty).stderr
    hpcpkg("list", "nccl")
    for command in ("list", "audit"):
        assert "has no recipes" in hpcpkg("--repo", empty, command, status=2).stderr
