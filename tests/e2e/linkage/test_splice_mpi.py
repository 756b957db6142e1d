"""Splicing between real MPIs: Debian's MPICH, and conda-forge's MPICH and Open MPI.

HPCPKG_TEST_CONDA lists conda prefixes, with colons between them.
"""

import os
from pathlib import Path

import pytest
from caches import other_machine, prefixes_in
from harness import output_of
from libraries import loaded_by

pytestmark = pytest.mark.slow

RANKS = """
#include <mpi.h>
#include <stdio.h>
int main(void) {
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int rank, sum, length;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Allreduce(&(int){rank + 1}, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Get_library_version(version, &length);
    if (rank == 0)
        printf("sum %d with %s\\n", sum, version);
    return MPI_Finalize();
}
"""
RECIPE = """
build_depends: [c]
depends: [mpi]
steps:
  install:
    - mkdir: ["${prefix}/bin"]
    - run: ["${^mpi.mpicc}", ranks.c, -o, "${prefix}/bin/ranks"]
"""
LOOPBACK = {
    "HYDRA_LAUNCHER": "fork",
    "HYDRA_RMK": "user",
    "HYDRA_IFACE": "lo",
    "UCX_TLS": "self,sm",
    "FI_PROVIDER": "tcp",
    "FI_TCP_IFACE": "lo",
}


def conda_prefix(program):
    for prefix in filter(None, os.environ.get("HPCPKG_TEST_CONDA", "").split(":")):
        if Path(prefix, "bin", program).exists():
            return Path(prefix).resolve()
    return pytest.skip(f"no prefix in HPCPKG_TEST_CONDA has {program}")


def mpich(origin):
    """Its prefix and its version."""
    prefix = Path("/usr") if origin == "debian" else conda_prefix("mpichversion")
    if not (prefix / "bin/mpichversion").exists():
        pytest.skip("Debian's mpich is not installed")
    return prefix, output_of(prefix / "bin/mpichversion").split()[2]


def declare(hpcpkg, name, prefix):
    hpcpkg("external", "find", "--not-buildable", "--path", prefix, name)


def check_two_ranks(install, prefix, version):
    command = [prefix / "bin/mpiexec.hydra", "-n", "2", install / "bin/ranks"]
    words = output_of(*command, env=LOOPBACK, timeout=120).split()
    assert words[:6] == ["sum", "3", "with", "MPICH", "Version:", version]
    libraries = loaded_by(install / "bin/ranks").values()
    assert all(
        it.is_relative_to(prefix) for it in libraries if it.name.startswith(("libmpi", "libuc"))
    )


@pytest.mark.parametrize(("built_on", "run_on"), [("debian", "conda"), ("conda", "debian")])
def test_a_program_runs_on_another_mpich(hpcpkg, tmp_path, built_on, run_on):
    (old, old_version), (new, version) = mpich(built_on), mpich(run_on)
    open_mpi = conda_prefix("ompi_info")
    hpcpkg.package("ranks", RECIPE, {"ranks.c": RANKS})
    declare(hpcpkg, "mpich", old)
    hpcpkg("install", "ranks", "^mpich")
    original = hpcpkg.prefix("ranks")
    hpcpkg("key", "create", "site")
    hpcpkg("buildcache", "push", tmp_path / "as-built", "ranks")

    declare(hpcpkg, "openmpi", open_mpi)
    error = hpcpkg("splice", "ranks", "openmpi", status=1).stderr
    assert "has the ABI 'mpich'" in error and ".so.12, which openmpi@" in error
    assert prefixes_in(hpcpkg) == [original.name]

    declare(hpcpkg, "mpich", new)
    spliced = Path(hpcpkg("splice", "ranks", f"mpich@{version}").stdout.strip())
    check_two_ranks(spliced, new, version)
    check_two_ranks(original, old, old_version)
    hpcpkg("verify", "--all")
    hpcpkg("buildcache", "push", tmp_path / "spliced", "ranks", f"^mpich@{version}")

    # One site gets the splice, and the other makes it. Neither knows of the first MPICH.
    for cache in ("spliced", "as-built"):
        site = other_machine(hpcpkg, tmp_path / f"site-{cache}", tmp_path / cache)
        declare(site, "mpich", new)
        if cache == "as-built":
            site.config("concretizer: {splice: {explicit: [{target: mpi, replacement: mpich}]}}")
        site("install", "--cache-only", "ranks")
        assert site.prefix("ranks").name == spliced.name
        check_two_ranks(site.prefix("ranks"), new, version)
        site("verify", "--all")
