"""A file with all that it includes, at one moment."""

from __future__ import annotations

import re

from yalla_lsp.substitute.reading.model import Blocks, Run
from yalla_lsp.syntax.written import Written

_SAFE_DIRECTIVES = frozenset(
    ["", *"if ifdef ifndef elif else endif define undef include pragma error warning".split()]
)
_DEPENDS_ON_ITS_PLACE = (
    r"__has_include|__has_embed|system_header|p(?:ush|op)_macro|\bpoison\b|__BASE_FILE__"
    r"|__INCLUDE_LEVEL__|\r(?!\n)|%:|\?\?=|(?m:^\s*#\s*(?:el)?if.*__(?:LINE|COUNTER)__)"
)
_HINTS = (
    "__has_",
    "system_header",
    "_macro",
    "poison",
    "__BASE",
    "__INC",
    "\r",
    "%:",
    "??=",
    "__LI",
)


class Reading:
    """`texts` has each editable file, by its name in line markers.

    A file is editable if it is the project's, and its lines mean the same apart from it.
    """

    def __init__(self, blocks: Blocks, runs: list[Run], texts: dict[str, str], main: str) -> None:
        self.blocks, self.runs, self.texts, self.main = blocks, runs, texts, main
        self._written: dict[str, Written] = {}

    def written(self, file: str) -> Written:
        if file not in self._written:
            self._written[file] = Written(self.texts[file])
        return self._written[file]

    def editable_blocks(self) -> list[int]:
        return [number for run in self.runs if run.is_editable for number in run.blocks]

    def blocks_of(self, file: str) -> list[int]:
        return [number for run in self.runs if run.file == file for number in run.blocks]

    def why_not_editable(self, file: str) -> str | None:
        written = self.written(file)
        for line, _, keyword in written.directives:
            if keyword not in _SAFE_DIRECTIVES:
                return f"line {line} has a #{keyword} directive"
        text = "\n".join(written.lines)
        if any(hint in text for hint in _HINTS) and (odd := re.search(_DEPENDS_ON_ITS_PLACE, text)):
            return f"it uses {odd[0].strip() or 'bare CR line ends'}"
        return None
