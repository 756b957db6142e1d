"""Splicing, with real compilers: what is made, what is refused, and what the rest makes of it."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from caches import other_machine, prefixes_in
from harness import output_of, write
from libraries import compile_library, declare, loaded_by, rpath_of
from packages import needs_nvcc

SAY = 'int puts(const char *); void say(void) { puts("%s"); }'
MID = "void say(void); void mid(void) { say(); }"
APP = "void mid(void); int main(void) { mid(); }"
DIRECT = "void say(void); int main(void) { say(); }"


def recipe(hpcpkg, name, scripts, more=""):
    """A recipe with a shell script for each version. Each has the prefix in $P."""
    when = {
        f"@={version}": {"steps": {"install": [{"run": ["sh", "-ec", script]}]}}
        for version, script in scripts.items()
    }
    head = f'source: none\nversions: {json.dumps(list(scripts))}\nenv: {{P: "${{prefix}}"}}\n'
    hpcpkg.recipe(name, f"{head}build_depends: [c]\nwhen: {json.dumps(when)}\n{more}\n")


def library(name, source, flags=""):
    return (
        f"mkdir -p $P/lib; echo '{source}' | "
        f"$CC -shared -fPIC -xc - -Wl,-soname,lib{name}.so {flags} -o $P/lib/lib{name}.so"
    )


def program(source, flags):
    return f"mkdir -p $P/bin; echo '{source}' | $CC -xc - {flags} -o $P/bin/app"


def splice(hpcpkg, *words):
    (line,) = hpcpkg("splice", *words).stdout.splitlines()
    return Path(line)


def refusal(hpcpkg, *words, status=1):
    """The one error of a splice that changes nothing."""
    before = prefixes_in(hpcpkg)
    done = hpcpkg("splice", *words, status=status)
    assert done.stderr.count("error:") == 1 and not done.stdout
    assert prefixes_in(hpcpkg) == before
    return done.stderr


def says(prefix):
    return output_of(prefix / "bin/app", env={}).strip()


def hash_of(prefix):
    return prefix.name[-32:]


def splice_config(hpcpkg, **rule):
    hpcpkg.config(json.dumps({"concretizer": {"splice": {"explicit": [rule]}}}))


@pytest.fixture
def stack(hpcpkg):
    """app links mid, which links say@1. say@2 is installed too."""
    versions = {version: library("say", SAY % version) for version in "123"}
    recipe(hpcpkg, "say", versions, "abi: say")
    recipe(hpcpkg, "mid", {"1": library("mid", MID, "-lsay")}, "depends: [say]")
    more = 'depends: [mid]\nrun_env: {APP_USES: "${prefix},${^say.prefix}"}'
    recipe(hpcpkg, "app", {"1": program(APP, "-lmid") + "; echo $P > $P/where"}, more)
    hpcpkg("install", "app", "^say@1", "say@2")
    return hpcpkg


def test_the_package_and_those_between_are_new_and_the_original_stays(stack):
    original, old = stack.prefix("app"), stack.prefix("say@1")
    planned = splice(stack, "--dry-run", "app", "say@2")
    assert not planned.exists()
    spliced = splice(stack, "app", "say@2")
    assert spliced == planned != original and (says(original), says(spliced)) == ("1", "2")
    assert stack.installed() == ["app", "app", "mid", "mid", "say", "say"]
    assert (spliced / "where").read_text().strip() == str(spliced)
    assert not any(old.name in entry for entry in rpath_of(spliced / "bin/app"))
    record = json.loads((spliced / ".hpcpkg/install.json").read_text())["nodes"][0]
    assert record["build_spec"] == hash_of(original)
    assert record["built_against"] == [f"say@1/{hash_of(old)}"]
    assert stack.json("find", "app", "^say@2")[0]["build_spec"] == hash_of(original)
    assert "spliced from" in stack("diff", f"/{hash_of(original)}", f"/{hash_of(spliced)}").stdout
    assert hash_of(original) in stack("sbom", "app", "^say@2").stdout
    assert f"{spliced},{stack.prefix('say@2')}" in stack("load", "--sh", "app", "^say@2").stdout
    stack("module", "tcl", "refresh", "-y", "--root", "tcl")
    assert any(str(spliced) in it.read_text() for it in stack.directory.glob("tcl/**/app/1*"))
    stack("verify", "--all")
    # The same splice again makes nothing, and the way back leads to the original.
    assert splice(stack, "app ^say@1", "say@2") == spliced
    assert splice(stack, f"/{hash_of(spliced)}", "say@1") == original
    assert "already installed" in stack("install", "app", "^say@2").stderr
    assert len(stack.installed()) == 6


@pytest.mark.slow
def test_a_splice_outlives_its_original_and_can_be_spliced_again(stack):
    original, spliced = stack.prefix("app"), splice(stack, "app", "say@2")
    stack("mark", "--implicit", "app", "^say@1")
    stack("gc", "-y")
    stack("reindex")
    assert stack.installed() == ["app", "mid", "say"] and says(spliced) == "2"
    stack("install", "say@3")
    again = splice(stack, "app", "say@3")
    assert says(again) == "3"
    assert stack.json("find", f"/{hash_of(again)}")[0]["build_spec"] == hash_of(original)
    stack("verify", "--all")


@pytest.mark.slow
def test_a_splice_goes_through_a_cache_and_a_lockfile(stack, tmp_path):
    spliced = splice(stack, "app", "say@2")
    stack("key", "create", "site")
    stack("buildcache", "push", tmp_path / "cache", "app", "^say@2")
    user = other_machine(stack, tmp_path / "a-longer-home", tmp_path / "cache")
    user("install", "--cache-only", "app")
    assert says(user.prefix("app")) == "2" and user.prefix("app").name == spliced.name
    user("verify", "--all")

    # With no cache, the lockfile says what to build first.
    env = write(tmp_path / "env/hpcpkg.yaml", f"hpcpkg: {{specs: [app/{hash_of(spliced)}]}}").parent
    stack("-e", env, "concretize")
    builder = other_machine(stack, tmp_path / "builder", trusts=False)
    builder("-e", env, "install")
    assert says(builder.prefix(f"/{hash_of(spliced)}")) == "2"


def test_a_mirror_gets_the_sources_of_the_build_spec(hpcpkg):
    for name in ("one", "two"):
        hpcpkg.package(name, "provides: [talk]\nsteps: {install: [{copy: [README, '${prefix}/']}]}")
    hpcpkg.package("app", "depends: [talk]\nsteps: {install: [{copy: [README, '${prefix}/']}]}")
    hpcpkg("install", "app", "^one", "two")
    spliced = hash_of(splice(hpcpkg, "app", "two"))
    lines = hpcpkg("mirror", "create", "-d", "mirror", f"/{spliced}").stdout.splitlines()
    assert sorted(line.split("@")[0] for line in lines) == ["app", "one", "two"]


def test_what_is_not_linked_or_not_there_is_refused(stack):
    recipe(stack, "other", {"1": library("other", "int other;")})
    stack("install", "other")
    error = refusal(stack, "app", "other")
    assert "does not link other" in error and "it links mid, say" in error
    assert "already links say@1" in refusal(stack, "app", "say@1")
    assert "no install or external matches say@3" in refusal(stack, "app", "say@3")
    assert "say matches 2 installs" in refusal(stack, "app", "say")
    assert "no installed package matches" in refusal(stack, "nothing", "say@2")
    assert "two specs" in refusal(stack, "app", "say@2", "other", status=2)
    assert "two specs" in refusal(stack, "", "say@2", status=2)


def test_a_refusal_at_the_top_leaves_nothing_of_those_between(hpcpkg):
    both = SAY % "1" + "void extra(void) {}"
    recipe(hpcpkg, "say", {"1": library("say", both), "2": library("say", SAY % "2")})
    recipe(hpcpkg, "mid", {"1": library("mid", MID, "-lsay")}, "depends: [say]")
    source = "void mid(void), extra(void); int main(void) { mid(); extra(); }"
    recipe(hpcpkg, "app", {"1": program(source, "-lmid -lsay")}, "depends: [mid]")
    hpcpkg("install", "app", "^say@1", "say@2")
    assert "bin/app needs the symbol extra, which say@2/" in refusal(hpcpkg, "app", "say@2")


VERSIONED = "void say(void) {} void other(void) {} int table[4] = {1}; int flag = 1;"
USER = (
    "extern int table[], flag; void say(void); int main(void) { say(); return !(*table * flag); }"
)


def external(prefix, source, script=None, soname="libsay.so.1"):
    flags = [f"-Wl,--version-script={write(prefix / 'map', script)}"] if script else []
    (prefix / "lib").mkdir(parents=True)
    (prefix / "lib/libsay.so").symlink_to(soname)
    compile_library(prefix / "lib" / soname, source, *flags)
    return prefix


@pytest.mark.parametrize("has_old", [True, False])
def test_every_way_in_which_an_external_may_fall_short(hpcpkg, tmp_path, has_old):
    everything = "V1 { global: *; };"
    old = external(tmp_path / "old", VERSIONED, everything)
    declare(hpcpkg, say=old)
    recipe(hpcpkg, "app", {"1": program(USER, "-lsay")}, "depends: [say]")
    hpcpkg("install", "app")
    cases = {
        "needs libsay.so.1, which say@": (VERSIONED, everything, "libsay.so.2"),
        "needs version V1 of libsay.so.1": (VERSIONED, None),
        "needs the symbol say@V1": (VERSIONED, "V1 { global: table; flag; }; V2 { global: *; };"),
        "needs the symbol flag@V1": (VERSIONED.replace("flag", "gone"), everything),
        "table, which had 16 bytes and has 32": (VERSIONED.replace("[4]", "[8]"), everything),
        "uses say as a function": (VERSIONED.replace("void say(void) {}", "int say;"), everything),
        "": (VERSIONED.replace("other", "newer"), everything),
    }
    externals = [{"spec": "say@1.0", "prefix": str(old)}] if has_old else []
    for number, case in enumerate(cases.values(), 2):
        prefix = external(tmp_path / f"new-{number}", *case)
        externals.append({"spec": f"say@{number}", "prefix": str(prefix)})
    write(tmp_path / "externals.yaml", json.dumps({"packages": {"say": {"externals": externals}}}))
    if not has_old:
        shutil.rmtree(old)
    for number, message in enumerate(cases, 2):
        assert not message or message in refusal(hpcpkg, "app", f"say@{number}")
    spliced = splice(hpcpkg, "app", f"say@{number}")
    assert loaded_by(spliced / "bin/app")["libsay.so.1"].is_relative_to(prefix)
    subprocess.run([spliced / "bin/app"], check=True)


@pytest.mark.slow
def test_without_the_old_library_a_plugin_may_still_leave_symbols_to_its_host(hpcpkg, tmp_path):
    declare(hpcpkg, say=external(tmp_path / "old", SAY % "1" + "void unrelated(void) {}"))
    plugin = (
        "void say(void), host(void), unrelated(void); void f(void) {say(); host(); unrelated();}"
    )
    host = program("void host(void) {} int main(void) {}", "-rdynamic")
    recipe(hpcpkg, "app", {"1": f"{library('plugin', plugin, '-lsay')}; {host}"}, "depends: [say]")
    hpcpkg("install", "app")
    shutil.rmtree(tmp_path / "old")
    declare(hpcpkg, "2", say=external(tmp_path / "lacking", SAY % "2"))
    error = refusal(hpcpkg, "app", "say")
    assert "needs the symbol unrelated" in error and "symbol host" not in error
    declare(hpcpkg, "3", say=external(tmp_path / "whole", SAY % "3" + "void unrelated(void) {}"))
    splice(hpcpkg, "app", "say")


@pytest.mark.parametrize(
    ("flags", "message"),
    [("", "has say linked in statically"), ("-s", "does not link a shared library of say")],
)
def test_a_library_that_was_linked_statically_is_refused(hpcpkg, flags, message):
    archive = f"; echo '{SAY % 'a'}' | $CC -c -xc - -o say.o; ar rc $P/lib/libsay.a say.o"
    recipe(hpcpkg, "say", {version: library("say", SAY % version) + archive for version in "12"})
    recipe(hpcpkg, "app", {"1": program(DIRECT, f"-l:libsay.a {flags}")}, "depends: [say]")
    hpcpkg("install", "app", "^say@1", "say@2")
    assert message in refusal(hpcpkg, "app", "say@2")


@pytest.mark.slow
def test_recipes_can_forbid_what_the_symbols_allow(hpcpkg):
    more = 'abi: "say-${version | upto 1}"\nvariants: {cuda_arch: {values: [80, 90], default: 80}}'
    versions = ("1.0", "1.1", "1.9", "2.0")
    recipe(hpcpkg, "say", dict.fromkeys(versions, library("say", SAY % "")), more)
    recipe(hpcpkg, "app", {"1": program(DIRECT, "-lsay")}, 'depends: ["say@:1.5,2"]')
    hpcpkg("install", "app", "^say@1.0", "say@1.1", "cuda_arch=90", "say@1.9", "say@2.0")
    assert "has the ABI 'say-1', and say@2.0" in refusal(hpcpkg, "app", "say@2.0")
    assert "has no device code for sm_80" in refusal(hpcpkg, "app", "say@1.1")
    assert "say@:1.5" in refusal(hpcpkg, "app", "say@1.9")


@needs_nvcc
@pytest.mark.slow
def test_an_external_with_device_code_for_another_gpu_is_refused(hpcpkg, tmp_path):
    source = write(tmp_path / "say.cu", 'extern "C" { __global__ void kernel() {} void say() {} }')
    for arch in ("80", "90"):
        (tmp_path / arch / "lib").mkdir(parents=True)
        flags = ["-shared", "-Xcompiler", "-fPIC", f"-arch=sm_{arch}"]
        output_of("nvcc", *flags, source, "-o", tmp_path / arch / "lib/libsay.so")
    declare(hpcpkg, say=tmp_path / "90")
    more = "depends: [say]\nvariants: {cuda_arch: {values: [90], default: 90}}"
    recipe(hpcpkg, "app", {"1": program(DIRECT, "-lsay")}, more)
    hpcpkg("install", "app")
    declare(hpcpkg, "2", say=tmp_path / "80")
    assert "libsay.so has no device code for sm_90, only sm_80" in refusal(hpcpkg, "app", "say")
    declare(hpcpkg, "3", say=shutil.copytree(tmp_path / "90", tmp_path / "newer"))
    splice(hpcpkg, "app", "say")


def test_an_external_that_would_bring_the_old_library_back_is_refused(hpcpkg, tmp_path):
    old = external(tmp_path / "old", SAY % "1")
    flags = [f"-L{old}/lib", "-lsay", f"-Wl,-rpath,{old}/lib"]
    compile_library(tmp_path / "mid/lib/libmid.so", MID, *flags)
    declare(hpcpkg, say=old, mid=tmp_path / "mid")
    abi = "abi: say\nabi_libraries: {main: [libsay.so.1, libspeak.so.1]}"
    recipe(hpcpkg, "say", {"2": library("speak", SAY % "2").replace(".so", ".so.1")}, abi)
    source = "void mid(void), say(void); int main(void) { mid(); say(); }"
    recipe(hpcpkg, "app", {"1": program(source, "-lmid -lsay")}, "depends: [mid, say]")
    hpcpkg("install", "app", "^say@1.0", "say@2")
    assert "libmid.so, which would still need libsay.so.1" in refusal(hpcpkg, "app", "say@2")


def test_a_path_that_has_no_room_to_grow_is_refused(hpcpkg, tmp_path):
    declare(hpcpkg, say=external(tmp_path / "a", SAY % "1"))
    source = 'int puts(const char *); int main(void) { puts("${^say.prefix}/data"); }'
    script = program(source, "-Wl,--no-as-needed -lsay")
    recipe(hpcpkg, "app", {"1": script}, "depends: [say]")
    hpcpkg("install", "app")
    declare(hpcpkg, "2", say=external(tmp_path / "much-longer", SAY % "2"))
    assert "too few for" in refusal(hpcpkg, "app", "say")
    declare(hpcpkg, "3", say=external(tmp_path / "b", SAY % "3"))
    assert says(splice(hpcpkg, "app", "say")) == f"{tmp_path}/b/data"


def test_providers_of_one_abi_may_have_other_sonames_and_dependencies(hpcpkg, tmp_path):
    script = "echo 'V1 { global: *; };' > map; "
    abi = "provides: [talk]\nabi: talk\nabi_libraries: {main: [libsay.so, libsay-at-length.so]}"
    recipe(hpcpkg, "helper", {"1": library("helper", "int helper;")})
    first = script + library("say", SAY % "one", "-Wl,--version-script=map")
    second = script + library("say-at-length", SAY % "two", "-Wl,--version-script=map")
    recipe(hpcpkg, "one", {"1": first}, f"{abi}\ndepends: [helper]")
    recipe(hpcpkg, "two", {"1": second}, abi)
    recipe(hpcpkg, "app", {"1": program(DIRECT, "-lsay")}, "depends: [talk]")
    hpcpkg("install", "app", "^one", "two")
    spliced = splice(hpcpkg, "app", "two")
    assert says(spliced) == "two" and "helper" not in ":".join(rpath_of(spliced / "bin/app"))
    # The new soname lies in the RPATH's room, and has to survive the next relocation.
    hpcpkg("key", "create", "site")
    hpcpkg("buildcache", "push", tmp_path / "cache", "app", "^two")
    user = other_machine(hpcpkg, tmp_path / "user", tmp_path / "cache")
    user("install", "--cache-only", "app")
    assert says(user.prefix("app")) == "two"
    user("verify", "--all")


@pytest.mark.slow
def test_transitive_and_intransitive(hpcpkg):
    recipe(hpcpkg, "say", {version: library("say", SAY % version) for version in "12"})
    recipe(hpcpkg, "mid", dict.fromkeys("12", library("mid", MID, "-lsay")), "depends: [say]")
    source = "void mid(void), say(void); int main(void) { mid(); say(); }"
    recipe(hpcpkg, "app", {"1": program(source, "-lmid -lsay")}, "depends: [mid, say]")
    hpcpkg("install", "app", "^mid@1", "^say@1", "mid@2", "^say@2")
    app, mid = (f"/{hash_of(hpcpkg.prefix(it))}" for it in ("app", "mid@2"))
    assert says(splice(hpcpkg, app, mid)) == "2\n2"
    assert says(splice(hpcpkg, "--intransitive", app, mid)) == "1\n1"
    splice_config(hpcpkg, target="mid@1", replacement=f"mid{mid}", transitive=False)
    nodes = hpcpkg.nodes(app)
    assert (nodes["mid"]["version"], nodes["say"]["version"]) == ("2", "1")
    hpcpkg("verify", "--all")


def test_config_puts_a_cached_build_on_an_external_that_its_builder_never_saw(hpcpkg, tmp_path):
    declare(hpcpkg, say=external(tmp_path / "builders", SAY % "builder"))
    recipe(hpcpkg, "mid", {"1": library("mid", MID, "-lsay")}, "depends: [say]")
    recipe(hpcpkg, "app", {"1": program(APP, "-lmid")}, "depends: [mid]")
    hpcpkg("install", "app")
    hpcpkg("key", "create", "site")
    hpcpkg("buildcache", "push", tmp_path / "cache", "app")
    shutil.rmtree(tmp_path / "builders")
    user = other_machine(hpcpkg, tmp_path / "user", tmp_path / "cache")
    splice_config(user, target="say", replacement="say@2")
    declare(user, "2", say=external(tmp_path / "lacking", "int nothing;"))
    assert "needs the symbol say" in user("install", "--cache-only", "app", status=1).stderr
    assert not prefixes_in(user)
    declare(user, "2", say=external(tmp_path / "the-sites-own", SAY % "site"))
    for spec in ("app", f"/{hash_of(hpcpkg.prefix('app'))}"):
        user("install", "--cache-only", spec)
        assert user.installed() == ["app", "mid"] and says(user.prefix("app")) == "site"
    user("verify", "--all")


@pytest.mark.slow
def test_config_splices_an_environment(stack, tmp_path):
    rule = {"target": "say@1", "replacement": f"say/{hash_of(stack.prefix('say@2'))}"}
    manifest = {
        "specs": ["app ^say@1"],
        "view": True,
        "concretizer": {"splice": {"explicit": [rule]}},
    }
    env = write(tmp_path / "env/hpcpkg.yaml", json.dumps({"hpcpkg": manifest})).parent
    done = stack("-e", env, "install")
    assert "no longer satisfies" in done.stderr and "Building" not in done.stderr
    assert says(env / ".hpcpkg-env/view") == "2"
    assert "Splicing" not in stack("-e", env, "install").stderr


@pytest.mark.slow
def test_automatic_splicing_takes_the_recipes_word(stack):
    stack.config("concretizer: {splice: {automatic: true}}")

    def actions(*words):
        nodes = stack.json("install", "--dry-run", *words)["nodes"]
        return [node["action"] for node in nodes if not node["external"]]

    assert actions("app", "^say@3") == ["build", "splice", "splice"]
    assert actions("--fresh", "app", "^say@3") == ["build"] * 3
    stack("install", "app", "^say@3")
    assert says(stack.prefix("app", "^say@3")) == "3"
    path = stack.repo / "say/recipe.yaml"
    path.write_text(path.read_text().replace("abi: say", ""))
    assert actions("app", "^say@2") == ["installed", "build", "build"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{explicit: [{target: mpi}]}", "needs a 'target' and a 'replacement'"),
        ("{explicit: [{target: mpi, replacement: '+cuda'}]}", "has to name a package or a hash"),
        ("{explicit: [{target: mpi, replacement: a, transitiv: true}]}", "transitive"),
        ("{explicit: [{target: 'mpi@@', replacement: a}]}", "mpi@@"),
        ("{automatic: perhaps}", "automatic"),
        ("true", "splice"),
    ],
)
def test_bad_config_is_refused_with_its_place(hpcpkg, text, message):
    path = hpcpkg.config(f"concretizer: {{splice: {text}}}")
    error = hpcpkg("spec", "zlib", status=2).stderr
    assert f"{path.name}:1:" in error and message in error


def test_a_spliced_working_tree_follows_its_edits(stack, tmp_path):
    def edit(word):
        source = f"int puts(const char *); {MID.replace('say(); ', f'puts({word}); say(); ')}"
        write(tmp_path / "env/mid/mid.c", source)

    script = "mkdir -p $P/lib; $CC -shared -fPIC mid.c -lsay -o $P/lib/libmid.so"
    recipe(stack, "mid", {"1": script}, "depends: [say]")
    splice_config(stack, target="say", replacement="say@2")
    write(tmp_path / "env/hpcpkg.yaml", "specs: [app ^say@1]\ndevelop: {mid: {spec: mid@1}}")
    for word in ("first", "second"):
        edit(f'"{word}"')
        stack("-e", "env", "install")
        assert says(tmp_path / "env/.hpcpkg-env/view").split() == [word, "2"]
    assert "already installed" in stack("-e", "env", "install").stderr
    stack("verify", "--all")


def test_requirements_apply_to_what_config_splices_from(stack, tmp_path):
    stack.config("packages: {say: {require: '@1'}}")
    splice_config(stack, target="say", replacement="say@2")
    write(tmp_path / "env/hpcpkg.yaml", "specs: [app]")
    stack("-e", "env", "install")
    assert says(tmp_path / "env/.hpcpkg-env/view") == "2"
    assert "nothing to upgrade" in stack("-e", "env", "upgrade").stderr
