"""Fixtures for the end-to-end tests, and collection of the cmocka tests beside them."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from harness import ROOT, Hpcpkg

UNIT_BINARIES = Path(os.environ.get("HPCPKG_TEST_UNITS", ROOT / "build/release/tests/unit"))

# A run in the background ignores Ctrl-C, and the programs that it starts would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def detected_tools(tmp_path_factory):
    """What a first run finds. Asking every compiler again would take longer than most tests."""
    first = Hpcpkg(tmp_path_factory.mktemp("first-run"))
    first("compiler", "list")
    return first.home / "cache/detect"


@pytest.fixture
def new_hpcpkg(tmp_path):
    """An offline hpcpkg that has never run, with a home and a repository of its own."""
    return Hpcpkg(tmp_path)


@pytest.fixture
def hpcpkg(new_hpcpkg, detected_tools):
    """The same, once it has found the machine's tools."""
    shutil.copytree(detected_tools, new_hpcpkg.home / "cache/detect")
    return new_hpcpkg


class UnitFile(pytest.File):
    def collect(self):
        for name in re.findall(r"^TEST\((\w+)\)", self.path.read_text(), re.MULTILINE):
            yield UnitTest.from_parent(self, name=name)


class UnitTest(pytest.Item):
    def runtest(self):
        done = subprocess.run(
            [UNIT_BINARIES / self.path.stem, self.name],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            env=os.environ | {"HPCPKG_OFFLINE": "1"},
            check=False,
        )
        if done.returncode == 0 and f"[  SKIPPED ] {self.name}" in done.stdout:
            pytest.skip(done.stdout)
        if done.returncode != 0 or f"[       OK ] {self.name}" not in done.stdout:
            pytest.fail(done.stdout, pytrace=False)

    def reportinfo(self):
        return self.path, 0, self.name


def pytest_collect_file(parent, file_path):
    if file_path.match("unit/test_*.c"):
        return UnitFile.from_parent(parent, path=file_path)
    return None


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        count = {kind: len(reports) for kind, reports in reporter.stats.items()}
        failed = count.get("failed", 0) + count.get("error", 0)
        print(
            f"{count.get('passed', 0)} passed, {failed} failed, {count.get('skipped', 0)} skipped"
        )
