"""The stack of package repositories, and importing `spack_repo.*` from it."""

from __future__ import annotations

import contextlib
import importlib
import importlib.abc
import importlib.machinery
import keyword
import os
import re
import sys
from collections.abc import Iterator, Sequence
from types import CodeType, ModuleType
from typing import TYPE_CHECKING

import spack
from spack import class_body
from spack.error import RepoError

if TYPE_CHECKING:
    from spack.package_base import PackageBase

ROOT_MODULE = "spack_repo"
_compiled: dict[str, CodeType] = {}  # by path, until it runs


def module_name(package: str) -> str:
    name = package.replace("-", "_")
    return f"_{name}" if name[:1].isdigit() or keyword.iskeyword(name) else name


def package_name(module: str) -> str:
    return module.removeprefix("_").replace("_", "-")


def class_name(package: str) -> str:
    name = "".join(word.capitalize() for word in re.split(r"[-_]+", package))
    return f"_{name}" if name[:1].isdigit() or keyword.iskeyword(name) else name


def _read(path: str) -> str:
    with open(path, encoding="utf-8") as stream:
        return stream.read()


def _compile(path: str) -> CodeType:
    with open(path, "rb", buffering=0) as stream:
        code: CodeType = compile(stream.read(), path, "exec", dont_inherit=True)
    return code


class Repo:
    def __init__(self, root: str) -> None:
        self.root = os.path.abspath(root)
        self.config = os.path.join(self.root, "repo.yaml")
        text = re.sub(r"#.*", "", _read(self.config))
        keys = dict(re.findall(r"""(\w+)["']?[ \t]*:[ \t]+["']?([\w./-]+)""", text))
        if "namespace" not in keys:
            raise RepoError(f"{self.config} has no namespace")
        major, minor = spack.package_api_version
        api = keys.get("api", "v1.0")
        if not re.fullmatch(rf"v{major}\.\d+", api) or int(api.split(".")[1]) > minor:
            raise RepoError(
                f"{self.config}: the package API is {api}, and hpcpkg reads v{major}.0 to "
                f"v{major}.{minor}; `spack repo migrate` converts an older repository"
            )
        self.namespace: str = keys["namespace"]
        self.module = f"{ROOT_MODULE}.{self.namespace}"
        subdirectory = os.path.normpath(keys.get("subdirectory", "packages"))
        self.packages = os.path.normpath(os.path.join(self.root, subdirectory))
        self.packages_module = f"{self.module}.{subdirectory.replace('/', '.')}".rstrip(".")

    def file(self, name: str) -> str:
        return f"{self.packages}/{module_name(name)}/package.py"

    def has(self, name: str) -> bool:
        return "_" not in name and os.path.isfile(self.file(name))

    def names(self) -> list[str]:
        entries = os.listdir(self.packages) if os.path.isdir(self.packages) else []
        return sorted(name for name in map(package_name, entries) if self.has(name))

    def module_of(self, name: str) -> str:
        return f"{self.packages_module}.{module_name(name)}.package"

    def compile_ahead(self, name: str) -> None:
        _compiled[self.file(name)] = _compile(self.file(name))

    @contextlib.contextmanager
    def borrowed(self, name: str) -> Iterator[type[PackageBase]]:
        """Loads a package without the search of an import, and lets go of it after the block."""
        fullname = self.module_of(name)
        if fullname in sys.modules:
            yield self.load(name)
            return
        module = sys.modules[fullname] = ModuleType(fullname)
        module.__file__, module.__package__ = self.file(name), fullname.rpartition(".")[0]
        try:
            _Loader().exec_module(module)
            yield self._class_in(module, name)
        finally:
            del sys.modules[fullname]

    def load(self, name: str) -> type[PackageBase]:
        return self._class_in(importlib.import_module(self.module_of(name)), name)

    @staticmethod
    def _class_in(module: ModuleType, name: str) -> type[PackageBase]:
        found: type[PackageBase] | None = getattr(module, class_name(name), None)
        if not isinstance(found, type) or not hasattr(found, "declared"):
            raise RepoError(f"the file defines no package class named {class_name(name)}")
        return found


def open_repos(directory: str) -> list[Repo]:
    """The repository in a directory, or those that the index of a checkout lists."""
    index = os.path.join(directory, "spack-repo-index.yaml")
    if os.path.isfile(index):
        listed = re.sub(r"#.*", "", _read(index)).partition("paths:")[2]
        return [Repo(os.path.join(directory, p)) for p in re.findall(r"[\w.][\w./-]*", listed)]
    if not os.path.isfile(os.path.join(directory, "repo.yaml")):
        raise RepoError(f"{directory} has neither repo.yaml nor spack-repo-index.yaml")
    return [Repo(directory)]


class _Loader(importlib.abc.Loader):
    """Runs a file from its source, so that no bytecode is read from or left in a repository."""

    def exec_module(self, module: ModuleType) -> None:
        if path := getattr(module, "__file__", None):
            code = _compiled.pop(path, None) or _compile(path)
            with class_body.isolated():
                exec(code, module.__dict__)


class RepoStack(importlib.abc.MetaPathFinder):
    """Repositories in order of precedence."""

    def __init__(self) -> None:
        self.repos: list[Repo] = []

    def use(self, directories: Sequence[str]) -> None:
        self.repos = [repo for directory in directories for repo in open_repos(directory)]
        for name in [name for name in sys.modules if name.split(".")[0] == ROOT_MODULE]:
            del sys.modules[name]
        if self not in sys.meta_path:
            sys.meta_path.insert(0, self)

    def find(self, name: str, namespace: str | None = None) -> Repo | None:
        wanted = (repo for repo in self.repos if not namespace or repo.namespace == namespace)
        return next((repo for repo in wanted if repo.has(name)), None)

    def owner(self, module: str) -> Repo | None:
        owners = [repo for repo in self.repos if f"{module}.".startswith(f"{repo.module}.")]
        return max(owners, key=lambda repo: len(repo.module)) if owners else None

    def locate(self, module: str) -> str | None:
        """The file or directory of a module."""
        repo = self.owner(module)
        if repo is None:
            return None
        path = repo.root + module[len(repo.module) :].replace(".", "/")
        if os.path.isfile(path + ".py"):
            return path + ".py"
        return path if os.path.isdir(path) else None

    def find_spec(
        self, fullname: str, path: object = None, target: object = None
    ) -> importlib.machinery.ModuleSpec | None:
        if not f"{fullname}.".startswith(f"{ROOT_MODULE}."):
            return None
        found = self.locate(fullname)
        if not found and not any(repo.module.startswith(f"{fullname}.") for repo in self.repos):
            return None
        is_file = found is not None and found.endswith(".py")
        if found and not is_file:
            found = os.path.join(found, "__init__.py")
            found = found if os.path.isfile(found) else None
        spec = importlib.machinery.ModuleSpec(
            fullname, _Loader(), origin=found, is_package=not is_file
        )
        spec.has_location = found is not None
        return spec


PATH = RepoStack()
