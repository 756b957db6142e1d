"""What hpcpkg stores, as text under tests/formats/NUMBER. Later releases have to open all of it.

As a program it writes the fixtures of the present format anew. That is for a format that no release
has had yet: the fixtures of a released one never change. The argument `spliced` writes those with a
spliced install, `generations` those of an environment that was upgraded, and `git-ref` those with a
build of a git tag.
"""

import base64
import contextlib
import hashlib
import json
import os
import shutil
import sqlite3
import stat
import sys
from pathlib import Path

from faults import read_tree, write_tree
from harness import ROOT, Hpcpkg, output_of, write

FORMATS = ROOT / "tests/formats"
PRESENT = FORMATS / "1"
SPLICED = FORMATS / "2/spliced"
GENERATIONS = FORMATS / "2/generations"
GIT_REF = FORMATS / "2/git-ref"
# Where the fixtures were made. The paths in the cache's archives start with it.
ORIGIN = Path("/tmp/hpcpkg-formats")


def site_for(fixtures, directory):
    """Plans for one machine wherever it runs, so that it comes to the same hashes."""
    site = Hpcpkg(directory)
    site.options = ["--repo", fixtures / "repo"]
    host = "{os: debian12, target: x86_64, glibc: '2.36'}"
    write(site.home / "config.yaml", f"config: {{detect: false}}\nhost: {host}\n")
    return site


def encode(directory, path, content):
    if content is None:
        return {}
    if isinstance(content, str):
        return {"link": content}
    if path.endswith(".db"):
        with contextlib.closing(sqlite3.connect(directory / path)) as database:
            return {"sql": list(database.iterdump())}
    if path.endswith((".zst", ".bin")):
        return {"base64": base64.b64encode(content).decode()}
    return {"text": "" if path.endswith(".log") else content.decode()}


def pack(directory, bundle):
    entries = {
        path: {"mode": f"{stat.S_IMODE(mode):o}"} | encode(directory, path, content)
        for path, (mode, content) in sorted(read_tree(directory).items())
    }
    bundle.write_text(json.dumps(entries, indent=1) + "\n")


def decode(entry):
    if "base64" in entry:
        return base64.b64decode(entry["base64"])
    if "sql" in entry:
        with contextlib.closing(sqlite3.connect(":memory:")) as database:
            database.executescript("\n".join(entry["sql"]))
            return database.serialize()
    return entry["text"].encode() if "text" in entry else entry.get("link")


def unpack(bundle, directory):
    entries = json.loads(bundle.read_text())
    directory.mkdir(parents=True)
    mask = os.umask(0)
    write_tree(directory, {path: (int(e["mode"], 8), decode(e)) for path, e in entries.items()})
    os.umask(mask)
    return directory


def move_holds(store, directory):
    """As if the store's environment had been in `directory`."""
    for hold in list(store.glob(".store/hold-*.json")):
        text = hold.read_text().replace(str(ORIGIN), str(directory))
        hold.unlink()
        name = hashlib.sha256(json.loads(text)["holder"].encode()).hexdigest()
        hold.with_name(f"hold-{name}.json").write_text(text)


def regenerate(site):
    secret = PRESENT / "fixture.secret"
    if not secret.exists():
        site("key", "create", "fixture")
        secret.write_text(site("key", "export", "--secret", "fixture").stdout)
        (PRESENT / "fixture.pub").write_text(site("key", "export", "fixture").stdout)
    shutil.copytree(PRESENT / "env", ORIGIN / "env", ignore=shutil.ignore_patterns("*.lock"))
    site("-e", "env", "install")
    shutil.copy(ORIGIN / "env/hpcpkg.lock", PRESENT / "env")
    site("buildcache", "push", "--key", secret, ORIGIN / "cache", "app")
    pack(ORIGIN / "cache", PRESENT / "cache.json")
    pack(site.home / "store", PRESENT / "store.json")


def regenerate_spliced(site):
    """A store, a cache and a lockfile that have a splice of `app`, and not its build spec."""
    site("install", "app", "^lib@1.0", "lib@1.1")
    spliced = site("splice", "app", "lib@1.1").stdout.strip()[-32:]
    site("uninstall", "-y", "--dependents", "lib@1.0")
    site("buildcache", "push", "--key", PRESENT / "fixture.secret", ORIGIN / "cache", "app")
    pack(ORIGIN / "cache", SPLICED / "cache.json")
    pack(site.home / "store", SPLICED / "store.json")
    shutil.copy(
        write(ORIGIN / "env/hpcpkg.yaml", f"hpcpkg: {{specs: [app/{spliced}]}}\n"), SPLICED / "env"
    )
    site("-e", "env", "concretize")
    shutil.copy(ORIGIN / "env/hpcpkg.lock", SPLICED / "env")


def regenerate_generations(site):
    """An environment that has gone from lib@1.0 to lib@1.1, and its store."""
    for version in ("1.0", "1.1"):
        write(ORIGIN / "env/hpcpkg.yaml", f"hpcpkg: {{specs: [app ^lib@{version}], view: false}}\n")
        site("-e", "env", "install")
    GENERATIONS.mkdir(exist_ok=True)
    pack(ORIGIN / "env", GENERATIONS / "env.json")
    pack(site.home / "store", GENERATIONS / "store.json")


def regenerate_git_ref(site):
    """A lockfile and a store with a tag of `lib`. The repository is not kept."""
    source = write(ORIGIN / "lib.git/README", "tagged\n").parent
    git = ["git", "-C", source, "-c", "user.name=t", "-c", "user.email=t@example.org"]
    for words in (["init"], ["add", "."], ["commit", "-m", "Start"], ["tag", "v1"]):
        output_of(*git, *words)
    shutil.copytree(GIT_REF / "env", ORIGIN / "env", ignore=shutil.ignore_patterns("*.lock"))
    site("-e", "env", "concretize")
    shutil.copy(ORIGIN / "env/hpcpkg.lock", GIT_REF / "env")
    site("install", "lib@git.v1=1.0")
    pack(site.home / "store", GIT_REF / "store.json")


if __name__ == "__main__":
    os.umask(0o022)
    ORIGIN.mkdir()
    try:
        if sys.argv[1:] == ["spliced"]:
            regenerate_spliced(site_for(SPLICED, ORIGIN))
        elif sys.argv[1:] == ["generations"]:
            regenerate_generations(site_for(SPLICED, ORIGIN))
        elif sys.argv[1:] == ["git-ref"]:
            regenerate_git_ref(site_for(GIT_REF, ORIGIN))
        else:
            regenerate(site_for(PRESENT, ORIGIN))
    finally:
        shutil.rmtree(ORIGIN)
