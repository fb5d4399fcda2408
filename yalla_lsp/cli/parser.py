"""The table of commands. A command's code is imported only once it is chosen."""

from __future__ import annotations

import argparse
import importlib
from pathlib import Path

from yalla_lsp import __version__


class Commands:
    def __init__(self) -> None:
        self.parser = argparse.ArgumentParser(
            prog="yalla",
            description="Faster C++ recompiles by header substitution.",
            epilog="Flags come from compile_commands.json, compile_flags.txt, -p, or after --.",
        )
        self.parser.add_argument("--version", action="version", version=f"yalla {__version__}")
        self._commands = self.parser.add_subparsers(required=True, metavar="COMMAND")

    def add(
        self, name: str, module: str, summary: str, error_status: int = 1
    ) -> argparse.ArgumentParser:
        """The command runs the function `name` of `module`, which may return an exit status."""
        parser = self._commands.add_parser(name, help=summary, description=summary)
        parser.add_argument("-p", dest="build", type=Path, metavar="DIR", help="the build folder")
        parser.set_defaults(command=name, module=module, error_status=error_status)
        return parser

    def run(self, options: argparse.Namespace) -> int:
        module = importlib.import_module(f"yalla_lsp.cli.{options.module}")
        return getattr(module, options.command)(options) or 0
