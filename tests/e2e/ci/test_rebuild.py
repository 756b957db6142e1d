"""`ci rebuild`, by itself and in pipelines that really run."""

import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from caches import archives_in, flip_a_bit, listed, other_machine
from harness import ROOT, output_of, write
from packages import library, needs_nvcc, scripted, spliced_stack
from pipelines import commit_all, hashes_of, jobs_of, lint_workflow, run_gitlab, runner_env

EXAMPLE = ROOT / "examples/pipeline"
ODD = """it's "odd" $HOME ${{ github.sha }} `id` %PATH%"""


class Site:
    """An environment whose pipeline has been generated, and runners for its jobs."""

    def __init__(self, hpcpkg, specs, more=""):
        self.hpcpkg, self.cache, self.count = hpcpkg, hpcpkg.directory / "cache", 0
        self.cache.mkdir()
        hpcpkg("key", "create", "site")
        text = f"specs: {specs}\nmirrors: {{site: ../cache}}\n{more}"
        self.dir = write(hpcpkg.directory / "stack/hpcpkg.yaml", text).parent
        jobs = jobs_of(hpcpkg("-e", self.dir, "ci", "generate").stdout)
        self.hashes = {name.split("@")[0]: hashes_of(job)[0] for name, job in jobs.items()}

    def runner(self):
        self.count += 1
        runner = other_machine(
            self.hpcpkg, self.hpcpkg.directory / f"runner{self.count}", trusts=False
        )
        runner.env["HPCPKG_SIGNING_KEY"] = self.hpcpkg("key", "export", "--secret", "site").stdout
        return runner

    def rebuild(self, runner, *names, words=(), status=0):
        env = {"HPCPKG_JOB_HASHES": " ".join(self.hashes[name] for name in names)}
        return runner("-e", self.dir, "ci", "rebuild", *words, env=env, status=status).stderr

    def cached(self):
        return {node["name"]: node["hash"] for node in listed(self.hpcpkg, self.cache)}


def report_of(runner, name):
    """{step: None if it passed, "skipped", or the text of its failure}"""
    (path,) = runner.directory.glob(f"hpcpkg-reports/{name}-*.xml")
    suite = ElementTree.parse(path).find("testsuite")
    assert int(suite.get("failures")) == len(suite.findall("testcase/failure"))
    return {
        case.get("name"): next((result.text or result.tag for result in case), None)
        for case in suite
    }


def test_a_pipeline_replaces_a_damaged_archive(hpcpkg):
    def jobs(*words):
        return [
            n.split("@")[0]
            for n in jobs_of(hpcpkg(*words, "-e", site.dir, "ci", "generate").stdout)
        ]

    scripted(hpcpkg, "plain", "")
    site = Site(hpcpkg, "[plain]")
    site.rebuild(site.runner(), "plain")
    flip_a_bit(archives_in(site.cache)[0])
    assert jobs() == ["plain"]
    trusting = write(hpcpkg.directory / "trusting.yaml", "ci: {verify-archives: false}")
    assert jobs("--config", trusting) == ["no-specs-to-rebuild"]
    site.rebuild(site.runner(), "plain")
    hpcpkg("buildcache", "verify", site.cache)


def test_a_job_takes_its_dependencies_from_the_cache_and_pushes_its_node(hpcpkg):
    library(hpcpkg, "low")
    library(hpcpkg, "top", "low")
    site = Site(hpcpkg, "[top]")
    first, second = site.runner(), site.runner()
    assert "a job does not build its dependencies" in site.rebuild(second, "top", status=1)
    assert "no cache has low" in report_of(second, "top")["dependencies"] and not second.installed()
    site.rebuild(first, "low")
    assert "Taking low@1.0" in site.rebuild(second, "top")
    assert report_of(second, "top") == dict.fromkeys(["runner", "dependencies", "build", "push"])
    assert "libtop.so" in next(second.directory.glob("hpcpkg-reports/top-*.log")).read_text()
    assert site.cached() == site.hashes

    assert "already in the cache" in site.rebuild(first, "top")
    assert report_of(first, "top")["build"] == "skipped" and first.installed() == ["low"]
    hpcpkg("-e", site.dir, "install", "--cache-only")
    assert output_of(hpcpkg.prefix("top") / "bin/top") == "2"


