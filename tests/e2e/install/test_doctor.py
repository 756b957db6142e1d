"""doctor, sbom and clean."""

import json
import re
import shutil

import pytest
from drivers import mock_driver
from harness import ROOT, output_of, sha256, write
from packages import foreign_cpu, library, needs_nvcc, scripted, wait_until


@pytest.fixture
def machine(hpcpkg):
    return mock_driver(hpcpkg)


def test_a_library_that_has_gone_is_named(hpcpkg):
    library(hpcpkg, "low")
    library(hpcpkg, "high", below="low")
    hpcpkg("install", "high")
    assert re.findall(r"ok +(\w+):", hpcpkg("doctor", "high").stdout) == ["cpu", "libraries"]
    (hpcpkg.prefix("low") / "lib/liblow.so").unlink()
    said = hpcpkg("doctor", "high", status=1).stdout
    assert said.count("high needs liblow.so, which is not found") == 1
    assert "remedy:" in said


def test_the_real_cpu_counts_not_the_configured_one(hpcpkg):
    other = foreign_cpu(hpcpkg)
    hpcpkg.config(f"host: {{target: {other}}}")
    scripted(hpcpkg, "tool", "true")
    hpcpkg("install", "tool")
    said = hpcpkg("doctor", "tool", status=1).stdout
    assert f"tool is built for {other}" in said and "install it with target=" in said


def test_cuda_is_compared_with_the_driver(hpcpkg, machine):
    hpcpkg.recipe("cuda", "versions: ['13.0']\nbuildable: false")
    hpcpkg.config(
        f"packages: {{cuda: {{externals: [{{spec: cuda@13.0, prefix: {hpcpkg.repo}}}]}}}}"
    )
    scripted(hpcpkg, "tool", "true", "depends: [cuda]")
    hpcpkg("install", "tool")
    assert "580.1 supports CUDA 13.0" in hpcpkg("doctor", "tool", env=machine()).stdout
    old = hpcpkg("doctor", "tool", status=1, env=machine(driver="535.9", serves=12020)).stdout
    assert "535.9 is too old" in old and "version 580 or later" in old and "^cuda@:12" in old
    hpcpkg("doctor", "tool", status=1, env=machine(driver="535.9"))
    hpcpkg("doctor", "tool", env=machine(driver="535.9", serves=13000))
    elsewhere = hpcpkg("doctor", "--gpu", "90", "tool", env=machine(driver="535.9")).stdout
    assert "driver: not checked" in elsewhere and "version 580 or later" in elsewhere


@needs_nvcc
def test_device_code_is_compared_with_the_gpu(hpcpkg, machine):
    source = write(hpcpkg.directory / "k.cu", "__global__ void k(int *p) { *p = 1; }")
    codes = ["-gencode=arch=compute_90a,code=sm_90a", "-gencode=arch=compute_100,code=compute_100"]
    output_of("nvcc", "-c", *codes, source, "-o", hpcpkg.directory / "k.o")
    scripted(hpcpkg, "tool", f'cp {hpcpkg.directory}/k.o "$1"')
    hpcpkg("install", "tool")
    assert "machine code for each" in hpcpkg("doctor", "tool", env=machine(90)).stdout
    assert "compiled at load time" in hpcpkg("doctor", "tool", env=machine(120)).stdout
    said = hpcpkg("doctor", "tool", status=1, env=machine(80)).stdout
    assert "no code for this sm_80 GPU" in said and "cuda_arch=80" in said
    assert "no such GPU is found" in hpcpkg("doctor", "tool", status=1, env=machine(0)).stdout
    assert "machine code for each" in hpcpkg("doctor", "--gpu", "sm_90", "tool").stdout
    assert "cuda_arch=80" in hpcpkg("doctor", "--gpu", "90,80", "tool", status=1).stdout
    assert "no such GPU is given" in hpcpkg("doctor", "--gpu", "gfx942", "tool", status=1).stdout
    hpcpkg("doctor", "--gpu", "hopper", "tool", status=2)


@needs_nvcc
def test_ptx_has_to_be_old_enough_for_the_driver(hpcpkg, machine):
    source = write(hpcpkg.directory / "k.cu", "__global__ void k(int *p) { *p = 1; }")
    output_of("nvcc", "-ptx", "-arch=sm_80", source, "-o", ptx := hpcpkg.directory / "k.ptx")
    ptx.write_text(re.sub(r"\.version .*", ".version 8.7", ptx.read_text()))
    output_of("nvcc", "-fatbin", "-arch=sm_80", ptx, "-o", hpcpkg.directory / "k.fatbin")
    scripted(hpcpkg, "tool", f'cp {hpcpkg.directory}/k.fatbin "$1"')
    hpcpkg("install", "tool")
    hpcpkg("doctor", "tool", env=machine(80, "535.9", 12020))
    for old in (machine(90, "565.1", 12070), machine(90, "565.1")):
        said = hpcpkg("doctor", "tool", status=1, env=old).stdout
        assert "only PTX 8.7" in said and "CUDA 12.8 (version 570 or later)" in said
    for new in (machine(90, "535.9", 12080), machine(90, "570.1")):
        assert "compiled at load time" in hpcpkg("doctor", "tool", env=new).stdout
    assert "a driver for CUDA 12.8" in hpcpkg("doctor", "--gpu", "90", "tool").stdout


