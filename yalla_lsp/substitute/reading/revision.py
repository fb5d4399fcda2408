"""Read edited files by preprocessing only their changed lines.

A block whose written lines are as before, under the same directives, has the same tokens.
"""

from __future__ import annotations

import bisect
import re

from yalla_lsp.substitute.compiler.driver import Driver
from yalla_lsp.substitute.compiler.process import Job
from yalla_lsp.substitute.errors import Miss
from yalla_lsp.substitute.reading.model import Run
from yalla_lsp.substitute.reading.reading import Reading
from yalla_lsp.substitute.reading.stream import Stream
from yalla_lsp.syntax.written import Written

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from yalla_lsp.substitute.reading.vocabulary import Vocabulary
    from yalla_lsp.substitute.store.snapshot import Macros

    Stretch = int | tuple[int, int]
    """A block that is as it was, or lines that must be read."""

_DISTINCTIVE_LENGTH = 24  # a shorter block, like a lone brace, is not looked for further on


class _NeedsWholeReadingError(Exception):
    pass


class Revision:
    """It starts the preprocessor at once. The caller can do other work before `finish`."""

    def __init__(
        self, driver: Driver, old: Reading, changed: dict[str, str], macros: Macros, depfile: str
    ) -> None:
        self.old, self.changed = old, changed
        self._driver, self._macros = driver, macros
        self._new = Reading(old.blocks, list(old.runs), old.texts | changed, old.main)
        self._stretches: dict[int, list[Stretch]] = {}  # by the number of the run
        self._lines: dict[int, int] = {}  # where each reused block now starts
        self._stream: Stream | None = None
        self.depfile = depfile
        self.whole: Job | None = None
        """Preprocesses all of the file, if the edit may change what happens to other lines."""
        try:
            self._compare_files()
        except _NeedsWholeReadingError:
            self.whole = driver.preprocess(depfile)

    def finish(self, vocabulary: Callable[[], Vocabulary]) -> Reading:
        new = self._new
        if not self._stream:
            for number, stretches in self._stretches.items():
                new.runs[number].blocks = [s for s in stretches if isinstance(s, int)]
        elif unreadable := self._outline(self._stream, vocabulary()):
            for number in unreadable:
                self._stretches[number] = [(new.runs[number].first, new.runs[number].last)]
            if self._outline(self._start_preprocessing(), vocabulary()):
                raise Miss("the edit leaves a declaration unfinished")
        for number in self._stretches:
            for block in self._lines.keys() & new.runs[number].blocks:
                new.blocks[block].move_to(self._lines[block])
        return new

    def _compare_files(self) -> None:
        old, new, changed = self.old, self._new, self.changed
        for file in changed:
            if old.written(file).acting_texts() != new.written(file).acting_texts():
                raise _NeedsWholeReadingError
            if file in self._macros["entangled"] or new.why_not_editable(file):
                raise _NeedsWholeReadingError
            if len(old.texts) > 1 and self._counts(old.texts[file]) != self._counts(changed[file]):
                raise _NeedsWholeReadingError  # other files may now count differently
        moved = {f for f in changed if old.written(f).acting != new.written(f).acting}
        for number, run in enumerate(old.runs):
            if run.file in changed or (run.is_editable and not moved.isdisjoint(dict(run.chain))):
                new.runs[number] = self._moved(run)
            if run.file in changed:
                self._stretches[number] = self._compare(run, new.runs[number])
        if any(isinstance(s, tuple) for found in self._stretches.values() for s in found):
            self._stream = self._start_preprocessing()

    def _counts(self, text: str) -> dict[str, int]:
        return {name: text.count(name) for name in self._macros["counting"]}

    def _moved(self, run: Run) -> Run:
        """Its bounds are includes, and the directives are the same as before."""
        moved = Run(run.fields())
        moved.chain = tuple((f, self._directive_line(f, line)) for f, line in run.chain)
        if run.file in self.changed:
            before, after = self.old.written(run.file), self._new.written(run.file)
            moved.first = self._directive_line(run.file, run.first - 1) + 1
            is_last = run.last == len(before.lines) - 1
            moved.last = (
                len(after.lines) if is_last else self._directive_line(run.file, run.last + 1)
            ) - 1
        return moved

    def _directive_line(self, file: str, line: int) -> int:
        if file not in self.changed or not line:
            return line
        before, after = self.old.written(file), self._new.written(file)
        number = bisect.bisect_left(before.acting, (line + 1,)) - 1
        return line + after.acting[number][0] - before.acting[number][0]

    def _compare(self, run: Run, moved: Run) -> list[Stretch]:
        before, after = self.old.written(run.file), self._new.written(run.file)
        stretches: list[Stretch] = []
        position = moved.first
        for number in run.blocks:
            block = self.old.blocks[number]
            lines = before.lines[block.line : block.last_line + 1]
            start = _find(lines, after, position, moved.last)
            if not start or after.conditions(start) != before.conditions(block.line):
                continue
            if self._uses(self._macros["counting"], lines):
                continue
            stretches += self._unread(after, position, start - 1)
            stretches.append(number)
            self._lines[number], position = start, start + len(lines)
        stretches += self._unread(after, position, moved.last)
        is_balanced = all(
            after.closes_its_parentheses(*s) for s in stretches if isinstance(s, tuple)
        )
        # With no lines to read, nothing else would notice that a namespace no longer closes.
        has_gaps = any(isinstance(stretch, tuple) for stretch in stretches)
        is_sound = is_balanced and (has_gaps or self._keeps_scopes(run, stretches))
        return stretches if is_sound else [(moved.first, moved.last)]

    def _keeps_scopes(self, run: Run, stretches: list[Stretch]) -> bool:
        removed = (self.old.blocks[number] for number in set(run.blocks).difference(stretches))
        return all(block.scopes[0] == block.scopes[1] for block in removed)

    def _unread(self, written: Written, first: int, last: int) -> list[Stretch]:
        if not written.significant(first, last):
            return []
        if self._uses(self._macros["untrusted"], written.lines[first : last + 1]):
            raise _NeedsWholeReadingError
        return [(first, last)]

    @staticmethod
    def _uses(names: set[str], lines: list[str]) -> bool:
        return bool(names) and not names.isdisjoint(re.findall(r"\w+", "\n".join(lines)))

    def _outline(self, stream: Stream, vocabulary: Vocabulary) -> list[int]:
        """Give the runs their blocks. Returns those whose stretches are not whole declarations."""
        from yalla_lsp.substitute.reading.outline import Outliner
        from yalla_lsp.syntax.lexer import UnbalancedError

        outliner, blocks = Outliner(vocabulary), self._new.blocks
        outputs = iter(stream.outputs())
        unreadable = []
        for number, stretches in self._stretches.items():
            run = self._new.runs[number]
            run.blocks, is_sound = [], True
            outliner.scopes = self._scopes_before(number)
            for stretch in stretches:
                if isinstance(stretch, int):
                    is_sound &= blocks[stretch].scopes[0] == outliner.scopes
                    run.blocks.append(stretch)
                    outliner.scopes = blocks[stretch].scopes[1]
                    continue
                try:
                    found = outliner.editable_blocks(
                        next(outputs), self._new.written(run.file), *stretch
                    )
                    run.blocks += map(blocks.add, found)
                except UnbalancedError:
                    is_sound = False
            if not is_sound or outliner.scopes != self._scopes_before(number + 1):
                unreadable.append(number)
        return unreadable

    def _scopes_before(self, number: int) -> tuple[str, ...]:
        for run in reversed(self.old.runs[:number]):
            if run.blocks:
                return self.old.blocks[run.blocks[-1]].scopes[1]
        return ()

    def _start_preprocessing(self) -> Stream:
        stream, new = Stream(self._macros["counted"]), self._new
        for number, run in enumerate(self.old.runs[: max(self._stretches) + 1]):
            if number not in self._stretches:
                stream.add_macros(run.macros or self._macros["of_editable_runs"].get(number, ""))
                continue
            for stretch in self._stretches[number]:
                if isinstance(stretch, int):
                    stream.add_macros(new.blocks[stretch].macros)
                else:
                    stream.add_lines(run.file, new.written(run.file), *stretch)
        return stream.start(self._driver)


def _find(lines: list[str], written: Written, first: int, last: int) -> int:
    """The first line, from `first` on, at which `lines` stand whole; or 0."""
    while first <= last and not written.lines[first]:
        first += 1
    if sum(map(len, lines)) < _DISTINCTIVE_LENGTH:
        last = min(last, first + len(lines) - 1)
    while True:
        try:
            first = written.lines.index(lines[0], first, last + 2 - len(lines))
        except ValueError:
            return 0
        if written.lines[first : first + len(lines)] == lines and not written.is_continued(
            first - 1
        ):
            return first
        first += 1