def test_a_failed_build_is_reported_and_the_others_of_its_job_go_on(hpcpkg):
    scripted(hpcpkg, "bad", r"env; printf 'error: <a> & \033[1m \377 grüß ]]>\n'; exit 1")
    scripted(hpcpkg, "good", "", "summary: Fine")
    site = Site(hpcpkg, "[bad, good]")
    runner = site.runner()
    assert "1 of 2 packages failed: bad@1.0" in site.rebuild(runner, "bad", "good", status=1)
    report = report_of(runner, "bad")
    assert "error: <a> &  [1m ? grüß ]]>" in report["build"] and report["push"] == "skipped"
    log = next(runner.directory.glob("hpcpkg-reports/bad-*.log")).read_bytes()
    assert b"PATH=" in log and b"SIGNING_KEY" not in log
    assert list(site.cached()) == ["good"]


@needs_nvcc
def test_a_build_without_its_device_code_is_not_pushed(hpcpkg):
    scripted(hpcpkg, "kernel", "", "use: [cuda]")
    site = Site(hpcpkg, "[kernel+cuda cuda_arch=90]")
    runner = site.runner()
    site.rebuild(runner, "kernel", status=1)
    assert "device code" in report_of(runner, "kernel")["build"] and not site.cached()


def test_tests_are_run_if_asked_for(hpcpkg):
    hpcpkg.package(
        "app", "steps: {install: [run: [cp, README, '${prefix}']], check: [run: ['false']]}"
    )
    site = Site(hpcpkg, "[app]")
    assert (
        "rebuild --mirror site --tests" in hpcpkg("-e", "stack", "ci", "generate", "--tests").stdout
    )
    site.rebuild(site.runner(), "app", words=["--tests"], status=1)
    site.rebuild(site.runner(), "app")


@pytest.mark.parametrize(
    ("host", "said"),
    [
        ("os: rocky1", "for rocky1"),
        ("glibc: '2.17'", "glibc 2.17"),
        ("target: power9le", "on power9le"),
    ],
)
def test_a_runner_of_another_kind_builds_nothing(hpcpkg, host, said):
    scripted(hpcpkg, "app", "")
    site = Site(hpcpkg, "[app]", f"host: {{{host}}}")
    runner = site.runner()
    assert said in site.rebuild(runner, "app", status=1)
    assert said in report_of(runner, "app")["runner"] and not runner.installed()


def test_a_pipeline_can_be_generated_on_another_system(hpcpkg):
    scripted(hpcpkg, "app", "")
    here = hpcpkg.json("arch")
    write(hpcpkg.home / "config.yaml", "host: {os: rocky1, glibc: '2.17'}")
    site = Site(hpcpkg, "[app]", f"host: {{os: {here['os']}, glibc: '{here['glibc']}'}}")
    site.rebuild(site.runner(), "app")
    assert site.cached() == site.hashes


def test_a_runner_needs_the_externals_of_its_own_build_only(hpcpkg, tmp_path):
    def declare(machine, version):
        external = f"{{spec: tool@{version}, prefix: {machine.directory}}}"
        machine.config(f"packages: {{tool: {{externals: [{external}]}}}}")

    hpcpkg.package("tool")
    scripted(hpcpkg, "low", 'echo "${^tool.prefix}"', "build_depends: [tool]")
    scripted(hpcpkg, "top", "", "depends: [low]")
    declare(hpcpkg, "1.0")
    site = Site(hpcpkg, "[top]")
    other, same = site.runner(), site.runner()
    declare(other, "2.0")
    declare(same, "1.0")
    assert "here: tool@2.0" in site.rebuild(other, "low", status=1)
    site.rebuild(same, "low")
    assert str(same.directory) in same("logs", "low").stdout
    site.rebuild(other, "top")
    assert site.cached() == site.hashes


