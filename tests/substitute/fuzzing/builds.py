"""Build a program both ways, and say how they differ.

The launcher runs in a fork of this process, as starting Python would take longer than compiling.
"""

import fcntl
import os
import re
import shutil
import subprocess
import sys
import tempfile
import traceback
from typing import NamedTuple

import yalla_lsp.launcher.compiling
import yalla_lsp.launcher.verifying  # noqa: F401
from tests.substitute.fuzzing.programs import HEADERS, LITERAL, MAIN, OTHER
from yalla_lsp.errors import YallaError
from yalla_lsp.launcher.main import main as launcher
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.substitute.generation.generate import Effort, generate

_LINKER = ["-fuse-ld=gold"] if shutil.which("ld.gold") else []  # it is three times as quick


class Fault(NamedTuple):
    kind: str
    detail: str


class Compiled(NamedTuple):
    status: int
    messages: str
    remarks: list  # the launcher's own lines
    contents: bytes


class Result(NamedTuple):
    routes: list
    compiles: bool
    fault: Fault | None


class Workspace:
    """`launched` are the sources that go through the launcher."""

    def __init__(self, root, command, launched):
        self.root, self.command, self.launched = root, command, launched
        self._files, self._objects = {}, {}
        (root / ".yalla").mkdir(parents=True)
        (root / "vendor").mkdir()
        (root / ".yalla.toml").write_text("[substitute]\nall = true\n")
        self._lock = (root / ".yalla/worker.lock").open("wb")
        fcntl.flock(self._lock, fcntl.LOCK_EX)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        shutil.rmtree(self.root, ignore_errors=True)
        self._lock.close()

    def write(self, files):
        for name, text in files.items():
            if self._files.get(name) != text:
                (self.root / name).write_text(text)
                for source in (MAIN, OTHER) if name in HEADERS else (name,):
                    self._objects.pop(source, None)
        self._files = files

    def snapshot(self, effort):
        """Returns whether the program compiles, and the fault if there was one."""

        def run():
            try:
                for source in self.launched:
                    command = CompileCommand(self._arguments(source), os.getcwd())
                    generate(command, effort=Effort(effort))
            except YallaError as error:
                print(error, file=sys.stderr)
                os._exit(1)

        status, said = self._fork(run, {})
        if status == 1 and any(self._compile(source).status for source in self.launched):
            return False, None
        return True, Fault("snapshot", said) if status else None

    def compare(self):
        routes = []
        for source in (MAIN, OTHER):
            if source in self._objects:
                continue
            ours = plain = self._compile(source, source in self.launched)
            if source in self.launched:
                routes.append(ours.remarks[0] if ours.remarks else "no route was given")
                if not routes[-1].startswith("plain compile"):
                    plain = self._compile(source, True, YALLA_VERIFY="1")
            if fault := self._compile_fault(ours, plain):
                return Result(routes, not plain.status, fault)
            if plain.status:
                return Result(routes, False, None)
            self._objects[source] = ours.contents, plain.contents
        ours, plain = zip(self._objects[MAIN], self._objects[OTHER], strict=True)
        if ours != plain and (got := self._run(ours)) != (wanted := self._run(plain)):
            return Result(routes, True, Fault("behaviour", f"{got}\nand plainly:\n{wanted}"))
        return Result(routes, True, None)

    def _compile_fault(self, ours, plain):
        remarks = "\n".join(ours.remarks + plain.remarks)
        if re.search(r"plain compile: \w+(Error|Exception|Iteration)\(", remarks):
            return Fault("exception", remarks)
        if ours.status != plain.status:
            return Fault("status", f"{ours.status}, and plainly {plain.status}\n{plain.messages}")
        if ours.messages != plain.messages:
            return Fault("messages", f"{ours.messages}\nand plainly:\n{plain.messages}")
        text = "".join(self._files.values())
        for literal in re.findall(LITERAL, ours.contents.decode("latin-1")):
            if literal not in text:
                return Fault("leftover", f"{literal} is still in the object")
        if differences := [line for line in plain.remarks if line.startswith("DIFFERENCE")]:
            return Fault("verification", "\n".join(differences))
        return None

    def _arguments(self, source):
        return [*self.command, "-c", source, "-o", source.replace(".cpp", ".o")]

    def _compile(self, source, is_launched=False, **environment):
        arguments = self._arguments(source)
        (output := self.root / arguments[-1]).unlink(missing_ok=True)

        def launch():
            sys.argv = ["yalla-cc", *arguments]
            launcher()

        if is_launched:
            status, said = self._fork(launch, {"YALLA_VERBOSE": "1", **environment})
        else:
            done = subprocess.run(arguments, cwd=self.root, capture_output=True, text=True)
            status, said = done.returncode, done.stderr
        remarks = re.findall(r"(?m)^yalla-cc: (.*)\n", said)
        contents = output.read_bytes() if output.exists() else b""
        return Compiled(status, re.sub(r"(?m)^yalla-cc: .*\n", "", said), remarks, contents)

    def _fork(self, function, environment):
        with tempfile.TemporaryFile() as said:
            if not (child := os.fork()):
                try:
                    os.dup2(said.fileno(), 2)
                    sys.stderr = open(2, "w", buffering=1, closefd=False)  # noqa: SIM115
                    os.chdir(self.root)
                    os.environ.update(environment, PWD=str(self.root))
                    function()
                    os._exit(0)
                except BaseException:
                    traceback.print_exc()
                finally:
                    os._exit(70)
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            said.seek(0)
            return status, said.read().decode(errors="replace")

    def _run(self, objects):
        for name, contents in zip(("1.o", "2.o"), objects, strict=True):
            (self.root / name).write_bytes(contents)
        link = ["g++", *_LINKER, "1.o", "2.o", "-o", "program"]
        if subprocess.run(link, cwd=self.root, capture_output=True).returncode:
            return "it does not link"
        try:
            ran = subprocess.run("./program", cwd=self.root, capture_output=True, timeout=30)
        except subprocess.TimeoutExpired:
            return "it does not end"
        return f"{(ran.stdout + ran.stderr).decode('latin-1')}status {ran.returncode}"
