"""An environment is concretized as its manifest and config say, or not at all."""

import pytest
from harness import write

LIBRARY = 'source: none\nversions: ["2", "1"]\n'
OLD = "packages: {lib: {require: '@1'}}"


@pytest.fixture
def site(hpcpkg):
    hpcpkg.config("config: {detect: false}")
    hpcpkg.recipe("lib", LIBRARY)
    return hpcpkg


def use_manifest(site, text):
    write(site.directory / "e/spack.yaml", f"spack:\n  specs: [lib]\n  {text}\n")
    site.options += ["-e", site.directory / "e"]


def test_includes_take_spacks_variables(site, tmp_path):
    site.config("host: {os: rhel9, target: zen3}")
    write(tmp_path / "e/rhel9/zen3/packages.yaml", "include: [../../$target_family/$ARCH.yaml]")
    write(tmp_path / "e/x86_64/linux-rhel9-zen3.yaml", OLD)
    use_manifest(site, "include: [$os/$target/packages.yaml]")
    assert site.nodes()["lib"]["version"] == "1"


def test_a_config_file_includes_others_below_itself(site, tmp_path):
    write(tmp_path / "linux/more.yaml", OLD + "\nconfig: {build_jobs: 3}")
    site.config("include: [$platform/more.yaml]\nconfig: {build_jobs: 5}")
    assert site.nodes("lib")["lib"]["version"] == "1"
    assert site("config", "get", "config:build_jobs").stdout == "5\n"


def test_a_file_that_includes_itself_is_refused(site, tmp_path):
    write(tmp_path / "loop.yaml", "include: [loop.yaml]")
    site.config("include: [loop.yaml]")
    assert "includes itself" in site("spec", "lib", status=2).stderr


def test_an_include_may_have_a_condition(site, tmp_path):
    write(tmp_path / "e/old.yaml", OLD)
    use_manifest(site, """include: [{path: old.yaml, when: "'OLD' in env"}]""")
    assert "lib@2" in site("spec").stdout
    assert "lib@1" in site("spec", env={"OLD": "1"}).stdout


@pytest.mark.parametrize(
    "text",
    [
        "include: [https://example.invalid/packages.yaml]",
        "include_concrete: [/other]",
        "concretizer: {reuse: {from: [{type: environment, path: /other}]}}",
    ],
)
def test_what_would_change_the_concretization_is_not_ignored(site, tmp_path, text):
    use_manifest(site, text)
    assert "spack.yaml:3" in site("install", status=2).stderr.split("error:")[-1]
    assert not (tmp_path / "e/hpcpkg.lock").exists()


def test_spacks_own_defaults_are_accepted(site):
    use_manifest(site, "concretizer: {duplicates: {strategy: minimal}, splice: {automatic: false}}")
    site("install")


@pytest.mark.parametrize("rule", ["lib: {require: '@1'}", "api: {require: other}"])
def test_a_new_requirement_in_config_stops_a_locked_install(site, tmp_path, rule):
    site.recipe("lib", LIBRARY + "depends: [api]\n")
    for provider in ("first", "other"):
        site.recipe(provider, LIBRARY + "provides: [api]\n")
    use_manifest(site, "view: false")
    site("install")
    site.config(f"packages: {{{rule}}}")
    assert "config requires" in site("install", status=1).stderr
    site("concretize", "--force")
    site("install")


def test_a_branch_with_no_known_commit_is_not_locked(site, tmp_path):
    site.recipe("lib", "versions: {main: {git: 'https://example.invalid/lib.git', branch: main}}")
    use_manifest(site, "view: false")
    assert "cannot be locked" in site("concretize", status=1).stderr
    assert not (tmp_path / "e/hpcpkg.lock").exists()


def test_an_undefined_list_points_to_the_include_that_is_missing(hpcpkg, tmp_path):
    write(tmp_path / "e/spack.yaml", "spack: {include: [lists.yaml], specs: [$apps]}")
    *_, error, hint = hpcpkg("-e", "e", "concretize", status=2).stderr.splitlines()
    assert "'apps' is not defined" in error and "lists.yaml does not exist" in hint
