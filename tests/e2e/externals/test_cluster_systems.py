"""RHEL, SLES and Cray systems: their compilers, their kernels, and caches that they share."""

import json
import os
import re
import shlex
import shutil
import subprocess

import pytest
from caches import other_machine
from harness import output_of, write
from packages import dynamic_entry, library

GCC = shutil.which("gcc")

pytestmark = pytest.mark.skipif(
    subprocess.run(["unshare", "-Urm", "true"], check=False).returncode != 0,
    reason="this kernel gives no namespaces",
)


def mount(hpcpkg, source, target):
    """From now on, hpcpkg sees `source` in the place of `target`."""
    script = f'mount --bind {shlex.quote(str(source))} {target} && exec "$@"'
    plain = type(hpcpkg).command
    before = ["unshare", "-Urm", "sh", "-c", script, "sh"]
    hpcpkg.command = lambda *words: before + plain(hpcpkg, *words)


def become(hpcpkg, system):
    name, release = re.fullmatch(r"(\D+)(.*)", system).groups()
    text = f'ID="{name}"\nVERSION_ID="{release}"\n'
    mount(hpcpkg, write(hpcpkg.directory / "os-release", text), "/etc/os-release")
    return hpcpkg


def script(path, text):
    write(path, f"#!/bin/sh\n{text}\n").chmod(0o755)


def compiler(path, answers, libdir=None):
    """gcc under another name and version, which links a run-time library from `libdir`."""
    runtime = f"-Wl,--no-as-needed -L{libdir} -lvendor" if libdir else ""
    script(path, f'case $1 in {answers}; exit; esac\nexec {GCC} "$@" {runtime}')


def runtime_library(directory):
    write(directory / "v.c", "int vendor;")
    output_of(GCC, "-shared", "-fPIC", "-o", "libvendor.so", "v.c", cwd=directory)


@pytest.fixture
def site(new_hpcpkg):
    opt = new_hpcpkg.directory / "opt"
    compiler(opt / "rh/gcc-toolset-9/root/usr/bin/gcc", "-dumpfullversion) echo 9.2.1")
    cray = "cray/pe/gcc/10.3.0"
    compiler(
        opt / cray / "snos/bin/gcc", "-dumpfullversion) echo 10.3.0", f"/opt/{cray}/snos/lib64"
    )
    script(opt / cray / "bin/gcc", 'exec "$(dirname "$0")/../snos/bin/gcc" "$@"')
    runtime_library(opt / cray / "snos/lib64")
    cce = "cray/pe/cce/17.0.1"
    banner = "--version) echo 'Cray clang version 17.0.1  (5ec9405551a8c8845cf14e81dc28bff7aa39)'"
    compiler(opt / cce / "bin/craycc", banner, f"/opt/{cce}/cce/x86_64/lib")
    runtime_library(opt / cce / "cce/x86_64/lib")
    mount(new_hpcpkg, opt, "/opt")
    library(new_hpcpkg, "app")
    return new_hpcpkg


@pytest.mark.skipif(not os.path.isdir("/opt"), reason="there is no /opt to mount over")
def test_compilers_are_found_with_no_module_loaded(site):
    assert site.nodes("app")["gcc"]["external_prefix"] == "/usr"
    for name, prefix, libdir in [
        ("gcc@9.2.1", "/opt/rh/gcc-toolset-9/root/usr", None),
        ("gcc@10.3.0", "/opt/cray/pe/gcc/10.3.0", "snos/lib64"),
        ("cce@17.0.1", "/opt/cray/pe/cce/17.0.1", "cce/x86_64/lib"),
    ]:
        assert site.nodes("app", f"%{name}")[name.split("@")[0]]["external_prefix"] == prefix
        site("install", "app", f"%{name}")
        assert site("run", "app", f"%{name}", "--", "app").stdout == "1"
        if libdir:
            program = site.prefix("app", f"%{name}") / "bin/app"
            assert f"{prefix}/{libdir}" in dynamic_entry(program, "RPATH")


@pytest.fixture
def rocky8(hpcpkg):
    """A machine that has pushed `top`, which links `low`, to a cache."""
    become(hpcpkg, "rocky8.10")
    library(hpcpkg, "low")
    library(hpcpkg, "top", "low")
    hpcpkg("key", "create", "site")
    return hpcpkg


