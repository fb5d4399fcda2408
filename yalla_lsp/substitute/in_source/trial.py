"""Compile the source and the generated files in a scratch folder, as the user's build will."""

from __future__ import annotations

import os
from pathlib import Path

from yalla_lsp.objects.elf import STB_GLOBAL, ObjectFile
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.files import CACHE_NAME
from yalla_lsp.project.toolchain import identify
from yalla_lsp.substitute.compiler.driver import Driver
from yalla_lsp.substitute.compiler.flags import REAL_HEADERS
from yalla_lsp.substitute.compiler.process import Job


class Trial:
    def __init__(self, command: CompileCommand, scratch: Path) -> None:
        self._command, self.scratch = command, scratch
        self._is_clang = identify(command.compiler_path() or command.compiler).is_clang
        self.source = scratch / Path(command.source_path).name
        # Read from a project of its own, no file is editable, so none has to be taken apart.
        (scratch / "outer" / CACHE_NAME).mkdir(parents=True)
        self._outer = scratch / "outer" / "unit.cpp"
        self._outer.write_bytes(b'#include "%s"\n' % os.fsencode(self.source))
        self.driver = self._driver(self._outer)

    def write(self, like: Path, text: str) -> None:
        (self.scratch / like.name).write_bytes(text.encode("latin-1"))

    def preprocess(self) -> Job:
        return self.driver.preprocess(str(self.scratch / "inputs.d")).wait()

    def compile(self, like: Path, *extra: str) -> Job:
        """Compile the last text that was written for that file."""
        driver = self._driver(self.scratch / like.name, *extra)
        return driver.compile_plainly(str(self.object_of(like))).wait()

    def object_of(self, like: Path) -> Path:
        return self.scratch / f"{like.name}.o"

    def symbols(self, like: Path, only_inline: bool = False) -> tuple[set[str], set[str]]:
        """What its last compile defines, and what it needs."""
        symbols = ObjectFile(self.object_of(like).read_bytes()).symbols
        defined = {symbol.name for symbol in symbols if symbol.is_defined}
        strong = {symbol.name for symbol in symbols if only_inline and symbol.binding == STB_GLOBAL}
        return defined - strong, {symbol.name for symbol in symbols} - defined

    def _driver(self, source: Path, *extra: str) -> Driver:
        command = self._command
        beside = Driver(command, self._is_clang).beside_source()
        flags = [*beside, *command.flags(), f"-U{REAL_HEADERS}", *extra]
        arguments = [command.compiler, *flags, "-c", str(source)]
        return Driver(CompileCommand(arguments, command.directory), self._is_clang)
