"""`develop` in a manifest: a working tree, and what depends on it, follow its edits."""

import json

import pytest
from harness import output_of, write

LIB = {
    "Makefile": "libv.a: v.o other.o\n\tar rcs $@ $^\n"
    "install:\n\tinstall -D -t $(PREFIX)/lib libv.a\n\tinstall -D -t $(PREFIX)/include *.h\n",
    "v.c": "int v(void) { return 1; }\n",
    "other.c": "int other(void) { return 0; }\n",
    "v.h": "int v(void);\n",
}
APP = {
    "Makefile": "app: app.c\n\t$(CC) -o $@ app.c -lv\n"
    "install:\n\tinstall -D -t $(PREFIX)/bin app\n",
    "app.c": '#include <stdio.h>\n#include <v.h>\nint main(void) { printf("%d", v()); }\n',
}


class Site:
    """The library is static, so the program shows an edit only once it is rebuilt too."""

    def __init__(self, hpcpkg):
        self.hpcpkg = hpcpkg
        self.dir = hpcpkg.directory / "env"
        self.tree = self.dir / "lib"
        hpcpkg.package("lib", "use: [makefile]", LIB)
        hpcpkg.package("app", "use: [makefile]\ndepends: [lib]", APP)
        hpcpkg.package("apart", "steps: {install: [{copy: [README, '${prefix}/README']}]}")
        self.manifest = write(self.dir / "spack.yaml", "spack:\n  specs: [app, apart]\n")

    def __call__(self, *words, **options):
        return self.hpcpkg("-e", self.dir, *words, **options)

    def develop(self, entries):
        self.manifest.write_text(f"spack:\n  specs: [app, apart]\n  develop: {entries}\n")

    def fill(self, tree, files):
        for name, text in files.items():
            write(tree / name, text)

    def edit(self, value):
        write(self.tree / "v.c", f"int v(void) {{ return {value}; }}\n")

    def install(self, **options):
        lines = self("install", **options).stderr.splitlines()
        return sorted(line.split()[2].split("@")[0] for line in lines if "==> Building " in line)

    def printed(self):
        return output_of(self.dir / ".hpcpkg-env/view/bin/app")

    def lock(self):
        return (self.dir / "hpcpkg.lock").read_text()


@pytest.fixture
def site(hpcpkg):
    return Site(hpcpkg)


def test_an_edit_rebuilds_the_tree_and_its_dependents(site):
    site.fill(site.tree, LIB)
    site.develop("{lib: {spec: lib@=2.0-mine}}")
    assert site.install() == ["apart", "app", "lib"]
    lock = site.lock()
    (site.tree / "v.c").touch()
    assert site.install() == []

    site.edit(2)
    plan = json.loads(site("install", "--dry-run", "--json").stdout)["nodes"]
    assert sorted(node["name"] for node in plan if node["action"] == "build") == ["app", "lib"]
    assert site.install() == ["app", "lib"]
    assert site.printed() == "2" and site.lock() == lock
    log = site("logs", "lib").stdout
    assert "v.c" in log and "other.c" not in log
    assert sorted(path.name for path in site.tree.iterdir()) == sorted(LIB)

    site.edit("broken")
    site.install(status=1)
    assert site.printed() == "2"
    site.edit(3)
    site("develop", "lib")
    assert site.install() == ["app"]
    assert site.printed() == "3"
    site("verify")
    assert site.hpcpkg.installed() == ["apart", "app", "lib"]
    assert "dev_path" not in site.hpcpkg.nodes("app")["lib"]["variants"]


def test_a_tree_above_another_is_compiled_against_its_new_headers(site, tmp_path):
    site.fill(site.tree, LIB)
    site.fill(tmp_path / "my app", APP)
    site.develop("{lib: {spec: lib}, app: {spec: app@1.0, path: ../my app}}")
    site.install()
    write(site.tree / "v.h", "#define v() 7\n")
    assert site.install() == ["app", "lib"]
    assert site.printed() == "7"


def test_add_and_undevelop(site):
    site.install()
    released = site.lock()
    site("develop", "--add", "lib")
    assert "lib@=1.0" in site.manifest.read_text()
    site.edit(5)
    assert site.install() == ["app", "lib"]
    assert site.printed() == "5"
    assert "did you mean 'lib'" in site("undevelop", "lbi", status=2).stderr
    site("undevelop", "lib")
    assert site.install() == []
    assert site.printed() == "1" and site.lock() == released and site.tree.exists()


def test_a_tree_wins_over_an_external_and_follows_a_moved_environment(site, tmp_path):
    site.fill(site.tree, LIB)
    site.hpcpkg.config("packages: {lib: {externals: [{spec: lib@1.0, prefix: /usr}]}}")
    site.develop("{lib: {spec: lib@1.0}}")
    site("concretize")
    assert f"develop:{site.tree}" in site.lock()
    site.dir = site.dir.rename(tmp_path / "moved")
    site("concretize")
    assert f"develop:{tmp_path}/moved/lib" in site.lock()


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ("{lib: {spec: lib@1.0, path: nowhere}}", "nowhere is not a directory"),
        ("{lib: {spec: app@1.0}}", "not a spec of lib"),
        ("{lib: {spec: lib, pth: x}}", "did you mean 'path'"),
        ("{lbi: {spec: lbi@1}}", "unknown package 'lbi'"),
        ("[lib]", "develop"),
    ],
)
def test_a_bad_entry_gets_one_error(site, entries, message):
    site.develop(entries)
    errors = site("install", status=2).stderr
    assert errors.count("error:") == 1 and message in errors and "spack.yaml:3" in errors
    assert site.hpcpkg.installed() == []
