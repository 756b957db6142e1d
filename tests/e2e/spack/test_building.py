"""Building Spack's packages, and using them as any other."""

import json
import re
import shutil
import sys

import pytest
from caches import other_machine
from harness import output_of, sha256, write
from packages import library, library_files, scripted
from pipelines import hashes_of, jobs_of
from slurm import cluster

from spack_packages import SpackRepo

RUN_ENVIRONMENT = """
    def setup_run_environment(self, env):
        env.set("OWN_HOME", self.prefix)
        env.prepend_path("OWN_PATH", self.prefix.first)
        env.append_path("OWN_PATH", self.prefix.last)
        env.prepend_path("OWN_LIST", self.prefix.join("?.lua"), separator=";")
        env.append_flags("OWN_FLAGS", "-x -y")
        env.unset("UNWANTED")
"""


@pytest.fixture
def spack(hpcpkg):
    return SpackRepo(hpcpkg)


def variables(hpcpkg, *words, **env):
    lines = hpcpkg("run", *words, "--", "env", env=env).stdout.splitlines()
    return dict(line.split("=", 1) for line in lines)


def test_both_kinds_of_recipe_build_on_each_other(hpcpkg, spack):
    library(hpcpkg, "base", value=40)
    spack.library("middle", "base")
    library(hpcpkg, "top", "middle")
    said = hpcpkg("install", "top").stderr
    phases = ["stage", "setup", "build", "install", "verify", "sync to disk"]
    assert re.findall(r"middle: ([a-z ]+)$", said, re.MULTILINE) == phases
    assert output_of(hpcpkg.prefix("top") / "bin/top") == "42"
    hpcpkg("verify", "top")
    assert "==> Phase: build" in hpcpkg("logs", "middle").stdout
    packages = json.loads(hpcpkg("sbom", "middle").stdout)["packages"]
    assert "The package middle." in [package.get("summary") for package in packages]


def test_a_yaml_recipe_gets_what_a_spack_dependency_sets(hpcpkg, spack):
    body = """
        def setup_dependent_build_environment(self, env, dependent_spec):
            env.set("GREETED", dependent_spec.name)
            env.set("CONTESTED", "theirs")
        def setup_run_environment(self, env):
            env.set("TOOL_HOME", self.prefix)
    """
    spack.scripted("tool", body=body)
    script = 'test -e "$TOOL_HOME/stamp"; echo $GREETED $CONTESTED > "$1/seen"'
    scripted(hpcpkg, "app", script, "build_depends: [tool]\nenv: {CONTESTED: own}")
    hpcpkg("install", "app")
    assert (hpcpkg.prefix("app") / "seen").read_text() == "app own\n"


def test_a_package_sees_the_build_dependencies_of_an_install(hpcpkg, spack):
    spack.scripted("tool")
    spack.scripted("base", body='depends_on("tool", type="build")')
    spack.scripted(
        "app", 'assert spec["base"]["tool"].version == Version("1.0")', 'depends_on("base")'
    )
    hpcpkg("install", "base")
    hpcpkg("gc", "-y")
    hpcpkg("install", "app")
    assert hpcpkg.installed() == ["app", "base"]


def test_a_failure_shows_the_line_of_the_package_and_the_log(hpcpkg, spack):
    path = spack.scripted("app", 'which("sh")("-c", "echo some error: no luck; exit 3")')
    said = hpcpkg("install", "app", status=1).stderr
    (line,) = (i for i, text in enumerate(path.read_text().splitlines(), 1) if "exit 3" in text)
    assert re.search(rf"error: {path}:{line}: app@1.0/\w+ failed in install: sh exited", said)
    assert "> some error: no luck" in said
    assert re.search(rf'> +{line} +which\("sh"\)', said)
    log = re.search(r"the whole log: (\S+)", said)[1]
    assert f"{path}:{line}: error: sh exited" in output_of("cat", log)
    assert hpcpkg.installed() == []


