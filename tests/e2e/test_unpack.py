"""Every kind of archive, and archives that try to leave the stage."""

import io
import os
import stat
import tarfile
import zipfile

import pytest
from harness import output_of, sha256, write
from sources import copying_recipe, staged

FILE, LINK, HARD = tarfile.REGTYPE, tarfile.SYMTYPE, tarfile.LNKTYPE


def use(hpcpkg, archive):
    copying_recipe(hpcpkg, {"url": f"file://{archive}", "sha256": sha256(archive)})


def pack(path, entries, mode=0o644):
    """Entries are (name, type, link target or content)."""
    with tarfile.open(path, "w") as archive:
        for name, kind, value in entries:
            info = tarfile.TarInfo(name)
            info.type, info.mode = kind, mode
            if kind == FILE:
                info.size = len(value)
            else:
                info.linkname = value
            archive.addfile(info, io.BytesIO(value.encode()))
    return path


@pytest.mark.parametrize("kind", ["tar", "tar.gz", "tar.xz", "txz", "tar.bz2", "tar.zst", "zip"])
def test_files_keep_their_content_mode_and_time(hpcpkg, tmp_path, kind):
    script = write(tmp_path / "top/sub/configure", "#!/bin/sh\n")
    script.chmod(0o755)
    os.utime(script, (1e9, 1e9))
    write(tmp_path / "top/naïve name", "text")
    os.link(script, tmp_path / "top/hard")
    (tmp_path / "top/soft").symlink_to("sub/configure")
    archive = tmp_path / f"pkg.{kind}"
    output_of(*(["zip", "-qry"] if kind == "zip" else ["tar", "caf"]), archive, "top", cwd=tmp_path)
    use(hpcpkg, archive)
    source = staged(hpcpkg)
    assert (source / "sub/configure").stat().st_mtime == 1e9
    assert os.access(source / "sub/configure", os.X_OK)
    assert (source / "naïve name").read_text() == "text"
    assert (source / "hard").read_text() == "#!/bin/sh\n"
    assert os.readlink(source / "soft") == "sub/configure"


def test_a_zip_file_with_utf8_names_and_no_top_folder(hpcpkg, tmp_path):
    with zipfile.ZipFile(tmp_path / "pkg.zip", "w") as archive:
        archive.writestr("ü/a", "a")
        archive.writestr("b", "b")
    use(hpcpkg, tmp_path / "pkg.zip")
    assert sorted(os.listdir(staged(hpcpkg))) == ["b", "ü"]


HOSTILE = {
    "dots": [("top/" + "../" * 30 + "{outside}/victim", FILE, "x")],
    "absolute": [("{outside}/victim", FILE, "x")],
    "through-link": [("top/l", LINK, "{outside}"), ("top/l/victim", FILE, "x")],
    "folder-through-link": [("top/l", LINK, "{outside}"), ("top/l/new", tarfile.DIRTYPE, "")],
    "folder-becomes-link": [("d/a", FILE, "x"), ("d", LINK, "{outside}"), ("d/victim", FILE, "x")],
    "hard-link": [("top/h", HARD, "{outside}/victim")],
    "hard-link-dots": [("top/h", HARD, "../" * 30 + "{outside}/victim")],
    "hard-link-through-link": [("top/l", LINK, "{outside}"), ("top/h", HARD, "top/l/victim")],
    "device": [("top/device", tarfile.CHRTYPE, "")],
    "pipe": [("top/pipe", tarfile.FIFOTYPE, "")],
    "long-name": [("a/" * 2000 + "b", FILE, "x")],
    "empty": [],
}


@pytest.fixture
def outside(tmp_path):
    """A folder that has to be the same after the test."""
    victim = write(tmp_path / "outside/victim", "safe")
    yield victim.parent
    assert os.listdir(victim.parent) == ["victim"]
    assert victim.read_text() == "safe" and victim.stat().st_nlink == 1


def assert_refused(hpcpkg, archive):
    use(hpcpkg, archive)
    error = hpcpkg("install", "pkg", status=1).stderr
    assert "cannot unpack pkg@1.0" in error and "recipe.yaml:2" in error
    assert hpcpkg.installed() == [] and not list(hpcpkg.home.rglob(".tmp-*"))
    return error


@pytest.mark.parametrize("case", HOSTILE)
def test_a_hostile_archive_is_refused(hpcpkg, tmp_path, outside, case):
    entries = [
        (name.format(outside=outside), kind, value.format(outside=outside))
        for name, kind, value in HOSTILE[case]
    ]
    assert_refused(hpcpkg, pack(tmp_path / "pkg.tar", entries))


def test_a_hostile_zip_file_is_refused(hpcpkg, tmp_path, outside):
    with zipfile.ZipFile(tmp_path / "pkg.zip", "w") as archive:
        archive.writestr("../" * 30 + f"{outside}/victim", "x")
    assert "outside" in assert_refused(hpcpkg, tmp_path / "pkg.zip")


def test_a_file_replaces_a_link_and_loses_setuid(hpcpkg, tmp_path, outside):
    entries = [("top/a", LINK, f"{outside}/victim"), ("top/a", FILE, "new")]
    use(hpcpkg, pack(tmp_path / "pkg.tar", entries, mode=0o6755))
    file = staged(hpcpkg) / "a"
    assert file.read_text() == "new"
    assert not file.lstat().st_mode & (stat.S_ISUID | stat.S_ISGID)


def test_a_lone_link_is_not_taken_for_the_top_folder(hpcpkg, tmp_path, outside):
    use(hpcpkg, pack(tmp_path / "pkg.tar", [("top", LINK, str(outside))]))
    assert os.listdir(staged(hpcpkg)) == ["top"]


@pytest.mark.parametrize("damage", ["cut", "web-page", "flipped-bit"])
def test_a_corrupt_archive_leaves_nothing(hpcpkg, tmp_path, damage):
    archive = tmp_path / "pkg.tar"
    whole = pack(archive, [("top/a", FILE, "a"), ("top/b", FILE, "b" * 9000)]).read_bytes()
    flipped = whole[:1024] + b"u" + whole[1025:]
    damaged = {"cut": whole[:5000], "web-page": b"<html>Log in</html>", "flipped-bit": flipped}
    archive.write_bytes(damaged[damage])
    assert "corrupt" in assert_refused(hpcpkg, archive)
    assert not list(hpcpkg.home.rglob("top"))