def test_the_sbom_has_sources_checksums_and_licences(hpcpkg):
    scripted(hpcpkg, "low_level", "true", "license: (MIT OR LicenseRef-Own) AND Zlib")
    scripted(hpcpkg, "maker", "true", "license: ask the author")
    scripted(hpcpkg, "top", "true", "depends: [low_level]\nbuild_depends: [maker]\npatches: [p]")
    patch = write(hpcpkg.repo / "top/p", "--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+new\n")
    hpcpkg("install", "top")
    sbom = json.loads(hpcpkg("sbom", "top").stdout)
    packages = {package["name"]: package for package in sbom["packages"]}
    names = {package["SPDXID"]: name for name, package in packages.items()}
    assert all(re.fullmatch(r"SPDXRef-[A-Za-z0-9.-]+", name) for name in names)
    source = hpcpkg.directory / "sources/top-1.0.tar.gz"
    assert packages["top"]["sourceInfo"].endswith(f"file://{source}")
    assert packages["top"]["checksums"][0]["checksumValue"] == sha256(source)
    assert packages["p"]["checksums"][0]["checksumValue"] == sha256(patch)
    assert packages["low_level"]["licenseDeclared"] == "(MIT OR LicenseRef-Own) AND Zlib"
    assert packages["maker"]["licenseDeclared"] == "NOASSERTION"
    assert [own["licenseId"] for own in sbom["hasExtractedLicensingInfos"]] == ["LicenseRef-Own"]
    assert {
        (names.get(it["spdxElementId"]), it["relationshipType"], names[it["relatedSpdxElement"]])
        for it in sbom["relationships"]
    } == {
        (None, "DESCRIBES", "top"),
        ("top", "DEPENDS_ON", "low_level"),
        ("maker", "BUILD_DEPENDENCY_OF", "top"),
        ("p", "PATCH_APPLIED", "top"),
    }

    built_from = sha256(source)
    hpcpkg.package("top", files={"other": "source"})
    top = json.loads(hpcpkg("sbom", "top").stdout)["packages"][0]
    assert top["checksums"][0]["checksumValue"] == built_from
    assert "file://" not in top["sourceInfo"]
    assert "p" in [it["name"] for it in json.loads(hpcpkg("sbom", "top").stdout)["packages"]]


@pytest.fixture
def varied_sbom(hpcpkg):
    """Of a graph with the licence of every bundled recipe, and some that SPDX does not know."""
    texts = "".join(path.read_text() for path in ROOT.glob("recipes/*/recipe.yaml"))
    bundled = " AND ".join(f"({it})" for it in set(re.findall(r"^license: (.*)", texts, re.M)))
    licenses = {"all": bundled, "vague": "BSD", "swapped": "LLVM-exception WITH MIT"}
    for name, text in licenses.items():
        scripted(hpcpkg, name, "true", f"license: {text}\nhomepage: ask us")
    recipe = scripted(hpcpkg, "top", "true", f"depends: [{', '.join(licenses)}]")
    recipe.write_text(re.sub("url: .*", "url: https://example.org/top.tgz", recipe.read_text()))
    hpcpkg("mirror", "add", "local", "sources")
    hpcpkg("install", "top")
    return write(hpcpkg.directory / "top.spdx.json", hpcpkg("sbom", "top").stdout)


def test_the_sbom_declares_only_what_spdx_can_name(varied_sbom):
    packages = {it["name"]: it for it in json.loads(varied_sbom.read_text())["packages"]}
    assert packages["top"]["downloadLocation"] == "https://example.org/top.tgz"
    assert packages["all"]["downloadLocation"] == "NOASSERTION"
    assert "(Apache-2.0 WITH LLVM-exception)" in packages["all"]["licenseDeclared"]
    assert packages["vague"]["licenseComments"] == "BSD"
    assert {packages[it]["licenseDeclared"] for it in ("vague", "swapped")} == {"NOASSERTION"}


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pyspdxtools"), reason="spdx-tools is not installed")
def test_the_sbom_passes_the_validator_of_spdx(varied_sbom):
    output_of("pyspdxtools", "-i", varied_sbom)


def test_clean_spares_running_builds_and_other_files(hpcpkg):
    started, go = hpcpkg.directory / "started", hpcpkg.directory / "go"
    scripted(hpcpkg, "bad", "false")
    hpcpkg.let_builds_write(started.parent)
    scripted(hpcpkg, "slow", f"touch {started}; until test -e {go}; do sleep 0.1; done")
    hpcpkg("install", "bad", status=1)
    stages = hpcpkg.home / "cache/stage"
    write(stages / "notes/mine", "mine")
    with hpcpkg.start("install", "slow") as install:
        try:
            wait_until(started.exists)
            assert "in use" in hpcpkg("clean").stderr
            assert sorted(path.name[:4] for path in stages.iterdir()) == ["note", "slow"]
        finally:
            go.touch()
        assert install.wait() == 0
    assert "downloads: 2" in hpcpkg("clean", "--all").stderr
    assert not list(hpcpkg.home.glob("cache/sources/archive/*/*"))
    assert hpcpkg.installed() == ["slow"]
