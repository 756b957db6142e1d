"""Container images, pushed to docker-registry, read by skopeo and umoci, and run in a chroot."""

import json
import re
import shutil

import pytest
import servers
from harness import write
from images import ARCHITECTURE, SETTINGS, Images
from packages import library, scripted
from servers import PASSWORD, USER
from webserver import WebServer

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    directory = tmp_path_factory.mktemp("registry")
    with servers.registry(directory) as address:
        Images(directory).push_base(f"{address}/base:1")
        yield address


@pytest.fixture
def images(tmp_path):
    return Images(tmp_path)


@pytest.fixture
def site(hpcpkg, host, request):
    """A repository of the test's own, as the mirror `site`."""
    repository = f"{host}/site/{request.node.name.replace('[', '-').strip(']')}"
    login = {"access_pair": {"id": USER, "secret_variable": "TOKEN"}}
    mirror = {"url": f"oci+http://{repository}", "signed": False} | login
    hpcpkg.config(json.dumps({"mirrors": {"site": mirror}}))
    hpcpkg.env["TOKEN"] = PASSWORD
    return repository


def push(hpcpkg, base, *specs, status=0):
    words = ("buildcache", "push", "--base-image", base, "--tag", "v1", "site", *specs)
    return hpcpkg(*words, status=status).stderr


def test_refcoll_passes_its_test_inside_its_image(hpcpkg, host, site, images):
    hpcpkg("install", "refcoll~cuda")
    said = push(hpcpkg, f"{host}/base:1", "refcoll")
    assert "Its base has to supply glibc 2." in said and "warning" not in said
    assert "Copying" not in said, "a layer of the same registry is mounted"
    shutil.rmtree(hpcpkg.home / "store")
    images.pull(f"{site}:v1").unpack().run("refcoll-test")


def test_an_image_has_a_layer_for_each_package_and_their_variables(hpcpkg, host, site, images):
    (hpcpkg.directory / "disk").mkdir()
    (hpcpkg.directory / "link").symlink_to("disk")
    hpcpkg.config(f"config: {{install_tree: {hpcpkg.directory}/link/store}}")
    hpcpkg.config("packages: {all: {permissions: {read: user}}}")
    scripted(hpcpkg, "tool", "")
    library(hpcpkg, "low", text="run_env: {LOW_HOME: '${prefix}'}")
    library(hpcpkg, "top", "low", "build_depends: [tool]", value=41)
    hpcpkg("install", "top")
    said = push(hpcpkg, f"{host}/base:1", "top")
    image = images.pull(f"{site}:v1").unpack()
    low, top = hpcpkg.prefix("low"), hpcpkg.prefix("top")
    assert len(image.layers) == 3
    assert image.run('top; echo " $KEPT $LOW_HOME"') == f"42 a=b {low}\n"
    assert image.run(f"{top.resolve()}/bin/top") == "42"
    assert image.env["PATH"] == f"{top}/bin:{low}/bin:/from/base:/bin"
    assert image.config["config"] == SETTINGS | {"Env": image.config["config"]["Env"]}
    assert not (image.root / hpcpkg.prefix("tool").relative_to("/")).exists()
    if top.is_relative_to("/tmp"):
        assert (image.root / "tmp").stat().st_mode & 0o7777 == 0o1777
    assert re.search("sha256:.{64}", said)[0] in push(hpcpkg, f"{host}/base:1", "top")


@pytest.mark.parametrize("form", ["oci", "v2s2"])
def test_a_base_may_be_an_index_in_another_registry(hpcpkg, site, images, form, tmp_path):
    library(hpcpkg, "low")
    hpcpkg("install", "low")
    (tmp_path / "other").mkdir()
    with servers.registry(tmp_path / "other") as other:
        images.push_base(f"{other}/os:many", ("s390x", ARCHITECTURE, "mips64le"), form)
        images.push_base(f"{other}/os:foreign", ("s390x", "mips64le"), form)
        images.push_base(f"{other}/os:one", ("s390x",), form)
        for tag, offered in (("foreign", "linux/s390x, linux/mips64le"), ("one", "linux/s390x")):
            refusal = push(hpcpkg, f"{other}/os:{tag}", "low", status=1)
            assert f"are for linux/{ARCHITECTURE}, but it is for {offered}\n" in refusal
        assert "Pushed low" in push(hpcpkg, f"docker://{other}/os:many", "low")
        assert "Copying" not in push(hpcpkg, f"{other}/os:many", "low")
    image = images.pull(f"{site}:v1").unpack()
    assert (image.root / "base").read_text() == ARCHITECTURE and image.run("low") == "1"


def test_an_environment_gives_an_image_of_its_roots(hpcpkg, host, site, images):
    scripted(hpcpkg, "tool", "")
    library(hpcpkg, "one", text="build_depends: [tool]")
    library(hpcpkg, "two", value=2)
    write(hpcpkg.directory / "stack/hpcpkg.yaml", "specs: [one, two]")
    hpcpkg.options += ["-e", "stack"]
    hpcpkg("install", "one")
    assert "not installed" in push(hpcpkg, f"{host}/base:1", status=1)
    hpcpkg("install")
    images.push_base(f"{host}/deep:1", empty_layers=120)
    for base, layers in (("base", 3), ("deep", 122)):
        assert "with 2 packages" in push(hpcpkg, f"{host}/{base}:1")
        image = images.pull(f"{site}:v1").unpack()
        assert image.run("one; two") == "12" and len(image.layers) == layers


