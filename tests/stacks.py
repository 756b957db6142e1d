"""An environment of packages that need no compiler, and whose programs name what they run on."""

import json

from harness import output_of, write

# A program prints its package and version, and then runs those of its dependencies.
INSTALL = """
echo "$N" >> "$BUILDS"
test ! -e "$BUILDS.fail-$N"
mkdir "$P/bin"
{ echo '#!/bin/sh'; echo "echo $N $V"; for d in "$@"; do echo "$d"; done; } > "$P/bin/$N"
chmod +x "$P/bin/$N"
"""


class Stack:
    """Call it to run a command in the environment."""

    def __init__(self, hpcpkg):
        self.hpcpkg, self.dir = hpcpkg, hpcpkg.directory / "env"
        self.view, self.log = self.dir / ".hpcpkg-env/view", hpcpkg.directory / "log/builds"
        write(self.log, "")
        hpcpkg.config("config: {detect: false}")
        hpcpkg.let_builds_write(self.log.parent)

    def __call__(self, *words, **options):
        return self.hpcpkg("-e", self.dir, *words, **options)

    def package(self, name, versions="1", uses=(), **keys):
        """`uses` are run dependencies, whose programs it calls; `depends` may add others."""
        programs = [f"${{^{used}.prefix}}/bin/{used}" for used in uses]
        recipe = {
            "source": "none",
            "versions": versions.split(),
            "env": {"P": "${prefix}", "N": name, "V": "${version}", "BUILDS": str(self.log)},
            "steps": {"install": [{"run": ["sh", "-ec", INSTALL, "sh", *programs]}]},
        }
        keys["depends"] = [*uses, *keys.get("depends", [])]
        keys["env"] = recipe["env"] | keys.get("env", {})
        self.hpcpkg.recipe(name, json.dumps(recipe | keys))

    def manifest(self, text):
        return write(self.dir / "hpcpkg.yaml", text)

    def nodes(self):
        return json.loads((self.dir / "hpcpkg.lock").read_text())["nodes"]

    def locked(self, key="version"):
        return {node["name"]: node[key] for node in self.nodes()}

    def built(self):
        """The packages that were built since the last call."""
        names = sorted(self.log.read_text().split())
        self.log.write_text("")
        return names

    def fail_builds_of(self, name):
        return write(self.log.with_name(f"builds.fail-{name}"), "")

    def output(self, program):
        return output_of(self.view / "bin" / program).splitlines()

    def generations(self):
        """Their numbers, with a star before the current one."""
        rows = json.loads(self("env", "history", "--json").stdout)
        return " ".join(f"{'*' * row['current']}{row['number']}" for row in rows)