def push(builder):
    builder("install", "top")
    builder("buildcache", "push", builder.directory / "cache", "top")


def user_of(builder, system):
    user = other_machine(builder, builder.directory / system, builder.directory / "cache")
    return become(user, system)


def systems_in_plan(user):
    return {name: node["os"] for name, node in user.nodes("top").items() if not node["external"]}


def test_a_cache_serves_rebuilds_and_later_releases(rocky8):
    push(rocky8)
    user = user_of(rocky8, "rhel8.9")
    user("install", "--cache-only", "top")
    assert output_of(user.prefix("top") / "bin/top") == "2"
    # What is built on top of it is this system's own.
    library(rocky8, "app", "top")
    user("install", "app")
    assert user.nodes("app")["app"]["os"] == "rhel8" and user.nodes("app")["top"]["os"] == "rocky8"
    for system, expected in [
        ("almalinux9.4", "rocky8"),
        ("rhel10.0", "rocky8"),
        ("centos7", "centos7"),
        ("sles15.6", "sles15"),
    ]:
        user = user_of(rocky8, system)
        assert systems_in_plan(user) == {"top": expected, "low": expected}, system


def test_the_glibc_decides_between_other_systems(rocky8):
    push(rocky8)
    user = user_of(rocky8, "sles15.6")
    for host, expected in [
        ("{glibc: '2.99'}", "rocky8"),
        ("{os: rhel9, glibc: '2.17'}", "rhel9"),
    ]:
        user.config(f"host: {host}")
        assert systems_in_plan(user)["top"] == expected


def test_os_compatible_goes_one_way_and_is_transitive(rocky8):
    push(rocky8)
    user = user_of(rocky8, "sles15.6")
    user.config("concretizer: {os_compatible: {rocky8: [sles15], sles15: [toss4]}}")
    assert systems_in_plan(user)["top"] == "sles15"
    user.config("concretizer: {os_compatible: {toss4: [rocky8]}}")
    assert "warning" not in user("install", "--cache-only", "top").stderr
    assert output_of(user.prefix("top") / "bin/top") == "2"
    path = user.config("concretizer: {os_compatible: [rocky8]}")
    assert f"{path}:1" in user("spec", "top", status=2).stderr


def test_a_native_build_is_preferred(rocky8):
    push(rocky8)
    for system in ("rhel8.9", "rocky8.10", "almalinux8.9"):
        become(rocky8, system)("install", "--fresh", "top")
    for system in ("rhel8", "rocky8", "almalinux8"):
        assert systems_in_plan(become(rocky8, system)) == {"top": system, "low": system}


@pytest.fixture
def lost_library(rocky8):
    """`low` links a library that only the machine that built it has."""
    system = rocky8.directory / "system"
    runtime_library(system)
    flags = f"-Wl,--no-as-needed -L{system} -Wl,-rpath,{system} -lvendor"
    extra = json.dumps(f"EXTRA={flags}")
    library(rocky8, "low", text=f"when: {{os=rocky8: {{makefile: {{args: [{extra}]}}}}}}")
    push(rocky8)
    return system / "libvendor.so"


def test_a_build_that_fails_the_linkage_check_is_replaced(rocky8, lost_library):
    lost_library.unlink()
    user = user_of(rocky8, "rhel9.4")
    assert "libvendor.so" in user("install", "--cache-only", "top", status=1).stderr
    write(user.directory / "env/hpcpkg.yaml", "specs: [top]")
    assert "concretize --force --fresh" in user("-e", "env", "install", status=1).stderr
    assert "libvendor.so" in user("install", "top").stderr
    assert {node["os"] for node in user.json("find")} == {"rhel9"}
    assert output_of(user.prefix("top") / "bin/top") == "2"


def test_a_shared_store_offers_only_what_this_system_can_load(rocky8, lost_library):
    become(rocky8, "rhel9.4")
    assert systems_in_plan(rocky8) == {"top": "rocky8", "low": "rocky8"}
    lost_library.unlink()
    assert systems_in_plan(rocky8) == {"top": "rhel9", "low": "rhel9"}
