"""The tarballs of `make portable`, as a cluster's users get them. scripts/test-portable runs this.

HPCPKG_TEST_DEBIAN11 names a Debian 11 root that has only GCC and make.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import ROOT, Hpcpkg, output_of, sha256, tarball, write
from old_kernel import take_away
from packages import library_files
from planning import describe_machine
from webserver import WebServer, self_signed

DEBIAN11 = os.environ.get("HPCPKG_TEST_DEBIAN11")
ARCHS = ["x86_64", "aarch64"]
USER = 61234
CALLS_SINCE_LINUX_4_18 = range(335, 512)
GLIBC_PART = re.compile(r"(lib(c|dl|m|pthread|resolv|rt|util)|ld-linux[\w-]*)\.so\.\d")

pytestmark = [
    pytest.mark.standalone,
    pytest.mark.skipif(not DEBIAN11, reason="scripts/test-portable runs these"),
]


def tarball_for(arch):
    version = (ROOT / "src/base/release.h").read_text().split('"')[1]
    return ROOT / f"build/hpcpkg-{version}-linux-{arch}.tar.gz"


@pytest.fixture(scope="session")
def unpacked(tmp_path_factory):
    """The top directory of each architecture's tarball."""
    tops = {}
    for arch in ARCHS:
        directory = tmp_path_factory.mktemp(arch)
        output_of("tar", "-xpf", tarball_for(arch), "-C", directory)
        (tops[arch],) = directory.iterdir()
    return tops


def toolchain(arch):
    return ROOT / f"build/portable/{arch}/toolchain"


def emulator(arch):
    """Runs a program with glibc 2.28 itself."""
    sysroot = toolchain(arch) / f"{arch}-conda-linux-gnu/sysroot"
    # The loader would otherwise take this machine's libraries, from its ld.so.cache.
    return [f"qemu-{arch}-static", "-L", sysroot, "-E", "LD_LIBRARY_PATH=/lib64"]


def emulated(directory, unpacked, arch):
    hpcpkg = Hpcpkg(directory)
    program = [*emulator(arch), unpacked[arch] / "bin/hpcpkg"]
    hpcpkg.command = lambda *words: [str(it) for it in (*program, *hpcpkg.options, *words)]
    return hpcpkg


@pytest.mark.parametrize("arch", ARCHS)
def test_it_needs_nothing_but_an_old_glibc(unpacked, arch):
    top = unpacked[arch]
    files = [path for path in top.rglob("*") if path.is_file()]
    binaries = [path for path in files if path.read_bytes().startswith(b"\x7fELF")]
    assert {"hpcpkg", "compiler-wrapper", "long-shebang.so"} < {path.name for path in binaries}
    for path in binaries:
        facts = output_of("readelf", "--wide", "--dynamic", "--segments", "--version-info", path)
        assert all(int(minor) <= 28 for minor in re.findall(r"Name: GLIBC_2\.(\d+)", facts)), path
        assert "GLIBC_ABI" not in facts, path
        for name in re.findall(r"\(NEEDED\).*\[(.*)\]", facts):
            assert GLIBC_PART.fullmatch(name) or "-hpcpkg.so" in name, path
            assert GLIBC_PART.fullmatch(name) or (path.parent / name).exists(), path
        assert set(re.findall(r"\(R\w*PATH\).*\[(.*)\]", facts)) <= {"$ORIGIN"}, path
        # Grace runs with pages of 64 KiB.
        alignments = re.findall(r"^  LOAD .* (0x\w+)$", facts, re.MULTILINE)
        assert arch != "aarch64" or all(int(it, 16) >= 65536 for it in alignments), path
    assert not [path for path in files if bytes(ROOT) in path.read_bytes()]
    assert tarball_for(arch).stat().st_size <= 25e6


@pytest.mark.parametrize("arch", ARCHS)
def test_each_library_has_its_licence(unpacked, arch):
    licences = unpacked[arch] / "share/doc/hpcpkg/licenses"
    names = re.findall(
        r"^(\S+) +(?:conda|Debian)", (licences / "PACKAGES").read_text(), re.MULTILINE
    )
    assert {"libcurl", "libarchive", "openssl", "zstd", "libcadical-dev"} < set(names)
    for name in names:
        assert any(path.is_file() for path in (licences / name).rglob("*")), name


