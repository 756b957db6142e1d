"""Small random repositories, and an oracle that lists every valid graph of one.

HPCPKG_TEST_SEEDS=FIRST:END tries other seeds than the usual ones.
"""

import itertools
import json
import os
from dataclasses import dataclass, field

FIRST_SEED, END_SEED = map(int, os.environ.get("HPCPKG_TEST_SEEDS", "0:120").split(":"))
ROOT, VIRTUAL = "root", "api"
PROVIDERS = ["west", "east"]  # The config's order of preference, and not the alphabet's.
# A package depends only on later ones, so that graphs can be listed from the top down.
ORDER = [ROOT, "mid", "low", VIRTUAL, *PROVIDERS, "leaf"]
KINDS = {"x": [True, False], "y": [True, False], "k": ["a", "b", "c"], "m": ["p", "q"]}
MULTI = "m"


@dataclass
class Spec:
    name: str = ""
    versions: tuple | None = None  # Inclusive.
    values: dict = field(default_factory=dict)
    below: "Spec | None" = None

    def words(self):
        words = [f"@{self.versions[0]}:{self.versions[1]}"] if self.versions else []
        for key, value in self.values.items():
            words.append(f"{'~+'[value]}{key}" if isinstance(value, bool) else f"{key}={value}")
        return words

    def text(self, rng=None):
        words = rng.sample(self.words(), len(self.words())) if rng else self.words()
        below = [f"^{self.below.text(rng)}"] if self.below else []
        return " ".join(filter(None, [self.name, *words, *below]))

    def admits(self, version, values):
        if self.versions and not self.versions[0] <= version <= self.versions[1]:
            return False
        return all(
            want in values.get(key, ()) if key == MULTI else values.get(key) == want
            for key, want in self.values.items()
        )


@dataclass
class Package:
    versions: list
    variants: dict  # Name to (default, where it exists).
    depends: list = field(default_factory=list)  # (spec, when)
    conflicts: list = field(default_factory=list)
    requires: list = field(default_factory=list)  # (policy, specs)
    provides: list = field(default_factory=list)  # (spec, when)
    sticky: set = field(default_factory=set)


def random_heuristics(rng):
    """Options that CaDiCaL reads from the environment. No answer may depend on them."""
    return {f"CADICAL_{name}": rng.choice("01") for name in ("REVERSE", "FORCEPHASE")}


def random_range(rng):
    return tuple(sorted(rng.choices([1, 2, 3], k=2)))


def random_spec(rng, packages, name, eagerness):
    """Constraints that a package of that name could be asked for."""
    if name == VIRTUAL:
        return Spec(name, random_range(rng) if rng.random() < eagerness else None)
    versions = packages[name].versions
    spec = Spec(name)
    if rng.random() < eagerness:
        spec.versions = tuple(sorted(rng.choices(versions, k=2)))
    for key in packages[name].variants:
        if rng.random() < eagerness:
            spec.values[key] = rng.choice(KINDS[key])
    return spec


def random_request(rng, packages):
    request = random_spec(rng, packages, ROOT, 0.2)
    if rng.random() < 0.3:
        request.below = random_spec(rng, packages, rng.choice(ORDER[1:]), 0.4)
    return request


def random_condition(rng, packages, name, eagerness):
    spec = random_spec(rng, packages, name, eagerness)
    spec.name = ""
    return spec


def add_random_rules(rng, packages, name):
    package = packages[name]
    later = [n for n in ORDER[ORDER.index(name) + 1 :] if n not in PROVIDERS]
    for _ in range(rng.randint(1 + (name == ROOT), 3) if later else 0):
        spec = random_spec(rng, packages, rng.choice(later), 0.3)
        package.depends.append((spec, random_condition(rng, packages, name, 0.25)))
    for _ in range(rng.randint(0, 2)):
        clash = random_condition(rng, packages, name, 0.55)
        if later and rng.random() < 0.6:
            reachable = later + PROVIDERS * (VIRTUAL in later)
            clash.below = random_spec(rng, packages, rng.choice(reachable), 0.6)
        if clash.text():
            package.conflicts.append(clash)
    if rng.random() < 0.06:
        specs = [random_condition(rng, packages, name, 0.6) for _ in range(2)]
        if all(spec.text() for spec in specs):
            package.requires.append((rng.choice(["one_of", "any_of"]), specs))
    if name in PROVIDERS:
        offer = Spec(VIRTUAL, random_range(rng) if rng.random() < 0.6 else None)
        package.provides.append((offer, random_condition(rng, packages, name, 0.2)))


