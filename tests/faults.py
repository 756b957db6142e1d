"""Fails or kills hpcpkg at each file-system call in turn, and checks what it leaves.

As a program it tries every point of the scenarios that are named, or of all.
"""

import argparse
import collections
import contextlib
import functools
import multiprocessing
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from harness import ROOT, Hpcpkg, write
from libraries import compile_library, program_script, script_recipe

KILLED, PARTS = 128 + 9, 4
STATE = ("home", "store", "cache", "env")

STEPS = """
outputs: {dev: [include]}
steps:
  install:
    - copy: [README, "${prefix}/NAME.txt"]
    - write: {file: "${prefix}/include/NAME.h", text: "${prefix}"}
"""
APP_STEPS = """
    - link: [include, "${prefix}/headers"]
    - run: [sh, -c, 'printf "\\0%s/app.txt\\0" "$0" > "$0/app.bin"', "${prefix}"]
"""


def build_injector(directory):
    program = directory / "injector"
    source = ROOT / "tests/injector.c"
    subprocess.run(["cc", "-O1", "-D_GNU_SOURCE", "-o", program, source], check=True)
    return program


def new_site(directory):
    """An hpcpkg whose packages need no compiler: `app` needs `lib`, and the rest stand alone."""
    site = Hpcpkg(directory)
    site.options = ["--repo", site.repo]
    # Making these private would cost a build some calls for each thing that is in them.
    sandbox = "{writable: [/tmp, /var/tmp, /dev/shm]}"
    settings = f"detect: false, install_tree: {directory}/store, sandbox: {sandbox}"
    write(site.home / "config.yaml", f"config: {{{settings}}}")
    write(site.repo / "repo.yaml", "format: 1")
    for name in ("lib", "old", "other", "spare"):
        site.package(name, STEPS.replace("NAME", name))
    site.package("app", "depends: [lib]" + STEPS.replace("NAME", "app") + APP_STEPS[1:])
    return site


def publish(site, *names):
    site("key", "create", "site")
    (site.directory / "cache").mkdir()
    site("mirror", "add", "site", site.directory / "cache")
    site("install", "app")
    site("buildcache", "push", "site", *names)


def set_specs(site, specs):
    write(site.directory / "env/hpcpkg.yaml", f"hpcpkg: {{specs: [{specs}], view: true}}\n")


# Each scenario sets the scene, and returns the command to disturb.


def first_install(site):
    return "install -j1 app"


def repeated_install(site):
    site("install", "app")
    site("mark", "--implicit", "app")
    return "install app"


def cache_install(site):
    publish(site, "app")
    site("uninstall", "-y", "app")
    return "install --cache-only app"


def adding_an_output(site):
    publish(site, "app")
    site("uninstall", "-y", "app")
    site("install", "--cache-only", "--without", "dev", "app")
    return "install --cache-only app"


def following_an_external(site):
    site.package("app", "depends: [lib, ext]" + STEPS.replace("NAME", "app") + APP_STEPS[1:])
    for name in ("here", "there"):
        write(site.directory / name / "include/ext.h", "")
        external = f"{{spec: ext@1, prefix: {site.directory / name}}}"
        write(site.directory / f"{name}.yaml", f"packages: {{ext: {{externals: [{external}]}}}}")
    site("--config", "here.yaml", "install", "app")
    return "--config there.yaml install app"


def splice(site):
    """A real program, onto a library that has another soname, and a package above it."""
    abi = "abi: comm\nabi_libraries: {main: [libone.so, libother.so]}\nprovides: [comm]\n"
    for name in ("one", "other"):
        built = compile_library(site.directory / f"built/lib{name}.so", "void one(void) {}")
        site.package(name, abi + f"steps: {{install: [{{copy: [{built}, '${{prefix}}/lib/']}}]}}")
    script_recipe(site, "lib", program_script(["one"]), "build_depends: [c]\ndepends: [comm]")
    site("compiler", "find")
    site("install", "app", "^one", "other")
    return f"splice {query_for(site.prefix('app').name)} other"


def push(site):
    publish(site, "lib")
    return "buildcache push site app"


def uninstall(site):
    site("install", "app", "other")
    return "uninstall -y app lib"


def gc(site):
    site("install", "app", "old")
    set_specs(site, "other")
    site("-e", "env", "install")
    site("mark", "--implicit", "old", "other")
    return "gc -y"


