"""What the command line and the server do. Edits are returned, for the caller to apply."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.files import read_text
from yalla_lsp.rewrite.model import FileChange
from yalla_lsp.substitute import cache, flags, marking, marks, recompile
from yalla_lsp.substitute import snapshot as snapshots
from yalla_lsp.substitute.edits import revise, split_off_body
from yalla_lsp.substitute.generate import Progress, generate, is_current, reporting_storage_errors
from yalla_lsp.substitute.in_source.files import GeneratedFiles
from yalla_lsp.substitute.in_source.generate import generate_in_source
from yalla_lsp.substitute.snapshot import Miss
from yalla_lsp.substitute.status import describe_snapshot, describe_times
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
    if not snapshot or not is_current(command, snapshot):
        snapshot = generate(command, progress)
        cache.trim(os.path.dirname(entry))
    return describe_snapshot(snapshot)


def substitute_in_source(
    command: CompileCommand, headers: Collection[str], progress: Progress
) -> Outcome:
    generated = GeneratedFiles(Path(command.source_path))
    with reporting_storage_errors():
        generated.stand_in_if_missing(read_text(command.source_path))
        result = generate_in_source(command, headers, progress)
        generated.write(result.header, result.wrappers)
    summary = (
        f"substituted in the source: {describe_times(result.plain_seconds, result.fast_seconds)}\n"
        f"Add {generated.wrappers.name} to the build. It and {generated.header.name} are exact "
        "for the present text only."
    )
    return Outcome(summary, [result.change] if result.change.edits else [])


def refresh(command: CompileCommand, progress: Progress) -> None:
    """Bring what was generated for a saved file up to date, ahead of the next build."""
    text = read_text(command.source_path)
    if any(marking.is_replaced(text, include) for include in includes(text)):
        if not GeneratedFiles(Path(command.source_path)).are_current(command, text):
            substitute_in_source(command, [], progress)
    elif marks.is_marked(command, text) and not _fits_snapshot(command, text):
        generate(command, progress, with_spare=True)


def _fits_snapshot(command: CompileCommand, text: str) -> bool:
    snapshot = snapshots.load(snapshots.entry_directory(command))
    if not snapshot:
        return False
    try:
        body = split_off_body(snapshot, text)
        recompile.check_current(command, snapshot)
        if snapshot["substitution"]:
            revision = revise(snapshot, body)
            with tempfile.TemporaryDirectory() as scratch:
                recompile.with_substitution(command, snapshot, revision, f"{scratch}/trial.o")
    except (Miss, OSError):
        return False
    return True
