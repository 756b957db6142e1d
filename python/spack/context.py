"""What hpcpkg says of the build that this process runs."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


@dataclass
class BuildContext:
    jobs: int = 1
    tests: bool = False
    prefix: str = ""
    installing: bool = False  # the prefix may be written to


current = BuildContext()


@dataclass
class Stage:
    """The source is fetched and unpacked before any code of the package runs."""

    path: str
    source_path: str
    archive_file: str | None = None
    expanded = True

    def fetch(self, mirror_only: bool = False) -> None:
        """hpcpkg has done it."""

    def expand_archive(self) -> None:
        """hpcpkg has done it."""


@dataclass
class ResourceStage(Stage):
    resource: Any = None


@dataclass
class PackageStage(Stage):
    """The stage of the source. As a sequence, it is that and then the stage of each resource."""

    resources: list[ResourceStage] = field(default_factory=list)

    def __getitem__(self, index: Any) -> Any:
        return [self, *self.resources][index]

    def __len__(self) -> int:
        return 1 + len(self.resources)