def view_update(site):
    site("install", "app")
    for specs in ("old", "other"):
        set_specs(site, specs)
        site("-e", "env", "install")
    set_specs(site, "app, other")
    return "-e env install"


def removal_from_a_view(site):
    set_specs(site, "lib, other")
    site("-e", "env", "install")
    return "-e env remove other"


def upgrade(site):
    """An environment with a view and modules, whose library has a new version."""
    modules = "{enable: [tcl], roots: {tcl: modules}, arch_folder: false, tcl: {hash_length: 0}}"
    write(site.directory / "env/hpcpkg.yaml", f"hpcpkg: {{specs: [app], modules: {modules}}}\n")
    site("-e", "env", "install")
    site.package("lib", STEPS.replace("NAME", "lib"), version="2.0")
    return "-e env upgrade -j1 lib"


def rollback(site):
    site(*upgrade(site).split())
    return "-e env env rollback 1"


SCENARIOS = {
    scenario.__name__: scenario
    for scenario in (
        first_install,
        repeated_install,
        cache_install,
        adding_an_output,
        following_an_external,
        splice,
        push,
        uninstall,
        gc,
        view_update,
        removal_from_a_view,
        upgrade,
        rollback,
    )
}


def read_tree(directory, relative=""):
    """{path: (mode, content)}: text for a link, bytes for a file, and None for a directory."""
    tree = {}
    for entry in os.scandir(directory / relative):
        path = os.path.join(relative, entry.name)
        mode = entry.stat(follow_symlinks=False).st_mode
        if entry.is_symlink():
            tree[path] = (mode, os.readlink(entry))
        elif entry.is_dir():
            tree[path] = (mode, None)
            tree |= read_tree(directory, path)
        else:
            tree[path] = (mode, Path(entry).read_bytes())
    return tree


def write_tree(directory, tree):
    for relative, (mode, content) in tree.items():
        path = os.path.join(directory, relative)
        if content is None:
            os.mkdir(path, mode)
        elif isinstance(content, str):
            os.symlink(content, path)
        else:
            fd = os.open(path, os.O_WRONLY | os.O_CREAT, mode)
            os.write(fd, content)
            os.close(fd)


def matching(tree, pattern, wanted=True):
    return {path: value for path, value in tree.items() if bool(re.search(pattern, path)) == wanted}


def differing(left, right):
    return sorted(path for path in left.keys() | right.keys() if left.get(path) != right.get(path))


def entry_files(tree):
    return matching(tree, r"^cache/.*\.(manifest|tar\.zst)$")


LITTER = r"\.tmp-|/pending/|/stage/|/partial/"
# What can be made again from the rest, and what tells the time.
DERIVED = r"^home/cache(/|$)|/index\.db$|/build\.log$"


def timeless(content):
    is_record = isinstance(content, bytes) and content.startswith(b'{"format"')
    return re.sub(rb'"installed_at":\d+', b'"installed_at":1', content) if is_record else content


def query_for(directory):
    """NAME/HASH, since a package may have several installs."""
    return re.sub(r"-.*-", "/", directory)


def names_in(prefixes):
    return sorted(query.split("/")[0] for query in prefixes)


class State:
    """What a user would see of a site."""

    def __init__(self, site):
        tree = {}
        for top in STATE:
            if (site.directory / top).exists():
                tree |= {top: (0o40755, None)} | read_tree(site.directory, top)
        self.tree = tree = {
            path: (mode, timeless(content)) for path, (mode, content) in tree.items()
        }
        self.litter = sorted(matching(tree, LITTER))
        self.files = matching(tree, f"{LITTER}|{DERIVED}", False)
        view = site.directory / "env/.hpcpkg-env/view"
        self.view = read_tree(view) if os.path.lexists(view) else None
        self.prefixes = {
            query_for(path.split("/")[1]): matching(self.files, f"^{Path(path).parents[1]}/")
            for path in matching(self.files, r"/install\.json$")
        }

    def generation(self):
        """What has to change together when an environment switches."""
        pattern = r"^env/(hpcpkg\.lock|modules/|\.hpcpkg-env/history/state)"
        return self.view, matching(self.files, pattern)

    def identity(self):
        """The same for two states that differ only in temporary names and the recipes' index."""
        return frozenset(
            (re.sub(r"\.tmp-[^/]*", ".tmp", path), bool(value[1]) if "/recipes-" in path else value)
            for path, value in self.tree.items()
        )


