"""The syntax of specs: reading a constraint, joining two, and writing one in its usual form."""

from __future__ import annotations

import functools
import re
from typing import NamedTuple, Union

from spack.error import SpecError
from spack.version import ANY, VersionList, parse_versions

FLAG_NAMES = ("cflags", "cxxflags", "fflags", "cppflags", "ldflags", "ldlibs")
ARCH_NAMES = ("platform", "os", "target")
_PLATFORMS = ("linux", "darwin", "windows", "freebsd", "cray")
# After `%`, a compiler may go by the name that it had before compilers were packages.
COMPILER_PACKAGES = {
    "clang": "llvm",
    "oneapi": "intel-oneapi-compilers",
    "rocmcc": "llvm-amdgpu",
    "intel": "intel-oneapi-compilers-classic",
    "arm": "acfl",
}
COMPILER_NAMES = {package: name for name, package in COMPILER_PACKAGES.items()}

_VALUE = r"""'[^']*'|"[^"]*"|[\w\-+*.,:=%^~/\\]+"""
_BOUND = r"=?[\w][\w.\-]*"
_RANGE = rf"(?:(?:{_BOUND})?:(?:{_BOUND}(?![\w.\-]*\s*=))?|{_BOUND})"
_TOKEN = re.compile(
    rf"""\s*(?:
      (?P<edge>\^|%%?) \s* (?:\[(?P<attributes>(?:'[^']*'|"[^"]*"|[^\]])*)\])?
                       \s* (?:(?P<virtuals>[\w,-]+)=(?=\w))?
    | @\s*(?P<versions>{_RANGE}(?:\s*,\s*{_RANGE})*)
    | (?P<sign>\+\+?|~~?|--?)\s*(?P<switch>\w[\w.\-]*)
    | (?P<key>\w[\w.\-]*)(?P<operator>:?==?)(?P<value>{_VALUE})
    | (?P<name>\w[\w.\-]*|\*)
    )""",
    re.VERBOSE,
)
_SIMPLE = re.compile(rf"(\w[\w-]*)?(?:@({_RANGE}))?")
_ATTRIBUTE = re.compile(rf"(\w+):?=({_VALUE})")
_PLAIN = re.compile(r"[\w,/.\-\[\]]+\Z")

Value = Union[bool, tuple[str, ...]]


class Setting(NamedTuple):
    value: Value
    exact: bool = False  # written with `:=`, so that no further value is allowed


class Link(NamedTuple):
    """What follows a `^` or a `%`."""

    constraint: Constraint
    direct: bool
    virtuals: tuple[str, ...] = ()
    types: tuple[str, ...] = ()
    when: str = ""


def quote(value: str) -> str:
    if _PLAIN.match(value):
        return value
    return f'"{value}"' if "'" in value else f"'{value}'"


def _unquote(value: str) -> str:
    return value[1:-1] if value[0] in "'\"" else value


class Constraint:
    """An abstract spec. It is shared, and so never changed once it has been read."""

    __slots__ = ("_text", "arch", "flags", "links", "name", "namespace", "variants", "versions")

    def __init__(self, name: str = "") -> None:
        self.name = name
        self.namespace = ""
        self.versions: VersionList = ANY
        self.variants: dict[str, Setting] = {}
        self.flags: dict[str, tuple[str, ...]] = {}
        self.arch: dict[str, str] = {}
        self.links: list[Link] = []
        self._text: str | None = None

    def __str__(self) -> str:
        if self._text is None:
            self._text = self._format(self.name)
        return self._text

    def _format(self, name: str) -> str:
        text = name
        if self.versions is not ANY and (versions := str(self.versions)) != ":":
            text += f"@{versions}"
        if not (self.variants or self.flags or self.arch or self.links):
            return text
        for key, flags in sorted(self.flags.items()):
            text += f" {key}={quote(' '.join(flags))}"
        pairs = ""
        for key, (value, exact) in sorted(self.variants.items()):
            if isinstance(value, bool):
                text += ("+" if value else "~") + key
            else:
                pairs += f" {key}{':=' if exact else '='}{quote(','.join(value)) if value else '*'}"
        text += pairs
        if self.arch:
            text += "".join(f" {key}={self.arch[key]}" for key in ARCH_NAMES if key in self.arch)
        for link in sorted(self.links, key=lambda link: (not link.direct, link.constraint.name)):
            text += " " + _format_link(link)
        return text.strip()

    def _set(self, key: str, operator: str, value: str) -> None:
        if key in FLAG_NAMES:
            self.flags[key] = (*self.flags.get(key, ()), *value.split())
        elif key in ARCH_NAMES:
            self.arch[key] = value
        elif key in ("arch", "architecture"):
            fields = value.split("-", 2)
            lone = ("platform",) if value in _PLATFORMS else ("target",)
            named = zip(lone if len(fields) == 1 else ARCH_NAMES, fields)
            self.arch.update((name, field) for name, field in named if field != "None")
        elif key == "namespace":
            self.namespace = value
        elif value.lower() in ("true", "false"):
            self.variants[key] = Setting(value.lower() == "true")
        else:
            values = sorted({item.strip() for item in value.split(",")} - {"*"})
            self.variants[key] = Setting(tuple(values), operator.startswith(":"))


