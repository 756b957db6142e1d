"""The sources of Spack's packages: other checksums, chosen submodules, and tarballs of clones."""

import hashlib
import shutil
import tarfile
import zlib

import pytest
from git_repos import Repository
from harness import tarball, write
from sources import REMOTE
from webserver import WebServer

from spack_packages import SpackRepo

COPY = 'install_tree(".", prefix.tree)'


@pytest.fixture
def spack(hpcpkg):
    return SpackRepo(hpcpkg)


def installed_files(hpcpkg, spec="app"):
    tree = hpcpkg.prefix(spec) / "tree"
    files = (path for path in tree.rglob("*") if path.is_file() and path.name != ".gitmodules")
    return {str(path.relative_to(tree)): path.read_text() for path in files}


@pytest.mark.parametrize("algorithm", ["sha224", "sha384", "sha512"])
def test_the_other_sha2_checksums_are_verified(hpcpkg, spack, algorithm):
    archive = tarball(spack.sources / "app-1.0.tar.gz", {"file": "right"})
    right = archive.read_bytes()
    digest = hashlib.new(algorithm, right).hexdigest()
    spack.scripted("app", COPY, source=f'url="file://{archive}", {algorithm}="{digest}"')
    assert hpcpkg.nodes("app")["app"]["source"] == f"{algorithm}:{digest}"
    tarball(archive, {"file": "wrong"})
    assert f"wrong {algorithm} checksum" in hpcpkg("fetch", "app", status=1).stderr

    archive.write_bytes(right)
    mirror = hpcpkg.directory / "mirror"
    hpcpkg("mirror", "create", "-d", mirror, "app")
    assert (mirror / f"_source-cache/archive/{digest[:2]}/{digest}.tar.gz").exists()
    archive.unlink()
    hpcpkg("fetch", "app")
    shutil.rmtree(hpcpkg.home / "cache/sources")
    hpcpkg("mirror", "add", "site", mirror)
    hpcpkg("install", "app")
    assert installed_files(hpcpkg) == {"file": "right"}


@pytest.mark.parametrize(
    ("tail", "expand", "extension"),
    [
        ("app-1.0-py3-none-any.whl", False, ""),
        ("app-1.0.tar.bz2/download", True, ".tar.bz2"),
        ("get.cgi?file=app-1.0.tgz", True, ".tgz"),
    ],
)
def test_a_web_mirror_is_asked_for_spacks_name_of_a_file(hpcpkg, spack, tail, expand, extension):
    content = tarball(spack.sources / "any", {"file": "right"}).read_bytes()
    digest = hashlib.sha256(content).hexdigest()
    spack.scripted("app", source=f'url="{REMOTE}/{tail}", sha256="{digest}", expand={expand}')
    with WebServer() as server:
        server.files[f"/_source-cache/archive/{digest[:2]}/{digest}{extension}"] = content
        hpcpkg("mirror", "add", "site", server.url)
        hpcpkg("fetch", "app")


def test_only_the_submodules_that_a_function_chooses_are_fetched(hpcpkg, spack, tmp_path):
    top = Repository(tmp_path / "top", "top")
    for name in ("extra", "private"):
        top.git("submodule", "add", Repository(tmp_path / name, name).url, f"tpl/{name}")
    source = f'git="{top.url}", commit="{top.commit("with submodules")}", submodules=lambda pkg: '
    shutil.rmtree(tmp_path / "private")
    body = 'variant("extra", default=False)'
    chooser = '["tpl/extra"] if pkg.spec.satisfies("+extra") else []'
    spack.scripted("app", COPY, body, source=source + chooser)
    for spec, more in (("app~extra", {}), ("app+extra", {"tpl/extra/file": "extra"})):
        hpcpkg("install", spec)
        assert installed_files(hpcpkg, spec) == {"file": "with submodules"} | more

    before = hpcpkg.nodes("app+extra")["app"]["hash"]
    path = spack.scripted("app", COPY, body, source=source + "1 / 0")
    assert hpcpkg.nodes("app+extra")["app"]["hash"] != before
    said = hpcpkg("fetch", "app", status=1).stderr
    assert "cannot tell the submodules of app@1.0" in said and f"{path}:8" in said


