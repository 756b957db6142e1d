"""Makes base images out of this machine's files, and reads and runs the images of a registry."""

import gzip
import hashlib
import io
import json
import os
import platform
import re
import subprocess
import tarfile
from pathlib import Path

from harness import output_of, write
from servers import PASSWORD, USER, program

ARCHITECTURE = {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
MANIFEST, INDEX = (f"application/vnd.oci.image.{kind}.v1+json" for kind in ("manifest", "index"))
SETTINGS = {
    "Env": ["PATH=/from/base:/bin", "KEPT=a=b"],
    "Cmd": ["/bin/sh"],
    "Labels": {"by": "the site"},
    "ExposedPorts": {"22/tcp": {}},
    "ArgsEscaped": True,
}


def digest(data):
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


def base_layer(architecture):
    """A shell and glibc, with a file that tells which image of an index this is."""
    libraries = [Path(word) for word in re.findall(r"/\S+", output_of("ldd", "/bin/sh"))]
    parts = [libraries[0].with_name(name) for name in ("libm.so.6", "libpthread.so.0")]
    files = {str(path): path.read_bytes() for path in (Path("/bin/sh"), *libraries, *parts)}
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w") as archive:
        for name, content in (files | {"/base": architecture.encode()}).items():
            info = tarfile.TarInfo(name.lstrip("/"))
            info.size, info.mode = len(content), 0o755
            archive.addfile(info, io.BytesIO(content))
    return stream.getvalue()


class Images:
    """skopeo and umoci, working in a directory of the test's."""

    def __init__(self, directory):
        self.directory, self.count = directory, 0
        self.env = {"HOME": str(directory), "XDG_RUNTIME_DIR": str(directory / "run")}

    def fresh(self):
        self.count += 1
        return self.directory / f"image{self.count}"

    def skopeo(self, *words):
        return output_of(program("skopeo"), "--insecure-policy", *words, env=self.env)

    def push_base(self, name, architectures=(ARCHITECTURE,), form="oci", empty_layers=0):
        """With several architectures, it is an index. `form` may be Docker's, "v2s2"."""
        layout = self.fresh()

        def blob(kind, content):
            data = content if isinstance(content, bytes) else json.dumps(content).encode()
            path = layout / "blobs" / digest(data).replace(":", "/")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
            return {"mediaType": kind, "digest": digest(data), "size": len(data)}

        def image(architecture):
            tars = [base_layer(architecture), *[bytes(1024)] * empty_layers]
            where = {"os": "linux", "architecture": architecture}
            config = where | {
                "config": SETTINGS,
                "rootfs": {"type": "layers", "diff_ids": [digest(tar) for tar in tars]},
                "history": [{"created_by": "the test"}] * len(tars) + [{"empty_layer": True}],
            }
            kind = "application/vnd.oci.image.layer.v1.tar+gzip"
            manifest = {
                "schemaVersion": 2,
                "mediaType": MANIFEST,
                "config": blob("application/vnd.oci.image.config.v1+json", config),
                "layers": [blob(kind, gzip.compress(tar, 1, mtime=0)) for tar in tars],
            }
            return blob(MANIFEST, manifest) | {"platform": where}

        items = [image(architecture) for architecture in architectures]
        index = {"schemaVersion": 2, "mediaType": INDEX, "manifests": items}
        top = items[0] if len(items) == 1 else blob(INDEX, index)
        write(layout / "index.json", json.dumps(index | {"manifests": [top]}))
        write(layout / "oci-layout", '{"imageLayoutVersion": "1.0.0"}')
        login = ("--dest-tls-verify=false", f"--dest-creds={USER}:{PASSWORD}")
        self.skopeo(
            "copy", "--all", f"--format={form}", *login, f"oci:{layout}", f"docker://{name}"
        )

    def tags(self, repository):
        listing = self.skopeo("list-tags", "--tls-verify=false", f"docker://{repository}")
        return json.loads(listing)["Tags"]

    def pull(self, name):
        layout = self.fresh()
        self.skopeo("copy", "--src-tls-verify=false", f"docker://{name}", f"oci:{layout}:it")
        return Image(layout)


class Image:
    """A copy of an image, whose config has been checked against its layers."""

    def __init__(self, layout):
        self.layout = layout
        (top,) = json.loads((layout / "index.json").read_text())["manifests"]
        manifest = json.loads(self.blob(top).read_text())
        self.layers = manifest["layers"]
        self.config = json.loads(self.blob(manifest["config"]).read_text())
        assert (self.config["os"], self.config["architecture"]) == ("linux", ARCHITECTURE)
        diff_ids = [digest(self.tar(layer)) for layer in self.layers]
        assert self.config["rootfs"] == {"type": "layers", "diff_ids": diff_ids}
        if "history" in self.config:
            steps = [step for step in self.config["history"] if not step.get("empty_layer")]
            assert len(steps) == len(self.layers)
        self.env = dict(item.split("=", 1) for item in self.config["config"].get("Env", []))

    def blob(self, descriptor):
        return self.layout / "blobs" / descriptor["digest"].replace(":", "/")

    def tar(self, layer):
        if layer["mediaType"].endswith("+gzip"):
            return gzip.decompress(self.blob(layer).read_bytes())
        return subprocess.check_output(["zstd", "-dc", self.blob(layer)])

    def unpack(self):
        self.root = self.layout / "bundle/rootfs"
        mode = ("--rootless",) if os.geteuid() else ()
        output_of(program("umoci"), "unpack", *mode, f"--image={self.layout}:it", self.root.parent)
        (self.root / "dev/shm").mkdir(parents=True)  # an engine would mount it
        (self.root / "dev/shm").chmod(0o1777)
        return self

    def run(self, script):
        """Runs a shell script in the unpacked image, as a user who is not root where it can."""
        chroot = [program("chroot"), self.root]
        if os.geteuid():
            chroot = [program("unshare"), "--map-root-user", *chroot]
        else:
            chroot.insert(1, "--userspec=4321:4321")
        return output_of(*chroot, "/bin/sh", "-ec", script, env=self.env)
