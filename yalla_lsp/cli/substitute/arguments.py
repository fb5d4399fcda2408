"""The arguments of the commands for header substitution."""

from __future__ import annotations

from pathlib import Path

from yalla_lsp.cli.parser import Commands

_CODE = "substitute.commands"


def register(commands: Commands) -> None:
    substitute = commands.add("substitute", _CODE, "mark a file's includes, and generate for them")
    target = substitute.add_mutually_exclusive_group(required=True)
    target.add_argument("file", type=Path, nargs="?", metavar="FILE")
    target.add_argument("--all", action="store_true", help="every file that has a costly include")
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
    restore = commands.add("restore", _CODE, "undo a substitution")
    restore.add_argument("file", type=Path, metavar="FILE")
    status = commands.add("status", "substitute.status", "say how files were last built, and why")
    status.add_argument("files", type=Path, nargs="*", metavar="FILE")
