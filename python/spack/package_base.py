"""The base class of packages."""

from __future__ import annotations

import os
import sys
from types import ModuleType
from typing import TYPE_CHECKING, Any, Optional

from spack import class_body, context, directives, repo
from spack.builder import Builder, create_builder
from spack.compilers import Compilers
from spack.context import Stage
from spack.declarations import Declarations, Directive, Resource
from spack.error import InstallError, SpackError
from spack.install_test import Tester
from spack.make import has_make_target, has_ninja_target
from spack.phase_callbacks import HasCallbacks
from spack.unsupported import Unsupported
from spack.url import substitute_version_in_url
from spack.util.executable import Executable, is_exe
from spack.util.lang import as_list, classproperty, dedupe
from spack.util.prefix import Prefix
from spack.version import Version

if TYPE_CHECKING:
    from spack.constraint import Constraint
    from spack.spec import Spec
    from spack.util.environment import EnvironmentModifications
    from spack.variant import Variant

# The flags for the compiler wrapper, for the environment, and for the build system.
HandledFlags = tuple[Optional[list[str]], Optional[list[str]], Optional[list[str]]]


def _declarations(cls: type[PackageBase]) -> Declarations:
    if cls._declared is None:
        cls._declared = directives.apply_all(cls.name, cls._directives)
    return cls._declared


def _name(cls: type[PackageBase]) -> str:
    parts = cls.__module__.split(".")
    return repo.package_name(parts[-2] if parts[-1] == "package" else parts[-1])


def _namespace(cls: type[PackageBase]) -> str | None:
    owner = repo.PATH.owner(cls.__module__)
    return owner.namespace if owner else None


