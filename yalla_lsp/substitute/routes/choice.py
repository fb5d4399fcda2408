"""Compile a file by the first route that is sure to be exact, and say which and why."""

from __future__ import annotations

import os

from yalla_lsp.project.command import CompileCommand
from yalla_lsp.substitute.compiler import flags
from yalla_lsp.substitute.compiler.driver import Driver
from yalla_lsp.substitute.compiler.process import processor_seconds
from yalla_lsp.substitute.errors import Miss
from yalla_lsp.substitute.routes import stored
from yalla_lsp.substitute.routes.outcome import (
    PATCH,
    PLAIN,
    REAL_HEADERS,
    STORED,
    WHOLE_FILE,
    Outcome,
)
from yalla_lsp.substitute.store import snapshot as snapshots
from yalla_lsp.substitute.store import stamps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from yalla_lsp.substitute.routes.patch import Patch
    from yalla_lsp.substitute.store.snapshot import Snapshot

_CHEAP_TO_CARRY = 12  # functions of the base that each later compile may have to redo
_WORTH_SHEDDING = 0.08  # of a plain compile's time, in each later one


def compile_fast(command: CompileCommand, output: str, is_terminal: bool) -> Outcome:
    """`is_terminal` tells whether the messages will be shown on one."""
    snapshot = snapshots.load(snapshots.entry_directory(command))
    if not snapshot or snapshot["identity"] != flags.identity(command):
        reason = "this is the first compile with these flags"
        return Outcome(PLAIN, reason, renewal=reason)
    driver = Driver(command, snapshot["is_clang"], is_terminal)
    try:
        edited = stamps.edited_files(driver, snapshot["stamps"], snapshot["texts"])
    except (Miss, OSError) as miss:
        return Outcome(PLAIN, str(miss), renewal=str(miss))
    if (said := stored.deliver(command, snapshot, edited, output)) is not None:
        outcome = Outcome(STORED)
        outcome.messages, outcome.dependencies = said, snapshot["dependencies"]
        return outcome
    try:
        return _substitute(driver, snapshot, edited, output)
    except Miss as miss:
        return _fall_back(driver, snapshot, edited, output, miss)


def start_patch(driver: Driver, snapshot: Snapshot, edited: dict[str, str]) -> Patch:
    if not (patching := snapshot["patching"]):
        raise Miss(snapshot["reason"])
    from yalla_lsp.substitute.reading.reading import Reading
    from yalla_lsp.substitute.reading.revision import Revision

    depfile = snapshots.scratch_path(os.path.dirname(patching["folder"]))
    revision = Revision(
        driver, Reading.stored(patching, snapshot["texts"]), edited, patching["macros"], depfile
    )
    # This takes about as long to load as the preprocessor, which is now running, takes to finish.
    from yalla_lsp.substitute.routes.patch import Patch

    return Patch(driver, snapshot, revision)


def _substitute(driver: Driver, snapshot: Snapshot, edited: dict[str, str], output: str) -> Outcome:
    from yalla_lsp.objects.elf import UnsupportedObjectError

    started = processor_seconds()
    try:
        patch = start_patch(driver, snapshot, edited)
        said = patch.compile(output)
    except (UnsupportedObjectError, OSError) as error:
        raise Miss(str(error)) from None
    if patch.demands.whole_file:
        outcome = Outcome(WHOLE_FILE, f"as {patch.demands.whole_file}")
    else:
        outcome = Outcome(PATCH, f"{patch.function_count} function(s) compiled")
    outcome.messages, outcome.dependencies = said, patch.edit.dependencies
    outcome.renewal = _reason_to_renew(snapshot, patch, processor_seconds() - started)
    return outcome


def _reason_to_renew(snapshot: Snapshot, patch: Patch, seconds: float) -> str:
    """Until there is a new snapshot, each compile repeats the work of this one."""
    edit = patch.edit
    if snapshot["main"] in edit.edited and not snapshot["has_tried_real_header"]:
        return "the file is being edited"
    if seconds - snapshot["fast_seconds"] < _WORTH_SHEDDING * snapshot["plain_seconds"]:
        return ""
    if edit.changes_directives or edit.edited.keys() - {snapshot["main"]}:
        return "a header or a directive changed"
    if not patch.used_light_header:
        return "the edit needs more of its headers"
    is_much = patch.carried > _CHEAP_TO_CARRY and not edit.driver.instruments
    return "much has changed since the snapshot" if is_much else ""


def _fall_back(
    driver: Driver, snapshot: Snapshot, edited: dict[str, str], output: str, miss: Miss
) -> Outcome:
    from yalla_lsp.substitute.routes import real

    is_as_expected = not snapshot["patching"] and edited.keys() <= {snapshot["main"]}
    outcome = Outcome(PLAIN, str(miss), renewal=str(miss))
    if real.is_available(driver, snapshot, edited):
        try:
            outcome.status, outcome.messages = real.compile_source(driver, snapshot, output)
        except Miss:
            return outcome
        outcome.route, outcome.dependencies = REAL_HEADERS, snapshot["dependencies"]
        outcome.renewal = "" if is_as_expected else outcome.renewal
    return outcome
