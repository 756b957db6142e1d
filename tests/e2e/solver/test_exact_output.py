"""The solver's answers and refusals, word for word, from the files in tests/solver.

A file has sections, and then commands, each followed by all that it prints:

    --- include NAME      the sections of common/NAME.txt
    --- recipe NAME       a recipe
    --- config            a config file, above the earlier ones
    $ spec app            then stderr, stdout and "[exit N]" unless N is 0
    $$ install app        has to succeed; what it prints is not compared

/<app> stands for the hash of the installed app. HPCPKG_TEST_UPDATE=1 rewrites the outputs.
"""

import json
import os
import re
import shlex
import subprocess
from itertools import combinations

import pytest
from harness import ROOT

CASES = ROOT / "tests/solver"
MACHINE = """
    config: {detect: false}
    host: {os: testos, target: x86_64_v3, glibc: "2.36"}
"""
TARGETS = {"x86_64": "x86_64_v3", "aarch64": "armv8.1a"}
NO_GPUS = {"CUDA_VISIBLE_DEVICES": "", "ROCR_VISIBLE_DEVICES": ""}


def blocks(path):
    """(first line, the lines under it), with the opening comment as a block of its own."""
    for block in re.split(r"^(?=--- |\$\$? |# )", path.read_text(), flags=re.MULTILINE):
        head, _, body = block.partition("\n")
        if head:
            yield head, body


def set_up(hpcpkg, head, body):
    kind, _, name = head.removeprefix("--- ").partition(" ")
    if kind == "include":
        for section in blocks(CASES / f"common/{name}.txt"):
            if section[0].startswith("--- "):
                set_up(hpcpkg, *section)
    elif kind == "recipe":
        hpcpkg.recipe(name, body + "source: none\n")
    else:
        assert kind == "config", head
        hpcpkg.config(body)


def machine_for(hpcpkg, path):
    """A case that installs has to use the real system. Returns how to spell them in it."""
    if "\n$$ install" not in path.read_text():
        hpcpkg.config(MACHINE)
        return {}
    here = hpcpkg.json("arch")
    family = hpcpkg("arch", "--family", "--target").stdout.strip()
    if family not in TARGETS:
        pytest.skip(f"the case does not build for {family}")
    machine = MACHINE.replace("testos", here["os"]).replace("2.36", here["glibc"])
    hpcpkg.config(machine.replace("x86_64_v3", TARGETS[family]))
    return {
        here["os"]: "testos",
        f"glibc {here['glibc']}": "glibc 2.36",
        TARGETS[family]: "x86_64_v3",
        f"target={family}": "target=x86_64",
    }


def transcript(hpcpkg, line, hashes, spellings):
    for name, short in hashes.items():
        line = line.replace(f"/<{name}>", f"/{short}")
    for real, spelling in spellings.items():
        line = line.replace(spelling, real)
    done = subprocess.run(
        hpcpkg.command(*shlex.split(line)),
        env=hpcpkg.env | NO_GPUS,
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )
    text = done.stderr + done.stdout + (f"[exit {done.returncode}]\n" if done.returncode else "")
    for real, spelling in spellings.items():
        text = text.replace(real, spelling)
    text = text.replace(f"{hpcpkg.repo}/", "").replace(" os=testos target=x86_64_v3", "")
    text = re.sub(r"[^\s(]*/config-\d+\.yaml", "config.yaml", text)
    text = re.sub(r"[^\s(]*/data/(mixins/\w+\.yaml):\d+", r"\1", text)
    for name, short in hashes.items():
        text = text.replace(f"/{short}", f"/<{name}>")
    return text


@pytest.mark.parametrize("path", sorted(CASES.glob("*.txt")), ids=lambda path: path.stem)
def test_case(hpcpkg, path):
    hpcpkg.options = ["--repo", hpcpkg.repo]
    spellings = machine_for(hpcpkg, path)
    hashes, seen = {}, []
    for head, body in blocks(path):
        if head.startswith("--- "):
            set_up(hpcpkg, head, body)
        elif head.startswith("$$ "):
            hpcpkg(*shlex.split(head[3:]), env=NO_GPUS)
            hashes = {node["name"]: node["hash"][:7] for node in hpcpkg.json("find")} | hashes
        elif head.startswith("$ "):
            seen.append(f"{head}\n{transcript(hpcpkg, head[2:], hashes, spellings)}\n")
            continue
        seen.append(f"{head}\n{body}")
    actual = "".join(seen).rstrip("\n") + "\n"
    if os.environ.get("HPCPKG_TEST_UPDATE"):
        path.write_text(actual)
    assert actual == path.read_text()


def test_spellings_of_architectures_give_one_hash(hpcpkg):
    hpcpkg.options = ["--repo", hpcpkg.repo]
    hpcpkg.config(MACHINE)
    set_up(hpcpkg, "--- include gpu", "")
    spellings = ["100f,80,90a", "90a,80,100f", "sm_80,10.0f,compute_90a,8.0"]
    roots = [hpcpkg.nodes("ring", f"cuda_arch={archs}")["ring"] for archs in spellings]
    assert len({root["hash"] for root in roots}) == 1
    assert sorted(roots[0]["variants"]["cuda_arch"]) == ["100f", "80", "90a"]


def test_a_far_dependency_is_found_without_opening_everything(hpcpkg):
    """Every package can depend on every other, so ways to the target, and cycles, abound."""
    names = [f"p{i}" for i in range(120)]
    for i, name in enumerate(names):
        others = [names[(i * 7 + step * 13) % len(names)] for step in range(1, 7)]
        others = [other for other in others if other != name] + (["target"] if i % 5 == 4 else [])
        variants = "".join(f"  {other}: Use it\n" for other in others)
        rules = "".join(f'  "+{other}": {{depends: [{other}]}}\n' for other in others)
        hpcpkg.recipe(name, f'versions: ["1"]\nsource: none\nvariants:\n{variants}when:\n{rules}')
    hpcpkg.recipe("target", 'versions: ["1"]\nsource: none\n')
    hpcpkg.config(MACHINE)
    nodes = hpcpkg.nodes("p0", "^target")
    assert "target" in nodes
    assert len(nodes) == 3


def test_a_solve_that_would_take_ages_ends_at_the_limit(hpcpkg):
    """Sixteen pigeons do not fit into fifteen holes, and no SAT solver finds that out soon."""
    pigeons, holes = [f"p{i}" for i in range(16)], [f"h{i}" for i in range(15)]
    hole = {"default": "h0", "values": holes}
    for name in pigeons:
        hpcpkg.recipe(name, json.dumps({"versions": ["1"], "variants": {"hole": hole}}))
    clashes = [f"^{a} hole={h} ^{b} hole={h}" for a, b in combinations(pigeons, 2) for h in holes]
    hpcpkg.recipe("loft", json.dumps({"versions": ["1"], "depends": pigeons, "conflicts": clashes}))
    hpcpkg.config(MACHINE)
    hpcpkg.config("concretizer: {timeout: 1}")
    errors = hpcpkg("spec", "loft", status=1).stderr
    assert "the limit of 1 s" in errors and "concretizer:timeout" in errors
