#!/usr/bin/env python3
"""Builds Spack's packages for real, from Debian's copies of their sources, on a Debian machine.

TABLE has a line for each version whose checksum is that of a Debian tarball, with tabs between the
package, the version, the SHA-256, the suite, the source package, and "yes" if all that the package
needs is in the table too. It builds a sample of those, and then some with MPI, CUDA, Meson and
Python. That takes an hour of CPU time, so CI does not run it. A second run goes on from there.

Debian's archive may no longer serve a tarball of the table. A package that needs one does not have
a whole closure, so it is listed, and the next one in the draw takes its place.
"""

import argparse
import hashlib
import json
import os
import random
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parent.parent
SEED, SAMPLE_SIZE, FEWEST_TO_PASS = 1, 60, 54
# The machine's own, as Spack's spec without its version, and Debian's package.
SYSTEM = {
    "autoconf": "autoconf",
    "automake": "automake",
    "binutils +ld +gas": "binutils",
    "bison": "bison",
    "cmake": "cmake",
    "coreutils": "coreutils",
    "diffutils": "diffutils",
    "file": "file",
    "findutils": "findutils",
    "flex": "flex",
    "gettext": "gettext",
    "git": "git",
    "gmake": "make",
    "libtool": "libtool-bin",
    "m4": "m4",
    "meson": "meson",
    "netlib-lapack +shared ~external-blas": "liblapack-dev",
    "ninja": "ninja-build",
    "openmpi +fortran": "libopenmpi-dev",
    "perl": "perl",
    "pkgconf": "pkgconf",
    "python": "python3",
    "tar": "tar",
    "texinfo": "texinfo",
}
PYTHON_TOOLS = ("pip", "setuptools", "wheel")
COMPILERS = {"c": "gcc", "cxx": "g++", "fortran": "gfortran"}

HYPRE_PROGRAM = r"""
#include <HYPRE.h>
#include <HYPRE_IJ_mv.h>
#include <HYPRE_parcsr_mv.h>
#include <stdio.h>
int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    HYPRE_Initialize();
    HYPRE_IJVector vector;
    HYPRE_ParVector parallel;
    HYPRE_BigInt row = rank;
    double value = 3 + rank, square;
    HYPRE_IJVectorCreate(MPI_COMM_WORLD, row, row, &vector);
    HYPRE_IJVectorSetObjectType(vector, HYPRE_PARCSR);
    HYPRE_IJVectorInitialize(vector);
    HYPRE_IJVectorSetValues(vector, 1, &row, &value);
    HYPRE_IJVectorAssemble(vector);
    HYPRE_IJVectorGetObject(vector, (void **)&parallel);
    HYPRE_ParVectorInnerProd(parallel, parallel, &square);
    printf("rank %d: %g\n", rank, square);
    HYPRE_Finalize();
    return MPI_Finalize();
}
"""
# The transform of 25 at the origin is 25 everywhere, also in the other rank's rows.
FFTW_PROGRAM = r"""
#include <dfftw_mpi.h>
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
    int rank, rows, first, columns, first_column, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    fftwnd_mpi_plan plan =
        fftw2d_mpi_create_plan(MPI_COMM_WORLD, 4, 4, FFTW_FORWARD, FFTW_ESTIMATE);
    fftwnd_mpi_local_sizes(plan, &rows, &first, &columns, &first_column, &size);
    fftw_complex *data = calloc(size, sizeof *data);
    data[0].re = first ? 0 : 25;
    fftwnd_mpi(plan, 1, data, NULL, FFTW_NORMAL_ORDER);
    printf("rank %d: %g\n", rank, data[1].re);
    return MPI_Finalize();
}
"""


class Failure(Exception):
    pass


class NoSource(Failure):
    pass


class Row(NamedTuple):
    package: str
    version: str
    sha256: str
    suite: str
    debian: str
    whole_closure: str


def output_of(*command: str | Path, env: dict[str, str] | None = None) -> str:
    done = subprocess.run(command, check=False, capture_output=True, text=True, env=env)
    if done.returncode:
        sys.stderr.write(done.stdout + done.stderr)
        errors = re.findall(r"(?m)^error: (.*)", done.stderr)
        raise Failure(errors[0] if errors else f"{command[0]} exited with {done.returncode}")
    return done.stdout


def debian_version(package: str) -> str | None:
    query = ["dpkg-query", "--show", "--showformat=${source:Upstream-Version}", package]
    text = subprocess.run(query, check=False, capture_output=True, text=True).stdout
    return found[0] if (found := re.match(r"\d+(\.\d+)*", text)) else None