def _format_link(link: Link) -> str:
    name = link.constraint.name
    attributes = [f"deptypes={','.join(link.types)}"] if link.types else []
    if link.when:
        attributes.append(f"when='{link.when}'")
    text = "%" if link.direct else "^"
    if attributes:
        text += f"[{' '.join(attributes)}] "
    if link.virtuals:
        text += ",".join(link.virtuals) + "="
    return text + link.constraint._format(COMPILER_NAMES.get(name, name) if link.direct else name)


def _read_link(token: re.Match[str]) -> Link:
    given = {key: _unquote(value) for key, value in _ATTRIBUTE.findall(token["attributes"] or "")}
    virtuals = f"{token['virtuals'] or ''},{given.get('virtuals', '')}"
    return Link(
        Constraint(),
        direct=token["edge"] != "^",
        virtuals=tuple(sorted(filter(None, virtuals.split(",")))),
        types=tuple(filter(None, given.get("deptypes", "").split(","))),
        when=given.get("when", ""),
    )


@functools.cache
def parse(text: str) -> Constraint:
    # Most of what a repository says is a name, versions, or both.
    if simple := _SIMPLE.fullmatch(text):
        only = Constraint(simple[1] or "")
        only.versions = parse_versions(simple[2]) if simple[2] else ANY
        return only
    # A `%` belongs to the last `^` before it, or else to the root.
    root = node = owner = Constraint()
    position, end, direct = 0, len(text.rstrip()), False
    while position < end:
        token = _TOKEN.match(text, position)
        if not token or (token["name"] and node.name):
            raise SpecError(f"cannot read the spec '{text}' from '{text[position:].strip()}' on")
        position = token.end()
        if token["name"]:
            node.namespace, _, name = token["name"].strip("*").rpartition(".")
            node.name = COMPILER_PACKAGES.get(name, name) if direct else name
        elif token["versions"]:
            node.versions = parse_versions(token["versions"])
        elif token["switch"]:
            node.variants[token["switch"]] = Setting(token["sign"][0] == "+")
        elif token["key"]:
            node._set(token["key"], token["operator"], _unquote(token["value"]))
        else:
            link = _read_link(token)
            node, direct = link.constraint, link.direct
            (owner if direct else root).links.append(link)
            owner = owner if direct else node
    if len(root.links) > 1:
        root.links = _join_links([], root.links)
    return root


ALWAYS = parse("")


def _join_links(first: list[Link], second: list[Link]) -> list[Link]:
    joined: dict[tuple[str, bool, str], Link] = {}
    for link in (*first, *second):
        key = (link.constraint.name, link.direct, link.when)
        if key in joined:
            old = joined[key]
            link = link._replace(
                constraint=join(old.constraint, link.constraint),
                virtuals=tuple(sorted({*old.virtuals, *link.virtuals})),
            )
        joined[key] = link
    return list(joined.values())


@functools.cache
def join(first: Constraint, second: Constraint) -> Constraint:
    """The constraint that holds where both do."""
    if first is ALWAYS or second is ALWAYS:
        return second if first is ALWAYS else first
    both = Constraint(first.name or second.name)
    both.namespace = first.namespace or second.namespace
    if first.versions is ANY or second.versions is ANY:
        both.versions = second.versions if first.versions is ANY else first.versions
    else:
        both.versions = first.versions.intersection(second.versions)
    possible = bool(both.versions)
    both.variants = dict(first.variants)
    for name, new in second.variants.items():
        old = both.variants.get(name, new)
        if isinstance(old.value, tuple) and isinstance(new.value, tuple):
            new = Setting(tuple(sorted({*old.value, *new.value})), old.exact or new.exact)
        elif old.value != new.value:
            possible = False
        both.variants[name] = new
    if not possible:
        raise SpecError(f"'{first}' contradicts '{second}'")
    both.flags = {**first.flags, **second.flags}
    both.arch = {**first.arch, **second.arch}
    both.links = _join_links(first.links, second.links)
    return both


def setting_implies(have: Setting | None, want: Setting) -> bool:
    if have is None:
        return False
    if want.value == ():
        return True
    if isinstance(have.value, bool) or isinstance(want.value, bool):
        return _words(have.value) == _words(want.value)
    return set(want.value) == set(have.value) if want.exact else set(want.value) <= set(have.value)


def _words(value: Value) -> set[str]:
    return {str(value).lower()} if isinstance(value, bool) else {word.lower() for word in value}


def implies(have: Constraint, want: Constraint) -> bool:
    """Whether `want` holds wherever `have` does."""
    return (
        want.name in ("", have.name)
        and have.versions.satisfies(want.versions)
        and all(setting_implies(have.variants.get(k), v) for k, v in want.variants.items())
        and all(set(v) <= set(have.flags.get(k, ())) for k, v in want.flags.items())
        and want.arch.items() <= have.arch.items()
        and all(
            any(
                mine.direct >= link.direct and implies(mine.constraint, link.constraint)
                for mine in have.links
            )
            for link in want.links
        )
    )


def compatible(first: Constraint, second: Constraint) -> bool:
    """Whether some spec could satisfy both."""
    try:
        join(first, second)
    except SpecError:
        return False
    return first.name == second.name or not first.name or not second.name
