"""kernels/ on its own: its checks, its builds for each back end, and what it installs."""

import fcntl
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import ROOT, write

pytestmark = pytest.mark.standalone

KERNELS = ROOT / "kernels"
NCCL_PROGRAM = KERNELS / "tests/nccl_program.c"
# No LD_LIBRARY_PATH, no outer make's flags, and a lost peer fails a test instead of stalling it.
ENV = {"PATH": os.environ["PATH"], "REFCOLL_TIMEOUT": "120"}
ASAN = "CFLAGS=-O1 -fsanitize=address,undefined -fno-sanitize-recover=all"
TSAN = "CFLAGS=-O1 -fsanitize=thread"


def needs(tool):
    return pytest.mark.skipif(not shutil.which(tool), reason=f"needs {tool}")


def run(*command, status=0, **env):
    done = subprocess.run(
        [str(word) for word in command],
        env=ENV | env,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        timeout=900,
        check=False,
    )
    assert done.returncode == status, done.stdout
    return done.stdout


def make(build, *words, **options):
    return run("make", "-s", "-j2", "-C", KERNELS, f"BUILD={build}", "WERROR=1", *words, **options)


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    """Fills a named directory once, however many pytest workers ask for it."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def directory(name, fill):
        with open(base / f"refcoll-{name}.lock", "a+") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if lock.seek(0, os.SEEK_END) == 0:
                fill(base / f"refcoll-{name}")
                lock.write("filled")
        return base / f"refcoll-{name}"

    return directory


@pytest.fixture
def host(once):
    """A host build, and beside it an install that has been moved since."""

    def fill(build):
        make(build, "NCCL_API=1", f"DESTDIR={build}/it's staged", "PREFIX=/opt/x", "install")
        (build / "it's staged/opt/x").rename(build / "prefix")

    return once("host", fill)


@pytest.fixture
def simulated(once):
    return once("sim", lambda build: make(build, "BACKEND=sim", "CXXFLAGS=-O1")) / "bin"


def teams(output):
    return set(re.findall(r"^(\w+) +(\d+) ranks as (\w+) +\d{4} cases ok$", output, re.MULTILINE))


def test_host_results_and_failures(host):
    output = make(host, "check")
    assert teams(output) == {
        ("host", ranks, way) for ranks in "1238" for way in ("group", "threads", "processes")
    }
    assert "a_killed_peer_is_an_error_for_all: ok" in output


def test_install_has_exactly_these_files(host):
    prefix = host / "prefix"
    assert {str(path.relative_to(prefix)) for path in prefix.rglob("*") if path.is_file()} == {
        *("bin/refcoll-perf", "bin/refcoll-test", "include/nccl.h", "include/refcoll.h"),
        *("lib/libnccl.so", "lib/libnccl.so.2", "lib/librefcoll.so", "lib/librefcoll.so.1"),
        *("lib/pkgconfig/nccl.pc", "lib/pkgconfig/refcoll.pc"),
        *("lib/cmake/refcoll/refcollConfig.cmake", "lib/cmake/refcoll/refcollConfigVersion.cmake"),
    }


@pytest.mark.parametrize("name", ["refcoll", "nccl"])
def test_library_exports_what_its_header_declares(host, name):
    header = (host / f"prefix/include/{name}.h").read_text()
    symbols = run("nm", "-D", "--defined-only", host / f"prefix/lib/lib{name}.so")
    exported = {line.split()[-1] for line in symbols.splitlines()} - {"refcollPrivateGpu"}
    assert exported == set(re.findall(rf"\b({name}[A-Z]\w+)\(", header))


def check_nccl_program(program):
    assert run(program).splitlines() == [
        "version 21003",
        "refcoll does not support custom reductions: scale the input, then sum",
        "all-reduce: data type 10 is not supported",
    ]


def test_nccl_program_builds_through_pkg_config(host, tmp_path):
    search = {"PKG_CONFIG_PATH": str(host / "prefix/lib/pkgconfig")}
    assert run("pkg-config", "--modversion", "refcoll", **search) == "1.0.0\n"
    flags = run("pkg-config", "--cflags", "--libs", "nccl", **search).split()
    flags += ["-Wall", "-Wextra", "-Werror", f"-Wl,-rpath,{host}/prefix/lib"]
    run("cc", NCCL_PROGRAM, *flags, "-o", tmp_path / "program")
    check_nccl_program(tmp_path / "program")


@needs("nvcc")
def test_nccl_program_built_with_nvidias_header_runs(host, tmp_path):
    include = Path(shutil.which("nvcc")).resolve().parent.parent / "include"
    if not (include / "nccl.h").exists():
        pytest.skip("needs NVIDIA's nccl.h in the toolkit")
    lib = host / "prefix/lib"
    flags = ["-isystem", include, lib / "libnccl.so", f"-Wl,-rpath,{lib}"]
    run("cc", NCCL_PROGRAM, *flags, "-o", tmp_path / "program")
    assert run(tmp_path / "program").startswith("version 21003\n")


def test_cmake_finds_both_libraries(host, tmp_path):
    write(
        tmp_path / "backend.c",
        """
        #include <refcoll.h>
        #include <stdio.h>
        int main(void) { return puts(refcollGetBackend()) < 0; }
        """,
    )
    write(
        tmp_path / "CMakeLists.txt",
        f"""
        cmake_minimum_required(VERSION 3.13)
        project(user C)
        find_package(refcoll 2.0 QUIET)
        if(refcoll_FOUND)
          message(FATAL_ERROR "a later major version was accepted")
        endif()
        find_package(refcoll 1.0 REQUIRED)
        add_executable(backend backend.c)
        target_link_libraries(backend refcoll::refcoll)
        add_executable(program "{NCCL_PROGRAM}")
        target_link_libraries(program refcoll::nccl)
        """,
    )
    run("cmake", "-S", tmp_path, "-B", tmp_path / "b", f"-DCMAKE_PREFIX_PATH={host}/prefix")
    run("cmake", "--build", tmp_path / "b")
    assert run(tmp_path / "b/backend") == "host\n"
    check_nccl_program(tmp_path / "b/program")


@pytest.mark.parametrize(
    ("operation", "count", "bus_factor"),
    [
        ("all_reduce", 65536, 1.5),
        ("reduce", 65536, 1),
        ("broadcast", 65536, 1),
        ("send_recv", 65536, 1),
        ("all_gather", 16384, 0.75),
        ("reduce_scatter", 16384, 0.75),
        ("all_to_all", 16384, 0.75),
    ],
)
def test_perf_derives_bandwidths_from_time(host, operation, count, bus_factor):
    words = ["-c", operation, "-g4", "-b64K", "-e256K", "-n3", "--as", "group"]
    output = run(host / "prefix/bin/refcoll-perf", *words)
    rows = [line.split() for line in output.splitlines() if not line.startswith("#")]
    assert [row[0] for row in rows] == ["65536", "262144"]
    assert int(rows[1][1]) == count
    microseconds, algorithm, bus = map(float, rows[1][4:7])
    assert algorithm == pytest.approx(262.144 / microseconds, abs=0.01)
    assert bus == pytest.approx(algorithm * bus_factor, abs=0.02)


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("refcoll-test --gpu", 1, "this build has no GPU back end"),
        ("refcoll-test --ranks 2,65", 2, "--ranks '65': give a whole number from 1 to 64"),
        ("refcoll-test --as fibres", 2, "give one of group threads processes"),
        ("refcoll-perf -b 1X", 2, "-b '1X'"),
        ("refcoll-perf -b 2M -e 1M", 2, "above the largest"),
        ("refcoll-perf -b 1M -e 1M --as group --copy-limit 0.0001", 1, "over the limit"),
    ],
)
def test_tools_say_why_they_stop(host, command, status, message):
    program, *words = command.split()
    assert message in run(host / "prefix/bin" / program, *words, status=status)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("BACKEND=cuda", "needs CUDA_ARCH"),
        ("BACKEND=hip", "needs AMDGPU_TARGET"),
        ("BACKEND=sycl", "host, cuda or hip"),
        ("BUILD=a b", "a folder of its own"),
    ],
)
def test_make_says_what_is_wrong(tmp_path, setting, message):
    assert message in make(tmp_path, setting, status=2)


@pytest.mark.slow
def test_host_and_gpu_code_under_asan_and_ubsan(tmp_path):
    output = make(tmp_path, "BACKEND=sim", ASAN, "check")
    assert {("cuda", ranks, "threads") for ranks in "1238"} < teams(output)
    assert "every_runtime_fault_is_reported_and_leaks_nothing: ok" in output


@pytest.mark.slow
def test_threads_under_tsan(tmp_path):
    # A stream's work runs under the simulator's lock, so the kernels need no instrumenting.
    make(tmp_path, "BACKEND=sim", TSAN, "CXXFLAGS=-O1", "all", tmp_path / "tests/failures")
    # Older TSan runtimes cannot cope with how far newer kernels randomise addresses.
    fixed = ["setarch", "--addr-no-randomize"]
    output = run(*fixed, tmp_path / "bin/refcoll-test", "--as", "threads")
    assert teams(output) == {(on, ranks, "threads") for on in ("host", "cuda") for ranks in "1238"}
    assert "abort_ends_a_waiting_call: ok" in run(*fixed, tmp_path / "tests/failures")


@pytest.mark.slow
@pytest.mark.parametrize("compiler", ["gcc", pytest.param("clang", marks=needs("clang"))])
def test_vector_code_of_this_cpu(tmp_path, compiler):
    make(tmp_path, f"CC={compiler}", "CFLAGS=-O2 -march=native")
    assert len(teams(run(tmp_path / "bin/refcoll-test", "--ranks", "2,3", "--as", "group"))) == 2
    if "avx2" in Path("/proc/cpuinfo").read_text():
        code = run("objdump", "-d", tmp_path / "obj/lib/host/fold.o")
        assert re.search(r"vaddps .*%[yz]mm", code) and re.search(r"vcvtph2ps .*%[yz]mm", code)


@pytest.mark.slow
def test_counts_over_2_to_the_31(simulated):
    if os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") < 12 << 30:
        pytest.skip("needs 12 GiB of memory")
    huge_pages = {
        "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"
    }  # or page faults take most of the time
    assert run(simulated / "refcoll-test", "--large", **huge_pages).count("2 cases ok") == 2


@pytest.mark.slow
def test_sixty_four_ranks(simulated):
    words = ["-g64", "-b256K", "-e256K", "-n1", "-w0", "--as", "group"]
    for place in ("--host", "--gpu"):
        for operation in ("all_reduce", "all_to_all"):
            output = run(
                simulated / "refcoll-perf", place, "-c", operation, *words, SIM_PEERS="pairs"
            )
            assert output.splitlines()[-1].split()[0] == "262144"


@pytest.mark.slow
def test_a_missing_wait_for_an_event_would_be_caught(simulated):
    output = run(simulated / "refcoll-test", "--ranks", "3", status=1, SIM_DROP_WAITS="100")
    assert "wrong result" in output


@pytest.mark.slow
def test_all_reduce_on_one_device_touches_each_buffer_once(simulated):
    words = ["-g8", "-b1M", "-e1M", "-n1", "-w0"]
    trace = run(simulated / "refcoll-perf", *words, SIM_DEVICES="1", SIM_TRACE="1")
    work = re.findall(r"^(?:kernel|copy):.*", trace, re.MULTILINE)
    # Checked once and timed once, out of place and in place; single blocks are the barriers.
    assert [line for line in work if " 1 blocks" not in line] == [
        "kernel: 256 blocks, 16 operands, device 0"
    ] * 4


@pytest.mark.slow
def test_only_devices_without_peer_access_are_staged(simulated):
    words = ["-g4", "-b1M", "-e1M", "-n1", "-w0"]
    trace = run(simulated / "refcoll-perf", *words, SIM_PEERS="pairs", SIM_TRACE="1")
    assert set(re.findall(r"device (\d) to (\d)", trace)) == {
        pair for near in "01" for far in "23" for pair in ((near, far), (far, near))
    }


def check_gpu_install(prefix, backend):
    """With no GPU in sight, the installed test says so and goes on with the host."""
    hidden = {"CUDA_VISIBLE_DEVICES": "-1", "HIP_VISIBLE_DEVICES": "-1"}
    output = run(prefix / "bin/refcoll-test", "--ranks", "2", **hidden)
    assert f"{backend} build\n# no GPU found" in output
    assert output.endswith("All checks passed on the host.\n")
    assert "no GPU found" in run(prefix / "bin/refcoll-test", "--gpu", status=1, **hidden)


def user_of_nccl_h(path, stream_type):
    return write(
        path,
        f"""
        #include <nccl.h>
        #include <stdio.h>
        int main() {{
            {stream_type} stream = 0;
            ncclResult_t result = ncclAllReduce(0, 0, 0, ncclBfloat16, ncclSum, 0, stream);
            return printf("%s %d\\n", NCCL_SUFFIX, result) < 0;
        }}
        """,
    )


@pytest.mark.slow
@needs("nvcc")
def test_cuda_compiles_with_no_warnings_and_no_spills(tmp_path):
    kept, prefix = tmp_path / "kept", tmp_path / "prefix"
    kept.mkdir()
    flags = f"NVCCFLAGS=-Xptxas -v --keep --keep-dir {kept}"
    words = ["BACKEND=cuda", "CUDA_ARCH=80 90 100", flags, "NCCL_API=1", f"PREFIX={prefix}"]
    output = make(tmp_path / "build", *words, "install")
    assert "warning" not in output
    kernels = re.findall(r"Compiling entry function '\w+' for '(\w+)'", output)
    assert set(kernels) == {"sm_80", "sm_90", "sm_100"}
    no_spills = "    0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads"
    assert output.count(no_spills) == len(kernels)
    for kernel in (kept / "gpu.compute_90.ptx").read_text().split(".entry")[1:]:
        assert re.search(r"ld\.global\.(v2\.\w64|v4\.\w32)", kernel)
        assert re.search(r"st\.global\.(v2\.\w64|v4\.\w32)", kernel)

    check_gpu_install(prefix, "cuda")
    source = user_of_nccl_h(tmp_path / "user.cu", "cudaStream_t")
    link = [f"-L{prefix}/lib", "-lnccl", f"-Xlinker=-rpath={prefix}/lib"]
    run("nvcc", f"-I{prefix}/include", source, *link, "-o", tmp_path / "user")
    assert run(tmp_path / "user") == "-refcoll 4\n"


@pytest.mark.slow
@needs("hipcc")
def test_hip_compiles_with_no_warnings_and_no_spills(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))  # hipcc leaves directories there.
    build, prefix = tmp_path / "build", tmp_path / "prefix"
    words = ["BACKEND=hip", "AMDGPU_TARGET=gfx90a gfx1030", "HIPFLAGS=-save-temps=obj"]
    assert make(build, *words, "NCCL_API=1", f"PREFIX={prefix}", "install") == ""
    library = (prefix / "lib/librefcoll.so").read_bytes()
    assert set(re.findall(rb"hipv4-amdgcn-amd-amdhsa--(gfx[0-9a-f]+)", library)) == {
        b"gfx90a",
        b"gfx1030",
    }
    for target in ("gfx90a", "gfx1030"):
        code = (build / f"obj/gpu-hip-amdgcn-amd-amdhsa-{target}.s").read_text()
        assert set(re.findall(r"(?:spill_count|segment_fixed_size): +(\d+)", code)) == {"0"}
        kernels = re.findall(r"^_Z\w+:.*?^\.Lfunc_end", code, re.MULTILINE | re.DOTALL)
        assert kernels and all("load_dwordx4 v" in k and "store_dwordx4" in k for k in kernels)

    check_gpu_install(prefix, "hip")
    source = user_of_nccl_h(tmp_path / "user.cpp", "hipStream_t")
    link = [f"-L{prefix}/lib", "-lnccl", f"-Wl,-rpath,{prefix}/lib"]
    run(
        "hipcc", "--offload-arch=gfx90a", f"-I{prefix}/include", source, *link, "-o", tmp_path / "u"
    )
    assert run(tmp_path / "u") == "-refcoll 4\n"
