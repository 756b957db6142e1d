"""How `find`, errors and `spec` describe builds."""

import json
import os
import shutil

import pytest
from packages import scripted


@pytest.fixture
def hpcpkg(new_hpcpkg):
    new_hpcpkg.config("config: {detect: false}")
    return new_hpcpkg


def found(hpcpkg, *words):
    return sorted(hpcpkg("find", *words).stdout.splitlines())


def test_the_target_compiler_mpi_and_gpu_show_if_they_differ(hpcpkg):
    attributes = {"compilers": {"c": shutil.which("gcc")}}
    externals = [
        {"spec": f"site-cc@{version}", "prefix": "/usr", "extra_attributes": attributes}
        for version in (12, 13)
    ]
    hpcpkg.config(json.dumps({"packages": {"site-cc": {"externals": externals}}}))
    hpcpkg.recipe("site-cc", "provides: [c]\nbuildable: false")
    for name in ("one-mpi", "two-mpi"):
        scripted(hpcpkg, name, "", "provides: [mpi]")
    scripted(hpcpkg, "coll", "", "variants: {cuda_arch: {multi: true, default: none}}")
    scripted(hpcpkg, "app", "", "build_depends: [c]\ndepends: [mpi, coll]")
    here, family = hpcpkg.json("arch")["target"], os.uname().machine
    specs = [
        f"app@1.0 target={family} %site-cc@12 ^one-mpi@1.0 ^coll@1.0 cuda_arch=80",
        f"app@1.0 target={here} %site-cc@13 ^two-mpi@1.0 ^coll@1.0 cuda_arch=90",
    ]
    hpcpkg("install", specs[0])
    assert found(hpcpkg, "app") == ["app@1.0"]
    hpcpkg("install", specs[1])
    assert found(hpcpkg, "app") == sorted(specs)
    said = hpcpkg("location", "-i", "app", status=1).stderr
    assert "matches 2 installed" in said and all(f" {spec}\n" in said for spec in specs)


def test_a_difference_deep_in_the_graph_reads_as_a_spec(hpcpkg):
    scripted(hpcpkg, "tool", "", "variants: {fast: {default: false}}")
    scripted(hpcpkg, "low", "", "variants: {big: {default: false}}\nbuild_depends: [tool]")
    scripted(hpcpkg, "mid", "", "depends: [low]")
    scripted(hpcpkg, "app", "", "depends: [mid]")
    for spec in ("^low+big %tool~fast", "^low~big %tool~fast", "^low~big %tool+fast"):
        hpcpkg("install", f"app {spec}")
    lines = found(hpcpkg, "app")
    assert lines == [
        "app@1.0 ^low@1.0+big %tool@1.0~fast",
        "app@1.0 ^low@1.0~big %tool@1.0+fast",
        "app@1.0 ^low@1.0~big %tool@1.0~fast",
    ]
    assert len({hpcpkg.prefix(line) for line in lines}) == 3


def test_a_changed_recipe_is_named(hpcpkg):
    scripted(hpcpkg, "app", "", "depends: [low]")
    for script in ("true", "true; true"):
        scripted(hpcpkg, "low", script)
        hpcpkg("install", "--fresh", "app")
    first, second = found(hpcpkg, "app")
    assert first != second and first[:-8] == second[:-8] == "app@1.0 (low: build rules "


def test_flags_and_formats(hpcpkg):
    scripted(hpcpkg, "low", "")
    scripted(hpcpkg, "app", "", "depends: [low]\nvariants: {big: {default: true}}")
    spec = "app cflags='-O2 -g'"
    hpcpkg("install", spec)
    assert found(hpcpkg, "app") == ["app@1.0"]
    assert found(hpcpkg, "-f", "app") == ["app@1.0 cflags='-O2 -g'"]
    form = "{NAME}{@version}{variants}{compiler_flags} {variants.big.name} {^low.name} {prefix}"
    expected = f"app@1.0+big cflags='-O2 -g' big low {hpcpkg.prefix('app')}\n"
    assert hpcpkg("spec", "--format", form, spec).stdout == expected
    assert hpcpkg("find", "--format", form, "app").stdout == expected
    assert hpcpkg("spec", "--format", "{name}", "app", "low").stdout == "app\nlow\n"
    assert "'name'" in hpcpkg("spec", "--format", "{nmae}", "app", status=2).stderr
    assert "choose one" in hpcpkg("spec", "--format", "{name}", "--json", "app", status=2).stderr


def test_spec_can_leave_out_the_defaults(hpcpkg):
    variants = {
        "big": {"default": True},
        "fast": {"default": False},
        "native": {"default": f"target={os.uname().machine}:"},
        "parts": {"values": ["a", "b", "c"], "default": ["b", "a"], "multi": True},
    }
    scripted(hpcpkg, "app", "", f"variants: {json.dumps(variants)}")

    def shown(spec):
        return hpcpkg("spec", "--non-defaults", spec).stdout.split(" os=")[0].strip(" -")

    assert shown("app") == "app@1.0"
    assert shown("app~big+fast~native parts:=a") == "app@1.0~big+fast~native parts=a"


def on_terminal(hpcpkg, columns, *words):
    shown = hpcpkg.on_terminal(*words, streams=["stdout"], columns=columns, env={"NO_COLOR": "1"})
    return shown.decode().splitlines()


def test_spec_wraps_between_words_on_a_terminal(hpcpkg):
    switches = {f"feature{letter}": {"default": letter < "c"} for letter in "abcde"}
    variants = switches | {"amdgpu_target": {"multi": True, "default": "none"}}
    scripted(hpcpkg, "low", "", f"variants: {json.dumps(variants)}")
    scripted(hpcpkg, "app", "", "depends: [low]")
    words = ["spec", "app ^low amdgpu_target=gfx90a:xnack+ cflags='-O2 -g'"]
    assert len(hpcpkg(*words).stdout.splitlines()) == 2
    assert on_terminal(hpcpkg, 44, *words)[-4:] == [
        " -       ^low@1.0+featurea+featureb~featurec",
        "            ~featured~featuree",
        "            amdgpu_target=gfx90a:xnack+",
        "            cflags='-O2 -g'",
    ]