@pytest.mark.parametrize("arch", ARCHS)
def test_every_library_works_with_glibc_2_28(tmp_path, unpacked, arch):
    builder, user = (emulated(tmp_path / name, unpacked, arch) for name in ("builder", "user"))
    certificate, key = self_signed(tmp_path)
    with WebServer((certificate, key)) as server:
        source = tarball(tmp_path / "data-1.tar.gz", {"words": "hello"})
        server.files["/data-1.tar.gz"] = source.read_bytes()
        for hpcpkg in (builder, user):
            hpcpkg.config(f"config: {{detect: false, sandbox: false, ssl_certs: {certificate}}}")
            hpcpkg.recipe(
                "data",
                f"""
                url: {server.url}/data-1.tar.gz
                versions: {{"1": {sha256(source)}}}
                steps: {{install: [run: [cp, words, "${{prefix}}"]]}}
                """,
            )
        assert builder.json("arch")["glibc"] == "2.28"
        builder("install", "data")
        builder("key", "create", "site")
        builder("buildcache", "push", tmp_path / "cache", "data")
        server.add_directory(tmp_path / "cache", "/cache")
        user("key", "trust", write(tmp_path / "site.pub", builder("key", "export", "site").stdout))
        user("mirror", "add", "site", f"{server.url}/cache")
        user("install", "--cache-only", "data")
    assert (user.prefix("data") / "words").read_text() == "hello"


@pytest.mark.parametrize("target", ["neoverse_v2", "zen3"])
def test_every_build_gives_the_same_hashes(tmp_path, unpacked, target):
    programs = [Hpcpkg(tmp_path / "native")]
    programs += [emulated(tmp_path / arch, unpacked, arch) for arch in ARCHS]
    requests = [
        "refcoll",
        "ucc +cuda +nccl cuda_arch=90a",
        "openmpi",
        "aluminum +cuda cuda_arch=80",
    ]
    answers = []
    for hpcpkg in programs:
        describe_machine(hpcpkg, {"cuda@12.9.1 +nvml": "/site/cuda"})
        hpcpkg.config(f"host: {{os: rhel9, glibc: '2.34', target: {target}, cuda_arch: 90}}")
        answers.append([hpcpkg.json("spec", *request.split())["nodes"] for request in requests])
    assert answers[0] == answers[1] == answers[2]
    assert len({node["hash"] for nodes in answers[0] for node in nodes}) > 20


def test_refcoll_passes_its_host_tests_on_arm(tmp_path):
    compiler = toolchain("aarch64") / "bin/aarch64-conda-linux-gnu-gcc"
    programs = [tmp_path / "bin/refcoll-test", tmp_path / "tests/failures"]
    settings = [f"BUILD={tmp_path}", f"CC={compiler}", "WERROR=1", "CFLAGS=-O2"]
    # Before glibc 2.34, the test of failures finds shm_open in a library of its own.
    settings.append("LDFLAGS=-Wl,--no-as-needed -lrt")
    output_of(
        "make", "-C", ROOT / "kernels", *settings, *programs, env={"PATH": os.environ["PATH"]}
    )
    output_of(*emulator("aarch64"), programs[0], "--host", timeout=900)
    output_of(*emulator("aarch64"), programs[1], timeout=900)


class Debian11:
    """A user who is not root, with a home and an /etc of the test's own."""

    def __init__(self, directory, top):
        self.home, self.etc = directory / "home", directory / "etc"
        shutil.copytree(Path(DEBIAN11, "etc"), self.etc, symlinks=True)
        (self.home / "my tools").mkdir(parents=True)
        (self.home / "bin").mkdir()
        (self.home / "bin/hpcpkg").symlink_to("../my tools/bin/hpcpkg")
        output_of("chown", "-hR", f"{USER}:{USER}", self.home)
        self.lacking = []
        self.mounts = [
            ["--bind", self.etc, "etc"],
            ["--bind", self.home, "home"],
            ["--bind", "-o", "ro", top, "home/my tools"],
            ["-t", "proc", "proc", "proc"],
            ["-t", "tmpfs", "tmpfs", "tmp"],
            ["-t", "tmpfs", "tmpfs", "dev/shm"],
        ]

    def run(self, line, status=0):
        mounts = [shlex.join(["mount", *map(str, words)]) for words in self.mounts]
        script = " && ".join([*mounts, f'exec chroot --userspec={USER}:{USER} . "$@"'])
        env = ["env", "-i", "-C", "/home", "HOME=/home", "PATH=/home/bin:/usr/bin:/bin"]
        done = subprocess.run(
            [
                "unshare",
                "-m",
                "sh",
                "-c",
                script,
                "sh",
                *env,
                "HPCPKG_OFFLINE=1",
                "sh",
                "-ec",
                line,
            ],
            cwd=DEBIAN11,
            preexec_fn=lambda: take_away(self.lacking),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            timeout=900,
            check=False,
        )
        assert done.returncode == status, f"{line}\n{done.stdout}"
        return done.stdout


@pytest.fixture
def debian11(tmp_path, unpacked):
    return Debian11(tmp_path, unpacked["x86_64"])


