"""The driver's `index` command."""

import hashlib
import shutil

import pytest
from spack_driver import SAMPLE, driver, index, write_package

pytestmark = pytest.mark.standalone


@pytest.fixture(scope="module")
def records():
    return {record["name"]: record for record in index()}


def test_versions_are_listed_newest_first_with_their_sources(records):
    greet = records["greet"]
    assert greet["versions"] == [
        {"version": "main"},
        {"version": "2.0rc1"},
        {"version": "1.10", "preferred": True},
        {"version": "1.2"},
        {"version": "1.0", "deprecated": True},
    ]
    git = "https://greet.invalid/greet.git"
    assert greet["sources"] == {
        "main": {"git": git, "branch": "main", "submodules": "computed"},
        "2.0rc1": {"git": git, "commit": "0" * 40, "tag": "v2.0rc1"},
        "1.10": {"url": "https://greet.invalid/1.10/greet-1.10.tar.gz", "sha256": "0" * 64},
        "1.2": {"url": "https://old.invalid/greet.sh", "sha256": "0" * 64, "expand": False},
        "1.0": {"url": "https://greet.invalid/1.0/greet-1.0.tar.gz", "md5": "0" * 32},
    }


def test_a_package_is_described(records):
    greet = records["greet"]
    assert greet["summary"] == "A library that greets, from directories of its own."
    assert greet["licenses"] == [{"license": "MIT"}]
    assert (greet["tags"], greet["keywords"]) == (["build-tools"], ["build-tools", "friendly"])
    assert greet["provides"] == [{"spec": "greeting@:2", "when": "@1.10:"}]
    assert records["hello"]["phases"] == {
        "make": ["build", "install"],
        "cmake": ["cmake", "install"],
    }


def test_blocks_add_their_conditions_and_defaults_to_rules():
    [hello] = index("--constraints", "hello")
    assert hello["depends"] == [
        {"spec": "c", "types": ["build"]},
        {"spec": "greeting", "types": ["build", "link"]},
        {"spec": "toolbox@1:", "types": ["build"], "when": "@2:+tools"},
        {"spec": "greet", "types": ["build", "link"], "when": "moods=glad"},
    ]
    assert hello["conflicts"] == [{"spec": "moods=calm", "when": "@:1"}]
    assert hello["requires"] == [{"specs": ["%cc-kit", "%clang"], "policy": "any_of"}]
    systems, moods, _ = hello["variants"]
    assert (systems["values"], systems["value_when"]) == (["make", "cmake"], {"cmake": ["@2:"]})
    assert (moods["default"], moods["groups"]) == (["none"], [["none"], ["glad", "calm"]])


