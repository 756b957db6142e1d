#!/usr/bin/env python3
"""Builds build/hpcpkg-VERSION-linux-ARCH.tar.gz, which runs wherever there is glibc 2.28.

It runs on x86-64 Debian 12 with micromamba, and changes nothing outside build/portable but
micromamba's package cache. Three kinds of input are downloaded once for each architecture:

  toolchain  conda-forge's GCC, with the headers and libraries of glibc 2.28
  linked     Debian's static archives of the libraries that every command needs
  loaded     conda-forge's shared libraries, for those that hpcpkg loads on first use

Remove build/portable to get newer ones.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
GLIBC = "2.28"
# For each architecture: its name in conda and in Debian, and the oldest GCC that conda-forge has
# for it among those that hpcpkg supports.
ARCHITECTURES = {
    "x86_64": ("linux-64", "amd64", "8.5"),
    "aarch64": ("linux-aarch64", "arm64", "14.3"),
}
# Debian's CaDiCaL needs the C++ runtime of GCC 12 or later, and Debian's own needs a newer glibc.
LIBSTDCXX = "14.3"
# Each Debian package, with the archive and the header that are taken from it.
LINKED = {
    "libcadical-dev": ("libcadical.a", "ccadical.h"),
    "libpcre2-dev": ("libpcre2-8.a", "pcre2.h"),
    "libsqlite3-dev": ("libsqlite3.a", "sqlite3.h"),
    "libssl-dev": ("libcrypto.a", None),
    "libyaml-dev": ("libyaml.a", "yaml.h"),
}
LOADED_PACKAGES = ["libarchive", "libcurl", "openssl=3", "zlib", "zstd"]
LOADED = ["libarchive.so.13", "libcrypto.so.3", "libcurl.so.4", "libz.so.1", "libzstd.so.1"]
PART_OF_GLIBC = re.compile(r"(lib(c|dl|m|pthread|resolv|rt|util)|ld-linux[\w-]*)\.so\.\d")
# conda writes a library's prefix into it, as the place of certificates, settings and plugins.
# Only root could create this one, so nobody can plant a file where a user's hpcpkg would read it.
NOWHERE = "/nonexistent"

Json = dict[str, Any]


def run(*command: str | Path, cwd: Path = ROOT) -> str:
    env = os.environ | {"CONDA_OVERRIDE_GLIBC": GLIBC, "LC_ALL": "C"}
    done = subprocess.run(command, cwd=cwd, env=env, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode:
        sys.exit(f"{done.stdout}error: this failed: {' '.join(map(str, command))}")
    return done.stdout


def once(directory: Path, fill: Callable[[Path], None]) -> Path:
    """Fills a directory unless an earlier run has finished doing so."""
    stamp = directory / ".complete"
    if not stamp.exists():
        print(f"==> Downloading {directory.relative_to(ROOT)}", flush=True)
        shutil.rmtree(directory, ignore_errors=True)
        fill(directory)
        stamp.touch()
    return directory


def conda_create(prefix: Path, *words: str) -> None:
    options = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]
    run("micromamba", "create", *options, "--prefix", prefix, *words)


def conda_packages(prefix: Path) -> Iterator[Json]:
    return (json.loads(path.read_text()) for path in sorted(prefix.glob("conda-meta/*.json")))


def conda_owner(prefix: Path, file: Path) -> Json:
    name = str(file.resolve().relative_to(prefix.resolve()))
    return next(package for package in conda_packages(prefix) if name in package["files"])


def debian_download(directory: Path, architecture: str) -> None:
    """Uses the archive that apt is set up for, and changes none of apt's own state."""
    fields = "$(REPO_URI) $(RELEASE) $(COMPONENT)"
    targets = run("apt-get", "indextargets", "--no-release-info", "--format", fields)
    sources = set(re.findall(r"^\S+ bookworm(?:-security)? main$", targets, re.MULTILINE))
    if not sources:
        sys.exit("error: apt is not set up for Debian 12, whose static libraries are needed")
    state = directory / "apt"
    (state / "lists/partial").mkdir(parents=True)
    (state / "sources.list").write_text("".join(f"deb {line}\n" for line in sorted(sources)))
    settings = {
        "APT::Architecture": architecture,
        "APT::Architectures": architecture,
        "APT::Sandbox::User": run("id", "-un").strip(),
        "Dir::Cache": state,
        "Dir::Etc::SourceList": state / "sources.list",
        "Dir::Etc::SourceParts": "-",
        "Dir::State::Lists": state / "lists",
        "Dir::State::status": os.devnull,
    }
    apt = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in settings.items())]
    run(*apt, "update")
    run(*apt, "download", *LINKED, cwd=directory)
    shutil.rmtree(state)


def private_name(soname: str) -> str:
    """The name that src/base/dynlib.c asks for."""
    return soname.replace(".so", "-hpcpkg.so", 1)


