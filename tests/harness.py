"""Drives the real hpcpkg binary, offline, in a directory of the test's own."""

import fcntl
import gzip
import hashlib
import io
import json
import os
import pty
import struct
import subprocess
import tarfile
import termios
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
BINARY = Path(os.environ.get("HPCPKG_TEST_BINARY", ROOT / "bin/hpcpkg"))
# Sanitizers exit with 1 by default, which would pass for an expected failure.
SANITIZER_OPTIONS = {"ASAN_OPTIONS": "exitcode=99", "UBSAN_OPTIONS": "exitcode=99"}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text).lstrip("\n"))
    return path


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def tarball(path, files, top="src"):
    """Packs {name: text} under one top directory. Scripts are executable."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # Without a time in its header, the same files always have the same checksum.
    with gzip.GzipFile(path, "wb", mtime=0) as raw, tarfile.open(fileobj=raw, mode="w") as archive:
        for name, text in files.items():
            info = tarfile.TarInfo(f"{top}/{name}")
            info.size = len(text.encode())
            info.mode = 0o755 if text.startswith("#!") else 0o644
            archive.addfile(info, io.BytesIO(text.encode()))
    return path


def output_of(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


class Hpcpkg:
    """Call it with the words of a command; it asserts the exit status and returns the process."""

    def __init__(self, directory):
        self.directory = directory
        self.home = directory / "home"
        self.repo = directory / "repo"
        self.repo.mkdir(parents=True)
        self.options = ["--repo", self.repo, "--repo", "builtin"]
        kept = {name: os.environ[name] for name in ("PATH", "CUDA_HOME") if name in os.environ}
        self.env = kept | SANITIZER_OPTIONS
        self.env |= {"HOME": str(directory), "HPCPKG_HOME": str(self.home), "HPCPKG_OFFLINE": "1"}

    def command(self, *words):
        return [str(word) for word in (BINARY, *self.options, *words)]

    def __call__(self, *words, status=0, env=None, timeout=600):
        done = subprocess.run(
            self.command(*words),
            env=self.env | (env or {}),
            cwd=self.directory,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=timeout,
            check=False,
        )
        assert done.returncode == status, f"{words}\n{done.stdout}\n{done.stderr}"
        return done

    def on_terminal(self, *words, streams=("stdout", "stderr"), columns=0, env=None):
        """Runs it with those streams on a terminal, and returns the bytes that this shows."""
        ours, theirs = pty.openpty()
        fcntl.ioctl(
            theirs, termios.TIOCSWINSZ, struct.pack("4H", 24 * bool(columns), columns, 0, 0)
        )
        outputs = dict.fromkeys(streams, theirs)
        subprocess.run(self.command(*words), env=self.env | (env or {}), check=True, **outputs)
        os.write(theirs, b"THE END")
        shown = b""
        while not shown.endswith(b"THE END"):
            shown += os.read(ours, 65536)
        os.close(ours)
        os.close(theirs)
        return shown.removesuffix(b"THE END")

    def start(self, *words, **options):
        """Starts a command without waiting for it."""
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(self.command(*words), env=self.env, **(pipes | options))

    def json(self, command, *words):
        return json.loads(self(command, "--json", *words).stdout)

    def nodes(self, *words):
        """The solved graph, as {name: node}."""
        return {node["name"]: node for node in self.json("spec", *words)["nodes"]}

    def installed(self):
        return sorted(node["name"] for node in self.json("find"))

    def prefix(self, *words):
        return Path(self("location", "-i", *words).stdout.strip())

    def config(self, text):
        """Adds a config file above the earlier ones."""
        path = write(self.directory / f"config-{len(self.options)}.yaml", text)
        self.options += ["--config", path]
        return path

    def let_builds_write(self, directory):
        """For a test that watches a build through files outside its sandbox."""
        self.config(f"config: {{sandbox: {{writable: ['{directory}']}}}}")

    def recipe(self, name, text):
        return write(self.repo / name / "recipe.yaml", text)

    def package(self, name, text="", files=None, version="1.0"):
        """A recipe with one version, whose source is a local tarball of `files`."""
        source = tarball(
            self.directory / f"sources/{name}-{version}.tar.gz", files or {"README": name}
        )
        head = f'url: file://{source}\nversions: {{"{version}": {sha256(source)}}}\n'
        return self.recipe(name, head + textwrap.dedent(text).lstrip("\n"))
