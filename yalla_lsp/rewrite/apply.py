"""Apply edits to text and to files. Bytes outside an edit never change."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterable

from yalla_lsp.errors import YallaError
from yalla_lsp.project.files import read_text, replace_file
from yalla_lsp.rewrite.model import Edit, FileChange, Fix


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Insertions at one offset land in the order given."""
    pieces = []
    copied = 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        if edit.start < copied:
            raise YallaError(f"two edits overlap at byte {edit.start}")
        pieces += [text[copied : edit.start], edit.replacement]
        copied = edit.end
    return "".join(pieces) + text[copied:]


def merge(fixes: Iterable[Fix]) -> dict[str, tuple[Edit, ...]]:
    """The edits of several fixes, by file. Equal edits are made once, and touching ones joined."""
    wanted: dict[str, set[Edit]] = {}
    for fix in fixes:
        wanted.setdefault(fix.path, set()).update(fix.edits)
    return {path: _joined(edits) for path, edits in wanted.items()}


def _joined(edits: set[Edit]) -> tuple[Edit, ...]:
    joined: list[Edit] = []
    for edit in sorted(edits, key=lambda e: (e.start, e.end, e.rank, e.replacement)):
        first = joined.pop() if joined and joined[-1].end == edit.start else Edit(edit.start, 0, "")
        joined.append(Edit(first.start, edit.end, first.replacement + edit.replacement))
    return tuple(joined)


def reversal(change: FileChange) -> FileChange:
    edited = apply_edits(change.original, change.edits)
    return FileChange(change.path, edited, (Edit(0, len(edited), change.original),))


def check_writable(changes: Iterable[FileChange]) -> None:
    for change in changes:
        path = change.path.resolve()
        if not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)):
            raise YallaError(f"cannot change {change.path}: {os.strerror(errno.EACCES)}")


def write_changes(changes: list[FileChange]) -> None:
    """Change the files, unless one of them is no longer as it was read."""
    check_writable(changes)
    for change in changes:
        if read_text(change.path) != change.original:
            raise YallaError(f"{change.path} changed in the meantime; try again")
    for change in changes:
        path = change.path.resolve()
        edited = apply_edits(change.original, change.edits).encode("latin-1")
        replace_file(path, edited, mode=path.stat().st_mode)