class SpacksClone:
    """A shallow clone with a submodule, whose upstream is out of reach, as Spack packs it."""

    def __init__(self, hpcpkg, spack):
        top = hpcpkg.directory
        upstream, inner = Repository(top / "upstream", "one"), Repository(top / "inner", "inner")
        upstream.git("submodule", "add", inner.url, "inner")
        upstream.git("config", "-f", ".gitmodules", "submodule.inner.url", "../inner.git")
        self.commit, self.parent = upstream.commit("two"), upstream.first
        self.blob = upstream.git("rev-parse", "HEAD:file")
        self.directory, self.mirror = top / "clone", top / "mirror"
        inner.directory.rename(top / "inner.git")
        upstream.git("clone", "--depth=1", "--recurse-submodules", upstream.url, self.directory)
        self.spack = spack
        self.declare(f'commit="{self.commit}"')

    def declare(self, which):
        source = f'git="{REMOTE}/org/app.git", {which}, submodules=True'
        self.spack.scripted("app", COPY, source=source)

    def pack(self, name="app/app-1.0.tar.gz"):
        (self.mirror / name).parent.mkdir(parents=True, exist_ok=True)
        with tarfile.open(self.mirror / name, "w:gz") as archive:
            archive.add(self.directory, "spack-src")
        return self.mirror / name


@pytest.fixture
def clone(hpcpkg, spack):
    return SpacksClone(hpcpkg, spack)


@pytest.mark.parametrize("served", [False, True])
def test_a_tarball_of_a_clone_gives_the_files_of_the_commit(hpcpkg, clone, served):
    write(clone.directory / "file", "edited")
    write(clone.directory / "inner/added", "added")
    clone.pack(*[f"_source-cache/git/org/app.git/{clone.commit}.tar.gz"] * served)
    with WebServer() as server:
        server.add_directory(clone.mirror, "/spack")
        hpcpkg("mirror", "add", "site", f"{server.url}/spack" if served else clone.mirror)
        hpcpkg("install", "app")
    assert installed_files(hpcpkg) == {"file": "two", "inner/file": "inner"}


@pytest.mark.parametrize(
    ("fault", "complaint"),
    [
        ("no .git", "it has no .git directory"),
        ("another commit", "does not hold the whole of commit"),
        ("a wrong object", "does not hold the whole of commit"),
        ("only a tag", "cannot be verified, since the version names no commit"),
    ],
)
def test_a_tarball_that_cannot_be_verified_is_refused(hpcpkg, clone, fault, complaint):
    objects = clone.directory / ".git/objects"
    if fault == "no .git":
        shutil.rmtree(objects.parent)
    elif fault == "a wrong object":
        shutil.rmtree(objects)
        shutil.copytree(hpcpkg.directory / "upstream/.git/objects", objects)
        (objects / clone.blob[:2] / clone.blob[2:]).unlink()
        (objects / clone.blob[:2] / clone.blob[2:]).write_bytes(zlib.compress(b"blob 3\0bad"))
    else:
        clone.declare('tag="v1"' if fault == "only a tag" else f'commit="{clone.parent}"')
    path = clone.pack()
    hpcpkg("mirror", "add", "site", clone.mirror)
    said = hpcpkg("install", "app", status=1).stderr
    assert complaint in said and str(path) in said and "git clone --mirror" in said
    assert hpcpkg.installed() == []


def test_upstream_serves_where_a_tarball_is_refused(hpcpkg, spack, clone):
    url = f"file://{hpcpkg.directory}/upstream"
    spack.scripted("app", COPY, source=f'git="{url}", commit="{clone.parent}"')
    path = clone.pack()
    hpcpkg("mirror", "add", "site", clone.mirror)
    assert f"cannot use {path}" in hpcpkg("install", "app").stderr
    assert installed_files(hpcpkg) == {"file": "one"}
