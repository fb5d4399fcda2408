"""What the command line and the server do. Edits are returned, for the caller to apply."""

from __future__ import annotations

import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.files import read_text
from yalla_lsp.rewrite.model import FileChange
from yalla_lsp.substitute import marking, marks
from yalla_lsp.substitute.compiler import flags
from yalla_lsp.substitute.errors import Miss
from yalla_lsp.substitute.generation.generate import (
    Effort,
    Progress,
    generate,
    is_current,
    reporting_storage_errors,
)
from yalla_lsp.substitute.in_source.files import GeneratedFiles
from yalla_lsp.substitute.status import describe_snapshot, describe_times
from yalla_lsp.substitute.store import cache, journal, stamps
from yalla_lsp.substitute.store import snapshot as snapshots
from yalla_lsp.syntax.directives import includes


@dataclass(frozen=True)
class Outcome:
    summary: str
    changes: list[FileChange]


def prepare(command: CompileCommand, progress: Progress) -> str:
    """Make the launcher's snapshot, unless it is up to date. Returns a summary of it."""
    command = flags.as_launched(command, read_text(command.source_path))
    entry = snapshots.entry_directory(command)
    snapshot = snapshots.load(entry)
    if not (snapshot and snapshot["effort"] == Effort.MOST and is_current(command, snapshot)):
        snapshot = generate(command, progress)
        folder, seconds = os.path.dirname(entry), snapshot["plain_seconds"]
        journal.record(
            folder, command.source_path, "plain", seconds, journal.TIMING, command.directory
        )
        cache.trim(folder)
    return describe_snapshot(snapshot)


def substitute_in_source(
    command: CompileCommand, headers: Collection[str], progress: Progress
) -> Outcome:
    """Files that still serve the source are left as they are, so the build does not redo them."""
    from yalla_lsp.substitute.in_source.generate import generate_in_source

    generated = GeneratedFiles(Path(command.source_path))
    with reporting_storage_errors():
        result = generate_in_source(command, headers, progress)
        if result:
            generated.write(result.header, result.wrappers)
        generated.outdate_libraries(command)
    if not result:
        return Outcome(f"{generated.header.name} and {generated.wrappers.name} are up to date", [])
    lines = [
        f"substituted in the source: {describe_times(result.plain_seconds, result.fast_seconds)}",
        *result.notes,
        f"Add {generated.wrappers.name} to the build. Run this again when an edit needs more of "
        "the library.",
    ]
    return Outcome("\n".join(lines), [result.change] if result.change.edits else [])


def refresh(command: CompileCommand, progress: Progress) -> None:
    """Bring what was generated for a saved file up to date, ahead of the next build."""
    text = read_text(command.source_path)
    if any(marking.is_replaced(text, include) for include in includes(text)):
        substitute_in_source(command, [], progress)
    elif marks.opt_in(command, text) and _needs_snapshot(command):
        generate(command, progress, Effort.LEAST)
        cache.trim(os.path.dirname(snapshots.entry_directory(command)))


def _needs_snapshot(command: CompileCommand) -> bool:
    """Any edit to the project's own text is fast without a new one."""
    snapshot = snapshots.load(snapshots.entry_directory(command))
    try:
        stamps.check(command, snapshot["stamps"]) if snapshot else None
    except Miss:
        return True
    return not snapshot and not flags.why_unsupported(command)
