"""Real servers for binary caches, each started on loopback and ended by its process id."""

import base64
import json
import os
import shutil
import socket
import subprocess
import sys
import time
import uuid
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import parse_qs, quote, urlsplit

import pytest
from harness import output_of, write
from packages import wait_until
from webserver import WebServer

USER, PASSWORD = "builder", "s3cr3t/Pass+word"
LIBCURLS = ("system", "7.61.1", "7.76.1", "7.81.0")


def program(name):
    found = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
    return found or pytest.skip(f"{name} is not installed")


def libcurl_prefix(version):
    """The prefix in HPCPKG_TEST_LIBCURL, a list like PATH, that has this release."""
    for prefix in filter(None, os.environ.get("HPCPKG_TEST_LIBCURL", "").split(":")):
        if f'"{version}"' in Path(prefix, "include/curl/curlver.h").read_text():
            return Path(prefix)
    return pytest.skip(f"HPCPKG_TEST_LIBCURL names no prefix with libcurl {version}")


def libcurl_env(version):
    """The variables that make hpcpkg load one of LIBCURLS."""
    return {} if version == "system" else {"LD_LIBRARY_PATH": f"{libcurl_prefix(version)}/lib"}


def free_ports(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket()) for _ in range(count)]
        for each in sockets:
            each.bind(("127.0.0.1", 0))
        return [each.getsockname()[1] for each in sockets]


@contextmanager
def running(directory, port, *command):
    def answers():
        assert server.poll() is None, log.read_text()
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    log = directory / "server.log"
    with log.open("w") as output:
        words = [str(word) for word in command]
        env = {"HOME": str(directory), "TMPDIR": str(directory)}
        server = subprocess.Popen(words, cwd=directory, env=env, stdout=output, stderr=output)
    try:
        wait_until(answers, seconds=180)
        yield f"127.0.0.1:{port}"
    finally:
        server.kill()
        server.wait()


@contextmanager
def nginx(directory, root):
    (port,) = free_ports(1)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temp = " ".join(f"{kind}_temp_path {directory};" for kind in kinds)
    config = write(
        directory / "nginx.conf",
        f"daemon off; master_process off; pid {directory}/pid; events {{}}\n"
        f"http {{ access_log off; {temp} server {{ listen 127.0.0.1:{port}; root {root}; }} }}",
    )
    with running(directory, port, program("nginx"), "-e", "stderr", "-c", config) as address:
        yield f"http://{address}"


@contextmanager
def ftp(directory, root):
    """Serves `root` to USER alone."""
    pytest.importorskip("pyftpdlib")
    (port,) = free_ports(1)
    options = ("-i", "127.0.0.1", "-p", port, "-d", root, "-u", USER, "-P", PASSWORD)
    with running(directory, port, sys.executable, "-m", "pyftpdlib", *options) as address:
        yield f"ftp://{USER}:{quote(PASSWORD, safe='')}@{address}"


def base64url(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


class Tokens:
    """The service that a registry sends its clients to. Anybody may pull, and USER may push."""

    def __init__(self, directory):
        self.certificate, self.key = directory / "token.pem", directory / "token.key"
        output_of(
            *("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=tokens"),
            *("-out", self.certificate, "-keyout", self.key),
        )

    def sign(self, claims):
        certificate = "".join(self.certificate.read_text().splitlines()[1:-1])
        header = {"typ": "JWT", "alg": "RS256", "x5c": [certificate]}
        text = ".".join(base64url(json.dumps(part).encode()) for part in (header, claims))
        command = ["openssl", "dgst", "-sha256", "-sign", self.key]
        signed = subprocess.run(command, input=text.encode(), capture_output=True, check=True)
        return f"{text}.{base64url(signed.stdout)}"

    def __call__(self, handler):
        handler.server.faults["/token"].append(self)
        login = handler.headers.get("Authorization")
        if login not in (None, "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()):
            handler.reply(401)
            return
        query, now = parse_qs(urlsplit(handler.path).query), int(time.time())
        access = [
            {"type": kind, "name": name, "actions": actions.split(",") if login else ["pull"]}
            for kind, name, actions in (scope.split(":") for scope in query.get("scope", []))
        ]
        claims = {"iss": "tokens", "sub": USER, "aud": query["service"][0], "access": access}
        claims |= {"iat": now, "nbf": now - 60, "exp": now + 600, "jti": str(uuid.uuid4())}
        handler.reply(200, json.dumps({"token": self.sign(claims)}).encode())


@contextmanager
def registry(directory):
    binary, (port,), tokens = program("docker-registry"), free_ports(1), Tokens(directory)
    with WebServer() as web:
        web.faults["/token"] = [tokens] * 8
        token = {"realm": f"{web.url}/token", "service": "the registry", "issuer": "tokens"}
        settings = {
            "version": 0.1,
            "storage": {
                "filesystem": {"rootdirectory": f"{directory}/data"},
                "delete": {"enabled": True},
            },
            "http": {"addr": f"127.0.0.1:{port}"},
            "auth": {"token": token | {"rootcertbundle": str(tokens.certificate)}},
        }
        config = write(directory / "config.yaml", json.dumps(settings))
        with running(directory, port, binary, "serve", config) as address:
            yield address


@contextmanager
def seaweed(directory):
    """S3 with the bucket `cache`, for USER alone."""
    binary, ports = program("weed"), free_ports(8)
    credentials = [{"accessKey": USER, "secretKey": PASSWORD}]
    identity = {"name": USER, "credentials": credentials, "actions": ["Admin"]}
    config = write(directory / "s3.json", json.dumps({"identities": [identity]}))
    parts = ("s3", "master", "volume", "filer")
    names = [f"{part}.port{kind}" for part in parts for kind in ("", ".grpc")]
    options = dict(zip(names, ports, strict=True)) | {
        "dir": directory,
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "master.telemetry": "false",
        "master.volumeSizeLimitMB": 64,
        "master.electionTimeout": "1s",
        "master.peers": "none",
        "volume.max": 32,
        "s3.config": config,
        "s3.port.iceberg": 0,
    }
    flags = [f"-{name}={value}" for name, value in options.items()]
    with running(directory, ports[0], binary, "server", "-s3", *flags) as address:
        login = ("--aws-sigv4", "aws:amz:us-east-1:s3", "--user", f"{USER}:{PASSWORD}")
        output_of(
            *("curl", "-fsS", "--noproxy", "*", "--retry", "8", "--retry-all-errors", *login),
            *("-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD", "-X", "PUT"),
            f"http://{address}/cache",
        )
        yield f"http://{address}"
