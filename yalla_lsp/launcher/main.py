"""Run a compile by the fastest means that is sure to give the same program.

Start-up time is most of this module's cost, so it imports nothing before it must.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` loads `enum`, which is slow
import gc
import os
import sys

from yalla_lsp.launcher.explain import explain
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.files import read_text
from yalla_lsp.substitute import marks
from yalla_lsp.substitute.compiler import flags

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

USAGE = """\
usage: yalla-cc COMPILER ARG...

Runs the compile, faster if `yalla setup` or a `// yalla: substitute` mark opts the file in.
  YALLA_DISABLE=1   run the compiler unchanged
  YALLA_VERBOSE=1   say how each file was compiled, and why
  YALLA_VERIFY=1    compile plainly as well, deliver that object, and report any difference
  YALLA_NO_RESIDENT=1   leave no process behind to speed up the next compile"""


def main() -> NoReturn:
    gc.disable()  # the process is too short-lived to gain from it
    _restore_locale()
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
            if _is_eligible(command) and (opt_in := marks.opt_in(command, source)):
                from yalla_lsp.launcher.compiling import compile_opted_in

                os._exit(compile_opted_in(command, arguments, is_marked=opt_in == marks.MARKED))
        except Exception as error:  # whatever went wrong, the compiler can still do the job
            explain(f"plain compile: {error!r}")
    _become(arguments)


def _restore_locale() -> None:
    """Python sets LC_CTYPE when the locale is C, and the compiler must not inherit that."""
    if os.environ.get("LC_CTYPE") not in ("C.UTF-8", "C.utf8", "UTF-8"):
        return
    with open("/proc/self/environ", "rb") as file:
        given = [entry for entry in file.read().split(b"\0") if entry.startswith(b"LC_CTYPE=")]
    del os.environ["LC_CTYPE"]
    for entry in given:
        os.environb[b"LC_CTYPE"] = entry.partition(b"=")[2]


def _reads_one_file(command: CompileCommand) -> bool:
    """Not a pipe, which only the compiler may read."""
    return len(command.inputs) == 1 and os.path.isfile(command.source_path)


def _is_eligible(command: CompileCommand) -> bool:
    if reason := flags.why_unsupported(command):
        explain(f"plain compile: {reason}")
        return False
    return command.output != "-" and (
        not os.path.lexists(command.output)
        or (os.path.isfile(command.output) and not os.path.islink(command.output))
    )


def _become(arguments: list[str]) -> NoReturn:
    _signal.signal(_signal.SIGPIPE, _signal.SIG_DFL)  # Python ignores it, and that is inherited
    try:
        os.execvp(arguments[0], arguments)
    except OSError as error:
        print(f"yalla-cc: cannot run {arguments[0]}: {error.strerror}", file=sys.stderr)
        sys.exit(127)
