"""Files that sites wrote for Spack: a fault stops only what it bears on, and old forms are read."""

import json

import pytest
from harness import ROOT, output_of, write

LIBRARY = 'source: none\nversions: ["2", "1"]\n'
COMPILERS = """
packages:
  gcc:
    externals:
    - spec: gcc@13.1.0
      prefix: /g13
      extra_attributes: {compilers: {c: /g13/cc, fortran: /g13/fc}}
    - spec: gcc@11.1.0
      prefix: /g11
      extra_attributes: {compilers: {c: /g11/cc, fortran: /g11/fc}}
  llvm:
    externals:
    - {spec: llvm@17.0.1 +clang, prefix: /l17, extra_attributes: {compilers: {c: /l17/cc}}}
"""


@pytest.fixture
def site(hpcpkg):
    hpcpkg.config("config: {detect: false}")
    hpcpkg.recipe("lib", LIBRARY)
    hpcpkg.recipe("other", LIBRARY)
    hpcpkg.recipe("app", LIBRARY + "depends: [lib]\n")
    return hpcpkg


@pytest.fixture
def compiled(site):
    site.config(COMPILERS)
    site.recipe("clib", LIBRARY + "build_depends: [c]\nvariants: {fast: {default: false}}\n")
    site.recipe("both", LIBRARY + "build_depends: [c, fortran]\ndepends: [clib]\n")
    return site


def compilers(site, *words):
    """{(package, language): compiler}"""
    nodes = site.json("spec", *words)["nodes"]
    labels = {node["hash"]: f"{node['name']}@{node['version'].split('.')[0]}" for node in nodes}
    return {
        (node["name"], language): labels[edge["hash"]]
        for node in nodes
        for edge in node["dependencies"]
        for language in edge.get("virtuals", [])
    }


def error_of(done):
    return done.stderr.split("error:", 1)[1]


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ("lib: {externals: [{spec: lib%gcc, prefix: /l}]}", "one version"),
        ("lib: {externals: [{spec: lib@1}], buildable: false}", "no 'prefix'"),
        ("lib: {externals: [{spec: 'lib@${V}', prefix: /l}]}", "needs a version"),
        ("lib: {externals: [{spec: lib@1, prefix: $ABSENT/l}]}", "ABSENT is not set"),
        ("lib: {externals: [{spec: lib@1, prefix: /l, buildable: false}]}", "unknown key"),
        ("lib: {externals: [{spec: lib2@1, prefix: /l}]}", "listed under lib"),
        ("mpi: {externals: [{spec: lib, prefix: /l}]}", "one version"),
        ("lib: {version: ['1..?']}", "is not a version"),
        ("lib: {from_the_future: 1}", "unknown key"),
        ("lib: {package_attributes: {git: /elsewhere}}", "not supported"),
        ("lib@1: {buildable: false}", "not a valid package name"),
        ("lib: {version: [1]}\n  lib: {version: [2]}", "again on line 3"),
    ],
)
def test_a_faulty_entry_stops_only_a_graph_with_its_package(site, entry, said):
    path = site.config(f"packages:\n  {entry}\n")
    (warning,) = site("install", "other").stderr.split("warning:")[1:]
    assert said in warning
    site("config", "add", "config:build_jobs:2")
    for command in (["install", "app"], ["why", "lib", "app"]):
        error = error_of(site(*command, status=2))
        assert said in error and str(path) in error


def test_a_faulty_provider_stops_a_solve_only_if_it_was_preferred(site):
    for name in ("first", "second"):
        site.recipe(name, LIBRARY + "provides: [api]\n")
    site.recipe("app", LIBRARY + "depends: [api]\n")
    site.config("packages: {second: {externals: [{spec: second, prefix: /s}]}}")
    site("spec", "app")
    site.config("packages: {all: {providers: {api: [second, first]}}, second: {buildable: false}}")
    assert "one version" in error_of(site("spec", "app", status=2))
    site("spec", "app ^first")


@pytest.mark.parametrize(
    ("text", "works", "fails"),
    [
        ("packages: {all: {require: '@'}}", "find", "spec lib"),
        ("include: [/absent/packages.yaml]", "find", "spec lib"),
        ("include: [$ABSENT/config.yaml]", "list", "find"),
        ("config: {install_tree: $ABSENT/store}", "list", "gc -y"),
        ("config: {build_stage: $ABSENT/stage}", "spec lib", "install lib"),
        ("config: {source_cache: $ABSENT/sources}", "spec lib", "fetch lib"),
        ("mirrors: {near: $ABSENT/mirror}", "find", "install lib"),
        ("toolchains: {bad: [{spec: gcc}]}", "spec lib", "spec lib %bad"),
    ],
)
def test_other_faults_wait_until_they_bear(site, text, works, fails):
    path = site.config(text)
    assert site(*works.split()).stderr.count(f"warning: {path}:1") == 1
    assert f"{path}:1" in error_of(site(*fails.split(), status=2))


def test_a_faulty_repository_matters_only_if_it_is_used(site):
    site.config("repos: {more: {git: /absent.git, commit: abc1234}}")
    site("spec", "lib")
    site.options = site.options[4:]
    assert "full commit id" in error_of(site("list", status=2))


