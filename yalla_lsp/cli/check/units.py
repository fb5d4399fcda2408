"""Which translation units `yalla check` parses for the paths that it is given."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from yalla_lsp.bobox import api
from yalla_lsp.errors import YallaError
from yalla_lsp.project import database
from yalla_lsp.project.command import SOURCE_SUFFIXES, CompileCommand
from yalla_lsp.project.files import read_text
from yalla_lsp.project.includes import included_headers
from yalla_lsp.project.sources import HEADER_SUFFIXES, command_for, cpp_files


@dataclass(frozen=True)
class Unit:
    command: CompileCommand
    text: str
    headers: list[str]  # those of the user's that may hold a box
    is_named: bool

    @property
    def is_parsed(self) -> bool:
        """One that the user named always is: its boxes may be in a header that is not found."""
        return self.is_named or bool(self.headers) or api.may_hold_box(self.text)


class Selection:
    def __init__(self, build: Path | None, flags: Sequence[str] | None) -> None:
        self._build = build
        self._flags = flags
        self.units: list[Unit] = []
        self.files: set[str] = set()
        self.problems: list[str] = []

    def add(self, paths: list[Path]) -> None:
        if self._build and not self._build.is_dir():
            raise YallaError(f"the build folder {self._build} does not exist")
        named = {os.path.realpath(path): path for path in paths if not path.is_dir()}
        found = {
            os.path.realpath(file): Path(file)
            for path in paths
            if path.is_dir()
            for file in self._in(path)
        }
        chosen = found | named
        if not chosen:
            raise YallaError(f"found no C++ file to check in {', '.join(map(str, paths))}")
        self.files = set(chosen)
        for real, path in chosen.items():
            if path.suffix not in HEADER_SUFFIXES:
                self._add_unit(path, real in named)
        # A header is best seen as its includers see it. One that has none here gets a unit.
        covered = {header for unit in self.units for header in unit.headers}
        for real, path in chosen.items():
            if path.suffix in HEADER_SUFFIXES and real not in covered:
                self._add_unit(path, real in named)

    @property
    def unparsed(self) -> set[str]:
        parsed = [unit for unit in self.units if unit.is_parsed]
        sources = {os.path.realpath(unit.command.source_path) for unit in parsed}
        return self.files - sources - {header for unit in parsed for header in unit.headers}

    def _in(self, folder: Path) -> Iterator[str]:
        """A source that the compilation database leaves out is no part of the build."""
        listed = (
            database.all_commands(folder.absolute(), self._build) if self._flags is None else []
        )
        built = {os.path.realpath(command.source_path) for command in listed}
        for file in cpp_files(str(folder)):
            if not built or not file.endswith(SOURCE_SUFFIXES) or os.path.realpath(file) in built:
                yield file

    def _add_unit(self, path: Path, is_named: bool) -> None:
        text = read_text(path)
        if path.suffix in HEADER_SUFFIXES and not (is_named or api.may_hold_box(text)):
            return
        try:
            command = command_for(path, self._build, self._flags)
        except YallaError as error:
            self.problems.append(str(error))
            return
        with_boxes = [h for h in included_headers(command) if api.may_hold_box(read_text(h))]
        self.units.append(Unit(command, text, with_boxes, is_named))
