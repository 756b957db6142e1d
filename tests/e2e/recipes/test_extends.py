"""`extends`, and a repository's own mixins."""

import time

import pytest
from harness import ROOT, write

CHECKSUM = "ab" * 32
PATCH = "--- a/README\n+++ b/README\n@@ -1 +1 @@\n-{}\n+{}\n"


def root_hash(hpcpkg, *spec):
    return hpcpkg.json("spec", *spec)["roots"][0]


def settle():
    """The index does not trust the stamp of a file that has only just changed."""
    time.sleep(0.05)


def test_an_added_version_and_its_patch_leave_the_other_hashes_alone(hpcpkg):
    spec = ["nccl@2.28.9-1", "cuda_arch=90"]
    hpcpkg.config("packages: {cuda: {externals: [{spec: cuda@13.0.88, prefix: /opt/cuda}]}}")
    before = root_hash(hpcpkg, *spec)
    hpcpkg.recipe(
        "nccl",
        f"""
        extends: builtin
        versions: {{"2.99": {CHECKSUM}}}
        when: {{"@2.99": {{patches: [fix.patch]}}}}
        """,
    )
    write(hpcpkg.repo / "nccl/fix.patch", PATCH.format("a", "b"))
    assert root_hash(hpcpkg, *spec) == before
    assert hpcpkg.nodes("nccl", "cuda_arch=90")["nccl"]["version"] == "2.99"
    assert hpcpkg.json("info", "nccl")["extends"] == [str(ROOT / "recipes/nccl/recipe.yaml")]
    hpcpkg("audit", "nccl")


@pytest.mark.slow
def test_every_bundled_recipe_is_the_same_when_extended_by_nothing(hpcpkg):
    def described():
        records = [hpcpkg.json("info", name) for name in names]
        return [{k: v for k, v in it.items() if k not in ("recipe", "extends")} for it in records]

    names = sorted(path.parent.name for path in ROOT.glob("recipes/*/recipe.yaml"))
    before = described()
    for name in names:
        hpcpkg.recipe(name, "extends: builtin")
    assert described() == before


@pytest.fixture
def layers(hpcpkg):
    """The test's repository has a patched package, and `site` above it is still empty."""
    hpcpkg.package(
        "tool",
        """
        variants: {mode: {values: [slow, fast], default: slow, help: How it runs}}
        patches: [one.patch]
        steps: {install: [{copy: [README, "${prefix}/README"]}]}
        """,
        {"README": "zero\n"},
    )
    write(hpcpkg.repo / "tool/one.patch", PATCH.format("zero", "one"))
    site = hpcpkg.directory / "site"
    site.mkdir()
    hpcpkg.options = ["--repo", site, *hpcpkg.options]
    return site


def test_patches_and_steps_are_added_and_found_beside_their_files(hpcpkg, layers):
    write(
        layers / "tool/recipe.yaml",
        """
        extends: ../repo
        use: [branding]
        variants: {mode: {default: fast}, extra: A new one}
        patches: [one.patch]
        steps: {after_install: [{write: {file: "${prefix}/mode", text: "${mode}"}}]}
        """,
    )
    write(layers / "mixins/branding.yaml", "patches: [one.patch]")
    write(layers / "mixins/one.patch", PATCH.format("one", "two"))
    write(layers / "tool/one.patch", PATCH.format("two", "three"))
    hpcpkg("install", "tool+extra")
    prefix = hpcpkg.prefix("tool")
    assert (prefix / "README").read_text() == "three\n"
    assert (prefix / "mode").read_text() == "fast"
    hpcpkg("spec", "tool", "mode=slow")
    assert "mixins" not in hpcpkg("list").stdout.split()


def test_a_restated_version_keeps_its_source_and_the_overlay_prefers(hpcpkg):
    hpcpkg.recipe(
        "base", f'url: /x\nversions: {{"2": {CHECKSUM}, "1": {CHECKSUM}}}\npreferred: "@2"'
    )
    hpcpkg.recipe("mine", 'extends: base\nversions: {"1": {preferred: true}}')
    node = hpcpkg.nodes("mine")["mine"]
    assert (node["version"], node["source"]) == ("1", f"sha256:{CHECKSUM}")


