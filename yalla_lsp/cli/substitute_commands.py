"""One function per command of `yalla`."""

from __future__ import annotations

import contextlib
import os
import sys
from argparse import Namespace
from pathlib import Path

from yalla_lsp.errors import YallaError
from yalla_lsp.frontend.worker import Worker
from yalla_lsp.project import database
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.files import read_text
from yalla_lsp.project.toolchain import identify
from yalla_lsp.rewrite.apply import check_writable, write_changes
from yalla_lsp.substitute import actions, cache, cost, marking, marks
from yalla_lsp.substitute import status as statuses
from yalla_lsp.substitute.in_source.files import GeneratedFiles
from yalla_lsp.syntax.directives import includes


def substitute(options: Namespace) -> None:
    text = read_text(options.file)
    command = database.find_command(options.file, options.build, options.flags)
    identify(command.compiler_path() or command.compiler)
    headers = options.headers or _headers_worth_it(command, text)
    changes = marking.mark_headers(command, text, headers)
    check_writable(changes)
    if options.in_source:
        outcome = actions.substitute_in_source(command, headers, _show_progress)
        summary, changes = outcome.summary, outcome.changes
    else:
        summary = actions.prepare(command, _show_progress)
    write_changes(changes)
    _report(options.file, summary)
    if changes and not options.in_source:
        print("Build through yalla-cc to get this speed, as in: yalla-cc g++ -c ...")


def restore(options: Namespace) -> None:
    texts = [(options.file, read_text(options.file))]
    with contextlib.suppress(YallaError):  # a header, or a file that has left the build
        command = database.find_command(options.file, options.build, options.flags)
        texts += [(Path(path), text) for path, text in marks.own_headers(command, texts[0][1])]
    changes = [change for path, text in texts if (change := marking.restore_all(path, text)).edits]
    write_changes(changes)
    cache.forget(options.file)
    for change in changes:
        _report(change.path, "restored")
    for path in GeneratedFiles(options.file).remove():
        _report(path, "removed; take it out of the build" if path.suffix == ".cpp" else "removed")
    if not changes:
        _report(options.file, "not substituted")


def status(options: Namespace) -> None:
    if options.files:
        commands = [database.find_command(f, options.build, options.flags) for f in options.files]
    else:
        commands = cache.known_commands(Path.cwd(), options.build)
    described = [(command, statuses.describe(command)) for command in commands]
    for command, description in described:
        if description or options.files:
            _report(Path(command.source_path), description or "not marked")
    if not options.files and not any(description for _, description in described):
        print("Nothing is substituted. Start with: yalla substitute FILE")


def _headers_worth_it(command: CompileCommand, text: str) -> list[str]:
    chosen = [include for include in includes(text) if marking.is_substituted(text, include)]
    if not chosen and marks.is_marked(command, text):
        return []
    if not chosen:
        with contextlib.closing(Worker()) as worker:
            chosen = list(cost.expensive_includes(worker, command, text))
    if not chosen:
        raise YallaError(f"{command.source} has no expensive include; name one with --header")
    return [marking.real_header(text, include) for include in chosen]


def _show_progress(step: str) -> None:
    print(f"{step}...", file=sys.stderr, flush=True)


def _report(path: Path, message: str) -> None:
    print(f"{os.path.relpath(path)}: " + message.replace("\n", "\n  "))
