"""A build that starts while its last dependency is still being installed."""

import re

from libraries import compile_library
from packages import scripted

# A disk that takes until SIGN exists to sync the file `stamp` of `low`, and then gives ERROR.
SLOW_DISK = r"""
#include <errno.h>
#include <fnmatch.h>
#include <glob.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

int fsync(int fd)
{
    char link[64], path[4096] = "";
    glob_t found;
    sprintf(link, "/proc/self/fd/%d", fd);
    if (readlink(link, path, sizeof path - 1) < 0 || fnmatch("*/low-*/stamp", path, 0) != 0)
        return syscall(SYS_fsync, fd);
    for (int waited = 0; glob(SIGN, 0, NULL, &found) != 0; waited++, usleep(10000))
        if (waited == 6000)
            return errno = ETIMEDOUT, -1;
    globfree(&found);
    usleep(200000);
    return (errno = ERROR) ? -1 : 0;
}
"""


def slow_disk(hpcpkg, sign, error="0"):
    defines = (f'-DSIGN="{hpcpkg.home}/store/{sign}"', f"-DERROR={error}")
    library = compile_library(hpcpkg.directory / "slow_disk.so", SLOW_DISK, *defines)
    return {"LD_PRELOAD": str(library), "ASAN_OPTIONS": "exitcode=99:verify_asan_link_order=0"}


def traces_of_top(hpcpkg):
    return [*hpcpkg.home.glob("*/top-*"), *hpcpkg.home.glob("cache/stage/top-*")]


def test_a_package_builds_during_the_sync_of_its_dependency_and_finishes_after_it(hpcpkg):
    scripted(hpcpkg, "low", "")
    scripted(hpcpkg, "top", "", "depends: [low]")
    said = hpcpkg("install", "-j2", "top", env=slow_disk(hpcpkg, "top-*/stamp")).stderr
    assert said.index("Installed low") < said.index("Building top") < said.index("top: stage")
    low, top = (hpcpkg.prefix(name) / ".hpcpkg" for name in ("low", "top"))
    assert (low / "install.json").stat().st_mtime <= (top / "files.json").stat().st_mtime
    hpcpkg("verify", "low", "top")


def test_a_package_that_was_built_early_goes_if_its_dependency_cannot_be_synced(hpcpkg):
    scripted(hpcpkg, "low", "")
    scripted(hpcpkg, "top", "", "depends: [low]")
    env = slow_disk(hpcpkg, "top-*/stamp", "EIO")
    said = hpcpkg("install", "-j2", "top", env=env, status=1).stderr
    assert "Input/output error" in said and "Not built, because low failed: top" in said
    assert not hpcpkg.installed() and not traces_of_top(hpcpkg)


def test_an_early_build_that_fails_is_reported_after_its_dependency_is_installed(hpcpkg):
    scripted(hpcpkg, "low", "")
    scripted(hpcpkg, "top", 'touch "$1/tried"; echo error: no luck; false', "depends: [low]")
    said = hpcpkg("install", "-j2", "top", env=slow_disk(hpcpkg, "top-*/tried"), status=1).stderr
    assert said.index("Installed low") < said.index("error: no luck")
    assert re.search(r"top@1.0\S* failed in install", said)
    hpcpkg.prefix("low")


def test_a_source_that_was_unpacked_early_goes_if_its_dependency_fails(hpcpkg):
    """`low` installs nothing, which only the checks after its last step find."""
    hpcpkg.package("low", "steps: {install: [{run: ['true']}]}")
    scripted(hpcpkg, "top", "", "depends: [low]")
    said = hpcpkg("install", "-j2", "top", status=1).stderr
    assert "low@1.0" in said and "failed in verify" in said and "Building top" not in said
    assert not traces_of_top(hpcpkg)


def test_a_compiler_that_a_dependency_installs_last_still_gets_the_wrapper(hpcpkg):
    low = f"""
    timeout 60 sh -c 'until [ -e {hpcpkg.home}/cache/stage/top-*/source/README ]
        do sleep 0.01; done'
    mkdir "$1/bin"; ln -s /bin/true "$1/bin/icx"
    """
    scripted(hpcpkg, "low", low)
    scripted(hpcpkg, "top", 'command -v icx > "$1/found"', "build_depends: [low]")
    hpcpkg("install", "-j2", "top")
    assert "/low-" not in (hpcpkg.prefix("top") / "found").read_text()
