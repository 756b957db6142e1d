"""What the tests of fetching share: a recipe that installs its source as it was staged."""

import json
import socket
from contextlib import contextmanager

from harness import write

# Tests that name it send every request to a proxy of their own, so it is never even looked up.
REMOTE = "http://upstream.invalid"


def copying_recipe(hpcpkg, source, name="pkg", **more):
    """`source` holds the keys of version 1.0, which is on line 2."""
    write(hpcpkg.home / "config.yaml", "config: {detect: false}\n")  # it needs no compiler
    keys = {"versions": {"1.0": source}}
    keys["steps"] = {"install": [{"run": ["cp", "-a", ".", "${prefix}/staged"]}]}
    lines = [f"{key}: {json.dumps(value)}" for key, value in (keys | more).items()]
    return hpcpkg.recipe(name, "\n".join(["summary: Its own source", *lines, ""]))


def staged(hpcpkg, name="pkg", **options):
    hpcpkg("install", name, **options)
    return hpcpkg.prefix(name) / "staged"


def cached_files(hpcpkg, area="*"):
    return [path for path in hpcpkg.home.glob(f"**/sources/{area}/**/*") if path.is_file()]


@contextmanager
def dead_url():
    """A loopback port that this test holds, and where nothing listens."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{holder.getsockname()[1]}"
