"""A file with all that it includes, at one moment."""

from __future__ import annotations

import mmap
import os
import re

from yalla_lsp.substitute.reading.model import Blocks, Run
from yalla_lsp.syntax.written import Written

TYPE_CHECKING = False
if TYPE_CHECKING:
    from yalla_lsp.substitute.store.snapshot import Patching

_SAFE_DIRECTIVES = frozenset(
    ["", *"if ifdef ifndef elif else endif define undef include pragma error warning".split()]
)
_DEPENDS_ON_ITS_PLACE = (
    r"__has_include(?:_next|\s*\(\s*[^<\s])|__has_embed|system_header|p(?:ush|op)_macro"
    r"|\bpoison\b|__BASE_FILE__"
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

    @classmethod
    def stored(cls, patching: Patching, texts: dict[str, str]) -> Reading:
        with open(os.path.join(patching["folder"], "blocks"), "rb") as file:
            size = os.fstat(file.fileno()).st_size
            packed = mmap.mmap(file.fileno(), size, access=mmap.ACCESS_READ) if size else b""
        runs = [Run(fields) for fields in patching["runs"]]
        return cls(
            Blocks(memoryview(packed), patching["block_ends"]), runs, texts, patching["main"]
        )

    def compact(self) -> None:
        """Number the blocks in order, and forget those that no run has."""
        earlier, self.blocks = self.blocks, Blocks()
        for run in self.runs:
            run.blocks = [self.blocks.add(earlier.fields(number)) for number in run.blocks]

    def written(self, file: str) -> Written:
        if file not in self._written:
            self._written[file] = Written(self.texts[file])
        return self._written[file]

    def all_blocks(self) -> set[int]:
        return set().union(*(run.blocks for run in self.runs))

    def runs_above_libraries(self) -> list[Run]:
        """Those that some library's text comes after."""
        last = max(
            (n for n, r in enumerate(self.runs) if r.blocks and not r.is_editable), default=0
        )
        return self.runs[:last]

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