class PackageBase(HasCallbacks):
    homepage: Any = None
    list_url: Any = None
    list_depth = 0
    has_code = True
    manual_download = False
    parallel = True
    run_tests = False
    extendable = False
    transitive_rpaths = True
    license_required = False
    license_comment = "#"
    license_files: list[str] = []
    license_vars: list[str] = []
    license_url = ""
    global_license_file = Unsupported("global_license_file", "it keeps no licence files")
    fetch_options: dict[str, Any] = {}
    sanity_check_is_file: Any = []
    sanity_check_is_dir: Any = []

    _directives: list[Directive] = []
    _declared: Declarations | None = None
    _builder: Builder | None = None
    _stage: Stage | None = None

    name = classproperty(_name)
    namespace = classproperty(_namespace)
    fullname = classproperty(lambda cls: f"{cls.namespace}.{cls.name}")
    declared = classproperty(_declarations)
    versions: classproperty[Any] = classproperty(lambda cls: cls.declared.versions)
    maintainers: Any = classproperty(lambda cls: cls.declared.maintainers)
    module: classproperty[ModuleType] = classproperty(lambda cls: sys.modules[cls.__module__])
    package_dir: classproperty[Any] = classproperty(
        lambda cls: os.path.dirname(cls.module.__file__)
    )

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        # The first base has the last word, as it has for methods.
        bases = reversed(cls.__bases__)
        inherited = [call for base in bases for call in getattr(base, "_directives", ())]
        if len(cls.__bases__) > 1:
            inherited = list(dedupe(inherited, key=id))
        cls._directives = inherited + class_body.take(class_body.directives)
        cls._declared = None

    def __init__(self, spec: Spec) -> None:
        self.spec = spec

    @property
    def version(self) -> Version:
        return self.spec.version

    @property
    def prefix(self) -> Prefix:
        return self.spec.prefix

    @property
    def usual_system(self) -> str:
        """The build system of a node that names none."""
        return str(self.declared.variants["build_system"][-1][1].default)

    @property
    def home(self) -> Prefix:
        return self.prefix

    @property
    def command(self) -> Executable:
        path = self.home.bin.join(self.spec.name)
        if not is_exe(path):
            raise RuntimeError(f"{self.spec.name} has no command {path}")
        return Executable(path)

    @property
    def stage(self) -> Stage:
        if self._stage is None:
            raise InstallError(f"{self.name} is not being built, so it has no stage")
        return self._stage

    @stage.setter
    def stage(self, stage: Stage) -> None:
        self._stage = stage

    @property
    def builder(self) -> Builder:
        return create_builder(self)

    @property
    def compiler(self) -> Compilers:
        return Compilers(self.spec)

    @property
    def tester(self) -> Tester:
        return Tester(self)

    test_suite = tester

    @property
    def metadata_dir(self) -> str:
        path = os.path.join(self.prefix, ".spack")
        if context.current.installing and self._stage:
            os.makedirs(path, exist_ok=True)
        return path

    @property
    def install_log_path(self) -> str:
        return os.path.join(self.prefix, ".hpcpkg", "build.log")

    @property
    def cmake_prefix_paths(self) -> list[str]:
        return [self.prefix]

    @property
    def rpath(self) -> list[str]:
        linked = self.spec.traverse(root=False, deptype="link")
        theirs = [path for node in linked for path in (node.prefix.lib, node.prefix.lib64)]
        return [self.prefix.lib, self.prefix.lib64, *filter(os.path.isdir, theirs)]

    @property
    def rpath_args(self) -> str:
        return " ".join(f"-Wl,-rpath,{path}" for path in self.rpath)

    def __getitem__(self, name: str) -> PackageBase:
        return self.spec[name].package

    @classmethod
    def variant_names(cls) -> list[str]:
        return sorted(cls.declared.variants)

    @classmethod
    def has_variant(cls, name: str) -> bool:
        return name in cls.declared.variants

    def get_variant(self, name: str) -> Variant:
        for when, variant in reversed(self.declared.variants.get(name, ())):
            if self.spec.satisfies(when):
                return variant
        raise ValueError(f"{self.name} has no variant '{name}' for {self.spec.format()}")

    @property
    def resources(self) -> dict[Constraint, list[Resource]]:
        grouped: dict[Constraint, list[Resource]] = self.declared.resources_by_condition
        return grouped

    def _get_needed_resources(self) -> list[Resource]:
        return [
            each for each in self.declared.resources_in_order if self.spec.intersects(each.when)
        ]

    @property
    def virtuals_provided(self) -> list[Constraint]:
        provided = self.declared.provided.items()
        return [each for when, specs in provided if self.spec.satisfies(when) for each in specs]

    def provides(self, vpkg_name: str) -> bool:
        return any(virtual.name == vpkg_name for virtual in self.virtuals_provided)

    @property
    def extendee_spec(self) -> Spec | None:
        names = [spec.name for when, spec in self.declared.extendees if self.spec.satisfies(when)]
        return next((dep for dep in self.spec.dependencies() if dep.name in names), None)

    @property
    def is_extension(self) -> bool:
        return self.extendee_spec is not None

    def extends(self, spec: Spec) -> bool:
        names = [extendee.name for _, extendee in self.declared.extendees]
        return spec.name in names and self.extendee_spec == spec

    def setup_run_environment(self, env: EnvironmentModifications) -> None:
        """Changes the environment in which this package runs."""

    def setup_dependent_run_environment(
        self, env: EnvironmentModifications, dependent_spec: Spec
    ) -> None:
        """Changes the environment in which a dependent runs."""

    def setup_dependent_package(self, module: Any, dependent_spec: Spec) -> None:
        """Adds names to the module of a dependent."""

    def do_fetch(self, mirror_only: bool = False) -> None:
        """Runs once hpcpkg has fetched the source, for a package to extend."""

    def do_stage(self, mirror_only: bool = False) -> None:
        """Runs once hpcpkg has unpacked the source, for a package to extend."""

    def _has_make_target(self, target: str) -> bool:
        return has_make_target(self.module.make, target)

    def _if_make_target_execute(self, target: str, *args: object, **kwargs: object) -> None:
        if self._has_make_target(target):
            self.module.make(target, *args, **kwargs)

    def _has_ninja_target(self, target: str) -> bool:
        return has_ninja_target(self.module.ninja, target)

    def _if_ninja_target_execute(self, target: str, *args: object, **kwargs: object) -> None:
        if self._has_ninja_target(target):
            self.module.ninja(target, *args, **kwargs)

    def flags_to_build_system_args(self, flags: dict[str, list[str]]) -> None:
        if any(flags.values()):
            raise InstallError(f"the build system of {self.name} cannot take flags as arguments")

    @classmethod
    def inject_flags(cls, name: str, flags: list[str]) -> HandledFlags:
        """Has the compiler wrapper add the flags."""
        return flags, None, None

    @classmethod
    def env_flags(cls, name: str, flags: list[str]) -> HandledFlags:
        """Puts the flags in CFLAGS and its siblings."""
        return None, flags, None

    @classmethod
    def build_system_flags(cls, name: str, flags: list[str]) -> HandledFlags:
        """Passes the flags as arguments of the build system."""
        return None, None, flags

    def flag_handler(self, name: str, flags: list[str]) -> HandledFlags:
        return self.inject_flags(name, flags)

    def url_version(self, version: Version) -> object:
        return version

    def url_for_version(self, version: Version) -> str:
        version = Version(version)
        own = self.versions.get(version, {}).get("url")
        if own:
            return str(own)
        pattern = getattr(self, "url", None) or next(iter(getattr(self, "urls", None) or ()), None)
        pattern = pattern or self.nearest_url(version)
        if not pattern:
            raise SpackError(f"{self.name} has no URL for version {version}")
        return self.url_like(pattern, version)

    def url_like(self, pattern: str, version: Version) -> str:
        """The URL of a version, given that of another."""
        known = self.declared.version_names
        return substitute_version_in_url(pattern, self.url_version(version), known)

    def nearest_url(self, version: Version) -> str | None:
        """The URL of the closest older version that has its own, or else of the closest newer."""
        known = sorted(v for v, source in self.versions.items() if "url" in source)
        older = [v for v in known if v <= version]
        return self.versions[older[-1] if older else known[0]]["url"] if known else None

    def check_installed_files(self) -> None:
        for paths, exists in (
            (self.sanity_check_is_file, os.path.isfile),
            (self.sanity_check_is_dir, os.path.isdir),
        ):
            for path in as_list(paths):
                if not exists(os.path.join(self.prefix, path)):
                    raise InstallError(f"{self.name} did not install {path}")


class Package(PackageBase):
    """A package with one phase, `install`."""

    build_system_class = "Package"
    default_buildsystem = "generic"

    directives.build_system("generic")
