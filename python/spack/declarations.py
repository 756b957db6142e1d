"""What the directives of a package and of its base classes add up to."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from spack.constraint import ALWAYS, Constraint
from spack.variant import Variant
from spack.version import Version

DEPENDENCY_TYPES = ("build", "link", "run", "test")
Rule = TypeVar("Rule")


@dataclass
class Dependency:
    spec: Constraint
    types: frozenset[str]


@dataclass
class Patch:
    url_or_filename: str
    when: Constraint
    level: int = 1
    working_dir: str = "."
    reverse: bool = False
    sha256: str | None = None
    archive_sha256: str | None = None


class DependencyPatch(NamedTuple):
    """A patch for the dependency `on`, from a package that satisfies `when`."""

    on: Constraint
    when: Constraint
    patch: Patch


@dataclass
class Resource:
    name: str
    when: Constraint
    destination: str
    placement: str | dict[str, str] | None
    source: dict[str, Any]
    fetcher: Any = None  # during a build, it has the resource's `stage`


class Requirement(NamedTuple):
    specs: tuple[Constraint, ...]
    policy: str
    message: str | None


@dataclass
class Declarations:
    """Rules are grouped by the text of their condition, in the order of its first use."""

    name: str
    versions: dict[Version, dict[str, Any]] = field(default_factory=dict)
    variants: dict[str, list[tuple[Constraint, Variant]]] = field(default_factory=dict)
    dependencies: dict[str, dict[str, Dependency]] = field(default_factory=dict)
    conflicts: dict[str, list[tuple[Constraint, str | None]]] = field(default_factory=dict)
    requirements: dict[str, list[Requirement]] = field(default_factory=dict)
    provided: dict[str, list[Constraint]] = field(default_factory=dict)
    provided_together: dict[str, list[list[str]]] = field(default_factory=dict)
    extendees: list[tuple[Constraint, Constraint]] = field(default_factory=list)
    patches: list[Patch] = field(default_factory=list)
    dependency_patches: list[DependencyPatch] = field(default_factory=list)
    resources: list[Resource] = field(default_factory=list)
    licenses: dict[str, str] = field(default_factory=dict)
    maintainers: list[str] = field(default_factory=list)
    not_redistributable: list[tuple[str, Constraint]] = field(default_factory=list)
    splices: list[tuple[Constraint, Constraint]] = field(default_factory=list)
    # The directive that is being applied, and that which made each rule, by the rule's identity.
    current: Directive | None = None
    origins: dict[int, Directive | None] = field(default_factory=dict)

    @functools.cached_property
    def version_names(self) -> tuple[str, ...]:
        return tuple(version.string for version in self.versions)

    @property
    def resources_by_condition(self) -> dict[Constraint, list[Resource]]:
        grouped: dict[str, list[Resource]] = {}
        for resource in self.resources:
            grouped.setdefault(str(resource.when), []).append(resource)
        return {group[0].when: group for group in grouped.values()}

    @property
    def resources_in_order(self) -> list[Resource]:
        """The order of their stages. One that goes inside another is placed after it."""
        listed = [each for group in self.resources_by_condition.values() for each in group]
        return sorted(listed, key=lambda resource: len(resource.destination))

    def noted(self, rule: Rule) -> Rule:
        self.origins[id(rule)] = self.current
        return rule


@dataclass(eq=False)
class Directive:
    """A call in a class body. It is applied to the class, and to each that derives from it."""

    apply: Callable[..., None]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    when: Constraint = ALWAYS
    file: str = ""
    line: int = 0