class Site:
    """A store with the machine's tools as externals, and the table's versions preferred."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.work = options, options.work
        lines = options.table.read_text().splitlines()
        self.rows = [Row(*line.split("\t")) for line in lines if not line.startswith("#")]
        self.checksums: dict[Path, str] = {}
        self.work.mkdir(parents=True, exist_ok=True)
        options.mirror.mkdir(parents=True, exist_ok=True)
        packages: dict[str, Any] = {
            name: {"require": "netlib-lapack"} for name in ("blas", "lapack")
        }
        for row in sorted(self.rows, key=lambda row: not row.whole_closure):
            packages.setdefault(row.package, {"version": []})["version"].append(f"={row.version}")
        for external in self.externals():
            name = external["spec"].partition("@")[0]
            packages.setdefault(name, {})["externals"] = [external]
        config = {
            "packages": packages,
            "mirrors": {"debian": str(options.mirror)},
            "config": {"deprecated": True},
        }
        (self.work / "config.yaml").write_text(json.dumps(config))

    def externals(self) -> list[dict[str, Any]]:
        found: list[dict[str, Any]] = [
            {"spec": "gnuconfig@2022-01-09", "prefix": "/usr/share/misc"}
        ]
        for spec, package in SYSTEM.items():
            name, _, variants = spec.partition(" ")
            if version := debian_version(package):
                found.append({"spec": f"{name}@{version} {variants}", "prefix": "/usr"})
        # Debian keeps these in dist-packages, where Spack's packages do not look.
        version = output_of("/usr/bin/python3", "-c", "import sys; print(sys.version.split()[0])")
        modules = self.work / f"python-tools/lib/python{version.rpartition('.')[0]}/site-packages"
        modules.mkdir(parents=True, exist_ok=True)
        for pattern in (*PYTHON_TOOLS, "pkg_resources", "_distutils_hack"):
            for path in Path("/usr/lib/python3/dist-packages").glob(f"{pattern}*"):
                if not (modules / path.name).is_symlink():
                    (modules / path.name).symlink_to(path)
        for tool in PYTHON_TOOLS:
            spec = f"py-{tool}@{debian_version(f'python3-{tool}')}"
            found.append({"spec": spec, "prefix": str(self.work / "python-tools")})
        return found + ([self.quick_compiler()] if self.options.quick else [])

    def quick_compiler(self) -> dict[str, Any]:
        """A spec's flags come before those of the build, so `cflags=-O0` would lose to its -O2."""
        paths = {}
        (self.work / "quick").mkdir(exist_ok=True)
        for language, name in COMPILERS.items():
            script = self.work / "quick" / name
            if not script.exists():
                script.write_text(f'#!/bin/sh\nexec /usr/bin/{name} "$@" -O0 -g0\n')
                script.chmod(0o755)
            paths[language] = str(script)
        version = output_of("/usr/bin/gcc", "-dumpfullversion").strip()
        spec = f"gcc@{version} languages:=c,c++,fortran"
        return {"spec": spec, "prefix": "/usr", "extra_attributes": {"compilers": paths}}

    def __call__(self, *words: str | Path, home: str = "home") -> str:
        env = {"PATH": "/usr/bin:/bin:/usr/local/cuda/bin", "HOME": str(self.work)}
        env |= {"HPCPKG_HOME": str(self.work / home), "HPCPKG_OFFLINE": "1"}
        repos = ["--repo", "builtin", "--repo", self.options.checkout] if home == "home" else []
        config = ["--config", self.work / "config.yaml"]
        return output_of(self.options.hpcpkg, *repos, *config, *words, env=env)

    def has(self, checksum: str) -> bool:
        for path in set(self.options.mirror.iterdir()) - set(self.checksums):
            self.checksums[path] = hashlib.sha256(path.read_bytes()).hexdigest()
        return checksum in self.checksums.values()

    def find_source(self, node: dict[str, Any]) -> None:
        checksum = node.get("source", "").removeprefix("sha256:")
        if not checksum or self.has(checksum):
            return
        rows = [row for row in self.rows if row.sha256 == checksum]
        if not rows:
            raise Failure(f"{node['name']}@{node['version']} is not in the table")
        for row in rows if self.options.download else []:
            wanted = [self.options.mirror, row.suite, row.debian]
            subprocess.run([ROOT / "scripts/debian-sources", *wanted], check=False)
            if self.has(checksum):
                return
        raise NoSource(f"{node['name']}@{node['version']} is not in the mirror")

    def install(self, spec: str) -> str:
        """Returns the install's hash, as a spec."""
        nodes = json.loads(self("spec", "--json", *spec.split()))["nodes"]
        if nodes[0]["external"]:
            raise Failure("an external stands in for it")
        for node in nodes:
            self.find_source(node)
        self("install", "-j", self.options.jobs, *spec.split())
        self("verify", f"/{nodes[0]['hash']}")
        return f"/{nodes[0]['hash']}"

    def draw(self) -> list[str]:
        """Returns every package that has a whole closure, in the order that the seed gives."""
        versions = {row.package: row.version for row in self.rows if row.whole_closure}
        names = random.Random(SEED).sample(sorted(versions), len(versions))
        return [f"{name}@={versions[name]}" for name in names]


