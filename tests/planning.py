"""Solves and dry runs of the bundled recipes, on a machine that is only described."""

import json
import re

TOOLS = {
    "gcc@12.2.0 languages=c,c++,fortran": "/usr",
    "gmake@4.3": "/usr",
    "cmake@3.25.1": "/usr",
    "autoconf@2.71": "/usr",
    "automake@1.16.5": "/usr",
    "libtool@2.4.7": "/usr",
    "m4@1.4.19": "/usr",
    "pkgconf@1.8.1": "/usr",
    "perl@5.36.0": "/usr",
    "python@3.11.2": "/usr",
}


def declare(hpcpkg, externals):
    packages = {
        spec.split("@")[0]: {"externals": [{"spec": spec, "prefix": prefix}]}
        for spec, prefix in externals.items()
    }
    hpcpkg.config(json.dumps({"packages": packages}))


def plans(site, spec):
    """{name: plan}, in which each prefix that is to be built reads <name>."""
    nodes = site.json("install", "--dry-run", *spec.split())["nodes"]
    text = json.dumps(nodes)
    for node in nodes:
        if "build_prefix" in node:
            text = text.replace(node["build_prefix"], f"<{node['name']}>")
    return {node["name"]: node for node in json.loads(text)}


def arguments(plan):
    return [word for step in plan["steps"] for word in step.get("argv", [])]


def root_arguments(site, spec):
    return arguments(plans(site, spec)[re.match(r"[\w-]+", spec)[0]])


def describe_machine(hpcpkg, externals):
    """A machine with the usual build tools and these externals, whatever this one has."""
    hpcpkg.config("config: {detect: false}\nhost: {target: x86_64_v3, glibc: '2.36', facts: []}")
    declare(hpcpkg, TOOLS | externals)
    return hpcpkg


def rocm(version):
    """The parts of ROCm that hpcpkg does not build."""
    return {f"{name}@{version}": "/site/rocm" for name in ("hip", "comgr", "hsa-rocr-dev")}


def refusal(site, spec, status=3):
    return site("spec", *spec.split(), status=status).stderr
