"""`ccache: true` reuses objects under a new hash, and never one that names the old."""

import os
import shutil
from pathlib import Path

import pytest
from harness import output_of
from packages import needs_hipcc, needs_nvcc

pytestmark = pytest.mark.skipif(not shutil.which("ccache"), reason="ccache is not installed")
NEW_HASH = "ldflags=-Wl,-O1"


@pytest.fixture(autouse=True)
def _with_ccache(hpcpkg):
    hpcpkg.config("config: {ccache: true}")


def install(hpcpkg, *spec):
    """Returns the new prefix, and the hits and misses of its build."""
    ccache = ["ccache", "-d", hpcpkg.home / "cache/ccache"]
    output_of(*ccache, "--zero-stats")
    hpcpkg("install", *spec)
    stats = dict(line.split("\t") for line in output_of(*ccache, "--print-stats").splitlines())
    prefix = hpcpkg.prefix("/" + hpcpkg.json("spec", *spec)["roots"][0])
    return prefix, int(stats["preprocessed_cache_hit"]), int(stats["cache_miss"])


def assert_forgotten(old, new):
    """A stage is named after the first seven characters of the hash."""
    for path in (new / "bin").iterdir():
        assert old.name.rsplit("-", 1)[1][:7].encode() not in path.read_bytes(), path


def makefile(compile_command, objects, link="$(CC)"):
    return (
        f"app: {objects}\n\t{link} -o $@ $^\n{compile_command}\n"
        "install:\n\tinstall -D -t $(PREFIX)/bin app $(wildcard *.o)\n"
    )


C_FILES = {
    "Makefile": makefile(
        "%.o: %.c config.h\n"
        "\t$(CC) -g -MD -I$(CURDIR) -I$(PREFIX)/include -DPREFIX='\"$(PREFIX)\"'"
        " -c $(CURDIR)/$< -o $@\n"
        "config.h:\n\techo '#define DATA \"$(PREFIX)/share\"' > $@",
        "main.o defined.o generated.o dependent.o",
    ),
    "main.c": """
        #include <stdio.h>
        #include <config.h>
        extern const char *defined, *generated, *header(void);
        int main(void) { printf("%s %s %s %s\\n", defined, generated, header(), __FILE__); }
    """,
    "defined.c": "const char *defined = PREFIX;\n",
    "generated.c": "#include <config.h>\nconst char *generated = DATA;\n",
    "dependent.c": "#include <dep.h>\nconst char *header(void) { return where(); }\n",
}


@pytest.mark.parametrize("compiler", ["gcc", "llvm"])
def test_only_what_names_a_prefix_is_compiled_again(hpcpkg, compiler):
    if not shutil.which({"gcc": "gcc", "llvm": "clang"}[compiler]):
        pytest.skip(f"{compiler} is not installed")
    hpcpkg.package(
        "dep",
        """
        variants: {other: Changes the hash alone}
        steps: {install: [{mkdir: "${prefix}/include"}, {copy: [dep.h, "${prefix}/include"]}]}
        """,
        {"dep.h": "static const char *where(void) { return __builtin_FILE(); }\n"},
    )
    hpcpkg.package("app", "use: [makefile]\ndepends: [dep]", C_FILES)
    first, *counts = install(hpcpkg, "app", f"%{compiler}")
    assert counts == [0, 4]
    first_dep = hpcpkg.prefix("dep")

    second, *counts = install(hpcpkg, "app", NEW_HASH, f"%{compiler}")
    assert counts == [2, 2]
    assert_forgotten(first, second)
    printed = output_of(second / "bin/app").split()
    assert [Path(path) for path in printed[:2]] == [second, second / "share"]

    third, *counts = install(hpcpkg, "app", f"%{compiler}", "^dep+other")
    assert counts == [1, 3]
    assert_forgotten(first, third)
    assert_forgotten(first_dep, third)


