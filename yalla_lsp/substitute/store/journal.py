"""Record how each compile went. `history` reads it back.

The launcher imports this on every compile, so it uses no module that is slow to load.
A record is one line of tab-separated fields: time, route, seconds, source, build folder, reason.
Each starts with its line break, so that a torn one cannot spoil the next.
"""

from __future__ import annotations

import os
import time

from yalla_lsp.project import files

FAST_ROUTES = ("stored", "patch", "whole file")
ROUTES = (*FAST_ROUTES, "real headers", "plain", "failed")
BACKGROUND = "background"

TIMING = "timed for comparison"
"""The reason to give for a plain compile that no build asked for. It sets only the time before."""

MAX_BYTES = 8 << 20
RECENT = b"\nrecent"
"""Trimming leaves this line. Records above it are kept only as each file's latest."""

_MAX_REASON = 400


def path(cache_directory: str) -> str:
    return os.path.join(cache_directory, "journal", "records")


def record(
    cache_directory: str,
    source_path: str,
    route: str,
    seconds: float,
    reason: str,
    build_directory: str = "",
) -> None:
    """`build_directory` is where the compile ran: it tells a file's two builds apart."""
    places = (place and os.path.realpath(place) for place in (source_path, build_directory))
    _append(cache_directory, route, seconds, *places, reason[:_MAX_REASON])


def record_background(cache_directory: str, processor_seconds: float) -> None:
    _append(cache_directory, BACKGROUND, processor_seconds, "", "", "")


def _append(cache_directory: str, route: str, seconds: float, *texts: str) -> None:
    """Never fails, as no build should for the sake of its statistics."""
    escaped = (text.replace("%", "%25").replace("\t", "%09").replace("\n", "%0A") for text in texts)
    line = "\t".join((f"\n{time.time():.3f}", route, f"{seconds:.4f}", *escaped))
    journal = path(cache_directory)
    try:
        files.create_entry(os.path.dirname(journal))
        while not _try_append(journal, os.fsencode(line)):
            pass
    except (OSError, UnicodeError):
        pass


def _try_append(journal: str, line: bytes) -> bool:
    """False if another process replaced the file while this one waited for it."""
    descriptor = files.open_own(journal)
    try:
        os.lockf(descriptor, os.F_LOCK, 0)
        if not os.path.samestat(os.fstat(descriptor), os.stat(journal)):
            return False
        size = os.lseek(descriptor, 0, os.SEEK_END) + os.write(descriptor, line)
        if size > MAX_BYTES:
            with open(journal, "rb") as file:  # closing it gives up the lock
                files.replace_file(journal, _trimmed(file.read()))
        return True
    finally:
        os.close(descriptor)


def _trimmed(content: bytes) -> bytes:
    """The newest records, after each file's last compile and last plain one among the rest."""
    cut = content.find(b"\n", len(content) - MAX_BYTES // 4)
    latest: dict[tuple[bytes | bool, ...], bytes] = {}
    for line in reversed(content[:cut].split(b"\n")):
        if len(fields := line.split(b"\t")) == 6 and fields[3]:
            latest.setdefault((fields[3], fields[4], fields[1] == b"plain"), line)
    kept = b"".join(b"\n" + line for line in reversed(latest.values()))
    return kept[-MAX_BYTES // 2 :] + RECENT + content[cut:]