def test_a_locked_environment_is_not_installed_without_its_include(site, tmp_path):
    included = write(tmp_path / "e/packages.yaml", "packages: {}")
    write(tmp_path / "e/spack.yaml", "spack: {specs: [lib], include: [packages.yaml]}")
    site("-e", "e", "concretize")
    included.unlink()
    site("-e", "e", "env", "status")
    assert "does not exist" in error_of(site("-e", "e", "install", status=2))


def test_an_optional_include_may_name_an_unset_variable(site):
    site.config("include: [{path: $ABSENT/packages.yaml, optional: true}]")
    assert not site("spec", "lib").stderr


def test_an_edit_may_keep_a_fault_but_not_add_one(site):
    file = write(site.home / "config.yaml", "packages: {lib: {version: ['?']}}\n")
    site("config", "add", "packages:app:version:1")
    before = file.read_text()
    site("config", "add", "packages:other:version:?", status=2)
    assert file.read_text() == before


def test_a_typo_is_reported_at_once(site):
    site.config("packages: {lib: {buildabel: false}}")
    assert "did you mean 'buildable'" in site("spec", "other", status=2).stderr


def test_ignored_keys_share_a_warning(site, tmp_path):
    text = "spack:\n  specs: [lib]\n  config: {concretization: separately, locks: no, target: x}"
    write(tmp_path / "e/spack.yaml", text)
    (line,) = site("-e", "e", "spec").stderr.splitlines()
    assert "'concretization' in config" in line and "'locks', 'target'" in line


@pytest.mark.parametrize(("word", "status"), [("separately", 0), ("together", 3)])
def test_concretization_is_the_old_unify(site, tmp_path, word, status):
    write(tmp_path / "e/spack.yaml", f"spack: {{specs: [lib@1, lib@2], concretization: {word}}}")
    site("-e", "e", "concretize", status=status)


def test_an_included_file_may_have_definitions_and_a_view(site, tmp_path):
    write(tmp_path / "e/common.yaml", "definitions: [{libs: [lib@1]}]\nview: false")
    text = "spack: {include: [common.yaml], definitions: [{all: [$libs]}], specs: [$all]}"
    write(tmp_path / "e/spack.yaml", text)
    done = site("-e", "e", "env", "status")
    assert "lib@1" in done.stdout and "view:" not in done.stdout and not done.stderr


def test_paths_and_modules_are_externals(site):
    site.config("packages: {lib: {paths: {lib@0.5: /old}, modules: {lib@0.6: lib/0.6}}}")
    assert site.nodes("app")["lib"]["external_prefix"] == "/old"
    assert "no module command" in site("external", "list", "lib").stderr


def test_the_compilers_section_declares_this_machines_compilers(site):
    def entry(spec, os, target="x86_64"):
        paths = {"cc": f"/{os}/bin/cc", "cxx": None, "f77": "None", "fc": None}
        settings = {"flags": {"cflags": "-O1"}, "modules": [], "environment": {}}
        place = {"operating_system": os, "target": target}
        return {"compiler": {"spec": spec, "paths": paths} | settings | place}

    site.recipe("clib", LIBRARY + "build_depends: [c]\n")
    entries = [entry("gcc@9", "rhel7"), entry("gcc@8", "rhel9", "ppc64le")]
    entries.append(entry("clang@=15.0.1", "rhel9"))
    site.config(json.dumps({"host": {"os": "rhel9", "target": "zen3"}, "compilers": entries}))
    assert compilers(site, "clib") == {("clib", "c"): "llvm@15"}
    external = json.dumps(site.nodes("clib")["llvm"])
    assert '"/rhel9"' in external and "-O1" in external


@pytest.mark.parametrize(
    ("entry", "c", "fortran"),
    [
        ("all: {compiler: [pgi, gcc@9, gcc@11, clang]}", "gcc@11", "gcc@11"),
        ("all: {compiler: [clang, gcc@11]}", "llvm@17", "gcc@11"),
        ("all: {compiler: [clang]}, both: {compiler: [gcc@11]}", "gcc@11", "gcc@11"),
    ],
)
def test_a_compiler_list_is_a_preference(compiled, entry, c, fortran):
    compiled.config(f"packages: {{{entry}}}")
    chosen = compilers(compiled, "both")
    assert (chosen["both", "c"], chosen["both", "fortran"]) == (c, fortran)


@pytest.mark.parametrize(
    ("targets", "preferred", "chosen"),
    [
        ("granularity: generic", "", "x86_64_v3"),
        ("granularity: generic", "zen2, x86_64_v2", "x86_64_v2"),
        ("host_compatible: true", "zen4", "zen3"),
        ("host_compatible: false", "neoverse_v2, zen4", "zen4"),
    ],
)
def test_targets_are_chosen_as_the_concretizer_section_says(site, targets, preferred, chosen):
    site.config(f"host: {{target: zen3}}\nconcretizer: {{targets: {{{targets}}}}}")
    site.config(f"packages: {{all: {{target: [{preferred}]}}}}")
    assert f'"{chosen}"' in json.dumps(site.nodes("lib")["lib"])


