"""Say what is substituted, what is not, and why."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.files import read_text
from yalla_lsp.substitute import flags, marking, marks, queue, recompile
from yalla_lsp.substitute import snapshot as snapshots
from yalla_lsp.substitute.edits import revise, split_off_body
from yalla_lsp.substitute.in_source.files import GeneratedFiles
from yalla_lsp.substitute.snapshot import Miss
from yalla_lsp.syntax.directives import includes

if TYPE_CHECKING:
    from yalla_lsp.substitute.snapshot import Snapshot


def describe(command: CompileCommand) -> str | None:
    """None if the file has no mark."""
    text = read_text(command.source_path)
    if not marks.is_marked(command, text):
        return None
    if any(marking.is_replaced(text, include) for include in includes(text)):
        if GeneratedFiles(Path(command.source_path)).are_current(command, text):
            return "substituted in the source"
        return "substituted in the source, but stale: run `yalla substitute --in-source` on it"
    if reason := flags.why_unsupported(command):
        return f"plain compile: {reason}"
    entry = snapshots.entry_directory(command)
    if queue.is_pending(entry):
        return f"being generated: {queue.last_note(entry)}"
    if not (snapshot := snapshots.load(entry)):
        return f"not generated yet: {queue.last_note(entry) or 'the next build will start that'}"
    try:
        body = split_off_body(snapshot, text)
        recompile.check_current(command, snapshot)
        if snapshot["substitution"]:
            revise(snapshot, body)
    except Miss as miss:
        return f"out of date until the next build: {miss}"
    return describe_snapshot(snapshot)


def describe_snapshot(snapshot: Snapshot) -> str:
    if not snapshot["substitution"] and not snapshot["precompiled"]:
        return f"plain compile: {snapshot['reason']}"
    times = describe_times(snapshot["plain_seconds"], snapshot["fast_seconds"])
    if snapshot["substitution"]:
        return f"substituted: {times}"
    return f"precompiled header: {times}\nNot substituted: {snapshot['reason']}"


def describe_times(before: float, after: float) -> str:
    return f"{before * 1000:,.0f} ms before, {after * 1000:,.0f} ms after ({before / after:.1f}x)"
