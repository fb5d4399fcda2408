"""Compile a marked file by the first route that fits.

The edited functions against the lightweight header; the same against the real headers,
precompiled; the whole body against those; or the plain compile.
"""

from __future__ import annotations

import os
import time

from yalla_lsp.launcher.explain import explain
from yalla_lsp.project import files
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.substitute import edits, flags, recompile
from yalla_lsp.substitute import snapshot as snapshots
from yalla_lsp.substitute.snapshot import Miss
from yalla_lsp.substitute.store import journal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from yalla_lsp.substitute.snapshot import Snapshot


def compile_marked(command: CompileCommand, source: str, arguments: list[str]) -> int:
    """Returns the exit status. Any miss has the snapshot made again, in the background."""
    started = time.monotonic()
    entry = snapshots.entry_directory(command)
    snapshot = snapshots.load(entry)
    misses: list[str] = []
    status = 0
    try:
        if not snapshot or snapshot["identity"] != flags.identity(command):
            raise Miss("this is the first compile with these flags")
        warnings = _compile_from(snapshot, command, source, misses)
    except (Miss, OSError) as error:
        misses.append(str(error))
        warnings = None
    if snapshot and warnings is not None:
        if command.dependency_options:
            from yalla_lsp.launcher.depfile import write_depfile

            write_depfile(command, snapshot["dependencies"])
        os.write(2, os.fsencode(warnings))
        reason = misses[0] if misses else snapshot["reason"]
        route = "patch" if snapshot["substitution"] and not misses else "real headers"
    else:
        reason = misses[0] if misses or not snapshot else snapshot["reason"]
        explain(f"plain compile: {reason}")
        status = _run_plainly(arguments)
        route = "failed" if status else "plain"
    seconds = time.monotonic() - started
    cache = os.path.dirname(entry)
    journal.record(cache, command.source_path, route, seconds, reason, command.directory)
    try:
        if misses and status == 0:
            from yalla_lsp.substitute import queue

            queue.request(command, misses[0])
        files.touch(os.path.join(entry, snapshots.LAUNCHED))
    except OSError as error:
        explain(f"cannot write to the cache: {error}")
    return status


def _compile_from(
    snapshot: Snapshot, command: CompileCommand, source: str, misses: list[str]
) -> str | None:
    """Write the object and return the warnings; None if the snapshot offers no fast route."""
    body = edits.split_off_body(snapshot, source)
    if snapshot["substitution"]:
        try:
            return _splice(snapshot, command, edits.revise(snapshot, body), misses)
        except recompile.StaleError:
            raise
        except Miss as miss:
            misses.append(str(miss))
    if not snapshot["precompiled"]:
        recompile.check_current(command, snapshot)
        return None
    warnings = recompile.with_precompiled(command, snapshot, body, command.output)
    explain(f"precompiled header: {misses[0] if misses else snapshot['reason']}")
    return warnings


def _splice(
    snapshot: Snapshot, command: CompileCommand, revision: edits.Revision, misses: list[str]
) -> str:
    compiled = f"{len(revision.dirty)} function(s) compiled"
    try:
        warnings = recompile.with_substitution(command, snapshot, revision, command.output)
        explain(f"substituted: {compiled}")
    except (recompile.CompileError, recompile.MissingSymbolsError) as miss:
        if not (real := snapshot["precompiled"]):
            raise
        misses.append(str(miss))
        warnings = recompile.with_substitution(command, snapshot, revision, command.output, real)
        explain(f"real headers: {compiled}: {miss}")
    return warnings


def _run_plainly(arguments: list[str]) -> int:
    _, waited = os.waitpid(os.posix_spawnp(arguments[0], arguments, os.environ), 0)
    status = os.waitstatus_to_exitcode(waited)
    return status if status >= 0 else 128 - status
