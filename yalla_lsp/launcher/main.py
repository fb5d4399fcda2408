"""Run a compile by the fastest means that is sure to give the same program.

Start-up time is most of this module's cost, so it imports nothing before it must.
"""

from __future__ import annotations

import gc
import os
import sys

from yalla_lsp.launcher.explain import explain
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.files import read_text
from yalla_lsp.substitute import flags, marks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

USAGE = """\
usage: yalla-cc COMPILER ARG...

Runs the compile, faster if the source has an include marked `// yalla: substitute`.
  YALLA_DISABLE=1   run the compiler unchanged
  YALLA_VERBOSE=1   say how each file was compiled, and why"""


def main() -> NoReturn:
    gc.disable()  # the process is too short-lived to gain from it
    arguments = sys.argv[1:]
    if not arguments or arguments[0].startswith("-"):
        asked = arguments[:1] in (["-h"], ["--help"])
        print(USAGE, file=sys.stdout if asked else sys.stderr)
        sys.exit(0 if asked else 2)
    if not flags.is_switched_on("YALLA_DISABLE"):
        try:
            command = CompileCommand(arguments, os.getcwd())
            source = read_text(command.source_path) if _reads_one_file(command) else ""
            if (launched := flags.as_launched(command, source)) is not command:
                command, arguments = launched, [*arguments, f"-D{flags.REAL_HEADERS}"]
            if _is_eligible(command) and marks.is_marked(command, source):
                from yalla_lsp.launcher.routes import compile_marked

                os._exit(compile_marked(command, source, arguments))
        except Exception as error:  # whatever went wrong, the compiler can still do the job
            explain(f"plain compile: {error}")
    _become(arguments)


def _reads_one_file(command: CompileCommand) -> bool:
    """Not a pipe, which only the compiler may read."""
    return len(command.inputs) == 1 and os.path.isfile(command.source_path)


def _is_eligible(command: CompileCommand) -> bool:
    if reason := flags.why_unsupported(command):
        explain(f"plain compile: {reason}")
        return False
    return not os.path.lexists(command.output) or (
        os.path.isfile(command.output) and not os.path.islink(command.output)
    )


def _become(arguments: list[str]) -> NoReturn:
    import signal

    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and that is inherited
    try:
        os.execvp(arguments[0], arguments)
    except OSError as error:
        print(f"yalla-cc: cannot run {arguments[0]}: {error.strerror}", file=sys.stderr)
        sys.exit(127)