def random_repository(rng):
    packages = {}
    for name in (name for name in ORDER if name != VIRTUAL):
        count = rng.choice([0, 1] if name in PROVIDERS else [0, 1, 1, 2])
        versions = [1, 2, 3][: rng.randint(1, 2 if count == 2 else 3)]
        variants = {}
        for key in rng.sample(sorted(KINDS), count):
            where = Spec(versions=(rng.choice(versions), 3)) if rng.random() < 0.2 else Spec()
            variants[key] = (rng.choice(KINDS[key]), where)
        packages[name] = Package(versions, variants)
    for name in packages:
        add_random_rules(rng, packages, name)
    return packages


def recipe_text(package, rng):
    """The recipe, with its rules in a random order."""

    def shuffled(items):
        return rng.sample(list(items), len(items))

    rules = []
    for key, (default, where) in package.variants.items():
        variant = {"default": default, "sticky": key in package.sticky}
        if not isinstance(default, bool):
            variant |= {"values": KINDS[key], "multi": key == MULTI}
        rules.append((where, "variants", (key, variant)))
    rules += [(when, "depends", spec.text(rng)) for spec, when in package.depends]
    rules += [(when, "provides", spec.text(rng)) for spec, when in package.provides]
    rules += [(Spec(), "conflicts", spec.text(rng)) for spec in package.conflicts]
    for policy, specs in package.requires:
        rules.append((Spec(), "requires", {policy: [spec.text(rng) for spec in specs]}))
    recipe = {"source": "none", "versions": shuffled(package.versions)}
    for when, key, rule in shuffled(rules):
        condition = when.text(rng)
        block = recipe.setdefault("when", {}).setdefault(condition, {}) if condition else recipe
        if key == "variants":
            block.setdefault(key, {})[rule[0]] = rule[1]
        else:
            block.setdefault(key, []).append(rule)
    return json.dumps(recipe, indent=1)