def test_a_package_that_ends_python_fails(hpcpkg, spack):
    spack.scripted("app", "import os; touch(prefix.half); os._exit(0)")
    assert "before its last phase" in hpcpkg("install", "app", status=1).stderr
    assert hpcpkg.installed() == []


def test_phases_run_in_the_sandbox(hpcpkg, spack):
    spack.scripted("app", "touch(join_path(self.package_dir, 'escaped'))")
    said = hpcpkg("install", "app", status=1).stderr
    assert "builds run in a sandbox" in said
    assert not list(spack.root.rglob("escaped"))


@pytest.mark.parametrize(
    ("keep", "flag", "status"),
    [
        (None, "-Wall -Werror", 0),
        (None, "-Werror=unused-variable", 0),
        ("specific", "-Wall -Werror", 0),
        ("specific", "-Werror=unused-variable", 1),
        ("all", "-Wall -Werror", 1),
    ],
)
def test_werror_is_fatal_only_where_the_package_keeps_it(hpcpkg, spack, keep, flag, status):
    spack.scripted(
        "app",
        f'Executable(spack_cc)(*"{flag} -c old.c".split())',
        f'depends_on("c", type="build")\nkeep_werror = {keep!r}',
        files={"old.c": "int f(void) { int unused; return 0; }"},
    )
    hpcpkg("install", "app", status=status)


def test_the_flag_handler_decides_where_flags_go(hpcpkg, spack):
    statements = """
        import os
        macros = Executable(spack_cc)("-E", "-dM", "-x", "c", "README", output=str)
        assert "INJECTED" in macros and "ASKED" not in macros
        assert os.environ["CFLAGS"] == "-DASKED"
    """
    body = """
        depends_on("c", type="build")
        def flag_handler(self, name, flags):
            return (["-DINJECTED"], flags, None) if name == "cflags" else (flags, None, None)
    """
    spack.scripted("app", statements, body)
    hpcpkg("install", "app", "cflags=-DASKED")


@pytest.mark.parametrize(("allowed", "status"), [([], 1), (["libgone.so*"], 0)])
def test_unresolved_libraries_reach_the_linkage_check(hpcpkg, spack, allowed, status):
    statements = """
        cc = Executable(spack_cc)
        cc("-shared", "-fPIC", "gone.c", "-o", "libgone.so")
        cc("main.c", "-L.", "-lgone", "-o", prefix.app)
    """
    body = f'depends_on("c", type="build")\nunresolved_libraries = property(lambda _: {allowed})'
    spack.scripted("app", statements, body, files=library_files("gone"))
    assert ("libgone.so" in hpcpkg("install", "app", status=status).stderr) == bool(status)
    if not status:
        hpcpkg("verify", "app")


def test_resources_and_patches_are_in_place_before_patch_runs(hpcpkg, spack):
    named, placed, picked = (
        spack.archive(name, {"one": name, "two": name}, f"{name}-2.0")
        for name in ("named", "placed", "picked")
    )
    body = f"""
        resource(name="a", {named}, destination="deps")
        resource(name="b", {placed}, placement="vendor/b")
        resource(name="c", {picked}, destination="deps", placement={{"two": "c/renamed"}})
        patch("first.patch")
        def patch(self):
            filter_file("patched", "patched twice", "text")
    """
    path = spack.scripted("app", 'install_tree(".", prefix.tree)', body, files={"text": "plain\n"})
    write(path.parent / "first.patch", "--- a/text\n+++ b/text\n@@ -1 +1 @@\n-plain\n+patched\n")
    hpcpkg("install", "app")
    tree = hpcpkg.prefix("app") / "tree"
    assert {
        str(it.relative_to(tree)): it.read_text() for it in tree.rglob("*") if it.is_file()
    } == {
        "text": "patched twice\n",
        "deps/named-2.0/one": "named",
        "deps/named-2.0/two": "named",
        "vendor/b/one": "placed",
        "vendor/b/two": "placed",
        "deps/c/renamed": "picked",
    }


