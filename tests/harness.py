"""Real projects in temporary folders, built with real compilers."""

import fcntl
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

COMPILERS = os.environ.get("YALLA_TEST_COMPILERS", "g++ clang++-19").split()
FIXTURES = Path(__file__).with_name("fixtures")
REPOSITORY = Path(__file__).parent.parent

# How the launcher's account of each route starts.
STORED, PATCH, WHOLE_FILE = "substituted: stored", "substituted: patch", "substituted: whole file"
REAL_HEADERS, PLAIN = "precompiled header", "plain compile"
NO_FUNCTION = f"{PATCH}, 0 function"


def require(name):
    """A program or a file: missing, it fails the test in CI and skips it elsewhere."""
    if not (shutil.which(name) or os.path.exists(name)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return name


def connect(port):
    deadline = time.monotonic() + 30
    while True:
        try:
            return socket.create_connection(("127.0.0.1", port), timeout=30)
        except ConnectionRefusedError:
            assert time.monotonic() < deadline
            time.sleep(0.05)


@dataclass(frozen=True)
class Behaviour:
    """All that a user can see of a build and a run."""

    compiled: bool
    diagnostics: list[str]
    linked: bool = False
    output: str = ""
    status: int = 0


class Project:
    """Holds the background worker's lock, so that nothing regenerates until `settle`."""

    def __init__(self, root, compiler, flags=("-std=c++17", "-O2", "-g")):
        self.root, self.compiler, self.flags = root, compiler, list(flags)
        self.source = "main.cpp"
        self.link_flags = []
        self.runner = []  # an emulator, for a program that is built for another machine
        self.environment = {}
        self.route = ""  # what the launcher said of its last compile
        self._lock = None

    def __enter__(self):
        (self.root / ".git").mkdir(exist_ok=True)
        return self

    def __exit__(self, *_):
        self._unlock()

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def copy(self, folder):
        shutil.copytree(folder, self.root, dirs_exist_ok=True)

    def edit(self, old, new, name=None):
        text = self.read(name or self.source)
        assert old in text
        self.write(name or self.source, text.replace(old, new, 1))

    def run(self, *arguments, check=True, **environment):
        done = subprocess.run(
            arguments,
            cwd=self.root,
            env={**os.environ, **self.environment, **environment},
            capture_output=True,
            text=True,
            errors="replace",
            timeout=300,
        )
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done

    def compile_command(self, output="main.o"):
        return [self.compiler, *self.flags, "-c", self.source, "-o", output]

    def write_database(self):
        entry = {"directory": str(self.root), "file": self.source}
        entries = [{**entry, "arguments": self.compile_command()}]
        self.write("compile_commands.json", json.dumps(entries))

    def substitute(self, *headers, options=()):
        self.write_database()
        named = [word for header in headers for word in ("--header", header)]
        return self.run("yalla", "substitute", self.source, *named, *options).stdout

    def launch(self, *extra, **environment):
        self.hold_lock()
        command = ["yalla-cc", *self.compile_command(), *extra]
        done = self.run(*command, check=False, YALLA_VERBOSE="1", **environment)
        lines = done.stderr.splitlines(keepends=True)
        self.route = "".join(line for line in lines if line.startswith("yalla-cc: "))[10:]
        done.stderr = "".join(line for line in lines if not line.startswith("yalla-cc: "))
        return done

    def plain(self, *others):
        return self._behaviour(self.run(*self.compile_command(), check=False), others)

    def launched(self, *others):
        """That of the launcher's own object, which is left in main.o. It is verified first."""
        self._verified()
        return self._unverified(others)

    def check(self, route, *others):
        """The launcher must take `route`, and give what the plain compiler does. Returns that.

        Where builds differ, `route` is a dict by words of the command, with "" for the rest.
        """
        plain = self._behaviour(self._verified(), others)
        assert self._unverified(others) == plain
        if isinstance(route, dict):
            words = {self.compiler, *self.flags}
            route = route[max((key for key in route if words.issuperset(key.split())), key=len)]
        assert self.route.startswith(route), f"the route was {self.route}"
        return plain

    def link(self, *inputs, check=True):
        arguments = [self.compiler, *self.flags, "main.o", *inputs, *self.link_flags]
        return self.run(*arguments, "-o", "program", check=check)

    def settle(self):
        """Let the background worker do what the launcher has asked of it."""
        self._unlock()
        self.launch()
        self._unlock()
        # In the foreground: at its own priority it would never finish on a busy machine.
        self.run(sys.executable, "-m", "yalla_lsp.substitute.worker", self.root / ".yalla")

    def _verified(self):
        """A compile that compares the two objects, and delivers the plain one."""
        (self.root / "main.o").unlink(missing_ok=True)
        done = self.launch(YALLA_VERIFY="1")
        assert "DIFFERENCE" not in self.route, self.route
        assert not re.search(r"plain compile: \w+Error\(", self.route), self.route
        return done

    def _unverified(self, others):
        (self.root / "main.o").unlink(missing_ok=True)
        return self._behaviour(self.launch(), others)

    def _behaviour(self, compiled, others):
        diagnostics = compiled.stderr.splitlines()
        if compiled.returncode:
            return Behaviour(False, diagnostics)
        if self.link(*others, check=False).returncode:
            return Behaviour(True, diagnostics)
        ran = self.run(*self.runner, "./program", check=False)
        return Behaviour(True, diagnostics, True, ran.stdout + ran.stderr, ran.returncode)

    def hold_lock(self):
        if not self._lock:
            (self.root / ".yalla").mkdir(exist_ok=True)
            self._lock = (self.root / ".yalla/worker.lock").open("wb")
            fcntl.flock(self._lock, fcntl.LOCK_EX)

    def _unlock(self):
        if self._lock:
            self._lock.close()
            self._lock = None