def two_ranks(program: str, *libraries: str) -> Callable[[Site, str], None]:
    def check(site: Site, install: str) -> None:
        prefix = site("location", "-i", install).strip()
        source = site.work / "two-ranks.c"
        source.write_text(program)
        paths = [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib"]
        output_of("/usr/bin/mpicc", source, "-o", source.with_suffix(""), *paths, *libraries, "-lm")
        launch = "/usr/bin/mpiexec --allow-run-as-root --oversubscribe --mca btl self,vader -n 2"
        said = site("run", install, "--", *launch.split(), source.with_suffix(""))
        if sorted(re.findall(r"(?m)^rank .*", said)) != ["rank 0: 25", "rank 1: 25"]:
            raise Failure(f"two ranks printed {said!r}")

    return check


def imports_six(site: Site, install: str) -> None:
    """Imports it after `load`: here, and in a store that has only a cache and no repository."""
    cache = site.work / "cache"
    shutil.rmtree(site.work / "other", ignore_errors=True)
    site("buildcache", "push", "--unsigned", cache, install)
    site("mirror", "add", "--unsigned", "site", cache, home="other")
    site("install", "--cache-only", install, home="other")
    for home in ("home", "other"):
        script = site("load", "--sh", install, home=home)
        said = output_of("sh", "-c", f"{script}\npython3 -B -c 'import six; print(six.__file__)'")
        if not said.startswith(site("location", "-i", install, home=home).strip()):
            raise Failure(f"six was imported from {said}")


OTHERS = {
    "jsoncpp@=1.9.6 build_system=meson": None,
    "py-six@=1.17.0": imports_six,
    # Later versions take a patch that Debian does not have.
    "fftw@=2.1.5 +mpi precision=double": two_ranks(FFTW_PROGRAM, "-ldfftw_mpi", "-ldfftw"),
    "hypre@=2.32.0 +mpi": two_ranks(HYPRE_PROGRAM, "-lHYPRE"),
    "tasmanian@=8.1 +cuda cuda_arch=90": None,
}


def parse_options() -> argparse.Namespace:
    def absolute(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("checkout", type=absolute, help="a checkout of spack-packages")
    add("table", type=absolute, help="the versions that Debian has the sources of")
    add("mirror", type=absolute, help="the directory of Debian's tarballs")
    add("work", type=absolute, help="the directory for the store")
    add("specs", nargs="*", help="names from the sample, or other specs (default: all)")
    add("--download", action="store_true", help="get the missing tarballs with apt")
    add("--quick", action="store_true", help="compile without optimisation")
    add("--hpcpkg", type=absolute, default=ROOT / "bin/hpcpkg", help="the program to use")
    add("-j", "--jobs", default=str(os.cpu_count()))
    return parser.parse_intermixed_args()


def attempt(site: Site, spec: str) -> str:
    """Prints the verdict, and returns it."""
    try:
        install = site.install(spec)
        if check := OTHERS.get(spec):
            check(site, install)
        verdict, cause = "ok", ""
    except Failure as failure:
        verdict, cause = "NO SOURCE" if isinstance(failure, NoSource) else "FAILED", f": {failure}"
    print(f"{verdict:10} {spec}{cause}", flush=True)
    return verdict


def build_sample(site: Site) -> bool:
    verdicts: list[str] = []
    for spec in site.draw():
        if len(verdicts) - verdicts.count("NO SOURCE") < SAMPLE_SIZE:
            verdicts.append(attempt(site, spec))
    passed, replaced = verdicts.count("ok"), verdicts.count("NO SOURCE")
    print(f"{passed} of {len(verdicts) - replaced} installed; the target is {FEWEST_TO_PASS}")
    print(f"{replaced} more were drawn, and lacked a tarball")
    return passed >= FEWEST_TO_PASS


def main() -> int:
    options = parse_options()
    site = Site(options)
    by_name = {spec.partition("@")[0]: spec for spec in [*site.draw(), *OTHERS]}
    results = [] if options.specs else [build_sample(site)]
    results += [attempt(site, by_name.get(each, each)) == "ok" for each in options.specs or OTHERS]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
