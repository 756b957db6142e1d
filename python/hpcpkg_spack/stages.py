"""Where hpcpkg has put a package's source and resources, as `pkg.stage`."""

from __future__ import annotations

import os
from types import SimpleNamespace

from hpcpkg_spack.graph import Build
from hpcpkg_spack.rules import Json
from spack.context import PackageStage, ResourceStage
from spack.package_base import PackageBase


def _archive(entry: Json, directory: str) -> str | None:
    """Programs go by an archive's extension, which its copy in the cache does not have."""
    path: str | None = entry.get("archive")
    if not path or entry.get("archive_name", "") in ("", ".", "..", "/"):
        return path
    link = os.path.join(directory, entry["archive_name"])
    os.makedirs(directory, exist_ok=True)
    if os.path.lexists(link):
        os.remove(link)
    os.symlink(path, link)
    return link


def of_package(pkg: PackageBase, build: Build) -> PackageStage:
    path = build.need("stage")
    archives = os.path.join(path, "spack-archives")
    stage = PackageStage(path, build.need("source"), _archive(build.settings, archives))
    needed = pkg._get_needed_resources()
    for number, entry in enumerate(build.settings.get("resources", ()), 1):
        resource = next((each for each in needed if each.name == entry["name"]), None)
        own = os.path.join(archives, str(number))
        stage.resources.append(
            ResourceStage(own, entry["source"], _archive(entry, own), resource=resource)
        )
        if resource:
            needed.remove(resource)
            resource.fetcher = SimpleNamespace(stage=stage.resources[-1])
    return stage
