"""In a large repository a solve does not check every recipe, and still never misses an edit."""

import json
import random
import shutil
import subprocess
import time

import pytest
from brute_force import (
    END_SEED,
    FIRST_SEED,
    PROVIDERS,
    VIRTUAL,
    random_repository,
    random_request,
    recipe_text,
)
from harness import write

PLAIN = {"source": "none", "versions": [1]}
BATCHES = 2


@pytest.fixture
def site(hpcpkg):
    for number in range(500):
        hpcpkg.recipe(f"filler{number}", json.dumps(PLAIN))
    hpcpkg.options = ["--repo", hpcpkg.repo]
    return hpcpkg


def configure(site, packages):
    write(
        site.home / "config.yaml", json.dumps({"config": {"detect": False}, "packages": packages})
    )


def indexes(site):
    return {path: path.stat().st_ino for path in site.home.glob("cache/recipes-*.index")}


def index_now(site):
    time.sleep(0.05)  # The index does not trust files that have only just changed.
    site("list")
    return indexes(site)


def answer(site, *words):
    command = site.command(*words)
    done = subprocess.run(command, env=site.env, capture_output=True, text=True, check=False)
    assert done.returncode in (0, 3), done.stderr
    return done.returncode, done.stdout


def answer_without_an_index(site, *words):
    for path in indexes(site):
        path.unlink()
    return answer(site, *words)


def check_seed(site, seed):
    """Returns whether the edit changed the answer, and whether the solve left the index alone."""
    rng = random.Random(seed)
    packages = random_repository(rng)
    request = random_request(rng, packages)
    words = ("spec", "--json", request.text())
    for name, package in packages.items():
        site.recipe(name, recipe_text(package, rng))
    newcomers = ["alpha", "zeta"]
    for name in newcomers:
        site.recipe(name, json.dumps(PLAIN))
    newcomer = rng.choice(newcomers)
    role = rng.choice(["none", "none", "listed", "preferred", "external", "installed"])
    listed = [newcomer] * (role == "listed") + PROVIDERS[: rng.choice([0, 1, 2, 2, 2])]
    config = {"all": {"providers": {VIRTUAL: listed}}}
    if role == "preferred":
        config[VIRTUAL] = {"prefer": [newcomer]}
    if role == "external":
        config[newcomer] = {"externals": [{"spec": f"{newcomer}@1", "prefix": "/usr"}]}
    configure(site, config)
    shutil.rmtree(site.home / "store", ignore_errors=True)
    if role == "installed":
        site.recipe(newcomer, json.dumps(PLAIN | {"provides": [VIRTUAL] * rng.randint(0, 1)}))
        site("install", newcomer)
        site.recipe(newcomer, json.dumps(PLAIN))
    before = index_now(site)
    old = answer(site, *words)

    depends = rng.sample(["leaf"], rng.randint(0, 1))
    site.recipe(newcomer, json.dumps(PLAIN | {"provides": [VIRTUAL], "depends": depends}))
    new = answer(site, *words)
    is_untouched = indexes(site) == before
    assert new == answer_without_an_index(site, *words), f"seed {seed}, {role} in {site.repo}"
    return new != old, is_untouched


@pytest.mark.parametrize("batch", range(BATCHES))
def test_a_new_provider_gives_the_answer_that_a_fresh_index_would(site, batch):
    results = [check_seed(site, seed) for seed in range(FIRST_SEED + batch, END_SEED, BATCHES * 2)]
    if len(results) >= 30:
        assert sum(has_changed for has_changed, _ in results) >= 3, "the edits never matter"
        assert sum(is_untouched for _, is_untouched in results) >= 3, "every recipe is checked"


@pytest.fixture
def app(site):
    site.recipe("app", json.dumps(PLAIN | {"depends": ["api"]}))
    site.recipe("usual", json.dumps(PLAIN | {"provides": ["api@1"]}))
    configure(site, {"all": {"providers": {"api": ["favourite", "usual"]}}})
    return site


def test_a_preferred_package_that_a_mixin_makes_a_provider_is_taken(app):
    write(app.repo / "mixins/offers.yaml", "{}")
    app.recipe("favourite", json.dumps(PLAIN | {"use": ["offers"]}))
    index_now(app)
    assert "usual" in app.nodes("app")
    write(app.repo / "mixins/offers.yaml", "provides: [api]")
    assert "favourite" in app.nodes("app")


@pytest.mark.parametrize("needed", ["api@2", "other-api"])
def test_a_new_provider_that_allows_a_newer_version_is_taken(app, needed):
    when = {"@1": {"depends": ["api"]}, "@2": {"depends": [needed]}}
    app.recipe("app", json.dumps({"source": "none", "versions": [1, 2], "when": when}))
    index_now(app)
    assert app.nodes("app")["app"]["version"] == "1"
    app.recipe("filler7", json.dumps(PLAIN | {"provides": [needed]}))
    assert app.nodes("app")["app"]["version"] == "2"


def hide_provider(site, name):
    """Leaves an index that was written while the recipe did not provide the virtual."""
    site.recipe(name, json.dumps(PLAIN))
    index_now(site)
    site.recipe(name, json.dumps(PLAIN | {"provides": ["api"]}))


def test_an_installed_provider_that_the_index_lacks_is_reused(app):
    app.recipe("filler7", json.dumps(PLAIN | {"provides": ["api"]}))
    app("install", "filler7")
    hide_provider(app, "filler7")
    assert sorted(app.nodes("app")) == ["app", "filler7"]


def test_an_install_from_before_its_recipe_was_a_provider_is_reused_but_not_preferred(app):
    app("install", "filler7")
    installed = app.nodes("filler7")["filler7"]["hash"]
    hide_provider(app, "filler7")
    assert sorted(app.nodes("app")) == ["app", "usual"]
    assert answer(app, "spec", "app") == answer_without_an_index(app, "spec", "app")
    assert app.nodes("app ^filler7")["filler7"]["hash"] == installed


def test_a_locked_provider_that_the_index_lacks_is_shared(app):
    manifest = app.directory / "env/hpcpkg.yaml"
    write(manifest, "{specs: [filler7], unify: when_possible, view: false}")
    app.recipe("filler7", json.dumps(PLAIN | {"provides": ["api"]}))
    app("-e", manifest.parent, "concretize")
    hide_provider(app, "filler7")
    write(manifest, "{specs: [filler7, app], unify: when_possible, view: false}")
    app("-e", manifest.parent, "concretize")
    locked = json.loads((manifest.parent / "hpcpkg.lock").read_text())["nodes"]
    assert sorted(node["name"] for node in locked) == ["app", "filler7"]