def test_what_would_stop_the_push_is_said_before_the_build(hpcpkg):
    scripted(hpcpkg, "app", "")
    site = Site(hpcpkg, "[app]")
    runner = site.runner()
    scripted(hpcpkg, "app", "echo changed")
    assert "recipe has changed" in site.rebuild(runner, "app", status=1)
    del runner.env["HPCPKG_SIGNING_KEY"]
    assert "in HPCPKG_SIGNING_KEY" in site.rebuild(runner, "app", status=1)
    assert "a hash is missing" in site.rebuild(runner, status=2)
    assert "has no package with the hash" in site.rebuild(runner, words=["/0000"], status=1)
    (site.dir / "hpcpkg.lock").unlink()
    assert "among that job's artifacts" in site.rebuild(runner, "app", status=1)
    assert not runner.installed()


def test_an_entry_that_nobody_trusts_is_replaced(hpcpkg):
    scripted(hpcpkg, "app", "")
    site = Site(hpcpkg, "[app]")
    hpcpkg("install", "app")
    hpcpkg("buildcache", "push", "--unsigned", site.cache, "app")
    site.rebuild(site.runner(), "app")
    assert [node["signer"] for node in listed(hpcpkg, site.cache)] == ["site"]


@pytest.fixture
def odd_project(hpcpkg, tmp_path):
    """A project whose every name is odd, and one of whose jobs needs more than it may name."""
    for name in ("one", "two", "three"):
        scripted(hpcpkg, name, "", f"summary: {json.dumps(ODD)}")
    scripted(hpcpkg, "app", "", "depends: [one, two, three]\nvariants: {note: {default: x}}")
    project = tmp_path / "project"
    shutil.copytree(hpcpkg.repo, project / ODD / "recipes")
    (tmp_path / "cache").mkdir()
    note = "'a \"b\" $HOME ${{ github.sha }}'"
    manifest = {
        "specs": [f"app note={note}"],
        "mirrors": {ODD: str(tmp_path / "cache")},
        "ci": {"max-needs": 2, "pipeline-gen": [{"build-job": {"tags": [ODD, "plain"]}}]},
    }
    write(project / ODD / "hpcpkg.yaml", json.dumps(manifest))
    hpcpkg("key", "create", "site")
    hpcpkg.env["HPCPKG_SIGNING_KEY"] = hpcpkg("key", "export", "--secret", "site").stdout
    hpcpkg.env["CI_PROJECT_DIR"] = hpcpkg.env["GITHUB_WORKSPACE"] = str(project)
    hpcpkg.options = ["--repo", project / ODD / "recipes", "-e", project / ODD]
    return project


def assert_filled(hpcpkg):
    (app,) = listed(hpcpkg, "app")
    assert app["variants"]["note"] == 'a "b" $HOME ${{ github.sha }}'
    assert list(jobs_of(hpcpkg("ci", "generate").stdout)) == ["no-specs-to-rebuild"]


@pytest.mark.slow
def test_odd_text_stays_text_on_gitlab(hpcpkg, odd_project):
    hpcpkg("ci", "generate", "--gitlab", "-o", odd_project / ".gitlab-ci.yml")
    *_, job = jobs_of((odd_project / ".gitlab-ci.yml").read_text()).values()
    assert job["tags"] == ["$HPCPKG_JOB_TAG_0", "plain"]
    assert job["variables"]["HPCPKG_JOB_TAG_0"] == {"value": ODD, "expand": False}
    commit_all(odd_project)
    del hpcpkg.env["CI_PROJECT_DIR"]
    assert re.search(r"PASS +wait-", run_gitlab(hpcpkg, odd_project, "--shell-isolation"))
    assert len(list(odd_project.glob(".gitlab-ci-local/artifacts/*/hpcpkg-reports/*.xml"))) == 4
    assert_filled(hpcpkg)