class Point(NamedTuple):
    scenario: str
    fault: str
    call: str
    count: int


class Stage:
    """One scenario, with its states before and after an undisturbed run."""

    def __init__(self, scenario, directory, injector):
        self.scenario, self.injector, self.log = scenario, injector, directory / "calls"
        self.site = new_site(directory / "site")
        self.words = SCENARIOS[scenario](self.site).split()
        self.before, self.sound_states = State(self.site), set()
        self.reset()
        done, self.calls = self.disturb("none")
        assert done.returncode == 0, done.stderr
        self.after = State(self.site)
        assert self.after.files != self.before.files and not self.after.litter

    def reset(self, state=None):
        for top in STATE:
            shutil.rmtree(self.site.directory / top, ignore_errors=True)
        write_tree(self.site.directory, (state or self.before).tree)
        # A file that is written after its stage's stamp would count as edited by the user.
        for stamp in self.site.directory.glob("home/cache/stage/*/.idle"):
            stamp.touch()

    def disturb(self, fault, call="", count=0):
        site = self.site
        words = [self.injector, site.directory, self.log, fault, call, str(count)]
        return self.run(*words, *site.command(*self.words)), self.log.read_text().splitlines()

    def run(self, *command):
        site = self.site
        options = {"capture_output": True, "text": True, "timeout": 120}
        return subprocess.run(command, env=site.env, cwd=site.directory, check=False, **options)

    def points(self):
        seen = collections.Counter()
        for line in self.calls:
            call = line[1:]
            seen[call] += 1
            faults = ["EIO", "kill", "ENOSPC", "full"] if line[0] == "+" else ["EIO"]
            # A kill at a call that changes nothing is the same as one at the next that does.
            faults += (
                ["kill"]
                if re.match(r" \w+ (unlink|rmdir|\w*ch(mod|own)|utim|f\w*sync)", line)
                else []
            )
            # How far a worker got matters to its parent only where something has changed.
            faults += ["kill-worker"] if line.startswith("+worker") else []
            yield from (Point(self.scenario, fault, call, seen[call]) for fault in faults)

    def check_listing(self, state):
        verified = self.site("verify", "--all").stdout
        assert sorted(re.findall(r"^(\w+)@.*: ok$", verified, re.M)) == names_in(state.prefixes)

    def check_true(self, state, done):
        before, after = self.before, self.after
        for name in before.prefixes.keys() | after.prefixes.keys() | state.prefixes.keys():
            allowed = (before.prefixes.get(name), after.prefixes.get(name))
            assert state.prefixes.get(name) in allowed, f"{name} is lost or damaged"
        for name in re.findall(r"^(?:\[\+\] )?/.*/(\w+-.*-\w{32})$", done.stdout, re.M):
            assert query_for(name) in state.prefixes, f"{name} was announced, and is not installed"
        assert state.view in (before.view, after.view), "the view is neither the old nor the new"
        for path in matching(after.files, r"^env/hpcpkg\.|/hold-|/index$"):
            allowed = (before.files.get(path), after.files[path])
            assert state.files.get(path) in allowed, f"{path} is damaged"
        cached, whole = entry_files(state.files), entry_files(after.files)
        assert entry_files(before.files).items() <= cached.items() <= whole.items()
        for _, manifest in matching(cached, r"\.manifest$").values():
            for digest in re.findall(rb'"sha256": ?"(\w+)"', manifest):
                assert matching(cached, digest.decode()), "a manifest names a missing archive"

    def check_ending(self, point, state, done):
        if done.returncode == 0:
            assert not (left := differing(state.files, self.after.files)), f"undone: {left}"
        elif point.fault == "kill":
            assert done.returncode == KILLED
        else:
            cause = {"EIO": "Input/output error", "kill-worker": "kill"}.get(
                point.fault, "No space"
            )
            assert done.returncode == 1 and cause in done.stderr, "the cause is not named"

    def check_switch(self, state):
        """After a gc, any command finds one generation whole, and its packages installed."""
        self.site("gc", "-y")
        assert "missing" not in self.site("-e", "env", "env", "status").stdout
        found = State(self.site).generation()
        assert found in (self.before.generation(), self.after.generation()), "generations are mixed"
        self.reset(state)

    def check_second_run(self, state):
        done = self.run(*self.site.command(*self.words))
        # A removal that had come to its end has nothing left to name.
        was_over = (
            "no installed package matches" in done.stderr
            or "no spec of the environment matches" in done.stderr
        )
        was_over &= state.files == self.after.files or "Completing the interrupted" in done.stderr
        assert done.returncode == 0 or was_over, f"the second run fails:\n{done.stderr}"
        if self.after.prefixes:
            found = self.site("find", "--format", "{name}", *self.after.prefixes).stdout
            assert sorted(found.split()) == names_in(self.after.prefixes), "the index lacks one"
        state = State(self.site)
        assert not (left := differing(state.files, self.after.files)), f"still undone: {left}"
        if state.litter:
            self.site("install", "--no-cache", "spare")
            self.site("uninstall", "-y", "spare")
            assert not (litter := State(self.site).litter), f"litter stays: {litter}"

    def attempt(self, point):
        """Gives whether the call came up, and what was wrong or None."""
        self.reset()
        done, calls = self.disturb(point.fault, point.call, point.count)
        try:
            state = State(self.site)
            self.check_true(state, done)
            self.check_ending(point, state, done)
            # Most calls change nothing, so the points between two changes leave one state.
            if state.identity() not in self.sound_states:
                self.check_listing(state)
                if self.scenario in ("upgrade", "rollback"):
                    self.check_switch(state)
                self.check_second_run(state)
                self.sound_states.add(state.identity())
            problem = None
        except (AssertionError, OSError, subprocess.TimeoutExpired) as error:
            problem = f"{point}\n{error}\nit had ended with {done.returncode}:\n{done.stderr}"
        return any(line.startswith("!") for line in calls), problem


