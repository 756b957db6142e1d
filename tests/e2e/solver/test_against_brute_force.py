"""The solver against brute force, on small random repositories."""

import copy
import json
import random
import shutil
import subprocess

import pytest
from brute_force import (
    END_SEED,
    FIRST_SEED,
    MULTI,
    PROVIDERS,
    ROOT,
    VIRTUAL,
    Oracle,
    add_random_rules,
    configure,
    exact_words,
    graph_from,
    random_heuristics,
    random_repository,
    random_request,
    random_spec,
    recipe_text,
)

BATCHES = 4


def solve(hpcpkg, packages, request, rng):
    """The nodes, or None for a refusal."""
    for name, package in packages.items():
        hpcpkg.recipe(name, recipe_text(package, rng))
    command = hpcpkg.command("spec", "--json", request.text(rng))
    env = hpcpkg.env | random_heuristics(rng)
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=60)
    assert done.returncode in (0, 3), done.stderr
    return json.loads(done.stdout)["nodes"] if done.returncode == 0 else None


def check_seed(hpcpkg, seed):
    """Returns how many valid graphs there were."""
    rng = random.Random(seed)
    packages = random_repository(rng)
    request = random_request(rng, packages)
    oracle = Oracle(packages, request)
    valid = list(oracle.graphs())
    about = f"seed {seed}, '{request.text()}' in {hpcpkg.repo}"

    nodes = solve(hpcpkg, packages, request, rng)
    assert bool(nodes) == bool(valid), f"{about}: wrong verdict; valid are {valid[:1]}"
    if nodes:
        answer = graph_from(nodes)
        assert answer in valid, f"{about}: {answer} is not valid"
        for node in nodes:
            edges = {edge["name"] for edge in node["dependencies"]}
            assert edges == oracle.children(answer, node["name"]), about
        # Where the order of a requirement's alternatives ranks is not fixed.
        if not any(package.requires for package in packages.values()):
            better = next((rival for rival in valid if oracle.is_better(rival, answer)), None)
            assert not better, f"{about}:\n{better} is better than\n{answer}"
    assert solve(hpcpkg, packages, request, rng) == nodes, f"{about}: the order of rules matters"
    return len(valid)


def part_below(oracle, graph, name):
    """What a package's hash stands for."""
    names = {name} | oracle.descendants(graph, name)
    return name, sorted((n, graph[n], {s.name for s in oracle.wants(graph, n)}) for n in names)


def changed_recipes(rng, packages):
    """A copy in which rules have come and gone, and variants have become sticky."""
    packages = copy.deepcopy(packages)
    for name, package in packages.items():
        if rng.random() < 0.3:
            package.depends = rng.sample(package.depends, max(len(package.depends) - 1, 0))
        if name not in PROVIDERS and rng.random() < 0.3:
            add_random_rules(rng, packages, name)
        # The oracle does not count a requirement as setting a value.
        if not package.requires:
            package.sticky = {k for k in package.variants if k != MULTI and rng.random() < 0.5}
    return packages


def check_reuse(hpcpkg, seed, recipes_change):
    """Returns how many installs the answer reuses."""
    rng = random.Random(seed)
    packages = random_repository(rng)
    request = random_spec(rng, packages, ROOT, 0.2)
    oracle = Oracle(packages, request)
    valid = list(oracle.graphs())
    if not valid:
        return 0
    about = f"seed {seed}, '{request.text()}' in {hpcpkg.repo}"
    shutil.rmtree(hpcpkg.home / "store", ignore_errors=True)
    for name, package in packages.items():
        hpcpkg.recipe(name, recipe_text(package, rng))
    installed = []
    for graph in rng.choices(valid, k=4):
        name = rng.choice(sorted(graph.keys() - {VIRTUAL}))
        names = [name, *oracle.descendants(graph, name)]
        hpcpkg("install", "--fresh", " ^".join(exact_words(n, *graph[n]) for n in names))
        installed += [part_below(oracle, graph, n) for n in names]
    if recipes_change:
        packages = changed_recipes(rng, packages)
        oracle = Oracle(packages, request)
        valid = list(oracle.graphs())

    def reused(graph):
        return {n for n in graph.keys() - {VIRTUAL} if part_below(oracle, graph, n) in installed}

    nodes = solve(hpcpkg, packages, request, rng)
    assert bool(nodes) == bool(valid), f"{about}: installs changed the verdict"
    if not nodes:
        return 0
    answer = graph_from(nodes)
    assert answer in valid, f"{about}: {answer} is not valid"
    for node in nodes:
        edges = {edge["name"] for edge in node["dependencies"]}
        assert edges == oracle.children(answer, node["name"]), about
    for rival in valid:
        gained = reused(rival) - reused(answer)
        differs = {n for n in rival.keys() | answer.keys() if rival.get(n) != answer.get(n)}
        assert ROOT not in gained, f"{about}: the root of {rival} is installed"
        assert len(differs) > 1 or not differs & gained, f"{about}: {rival} reuses more"
    assert solve(hpcpkg, packages, request, rng) == nodes, f"{about}: the order of rules matters"
    return len(reused(answer))


@pytest.fixture(autouse=True)
def preferences(hpcpkg):
    configure(hpcpkg)


@pytest.mark.parametrize("recipes_change", [False, True])
@pytest.mark.parametrize("batch", range(BATCHES))
def test_installs_are_reused_exactly_where_they_fit(hpcpkg, batch, recipes_change):
    seeds = range(FIRST_SEED + batch, END_SEED, BATCHES * 3)
    counts = [check_reuse(hpcpkg, seed, recipes_change) for seed in seeds]
    assert len(counts) < 10 or any(counts), "nothing is reused any more"


@pytest.mark.parametrize("batch", range(BATCHES))
def test_answers_are_valid_best_and_independent_of_order(hpcpkg, batch):
    counts = [check_seed(hpcpkg, seed) for seed in range(FIRST_SEED + batch, END_SEED, BATCHES)]
    if len(counts) >= 30:
        assert 0 in counts and max(counts) > 20, "the repositories have become too easy or too hard"
