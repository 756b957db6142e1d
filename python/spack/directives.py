"""The directives of a class body: `version`, `depends_on` and the rest."""

from __future__ import annotations

import contextlib
import functools
import os
import sys
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any

from spack import class_body
from spack.constraint import ALWAYS, Constraint, join, parse
from spack.declarations import (
    DEPENDENCY_TYPES,
    Declarations,
    Dependency,
    DependencyPatch,
    Directive,
    Patch,
    Requirement,
    Resource,
)
from spack.error import DirectiveError
from spack.util.lang import as_list
from spack.variant import Variant, add_definition
from spack.version import Version

_VERSION_KEYS = frozenset(
    "sha256 sha224 sha384 sha512 sha1 md5 checksum url extension expand fetch_options no_cache "
    "git commit tag branch get_full_repo git_sparse_paths submodules submodules_delete "
    "hg svn cvs revision date preferred deprecated".split()
)


class FailedDirective(DirectiveError):
    """A directive is applied after its class body has run, so the traceback lacks its place."""

    def __init__(self, directive: Directive, cause: Exception) -> None:
        super().__init__(f"{directive.apply.__name__}: {cause}")
        self.file, self.line = directive.file, directive.line


def _directive(when_at: int | None = None) -> Callable[[Callable[..., None]], Callable[..., Any]]:
    """Makes a function that records its call. `when` may also be its argument `when_at`."""

    def define(apply: Callable[..., None]) -> Callable[..., Directive | None]:
        def record(*args: Any, **kwargs: Any) -> Directive | None:
            for defaults in reversed(class_body.defaults):
                kwargs = {**defaults, **kwargs}
            own = kwargs.pop("when", None)
            if when_at is not None and len(args) > when_at:
                own, args = args[when_at], args[:when_at] + args[when_at + 1 :]
            if "patches" in kwargs:
                _withdraw(as_list(kwargs["patches"]))
            when = ALWAYS
            for condition in (*class_body.conditions, own):
                if condition is False:
                    return None
                if condition is not None and condition is not True:
                    parsed = parse(str(condition))
                    when = parsed if when is ALWAYS else join(when, parsed)
            caller = sys._getframe(1)
            call = Directive(apply, args, kwargs, when, caller.f_code.co_filename, caller.f_lineno)
            class_body.directives.append(call)
            return call

        record.__name__ = apply.__name__
        return record

    return define


def _withdraw(patches: list[Any]) -> None:
    """A `patch(...)` among a dependency's patches is not one of the package's own."""
    class_body.directives[:] = [
        call for call in class_body.directives if not any(call is given for given in patches)
    ]


def apply_all(name: str, calls: Iterable[Directive]) -> Declarations:
    declared = Declarations(name)
    for call in calls:
        declared.current = call
        try:
            call.apply(declared, call.when, *call.args, **call.kwargs)
        except Exception as error:
            raise FailedDirective(call, error) from error
    return declared


@contextlib.contextmanager
def default_args(**kwargs: Any) -> Iterator[None]:
    class_body.defaults.append(kwargs)
    try:
        yield
    finally:
        class_body.defaults.pop()


@_directive()
def version(
    declared: Declarations, when: Constraint, ver: object, checksum: Any = None, **kwargs: Any
) -> None:
    if not _VERSION_KEYS.issuperset(kwargs):
        raise DirectiveError(f"unknown argument '{min(kwargs.keys() - _VERSION_KEYS)}'")
    if isinstance(ver, float):
        raise DirectiveError(f"write the version {ver} as a string")
    given = {**kwargs, "checksum": checksum}
    declared.versions[Version(ver)] = declared.noted(
        {k: v for k, v in given.items() if v is not None}
    )


@_directive(when_at=1)
def depends_on(
    declared: Declarations,
    when: Constraint,
    spec: object,
    type: Any = ("build", "link"),
    *,
    patches: Any = None,
) -> None:
    _add_dependency(declared, when, parse(str(spec)), type, patches)


@functools.cache
def _dependency_types(given: Hashable) -> frozenset[str]:
    types = frozenset(DEPENDENCY_TYPES if given in ("all", all) else as_list(given))
    if not types.issubset(DEPENDENCY_TYPES):
        raise DirectiveError(f"unknown dependency type in {given!r}")
    return types


