"""Ask the worker process about a file's boxes. Only running a job there imports libclang."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from yalla_lsp.bobox import api
from yalla_lsp.bobox.report import Report
from yalla_lsp.frontend.worker import Worker
from yalla_lsp.project.command import SOURCE_SUFFIXES, CompileCommand
from yalla_lsp.project.files import path_to_text, read_text
from yalla_lsp.project.settings import Settings
from yalla_lsp.project.sources import BorrowedCommand, compiling, index_project
from yalla_lsp.rewrite.model import Fix

if TYPE_CHECKING:
    from clang.cindex import TranslationUnit

_INIT_DEFINITION = re.compile(rf"\b(\w+)\s*::\s*{api.INIT}\s*\(\s*(?:void\s*)?\)\s*[^;\s]")


def check(
    worker: Worker,
    command: CompileCommand,
    text: str,
    settings: Settings,
    headers: Sequence[str] = (),
) -> Report:
    """The boxes of the command's source, whose contents are `text`, and those of `headers`."""
    paths = [os.path.normpath(command.source_path), *headers]
    report = _check(worker, command, text, settings, paths)
    included = report.errors and check_as_included(worker, command, text, settings, headers)
    return included or report


def check_as_included(
    worker: Worker,
    command: CompileCommand,
    text: str,
    settings: Settings,
    headers: Sequence[str] = (),
) -> Report | None:
    """As `check`, for a header in its place in a source. None if no source has it in."""
    if not (isinstance(command, BorrowedCommand) and (includer := command.includer)):
        return None
    path = os.path.normpath(command.source_path)
    report = _check(worker, includer, read_text(includer.source_path), settings, [path, *headers])
    return report if report.texts.get(path) == text else None


def yield_at(worker: Worker, command: CompileCommand, text: str, offset: int) -> Fix | None:
    job = functools.partial(_yield_at, path=os.path.normpath(command.source_path), offset=offset)
    return worker.analyze(job, command, text)


def _check(
    worker: Worker, command: CompileCommand, text: str, settings: Settings, paths: list[str]
) -> Report:
    path = os.path.normpath(command.source_path)
    job = functools.partial(_analyze, paths=paths, settings=settings)
    report = worker.analyze(job, command, text)
    if not (others := _sources_defining(report.unseen_inits, path)):
        return report
    # Parse them as one unit with this file. What they add comes last, so no offset moves.
    if not path.endswith(SOURCE_SUFFIXES):
        command, text = compiling(command, f"{path}.cpp"), ""
        others.insert(0, path)
    includes = "".join(f'#include "{path_to_text(other)}"\n' for other in others)
    joint = worker.analyze(job, command, f"{text}\n;\n{includes}")
    joint.texts |= report.texts
    return report if len(joint.errors) > len(report.errors) else joint  # their names may clash


def _sources_defining(boxes: list[str], path: str) -> list[str]:
    definitions = (index_project(path, _INIT_DEFINITION).get(box, ()) for box in boxes)
    sources = {other for paths in definitions for other in paths if other.endswith(SOURCE_SUFFIXES)}
    return sorted(sources - {os.path.realpath(path)})


def _analyze(unit: TranslationUnit, paths: list[str], settings: Settings) -> Report:
    from yalla_lsp.bobox import analysis

    return analysis.analyze(unit, paths, settings)


def _yield_at(unit: TranslationUnit, path: str, offset: int) -> Fix | None:
    from yalla_lsp.bobox import analysis

    return analysis.yield_at(unit, path, offset)
