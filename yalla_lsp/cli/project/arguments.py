"""The arguments of the commands for a whole project."""

from __future__ import annotations

import argparse

from yalla_lsp.cli.parser import Commands


def register(commands: Commands) -> None:
    setup = commands.add("setup", "project.setup", "switch yalla on for the whole project")
    action = setup.add_mutually_exclusive_group()
    action.add_argument("--undo", action="store_true", help="take it all back")
    action.add_argument("--preset", metavar="NAME", help="the CMake preset to configure")
    commands.add("stats", "project.stats", "say how compiles went, and the time saved")
    commands.add("doctor", "project.doctor", "say what keeps the build from being fast")
    scan = commands.add("scan", "project.scan", "rank the project's includes by their cost")
    scan.add_argument("--format", choices=["table", "json"], default="table")
    scan.add_argument("--trusted-only", action="store_true", help=argparse.SUPPRESS)  # always so
    commands.add("clean", "project.clean", "empty the cache")