def test_each_resource_has_a_stage(hpcpkg, spack):
    inner, outer = (spack.archive(name, {name: name}) for name in ("inner", "outer"))
    jar = write(spack.sources / "tool.jar", "not unpacked")
    body = f"""
        resource(name="inner", {inner}, destination="deps/outer", placement="inner")
        resource(name="absent", {inner}, when="@2")
        resource(name="outer", {outer}, destination="deps", placement="outer")
        resource(name="jar", url="file://{jar}", sha256="{sha256(jar)}", expand=False)
    """
    statements = """
        import os, tarfile
        assert [each.resource.name for each in self.stage[1:]] == ["jar", "outer", "inner"]
        assert self.stage[0].source_path == self.stage.source_path
        assert sorted(os.listdir("deps/outer")) == ["inner", "outer"]
        assert os.listdir(self.stage[1].source_path) == ["tool.jar"]
        assert open(self.stage[1].archive_file).read() == "not unpacked"
        assert self.stage[2].archive_file.endswith("/outer.tar.gz")
        assert "src/outer" in tarfile.open(self.stage[2].archive_file).getnames()
        assert self.stage.archive_file.endswith("/app-1.0.tar.gz")
        assert os.listdir(self._get_needed_resources()[2].fetcher.stage.source_path) == ["inner"]
    """
    spack.scripted("app", statements, body)
    hpcpkg("stage", "app")
    hpcpkg("install", "app")


def test_cpp_finds_the_headers_of_dependencies(hpcpkg, spack):
    spack.scripted(
        "base",
        'mkdirp(prefix.include); install("base.h", prefix.include)',
        files={"base.h": "#define VALUE 41"},
    )
    body = 'depends_on("c", type="build")\ndepends_on("base")'
    files = {"app.in": "#include <base.h>\nVALUE ASKED"}
    spack.scripted("app", 'which("cpp")("-P", "app.in", prefix.out)', body, files=files)
    hpcpkg("install", "app", "cppflags=-DASKED=42")
    assert (hpcpkg.prefix("app") / "out").read_text().strip() == "41 42"


@pytest.mark.parametrize(
    ("variant", "gtl"), [("cuda", "libmpi_gtl_cuda.so"), ("rocm", "libmpi_gtl_hsa.so")]
)
def test_cray_mpich_brings_its_gpu_transport_library(hpcpkg, spack, variant, gtl):
    prefix = hpcpkg.directory / "mpich/8.1.28/ofi/gnu/12.3"
    write(prefix / "bin/mpicc", "#!/bin/sh\n").chmod(0o755)
    external = {"spec": "cray-mpich@8.1.28", "prefix": str(prefix)}
    hpcpkg.config(json.dumps({"packages": {"cray-mpich": {"externals": [external]}}}))
    body = f"""
        variant("{variant}", default=False)
        depends_on("c", type="build")
        depends_on("mpi")
    """
    statements = 'mkdirp(prefix.bin); Executable(spack_cc)("m.c", "-o", prefix.bin.app)'
    spack.scripted("app", statements, body, files={"m.c": "int main(void) {}"})
    assert gtl in hpcpkg("install", f"app+{variant}", "^cray-mpich", status=1).stderr

    source = write(prefix.parents[2] / "gtl/lib/gtl.c", "int gtl;")
    output_of("gcc", "-shared", f"-Wl,-soname,{gtl}", "-o", source.with_name(gtl), source)
    script = "app; echo ${MPICH_GPU_SUPPORT_ENABLED-unset}"
    for sign, value in (("+", "1"), ("~", "unset")):
        spec = f"app{sign}{variant}"
        hpcpkg("install", spec, "^cray-mpich")
        assert (gtl in output_of("ldd", hpcpkg.prefix(spec) / "bin/app")) == (sign == "+")
        assert hpcpkg("run", spec, "--", "sh", "-ec", script).stdout == f"{value}\n"


