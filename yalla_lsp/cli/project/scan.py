"""`yalla scan`."""

from __future__ import annotations

import json
import os
import sys
from argparse import Namespace
from pathlib import Path

from yalla_lsp.cli.project.states import cpp_commands
from yalla_lsp.costs.scan import Ranking, rank
from yalla_lsp.errors import YallaError
from yalla_lsp.project import database
from yalla_lsp.project.command import CompileCommand

_SHOWN = 25


def scan(options: Namespace) -> None:
    ranking = rank_with_progress(require_commands(options.build))
    if options.format == "json":
        print(json.dumps(_as_json(ranking), indent=2))
        return
    ranked = ranking.includes
    total = sum(include.lines for include in ranked)
    print(f"{'lines read':>12} {'share':>6} {'files':>6} {'headers':>8}  include")
    for i in ranked[:_SHOWN]:
        share = i.lines / (total or 1)
        print(f"{i.lines:12,} {share:6.0%} {len(i.lines_by_file):6} {i.headers:8}  {i.header}")
    if len(ranked) > _SHOWN:
        print(f"{len(ranked) - _SHOWN} more, which --format json lists.")


def require_commands(build_directory: Path | None) -> list[CompileCommand]:
    """One for each source, as a file with two builds would count twice."""
    commands = {os.path.normpath(c.source_path): c for c in cpp_commands(build_directory)[::-1]}
    if not commands:
        raise YallaError(f"found no {database.DATABASE} with C++ files; run `yalla setup`")
    return list(commands.values())[::-1]


def rank_with_progress(commands: list[CompileCommand]) -> Ranking:
    def show(done: int) -> None:
        if sys.stderr.isatty():
            end = "\n" * (done == len(commands))
            print(f"\rRead {done} of {len(commands)} files", end=end, file=sys.stderr)

    ranking = rank(commands, show)
    for path, problem in ranking.problems.items():
        print(f"Not fully counted: {os.path.relpath(path)}: {problem}", file=sys.stderr)
    return ranking


def _as_json(ranking: Ranking) -> object:
    includes = [
        {
            "header": include.header,
            "lines": include.lines,
            "headers": include.headers,
            "files": [*include.lines_by_file],
            "places": sorted(include.places),
        }
        for include in ranking.includes
    ]
    problems = [{"file": path, "problem": problem} for path, problem in ranking.problems.items()]
    return {"includes": includes, "problems": problems}