def test_odd_text_stays_text_on_github(hpcpkg, odd_project, tmp_path):
    def evaluated(text):
        assert set(re.findall(r"\$\{\{.*?\}\}", text)) <= {"${{ '$' }}"}
        return text.replace("${{ '$' }}", "$")

    text = hpcpkg("ci", "generate", "--github").stdout
    checkout = shutil.copytree(odd_project, tmp_path / "checkout")
    env = runner_env(hpcpkg) | {"GITHUB_WORKSPACE": str(checkout)}
    for job in jobs_of(text).values():
        script = evaluated(job["steps"][1]["run"])
        subprocess.run(["sh", "-ec", script], env=env | job.get("env", {}), check=True)
    assert [evaluated(label) for label in job["runs-on"]] == [ODD, "plain"]
    assert len(list(checkout.glob("hpcpkg-reports/*.xml"))) == 4
    assert_filled(hpcpkg)
    lint_workflow(tmp_path, text, ["plain"])


@pytest.fixture
def example(hpcpkg, tmp_path):
    (tmp_path / "cache").mkdir()
    hpcpkg.options = []
    hpcpkg.env["SITE_CACHE"] = str(tmp_path / "cache")
    return shutil.copytree(EXAMPLE, tmp_path / "project")


@needs_nvcc
@pytest.mark.parametrize("service", ["gitlab", "github"])
def test_the_example_shows_what_is_generated(hpcpkg, example, service):
    def masked(text):
        return re.sub(r"(?<=/)\w{7}(?= )|\b\w{32}\b|(?<=%gcc@)[\d.]+", "*", text)

    env = dict.fromkeys(["CI_PROJECT_DIR", "GITHUB_WORKSPACE"], str(example))
    env |= {"CI_PIPELINE_ID": "1234", "CI_JOB_NAME": "generate"}
    text = hpcpkg("-e", example, "ci", "generate", f"--{service}", env=env).stdout
    assert masked(text) == masked((EXAMPLE / f"generated/{service}.yml").read_text())


def test_the_examples_workflow_passes_actionlint(tmp_path):
    lint_workflow(tmp_path, (EXAMPLE / "generated/github.yml").read_text(), ["a100", "h100"])


@needs_nvcc
@pytest.mark.slow
def test_the_example_fills_a_cache_and_then_has_nothing_to_build(hpcpkg, example):
    hpcpkg("key", "create", "site")
    hpcpkg.env["HPCPKG_SIGNING_KEY"] = hpcpkg("key", "export", "--secret", "site").stdout
    commit_all(example)
    # The jobs share a checkout, since gitlab-ci-local hands no artifacts to a child pipeline.
    first = run_gitlab(hpcpkg, example, "--no-shell-isolation")
    assert len(re.findall(r"Pushed ", first)) == 4
    (example / "hpcpkg.lock").unlink()
    second = run_gitlab(hpcpkg, example, "--no-shell-isolation")
    assert list(jobs_of((example / "pipeline.yml").read_text())) == ["no-specs-to-rebuild"]
    assert re.search(r"PASS .*no-specs-to-rebuild", second)

    hpcpkg("mirror", "add", "site", hpcpkg.env["SITE_CACHE"])
    hpcpkg.options = ["--repo", example / "recipes", "--repo", "builtin"]
    for arch in ("80", "90"):
        hpcpkg("install", "--cache-only", f"site-check+cuda cuda_arch={arch}")
        assert "GPU: " in output_of(
            hpcpkg.prefix(f"site-check cuda_arch={arch}") / "bin/site-check"
        )


@pytest.mark.slow
def test_a_splice_and_its_build_spec_each_have_a_job(hpcpkg):
    site = Site(hpcpkg, "[top]", spliced_stack(hpcpkg))
    jobs = jobs_of(hpcpkg("-e", site.dir, "-c", "config:build_jobs:3", "ci", "generate").stdout)
    assert all("--config=config:build_jobs:3" in job["script"][-1] for job in jobs.values())
    done = []
    for job in jobs.values():
        errors = site.runner()("-e", site.dir, "ci", "rebuild", *hashes_of(job)).stderr
        done += re.findall(r"==> (Building|Splicing) (\w+)@", errors)
    built = [("Building", name) for name in ("alt", "low", "top")]
    assert sorted(done) == [*built, ("Splicing", "top")]
    user = other_machine(hpcpkg, hpcpkg.directory / "user")
    user("-e", site.dir, "install", "--cache-only")
    assert output_of(user.prefix("top") / "bin/top") == "11" and "low" not in user.installed()
