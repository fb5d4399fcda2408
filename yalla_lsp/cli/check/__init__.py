"""The arguments of `yalla check` and `yalla config`."""

from __future__ import annotations

from pathlib import Path

from yalla_lsp.cli.parser import Commands

_CODE = "check.commands"
_TROUBLE = 2  # since 1 means that there are findings


def register(commands: Commands) -> None:
    summary = "report missing prefetches and yields, and stale generated files"
    check = commands.add("check", _CODE, summary, error_status=_TROUBLE)
    check.epilog = "Exit status: 0 if clean, 1 if findings remain, 2 if something was not checked."
    check.add_argument("paths", type=Path, nargs="*", metavar="PATH", help="default: this folder")
    mode = check.add_mutually_exclusive_group()
    mode.add_argument("--fix", action="store_true", help="apply the fixes that are certain")
    mode.add_argument("--diff", action="store_true", help="print what --fix would change")
    mode.add_argument("--interactive", action="store_true", help="ask about each fix")
    check.add_argument("--format", choices=["text", "json", "sarif"], default="text")
    check.add_argument("-j", "--jobs", type=int, metavar="N", help="default: one for each core")
    config = commands.add("config", _CODE, "print the settings in force", error_status=_TROUBLE)
    config.add_argument("path", type=Path, nargs="?", default=Path(), metavar="PATH")
    for parser in (check, config):
        meaning = "the settings, in TOML or in bobopt's format; default: the nearest .yalla.toml"
        parser.add_argument("-c", "--config", type=Path, metavar="FILE", help=meaning)
