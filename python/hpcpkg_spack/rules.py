"""The part of a package's record that the solver reads."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Iterator
from typing import Any

from spack.declarations import DEPENDENCY_TYPES, Declarations
from spack.package_base import PackageBase
from spack.variant import ConditionalValue, Variant

Json = dict[str, Any]
Placer = Callable[[object, Json], Json]
_SOLVER_TAGS = ("build-tools", "runtime", "compiler")


def record(base: Json, **optional: Any) -> Json:
    """Adds the optional keys that are neither empty nor false."""
    for key, value in optional.items():
        if value:
            base[key] = value
    return base


def placer(package: type[PackageBase], wanted: bool = True) -> Placer:
    """Gives a function that adds to an entry the line of the directive that made its rule."""
    origins = package.declared.origins if wanted else {}
    own_file = sys.modules[package.__module__].__file__

    def place(rule: object, entry: Json) -> Json:
        if origin := origins.get(id(rule)):
            entry["line"] = origin.line
            if origin.file != own_file:
                entry["in"] = origin.file
        return entry

    return place


def _allowed_values(variant: Variant) -> Json:
    if variant.values is None:
        return {"values": None}
    values: dict[str, None] = {}
    value_when: dict[str, list[str]] = {}
    for value in variant.values:
        if isinstance(value, ConditionalValue):
            if value.when is None:
                continue
            if str(value.when):
                value_when.setdefault(str(value), []).append(str(value.when))
        values[str(value)] = None
    groups = [[str(value) for value in group] for group in getattr(variant.values, "sets", ())]
    return record({"values": list(values)}, value_when=value_when, groups=groups)


def _variants(declared: Declarations, prose: bool, place: Placer) -> Iterator[Json]:
    for name, definitions in sorted(declared.variants.items()):
        for when, variant in definitions:
            entry = place(variant, record({"name": name}, when=str(when)))
            entry.update(kind=variant.kind, default=variant.default_value)
            if variant.kind != "bool":
                entry.update(_allowed_values(variant))
            yield record(entry, sticky=variant.sticky, description=prose and variant.description)


@functools.cache
def _in_order(types: frozenset[str]) -> tuple[str, ...]:
    return tuple(each for each in DEPENDENCY_TYPES if each in types)


def describe(package: type[PackageBase], prose: bool) -> Json:
    """With `prose`, variants have their descriptions and rules their messages and lines."""
    declared = package.declared
    place = placer(package, prose)
    tags = [tag for tag in getattr(package, "tags", None) or () if tag in _SOLVER_TAGS]
    versions = [
        record(
            place(source, {"version": str(version)}),
            preferred=bool(source.get("preferred")),
            deprecated=bool(source.get("deprecated")),
        )
        for version, source in sorted(declared.versions.items(), key=lambda v: v[0].key)[::-1]
    ]
    return record(
        {**record({"name": declared.name}, tags=tags), "versions": versions},
        variants=list(_variants(declared, prose, place)),
        depends=[
            record(place(dep, {"spec": str(dep.spec)}), types=_in_order(dep.types), when=when)
            for when, dependencies in declared.dependencies.items()
            for dep in dependencies.values()
        ],
        conflicts=[
            record(place(rule, {"spec": str(rule[0])}), when=when, message=prose and rule[1])
            for when, rules in declared.conflicts.items()
            for rule in rules
        ],
        requires=[
            record(
                place(rule, {"specs": [str(spec) for spec in rule.specs], "policy": rule.policy}),
                when=when,
                message=prose and rule.message,
            )
            for when, rules in declared.requirements.items()
            for rule in rules
        ],
        provides=[
            record({"spec": spec}, when=when)
            for when, specs in declared.provided.items()
            for spec in sorted(set(map(str, specs)))
        ],
        provides_together=[
            record({"virtuals": group}, when=when)
            for when, groups in declared.provided_together.items()
            for group in groups
        ],
    )
