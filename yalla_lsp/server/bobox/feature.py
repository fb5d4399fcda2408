"""Diagnostics and fixes for Bobox boxes."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from lsprotocol import types

from yalla_lsp.bobox import api, check
from yalla_lsp.bobox.report import YIELD, Report
from yalla_lsp.errors import YallaError
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.settings import load_settings
from yalla_lsp.rewrite.apply import merge
from yalla_lsp.rewrite.model import Finding, Fix, Span
from yalla_lsp.rewrite.silence import silencing
from yalla_lsp.server.bobox.files import Files
from yalla_lsp.server.positions import Buffer
from yalla_lsp.server.session import Session

FIX_ALL = "Fix all certain Bobox findings"

_Kind = types.CodeActionKind


def register(session: Session) -> None:
    feature = _Feature(session)
    session.checks.append(feature.diagnostics)
    session.action_providers.append(feature.actions)
    session.staleness_tests.append(feature.is_stale)
    session.close_handlers.append(feature.forget)


@dataclass(frozen=True)
class _Analysis:
    buffer: Buffer
    command: CompileCommand
    report: Report
    files: Files

    @property
    def findings(self) -> list[Finding]:
        """Those to show in the document itself."""
        return [finding for finding in self.report.findings if finding.path == self.files.path]


class _Feature:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._latest: dict[str, _Analysis] = {}
        self._lock = threading.Lock()  # so that a request waits for the check of the same text

    def diagnostics(self, buffer: Buffer, uri: str) -> list[types.Diagnostic]:
        with self._lock:
            analysis = self._analyze(buffer, uri)
        return [_diagnostic(f, analysis.files) for f in analysis.findings] if analysis else []

    def actions(self, buffer: Buffer, parameters: types.CodeActionParams) -> list[types.CodeAction]:
        if not api.may_hold_box(buffer.text):
            return []
        uri = parameters.text_document.uri
        with self._lock:
            analysis = self._latest.get(uri)
            if not analysis or analysis.buffer is not buffer or not analysis.files.are_current():
                analysis = self._analyze(buffer, uri)
        return [a for a in self._actions(analysis, parameters) if a.edit] if analysis else []

    def is_stale(self, uri: str) -> bool:
        return bool((analysis := self._latest.get(uri)) and not analysis.files.are_current())

    def forget(self, uri: str) -> None:
        self._latest.pop(uri, None)

    def _analyze(self, buffer: Buffer, uri: str) -> _Analysis | None:
        self.forget(uri)
        if not api.may_hold_box(buffer.text):
            return None
        session, command = self._session, self._session.parse_command(uri)
        try:
            settings = load_settings(session.path(uri))
        except YallaError as error:
            session.warn_once(f"{error} (boxes are not checked until that is fixed)")
            return None
        report = check.check(session.worker, command, buffer.text, settings)
        files = Files(session, uri, buffer, os.path.normpath(command.source_path), report.texts)
        analysis = _Analysis(buffer, command, report, files)
        if session.is_open(uri):
            self._latest[uri] = analysis
        return analysis

    def _actions(
        self, analysis: _Analysis, parameters: types.CodeActionParams
    ) -> Iterator[types.CodeAction]:
        buffer, files, report = analysis.buffer, analysis.files, analysis.report
        selection, only = parameters.range, parameters.context.only

        def is_selected(spans: Iterable[Span]) -> bool:
            return any(
                buffer.line(start) <= selection.end.line
                and selection.start.line <= buffer.line(end)
                for path, start, end in spans
                if path == files.path
            )

        def action(title: str, kind: _Kind, fixes: list[Fix]) -> types.CodeAction:
            return types.CodeAction(title=title, kind=kind, edit=files.edit(merge(fixes)))

        here = [f for f in report.findings if is_selected(_places(f))]
        for finding in here:
            if fix := finding.fix:
                offered = action(fix.title, _Kind.QuickFix, [fix])
                offered.diagnostics = (
                    [_diagnostic(finding, files)] if finding.path == files.path else None
                )
                offered.is_preferred = fix.is_safe
                yield offered
        for finding in here:
            if is_selected([finding.span]):
                fix = silencing(buffer.text, finding)
                yield action(fix.title, _Kind.QuickFix, [fix])
        for offer in report.offers:
            if is_selected(offer.places) and all(offer.fix != finding.fix for finding in here):
                yield action(offer.fix.title, _Kind.RefactorRewrite, [offer.fix])
        # Some editors list actions of every kind, so it is offered only beside a finding.
        certain = [f.fix for f in report.findings if f.fix and f.fix.is_safe]
        if certain and (here or only):
            yield action(FIX_ALL, _Kind.SourceFixAll, certain)

        is_wanted = not only or any(_Kind.RefactorRewrite.value.startswith(kind) for kind in only)
        if is_wanted and is_selected(report.bodies) and all(f.code != YIELD for f in here):
            offset = buffer.offset(selection.start)
            if fix := check.yield_at(self._session.worker, analysis.command, buffer.text, offset):
                yield action(fix.title, _Kind.RefactorRewrite, [fix])


def _places(finding: Finding) -> list[Span]:
    """Where its fix is offered. A yield goes "here", so only there."""
    return [finding.span, *(note.span for note in finding.notes if finding.code != YIELD)]


def _diagnostic(finding: Finding, files: Files) -> types.Diagnostic:
    severity = types.DiagnosticSeverity
    return types.Diagnostic(
        range=files.location(finding.span).range,
        message=finding.message,
        severity=severity.Warning if finding.is_certain else severity.Information,
        code=finding.code,
        source="yalla",
        related_information=[
            types.DiagnosticRelatedInformation(location=files.location(span), message=message)
            for span, message in finding.notes
        ],
    )