def test_a_file_that_is_not_unpacked_is_the_stages_archive(hpcpkg, spack):
    wheel = write(spack.sources / "app-1.0-py3-none-any.whl", "not a zip file")
    source = f'url="file://{wheel}", sha256="{sha256(wheel)}", expand=False'
    spack.scripted("app", "install(self.stage.archive_file, prefix)", source=source)
    hpcpkg("install", "app")
    assert (hpcpkg.prefix("app") / wheel.name).read_text() == "not a zip file"


def test_a_mirror_in_spacks_layout_serves_every_source(hpcpkg, spack):
    resource = spack.archive("data", {"table": "1"})
    spack.scripted("app", body=f'resource(name="data", {resource}, placement="data")')
    mirror = hpcpkg.directory / "mirror"
    assert "app" in hpcpkg("install", "--dry-run", "app").stdout
    assert not (hpcpkg.home / "cache/stage").exists()
    hpcpkg("fetch", "app")
    hpcpkg("mirror", "create", "-d", mirror, "app")
    for archive in spack.sources.iterdir():
        digest = sha256(archive)
        assert (mirror / f"_source-cache/archive/{digest[:2]}/{digest}.tar.gz").exists()
    shutil.rmtree(spack.sources)
    shutil.rmtree(hpcpkg.home / "cache/sources")
    hpcpkg("mirror", "add", "site", mirror)
    hpcpkg("install", "app")


def test_a_source_comes_from_its_next_url(hpcpkg, spack):
    url, checksum = spack.archive("app-1.0", {"README": ""}).split(", ")
    urls = f'urls = ["file://{spack.sources}/gone/app-1.0.tar.gz", {url.removeprefix("url=")}]\n'
    spack.scripted("app", body=urls, source=checksum)
    hpcpkg("install", "app")


def test_a_resource_stays_in_the_source_directory(hpcpkg, spack):
    resource = spack.archive("data", {"table": "1"})
    spack.scripted("app", body=f'resource(name="data", {resource}, placement={{"table": "../t"}})')
    assert "outside the source directory" in hpcpkg("install", "app", status=1).stderr


def test_stage_and_build_env(hpcpkg, spack):
    spack.library("base")
    body = """
        depends_on("base")
        def patch(self):
            filter_file("app", "patched", "README")
        def setup_build_environment(self, env):
            env.set("BASE_LIBS", self.spec["base"].libs.link_flags)
    """
    spack.scripted("app", body=body)
    hpcpkg("stage", "app")
    assert "not installed: base" in hpcpkg("build-env", "app", status=1).stderr
    hpcpkg("install", "--only", "dependencies", "app")
    assert "BASE_LIBS=-lbase\n" in hpcpkg("build-env", "app").stdout
    said = hpcpkg("build-env", "--cd", "app", "--", "sh", "-c", "echo $BASE_LIBS $(cat README)")
    assert said.stdout == "-lbase patched\n"


def test_develop_builds_a_working_tree(hpcpkg, spack):
    body = 'def patch(self):\n    filter_file("0 [+]", "100 +", "app.c")\n'
    spack.library("app", body=body + 'def setup_run_environment(self, env): env.set("DEV", "1")')
    tree = hpcpkg.directory / "tree"
    for value in (5, 6):
        for name, text in library_files("app", value=value).items():
            write(tree / name, "").write_text(text)
        hpcpkg("develop", "--path", tree, "app")
        assert hpcpkg("run", "app", "--", "app").stdout == f"10{value}"
    assert "100 +" not in (tree / "app.c").read_text()
    assert variables(hpcpkg, "app")["DEV"] == "1"


def test_tests_run_only_when_asked_for(hpcpkg, spack):
    spack.library("app", body="def check(self):\n    raise InstallError('the check ran')")
    assert "the check ran" in hpcpkg("install", "--test", "app", status=1).stderr
    hpcpkg("install", "app")