@pytest.mark.parametrize(
    ("reuse", "versions"),
    [
        ("dependencies", ("2", "1")),
        ("{roots: false, exclude: [lib]}", ("2", "2")),
        ("{include: [app, lib@1]}", ("1", "1")),
        ("{include: [app]}", ("2", "2")),
        ("{from: [{type: buildcache}, {type: local, include: [lib]}]}", ("2", "1")),
        ("{from: [{type: external}]}", ("2", "2")),
    ],
)
def test_the_long_forms_of_reuse(site, reuse, versions):
    site("install", "app@1 ^lib@1")
    site.config(f"concretizer: {{reuse: {reuse}}}")
    nodes = site.nodes("app")
    assert (nodes["app"]["version"], nodes["lib"]["version"]) == versions
    assert site.nodes("--reuse", "app")["app"]["version"] == "1"


@pytest.mark.parametrize("setting", ["compiler_mixing: false", "duplicates: {strategy: none}"])
def test_a_limit_stops_only_a_graph_that_breaks_it(compiled, setting):
    compiled.config(f"concretizer: {{{setting}}}")
    compiled("spec", "both")
    assert "config forbids" in compiled("spec", "both %c=gcc@13 ^clib %gcc@11", status=3).stderr


TOOLCHAINS = """
toolchains:
  mixed:
  - {spec: cflags=-O3}
  - {spec: '%c=clang', when: '%c'}
  - {spec: '%cxx=clang', when: '%cxx'}
  - {spec: '%fortran=gcc@11', when: '%fortran'}
  intel: '%[when=%c] c=gcc@11 %[when=%cxx virtuals=cxx] gcc@11'
"""


def test_a_toolchain_sets_the_languages_that_a_package_uses(compiled):
    compiled.config(TOOLCHAINS)
    assert compilers(compiled, "both %mixed ^clib %intel") == {
        ("both", "c"): "llvm@17",
        ("both", "fortran"): "gcc@11",
        ("clib", "c"): "gcc@11",
    }
    clib = compiled.nodes("clib %mixed +fast")["clib"]
    assert clib["variants"]["fast"] is True and "-O3" in json.dumps(clib)
    compiled("spec", "lib %intel")


def test_config_may_require_a_toolchain(compiled):
    compiled.config(TOOLCHAINS + "packages: {all: {require: '%intel'}}")
    assert compilers(compiled, "clib") == {("clib", "c"): "gcc@11"}
    compiled("spec", "clib %c=clang", status=3)


def test_a_manifest_is_concretized_again_when_its_toolchain_changes(compiled, tmp_path):
    for compiler in ("gcc@11", "llvm@17"):
        toolchain = [{"spec": f"%c={compiler}", "when": "%c"}]
        specs = [{"matrix": [["clib"], ["%own"]]}]
        manifest = {"spack": {"toolchains": {"own": toolchain}, "specs": specs}}
        write(tmp_path / "e/spack.yaml", json.dumps(manifest))
        compiled("-e", "e", "concretize")
        assert compilers(compiled, "-e", "e") == {("clib", "c"): compiler}


def test_a_toolchain_selects_installs(hpcpkg):
    hpcpkg.recipe("clib", LIBRARY + "build_depends: [c]\n")
    hpcpkg.config("toolchains: {gnu: '%[when=%c]c=gcc', ancient: '%[when=%c]c=gcc@1'}")
    hpcpkg("install", "clib %gnu")
    assert hpcpkg.prefix("clib %gnu").is_dir()
    hpcpkg("location", "-i", "clib %ancient", status=1)


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("'hel' in os", True),
        ("'no.such.host' in hostname", False),
        ("os not in ['rhel8', 'rhel9']", False),
        ("target in ('zen3',) and 'zen' in env.get('ABSENT', 'zen')", True),
        ("re.match(r'rhel\\d', os) and not re.match('hel', os)", True),
        (r"re.match('rhel\\d', os) and not re.match(r'rhel\\d', os)", True),
        ("re.search('-zen[23]$', arch_str)", True),
        ("os.startswith('sles') or os.endswith('8')", False),
    ],
)
def test_conditions_of_includes(site, tmp_path, condition, holds):
    write(tmp_path / "old.yaml", "packages: {lib: {require: '@1'}}")
    site.config("host: {os: rhel9, target: zen3}")
    site.config(json.dumps({"include": [{"path": "old.yaml", "when": condition}]}))
    assert site.nodes("lib")["lib"]["version"] == ("1" if holds else "2")


def test_the_benchmark_groups_what_does_not_load(tmp_path):
    remote = "include: [https://example.invalid/a.yaml], mirrors: {far: https://example.invalid}"
    write(tmp_path / "a/spack.yaml", f"spack: {{specs: [], {remote}}}")
    write(tmp_path / "a/packages.yaml", "packages: [")
    printed = output_of(ROOT / "bench/site_files.py", tmp_path)
    assert "1 of 1 load" in printed and "1 invalid YAML" in printed
