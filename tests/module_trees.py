"""Configures a module tree, and uses it with the real Lmod and Environment Modules."""

import json

from shells import MODULE_KINDS, module_function, run_in_shell

LMOD = [kind for kind in MODULE_KINDS if kind.values == ("lmod",)]
PLAIN = {"hash_length": 0, "projections": {"all": "{name}/{version}"}}


def configure(hpcpkg, kind, settings, **more):
    """Enables a tree, and returns the directory for MODULEPATH."""
    root = hpcpkg.directory / "site's tree"
    tree = {"enable": [kind], "roots": {kind: str(root)}, "arch_folder": False}
    hpcpkg.config(json.dumps({"modules": {"default": tree | {kind: PLAIN | settings} | more}}))
    return root / "Core" if kind == "lmod" else root


def names(directory):
    files = (path for path in directory.rglob("[!.]*") if path.is_file())
    return sorted(str(path.relative_to(directory)).removesuffix(".lua") for path in files)


def shell(hpcpkg, kind, directory, *lines):
    lines = [module_function("bash", kind), *lines]
    return run_in_shell(hpcpkg, "bash", lines, {"MODULEPATH": str(directory)})
