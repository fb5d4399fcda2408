"""The arguments of `yalla inline`."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable
from pathlib import Path

from yalla_lsp.cli.parser import Commands


def register(commands: Commands) -> None:
    parser = commands.add("inline", "inline.command", "say which calls are worth inlining, and why")
    parser.add_argument(
        "paths",
        type=Path,
        nargs="*",
        metavar="PATH",
        help="a source file, or a folder of the project (default: the whole project)",
    )
    parser.add_argument("--algorithm", choices=["greedy", "naive"], default="greedy")
    parser.add_argument("--rounds", type=_number(1), metavar="N", help="of the naive algorithm")
    parser.add_argument(
        "--unit-growth", type=_number(0), metavar="PERCENT", help="how much a file's code may grow"
    )
    parser.add_argument(
        "--unit-floor", type=_number(0), metavar="SIZE", help="a smaller file grows as this one may"
    )
    parser.add_argument("--format", choices=["table", "json", "dot"], default="table")
    listing = parser.add_mutually_exclusive_group()
    for name, summary in (
        ("missed", "list only the project's calls in loops that stay out of line"),
        ("all", "list every call in the table, and not an overview"),
    ):
        listing.add_argument(
            f"--{name}", dest="listing", action="store_const", const=name, help=summary
        )
    parser.set_defaults(listing="overview")
    parser.add_argument(
        "--headers", action="store_true", help="also list the calls in the project's headers"
    )
    parser.add_argument(
        "--call",
        type=_position,
        metavar="LINE:COLUMN",
        help="instead of planning, show the diff that inlines this call",
    )
    parser.add_argument("--write", action="store_true", help="with --call, change the file")


def _number(least: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not re.fullmatch(r"[0-9]{1,9}", text) or int(text) < least:
            raise argparse.ArgumentTypeError(f"must be a whole number from {least} to 999,999,999")
        return int(text)

    return parse


def _position(text: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"([1-9][0-9]{0,8}):([1-9][0-9]{0,8})", text)):
        raise argparse.ArgumentTypeError("must be a line and a column, as in 12:5")
    return int(found[1]), int(found[2])
