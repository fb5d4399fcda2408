"""Tell the project's text in a reading from its libraries', and choose which may be copied."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.files import path_to_text, project_root, read_text
from yalla_lsp.substitute.header import pragmas
from yalla_lsp.substitute.in_source.files import SEARCH_FLAGS
from yalla_lsp.substitute.in_source.macros import defined_by
from yalla_lsp.substitute.reading.model import Block, Entity, Run, Trait
from yalla_lsp.substitute.reading.whole import WholeReader
from yalla_lsp.syntax.directives import Directive, includes
from yalla_lsp.syntax.kinds import Kind
from yalla_lsp.syntax.lexer import LineIndex, words
from yalla_lsp.syntax.markers import MARKER, path_of


@dataclass
class Entry:
    """A library header that the project's text includes, with all that it includes in turn."""

    operand: str  # as a file beside the source can include it
    line: int  # of the source's include that leads to it
    earlier: list[Run]  # the project's text before it
    runs: list[Run] = field(default_factory=list)


class Library:
    """The reading is of a file that only includes the source, named `source` in markers."""

    def __init__(self, command: CompileCommand, reader: WholeReader) -> None:
        self._command = command
        self._reading = reading = reader.reading
        position = 0
        for run in reading.runs:  # the reader gives a chain only to those that are editable
            run.chain = reader.pieces[position].inclusion.chain()
            position += len(run.digests)
        self.source = next(
            r.file for r in reading.runs if [f for f, _ in r.chain] == [reading.main]
        )
        self._beside = os.path.realpath(os.path.dirname(command.source_path))
        self._root = project_root(self._beside) + os.sep
        folders = self._folders("-isystem", "-idirafter")
        self._vendored = tuple(f for f in folders if not (self._beside + os.sep).startswith(f))
        self.path = functools.cache(lambda file: os.path.realpath(command.resolve(path_of(file))))
        self.text = functools.cache(lambda file: read_text(self.path(file)))
        self._words = functools.cache(lambda file: set(words(self.text(file))))
        self.own: list[Run] = []
        self.entries: list[Entry] = []
        self.notes: list[str] = []
        self._sort_runs()

    def is_own(self, file: str) -> bool:
        path = self.path(file)
        is_in_project = path.startswith(self._root) and not path.startswith(self._vendored)
        return is_in_project or file in (self.source, self._reading.main)

    def blocks(self, runs: Iterable[Run]) -> Iterator[Block]:
        return (self._reading.blocks[number] for run in runs for number in run.blocks)

    def entities(self, runs: Iterable[Run]) -> Iterator[Entity]:
        return (entity for block in self.blocks(runs) for entity in block.walk())

    def written_words(self, files: Iterable[str]) -> set[str]:
        """Also those that the preprocessor skips or replaces."""
        return set().union(*map(self._words, set(files)))

    def source_line(self, run: Run) -> int:
        """Of the include that leads to the run, or of the run itself. Zero before the source."""
        lines = (line for file, line in run.chain if file == self.source)
        return next(lines, run.first if run.file == self.source else 0)

    def keep_movable_entries(self, first: int, last: int) -> None:
        """Copies go ahead of the project's headers, which the source's lines `first` to `last`
        include. So copying stops at the first library that could tell the difference."""
        for position, entry in enumerate(self.entries):
            if reason := self._why_fixed(entry, first, last):
                self.notes.append(f"{entry.operand} and later headers are read whole: {reason}.")
                del self.entries[position:]
                return

    def dependency(self, file: str) -> str | None:
        """How a file beside the source can name the header. None for one of the machine's."""
        path = self.path(file)
        if path.startswith(self._root):
            return self._relative(path)
        folders = [folder for folder in self._folders(*SEARCH_FLAGS[1:]) if path.startswith(folder)]
        return f"<{path_to_text(path.removeprefix(max(folders, key=len)))}>" if folders else None

    def _sort_runs(self) -> None:
        latest = None
        for run in self._reading.runs:
            files = [*(file for file, _ in run.chain), run.file]
            depth = next((n for n, f in enumerate(files) if f[0] == "<" or not self.is_own(f)), 0)
            if not depth:
                self.own.append(run)
                latest = None
            elif self.source in files:  # the others are forced on every file by the command
                if run.chain[:depth] != latest:
                    latest = run.chain[:depth]
                    operand = self._operand(*latest[-1], files[depth])
                    self.entries.append(Entry(operand, self.source_line(run), [*self.own]))
                self.entries[-1].runs.append(run)

    def _why_fixed(self, entry: Entry, first: int, last: int) -> str | None:
        earlier, blocks = list(self.blocks(entry.earlier)), list(self.blocks(entry.runs))
        if not entry.operand:
            return "its include is not plainly written"
        if earlier and earlier[-1].scopes[1]:
            return "it is included inside a namespace or an extern block"
        in_force = pragmas.in_force([p for block in earlier for p in pragmas.lasting(block.code)])
        if pragma := next((p for p in in_force if not pragmas.is_diagnostic(p)), None):
            return f"it is included under #pragma {pragma}"
        for block in blocks if entry.line >= first else ():
            if pragma := pragmas.first_unknown(block.code):
                return f"it has #pragma {pragma}, which is not known to be safe"
        inner = (file for block in blocks for file in _files_in(block))
        files = {*inner, *(run.file for run in entry.runs)}
        if own := sorted(filter(self.is_own, files)):
            return f"it includes the project's {os.path.basename(self.path(own[0]))}"
        if shared := self._names_shared_with_project(entry, first):
            return f"it and the project's text above it both have {min(shared)}"
        unchecked = defined_by(run for run in entry.earlier if self.source_line(run) > last)
        if unchecked and (macros := self.written_words(files) & unchecked.keys()):
            return f"it reads the macro {min(macros)}"
        return None

    def _names_shared_with_project(self, entry: Entry, first: int) -> set[str]:
        """Those that one side declares and the other uses, so their order can matter."""
        declared = _outer_names(self.blocks(entry.earlier), (Kind.FUNCTION, Kind.VARIABLE))
        shared = {name for name in declared if name.startswith("operator")}
        shared |= declared & _used(self.entities(entry.runs)) if declared else set()
        overtaken = (run for run in entry.earlier if self.source_line(run) >= first)
        functions = _outer_names(self.blocks(entry.runs), (Kind.FUNCTION,))
        return shared | (functions & _used(self.entities(overtaken)))

    def _operand(self, includer: str, line: int, file: str) -> str:
        path, text = self.path(file), self.text(includer)
        found = include_at(text, line)
        if not found:
            return ""
        beside = os.path.join(os.path.dirname(self.path(includer)), found.header)
        is_relative = found.operand[0] == '"' and os.path.realpath(beside) == path
        return self._relative(path) if is_relative else found.operand

    def _relative(self, path: str) -> str:
        return f'"{path_to_text(os.path.relpath(path, self._beside))}"'

    def _folders(self, *flags: str) -> list[str]:
        paths = map(self._command.resolve, self._command.values(*flags))
        return [os.path.realpath(path) + os.sep for path in paths]


def include_at(text: str, line: int) -> Directive | None:
    lines = LineIndex(text)
    return next(
        (i for i in includes(text) if lines.line(i.start) <= line <= lines.line(i.end)), None
    )


def _files_in(block: Block) -> list[str]:
    """Those that are included in the middle of its declarations."""
    return [m[2] for m in MARKER.finditer(block.code)] if '" 1' in block.code else []


def _outer_names(blocks: Iterable[Block], kinds: tuple[int, ...]) -> set[str]:
    entities = (entity for block in blocks for entity in block.entities)
    unqualified = (e for e in entities if e.kind in kinds and not e.traits & Trait.QUALIFIED)
    return {name for entity in unqualified for name in entity.names}


def _used(entities: Iterable[Entity]) -> set[str]:
    return {word for entity in entities for word in (*entity.words, *entity.body_words)}
