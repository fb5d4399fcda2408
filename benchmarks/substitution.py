"""Time one program's recompile: plainly, with a tuned precompiled header, and substituted."""

from __future__ import annotations

import itertools
import re
import shutil
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from yalla_lsp.project.files import read_text
from yalla_lsp.syntax.directives import preamble_end

HERE = Path(__file__).parent


@dataclass(frozen=True)
class Program:
    name: str
    source: str
    header: str
    edit: str = "int main"
    beside: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    libraries: list[str] | None = None  # None for a program that is not run
    paper: float | None = None
    in_source: bool = False


@dataclass
class Result:
    """Times are in seconds."""

    program: Program
    compiler: str
    level: str
    floor: float = 0
    plain: float = 0
    precompiled: float = 0
    substituted: float = 0
    first_line_added: float = 0
    first_time: float = 0
    real_lines: int = 0
    real_headers: int = 0
    light_lines: int = 0
    in_source: float = 0
    link: float = 0
    substituted_link: float = 0
    run: float = 0
    substituted_run: float = 0


class Shell:
    """Runs commands in a folder, and times them by the wall clock."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def best(
        self, command: list[str], before: Callable[[], None] = lambda: None, times: int = 3
    ) -> float:
        return min((before(), self.time(command))[1] for _ in range(times))

    def time(self, command: list[str]) -> float:
        start = time.perf_counter()
        self.output(command)
        return time.perf_counter() - start

    def output(self, command: list[str]) -> str:
        done = subprocess.run(command, cwd=self.folder, capture_output=True, encoding="latin-1")
        assert done.returncode == 0, done.stderr
        return done.stdout


class Bench(Shell):
    def __init__(self, program: Program, compiler: str, level: str, folder: Path) -> None:
        super().__init__(folder)
        self.result = Result(program, compiler, level)
        self.program = program
        self.compiler = [compiler, "-std=c++17", level, "-g", *program.flags]
        original = HERE / program.source
        for name in (original.name, *program.beside):
            shutil.copy(original.with_name(name), folder)
        (folder / ".yalla.toml").touch()
        self.source = folder / original.name
        self.compile = [*self.compiler, "-c", original.name, "-o", "edited.o"]
        self.edits = itertools.count()

    def measure(self) -> Result:
        result, program = self.result, self.program
        runs = program.libraries is not None and result.level != "-O0"
        result.floor = self.best([*self.compiler, "-c", "-x", "c++", "/dev/null", "-o", "empty.o"])
        result.plain = self.best(self.compile, self.edit, times=2)
        if runs:
            for name in program.beside:
                self.time([*self.compiler, "-c", name] if name.endswith(".cpp") else ["true"])
            result.link, result.run, expected = self.link_and_run()
        result.precompiled = self.best([*self.compile, *self.precompile()], self.edit, times=2)
        self.count_real_text()

        substitute = ["yalla", "substitute", self.source.name, "--header", program.header]
        result.first_time = self.time([*substitute, "--", *self.compiler])
        headers = self.folder.glob(".yalla/*/*/lightweight.hpp")
        result.light_lines = max(_code_lines(read_text(header)) for header in headers)
        result.substituted = self.best(["yalla-cc", *self.compile], self.edit, times=5)
        if runs:
            result.substituted_link, result.substituted_run, printed = self.link_and_run()
            assert printed == expected, f"{program.name} printed something else when substituted"
        self.add_first_line()
        result.first_line_added = self.time(["yalla-cc", *self.compile])
        while list(self.folder.glob(".yalla/*/request")):  # it would disturb the next timing
            time.sleep(0.1)
        if program.in_source:
            self.time([*substitute, "--in-source", "--", *self.compiler])
            result.in_source = self.best(self.compile, self.edit)
        return result

    def edit(self) -> None:
        """Add a statement to the program's chosen function, on the line of its brace."""
        statement = f" {{ volatile int edit_{next(self.edits)} = 1; }}"
        self.insert(rf"{re.escape(self.program.edit)}[^{{;]*\{{", statement)

    def add_first_line(self) -> None:
        """The worst edit of a body: a new line in the first function, which moves all the rest."""
        self.insert(r"\)\s*(?:const\s*)?\{", "\n{ volatile int new_line = 1; }")

    def insert(self, after: str, added: str) -> None:
        text = read_text(self.source)
        found = re.compile(after).search(text, preamble_end(text))
        assert found, f"{self.program.name} has no {after}"
        self.source.write_bytes(
            (text[: found.end()] + added + text[found.end() :]).encode("latin-1")
        )

    def precompile(self) -> list[str]:
        text = read_text(self.source)
        (self.folder / "all.hpp").write_bytes(text[: preamble_end(text)].encode("latin-1"))
        build = [*self.compiler, "-x", "c++-header", "all.hpp", "-o"]
        if "clang" in self.compiler[0]:
            self.time([*build, "all.pch", "-fpch-instantiate-templates"])
            return ["-include-pch", "all.pch"]
        self.time([*build, "all.hpp.gch"])
        return ["-include", "all.hpp"]

    def count_real_text(self) -> None:
        text = self.output([*self.compiler, "-E", "-x", "c++", "all.hpp"])
        self.result.real_lines = _code_lines(text)
        self.result.real_headers = len(set(re.findall(r'(?m)^# 1 "([^<].*)" 1', text)))

    def link_and_run(self) -> tuple[float, float, str]:
        others = [
            name.replace(".cpp", ".o") for name in self.program.beside if name.endswith(".cpp")
        ]
        link = [
            self.compiler[0],
            "edited.o",
            *others,
            *(self.program.libraries or []),
            "-o",
            "program",
        ]
        return self.best(link), self.best(["./program"]), self.output(["./program"])


def _code_lines(text: str) -> int:
    return len(re.findall(r"(?m)^[ \t]*(?!//)[^#\s]", text))
