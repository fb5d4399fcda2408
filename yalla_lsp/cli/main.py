"""Parse the command line. The commands are imported only once one is chosen."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from yalla_lsp.errors import YallaError


def main() -> int:
    arguments = sys.argv[1:]
    flags = None
    if "--" in arguments:
        split = arguments.index("--")
        arguments, flags = arguments[:split], arguments[split + 1 :]
    options = _parser().parse_args(arguments, argparse.Namespace(flags=flags))

    from yalla_lsp.cli import commands

    try:
        getattr(commands, options.command)(options)
    except YallaError as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(
            f"{error.filename}: {error.strerror}" if error.filename else str(error.strerror)
        )
    except KeyboardInterrupt:
        return 130
    return 0


def _fail(message: str) -> int:
    print(f"yalla: {message}", file=sys.stderr)
    return 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="yalla",
        description="Faster C++ recompiles by header substitution.",
        epilog="Flags come from compile_commands.json, compile_flags.txt, -p, or after --.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    build = argparse.ArgumentParser(add_help=False)
    build.add_argument("-p", dest="build", type=Path, metavar="DIR", help="the build folder")

    def add(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, parents=[build], help=summary, description=summary)

    substitute = add(
        "substitute", "mark a file's includes, and generate and verify their stand-ins"
    )
    substitute.add_argument("file", type=Path, metavar="FILE")
    substitute.add_argument(
        "--header",
        action="append",
        default=[],
        dest="headers",
        metavar="NAME",
        help="as spelled in the include (default: the expensive ones)",
    )
    substitute.add_argument(
        "--in-source", action="store_true", help="write files beside the source; needs no launcher"
    )
    add("restore", "undo a substitution").add_argument("file", type=Path, metavar="FILE")
    status = add("status", "say what is substituted, what is not, and why")
    status.add_argument("files", type=Path, nargs="*", metavar="FILE")
    return parser