def plain_package(hpcpkg, flags=""):
    files = {
        "Makefile": makefile(f"a.o:\n\t$(CC) -g {flags} -c $(CURDIR)/a.c -o $@", "a.o"),
        "a.c": "#include <assert.h>\nint main(int n, char **v) { assert(v); return n - 1; }\n",
    }
    hpcpkg.package("app", "use: [makefile]", files)


def test_another_store_and_a_stage_behind_a_link_still_hit(hpcpkg, tmp_path):
    plain_package(hpcpkg)
    first, _, _ = install(hpcpkg, "app")
    (tmp_path / "scratch/deep").mkdir(parents=True)
    (tmp_path / "link").symlink_to("scratch/deep")
    hpcpkg.config(f"config: {{install_tree: {tmp_path}/other, build_stage: {tmp_path}/link}}")
    second, *counts = install(hpcpkg, "app")
    assert counts == [1, 0] and second != first
    assert os.fsencode(tmp_path) not in (second / "bin/a.o").read_bytes()


def test_the_flags_of_the_spec_count(hpcpkg):
    plain_package(hpcpkg)
    install(hpcpkg, "app")
    assert install(hpcpkg, "app", "cflags=-O2")[1:] == (0, 1)


@pytest.mark.parametrize("flags", ["-march=native", "-flto", "-frecord-gcc-switches"])
def test_an_object_that_depends_on_more_is_not_cached(hpcpkg, flags):
    plain_package(hpcpkg, flags)
    assert install(hpcpkg, "app")[1:] == (0, 0)


def test_a_missing_ccache_is_an_error_before_the_build(hpcpkg, tmp_path):
    plain_package(hpcpkg)
    (tmp_path / "tools").mkdir()
    for program in ("gcc", "g++", "make"):
        (tmp_path / "tools" / program).symlink_to(shutil.which(program))
    done = hpcpkg("install", "app", status=1, env={"PATH": str(tmp_path / "tools")})
    assert "ccache is not on PATH" in done.stderr and not hpcpkg.installed()


GPU_FILES = {
    "kernel.cu": "__global__ void k(int *x) { *x = 1; }\nint main() { return !__FILE__[0]; }\n",
    "host.cu": "#if !__CUDA_ARCH__ && !__HIP_DEVICE_COMPILE__\nconst char *p = PREFIX;\n#endif\n",
}


def gpu_package(hpcpkg, mixin, compiler, head=""):
    rule = f"%.o: %.cu\n\t{compiler} -g -DPREFIX='\"$(PREFIX)\"' -c $(CURDIR)/$< -o $@"
    files = {name: head + text for name, text in GPU_FILES.items()}
    files["Makefile"] = makefile(rule, "kernel.o host.o", link="touch $@ #")
    hpcpkg.package("app", f"use: [makefile, {mixin}]", files)


@needs_nvcc
@pytest.mark.slow
def test_nvcc_is_cached_with_its_host_pass_and_its_host_flags(hpcpkg):
    gpu_package(hpcpkg, "cuda", "$(CUDACXX) -ccbin=$(CXX) -arch=sm_90")
    first, *counts = install(hpcpkg, "app+cuda", "cuda_arch=90")
    assert counts == [0, 2]
    second, *counts = install(hpcpkg, "app+cuda", "cuda_arch=90", NEW_HASH)
    assert counts == [1, 1]
    assert_forgotten(first, second)
    assert install(hpcpkg, "app+cuda", "cuda_arch=90", "cxxflags=-O1")[1:] == (0, 2)


@needs_hipcc
@pytest.mark.slow
def test_hipcc_is_cached_with_its_host_pass(hpcpkg):
    gpu_package(hpcpkg, "rocm", "hipcc --offload-arch=gfx90a", "#include <hip/hip_runtime.h>\n")
    first, *counts = install(hpcpkg, "app+rocm", "amdgpu_target=gfx90a")
    assert counts == [0, 2]
    second, *counts = install(hpcpkg, "app+rocm", "amdgpu_target=gfx90a", NEW_HASH)
    assert counts == [1, 1]
    assert_forgotten(first, second)
