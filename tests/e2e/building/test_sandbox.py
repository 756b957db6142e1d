"""What a build can reach, with each means that a kernel may offer, as root and as another user."""

import json
import os
import shutil
import socket
import struct
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import BINARY, ROOT, Hpcpkg, output_of, write
from old_kernel import LIBC, take_away
from packages import is_running, library, scripted, unique_sleep, wait_until

LANDLOCK_CREATE_RULESET, MOUNT_SETATTR = 444, 442
UNSHARE, MOUNT = {"x86_64": (272, 165), "ppc64le": (282, 21)}.get(os.uname().machine, (97, 40))
LANDLOCK = LIBC.syscall(LANDLOCK_CREATE_RULESET, None, 0, 1)
USER, GROUP = 61234, 61235
NOT_ISOLATED = "Builds are not fully isolated"

needs_namespaces = pytest.mark.skipif(
    subprocess.run(["unshare", "-Urmnpf", "--mount-proc", "true"], check=False).returncode != 0,
    reason="this kernel gives no namespaces",
)
needs_landlock = pytest.mark.skipif(LANDLOCK < 4, reason="this kernel has no recent Landlock")
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can be another user")

# The system calls that each kind of kernel lacks.
KERNELS = [
    pytest.param([], marks=needs_namespaces, id="all"),
    pytest.param([LANDLOCK_CREATE_RULESET], marks=needs_namespaces, id="namespaces"),
    pytest.param([LANDLOCK_CREATE_RULESET, MOUNT_SETATTR], marks=needs_namespaces, id="linux-4"),
    pytest.param([UNSHARE], marks=needs_landlock, id="landlock"),
    pytest.param([MOUNT], marks=[needs_namespaces, needs_landlock], id="no-mounts"),
]


def install(hpcpkg, *words, lacking=(), status=0, **options):
    """Returns what was said."""
    done = subprocess.run(
        hpcpkg.command("install", *words),
        env=hpcpkg.env,
        preexec_fn=lambda: take_away(lacking),
        capture_output=True,
        text=True,
        check=False,
        **options,
    )
    assert done.returncode == status, done.stderr
    return done.stderr


