"""`yalla substitute` and `restore`."""

from __future__ import annotations

import contextlib
import os
from argparse import Namespace
from pathlib import Path

from yalla_lsp.cli.printing import report, show_progress
from yalla_lsp.cli.project.scan import rank_with_progress, require_commands
from yalla_lsp.costs import includes as cost
from yalla_lsp.errors import YallaError
from yalla_lsp.frontend.worker import Worker
from yalla_lsp.project import database
from yalla_lsp.project.command import SOURCE_SUFFIXES, CompileCommand
from yalla_lsp.project.files import project_root, read_text
from yalla_lsp.project.sources import compiling
from yalla_lsp.project.toolchain import identify
from yalla_lsp.rewrite.apply import check_writable, write_changes
from yalla_lsp.rewrite.model import FileChange
from yalla_lsp.substitute import actions, marking, marks
from yalla_lsp.substitute.generation.generate import Progress
from yalla_lsp.substitute.in_source.files import GeneratedFiles
from yalla_lsp.substitute.status import Survey
from yalla_lsp.substitute.store import cache
from yalla_lsp.syntax.directives import includes

_FOREIGN_MARKERS = (".git", "CMakeCache.txt", "meson-info")

Jobs = list[tuple[CompileCommand, list[str]]]


def substitute(options: Namespace) -> int:
    if options.all:
        return _substitute_each(_costly_files(options), options)
    text = read_text(options.file)
    is_header = options.file.suffix not in SOURCE_SUFFIXES and options.flags is None
    if is_header and (includers := _files_that_include(options)):
        return _substitute_each(includers, options)
    command = database.find_command(options.file, options.build, options.flags)
    identify(command.compiler_path() or command.compiler)
    _substitute(
        command, options.headers or _headers_worth_it(command, text), options, show_progress
    )
    _advise([command], options)
    return 0


def _substitute(
    command: CompileCommand, headers: list[str], options: Namespace, progress: Progress
) -> None:
    def marks_needed() -> list[FileChange]:
        return marking.mark_headers(command, read_text(command.source_path), headers)

    check_writable(marks_needed())
    if options.in_source:
        outcome = actions.substitute_in_source(command, headers, progress)
        summary = outcome.summary
        write_changes(outcome.changes)
    else:
        summary = actions.prepare(command, progress)
        write_changes(marks_needed())
    report(Path(command.source_path), summary)


def _substitute_each(jobs: Jobs, options: Namespace) -> int:
    """Go on past a file that fails."""
    done = []
    for number, (command, headers) in enumerate(jobs, 1):
        print(f"[{number}/{len(jobs)}] ", end="", flush=True)
        try:
            _substitute(command, headers, options, lambda _: None)
            done.append(command)
        except YallaError as error:
            report(Path(command.source_path), f"left alone: {error}")
    _advise(done, options)
    return int(len(done) < len(jobs))


def restore(options: Namespace) -> None:
    texts = [(options.file, read_text(options.file))]
    with contextlib.suppress(YallaError):  # a header, or a file that has left the build
        command = database.find_command(options.file, options.build, options.flags)
        texts += [(Path(path), text) for path, text in marks.own_headers(command, texts[0][1])]
    changes = [change for path, text in texts if (change := marking.restore_all(path, text)).edits]
    write_changes(changes)
    cache.forget(options.file)
    for change in changes:
        report(change.path, "restored")
    for path in GeneratedFiles(options.file).remove():
        report(path, "removed; take it out of the build" if path.suffix == ".cpp" else "removed")
    if not changes:
        report(options.file, "not substituted")


def _costly_files(options: Namespace) -> Jobs:
    listed = require_commands(options.build)
    commands = [c for c in listed if _is_the_projects_own(Path(c.source_path))]
    chosen: dict[str, list[str]] = {}
    for include in rank_with_progress(commands).includes:
        for path, lines in include.lines_by_file.items():
            is_costly = lines >= cost.EXPENSIVE_LINES and bool({".", "/"} & set(include.header))
            if include.header in options.headers if options.headers else is_costly:
                chosen.setdefault(path, []).append(include.header)
    jobs = [
        (c, chosen[path]) for c in commands if (path := os.path.normpath(c.source_path)) in chosen
    ]
    if not jobs:
        raise YallaError("no file of this project has an expensive include; name one with --header")
    return jobs


def _is_the_projects_own(source: Path) -> bool:
    """A build also compiles system packages, submodules and generated files: none gets a mark."""
    source, root = source.resolve(), Path(project_root(os.curdir))
    if not source.is_relative_to(root) or source.name.endswith(".yalla.cpp"):
        return False
    folders = (root / folder for folder in source.relative_to(root).parents[:-1])
    return not any((folder / name).exists() for folder in folders for name in _FOREIGN_MARKERS)


def _files_that_include(options: Namespace) -> Jobs:
    """A header has no command of its own, so it is substituted in each file that includes it."""
    header = os.path.realpath(options.file)
    commands = [
        command
        for command in database.all_commands(options.file.absolute().parent, options.build)
        if header in dict(marks.own_headers(command, read_text(command.source_path)))
    ]
    if not commands:
        return []
    as_header = compiling(commands[0], header)
    headers = options.headers or _headers_worth_it(as_header, read_text(header))
    return [(command, headers) for command in commands]


def _advise(commands: list[CompileCommand], options: Namespace) -> None:
    if commands and (line := Survey(options.build).state(commands[0]).line_to_use_launcher):
        print(f"To get this speed, build through yalla-cc:\n  {line}")


def _headers_worth_it(command: CompileCommand, text: str) -> list[str]:
    chosen = [include for include in includes(text) if marking.is_substituted(text, include)]
    if not chosen and marks.is_marked(command, text):
        return []
    if not chosen:
        with contextlib.closing(Worker()) as worker:
            chosen = list(cost.expensive_includes(worker, command, text))
    if not chosen and command.has("-include"):  # the build's precompiled header hides their costs
        chosen = includes(text)[:1]
    if not chosen:
        raise YallaError(f"{command.source} has no expensive include; name one with --header")
    return [marking.real_header(text, include) for include in chosen]