class Oracle:
    """A graph is {name: (version, values)}, with the virtual's name mapped to its provider."""

    def __init__(self, packages, *requests):
        self.packages = packages
        self.requests = requests

    def configurations(self, name):
        package = self.packages[name]
        for version in package.versions:
            keys = [k for k, (_, where) in package.variants.items() if where.admits(version, {})]
            choices = [[("p",), ("q",), ("p", "q")] if k == MULTI else KINDS[k] for k in keys]
            for values in itertools.product(*choices):
                yield version, dict(zip(keys, values, strict=True))

    def wants(self, graph, name):
        return [spec for spec, when in self.packages[name].depends if when.admits(*graph[name])]

    def demands(self, graph, name):
        parents = (parent for parent in graph if parent != VIRTUAL)
        return [s for parent in parents for s in self.wants(graph, parent) if s.name == name]

    def children(self, graph, name):
        return {graph[VIRTUAL] if s.name == VIRTUAL else s.name for s in self.wants(graph, name)}

    def descendants(self, graph, name):
        children = self.children(graph, name)
        return children.union(*(self.descendants(graph, child) for child in children))

    def meets(self, graph, spec):
        if spec.name != VIRTUAL:
            return spec.admits(*graph[spec.name])
        provider = graph[VIRTUAL]
        return any(
            when.admits(*graph[provider])
            and any(offer.admits(version, {}) and spec.admits(version, {}) for version in (1, 2, 3))
            for offer, when in self.packages[provider].provides
        )

    def holds(self, graph, name, spec):
        if not spec.admits(*graph[name]):
            return False
        if not spec.below:
            return True
        wanted = graph.get(VIRTUAL) if spec.below.name == VIRTUAL else spec.below.name
        return wanted in self.descendants(graph, name) and self.meets(graph, spec.below)

    def given(self, graph, name, key):
        """The values that the request or a parent sets."""
        asked = [s for r in self.requests for s in (r, r.below) if s and s.name == name]
        return {s.values[key] for s in asked + self.demands(graph, name) if key in s.values}

    def keeps_sticky_defaults(self, graph, name):
        package, values = self.packages[name], graph[name][1]
        return all(
            values[key] in {package.variants[key][0], *self.given(graph, name, key)}
            for key in package.sticky & values.keys()
        )

    def is_valid(self, graph):
        if not all(self.meets(graph, spec) for spec in self.demands(graph, VIRTUAL)):
            return False
        for name in graph.keys() - {VIRTUAL}:
            package = self.packages[name]
            if not self.keeps_sticky_defaults(graph, name):
                return False
            if any(self.holds(graph, name, clash) for clash in package.conflicts):
                return False
            for policy, specs in package.requires:
                count = sum(spec.admits(*graph[name]) for spec in specs)
                if count == 0 or (count > 1 and policy == "one_of"):
                    return False
        return all(self.holds(graph, request.name, request) for request in self.requests)

    def graphs(self, graph=None, rest=ORDER):
        if not rest:
            yield from [graph] if self.is_valid(graph) else []
            return
        graph, name = graph or {}, rest[0]
        demands = [r for r in self.requests if r.name == name] + self.demands(graph, name)
        if not demands and graph.get(VIRTUAL) != name:
            yield from self.graphs(graph, rest[1:])
            return
        for choice in PROVIDERS if name == VIRTUAL else self.configurations(name):
            if name == VIRTUAL or all(spec.admits(*choice) for spec in demands):
                yield from self.graphs(graph | {name: choice}, rest[1:])

    def variant_costs(self, graph, name):
        """A value that the request or a parent sets costs nothing; others rank as listed."""
        for key, value in graph[name][1].items():
            default = self.packages[name].variants[key][0]
            given = self.given(graph, name, key)
            if key == MULTI:
                for each in KINDS[key]:
                    yield (key, each), (each in value) != (each == default or each in given)
            else:
                is_free = value == default or value in given
                yield key, 0 if is_free else 1 + KINDS[key].index(value)

    def costs(self, graph):
        """For each level of preference, highest first, {(package, choice): cost}."""
        root_version, root_variants, variants, provider, versions = levels = [{} for _ in range(5)]
        for name in graph.keys() - {VIRTUAL}:
            age = max(self.packages[name].versions) - graph[name][0]
            (root_version if name == ROOT else versions)[name, "version"] = age
            for choice, cost in self.variant_costs(graph, name):
                (root_variants if name == ROOT else variants)[name, choice] = cost
        if VIRTUAL in graph:
            # As in Spack, a provider ranks with the root only if the virtual is what was asked for.
            provider[VIRTUAL, "provider"] = PROVIDERS.index(graph[VIRTUAL])
        return levels

    def is_above(self, graphs, parent, child):
        return all(parent in g and child in self.descendants(g, parent) for g in graphs)

    def is_better(self, rival, answer):
        """In the first level where they differ, `rival` loses only below a package where it wins.

        The order among siblings, and among one package's variants, is the solver's to choose.
        """
        for theirs, ours in zip(self.costs(rival), self.costs(answer), strict=True):
            keys = theirs.keys() | ours.keys()
            wins = {key[0] for key in keys if theirs.get(key, 0) < ours.get(key, 0)}
            losses = {key[0] for key in keys if theirs.get(key, 0) > ours.get(key, 0)}
            if VIRTUAL in wins and VIRTUAL not in rival:
                return False  # An impossible provider is no reason to do without the virtual.
            if wins or losses:
                return all(
                    any(self.is_above((rival, answer), win, loss) for win in wins - losses)
                    for loss in losses
                )
        return False


def graph_from(nodes):
    graph = {}
    for node in nodes:
        values = {k: tuple(v) if k == MULTI else v for k, v in node["variants"].items()}
        assert node["name"] not in graph
        graph[node["name"]] = (int(node["version"]), values)
        if node["name"] in PROVIDERS:
            graph[VIRTUAL] = node["name"]
    return graph


def exact_words(name, version, values):
    words = Spec(values={k: v for k, v in values.items() if k != MULTI}).words()
    multi = [f"{MULTI}:={','.join(values[MULTI])}"] if MULTI in values else []
    return " ".join([f"{name}@{version}", *words, *multi])


def configure(hpcpkg):
    hpcpkg.config(
        f"""
        config: {{detect: false}}
        packages: {{all: {{providers: {{{VIRTUAL}: {PROVIDERS}}}}}}}
        """
    )
