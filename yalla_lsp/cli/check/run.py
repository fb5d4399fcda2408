"""Check many units in parallel, and report what they share once."""

from __future__ import annotations

import os
import queue
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

from yalla_lsp.bobox import check as bobox
from yalla_lsp.bobox.report import Report
from yalla_lsp.cli.check.units import Selection, Unit
from yalla_lsp.errors import YallaError
from yalla_lsp.frontend.worker import Worker
from yalla_lsp.project.settings import Settings, load_settings, read_settings
from yalla_lsp.rewrite.model import Finding, Note, Span
from yalla_lsp.substitute import marking
from yalla_lsp.substitute.in_source.files import GeneratedFiles
from yalla_lsp.syntax.directives import includes

STALE = "stale-generated-files"

_ERRORS_SHOWN = 3  # of each unit: the rest mostly follow from them


@dataclass
class Results:
    findings: list[Finding] = field(default_factory=list)
    errors: list[Note | str] = field(default_factory=list)
    texts: dict[str, str] = field(default_factory=dict)
    files: int = 0
    skipped: int = 0  # of those, since they mention no box


def run(options: Namespace) -> Results:
    settings = read_settings(options.config) if options.config else None
    selection = Selection(options.build, options.flags)
    selection.add(options.paths or [Path()])
    results = Results(errors=[*selection.problems[:_ERRORS_SHOWN]], files=len(selection.files))
    results.skipped = 0 if selection.problems else len(selection.unparsed)
    reports = []
    jobs = options.jobs or len(os.sched_getaffinity(0))
    for outcome in _analyze(selection.units, jobs, settings):
        if isinstance(outcome, Report):
            reports.append(_with_real_paths(outcome))
            results.errors += reports[-1].errors[:_ERRORS_SHOWN]
            results.texts |= reports[-1].texts
        else:
            results.errors.append(outcome)
    results.findings = list(_agreed(reports))
    for unit in selection.units:
        if finding := _staleness(unit):
            results.findings.append(finding)
            results.texts[finding.path] = unit.text
    results.findings.sort(key=lambda finding: (finding.path, finding.start))
    results.errors = list(dict.fromkeys(results.errors))
    return results


def _analyze(units: list[Unit], jobs: int, named: Settings | None) -> list[Report | str]:
    settings = {
        unit.command: named or load_settings(Path(unit.command.source_path)) for unit in units
    }
    units = [unit for unit in units if unit.is_parsed]
    workers = [Worker() for _ in range(min(jobs, len(units)))]
    idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def analyze(unit: Unit) -> Report | str:
        worker = idle.get()
        try:
            given = worker, unit.command, unit.text, settings[unit.command], unit.headers
            return bobox.check_as_included(*given) or bobox.check(*given)
        except YallaError as error:
            return str(error)
        finally:
            worker.forget(os.path.normpath(unit.command.source_path))
            idle.put(worker)

    with ThreadPoolExecutor(len(workers) or 1) as pool:
        try:
            return list(pool.map(analyze, units))
        finally:
            for worker in workers:
                worker.close()


def _agreed(reports: list[Report]) -> Iterator[Finding]:
    """Flags can make a header mean different things. A fix is certain only if it is for all."""
    versions: dict[tuple[Span, str, str], list[Finding]] = {}
    readers: dict[str, list[Span]] = {}
    for report in reports:
        for finding in report.findings:
            key = finding.span, finding.code, finding.fix.title if finding.fix else ""
            versions.setdefault(key, []).append(finding)
        for body in report.bodies:
            readers.setdefault(body.path, []).append(body)
    for first, *others in versions.values():
        cautious = min((first, *others), key=lambda finding: finding.is_certain)
        bodies = readers.get(first.path, []) if others or len(reports) > 1 else []
        is_unanimous = sum(b.start <= first.start < b.end for b in bodies) <= 1 + len(others)
        if cautious.fix and cautious.is_certain and not is_unanimous:
            message = f"{cautious.message}, but not as every file that includes it is compiled"
            cautious = replace(cautious, message=message, fix=replace(cautious.fix, is_safe=False))
        yield cautious


def _with_real_paths(report: Report) -> Report:
    """Two units may reach one header by different links."""
    real = {path: os.path.realpath(path) for path in report.texts}

    def moved(span: Span) -> Span:
        return span._replace(path=real[span.path])

    def moved_notes(notes: tuple[Note, ...] | list[Note]) -> list[Note]:
        return [Note(moved(span), message) for span, message in notes]

    findings = [
        replace(
            f,
            path=real[f.path],
            notes=tuple(moved_notes(f.notes)),
            fix=f.fix and replace(f.fix, path=real[f.fix.path]),
        )
        for f in report.findings
    ]
    return Report(
        findings,
        bodies=list(map(moved, report.bodies)),
        errors=moved_notes(report.errors),
        texts={real[path]: text for path, text in report.texts.items()},
    )


def _staleness(unit: Unit) -> Finding | None:
    replaced = [i for i in includes(unit.text) if marking.is_replaced(unit.text, i)]
    generated = GeneratedFiles(Path(unit.command.source_path))
    if not replaced or generated.are_current(unit.command, unit.text):
        return None
    message = (
        f"{generated.header.name} and {generated.wrappers.name} are missing, or were generated for "
        f"another text. Run: yalla substitute --in-source {os.path.relpath(generated.source)}"
    )
    start, end = replaced[0].operand_start, replaced[0].operand_end
    return Finding(STALE, message, start, end, os.path.realpath(generated.source))
