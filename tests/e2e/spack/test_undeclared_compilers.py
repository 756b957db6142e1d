"""Spack's packages that compile a language that they do not declare."""

import pytest
from harness import output_of, write

from spack_packages import SpackRepo

FILES = {"main.c": "int main(void) { int class = 0; return class; }"}
COMPILE = 'which("cc")("main.c", "-o", prefix.app)'


@pytest.fixture
def spack(hpcpkg):
    return SpackRepo(hpcpkg)


def pretend_system_compiler(hpcpkg, name):
    """Stands for another machine, through the note of what the system's compilers are."""
    hpcpkg("spec", "app")
    memo = hpcpkg.home / "cache/system-compiler"
    memo.write_text(f"{memo.read_text().rpartition(' ')[0]} {name}")
    return memo


@pytest.mark.parametrize("language", ["cxx", "fortran"])
def test_c_is_compiled_by_the_compiler_of_another_language(hpcpkg, spack, language):
    spack.scripted("app", COMPILE, f'depends_on("{language}", type="build")', files=FILES)
    hpcpkg("install", "app")
    output_of(hpcpkg.prefix("app") / "app")
    assert "%" not in hpcpkg.nodes("app")["app"]["rules"]


@pytest.mark.parametrize("program", ['which("cc")', 'Executable("/usr/bin/cc")'])
def test_the_systems_compiler_is_in_the_hash_of_a_package_that_declares_none(
    hpcpkg, spack, program
):
    spack.scripted("app", f'{program}("main.c", "-o", prefix.app)', files=FILES)
    assert "warning" not in hpcpkg("install", "app").stderr
    output_of(hpcpkg.prefix("app") / "app")
    built = hpcpkg.nodes("app")["app"]
    version = output_of("/usr/bin/cc", "-dumpfullversion", "-dumpversion").strip()
    assert f"@{version}" in built["rules"].partition("%")[2]

    pretend_system_compiler(hpcpkg, "gcc@99.1.0")
    assert hpcpkg.nodes("--fresh", "app")["app"]["hash"] != built["hash"]
    assert hpcpkg.nodes("app")["app"]["hash"] == built["hash"]
    hpcpkg("verify", "app")


@pytest.mark.parametrize(
    ("statement", "status"),
    [(COMPILE, 1), (COMPILE[:-1] + ", fail_on_error=False)", 1), ("", 0)],
    ids=["needs it", "goes on without", "compiles nothing"],
)
def test_another_system_compiler_does_not_build_for_that_hash(hpcpkg, spack, statement, status):
    spack.scripted("app", statement, files=FILES)
    stack = write(hpcpkg.directory / "stack/hpcpkg.yaml", "specs: [app]\nview: false").parent
    memo = pretend_system_compiler(hpcpkg, "gcc@99.1.0")
    hpcpkg("-e", stack, "concretize")
    memo.unlink()
    said = hpcpkg("-e", stack, "install", status=status).stderr
    assert ("its hash is for gcc@99.1.0, and this machine has" in said) == bool(status)
    if status:
        assert hpcpkg.installed() == []
        hpcpkg("-e", stack, "concretize", "--force")
        hpcpkg("-e", stack, "install")
        output_of(hpcpkg.prefix("app") / "app")
