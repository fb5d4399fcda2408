"""Read the journal. It may be torn, or have come with a download, so bad lines are passed over."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from yalla_lsp.substitute.store import journal

_END_OF_TIME = 1e11  # seconds; no date beyond it can be printed


class Record(NamedTuple):
    time: float
    route: str
    seconds: float
    source: str
    build_directory: str
    reason: str

    @property
    def is_build(self) -> bool:
        """Whether a build asked for this compile."""
        return self.route != journal.BACKGROUND and self.reason != journal.TIMING

    @property
    def is_plain(self) -> bool:
        return self.route == "plain"

    def is_in(self, build_directory: str) -> bool:
        return self.build_directory in (build_directory, "")


class History:
    """The journal as it was at one moment. A record is parsed only once it is asked for."""

    def __init__(self, content: bytes) -> None:
        older, _, recent = content.rpartition(journal.RECENT)
        self._older, self._recent = (os.fsdecode(part).split("\n") for part in (older, recent))

    def older(self) -> Iterator[Record]:
        """What trimming left of earlier compiles: enough for times before, but not for totals."""
        return _parsed(self._older)

    def recent(self) -> Iterator[Record]:
        """Every record since the journal was last trimmed, oldest first."""
        return _parsed(self._recent)

    def latest(self, source: str) -> list[Record]:
        """The records for a real path, newest first."""
        return list(_parsed(self._lines_by_source.get(source, [])[::-1]))

    @functools.cached_property
    def _lines_by_source(self) -> dict[str, list[str]]:
        lines: dict[str, list[str]] = {}
        for line in (*self._older, *self._recent):
            if len(fields := line.split("\t", 4)) == 5:
                lines.setdefault(unquote(fields[3]), []).append(line)
        return lines


def read(cache_directory: str) -> History:
    path = journal.path(cache_directory)
    if not os.path.isfile(path):
        return History(b"")
    found = os.stat(path)
    return _read(path, (found.st_ino, found.st_size, found.st_mtime_ns))


@functools.lru_cache(maxsize=2)
def _read(path: str, _version: object) -> History:
    with open(path, "rb") as file:
        return History(file.read(2 * journal.MAX_BYTES))


def _parsed(lines: list[str]) -> Iterator[Record]:
    for line in lines:
        try:
            time, route, seconds, source, build_directory, reason = map(unquote, line.split("\t"))
            record = Record(float(time), route, float(seconds), source, build_directory, reason)
        except ValueError:
            continue
        is_sane = 0 <= record.time < _END_OF_TIME and 0 <= record.seconds < _END_OF_TIME
        if is_sane and (route in journal.ROUTES or route == journal.BACKGROUND):
            yield record
