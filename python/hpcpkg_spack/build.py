"""Setting up a build, and running its phases."""

from __future__ import annotations

import os
import sys

from hpcpkg_spack import foreign, gpu, stages, toolchain
from hpcpkg_spack.events import Events
from hpcpkg_spack.graph import Build
from spack import context, module_globals, wrapper
from spack.builder import Builder, create_builder
from spack.dependency_environment import Dependencies
from spack.error import InstallError
from spack.multimethod import applicable, holds
from spack.package_base import PackageBase
from spack.spec import Spec
from spack.util import executable
from spack.util.environment import EnvironmentModifications, is_system_path
from spack.util.lang import as_list, dedupe
from spack.version import Version

_SEARCH_PATHS = ("PATH", "CMAKE_PREFIX_PATH", "PKG_CONFIG_PATH")


def _tidy_search_paths(wrappers: str) -> None:
    for name in _SEARCH_PATHS:
        paths = list(filter(None, os.environ.get(name, "").split(":")))
        if name == "PATH":
            # A package that puts /usr/bin in front would hide every dependency's programs.
            paths = [wrappers, *sorted(paths, key=is_system_path)]
        if paths:
            os.environ[name] = ":".join(dedupe(paths))


def _enter_stage(build: Build) -> PackageBase:
    root = build.root
    # A package may read another node's variants before anything asks for that node's package.
    for node in root.traverse():
        if node.external or not node.namespace:
            _ = node.package
    foreign.attach_extendees(root)
    pkg = root.package
    pkg.stage = stages.of_package(pkg, build)
    pkg.run_tests = context.current.tests
    if os.path.isdir(pkg.stage.source_path):
        os.chdir(pkg.stage.source_path)
    # Some packages know where Spack's stage has the source.
    alias = os.path.join(pkg.stage.path, "spack-src")
    if os.path.isdir(pkg.stage.path) and not os.path.lexists(alias):
        os.symlink(pkg.stage.source_path, alias)
    return pkg


def set_up_for_staging(build: Build) -> PackageBase:
    """A source can be staged before its dependencies are installed, and so can be asked."""
    needed = Dependencies(build.root, building=True).nodes
    if all(node == build.root or os.path.isdir(node.prefix) for node in needed):
        return set_up(build)
    pkg = _enter_stage(build)
    toolchain.set_compilers(build.root, build.need("wrappers"), EnvironmentModifications())
    module_globals.set_defaults(pkg)
    return pkg


def set_up_for_recipe(build: Build) -> None:
    """Makes the changes that Spack's packages make for a YAML recipe that depends on them."""
    _enter_stage(build)
    dependencies = Dependencies(build.root, building=True)
    dependencies.set_module_globals()
    env = EnvironmentModifications()
    toolchain.set_directories(build.root, env)
    dependencies.nodes = [node for node in dependencies.nodes if node.namespace]
    env.extend(dependencies.changes())
    translate = wrapper.Translator(os.environ)
    env.apply_modifications()
    _tidy_search_paths(build.need("wrappers"))
    translate(os.environ)


def set_up(build: Build) -> PackageBase:
    """Changes this process's environment and the package's module. Returns the package."""
    root, wrappers = build.root, build.need("wrappers")
    pkg = _enter_stage(build)
    translate = wrapper.Translator(os.environ)

    base = EnvironmentModifications()
    toolchain.set_compilers(root, wrappers, base)
    base.apply_modifications()
    dependencies = Dependencies(root, building=True)
    dependencies.set_module_globals()
    programs: dict[str, str] = {}
    for node in dependencies.nodes:
        programs.update(foreign.stated_programs(node))

    env = EnvironmentModifications()
    if keep_werror := getattr(pkg, "keep_werror", None):
        env.set(wrapper.KEEP_WERROR, keep_werror)
    toolchain.handle_flags(pkg, env)
    toolchain.set_directories(root, env)
    env.extend(dependencies.changes(programs))
    env.apply_modifications()
    _tidy_search_paths(wrappers)
    translate(os.environ)
    executable.before_launch[:] = [translate]
    return pkg


def _announce(phase: str, events: Events) -> None:
    events.send(phase=phase)
    sys.stderr.flush()
    print(f"==> Phase: {phase}", flush=True)


def patch(pkg: PackageBase, events: Events) -> None:
    # A few packages add to these steps, whose own work hpcpkg has done.
    pkg.do_fetch()
    pkg.do_stage()
    method = applicable(getattr(pkg, "patch", None))
    if method:
        _announce("patch", events)
        os.chdir(pkg.stage.source_path)
        method()


def _run_callbacks(builder: Builder, moment: str, phase: str) -> None:
    for callback in builder._callbacks:
        if callback[:2] == (moment, phase) and holds(callback.when, builder.spec):
            callback.function(builder)


def _validate_variants(pkg: PackageBase) -> None:
    """A validator is code, so the solver cannot know which combinations of values it refuses."""
    for name, variant in pkg.spec.variants.items():
        if isinstance(variant.value, tuple) and len(variant.value) > 1:
            for when, definition in pkg.declared.variants.get(name, ()):
                if definition.validator and pkg.spec.satisfies(when):
                    definition.validator(pkg.name, name, variant.value)


def run_phases(pkg: PackageBase, events: Events) -> None:
    _validate_variants(pkg)
    builder = create_builder(pkg)
    os.makedirs(pkg.prefix, exist_ok=True)
    os.chdir(pkg.stage.source_path)
    gpu.pass_architectures_to_cmake(pkg)
    for phase in builder.phases:
        _announce(phase, events)
        if not hasattr(builder, phase):
            raise InstallError(f"{pkg.name} has no method for its phase '{phase}'")
        _run_callbacks(builder, "before", phase)
        getattr(builder, phase)(pkg, pkg.spec, pkg.prefix)
        _run_callbacks(builder, "after", phase)


def submodules(root: Spec) -> list[str]:
    pkg = root.package
    given = pkg.versions.get(Version(root.version), {})
    chosen = given.get("submodules", getattr(type(pkg), "submodules", None))
    if not callable(chosen):
        raise InstallError(f"{root.name}@{root.version} does not compute its submodules")
    return [str(path) for path in as_list(chosen(pkg) or ())]
