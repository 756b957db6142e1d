"""Variants of one package that require each other, against brute force."""

import itertools
import json
import random

from brute_force import END_SEED, FIRST_SEED, random_heuristics

NAMES = "abcd"


def word(setting):
    return "~+"[setting[1]] + setting[0]


def random_setting(rng, defaults, off_default):
    name = rng.choice(NAMES)
    return name, defaults[name] != (rng.random() < off_default)


def founded(given, rules):
    """What the given settings lead to, by rules of the form (premise, consequence)."""
    more = given | {then for when, then in rules if when in given}
    return given if more == given else founded(more, rules)


def check_seed(hpcpkg, seed):
    """Returns whether some valid assignment rests on a loop alone."""
    rng = random.Random(seed)
    defaults = {name: rng.random() < 0.3 for name in NAMES}
    sticky = {name for name in NAMES if rng.random() < 0.3}
    rules = {(random_setting(rng, defaults, 0.8), random_setting(rng, defaults, 0.9))}
    for _ in range(rng.randint(1, 4)):
        start = rng.choice(sorted(rules))[1]
        rules.add((start, random_setting(rng, defaults, 0.9)))
    banned = {random_setting(rng, defaults, 0.1) for _ in range(rng.random() < 0.4)}
    asked = {random_setting(rng, defaults, 0.8) for _ in range(rng.random() < 0.4)}

    def follows_from(settings, changeable):
        given = {s for s in settings if s in asked or s[1] == defaults[s[0]] or s[0] in changeable}
        return founded(given, rules) == settings

    choices = (
        {*zip(NAMES, row, strict=True)} for row in itertools.product([False, True], repeat=4)
    )
    allowed = [s for s in choices if asked <= s and not banned & s and founded(s, rules) == s]
    valid = [s for s in allowed if follows_from(s, set(NAMES) - sticky)]
    unchanged = [s for s in valid if follows_from(s, set())]

    recipe = {
        "source": "none",
        "versions": [1],
        "variants": {n: {"default": defaults[n], "sticky": n in sticky} for n in NAMES},
        "conflicts": [word(setting) for setting in banned],
        "when": {
            word(premise): {"requires": [word(t) for w, t in sorted(rules) if w == premise]}
            for premise, _ in sorted(rules)
        },
    }
    hpcpkg.recipe("root", json.dumps(recipe))
    request = " ".join(["root", *map(word, asked)])
    about = f"seed {seed}, '{request}' with {recipe}"
    done = hpcpkg("spec", "--json", request, status=0 if valid else 3)
    if valid:
        answer = set(json.loads(done.stdout)["nodes"][0]["variants"].items())
        assert answer in (unchanged or valid), about
        assert ("instead of" in done.stderr) == (not unchanged), about
        again = hpcpkg("spec", "--json", request, env=random_heuristics(rng))
        assert (again.stdout, again.stderr) == (done.stdout, done.stderr), about
    return any(
        not follows_from(s, set()) and founded(s - {x}, rules) == s for s in allowed for x in s
    )


def test_a_value_counts_as_set_only_if_something_outside_its_loop_starts_it(hpcpkg):
    hpcpkg.config("config: {detect: false}")
    loops = [check_seed(hpcpkg, seed) for seed in range(FIRST_SEED, END_SEED)]
    assert len(loops) < 30 or any(loops), "the recipes have no loops any more"
