"""The `index` command: one line of JSON for each package."""

from __future__ import annotations

import contextlib
import gc
import json
import os
import re
from collections.abc import Iterator
from typing import TextIO

from hpcpkg_spack import digest, failure, rules, sources
from hpcpkg_spack.rules import Json, record
from spack import repo
from spack.builder import phases_of
from spack.error import InstallError, RepoError
from spack.package_base import PackageBase
from spack.util.lang import dedupe

_BATCH = 64


def _summary(package: type[PackageBase]) -> str:
    """The first paragraph of the docstring."""
    return " ".join(re.split(r"\n\s*\n", (package.__doc__ or "").strip())[0].split())


def _phases(package: type[PackageBase]) -> Json:
    phases = {}
    for _, variant in package.declared.variants.get("build_system", ()):
        for system in map(str, variant.values or ()):
            try:
                phases[system] = phases_of(package, system)
            except InstallError:
                continue  # Only a build with this build system fails, and it says why.
    return phases


def _describe(package: type[PackageBase]) -> Json:
    declared = package.declared
    bases = {base.__name__ for base in package.__mro__}
    place = rules.placer(package)
    patches = [place(patch, sources.patch(package, patch)) for patch in declared.patches]
    for_dependencies = [
        record(
            {"on": str(on), "patch": place(patch, sources.patch(package, patch))}, when=str(when)
        )
        for on, when, patch in declared.dependency_patches
    ]
    every_patch = patches + [entry["patch"] for entry in for_dependencies]
    patch_files = [patch["file"] for patch in every_patch if "file" in patch]
    homepage, repository = package.homepage, getattr(package, "git", None)
    return record(
        rules.describe(package, prose=True),
        namespace=package.namespace,
        summary=_summary(package),
        homepage=isinstance(homepage, str) and homepage,
        licenses=[record({"license": text}, when=when) for when, text in declared.licenses.items()],
        keywords=list(getattr(package, "tags", None) or ()),
        cuda="CudaPackage" in bases,
        rocm="ROCmPackage" in bases,
        extends=[record({"spec": str(spec)}, when=str(when)) for when, spec in declared.extendees],
        phases=_phases(package),
        virtual=bool(getattr(package, "virtual", False)),
        no_code=not package.has_code,
        manual_download=bool(package.manual_download),
        not_redistributable=[
            record({"what": what}, when=str(when)) for what, when in declared.not_redistributable
        ],
        git=isinstance(repository, str) and repository,
        submodules=bool(getattr(package, "submodules", False)),
        sources=sources.versions(package),
        resources=[place(each, sources.resource(each)) for each in declared.resources_in_order],
        patches=patches,
        dependency_patches=for_dependencies,
        files=list(dedupe(digest.files(package.__module__) + patch_files)),
        digest=digest.digest(package.__module__),
    )


def _broken(name: str, source: repo.Repo | None, error: BaseException) -> Json:
    own = [source.file(name)] if source else []
    place = failure.blame(error) or (failure.Place(own[0], 1) if own else None)
    return record(
        {"name": name},
        namespace=source and source.namespace,
        error={"message": failure.message(error), **(place._asdict() if place else {})},
        files=list(dedupe(own + [place.file for place in failure.places(error)])),
    )


def _selected(names: list[str] | None) -> Iterator[tuple[str, repo.Repo | None]]:
    if names is None:
        yield from ((name, source) for source in repo.PATH.repos for name in source.names())
    for qualified in names or ():
        namespace, _, name = qualified.rpartition(".")
        yield name, repo.PATH.find(name, namespace)


def _record_of(name: str, source: repo.Repo | None, only_constraints: bool) -> Json | None:
    if source is None:
        raise RepoError(f"no repository has a package named '{name}'")
    with source.borrowed(name) as package:
        if not only_constraints:
            return _describe(package)
        return None if getattr(package, "virtual", False) else rules.describe(package, False)


def _prepare(batch: list[tuple[str, repo.Repo | None]], only_constraints: bool) -> None:
    """Python's compiler is much faster when it stays in the CPU's caches from file to file.

    No code runs here. A failure happens again in its package's turn, and is reported then.
    """
    known = [(name, source) for name, source in batch if source]
    for name, source in known:
        with contextlib.suppress(Exception):
            source.compile_ahead(name)
    for name, source in [] if only_constraints else known:
        with contextlib.suppress(Exception):
            digest.files(source.module_of(name))


def write(names: list[str] | None, only_constraints: bool, out: TextIO) -> None:
    # What outlives its batch lives to the end, so it is searched for cycles only once.
    gc.disable()
    encode = json.JSONEncoder(separators=(",", ":"), default=str, check_circular=False).encode
    wanted = [
        (name, source)
        for name, source in _selected(names)
        if not (only_constraints and names is None and repo.PATH.find(name) is not source)
    ]
    for start in range(0, len(wanted), _BATCH):
        batch = wanted[start : start + _BATCH]
        _prepare(batch, only_constraints)
        for name, source in batch:
            os.chdir(sources.WORKING_DIRECTORY)
            try:
                found = _record_of(name, source, only_constraints)
                out.write(encode(found) + "\n" if found else "")
            except (Exception, SystemExit) as error:
                out.write(encode(_broken(name, source, error)) + "\n")
        gc.collect(0)
    gc.freeze()  # The interpreter would collect once more as it exits.