@pytest.fixture
def https(tmp_path, debian11):
    """A server that has the source of `app`, whose recipe the user has."""
    certificate, key = self_signed(tmp_path)
    with WebServer((certificate, key)) as server:
        source = tarball(tmp_path / "app-1.tar.gz", library_files("app"))
        server.files["/app-1.tar.gz"] = source.read_bytes()
        server.certificate = certificate
        write(
            debian11.home / "repo/app/recipe.yaml",
            f"use: [makefile]\nurl: {server.url}/app-1.tar.gz\nversions: {{'1': {sha256(source)}}}",
        )
        debian11.run("hpcpkg repo add repo")
        yield server


@pytest.mark.parametrize("lacking", [[], CALLS_SINCE_LINUX_4_18], ids=["this-kernel", "linux-4.18"])
def test_a_user_of_debian_11_builds_signs_and_installs_from_a_cache(debian11, https, lacking):
    """The kernel gives no user namespace to a process in a chroot, as if they were turned off."""
    debian11.lacking = lacking
    run = debian11.run
    assert run("id -u; hpcpkg arch --operating-system") == f"{USER}\ndebian11\n"
    libraries = run("/sbin/ldconfig -p")
    assert not [name for name in ("libcurl", "libarchive", "libyaml") if name in libraries]
    write(debian11.etc / "ssl/certs/ca-certificates.crt", https.certificate.read_text())
    assert "Builds are not fully isolated" in run("hpcpkg install refcoll app")
    run("hpcpkg key create site; hpcpkg key export site >site.pub")
    run("hpcpkg buildcache push ./cache refcoll app")
    https.add_directory(debian11.home / "cache", "/cache")
    other = "export HPCPKG_HOME=/home/other;"
    run(f"{other} hpcpkg repo add repo; hpcpkg mirror add site {https.url}/cache")
    run(f"{other} hpcpkg install --cache-only refcoll", status=1)
    run(f"{other} hpcpkg key trust site.pub; hpcpkg install --cache-only refcoll app")
    run("rm -r .local/share/hpcpkg")
    run(f"{other} hpcpkg verify refcoll app; hpcpkg run refcoll -- refcoll-test --host --ranks 2")
    assert run(f"{other} hpcpkg run app -- app") == "1"


@pytest.mark.parametrize(
    "place", ["pki/tls/certs/ca-bundle.crt", "ssl/ca-bundle.pem", "ssl/certs/HASH.0"]
)
def test_certificates_are_found_where_each_distribution_keeps_them(debian11, https, place):
    said = debian11.run("hpcpkg fetch app", status=1)
    assert "SSL_CERT_FILE" in said and "nonexistent" not in said
    name = output_of("openssl", "x509", "-noout", "-hash", "-in", https.certificate).strip()
    write(debian11.etc / place.replace("HASH", name), https.certificate.read_text())
    debian11.run("hpcpkg fetch app")


def test_its_libraries_reach_nothing_else(debian11, https):
    write(debian11.home / "site.pem", https.certificate.read_text())
    # A site's module may put other copies on the search path.
    for name in ("libcurl.so.4", "libz.so.1", "libssl.so.3", "libssl-hpcpkg.so.3"):
        write(debian11.home / "module" / name, "not a library")
    debian11.run("SSL_CERT_FILE=site.pem LD_LIBRARY_PATH=/home/module hpcpkg fetch app")
    debian11.run("hpcpkg install app; hpcpkg module tcl refresh -y --root modules")
    shown = debian11.run(
        "hpcpkg build-env app; hpcpkg run app -- env; hpcpkg load --sh app;"
        "find modules -type f -exec cat {} +;"
        'readelf -d "$(hpcpkg location -i app)/bin/app"; hpcpkg run app -- cat /proc/self/maps'
    )
    assert "RPATH" in shown and "#%Module" in shown
    assert "lib/hpcpkg" not in shown and "-hpcpkg.so" not in shown


def test_the_gpu_driver_is_the_systems(debian11):
    """No test machine has a GPU, so this driver only says that there is one of capability 9.0."""
    write(
        debian11.home / "driver.c",
        """
        int cuInit(unsigned flags) { return 0; }
        int cuDeviceGetCount(int *count) { *count = 1; return 0; }
        int cuDeviceGet(int *device, int index) { *device = index; return 0; }
        int cuDeviceGetAttribute(int *value, int which, int device) {
            *value = which == 75 ? 9 : 0;
            return 0;
        }
        """,
    )
    debian11.run("cc -shared -fPIC -o libcuda.so.1 driver.c")
    assert json.loads(debian11.run("LD_LIBRARY_PATH=/home hpcpkg arch --json"))["cuda_arch"] == [
        "90"
    ]
