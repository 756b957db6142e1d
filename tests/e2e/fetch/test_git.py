"""Sources from git, with the real git."""

import base64
import os
import shutil
import zlib

import pytest
from git_repos import Repository
from harness import write
from sources import REMOTE, cached_files, copying_recipe, staged
from webserver import WebServer, always, redirect, self_signed, serve


@pytest.fixture
def upstream(tmp_path):
    return Repository(tmp_path / "upstream", "one")


def test_a_branch_is_pinned_to_its_commit(hpcpkg, upstream):
    copying_recipe(hpcpkg, {"git": upstream.url, "branch": "main"})
    first = hpcpkg.nodes("pkg")["pkg"]["hash"]
    assert os.listdir(staged(hpcpkg)) == ["file"]
    upstream.commit("two")
    second = hpcpkg.nodes("--fresh", "pkg")["pkg"]["hash"]
    hpcpkg("install", "--fresh", "pkg")
    texts = [(hpcpkg.prefix(f"/{hash}") / "staged/file").read_text() for hash in (first, second)]
    assert texts == ["one", "two"]


@pytest.mark.parametrize("by", ["tag", "commit"])
def test_an_older_state_is_named_by_tag_or_commit(hpcpkg, upstream, by):
    upstream.git("tag", "-a", "v1", "-m", "v1")
    upstream.commit("two")
    copying_recipe(hpcpkg, {"git": upstream.url, by: "v1" if by == "tag" else upstream.first})
    assert (staged(hpcpkg) / "file").read_text() == "one"


def test_only_offline_does_a_branch_stay_where_it_was_last_seen(hpcpkg, upstream):
    copying_recipe(hpcpkg, {"git": upstream.url, "branch": "main"})
    hpcpkg("fetch", "pkg")
    shutil.rmtree(upstream.directory)
    online = {"HPCPKG_OFFLINE": ""}
    assert "--offline uses" in hpcpkg("install", "pkg", env=online, status=1).stderr
    assert upstream.first[:12] in hpcpkg("install", "pkg").stderr


@pytest.mark.parametrize("source", [{"branch": "gone"}, {"commit": "1" * 40}], ids=str)
def test_a_missing_branch_or_commit_is_named(hpcpkg, upstream, source):
    copying_recipe(hpcpkg, {"git": upstream.url} | source)
    error = hpcpkg("install", "pkg", status=1).stderr
    assert "has no" in error and next(iter(source.values())) in error and "recipe.yaml:2" in error
    assert cached_files(hpcpkg, "git") == []


def test_a_damaged_checkout_is_fetched_again(hpcpkg, upstream):
    copying_recipe(hpcpkg, {"git": upstream.url, "commit": upstream.first})
    hpcpkg("fetch", "pkg")
    (file,) = [path for path in cached_files(hpcpkg, "git") if path.name == "file"]
    file.write_text("damaged")
    assert (staged(hpcpkg) / "file").read_text() == "one"


def test_a_tree_hash_is_checked(hpcpkg, upstream):
    copying_recipe(hpcpkg, {"git": upstream.url, "commit": upstream.first, "tree": "0" * 64})
    assert "wrong tree checksum" in hpcpkg("fetch", "pkg", status=1).stderr


def test_submodules_come_at_their_recorded_commits(hpcpkg, upstream, tmp_path):
    inner, innermost = Repository(tmp_path / "inner", "a"), Repository(tmp_path / "most", "b")
    inner.git("submodule", "add", innermost.url, "most")
    inner.commit("with a submodule")
    upstream.git("submodule", "add", "../inner", "third party/inner")
    upstream.commit("two")
    innermost.commit("later")
    copying_recipe(hpcpkg, {"git": upstream.url, "branch": "main", "submodules": True})
    source = staged(hpcpkg)
    assert (source / "third party/inner/most/file").read_text() == "b"
    assert not list(source.rglob(".git"))


def test_a_repository_that_is_its_own_submodule_at_every_commit(hpcpkg, upstream):
    write(upstream.directory / ".gitmodules", '[submodule "a"]\npath = a\nurl = ../upstream\n')
    upstream.git("add", ".gitmodules")
    for depth in range(17):
        below = upstream.git("rev-parse", "HEAD")
        upstream.git("update-index", "--add", "--cacheinfo", f"160000,{below},a")
        upstream.git("commit", "-m", str(depth))
    copying_recipe(hpcpkg, {"git": upstream.url, "branch": "main", "submodules": True})
    assert "nested more than 16 deep" in hpcpkg("fetch", "pkg", status=1).stderr


