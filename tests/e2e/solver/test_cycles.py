"""Packages that can depend on each other in many ways, most of which close a cycle."""

import json
import random

from brute_force import END_SEED, FIRST_SEED, random_heuristics

NAMES = [f"p{number}" for number in range(7)]


def recipe(optional, needed):
    """Each optional dependency has a variant, on by default. One of `needed` has to stay on."""
    return json.dumps(
        {
            "source": "none",
            "versions": [1],
            "variants": {name: {"default": True} for name in optional},
            "when": {f"+{name}": {"depends": [name]} for name in optional},
            "requires": [{"any_of": [f"+{name}" for name in needed]}] * bool(needed),
        }
    )


def buildable(needed):
    """The packages that can be built in some order."""
    done = set()
    for _ in needed:
        done |= {name for name, some in needed.items() if not some or done & set(some)}
    return done


def below(edges, name):
    return edges[name].union(*(below(edges, child) for child in edges[name]))


def check_seed(hpcpkg, seed):
    """Returns whether it solves."""
    rng = random.Random(seed)
    optional = {name: rng.sample(sorted(set(NAMES) - {name}), 4) for name in NAMES}
    needed = {name: optional[name][: rng.choice([0, 1, 2, 2, 3, 3])] for name in NAMES}
    for name in NAMES:
        hpcpkg.recipe(name, recipe(optional[name], needed[name]))
    solves = NAMES[0] in buildable(needed)
    status, heuristics = 0 if solves else 3, random_heuristics(rng)
    done = hpcpkg("spec", "--json", NAMES[0], status=status, env=heuristics)
    if not solves:
        assert "cycle" in done.stderr, f"seed {seed}"
        return False
    nodes = json.loads(done.stdout)["nodes"]
    edges = {node["name"]: {edge["name"] for edge in node["dependencies"]} for node in nodes}
    for name, children in edges.items():
        for dropped in (set(optional[name]) - children) & edges.keys():
            assert name in below(edges, dropped), f"seed {seed}: {name} could have {dropped}"
    return True


def test_a_default_is_given_up_only_where_it_would_close_a_cycle(hpcpkg):
    hpcpkg.config("config: {detect: false}")
    verdicts = [check_seed(hpcpkg, seed) for seed in range(FIRST_SEED, END_SEED, 2)]
    assert len(verdicts) < 30 or len(set(verdicts)) == 2, "the recipes are too easy or too hard"


def test_hundreds_of_cycles_are_not_forbidden_one_by_one(hpcpkg):
    hpcpkg.config("config: {detect: false}")
    names = [f"p{number}" for number in range(6)]
    for name in names:
        others = sorted(set(names) - {name})
        hpcpkg.recipe(name, recipe(others, others))
    cause = hpcpkg("spec", names[0], status=3).stderr.splitlines()[0]
    assert cause == "error: every way to meet this request has a cycle of dependencies"