@contextlib.contextmanager
def quick_directory():
    """In memory if possible, since most of a run would be spent waiting for the disk."""
    memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    with tempfile.TemporaryDirectory(prefix="hpcpkg-faults-", dir=memory) as directory:
        yield Path(directory).resolve()


def try_points(injector, scenario, choose):
    """Gives the faults that were injected, by kind, and the problems."""
    with quick_directory() as directory:
        stage = Stage(scenario, directory, injector)
        tried, problems = collections.Counter(), []
        for point in choose(list(stage.points())):
            was_reached, problem = stage.attempt(point)
            tried[point.fault if was_reached else "not reached"] += 1
            problems += [problem] if problem else []
        return tried, problems


def sample(count, seed, points):
    return random.Random(seed).sample(points, min(count, len(points)))


def share(part, fault, points):
    """One of PARTS runs of neighbouring points, for one process."""
    chosen = points[len(points) * part // PARTS : len(points) * (part + 1) // PARTS]
    return [point for point in chosen if fault in (None, point.fault)]


def summary(label, tried, problems):
    kinds = ", ".join(f"{count} {fault}" for fault, count in sorted(tried.items()))
    total = tried.total() - tried["not reached"]
    return f"{label}: {total} points tried ({kinds}), {len(problems)} lost"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", help=", ".join(SCENARIOS))
    parser.add_argument("--fault", help="only this one, such as EIO or kill")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    scenarios = options.scenarios or list(SCENARIOS)
    if unknown := set(scenarios) - set(SCENARIOS):
        parser.error(f"there is no scenario {unknown.pop()}")
    all_tried, all_problems = collections.Counter(), []
    with tempfile.TemporaryDirectory() as directory, multiprocessing.Pool(options.jobs) as pool:
        injector = build_injector(Path(directory))
        shares = [functools.partial(share, part, options.fault) for part in range(PARTS)]
        started = {
            scenario: [pool.apply_async(try_points, (injector, scenario, one)) for one in shares]
            for scenario in scenarios
        }
        for scenario, parts in started.items():
            tried = sum((part.get()[0] for part in parts), collections.Counter())
            problems = [problem for part in parts for problem in part.get()[1]]
            print(*problems, summary(scenario, tried, problems), sep="\n", flush=True)
            all_tried += tried
            all_problems += problems
    print(summary("in all", all_tried, all_problems))
    return 1 if all_problems else 0


if __name__ == "__main__":
    sys.exit(main())