def test_a_patch_on_a_dependency_is_not_the_packages_own(records):
    path = SAMPLE / "packages/hello/louder.patch"
    file = {"file": str(path), "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
    own = {**file, "level": 1, "working_dir": "src", "reverse": True, "when": "@1"}
    assert records["hello"]["patches"] == [own]
    assert records["hello"]["dependency_patches"] == [
        {"on": "greet", "when": "moods=glad", "patch": {**file, "level": 0, "when": "@1.2"}}
    ]


def test_a_derived_package_has_its_bases_rules_and_files(records):
    fork = records["hello-fork"]
    assert fork["patches"] == records["hello"]["patches"]
    assert [v["default"] for v in fork["variants"] if v["name"] == "tools"] == [True]
    assert fork["files"][0] == str(SAMPLE / "packages/hello_fork/package.py")
    assert set(fork["files"][1:]) == set(records["hello"]["files"])
    assert str(SAMPLE / "build_systems/make.py") in fork["files"]


@pytest.mark.parametrize(
    ("body", "line", "message"),
    [
        ("version('1')\nnew_directive()", 5, "'new_directive' is not defined"),
        ("version('1')\nversion(", 5, "SyntaxError"),
        ("version('1')\ndepends_on('x', type='bild')", 5, "unknown dependency type"),
        ("depends_on('x@@1')", 4, "cannot read the spec"),
        ("with when('@1'):\n    conflicts('+x', when='@2')", 5, "contradicts"),
        ("with when('+x'):\n    raise SystemExit(3)", 5, "SystemExit"),
        ("v = macos_version()", 4, "does not implement Spack's 'macos_version'"),
    ],
)
def test_a_broken_package_has_its_place_and_spoils_no_other(tmp_path, body, line, message):
    path = write_package(tmp_path, "bad", body)
    write_package(tmp_path, "good", "print('noise')\ndepends_on('x')")
    bad, good = index(repos=[tmp_path])
    assert (bad["error"]["file"], bad["error"]["line"]) == (str(path), line)
    assert message in bad["error"]["message"]
    assert (good["versions"], good["depends"]) == ([], [{"spec": "x", "types": ["build", "link"]}])


def test_the_first_repository_wins_unless_a_namespace_is_given(tmp_path):
    write_package(tmp_path, "greet", "version('9')")
    first, second, absent = index("greet", "sample.greet", "absent", repos=[tmp_path, SAMPLE])
    assert (first["namespace"], second["namespace"]) == ("site", "sample")
    assert "no repository has" in absent["error"]["message"]


def test_a_repository_of_another_api_is_refused(tmp_path):
    (tmp_path / "repo.yaml").write_text("repo:\n  namespace: old\n")
    done = driver("index", "--repo", tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert "the package API is v1.0" in done.stderr


def test_a_package_may_give_the_url_of_only_some_versions(tmp_path):
    body = """
        urls = ["https://a.invalid/x-1.0.tgz", "https://b.invalid/x-1.0.tgz"]
        version("2.0")
        def url_for_version(self, version):
            if self.spec.satisfies("@:1"):
                return "https://old.invalid/x.tgz"
    """
    write_package(tmp_path, "some", body)
    source = {"url": "https://a.invalid/x-2.0.tgz", "mirrors": ["https://b.invalid/x-2.0.tgz"]}
    assert index(repos=[tmp_path])[0]["sources"] == {"2.0": source}


def test_a_file_in_the_working_directory_is_local(tmp_path):
    body = "url = f'file://{os.getcwd()}/paid-1.0.tgz'\nversion('2.0')"
    write_package(tmp_path, "paid", body, head="import os")
    assert index(repos=[tmp_path])[0]["sources"] == {"2.0": {"local": "paid-2.0.tgz"}}


@pytest.mark.parametrize(
    ("file", "old", "new", "changes"),
    [
        ("packages/hello/package.py", 'version("2.0"', 'version("3"); version("2.0"', False),
        ("packages/hello/package.py", "two build systems", "no summary", False),
        ("packages/hello/package.py", "hello.invalid/hello2", "moved.invalid/hello2", False),
        ("packages/hello/package.py", "def mark(self):", "def mark(self) -> None:  # why", False),
        ("packages/hello/package.py", '"toolbox@1:"', '"toolbox"', False),
        ("packages/hello/package.py", "NOBODY", "SOMEBODY", True),
        ("packages/hello/package.py", '["bin/hello"]', "[]", True),
        ("packages/hello/package.py", '"install", when="+tools"', '"install"', True),
        ("build_systems/make.py", "PREFIX=", "prefix=", True),
        ("packages/greet/package.py", "-shared", "-static", False),
    ],
)
def test_the_digest_follows_the_code_that_applies(tmp_path, records, file, old, new, changes):
    repo = shutil.copytree(SAMPLE, tmp_path / "copy")
    text = (repo / file).read_text()
    assert old in text
    (repo / file).write_text(text.replace(old, new))
    [fork] = index("hello-fork", repos=[repo])
    assert (fork["digest"] != records["hello-fork"]["digest"]) == changes


def test_the_digest_never_changes_by_itself(tmp_path):
    """Hashes of installs rest on it, under every version of Python and of hpcpkg."""
    body = """
        def install(self, spec, prefix, *rest, wide: int = 0, **more):
            with open(f"{prefix!r:>{wide}}/\\u00e9" "x", "w") as out:
                out.write({**more, 1: b"y"}[1][::2] if not rest else [x for x in rest if x < 1.5])
    """
    write_package(tmp_path, "fixed", body)
    [fixed] = index(repos=[tmp_path])
    assert fixed["digest"] == "9e8f16013d254e55614a989d2824899cb1bcb3d5cec8ec9adfcb93aee0bb456b"


def test_directives_in_blocks_and_among_arguments_stay_out_of_the_digest(tmp_path):
    body = """
        version("1.0", url="https://a.invalid/a-1.0.tgz")
        with when("@1:"):
            depends_on(
                "lib",
                patches=[
                    patch("https://a.invalid/fix", sha256="{}")
                ],
            )
            conflicts("+{}")
    """
    digests = set()
    for word in ("one", "two"):
        write_package(tmp_path, "app", body.format(word, word))
        (record,) = index("app", repos=[tmp_path])
        assert record["dependency_patches"][0]["patch"]["sha256"] == word
        digests.add(record["digest"])
    assert len(digests) == 1


def test_a_record_is_the_same_whatever_was_read_before(records):
    forwards = index("hello", "hello-fork", "hello")
    assert forwards == [records["hello"], records["hello-fork"], records["hello"]]
    assert index("hello-fork", "hello") == forwards[1:]