@pytest.fixture
def listener():
    """A shell command that connects to a server outside the build."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"bash -c ': </dev/tcp/127.0.0.1/{server.getsockname()[1]}'"


def refused(*commands):
    return "\n".join(f"if ({command}); then exit 9; fi" for command in commands)


@pytest.mark.parametrize("lacking", KERNELS)
def test_a_build_reaches_only_its_stage_and_prefix(hpcpkg, tmp_path, listener, lacking):
    victim = write(tmp_path / "victim", "safe")
    scripted(hpcpkg, "base", "true")
    hpcpkg("install", "base")
    base = hpcpkg.prefix("base")
    attempts = refused(
        f"echo x >> {victim}",
        f"rm {victim}",
        f"touch {tmp_path}/new",
        f"touch {base}/new",
        'touch "$1/../new"',
        f"ln -s {victim} link; echo x > link",
        f"ln {victim} hard && echo x > hard",
        listener,
    )
    usual = 'echo >/dev/null; mkdir a b; touch a/f; mv a/f b; mv b "$1"; rm $(mktemp -p /dev/shm)'
    scripted(hpcpkg, "tool", f"{attempts}\n{usual}", "depends: [base]")
    said = install(hpcpkg, "tool", lacking=lacking)
    assert victim.read_text() == "safe" and (hpcpkg.prefix("tool") / "b/f").exists()
    assert (NOT_ISOLATED in said) == (UNSHARE in lacking or MOUNT in lacking)


def test_without_any_means_there_is_one_notice(hpcpkg, tmp_path):
    for name in "ab":
        scripted(hpcpkg, name, f"touch {tmp_path}/{name}")
    lacking = [UNSHARE, LANDLOCK_CREATE_RULESET]
    said = install(hpcpkg, "a", "b", lacking=lacking)
    assert said.count(NOT_ISOLATED) == 1 and "use the network, and write wherever you can" in said
    assert NOT_ISOLATED not in install(hpcpkg, "a", lacking=lacking)


@needs_namespaces
def test_a_failure_names_the_setting_that_allows_it(hpcpkg, tmp_path, listener):
    (tmp_path / "ccache").mkdir()
    hpcpkg.package(
        "act", f"steps: {{install: [{{mkdir: [{tmp_path}/ccache/a, '${{prefix}}/a']}}]}}"
    )
    scripted(hpcpkg, "writer", f"touch {tmp_path}/ccache/file")
    scripted(hpcpkg, "caller", listener)
    said = install(hpcpkg, "act", "writer", "caller", status=1)
    assert said.count("config:sandbox:writable") == 2 and "act/recipe.yaml:3" in said
    assert said.count("config:sandbox:network:true") == 1
    hpcpkg("config", "add", "config:sandbox:network:true")
    hpcpkg.let_builds_write(tmp_path / "ccache")
    install(hpcpkg, "act", "writer", "caller")


def test_config_turns_it_off(hpcpkg, tmp_path, listener):
    scripted(hpcpkg, "tool", f"touch {tmp_path}/file; {listener}")
    hpcpkg.config("config: {sandbox: false}")
    assert NOT_ISOLATED not in install(hpcpkg, "tool", lacking=[UNSHARE])


@needs_namespaces
def test_tmp_is_private_and_lasts_through_the_steps(hpcpkg):
    with tempfile.TemporaryDirectory(dir="/tmp") as taken:
        name = f"{taken}-private"
        steps = [{"run": ["touch", name]}, {"run": ["cp", name, "${prefix}"]}]
        hpcpkg.package("tool", f"steps: {{install: {json.dumps(steps)}}}")
        install(hpcpkg, "tool")
        assert not os.path.exists(name)


@pytest.mark.parametrize("lacking", KERNELS)
def test_a_check_can_talk_to_itself(hpcpkg, lacking):
    name = "'127.0.0.1'" if UNSHARE in lacking else "gethostname()"
    code = (
        f"from socket import *; s = create_server(({name}, 0)); create_connection(s.getsockname())"
    )
    recipe = scripted(hpcpkg, "tool", "true")
    recipe.write_text(f'{recipe.read_text()}  check: [{{run: [python3, -Ic, "{code}"]}}]\n')
    install(hpcpkg, "--test", "tool", lacking=lacking)


@needs_namespaces
@pytest.mark.skipif(not shutil.which("mpirun.openmpi"), reason="Open MPI is not installed")
def test_a_check_can_run_mpi(hpcpkg):
    program = (
        "#include <mpi.h>\nint main(void) { int one = 1, sum; MPI_Init(0, 0);\n"
        "MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);\n"
        "MPI_Finalize(); return sum != 2; }\n"
    )
    steps = """
        steps:
          install: [{run: [mpicc.openmpi, sum.c, -o, "${prefix}/sum"]}]
          check:
          - run: [mpirun.openmpi, --allow-run-as-root, --oversubscribe, -n, 2, "${prefix}/sum"]
    """
    hpcpkg.package("sum", f"{steps}    build_depends: [c]", {"sum.c": program})
    install(hpcpkg, "--test", "sum")


@needs_namespaces
def test_a_daemon_ends_with_its_build(hpcpkg):
    sleep = unique_sleep()
    scripted(
        hpcpkg, "tool", f"setsid sh -c 'touch up; exec {sleep}' &\nuntil [ -e up ]; do :; done"
    )
    install(hpcpkg, "tool")
    wait_until(lambda: not is_running(sleep), 10)


@needs_namespaces
def test_secrets_are_out_of_sight_and_named_variables_out_of_the_log(hpcpkg, tmp_path):
    hpcpkg("key", "create", "site")
    write(tmp_path / ".netrc", "hush")
    write(tmp_path / ".aws/credentials", "hush")
    hpcpkg.env |= {"TOKEN": "hush", "LM_LICENSE_FILE": "port@server"}
    hpcpkg.config("config: {sandbox: {variables: [LM_LICENSE_FILE]}}")
    places = f"/proc/[0-9]*/environ {tmp_path}/.netrc {tmp_path}/.aws/* {hpcpkg.home}/keys/*"
    hpcpkg.env["XDG_RUNTIME_DIR"] = str(tmp_path / "run")
    for directory in ("run", ".config"):
        places += f" {write(tmp_path / directory / 'containers/auth.json', 'hush')}"
    scripted(hpcpkg, "tool", f'cat {places} > "$1/seen" || true')
    install(hpcpkg, "tool")
    seen = (hpcpkg.prefix("tool") / "seen").read_text()
    assert "hush" not in seen and "site" not in seen and "LM_LICENSE_FILE=port@server" in seen
    assert "port@server" not in hpcpkg("logs", "tool").stdout


@pytest.mark.parametrize("lacking", KERNELS)
def test_keys_and_config_files_cannot_be_read(hpcpkg, tmp_path, lacking):
    hpcpkg("key", "create", "site")
    mirror = "mirrors: {m: {url: 'https://me:hush@127.0.0.1:1/m', binary: false}}"
    secrets = [
        *(hpcpkg.home / "keys").iterdir(),
        hpcpkg.config(mirror),
        write(hpcpkg.home / "mirrors.yaml", mirror),
        write(hpcpkg.home / "environments/other/hpcpkg.yaml", mirror),
    ]
    (tmp_path / "link").symlink_to(secrets[0])
    places = " ".join(map(str, [*secrets, tmp_path / "link", write(tmp_path / "open", "public")]))
    scripted(hpcpkg, "tool", f'cat {places} > "$1/seen" || true')
    install(hpcpkg, "tool", lacking=lacking)
    assert (hpcpkg.prefix("tool") / "seen").read_text() == "public"


def test_no_build_runs_beside_a_signing_key_that_cannot_be_hidden(hpcpkg):
    hpcpkg("key", "create", "site")
    scripted(hpcpkg, "tool", "true")
    lacking = [UNSHARE, LANDLOCK_CREATE_RULESET]
    said = install(hpcpkg, "tool", lacking=lacking, status=1)
    assert f"could read the signing key {hpcpkg.home}/keys/" in said and "sandbox: false" in said
    key = hpcpkg.home / "keys/site.secret"
    hpcpkg.env["HPCPKG_SIGNING_KEY"] = key.read_text()
    key.unlink()
    assert "key in HPCPKG_SIGNING_KEY" in install(hpcpkg, "tool", lacking=lacking, status=1)
    hpcpkg.config("config: {sandbox: false}")
    install(hpcpkg, "tool", lacking=lacking)


class OtherUser(Hpcpkg):
    """Runs a copy of hpcpkg, since the checkout may lie where only root can enter."""

    def __init__(self, directory):
        super().__init__(directory)
        for part in ("data", "recipes"):
            shutil.copytree(ROOT / part, directory / "tree" / part)
        shutil.copytree(BINARY.parent, directory / "tree/bin")
        shutil.copytree(BINARY.parent.parent / "libexec", directory / "tree/libexec")
        self.env["PATH"] = "/usr/bin:/bin"
        self.store = directory / "shared-store"
        self.store.mkdir()
        os.chown(self.store, 0, GROUP)
        self.store.chmod(0o2775)
        os.chown(directory, USER, USER)
        self.config(f"config: {{install_tree: {self.store}}}")

    def command(self, *words):
        become = ["setpriv", f"--reuid={USER}", f"--regid={USER}", f"--groups={GROUP}"]
        return [*become, str(self.directory / "tree/bin/hpcpkg"), *super().command(*words)[1:]]


@pytest.fixture
def other_user():
    with tempfile.TemporaryDirectory(dir="/tmp") as directory:
        yield OtherUser(Path(directory))


@needs_root
@needs_namespaces
def test_an_ordinary_user_keeps_ids_and_groups(other_user, listener):
    licensed = write(other_user.directory / "licensed", "for the group")
    os.chown(licensed, 0, GROUP)
    licensed.chmod(0o640)
    library(other_user, "low")
    attempts = refused(f"touch {other_user.directory}/new", 'touch "$1/../new"', listener)
    script = f'{attempts}\ntest $(id -u) = {USER}\nmkdir "$1/share"\ncp -p {licensed} "$1/share"'
    scripted(other_user, "tool", script, "depends: [low]")
    assert NOT_ISOLATED not in install(other_user, "tool")
    made = (other_user.prefix("tool") / "share/licensed").stat()
    assert (made.st_uid, made.st_gid) == (USER, GROUP)
    assert output_of(other_user.prefix("low") / "bin/low") == "1"


@needs_root
@needs_namespaces
def test_a_store_whose_acl_names_a_group_keeps_its_sandbox(other_user, listener):
    owner, group, named_group, mask, others, nobody = 1, 4, 8, 16, 32, 0xFFFFFFFF
    tags = [
        (owner, nobody),
        (group, nobody),
        (named_group, GROUP),
        (mask, nobody),
        (others, nobody),
    ]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", tag, 7, who) for tag, who in tags)
    os.setxattr(other_user.store, "system.posix_acl_default", acl)
    script = 'touch "$1/a"; cp -p "$1/a" "$1/b"; mkdir "$1/c"; cp -a "$1/c" "$1/d"'
    scripted(other_user, "tool", f"{script}\n{refused(listener)}")
    assert NOT_ISOLATED not in install(other_user, "tool")
    inherited = os.getxattr(other_user.prefix("tool") / "b", "system.posix_acl_access")
    assert struct.pack("<HHI", named_group, 7, GROUP) in inherited
