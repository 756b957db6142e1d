"""Reading the graph that hpcpkg writes into the stage."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass
from typing import Any

from hpcpkg_spack import foreign
from hpcpkg_spack.rules import Json
from spack import context, repo
from spack.builder import create_builder
from spack.constraint import parse
from spack.error import RepoError
from spack.microarchitecture import Architecture
from spack.spec import Edge, Spec
from spack.util.prefix import Prefix
from spack.variant import VariantValue
from spack.version import Version


class GraphError(Exception):
    """The file is not a closed graph."""


@dataclass
class Build:
    root: Spec
    settings: Json
    results: str | None

    def need(self, key: str) -> str:
        if not isinstance(self.settings.get(key), str):
            raise GraphError(f"the graph has no '{key}'")
        return str(self.settings[key])


def _nested(attributes: Json) -> Json:
    """hpcpkg writes `compilers.c` where packages read `["compilers"]["c"]`."""
    tree: Json = {}
    for key, value in attributes.items():
        *parents, last = key.split(".")
        branch = tree
        for parent in parents:
            branch = branch.setdefault(parent, {})
        branch[last] = value
    return tree


def _make_package(spec: Spec) -> None:
    source = repo.PATH.find(spec.name, spec.namespace)
    if source is None and spec.namespace and not spec.external:
        raise RepoError(f"no repository has the package {spec.fullname}")
    source = source or repo.PATH.find(spec.name)
    # A YAML recipe that is being built takes nothing from a Spack package of the same name.
    is_known = source and (spec.namespace or spec.incoming)
    package = source.load(spec.name) if source and is_known else foreign.plain_class(spec.name)
    if spec.external or not spec.namespace:
        foreign.complete_variants(spec, package)
    # The package's constructor may already ask the spec for it.
    spec._package = pkg = package.__new__(package)
    package.__init__(pkg, spec)
    create_builder(pkg)


def _variant(name: str, value: Any) -> VariantValue:
    return VariantValue(name, tuple(sorted(value)) if isinstance(value, list) else value)


def _node(entry: Json, root: Json) -> Spec:
    spec = Spec.at_version(entry["name"], Version(entry["version"]))
    spec.concrete = True
    spec.hash = entry["hash"]
    spec.namespace = entry.get("namespace")
    spec.prefix = Prefix(entry["prefix"])
    spec.external_path = spec.prefix if entry.get("external") else None
    spec.has_yaml_recipe = entry.get("has_yaml_recipe", not (spec.external or spec.namespace))
    spec.extra_attributes = _nested(entry.get("attributes", {}))
    spec.provided = [parse(virtual) for virtual in entry.get("provides", ())]
    spec.variants.update((k, _variant(k, v)) for k, v in entry.get("variants", {}).items())
    for name, flags in entry.get("flags", {}).items():
        spec.compiler_flags[name] = flags.split() if isinstance(flags, str) else list(flags)
    # An external has no architecture of its own.
    fields = (entry.get(key) or root[key] for key in ("platform", "os", "target"))
    spec.architecture = Architecture(*fields)
    spec._make_package = _make_package
    return spec


def _connect(settings: Json) -> Spec:
    entries = {entry["hash"]: entry for entry in settings["nodes"]}
    nodes = {key: _node(entry, entries[settings["root"]]) for key, entry in entries.items()}
    for key, entry in entries.items():
        for link in sorted(entry.get("dependencies", ()), key=lambda link: str(link["name"])):
            virtuals = tuple(link.get("virtuals", ()))
            edge = Edge(nodes[key], nodes[link["hash"]], frozenset(link["types"]), virtuals)
            edge.parent.edges.append(edge)
            edge.spec.incoming.append(edge)
    return nodes[settings["root"]]


def read(path: str) -> Build:
    try:
        with open(int(path[3:]) if path.startswith("fd:") else path, encoding="utf-8") as stream:
            settings = json.load(stream)
        repo.PATH.use(settings["repos"])
        root = _connect(settings)
        context.current = context.BuildContext(
            jobs=int(settings.get("jobs", 1)), tests=bool(settings.get("tests")), prefix=root.prefix
        )
    except KeyError as missing:
        raise GraphError(f"{path}: the graph has no {missing}") from None
    except (ValueError, TypeError) as error:
        raise GraphError(f"{path}: {error}") from None
    root.is_develop = bool(settings.get("develop"))
    results = settings.get("results")
    return Build(root, settings, results and os.path.abspath(results))
