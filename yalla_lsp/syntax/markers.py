"""Line markers, by which preprocessed text says where each line came from."""

from __future__ import annotations

import bisect
import re

MARKER = re.compile(r"""(?m)^# (\d+) "((?:[^"\\\n]|\\.)*)"([ \d]*)$""")


def marker(line: int, file: str, flags: str = "") -> str:
    """`file` is escaped, as the compiler gave it."""
    return f'# {line} "{file}"{flags}\n'


def path_of(file: str) -> str:
    """The name in a marker, as the operating system takes it."""
    if "\\" in file:
        file = re.sub(
            r"\\([0-7]{3}|.)", lambda m: chr(int(m[1], 8)) if len(m[1]) == 3 else m[1], file
        )
    return file.encode("latin-1").decode(errors="surrogateescape")


class Places:
    """The file and line of offsets in a text that starts with a marker. Quickest in order."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._markers = list(MARKER.finditer(text))
        self._ends = [found.end() + 1 for found in self._markers]
        self._last = (0, 0)

    def file(self, offset: int) -> str:
        return self._markers[bisect.bisect(self._ends, offset) - 1][2]

    def line(self, offset: int) -> int:
        number = bisect.bisect(self._ends, offset) - 1
        start, line = self._last
        if not self._ends[number] <= start <= offset:
            start, line = self._ends[number], int(self._markers[number][1])
        self._last = offset, line + self._text.count("\n", start, offset)
        return self._last[1]
