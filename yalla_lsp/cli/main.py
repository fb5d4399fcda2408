"""Parse the command line, run the chosen command, and report its errors."""

from __future__ import annotations

import argparse
import os
import sys

from yalla_lsp.cli import check
from yalla_lsp.cli.inline import arguments as inline
from yalla_lsp.cli.parser import Commands
from yalla_lsp.cli.project import arguments as project
from yalla_lsp.cli.substitute import arguments as substitute
from yalla_lsp.errors import YallaError


def main() -> int:
    arguments = sys.argv[1:]
    flags = None
    if "--" in arguments:
        split = arguments.index("--")
        arguments, flags = arguments[:split], arguments[split + 1 :]
    commands = Commands()
    for feature in (project, substitute, check, inline):
        feature.register(commands)
    options = commands.parser.parse_args(arguments, argparse.Namespace(flags=flags))
    try:
        return commands.run(options)
    except YallaError as error:
        return _fail(str(error), options)
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        return _fail(f"{place}{error.strerror}", options)
    except KeyboardInterrupt:
        return 130


def _fail(message: str, options: argparse.Namespace) -> int:
    print(f"yalla: {message}", file=sys.stderr)
    return int(options.error_status)
