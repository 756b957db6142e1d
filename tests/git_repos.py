"""Real git repositories for tests to fetch from."""

import os

from harness import output_of, write


class Repository:
    def __init__(self, directory, text):
        self.directory, self.url = directory, f"file://{directory}"
        directory.mkdir()
        self.git("init", "-b", "main")
        self.first = self.commit(text)

    def git(self, *words):
        settings = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
        settings += ["-c", "protocol.file.allow=always"]
        env = {"PATH": os.environ["PATH"], "HOME": self.directory.parent}
        return output_of("git", *settings, *words, cwd=self.directory, env=env).strip()

    def commit(self, text):
        write(self.directory / "file", text)
        self.git("add", "-A")
        self.git("commit", "-m", text)
        return self.git("rev-parse", "HEAD")

    def publish(self, server):
        self.git("update-server-info")
        server.add_directory(self.directory / ".git", f"/{self.directory.name}")
        return f"{server.url}/{self.directory.name}"