def check_run_environment(hpcpkg):
    app, base = hpcpkg.prefix("app"), hpcpkg.prefix("base")
    env = variables(hpcpkg, "app", OWN_PATH="/mine", OWN_LIST="a:b", OWN_FLAGS="-w", UNWANTED="1")
    assert env["OWN_HOME"] == str(app)
    assert env["OWN_PATH"] == f"{app}/first:/mine:{app}/last"
    assert env["OWN_LIST"] == f"{app}/?.lua;a:b"
    assert env["OWN_FLAGS"] == "-w -x -y"
    assert env["BASE_USER"] == f"{base} {app}"
    assert "UNWANTED" not in env


def with_run_environment(spack):
    body = """
        def setup_dependent_run_environment(self, env, dependent_spec):
            env.set("BASE_USER", f"{self.prefix} {dependent_spec.prefix}")
    """
    spack.library("base", body=body)
    spack.library("app", "base", RUN_ENVIRONMENT)


def test_load_and_modules_need_no_python(hpcpkg, spack):
    with_run_environment(spack)
    hpcpkg("install", "app")
    hpcpkg.env["HPCPKG_PYTHON"] = "/bin/false"
    check_run_environment(hpcpkg)
    root, prefix = hpcpkg.directory / "modules", hpcpkg.prefix("app")
    for kind in ("tcl", "lmod"):
        hpcpkg("module", kind, "refresh", "--root", root / kind)
    tcl, lua = (next((root / kind).glob("app/*")).read_text() for kind in ("tcl", "lmod"))
    assert f'prepend-path --delim ";" "OWN_LIST" "{prefix}/?.lua"' in tcl
    assert f'prepend_path("OWN_LIST", "{prefix}/?.lua", ";")' in lua
    command = " ".join(hpcpkg.command())
    script = f"""
        eval "$({command} load --sh app)"; eval "$({command} unload --sh app)"; echo "$OWN_LIST"
    """
    assert output_of("sh", "-c", script, env=hpcpkg.env | {"OWN_LIST": "a:b"}) == "a:b\n"


@pytest.mark.parametrize("by", ["name", "hash", "lockfile"])
def test_a_machine_with_only_a_cache_needs_no_python_and_no_repository(hpcpkg, spack, by):
    with_run_environment(spack)
    cache, stack = hpcpkg.directory / "cache", hpcpkg.directory / "stack"
    write(stack / "hpcpkg.yaml", "specs: [app]\nview: false")
    hpcpkg("key", "create", "site")
    hpcpkg("-e", stack, "install")
    hpcpkg("buildcache", "push", cache, "app")
    digest = hpcpkg.nodes("app")["app"]["hash"]
    user = other_machine(hpcpkg, hpcpkg.directory / "a/much/longer/path", cache)
    user.env["HPCPKG_PYTHON"] = "/bin/false"
    for gone in (spack.root, spack.sources, hpcpkg.home / "store"):
        shutil.rmtree(gone)

    words = {"name": ["app"], "hash": [f"/{digest}"], "lockfile": ["-e", stack]}[by]
    user("install", *words)
    assert user("run", "app", "--", "app").stdout == "2"
    user("verify", "app")
    check_run_environment(user)


def test_python_packages_import_from_a_view(hpcpkg, spack):
    modules = f"lib/python{sys.version_info.major}.{sys.version_info.minor}/site-packages"
    statements = f"""
        with working_dir(join_path(prefix, "{modules}", "shared"), create=True):
            install(join_path(self.stage.source_path, "*.py"), ".")
            touch("__init__.py")
            Executable("{sys.executable}")("-m", "compileall", "-f", "-d", self.name, ".")
        mkdirp(prefix.join(".spack"))
        install("README", prefix.join(".spack"))
    """
    body = f"""
        def setup_run_environment(self, env):
            env.prepend_path("PYTHONPATH", self.prefix.join("{modules}"))
    """
    for name in ("one", "two"):
        files = {f"{name}.py": f"NAME = '{name}'", "README": name}
        spack.scripted(f"py-{name}", statements, body, files=files)
    stack = write(hpcpkg.directory / "stack/hpcpkg.yaml", "specs: [py-one, py-two]").parent
    hpcpkg("-e", stack, "install")
    program = "from shared import one, two; print(one.NAME, two.NAME)"
    script = hpcpkg("env", "activate", "--sh", stack).stdout
    said = output_of("sh", "-c", f'{script}\n{sys.executable} -B -c "{program}"')
    assert said == "one two\n"


