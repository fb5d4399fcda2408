"""Run a compile by the fastest means that is sure to give the same program.

Start-up time is most of this module's cost, so it imports nothing before it must.
"""

from __future__ import annotations

import os
import sys

from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.files import read_text
from yalla_lsp.substitute import flags

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from yalla_lsp.substitute.snapshot import Snapshot

USAGE = """\
usage: yalla-cc COMPILER ARG...

Runs the compile, faster if the source has an include marked `// yalla: substitute`.
  YALLA_DISABLE=1   run the compiler unchanged
  YALLA_VERBOSE=1   say how each file was compiled, and why"""


def main() -> NoReturn:
    sys.dont_write_bytecode = False  # or compiling this package costs more than the C++ does
    arguments = sys.argv[1:]
    if not arguments or arguments[0].startswith("-"):
        asked = arguments[:1] in (["-h"], ["--help"])
        print(USAGE, file=sys.stdout if asked else sys.stderr)
        sys.exit(0 if asked else 2)
    if os.environ.get("YALLA_DISABLE", "0") in ("", "0"):
        try:
            command = CompileCommand(arguments, os.getcwd())
            source = read_text(command.source_path) if _reads_one_file(command) else ""
            if (launched := flags.as_launched(command, source)) is not command:
                command, arguments = launched, [*arguments, f"-D{flags.REAL_HEADERS}"]
            if _is_eligible(command):
                _compile_if_marked(command, source, arguments)
        except Exception as error:  # whatever went wrong, the compiler can still do the job
            _explain(f"plain compile: {error}")
    _become(arguments)


def _reads_one_file(command: CompileCommand) -> bool:
    """Not a pipe, which only the compiler may read."""
    return len(command.inputs) == 1 and os.path.isfile(command.source_path)


def _is_eligible(command: CompileCommand) -> bool:
    if reason := flags.why_unsupported(command):
        _explain(f"plain compile: {reason}")
        return False
    return not os.path.lexists(command.output) or (
        os.path.isfile(command.output) and not os.path.islink(command.output)
    )


def _compile_if_marked(command: CompileCommand, source: str, arguments: list[str]) -> None:
    """Exits once the object is written. Returns if the plain compile is all there is to do."""
    from yalla_lsp.substitute import marks
    from yalla_lsp.substitute import snapshot as snapshots

    if not marks.is_marked(command, source):
        return
    snapshot = snapshots.load(snapshots.entry_directory(command))
    if snapshot and snapshot["identity"] == flags.identity(command):
        warnings, miss = _compile_from(snapshot, command, source)
    else:
        warnings, miss = None, "this is the first compile with these flags"
    if warnings is None and not miss:
        return
    status = 0
    if warnings is None:
        _explain(f"plain compile: {miss}")
        status = os.waitstatus_to_exitcode(
            os.waitpid(os.posix_spawnp(arguments[0], arguments, os.environ), 0)[1]
        )
    else:
        os.write(2, os.fsencode(warnings))
    if miss and status == 0:
        _request_regeneration(command, miss)
    os._exit(status if status >= 0 else 128 - status)


def _compile_from(
    snapshot: Snapshot, command: CompileCommand, source: str
) -> tuple[str | None, str]:
    """The warnings, or None if there is no object yet; and why to regenerate, if at all."""
    from yalla_lsp.substitute import edits, recompile
    from yalla_lsp.substitute.snapshot import Miss

    miss = ""
    try:
        body = edits.split_off_body(snapshot, source)
        warnings = None
        if substitution := snapshot["substitution"]:
            try:
                revision = edits.Revision(snapshot, substitution["functions"], body)
                revision.check(substitution)
                warnings = recompile.with_substitution(command, snapshot, revision, command.output)
                _explain(f"substituted: {len(revision.dirty)} function(s) compiled")
            except recompile.StaleError:
                raise
            except Miss as error:
                miss = str(error)
        if warnings is None and snapshot["precompiled"]:
            warnings = recompile.with_precompiled(command, snapshot, body, command.output)
            _explain(f"precompiled header: {miss or snapshot['reason']}")
        elif warnings is None:
            recompile.check_current(command, snapshot)
            _explain("" if miss else f"plain compile: {snapshot['reason']}")
    except (Miss, OSError) as error:
        return None, miss or str(error)
    if warnings is not None and command.dependency_options:
        from yalla_lsp.launcher.depfile import write_depfile

        write_depfile(command, snapshot["dependencies"])
    return warnings, miss


def _request_regeneration(command: CompileCommand, reason: str) -> None:
    from yalla_lsp.substitute import queue

    try:
        queue.request(command, reason)
    except OSError as error:
        _explain(f"cannot write to the cache: {error}")


def _explain(message: str) -> None:
    if message and os.environ.get("YALLA_VERBOSE", "0") not in ("", "0"):
        os.write(2, os.fsencode(f"yalla-cc: {message}\n"))


def _become(arguments: list[str]) -> NoReturn:
    import signal

    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and that is inherited
    try:
        os.execvp(arguments[0], arguments)
    except OSError as error:
        print(f"yalla-cc: cannot run {arguments[0]}: {error.strerror}", file=sys.stderr)
        sys.exit(127)
