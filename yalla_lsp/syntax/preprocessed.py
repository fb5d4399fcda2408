"""The output of `-E -dD`: its code, its macros, and the file and line behind each offset."""

from __future__ import annotations

import bisect
import itertools
import re
from typing import NamedTuple

from yalla_lsp.syntax.lexer import LineIndex

_LINE = re.compile(
    r'(?m)^(?:# (?P<line>\d+) "(?P<file>(?:[^"\\\n]|\\.)*)"(?P<flags>[ \d]*)'
    r"|#(?P<action>define|undef) (?P<macro>[^\s(]+)(?P<definition>.*))$"
    r'|R"(?<!\wR")(?P<delimiter>[^\s()\\"]{0,16})\((?s:.*?)\)(?P=delimiter)"'
)
LINE_MARKER = re.compile(r"""(?m)^# (\d+) "((?:[^"\\\n]|\\.)*)"([ \d]*)$""")
_ESCAPE = re.compile(r"\\([0-7]{3}|.)")


class Place(NamedTuple):
    file: str  # escaped, as in a line marker
    line: int
    is_system: bool

    @property
    def path(self) -> str:
        """The file's name as the operating system takes it."""
        name = _ESCAPE.sub(lambda m: chr(int(m[1], 8)) if len(m[1]) == 3 else m[1], self.file)
        return name.encode("latin-1").decode(errors="surrogateescape")

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


class Macro(NamedTuple):
    name: str
    definition: str | None  # what follows the name; None for an `#undef`
    offset: int
    place: Place


class Inclusion(NamedTuple):
    """One file that the preprocessor entered."""

    included: Place
    includer: Place
    offset: int
    depth: int  # 1 for an include of the main file


class Preprocessed:
    def __init__(self, output: str) -> None:
        self.macros: list[Macro] = []
        self.inclusions: list[Inclusion] = []
        self._offsets = [0]
        self._places = [Place("", 1, False)]
        self._depths = [0]
        self.text = self._read(output)
        self._lines = LineIndex(self.text)

    def place(self, offset: int) -> Place:
        marker = bisect.bisect_right(self._offsets, offset) - 1
        file, line, is_system = self._places[marker]
        line += self._lines.line(offset) - self._lines.line(self._offsets[marker])
        return Place(file, line, is_system)

    def is_in_main_file(self, offset: int) -> bool:
        return self._depths[bisect.bisect_right(self._offsets, offset) - 1] == 0

    def main_file_text(self, start: int, end: int) -> str:
        """The text between two offsets, less line markers and what includes put there."""
        first, last = (bisect.bisect_right(self._offsets, offset) for offset in (start, end))
        bounds = [start, *self._offsets[first:last], end]
        pieces = zip(itertools.pairwise(bounds), self._depths[first - 1 :], strict=False)
        return LINE_MARKER.sub("", "".join(self.text[a:b] for (a, b), depth in pieces if not depth))

    def offset_of_line(self, line: int) -> int:
        """Where the output for `line` of the main file begins, or that of the next with any."""
        main_file = self._places[1].file
        ends = [*self._offsets[1:], len(self.text)]
        for start, end, place, depth in zip(
            self._offsets, ends, self._places, self._depths, strict=True
        ):
            lines = self.text.count("\n", start, end) if depth == 0 else 0
            if place.file == main_file and lines and place.line + lines > line:
                for _ in range(line - place.line):
                    start = self.text.index("\n", start) + 1
                return start
        return len(self.text)

    def _read(self, output: str) -> str:
        """Note the markers and macros; return the text with each macro's line left empty."""
        pieces = []
        copied = removed = depth = counted = 0
        place = self._places[0]
        for match in _LINE.finditer(output):
            if match["delimiter"] is not None:
                continue
            place = place._replace(line=place.line + output.count("\n", counted, match.start()))
            counted = match.start()
            offset = match.start() - removed
            if match["macro"]:
                definition = match["definition"] if match["action"] == "define" else None
                self.macros.append(Macro(match["macro"], definition, offset, place))
                pieces.append(output[copied : match.start()])
                copied = match.end()
                removed += match.end() - match.start()
                continue
            flags = match["flags"].split()
            includer, place = place, Place(match["file"], int(match["line"]), "3" in flags)
            depth += ("1" in flags) - ("2" in flags)
            if "1" in flags:
                self.inclusions.append(Inclusion(place, includer, offset, depth))
            counted = match.end() + 1
            self._offsets.append(counted - removed)
            self._places.append(place)
            self._depths.append(depth)
        return "".join(pieces) + output[copied:]