def test_a_remote_repository_cannot_take_in_a_local_one(hpcpkg, upstream, tmp_path):
    upstream.git("submodule", "add", Repository(tmp_path / "private", "secret").url)
    upstream.commit("two")
    with WebServer() as server:
        url = upstream.publish(server)
        copying_recipe(hpcpkg, {"git": url, "branch": "main", "submodules": True})
        assert "names a local directory" in hpcpkg("fetch", "pkg", status=1).stderr


def test_git_over_tls_uses_the_site_ca_and_shows_no_password(hpcpkg, upstream, tmp_path):
    certificate, key = self_signed(tmp_path)
    with WebServer(tls=(certificate, key)) as server:
        url = upstream.publish(server).replace("//", "//me:secret@")
        copying_recipe(hpcpkg, {"git": url, "branch": "main"})
        write(
            tmp_path / ".gitconfig",
            f'[http]\nsslVerify = false\n[http "{server.url}"]\nsslVerify = false\n',
        )
        error = hpcpkg("fetch", "pkg", status=1, env={"GIT_SSL_NO_VERIFY": "1"}).stderr
        assert "certificate" in error and "secret" not in error
        hpcpkg.config(f"config: {{ssl_certs: {certificate}}}")
        assert (staged(hpcpkg) / "file").read_text() == "one"


def test_git_uses_the_proxy(hpcpkg, upstream):
    with WebServer() as server, WebServer() as proxy:
        upstream.publish(proxy)
        copying_recipe(hpcpkg, {"git": f"{server.url}/upstream", "branch": "main"})
        hpcpkg.config(f"config: {{proxy: '{proxy.url}'}}")
        hpcpkg("fetch", "pkg")
    assert proxy.requests and not server.requests


def test_offline_a_repository_comes_from_a_mirror(hpcpkg, upstream, tmp_path):
    copying_recipe(hpcpkg, {"git": f"{REMOTE}/org/lib", "branch": "main"})
    with WebServer() as proxy:
        hpcpkg.env["all_proxy"] = proxy.url
        assert "DIRECTORY/pkg/lib.git" in hpcpkg("install", "pkg", status=1).stderr
        upstream.git("clone", "--mirror", ".", tmp_path / "mirror/pkg/lib.git")
        hpcpkg("mirror", "add", "site", tmp_path / "mirror")
        assert (staged(hpcpkg) / "file").read_text() == "one"
    assert proxy.requests == []


@pytest.mark.parametrize(
    "source",
    [
        {"git": "--upload-pack=touch {marker}", "branch": "main"},
        {"git": "ext::touch {marker}", "branch": "main"},
        {"git": "{url}", "branch": "--upload-pack=touch {marker}"},
        {"git": "{url}", "commit": "--upload-pack=touch {marker}"},
    ],
    ids=["url", "transport", "branch", "commit"],
)
def test_a_recipe_cannot_give_git_an_option(hpcpkg, upstream, tmp_path, source):
    values = {"marker": tmp_path / "marker", "url": upstream.url}
    copying_recipe(hpcpkg, {key: text.format(**values) for key, text in source.items()})
    assert "recipe.yaml:2" in hpcpkg("fetch", "pkg", status=2).stderr
    assert not values["marker"].exists()


def test_the_repository_that_hpcpkg_runs_in_is_left_alone(hpcpkg, upstream, tmp_path):
    own = Repository(tmp_path / "own", "mine")
    copying_recipe(hpcpkg, {"git": upstream.url, "branch": "main"})
    hpcpkg(
        "fetch",
        "pkg",
        env={"GIT_DIR": f"{own.directory}/.git", "GIT_WORK_TREE": str(own.directory)},
    )
    assert own.git("rev-parse", "HEAD") == own.first and own.git("status", "--short") == ""


def test_a_tag_and_a_branch_of_one_name_are_told_apart(hpcpkg, upstream):
    upstream.git("tag", "stable")
    upstream.commit("two")
    upstream.git("branch", "stable")
    for kind in ("tag", "branch"):
        copying_recipe(hpcpkg, {"git": upstream.url, kind: "stable"}, name=kind)
        hpcpkg("fetch", kind)
    copying_recipe(hpcpkg, {"git": upstream.url, "tag": "main"})
    assert "has no tag 'main'" in hpcpkg("fetch", "pkg", status=1).stderr
    shutil.rmtree(upstream.directory)
    texts = [(staged(hpcpkg, kind) / "file").read_text() for kind in ("tag", "branch")]
    assert texts == ["one", "two"]