class Build:
    def __init__(self, arch: str) -> None:
        self.arch = arch
        self.platform, self.debian_arch, self.gcc_version = ARCHITECTURES[arch]
        self.triplet = f"{arch}-conda-linux-gnu"
        self.work = ROOT / "build/portable" / arch
        version = (ROOT / "src/base/release.h").read_text().split('"')[1]
        self.top = self.work / f"hpcpkg-{version}-linux-{arch}"
        self.toolchain = once(self.work / "toolchain", self.get_toolchain)
        self.linked = once(self.work / "linked", self.get_linked)
        self.loaded = once(self.work / "loaded", self.get_loaded)
        self.sysroot = self.toolchain / self.triplet / "sysroot"
        self.libstdcxx = next(self.toolchain.glob(f"lib/gcc/*/{LIBSTDCXX}.*/libstdc++.a"))

    def get_toolchain(self, prefix: Path) -> None:
        versions = {"gcc_impl": self.gcc_version, "sysroot": GLIBC, "libstdcxx-devel": LIBSTDCXX}
        packages = (f"{name}_{self.platform}={version}" for name, version in versions.items())
        # patchelf 0.18 writes libraries that some loaders refuse.
        conda_create(prefix, *packages, "patchelf=0.17")

    def get_loaded(self, prefix: Path) -> None:
        options = ["--platform", self.platform, "--relocate-prefix", NOWHERE]
        conda_create(prefix, *options, *LOADED_PACKAGES)

    def get_linked(self, prefix: Path) -> None:
        debian_download(prefix, self.debian_arch)
        for subdirectory in ("include", "lib"):
            (prefix / subdirectory).mkdir()
        for package, (archive, header) in LINKED.items():
            run("dpkg-deb", "-x", next(prefix.glob(f"{package}_*.deb")), prefix / package)
            shutil.copy(next((prefix / package).rglob(archive)), prefix / "lib")
            if header:
                shutil.copy(prefix / package / "usr/include" / header, prefix / "include")

    def tool(self, name: str) -> Path:
        return self.toolchain / f"bin/{self.triplet}-{name}"

    def install(self) -> None:
        shutil.rmtree(self.top, ignore_errors=True)
        shutil.copy2(self.libstdcxx, self.linked / "lib")
        work = self.work.relative_to(ROOT)
        cflags = os.environ.get("CFLAGS", "-O2")
        # make does not notice a change of flags, so each set of them has its own directory.
        built = work / f"built{re.sub(r'[^A-Za-z0-9]+', '-', cflags)}"
        launcher = "ccache " if shutil.which("ccache") else ""
        variables = {
            "CC": f"{launcher}{self.tool('gcc').relative_to(ROOT)}",
            "AR": self.tool("ar").relative_to(ROOT),
            "CFLAGS": cflags,
            "CPPFLAGS": f"-DHPCPKG_PORTABLE -isystem {work}/linked/include"
            f" -isystem {work}/loaded/include",
            "LDFLAGS": f"-L{work}/linked/lib -Wl,-z,relro -s",
            "LIBCRYPTO": "-lcrypto",
            "CXX_RUNTIME": "-lstdc++",
            "DEPS": "",
            "OBJ": built / "objects",
            "OUT": f"{built}/",
            "DESTDIR": "",
            "PREFIX": self.top.relative_to(ROOT),
            "EMULATOR": f"qemu-{self.arch}-static -L {self.sysroot.relative_to(ROOT)}"
            if self.arch != os.uname().machine
            else "",
        }
        # The libraries are known to be there, and the loaded ones are not on the linker's path.
        skip_check = "--assume-old=deps-build"
        words = [skip_check] + [f"{name}={value}" for name, value in variables.items()]
        # The descriptors stay open for the job server of a parent make.
        if subprocess.call(["make", "-s", "install", *words], cwd=ROOT, close_fds=False):
            sys.exit(f"error: cannot build hpcpkg for {self.arch}")
        for program in (self.top / "bin/hpcpkg", *self.top.glob("libexec/hpcpkg/*.so")):
            # conda's GCC adds its own prefix as a search path. Removing that leaves the text.
            run(self.toolchain / "bin/patchelf", "--set-rpath", "", program)
            run(self.toolchain / "bin/patchelf", "--remove-rpath", program)

    def link_libarchive(self, output: Path) -> None:
        """Only the formats that hpcpkg reads. The rest needs LZO, which is under the GPL."""
        header = (ROOT / "src/fetch/libarchive.h").read_text()
        names = [f"archive_{name}" for name in re.findall(r"\bX\((\w+)\)", header)]
        exports = self.work / "libarchive.map"
        exports.write_text(f"{{ global: {'; '.join(names)}; local: *; }};\n")
        options = ["--gc-sections", "--no-undefined", "--as-needed", f"--version-script={exports}"]
        options += [f"--undefined={name}" for name in names]
        words = ["-shared", f"-L{self.loaded}/lib", *(f"-Wl,{option}" for option in options)]
        libraries = ["-l:libarchive.a", "-lcrypto", "-lzstd", "-lbz2", "-lz", "-l:liblzma.so.5"]
        run(self.tool("gcc"), "-o", output, *words, *libraries)

    def needed(self, file: Path) -> list[str]:
        names = run(self.toolchain / "bin/patchelf", "--print-needed", file).split()
        return [name for name in names if not PART_OF_GLIBC.fullmatch(name)]

    def bundle(self) -> list[str]:
        """Copies the loaded libraries with all that they need, and returns their sonames.

        Each gets a name of its own. The loader takes any library of the right name that is in the
        process already, so ours would otherwise mix with those of a GPU driver or an NSS module.
        """
        directory = self.top / "lib/hpcpkg"
        directory.mkdir(parents=True)
        patchelf = self.toolchain / "bin/patchelf"
        sonames = list(LOADED)
        for soname in sonames:
            copy = directory / private_name(soname)
            if soname.startswith("libarchive."):
                self.link_libarchive(copy)
            else:
                shutil.copyfile(self.loaded / "lib" / soname, copy)
            run(self.tool("strip"), "--strip-unneeded", copy)
            needed = self.needed(copy)
            sonames += [name for name in needed if name not in sonames]
            for name in needed:
                run(patchelf, "--replace-needed", name, private_name(name), copy)
            run(patchelf, "--set-soname", copy.name, copy)
            # Unlike RUNPATH, RPATH comes before the LD_LIBRARY_PATH that a site's modules set.
            run(patchelf, "--force-rpath", "--set-rpath", "$ORIGIN", copy)
        return sonames

    def add_licences(self, sonames: list[str]) -> None:
        directory = self.top / "share/doc/hpcpkg/licenses"
        lines = {}
        static = [self.libstdcxx, self.sysroot / "usr/lib64/libc.a"]
        packages = [conda_owner(self.loaded, self.loaded / "lib" / name) for name in sonames]
        for package in packages + [conda_owner(self.toolchain, file) for file in static]:
            name, unpacked = package["name"], Path(package["extracted_package_dir"])
            target = directory / name
            for texts in (unpacked / "info/licenses", unpacked / "share/licenses"):
                if texts.is_dir():
                    shutil.copytree(texts, target, dirs_exist_ok=True)
            # GCC's packages come with no text, or with only the exception to their licence.
            if "GCC-exception" in package["license"]:
                shutil.copytree(
                    self.loaded / "share/licenses/libstdc++", target, dirs_exist_ok=True
                )
                shutil.copy("/usr/share/common-licenses/GPL-3", target)
            if not target.is_dir():
                sys.exit(f"error: conda-forge's {name} comes with no licence to pass on")
            lines[name] = f"conda-forge {package['version']}-{package['build']}"
        for name in LINKED:
            (directory / name).mkdir()
            shutil.copy(self.linked / name / f"usr/share/doc/{name}/copyright", directory / name)
            deb = next(self.linked.glob(f"{name}_*.deb"))
            lines[name] = f"Debian {run('dpkg-deb', '--field', deb, 'Version').strip()}"
        # Debian's file for OpenSSL only points to this text.
        shutil.copy("/usr/share/common-licenses/Apache-2.0", directory / "libssl-dev")
        (directory / "PACKAGES").write_text(
            "This tarball holds code from these packages. Each has its licence in a directory\n"
            "here, and its source where its distribution publishes that version.\n\n"
            + "".join(f"{name:32} {origin}\n" for name, origin in sorted(lines.items()))
        )

    def pack(self) -> Path:
        tarball = ROOT / f"build/{self.top.name}.tar.gz"
        partial = self.work / tarball.name
        options = ["--sort=name", "--owner=0", "--group=0", "--numeric-owner", "--mode=go=rX"]
        run("tar", *options, "-czf", partial, "-C", self.work, self.top.name)
        return partial.replace(tarball)


def main() -> None:
    parser = argparse.ArgumentParser(description="Builds a portable tarball of hpcpkg.")
    parser.add_argument("arch", choices=ARCHITECTURES)
    arguments = parser.parse_args()
    if os.uname().machine != "x86_64":
        sys.exit("error: both tarballs are built on x86-64")
    if missing := [name for name in ("micromamba", "apt-get") if not shutil.which(name)]:
        sys.exit(f"error: building a portable tarball needs {' and '.join(missing)}")
    build = Build(arguments.arch)
    build.install()
    build.add_licences(build.bundle())
    tarball = build.pack()
    print(f"==> {tarball.relative_to(ROOT)} ({tarball.stat().st_size / 1e6:.1f} MB)")


if __name__ == "__main__":
    main()