def test_a_sites_mixin_adds_to_the_bundled_one_only_for_its_own_recipes(hpcpkg):
    before = root_hash(hpcpkg, "refcoll")
    write(hpcpkg.repo / "mixins/makefile.yaml", "use: [makefile]\nvariants: {site: Ours}")
    hpcpkg.package("ours", "use: [makefile]")
    hpcpkg.recipe("refcoll", "extends: builtin")
    assert "gmake" in hpcpkg.nodes("ours+site")
    assert root_hash(hpcpkg, "refcoll") == before


def test_no_edit_is_stale_in_the_index(hpcpkg, layers):
    def providers():
        settle()
        seen = [hpcpkg.json("spec", "user")["nodes"][1]["name"] for _ in range(2)]
        assert seen[0] == seen[1]
        return seen[0], sorted(hpcpkg.nodes("tool")["tool"]["variants"])

    hpcpkg.package("user", "depends: [thing]")
    hpcpkg.package("fallback", "provides: [thing]")
    hpcpkg.config("packages: {all: {providers: {thing: [tool, fallback]}}}")
    base = hpcpkg.recipe("tool", "versions: ['1']")
    overlay = write(layers / "tool/recipe.yaml", "extends: ../repo\nuse: [nvml]")
    mixin = write(layers / "mixins/nvml.yaml", "variants: {a: A}")
    assert providers() == ("fallback", ["a"])
    base.write_text("versions: ['1']\nprovides: [thing]")
    assert providers() == ("tool", ["a"])
    mixin.write_text("variants: {b: B}")
    assert providers() == ("tool", ["b"])
    overlay.write_text("extends: ../repo\nuse: [makefile]")
    assert providers() == ("tool", [])
    write(layers / "mixins/makefile.yaml", "variants: {c: C}")
    settle()
    assert "c" in hpcpkg.nodes("tool")["tool"]["variants"]
    base.write_text("versions: ['1']")
    assert providers() == ("fallback", ["c"])


@pytest.mark.parametrize("text", ["extends: builtin\ndepend: [x]", "extends: builtin\n  - : ["])
def test_a_broken_overlay_of_a_provider_is_not_passed_over(hpcpkg, text):
    path = hpcpkg.recipe("openmpi", text)
    hpcpkg.package("app", "depends: [mpi]")
    assert f"{path}:2:" in hpcpkg("spec", "app", status=2).stderr


def test_errors_name_the_file_that_has_the_mistake(hpcpkg, layers):
    overlay = write(layers / "tool/recipe.yaml", "extends: ../repo\nuse: [mine]\n")
    mixin = write(layers / "mixins/mine.yaml", "")
    for path in (hpcpkg.repo / "tool/recipe.yaml", overlay, mixin):
        text = path.read_text()
        path.write_text(text + "args: ['${nothing}']\n")
        line = text.count("\n") + 1
        assert f"{path}:{line}:" in hpcpkg("spec", "tool", status=2).stderr
        path.write_text(text)


@pytest.mark.parametrize(
    ("recipes", "message"),
    [
        ({"a": "b", "b": "a"}, "forms a cycle"),
        ({"a": "b", "b": "d", "d": "b"}, "forms a cycle"),
        ({"a": "a"}, "forms a cycle"),
        ({"a": "../repo"}, "forms a cycle"),
        ({"a": "builtin"}, "no bundled recipe has that name"),
        ({"a": "nccl"}, "extends: builtin.nccl"),
        ({"a": "../nowhere"}, "has no such recipe"),
        ({"a": "[b, c]"}, "'extends'"),
        ({"a": "what ever"}, "names no recipe"),
    ],
)
def test_a_bad_extends_gets_one_error(hpcpkg, recipes, message):
    for name, base in recipes.items():
        hpcpkg.recipe(name, f"extends: {base}")
    errors = hpcpkg("install", "a", status=2).stderr
    assert errors.count("error:") == 1 and message in errors and "recipe.yaml:1:" in errors
    assert hpcpkg.installed() == []
    hpcpkg("spec", "refcoll")
