"""The commands that look at a whole project: `scan`, `doctor` and `clean`."""

from __future__ import annotations

import json
import os
import shutil
import sys
from argparse import Namespace
from pathlib import Path

from yalla_lsp.costs.scan import RankedInclude, rank
from yalla_lsp.errors import YallaError
from yalla_lsp.project import database
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.files import cache_directory, read_text
from yalla_lsp.project.toolchain import identify
from yalla_lsp.project.trust import require_trusted
from yalla_lsp.substitute import build_setup, cache, flags, marks

_SHOWN = 25


def scan(options: Namespace) -> None:
    commands = cpp_commands(options)
    if options.trusted_only:
        for command in commands:
            require_trusted(command, Path.cwd())
    ranked = rank_with_progress(commands)
    if options.format == "json":
        listed = [
            {
                "header": i.header,
                "lines": i.lines,
                "headers": i.headers,
                "files": [*i.lines_by_file],
            }
            for i in ranked
        ]
        print(json.dumps({"includes": listed}, indent=2))
        return
    total = sum(include.lines for include in ranked)
    print(f"{'lines read':>12} {'share':>6} {'files':>6} {'headers':>8}  include")
    for i in ranked[:_SHOWN]:
        share = i.lines / (total or 1)
        print(f"{i.lines:12,} {share:6.0%} {len(i.lines_by_file):6} {i.headers:8}  {i.header}")
    if len(ranked) > _SHOWN:
        print(f"{len(ranked) - _SHOWN} more, which --format json lists.")


def doctor(options: Namespace) -> int:
    problems = [
        f"{tool} is not on PATH." for tool in ("yalla-cc", "c++filt") if not shutil.which(tool)
    ]
    known = cache.known_commands(Path.cwd(), options.build)
    marked = [c for c in known if marks.is_marked(c, read_text(c.source_path))]
    for command in marked:
        try:
            identify(command.compiler_path() or command.compiler)
        except YallaError as error:
            problems.append(f"{error}.")
        if reason := flags.why_unsupported(command):
            problems.append(f"Some files are compiled plainly: {reason}.")
        elif marks.REPLACEMENT_NOTE in read_text(command.source_path):
            continue  # in-source substitution needs no launcher
        elif line := build_setup.advice(command):
            problems.append(f"The build does not go through yalla-cc. Run:\n  {line}")
    if flags.is_switched_on("YALLA_DISABLE"):
        problems.append("YALLA_DISABLE is set.")
    if not marked:
        problems.append("No file is marked. Start with: yalla substitute FILE")
    print("\n".join(dict.fromkeys(problems)) or f"All is well: {len(marked)} marked file(s).")
    return int(bool(problems))


def clean(_: Namespace) -> None:
    folder = Path(cache_directory(os.curdir))
    freed = cache.size(folder)
    if folder.exists():
        shutil.rmtree(folder)
    print(f"Freed {freed / 1e6:,.0f} MB. Marks stay, and the next build regenerates for them.")


def cpp_commands(options: Namespace) -> list[CompileCommand]:
    commands = database.all_commands(Path.cwd(), options.build)
    if not commands:
        raise YallaError(f"found no {database.DATABASE} with entries; name its folder with -p")
    return [command for command in commands if flags.is_cpp_source(command)]


def rank_with_progress(commands: list[CompileCommand]) -> list[RankedInclude]:
    done = 0

    def report(command: CompileCommand, error: str | None) -> None:
        nonlocal done
        done += 1
        if error:
            print(f"\rSkipped {command.source}: {error}", file=sys.stderr)
        if sys.stderr.isatty():
            print(
                f"\rRead {done} of {len(commands)} files",
                end="\n" * (done == len(commands)),
                file=sys.stderr,
            )

    return rank(commands, report)
