"""Tiny packages that tests build for real."""

import contextlib
import json
import platform
import re
import shutil
import time
import uuid
from pathlib import Path

import pytest
from harness import output_of

needs_nvcc = pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is not installed")
needs_hipcc = pytest.mark.skipif(not shutil.which("hipcc"), reason="hipcc is not installed")


def library_files(name, below=None, value=1):
    """A library whose function NAME() adds `value` to BELOW(), and a program that prints it."""
    include, call, link = (
        (f"#include <{below}.h>\n", f"{below}()", f"-l{below}") if below else ("", "0", "")
    )
    return {
        f"{name}.h": f"int {name}(void);\n",
        f"{name}.c": f"{include}int {name}(void) {{ return {call} + {value}; }}\n",
        "main.c": (
            f'#include <stdio.h>\n#include "{name}.h"\n'
            f'int main(void) {{ printf("%d", {name}()); }}\n'
        ),
        "Makefile": (
            f"all:\n\t$(CC) -shared -fPIC -o lib{name}.so {name}.c {link} $(EXTRA)\n"
            f"\t$(CC) -o {name} main.c -L. -l{name}\n"
            f"install:\n\tinstall -D -t $(PREFIX)/lib lib{name}.so\n"
            f"\tinstall -D -t $(PREFIX)/include {name}.h\n\tinstall -D -t $(PREFIX)/bin {name}\n"
        ),
    }


def library(hpcpkg, name, below=None, text="", value=1):
    depends = f"depends: [{below}]\n" if below else ""
    return hpcpkg.package(
        name, f"use: [makefile]\n{depends}{text}", library_files(name, below, value)
    )


def spliced_stack(hpcpkg):
    """top links low@1.0 when it is built, and config splices it onto the installed alt, with which
    it prints 11. Returns that config."""
    for name, value in ("low", 1), ("alt", 10):
        files = library_files("low", value=value)
        hpcpkg.package(name, "use: [makefile]\nprovides: [lows]", files)
    hpcpkg.package("top", "use: [makefile]\ndepends: [lows]", library_files("top", "low"))
    hpcpkg("install", "alt")
    return """
packages: {lows: {require: low}}
concretizer: {splice: {explicit: [{target: low, replacement: alt}]}}
"""


def scripted(hpcpkg, name, script, text=""):
    """A package whose install step is a shell script, with the prefix as $1."""
    run = json.dumps(["sh", "-ec", f'{script}\ntouch "$1/stamp"', "sh", "${prefix}"])
    return hpcpkg.package(name, f"{text}\nsteps:\n  install:\n    - run: {run}\n")


def foreign_cpu(hpcpkg):
    """A target of this machine's family that its CPU cannot run, since it is another vendor's."""
    here = hpcpkg.json("arch")["target"]
    if platform.machine() == "aarch64":
        return "thunderx2" if here == "a64fx" else "a64fx"
    return "icelake" if here.startswith("zen") else "zen4"


def dynamic_entry(path, tag):
    found = re.search(rf"\({tag}\).*\[(.*)\]", output_of("readelf", "-d", path))
    return found[1].split(":") if found and found[1] else []


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def unique_sleep():
    """A command that is_running can find; a build's own process ids mean nothing outside it."""
    return f"sleep 100.{uuid.uuid4().int % 10**15}"


def state_of(command):
    """The kernel's letter for the state of the process that runs it, or None."""
    wanted = "".join(f"{word}\0" for word in command.split()).encode()
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if path.read_bytes() == wanted:
                return path.with_name("stat").read_text().rpartition(") ")[2][0]
    return None


def is_running(command):
    return state_of(command) is not None
