"""One compile of a file that is opted in: the object, the depfile, the messages, the record."""

from __future__ import annotations

import os
import time

from yalla_lsp.launcher import residents
from yalla_lsp.launcher.explain import explain
from yalla_lsp.project import files
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.substitute.compiler import flags
from yalla_lsp.substitute.routes.outcome import (
    PATCH,
    PLAIN,
    STORED,
    WHOLE_FILE,
    Outcome,
)
from yalla_lsp.substitute.store import journal
from yalla_lsp.substitute.store import snapshot as snapshots


def compile_opted_in(command: CompileCommand, arguments: list[str], is_marked: bool) -> int:
    """Returns the exit status."""
    started = time.perf_counter() - time.process_time()  # with Python's own start
    outcome = _compile_fast(command)
    explain(str(outcome))
    if outcome.route == PLAIN:
        status = _run_plainly(arguments)
    elif flags.is_switched_on("YALLA_VERIFY"):
        from yalla_lsp.launcher.verifying import verify

        status = verify(command, arguments, outcome)
    else:
        status = _deliver(command, outcome)
    entry = snapshots.entry_directory(command)
    route, reason = ("failed", "") if status else (outcome.route, outcome.reason)
    if route in (STORED, PATCH):
        reason = ""
    seconds = time.perf_counter() - started
    journal.record(
        os.path.dirname(entry), command.source_path, route, seconds, reason, command.directory
    )
    try:
        if outcome.renewal and not status and (is_marked or _was_built_before(entry)):
            from yalla_lsp.substitute.store import queue

            queue.request(command, outcome.renewal, was_fast=outcome.route in journal.FAST_ROUTES)
        files.create_entry(entry)
        files.touch(os.path.join(entry, snapshots.LAUNCHED))
    except OSError as error:
        explain(f"cannot write to the cache: {error}")
    return status


def _compile_fast(command: CompileCommand) -> Outcome:
    may_reside = not flags.is_switched_on("YALLA_NO_RESIDENT")
    if may_reside and (outcome := residents.ask(command)):
        return outcome
    from yalla_lsp.substitute.routes.choice import compile_fast

    outcome = compile_fast(command, command.output, os.isatty(2))
    if may_reside and outcome.route in (PATCH, WHOLE_FILE) and not os.fork():
        try:
            from yalla_lsp.launcher.staying import serve

            serve()
        finally:  # whatever went wrong, the launcher that asked does the job itself
            os._exit(0)
    return outcome


def _deliver(command: CompileCommand, outcome: Outcome) -> int:
    if command.dependency_options:
        from yalla_lsp.substitute.compiler.depfile import write_depfile

        write_depfile(command, outcome.dependencies)
    if command.has("-gsplit-dwarf") and not outcome.status:  # the object has it all
        from yalla_lsp.objects.elf import empty_object

        files.replace_file(f"{os.path.splitext(command.output)[0]}.dwo", empty_object())
    with open(2, "wb", closefd=False) as messages:
        messages.write(outcome.messages.encode("latin-1"))
    return outcome.status


def _was_built_before(entry: str) -> bool:
    """In a project that is opted in whole, a file that is built once never repays a snapshot."""
    return os.path.exists(os.path.join(entry, snapshots.LAUNCHED))


def _run_plainly(arguments: list[str]) -> int:
    _, waited = os.waitpid(os.posix_spawnp(arguments[0], arguments, os.environ), 0)
    status = os.waitstatus_to_exitcode(waited)
    return status if status >= 0 else 128 - status