def _add_dependency(
    declared: Declarations, when: Constraint, spec: Constraint, type: Any, patches: Any
) -> None:
    types = _dependency_types(tuple(type) if isinstance(type, (list, set)) else type)
    if not spec.name or spec.name == declared.name:
        raise DirectiveError(f"'{spec}' must name another package")
    siblings = declared.dependencies.setdefault(str(when), {})
    old = siblings.get(spec.name)
    siblings[spec.name] = declared.noted(
        Dependency(join(old.spec, spec), old.types | types) if old else Dependency(spec, types)
    )
    for given in [each for each in as_list(patches) if each] if patches else []:
        if isinstance(given, str):
            made = _make_patch(ALWAYS, given)
        else:
            made = _make_patch(given.when, *given.args, **given.kwargs)
        declared.dependency_patches.append(DependencyPatch(spec, when, declared.noted(made)))


@_directive(when_at=1)
def extends(
    declared: Declarations,
    when: Constraint,
    spec: object,
    type: Any = ("build", "run"),
    *,
    patches: Any = None,
) -> None:
    extendee = parse(str(spec))
    _add_dependency(declared, when, extendee, type, patches)
    # An extension of Python is installed by a virtual environment's interpreter.
    if extendee.name == "python" and declared.name != "python-venv":
        _add_dependency(declared, when, parse("python-venv"), ("build", "run"), None)
    declared.extendees.append((when, extendee))


@_directive(when_at=1)
def conflicts(
    declared: Declarations, when: Constraint, conflict_spec: object, msg: str | None = None
) -> None:
    rule = (parse(str(conflict_spec)), msg)
    declared.conflicts.setdefault(str(when), []).append(declared.noted(rule))


@_directive()
def requires(
    declared: Declarations,
    when: Constraint,
    *requirement_specs: object,
    policy: str = "one_of",
    msg: str | None = None,
) -> None:
    if policy not in ("one_of", "any_of"):
        raise DirectiveError(f"the policy must be one_of or any_of, not '{policy}'")
    specs = tuple(parse(str(spec)) for spec in requirement_specs)
    rule = declared.noted(Requirement(specs, policy, msg))
    declared.requirements.setdefault(str(when), []).append(rule)


@_directive()
def provides(declared: Declarations, when: Constraint, *specs: object) -> None:
    virtuals = [parse(str(spec)) for spec in specs]
    declared.provided.setdefault(str(when), []).extend(virtuals)
    if len(virtuals) > 1:
        names = sorted({virtual.name for virtual in virtuals})
        declared.provided_together.setdefault(str(when), []).append(names)


@_directive(when_at=6)
def variant(
    declared: Declarations,
    when: Constraint,
    name: str,
    default: Any = None,
    description: str = "",
    values: Any = None,
    multi: bool | None = None,
    validator: Callable[[str, str, tuple[str, ...]], object] | None = None,
    sticky: bool = False,
) -> None:
    definition = Variant(name, default, description, values, multi, sticky)
    definition.validator = validator
    add_definition(declared.variants.setdefault(name, []), when, declared.noted(definition))


def build_system(*values: Any, **kwargs: Any) -> None:
    default = kwargs.get("default") or values[0]
    variant("build_system", default=default, description="The build system", values=values)


def _make_patch(when: Constraint, url_or_filename: str, *args: Any, **kwargs: Any) -> Patch:
    made = Patch(url_or_filename, when, *args, **kwargs)
    if "://" in url_or_filename and not made.sha256:
        raise DirectiveError(f"the patch {url_or_filename} needs a sha256")
    return made


@_directive(when_at=2)
def patch(declared: Declarations, when: Constraint, *args: Any, **kwargs: Any) -> None:
    declared.patches.append(declared.noted(_make_patch(when, *args, **kwargs)))


@_directive()
def resource(
    declared: Declarations,
    when: Constraint,
    *,
    name: str = "",
    destination: str = "",
    placement: str | dict[str, str] | None = None,
    **source: Any,
) -> None:
    if os.path.isabs(destination) or os.path.normpath(destination).split("/")[0] == "..":
        raise DirectiveError(f"the destination '{destination}' must lie within the source")
    declared.resources.append(declared.noted(Resource(name, when, destination, placement, source)))


@_directive(when_at=2)
def license(
    declared: Declarations, when: Constraint, license_identifier: str, checked_by: object = None
) -> None:
    declared.licenses[str(when)] = license_identifier


@_directive()
def maintainers(declared: Declarations, when: Constraint, *names: str) -> None:
    declared.maintainers = sorted({*declared.maintainers, *names})


@_directive(when_at=2)
def redistribute(
    declared: Declarations, when: Constraint, source: bool | None = None, binary: bool | None = None
) -> None:
    for what, allowed in (("source", source), ("binary", binary)):
        if allowed is False:
            declared.not_redistributable.append((what, when))


@_directive()
def can_splice(
    declared: Declarations, when: Constraint, target: object, match_variants: object = None
) -> None:
    declared.splices.append((when, parse(str(target))))
