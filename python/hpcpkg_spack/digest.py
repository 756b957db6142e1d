"""A digest of the code that takes part in a build, and the files that a package imports.

The digest is taken over syntax trees, without directives, docstrings, annotations and what only
describes or locates a package. Adding a version or rewording a comment therefore rebuilds nothing.
"""

from __future__ import annotations

import ast
import functools
import hashlib
import importlib.util
import re
import sys
from typing import Any, NamedTuple

from spack import repo

_DIRECTIVES = (
    "version depends_on extends conflicts requires provides variant build_system patch resource "
    "license maintainers redistribute can_splice generator"
).split()
_DESCRIPTIVE = frozenset(
    "homepage url urls git hg svn cvs list_url list_depth pypi cran bioc maintainers tags "
    "gnu_mirror_path sourceforge_mirror_path sourceware_mirror_path xorg_mirror_path "
    "fetch_options url_for_version determine_version determine_variants determine_spec_details "
    "filter_detected_exes validate_detected_spec".split()
)
# These differ between versions of Python, or do not change what code does.
_IGNORED_FIELDS = frozenset(
    ("ctx", "kind", "type_comment", "type_ignores", "annotation", "returns", "simple")
)
# Most of a file is directives with plain arguments, between `class` and the first method. Cutting
# them from the text spares parsing them, and the tree would lose them anyway.
_CLASS_HEAD = re.compile(rb"^class .*\n(?:(?:    (?! *(?:def |@)).*)?\n)*", re.M)
_ARGUMENTS = rb"""[\w\s=,.]*(?:(?:"[^"\\\n]*"|\([\w\s,"]*\))[\w\s=,.]*)*"""
_PLAIN_DIRECTIVES = re.compile(
    rb"^(?=( +))(?:\1(?:%s)\(%s\)(?: *#.*)?\n+)+" % ("|".join(_DIRECTIVES).encode(), _ARGUMENTS),
    re.M,
)


class Summary(NamedTuple):
    digest: str
    imported: tuple[str, ...]  # modules of repositories
    used: tuple[str, ...]  # those of them that the digested code refers to


def _is_prose(node: ast.AST) -> bool:
    is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_text or isinstance(node, ast.Pass)


def _assigned(node: ast.stmt) -> str | None:
    if isinstance(node, ast.Assign) and len(node.targets) == 1:
        return getattr(node.targets[0], "id", None)
    return getattr(node.target, "id", None) if isinstance(node, ast.AnnAssign) else None


def _describes(node: ast.stmt) -> bool:
    return (_assigned(node) or getattr(node, "name", None)) in _DESCRIPTIVE


def _prune(body: list[ast.stmt], in_class: bool) -> list[ast.stmt]:
    """Drops directives and descriptions, and the blocks that held nothing else."""
    kept: list[ast.stmt] = []
    for node in body:
        if isinstance(node, ast.ClassDef):
            node.body = _prune(node.body, True)
        elif isinstance(node, (ast.If, ast.For, ast.With)):
            node.body = _prune(node.body, in_class)
            if not isinstance(node, ast.With):
                node.orelse = _prune(node.orelse, in_class)
            if not node.body and not getattr(node, "orelse", None):
                continue
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            if in_class and getattr(node.value.func, "id", None) in _DIRECTIVES:
                # A function that chooses submodules decides what is built.
                chooser = (each.value for each in node.value.keywords if each.arg == "submodules")
                kept += [ast.Expr(code) for code in chooser if isinstance(code, ast.Lambda)]
                continue
        elif _is_prose(node) or (in_class and _describes(node)):
            continue
        kept.append(node)
    return kept


@functools.cache
def _fields(kind: type[ast.AST]) -> tuple[str, ...]:
    return tuple(sorted(set(kind._fields) - _IGNORED_FIELDS))


