"""Preprocess some lines of editable files, given only the macros that come before them."""

from __future__ import annotations

import re

from yalla_lsp.substitute.compiler.driver import CLOCK, WHOLE_FILE, Driver
from yalla_lsp.substitute.errors import Miss
from yalla_lsp.substitute.header import cpp
from yalla_lsp.substitute.reading.model import LINE_BASE, LINE_VALUE
from yalla_lsp.syntax.markers import marker
from yalla_lsp.syntax.written import Written

_START, _END = "yalla begins", "yalla ends"


class Stream:
    def __init__(self, counted: int) -> None:
        """`counted` is the value that `__COUNTER__` has after the libraries."""
        self._items: list[cpp.Item] = [cpp.AdvanceCounter(counted)]
        self._pending = 0  # items that no lines have followed yet
        self._starts: list[str] = []
        self._defines = False

    def add_macros(self, directives: str) -> None:
        if directives:
            self._items.append(cpp.Macros(directives))

    def add_lines(self, file: str, written: Written, first: int, last: int) -> None:
        lines = cpp.WrittenLines(file, LINE_BASE + first, *written.standalone(first, last))
        if re.search(LINE_VALUE, lines.text):
            raise Miss("a number in the file could be taken for a line number")
        self._items += [cpp.Pragma(_START), lines, cpp.Pragma(_END)]
        self._pending = len(self._items)
        self._starts.append(marker(first, file))
        keywords = {keyword for _, _, keyword in written.directives_in(first, last)}
        self._defines |= not keywords.isdisjoint(("define", "undef"))

    def start(self, driver: Driver) -> Stream:
        text = cpp.render(self._items[: self._pending])
        self._job = driver.preprocess_part(text, self._defines) if self._starts else None
        return self

    def outputs(self) -> list[str]:
        """For each stretch of lines, with true line numbers in its markers."""
        if not self._job:
            return []
        job = self._job.wait()
        parts = job.output.split(f"#pragma {_START}\n")[1:]
        if job.status or len(parts) != len(self._starts):
            raise Miss("the edit does not preprocess")
        return [_cleaned(start, part) for start, part in zip(self._starts, parts, strict=True)]


def check_repeatable(code: str) -> None:
    """Raise if preprocessed code depends on more than the files that the preprocessor read."""
    if re.search(f'(?m)^(?!#define __).*"{CLOCK}"', code) if CLOCK in code else False:
        raise Miss("it uses __DATE__ or __TIME__, which change by themselves")
    if WHOLE_FILE in code:
        raise Miss("it uses __BASE_FILE__ or __INCLUDE_LEVEL__")
    if ".inc" in code and re.search(r'\.inc(?:bin|lude)\s*(?:\\"|"\s*")', code):
        raise Miss("its assembly reads a file")


def _cleaned(start: str, part: str) -> str:
    """Only what follows the marker for the lines is theirs."""
    part = part[: part.rfind(f"#pragma {_END}")]
    check_repeatable(part)
    own = re.search(rf"(?m)^# {LINE_VALUE} ", part)
    part = part[own.start() :] if own else ""
    return start + re.sub(rf"(?m)^# ({LINE_VALUE}) ", lambda m: f"# {int(m[1]) - LINE_BASE} ", part)
