"""Environments of several roots against brute force, on small random repositories."""

import json
import random
import re
import subprocess

import pytest
from brute_force import (
    END_SEED,
    FIRST_SEED,
    ORDER,
    ROOT,
    Oracle,
    configure,
    graph_from,
    random_heuristics,
    random_repository,
    random_spec,
    recipe_text,
)
from harness import write

BATCHES = 2


def solvable(packages, *requests):
    return next(Oracle(packages, *requests).graphs(), None) is not None


def random_requests(rng, packages):
    """Up to five different requests, each of which solves by itself."""
    requests = {}
    for name in rng.choices([ROOT, "mid", "low", "leaf"], k=5):
        request = random_spec(rng, packages, name, 0.4)
        later = ORDER[ORDER.index(name) + 1 :]
        if later and rng.random() < 0.3:
            request.below = random_spec(rng, packages, rng.choice(later), 0.4)
        if solvable(packages, request):
            requests[request.text()] = request
    return list(requests.values())


def first_group(packages, requests):
    group = []
    for request in requests:
        group += [request] * solvable(packages, *group, request)
    return group


class Environment:
    def __init__(self, hpcpkg, packages, rng):
        self.hpcpkg, self.packages, self.rng = hpcpkg, packages, rng
        self.directory = hpcpkg.directory / "env"

    def concretize(self, requests, unify, *options):
        """Returns the error, or "". Each time, the recipes have their rules in another order."""
        for name, package in self.packages.items():
            self.hpcpkg.recipe(name, recipe_text(package, self.rng))
        manifest = {"specs": [r.text() for r in requests], "unify": unify, "view": False}
        write(self.directory / "hpcpkg.yaml", json.dumps(manifest))
        command = self.hpcpkg.command("-e", self.directory, "concretize", "-q", *options)
        env = self.hpcpkg.env | random_heuristics(self.rng)
        done = subprocess.run(command, env=env, capture_output=True, text=True)
        assert done.returncode in (0, 3), done.stderr
        return done.stderr if done.returncode else ""

    def lock(self):
        return json.loads((self.directory / "hpcpkg.lock").read_text())

    def graph(self, *requests):
        """Fails if the roots have two builds of a package between them."""
        lock = self.lock()
        nodes, found = {node["hash"]: node for node in lock["nodes"]}, {}
        roots = {words(spec): root for spec, root in lock["specs"].items()}
        queue = [roots[words(request.text())] for request in requests]
        for each in queue:
            found[each] = nodes[each]
            queue += [edge["hash"] for edge in nodes[each]["dependencies"]]
        return graph_from(found.values())


def words(spec):
    """The same for every spelling of a spec."""
    parts = re.sub(r"@(\d):\1", r"@\1", spec).split("^")
    return tuple(frozenset(re.findall(r"[@+~]?[\w:=]+", part)) for part in parts)


def check_seed(hpcpkg, seed):
    """Returns whether some roots clashed."""
    rng = random.Random(seed)
    packages = random_repository(rng)
    requests = random_requests(rng, packages)
    if len(requests) < 2:
        return False
    about = f"seed {seed}, {[request.text() for request in requests]} in {hpcpkg.repo}"
    group = first_group(packages, requests)
    left_out = [request for request in requests if request not in group]
    env = Environment(hpcpkg, packages, rng)

    refusal = env.concretize(requests, True, "--force")
    listed = [words(spec) for spec in re.findall(r"(?m)^ +(.*) clashes with", refusal)]
    assert listed == [words(request.text()) for request in left_out], f"{about}: {refusal}"
    assert bool(refusal) == bool(left_out), f"{about}: {refusal}"

    assert not env.concretize(requests, "when_possible", "--force"), about
    assert env.graph(*group) in Oracle(packages, *group).graphs(), about
    for request in left_out:
        assert env.graph(request) in Oracle(packages, request).graphs(), about
    lock = env.lock()
    assert not env.concretize(requests, "when_possible", "--force"), about
    assert env.lock() == lock, f"{about}: the order of rules matters"

    *locked, added = requests[:2]
    assert not env.concretize(locked, True, "--force"), about
    before = env.graph(*locked)
    agreeing = [g for g in Oracle(packages, *locked, added).graphs() if before.items() <= g.items()]
    assert bool(env.concretize([*locked, added], True)) != bool(agreeing), about
    assert not agreeing or env.graph(*locked, added) in agreeing, about
    return bool(left_out)


@pytest.mark.parametrize("batch", range(BATCHES))
def test_roots_are_unified_exactly_where_they_can_be(hpcpkg, batch):
    configure(hpcpkg)
    clashed = [check_seed(hpcpkg, s) for s in range(FIRST_SEED + batch, END_SEED, BATCHES * 2)]
    assert len(clashed) < 20 or 0 < sum(clashed) < len(clashed), "too easy or too hard"
