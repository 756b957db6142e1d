"""`buildcache sync`."""

import pytest
from caches import archives_in, flip_a_bit, listed, manifest_of, other_machine
from harness import write
from packages import scripted


@pytest.fixture
def source(hpcpkg, tmp_path):
    scripted(hpcpkg, "low", "")
    scripted(hpcpkg, "tool", "")
    scripted(hpcpkg, "top", "", "depends: [low]\nbuild_depends: [tool]")
    scripted(hpcpkg, "other", "")
    hpcpkg("key", "create", "site")
    hpcpkg("install", "top", "other")
    hpcpkg("buildcache", "push", "--only", "package", "./from", "low")
    return tmp_path / "from"


def names(hpcpkg, cache):
    return sorted(entry["name"] for entry in listed(hpcpkg, cache))


def test_entries_keep_their_signatures_through_a_machine_with_no_key(hpcpkg, source, tmp_path):
    hpcpkg("buildcache", "push", source, "top", "other")
    courier, copy = other_machine(hpcpkg, tmp_path / "courier", trusts=False), tmp_path / "to"
    courier("buildcache", "sync", source, copy, "top")
    assert names(hpcpkg, copy) == ["low", "top"]
    assert manifest_of(copy, "top").read_bytes() == manifest_of(source, "top").read_bytes()
    said = courier("buildcache", "sync", source, copy).stderr
    assert "copied: 1; already in the cache: 2" in said
    assert "copied: 3" in courier("buildcache", "sync", "-f", source, copy).stderr
    assert (copy / "hpcpkg-cache/index").read_text() == (source / "hpcpkg-cache/index").read_text()
    other_machine(hpcpkg, tmp_path / "user", copy)("install", "--cache-only", "top")
    assert "matches tool" in courier("buildcache", "sync", source, copy, "tool", status=1).stderr


def test_a_corrupt_entry_stops_only_what_needs_it(hpcpkg, source, tmp_path):
    flip_a_bit(*archives_in(source))
    hpcpkg("buildcache", "push", source, "top", "other")
    said = hpcpkg("buildcache", "sync", source, "./to", status=1).stderr
    assert "is corrupt" in said and "it needs low@" in said and "2 of 3 entries" in said
    assert names(hpcpkg, "./to") == ["other"] and len(archives_in(tmp_path / "to")) == 1
    assert not list(tmp_path.glob("to/**/.tmp-*"))


def test_an_environment_selects_the_entries_of_its_lockfile(hpcpkg, source, tmp_path):
    write(tmp_path / "stack/hpcpkg.yaml", "specs: [top]")
    sync = ("-e", "stack", "buildcache", "sync", source, "./to")
    assert "no concretized spec" in hpcpkg(*sync, status=1).stderr
    hpcpkg("-e", "stack", "concretize")
    assert "does not have it" in hpcpkg(*sync, status=1).stderr
    hpcpkg("buildcache", "push", source, "top", "other")
    hpcpkg(*sync)
    assert names(hpcpkg, "./to") == ["low", "top"]
    hpcpkg("buildcache", "push", source, "tool")
    hpcpkg(*sync)
    assert names(hpcpkg, "./to") == ["low", "tool", "top"]