class _Writer:
    """Writes a tree as words, and notes the names that it uses and imports."""

    def __init__(self) -> None:
        self.words: list[str] = []
        self.names: set[str] = set()
        self.imports: list[ast.Import | ast.ImportFrom] = []

    def write(self, node: Any) -> None:
        kind: Any = type(node)
        words = self.words
        if kind is ast.Constant:
            words.append(ascii(node.value))
        elif kind is ast.Name:
            words.append(node.id)
            self.names.add(node.id)
        elif kind is list:
            for item in node:
                self.write(item)
        elif kind is str or kind is int or node is None:
            words.append(ascii(node))
        elif kind is ast.Import or kind is ast.ImportFrom:
            self.imports.append(node)
        elif kind is ast.JoinedStr:
            # Python 3.12 leaves empty pieces in some f-strings.
            words.append("f(")
            self.write([piece for piece in node.values if getattr(piece, "value", None) != ""])
            words.append(")")
        elif kind is not ast.Expr or type(node.value) is not ast.Constant:
            words.append(kind.__name__)
            for field in _fields(kind):
                value = getattr(node, field, None)
                if type(value) is str:
                    words += "|", field, value
                elif value:
                    words += "|", field
                    self.write(value)
            words.append(")")


def _bindings(node: ast.Import | ast.ImportFrom, module: str) -> list[tuple[str, str, str]]:
    """For each name that an import binds: the name, the module, and what is taken from it."""
    if isinstance(node, ast.Import):
        return [(a.asname or a.name.split(".")[0], a.name, "") for a in node.names]
    origin = "." * node.level + (node.module or "")
    origin = importlib.util.resolve_name(origin, module.rpartition(".")[0])
    return [(alias.asname or alias.name, origin, alias.name) for alias in node.names]


@functools.cache
def source_file(module: str) -> str | None:
    if module.startswith(repo.ROOT_MODULE) and module in sys.modules:
        return getattr(sys.modules[module], "__file__", None)
    spec = repo.PATH.find_spec(module)
    return spec.origin if spec else None


def _without_plain_directives(head: re.Match[bytes]) -> bytes:
    # A constant will do for a statement, and for a `patch(...)` among arguments.
    return _PLAIN_DIRECTIVES.sub(lambda run: run[1] + b"0\n", head[0])


@functools.cache
def _summarize(module: str) -> Summary:
    path = source_file(module) or ""
    with open(path, "rb", buffering=0) as stream:
        text = _CLASS_HEAD.sub(_without_plain_directives, stream.read())
    writer = _Writer()
    body = _prune(ast.parse(text, path).body, False)
    # A private table, such as one of checksums, counts only if the rest of the code reads it.
    private = [node for node in body if (_assigned(node) or "").startswith("_")]
    writer.write([node for node in body if node not in private])
    while needed := [node for node in private if _assigned(node) in writer.names]:
        private = [node for node in private if node not in needed]
        writer.write(needed)
    imported, used, bound = set(), set(), set()
    importer = f"{module}.__init__" if path.endswith("/__init__.py") else module
    for node in writer.imports:
        for name, origin, member in _bindings(node, importer):
            matters = name in writer.names or name == "*"
            if matters and origin != "spack.package":
                bound.add(f"{name}={origin}.{member}")
            for candidate in filter(source_file, (origin, f"{origin}.{member}".rstrip(".*"))):
                imported.add(candidate)
                if matters or not path.endswith("/package.py"):
                    used.add(candidate)
    digest = hashlib.sha256(" ".join([*writer.words, *sorted(bound)]).encode()).hexdigest()
    return Summary(digest, tuple(sorted(imported)), tuple(sorted(used)))


def _closure(module: str, field: str) -> list[str]:
    found = [module]
    for each in found:
        for name in getattr(_summarize(each), field):
            if name not in found:
                found.append(name)
    return found


def files(module: str) -> list[str]:
    """The module's own file, and then each one of a repository that it imports."""
    return [source_file(name) or "" for name in _closure(module, "imported")]


def digest(module: str) -> str:
    parts = [_summarize(name).digest for name in _closure(module, "used")]
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()