@pytest.mark.parametrize("place", [".gitconfig", ".config/git/config", "elsewhere"])
def test_the_users_git_config_has_no_say_in_a_checkout(hpcpkg, upstream, tmp_path, place):
    write(upstream.directory / ".gitattributes", "* filter=absent text\n")
    upstream.commit("$Id$\n")
    write(tmp_path / ".config/git/attributes", "* ident\n")
    write(
        tmp_path / place,
        f"""
        [filter "absent"]
        smudge = no-such-filter
        required = true
        [core]
        eol = crlf
        [clone]
        defaultRemoteName = theirs
        [url "{upstream.url}"]
        insteadOf = file:///moved/upstream
        """,
    )
    if place == "elsewhere":
        hpcpkg.env["GIT_CONFIG_GLOBAL"] = str(tmp_path / place)
    copying_recipe(hpcpkg, {"git": "file:///moved/upstream", "branch": "main"})
    assert (staged(hpcpkg) / "file").read_bytes() == b"$Id$\n"
    hpcpkg("mirror", "create", "-d", tmp_path / "mirror", "pkg")


def test_git_does_not_follow_a_redirect_from_https_to_http(hpcpkg, upstream, tmp_path):
    certificate, key = self_signed(tmp_path)
    hpcpkg.config(f"config: {{ssl_certs: {certificate}}}")
    with WebServer(tls=(certificate, key)) as secure, WebServer() as plain:
        target = f"{upstream.publish(plain)}/info/refs?service=git-upload-pack"
        secure.faults["/upstream/info/refs"] = always("/upstream/info/refs", redirect(target))
        copying_recipe(hpcpkg, {"git": f"{secure.url}/upstream", "branch": "main"})
        # Offline, git follows no redirect at all.
        for command in ("fetch", "outdated"):
            hpcpkg(command, "pkg", env={"HPCPKG_OFFLINE": ""}, status=1)
    assert secure.requests and plain.requests == []


@pytest.mark.parametrize(("written", "sent"), [("me:hu%2Fsh$", "me:hu/sh$"), ("hush", "hush:")])
def test_a_login_reaches_the_server_and_no_command_line(hpcpkg, upstream, tmp_path, written, sent):
    def guarded(handler):
        if (
            handler.headers.get("Authorization")
            == f"Basic {base64.b64encode(sent.encode()).decode()}"
        ):
            serve(handler)
        else:
            handler.reply(401, headers={"WWW-Authenticate": 'Basic realm="git"'})

    inner = Repository(tmp_path / "inner", "below")
    upstream.git("submodule", "add", "../inner")
    upstream.commit("two")
    trace = tmp_path / "trace"
    tracer = f'#!/bin/sh\nGIT_TRACE={trace} exec {shutil.which("git")} "$@"\n'
    write(tmp_path / "bin/git", tracer.replace("\nGIT", f'\necho "$@" >>{trace}\nGIT')).chmod(0o755)
    hpcpkg.env["PATH"] = f"{tmp_path}/bin:{hpcpkg.env['PATH']}"
    with WebServer() as server:
        inner.publish(server)
        url = upstream.publish(server).replace("//", f"//{written}@")
        server.faults = {path: always(path, guarded) for path in server.files}
        copying_recipe(hpcpkg, {"git": url, "branch": "main", "submodules": True})
        assert (staged(hpcpkg) / "inner/file").read_text() == "below"
    assert "remote-http" in trace.read_text() and written not in trace.read_text()


def test_a_damaged_repository_gives_no_source_with_files_missing(hpcpkg, upstream):
    commit = upstream.commit("two")
    damaged = hpcpkg.directory / "damaged"
    upstream.git("clone", "--depth=1", upstream.url, damaged)
    shutil.rmtree(damaged / ".git/objects")
    shutil.copytree(upstream.directory / ".git/objects", damaged / ".git/objects")
    blob = upstream.git("rev-parse", "HEAD:file")
    path = damaged / ".git/objects" / blob[:2] / blob[2:]
    path.unlink()
    path.write_bytes(zlib.compress(b"blob 3\0bad"))
    copying_recipe(hpcpkg, {"git": f"file://{damaged}", "commit": commit})
    assert blob in hpcpkg("fetch", "pkg", status=1).stderr