def test_the_push_names_what_the_image_lacks(hpcpkg, host, site, images):
    library(hpcpkg, "vendor")
    library(hpcpkg, "app", "vendor")
    hpcpkg("install", "vendor")
    outside = shutil.copytree(hpcpkg.prefix("vendor"), hpcpkg.directory / "opt")
    shutil.rmtree(outside / ".hpcpkg")
    external = {"buildable": False, "externals": [{"spec": "vendor@1.0", "prefix": str(outside)}]}
    hpcpkg.config(json.dumps({"packages": {"vendor": external}}))
    hpcpkg("install", "--fresh", "app")
    said = push(hpcpkg, f"{host}/base:1", "app")
    assert f"warning: the image lacks these, unless {host}/base:1 has them" in said
    *_, external, linked, glibc = (line.strip() for line in said.splitlines())
    assert external == f"the external vendor@1.0, at {outside}"
    assert linked == "libvendor.so, for app" and re.fullmatch(r"glibc 2[.\d]+ or later", glibc)
    image = images.pull(f"{site}:v1").unpack()
    shutil.copytree(outside, image.root / outside.relative_to("/"))
    assert image.run("app") == "2"


def test_a_base_alone_tags_each_spec_and_a_tag_alone_has_no_base(hpcpkg, host, site, images):
    library(hpcpkg, "low")
    hpcpkg("install", "low")
    hpcpkg("buildcache", "push", "--base-image", f"{host}/base:1", "site", "low")
    assert images.pull(f"{site}:{hpcpkg.prefix('low').name}").unpack().run("low") == "1"
    said = hpcpkg("buildcache", "push", "--tag", "bare", "site", "low").stderr
    assert re.search(r"has no --base-image, so it lacks:\s+glibc", said)
    assert len(images.pull(f"{site}:bare").layers) == 1


def test_the_config_of_an_entry_is_valid(hpcpkg, site, images):
    scripted(hpcpkg, "parts", 'touch "$1/header"', "outputs: {dev: [header]}")
    hpcpkg("install", "parts")
    hpcpkg("buildcache", "push", "site", "parts")
    (tag,) = images.tags(site)
    pushed = images.pull(f"{site}:{tag}")
    assert len(pushed.layers) == 2
    hpcpkg("buildcache", "sync", "site", "./copy")
    hpcpkg("buildcache", "prune", "-y", "site", "parts")
    hpcpkg("buildcache", "sync", "./copy", "site")
    assert images.pull(f"{site}:{tag}").config == pushed.config


def test_a_bad_request_is_refused_before_anything_is_pushed(hpcpkg, host, site, images):
    scripted(hpcpkg, "plain", "")
    hpcpkg("install", "plain")
    assert "check its name and its tag" in push(hpcpkg, f"{host}/base:2", "plain", status=1)
    for name in (
        f"{host}/Base",
        f"{host}/base:",
        f"{host}/a@sha256:12",
        f"ftp://{host}/a",
        f"{host}/",
    ):
        assert "is not the name of an image" in push(hpcpkg, name, "plain", status=2)
    assert "hush" not in push(hpcpkg, f"me:hush@{host}/base:1", "plain", status=2)
    for tag in ("a/b", "-a", "plain.hpcpkg", "a" * 129):
        refusal = hpcpkg("buildcache", "push", f"--tag={tag}", "site", "plain", status=2).stderr
        assert "cannot be the tag" in refusal
    refusal = hpcpkg("buildcache", "push", "-ut", "v1", "./cache", "plain", status=2).stderr
    assert "needs an OCI registry" in refusal and not (hpcpkg.directory / "cache").exists()
    with WebServer() as web:
        wrong = f"sha256:{'0' * 64}"
        web.files[f"/v2/os/manifests/{wrong}"] = b"{}"
        web.files["/v2/os/manifests/old"] = b'{"schemaVersion": 1, "fsLayers": []}'
        name = web.url.removeprefix("http://") + "/os"
        assert "has another digest" in push(hpcpkg, f"{name}@{wrong}", "plain", status=1)
        assert "neither OCI's nor" in push(hpcpkg, f"{name}:old", "plain", status=1)
    assert hpcpkg("buildcache", "list", "site").stdout == ""


def test_a_changed_prefix_goes_into_no_image(hpcpkg, host, site, images):
    scripted(hpcpkg, "plain", 'echo a > "$1/data"')
    hpcpkg("install", "plain")
    hpcpkg("buildcache", "push", "site", "plain")
    (hpcpkg.prefix("plain") / "data").write_text("b\n")
    assert "data has changed" in push(hpcpkg, f"{host}/base:1", "plain", status=1)
    assert "v1" not in images.tags(site)


def test_a_registry_takes_the_login_that_skopeo_and_podman_keep(hpcpkg, host, images):
    scripted(hpcpkg, "plain", "")
    hpcpkg("install", "plain")
    words = ("buildcache", "push", "-u", f"oci+http://{host}/podman", "plain")
    hpcpkg.env["XDG_RUNTIME_DIR"] = images.env["XDG_RUNTIME_DIR"]
    assert "podman login" in hpcpkg(*words, status=1).stderr
    (images.directory / "run").mkdir()
    images.skopeo("login", "--tls-verify=false", "-u", USER, "-p", PASSWORD, host)
    hpcpkg(*words)