def test_an_external_extension_extends_the_graphs_interpreter(hpcpkg, spack):
    body = """
        extendable = True
        def setup_dependent_run_environment(self, env, dependent_spec):
            if dependent_spec.package.extends(self.spec):
                env.prepend_path("SNAKEPATH", dependent_spec.prefix.modules)
    """
    spack.scripted("snake", body=body)
    spack.scripted("snake-kit", body='extends("snake")')
    check = 'import os; assert spec["snake-kit"].prefix.modules in os.environ["SNAKEPATH"]'
    spack.scripted("app", check, 'extends("snake")\ndepends_on("snake-kit", type=("build", "run"))')
    kit = write(hpcpkg.directory / "kit/stamp", "").parent
    hpcpkg.config(f"packages: {{snake-kit: {{externals: [{{spec: snake-kit@1, prefix: {kit}}}]}}}}")
    hpcpkg("install", "app")
    path = variables(hpcpkg, "app")["SNAKEPATH"]
    assert path == f"{hpcpkg.prefix('app')}/modules:{kit}/modules"


def test_a_detected_tool_serves_with_the_variants_that_spack_gives_it(hpcpkg, spack):
    spack.scripted("app", body='depends_on("perl", type=("build", "run"))')
    assert "threads" in hpcpkg.nodes("app")["perl"]["variants"]
    hpcpkg("install", "app")
    hpcpkg("verify", "app")


@pytest.mark.parametrize(
    ("own", "seen"), [((), "80;90"), (("-DCMAKE_CUDA_ARCHITECTURES=90-real",), "90-real")]
)
def test_cmake_is_told_the_gpu_architectures_if_the_package_does_not(hpcpkg, spack, own, seen):
    body = """
        variant("cuda_arch", values=any_combination_of("80", "90"), description="")
        def setup_build_environment(self, env):
            self.module.cmake = which("cmake")
    """
    statements = f"""
        cmake("-E", "true")
        cmake("-DOUT=" + prefix.seen, *{own}, ".")
    """
    script = 'project(app NONE)\nfile(WRITE ${OUT} "${CMAKE_CUDA_ARCHITECTURES}")'
    spack.scripted("app", statements, body, files={"CMakeLists.txt": script})
    hpcpkg("install", "app", "cuda_arch=80,90")
    assert (hpcpkg.prefix("app") / "seen").read_text() == seen


def test_a_pipeline_builds_spack_packages(hpcpkg, spack):
    spack.library("base")
    spack.library("app", "base")
    (hpcpkg.directory / "cache").mkdir()
    hpcpkg("key", "create", "site")
    stack = hpcpkg.directory / "stack"
    write(stack / "hpcpkg.yaml", "specs: [app]\nmirrors: {site: ../cache}")
    jobs = jobs_of(hpcpkg("-e", stack, "ci", "generate").stdout)
    for name, job in sorted(jobs.items(), reverse=True):
        runner = other_machine(hpcpkg, hpcpkg.directory / name.partition("@")[0], trusts=False)
        runner.options += ["--repo", spack.root]
        runner.env["HPCPKG_SIGNING_KEY"] = hpcpkg("key", "export", "--secret", "site").stdout
        runner("-e", stack, "ci", "rebuild", env={"HPCPKG_JOB_HASHES": hashes_of(job)[0]})
    hpcpkg("-e", stack, "install", "--cache-only")
    assert output_of(hpcpkg.prefix("app") / "bin/app") == "2"


@pytest.mark.slow
def test_slurm_builds_spack_packages(hpcpkg, spack):
    with_run_environment(spack)
    with cluster() as slurm:
        hpcpkg.env |= slurm.env
        assert "Submitted app@" in hpcpkg("install", "--slurm", "app").stderr
    check_run_environment(hpcpkg)
