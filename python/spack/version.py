"""Versions, their ranges, and unions of those."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable, Iterator
from typing import Any, Union

from spack.error import SpecError

# Names of branches are newer than any number, in this order.
_BRANCHES = ("stable", "nightly", "trunk", "head", "master", "main", "develop")
_PRERELEASES = ("alpha", "beta", "rc")
_PART = re.compile(r"([0-9]+|[a-zA-Z]+)([_.-]*)")
_VALID = re.compile(r"[A-Za-z0-9_.-]*\Z")
_WORD, _NUMBER, _BRANCH, _BEYOND = range(4)
_FINAL = (len(_PRERELEASES),)

# A key is a release and its prerelease. Comparing keys compares versions.
Key = tuple[tuple[Any, ...], tuple[int, ...]]
_LOWEST: Key = ((), ())
_HIGHEST: Key = (((_BEYOND, 0),), ())


def _rank(part: int | str) -> tuple[int, int | str]:
    if isinstance(part, int):
        return _NUMBER, part
    if part in _BRANCHES:
        return _BRANCH, _BRANCHES.index(part)
    return _WORD, part


@functools.cache
def _split(text: str) -> tuple[tuple[int | str, ...], Key]:
    if not _VALID.match(text):
        raise SpecError(f"'{text}' is not a valid version")
    parts = tuple(int(part) if part.isdigit() else part for part, _ in _PART.findall(text))
    stage: tuple[int, ...] = _FINAL
    if len(parts) > 2 and parts[-2] in _PRERELEASES and isinstance(parts[-1], int):
        parts, stage = parts[:-2], (_PRERELEASES.index(parts[-2]), parts[-1])
    elif len(parts) > 1 and parts[-1] in _PRERELEASES:
        parts, stage = parts[:-1], (_PRERELEASES.index(parts[-1]),)
    return parts, (tuple(map(_rank, parts)), stage)


@functools.total_ordering
class Version:
    """One exact version."""

    __slots__ = ("key", "release", "string")

    def __init__(self, string: object) -> None:
        self.string = str(string)
        self.release, self.key = _split(self.string)

    @property
    def version(self) -> tuple[int | str, ...]:
        return self.release

    @property
    def low(self) -> Key:
        return self.key

    @property
    def high(self) -> Key:
        return self.key

    def __str__(self) -> str:
        return self.string

    def __repr__(self) -> str:
        return f'Version("{self.string}")'

    def __format__(self, format_spec: str) -> str:
        return format(self.string, format_spec)

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Version) and self.key == other.key

    def __lt__(self, other: object) -> bool:
        if isinstance(other, (Version, VersionRange)):
            return self.key < other.low or (self.key == other.low and self != other)
        return NotImplemented

    def __len__(self) -> int:
        return len(self.release)

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator[int | str]:
        return iter(self.release)

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, int):
            return self.release[index]
        pieces = _PART.findall(self.string)[: len(self.release)][index]
        return Version("".join(part + separator for part, separator in pieces).rstrip("_.-"))

    def __contains__(self, other: object) -> bool:
        return self == other

    def up_to(self, index: int) -> Version:
        return Version(self[:index])

    up_to_1 = property(lambda self: self.up_to(1))
    up_to_2 = property(lambda self: self.up_to(2))
    up_to_3 = property(lambda self: self.up_to(3))

    def _separated_by(self, separator: str) -> Version:
        return Version(re.sub(r"[_.-]", separator, self.string))

    dotted = property(lambda self: self._separated_by("."))
    dashed = property(lambda self: self._separated_by("-"))
    underscored = property(lambda self: self._separated_by("_"))
    joined = property(lambda self: self._separated_by(""))

    @property
    def dotted_numeric_string(self) -> str:
        numbers = [part if isinstance(part, int) else 0 for part in self.release]
        if self.is_prerelease():
            numbers += [0, *self.key[1][1:]]
        return ".".join(map(str, numbers))

    def isdevelop(self) -> bool:
        return any(part in _BRANCHES for part in self.release)

    def is_prerelease(self) -> bool:
        return self.key[1] != _FINAL

    def satisfies(self, other: AnyVersion | str) -> bool:
        return VersionList([self]).satisfies(other)

    intersects = overlaps = satisfies


class VersionRange:
    """The versions from `start` to `end`, with those that only add components to `end`."""

    __slots__ = ("end", "high", "low", "start")

    def __init__(self, start: Version | None, end: Version | None) -> None:
        self.start, self.end = start, end
        self.low = _LOWEST if start is None else start.key
        self.high = _HIGHEST
        if end is not None:
            release, stage = end.key
            if end.is_prerelease():
                self.high = (release, stage)
            else:
                self.high = ((*release, (_BEYOND, 0)), ())

    def __str__(self) -> str:
        if self.start is not None and self.start == self.end:
            return str(self.start)
        return f"{self.start or ''}:{self.end or ''}"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, VersionRange) and (self.low, self.high) == (other.low, other.high)

    def __hash__(self) -> int:
        return hash((self.low, self.high))

    def __contains__(self, other: Interval) -> bool:
        return self.low <= other.low and other.high <= self.high

    def satisfies(self, other: AnyVersion | str) -> bool:
        return VersionList([self]).satisfies(other)

    def intersects(self, other: AnyVersion | str) -> bool:
        return VersionList([self]).intersects(other)


Interval = Union[Version, VersionRange]


def _touches(first: VersionRange, second: VersionRange) -> bool:
    """Whether no version lies between two ranges, as with `:1.2` and `1.3:`."""
    if second.low <= first.high:
        return True
    if first.end is None or first.end.is_prerelease() or not first.end.release:
        return False
    *head, (kind, last) = first.end.key[0]
    return kind == _NUMBER and second.low <= ((*head, (kind, last + 1)), _FINAL)


class VersionList:
    """A union of versions and ranges, sorted and without overlaps."""

    __slots__ = ("_text", "versions")

    def __init__(self, intervals: Iterable[Interval] = ()) -> None:
        self._text: str | None = None
        self.versions = list(intervals)
        if len(self.versions) < 2:
            return
        merged: list[Interval] = []
        for item in sorted(self.versions, key=lambda i: (i.low, isinstance(i, Version))):
            last = merged[-1] if merged else None
            if last is not None and item in last:
                continue
            ranges = isinstance(last, VersionRange) and isinstance(item, VersionRange)
            if ranges and _touches(last, item):  # type: ignore[arg-type]
                merged[-1] = VersionRange(last.start, item.end)  # type: ignore[union-attr]
            else:
                merged.append(item)
        self.versions = merged

    def __str__(self) -> str:
        if self._text is None:
            self._text = ",".join(f"={i}" if isinstance(i, Version) else str(i) for i in self)
        return self._text

    def __eq__(self, other: object) -> bool:
        return isinstance(other, VersionList) and self.versions == other.versions

    def __hash__(self) -> int:
        return hash(tuple(self.versions))

    def __iter__(self) -> Iterator[Interval]:
        return iter(self.versions)

    def __len__(self) -> int:
        return len(self.versions)

    def __getitem__(self, index: int) -> Interval:
        return self.versions[index]

    def __contains__(self, other: AnyVersion) -> bool:
        return _as_list(other).satisfies(self)

    @property
    def concrete(self) -> Version | None:
        only = self.versions[0] if len(self.versions) == 1 else None
        return only if isinstance(only, Version) else None

    def satisfies(self, other: AnyVersion | str) -> bool:
        allowed = _as_list(other).versions
        return all(any(item in bound for bound in allowed) for item in self.versions)

    def intersects(self, other: AnyVersion | str) -> bool:
        return bool(self.intersection(_as_list(other)))

    def intersection(self, other: VersionList) -> VersionList:
        common: list[Interval] = []
        for a in self.versions:
            for b in other.versions:
                if a.low > b.high or b.low > a.high:
                    continue
                if isinstance(a, Version) or isinstance(b, Version):
                    common.append(a if isinstance(a, Version) else b)
                else:
                    start = a.start if a.low >= b.low else b.start
                    common.append(VersionRange(start, a.end if a.high <= b.high else b.end))
        return VersionList(common)


AnyVersion = Union[Version, VersionRange, VersionList]
ANY = VersionList([VersionRange(None, None)])


@functools.cache
def parse_versions(text: str) -> VersionList:
    """Reads what follows the `@` of a spec."""
    items: list[Interval] = []
    for piece in text.replace(" ", "").split(","):
        if piece.startswith("="):
            items.append(Version(piece[1:]))
            continue
        start, colon, end = piece.partition(":")
        end = end if colon else start
        item = VersionRange(Version(start) if start else None, Version(end) if end else None)
        if item.low > item.high:
            raise SpecError(f"the version range '{piece}' is empty")
        items.append(item)
    return VersionList(items)


def _as_list(value: AnyVersion | str) -> VersionList:
    if isinstance(value, str):
        return parse_versions(value)
    return value if isinstance(value, VersionList) else VersionList([value])


def ver(obj: object) -> AnyVersion:
    """Reads a version, a range or a list. As in a spec, `1.2` is a range and `=1.2` is exact."""
    if isinstance(obj, (Version, VersionRange, VersionList)):
        return obj
    if isinstance(obj, (list, tuple)):
        return VersionList(item for each in obj for item in _as_list(ver(each)))
    versions = parse_versions(str(obj))
    return versions if "," in str(obj) else versions[0]
