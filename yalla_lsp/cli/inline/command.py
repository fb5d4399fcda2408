"""`yalla inline`: plan files, or inline one call."""

from __future__ import annotations

import contextlib
import dataclasses
import io
import os
import sys
from argparse import Namespace
from pathlib import Path

from yalla_lsp.cli.check.output import diff
from yalla_lsp.cli.inline.formats import FORMATS
from yalla_lsp.errors import YallaError
from yalla_lsp.flow.inlining.model import Algorithm
from yalla_lsp.frontend.worker import Worker
from yalla_lsp.inline import actions
from yalla_lsp.inline.model import FilePlan, Listing
from yalla_lsp.project import database
from yalla_lsp.project.command import SOURCE_SUFFIXES, CompileCommand
from yalla_lsp.project.files import read_text
from yalla_lsp.project.settings import load_settings
from yalla_lsp.project.sources import command_for
from yalla_lsp.rewrite.apply import write_changes
from yalla_lsp.rewrite.model import FileChange


def inline(options: Namespace) -> int:
    if options.write and not options.call:
        raise YallaError("--write needs --call")
    with contextlib.closing(Worker()) as worker:
        if options.call:
            _inline_call(worker, options)
            return 0
        named = (c for path in options.paths or [Path()] for c in _commands(path, options))
        commands = list({os.path.realpath(c.source_path): c for c in named}.values())
        plans = []
        for command in commands:
            try:
                plans.append(_plan(worker, command, options))
            except (YallaError, OSError) as error:
                if len(commands) == 1:
                    raise
                print(f"yalla: skipped {command.source}: {error}", file=sys.stderr)
    print(FORMATS[options.format](plans))
    return int(len(plans) < len(commands))


def _commands(path: Path, options: Namespace) -> list[CompileCommand]:
    if not path.is_dir():
        path.stat()  # a missing file is the likelier cause, so it is named first
        return [command_for(path, options.build, options.flags)]
    folder = path.resolve()
    listed = database.all_commands(folder, options.build) if options.flags is None else []
    if listed:
        sources = (
            (Path(command.source_path).resolve(), command) for command in listed if command.inputs
        )
        found = {
            source: command
            for source, command in sources
            if source.name.endswith(SOURCE_SUFFIXES) and source.is_relative_to(folder)
        }
    else:
        found = {
            source: database.find_command(source, options.build, options.flags)
            for source in path.rglob("*")
            if source.name.endswith(SOURCE_SUFFIXES)
            and not any(part.startswith(".") for part in source.relative_to(path).parts)
        }
    if not found:
        raise YallaError(f"the project has no C++ source file in {folder}")
    return [found[source] for source in sorted(found)]


def _plan(worker: Worker, command: CompileCommand, options: Namespace) -> FilePlan:
    path = os.path.normpath(command.source_path)
    given = {name: getattr(options, name) for name in ("rounds", "unit_growth", "unit_floor")}
    settings = dataclasses.replace(
        load_settings(Path(path)).inline, **{k: v for k, v in given.items() if v is not None}
    )
    request = actions.request_for(command, settings, Algorithm(options.algorithm))
    request = dataclasses.replace(
        request, lists_headers=options.headers, listing=Listing(options.listing)
    )
    plan = actions.plan_file(worker, command, read_text(path), request)
    worker.forget(path)
    if plan.first_error:
        raise YallaError(plan.first_error)
    for name in plan.unread:
        print(f"yalla: {command.source}: {name} nests too deeply to be planned", file=sys.stderr)
    return plan


def _inline_call(worker: Worker, options: Namespace) -> None:
    if len(options.paths) != 1 or options.paths[0].is_dir():
        raise YallaError("--call needs one file")
    (path,), (line, column) = options.paths, options.call
    text = read_text(path)
    lines = io.StringIO(text, newline="\n").readlines()
    if line > len(lines):
        raise YallaError(f"{path} has no line {line}")
    if column > len(lines[line - 1]):
        raise YallaError(f"{path} has no column {column} in line {line}")
    offset = sum(map(len, lines[: line - 1])) + column - 1
    command = command_for(path, options.build, options.flags)
    edits = actions.inline_call(worker, command, text, offset)
    changes = [FileChange(path, text, edits)]
    if options.write:
        write_changes(changes)
    else:
        sys.stdout.buffer.write(diff(changes))
