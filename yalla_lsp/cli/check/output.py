"""Findings as a compiler prints them, as JSON, as SARIF, and as a diff."""

from __future__ import annotations

import difflib
import io
import json
import os
import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from yalla_lsp.bobox.report import PREFETCH, YIELD
from yalla_lsp.cli.check.run import STALE, Results
from yalla_lsp.rewrite.apply import apply_edits, merge
from yalla_lsp.rewrite.model import Edit, FileChange, Finding, Note, Span, decoded
from yalla_lsp.syntax.lexer import LineIndex

_RULES = {
    PREFETCH: "A box reads an input that it does not prefetch.",
    YIELD: "A box runs for long without giving up its thread.",
    STALE: "The files generated beside a source no longer match it.",
}
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f]")
_CONTEXT_BYTES = 200  # of a long line, on each side of the caret


class Position(NamedTuple):
    line: int
    column: int  # in characters; both count from 1


class Places:
    def __init__(self, texts: Mapping[str, str]) -> None:
        self._texts = texts
        self._lines: dict[str, LineIndex] = {}

    def position(self, path: str, offset: int) -> Position:
        text = self._texts[path]
        if path not in self._lines:
            self._lines[path] = LineIndex(text)
        before = decoded(text[text.rfind("\n", 0, offset) + 1 : offset])
        return Position(self._lines[path].line(offset), len(before) + 1)

    def quoted(self, span: Span, kind: str, message: str) -> str:
        """A heading, the source line, and carets under the span."""
        path, start, end = span
        text, (line, column) = self._texts[path], self.position(path, start)
        first = max(text.rfind("\n", 0, start) + 1, start - _CONTEXT_BYTES)
        rest = text[start : start + _CONTEXT_BYTES].partition("\n")[0].rstrip("\r")
        before, marked = _printable(text[first:start]), _printable(rest[: end - start])
        carets = " " * _width(before) + "^".ljust(_width(marked), "~")
        return (
            f"{_shown(path)}:{line}:{column}: {kind}: {_CONTROL.sub(' ', message)}\n"
            f"{line:5} | {before}{_printable(rest)}\n{'':5} | {carets}\n"
        )

    def region(self, span: Span) -> dict[str, int]:
        start, end = (self.position(span.path, offset) for offset in span[1:])
        keys = ("startLine", "startColumn", "endLine", "endColumn")
        return dict(zip(keys, (*start, *end), strict=True))


def described(finding: Finding, places: Places) -> str:
    text = places.quoted(finding.span, _level(finding), f"{finding.message} [{finding.code}]")
    return text + "".join(places.quoted(span, "note", message) for span, message in finding.notes)


def errors(results: Results) -> str:
    places = Places(results.texts)
    return "".join(
        places.quoted(e.span, "error", e.message) if isinstance(e, Note) else f"yalla: {e}\n"
        for e in results.errors
    )


def diff(changes: list[FileChange]) -> bytes:
    """Exact to the byte, so that `patch -p1` and `git apply` take it."""
    lines = []
    for change in changes:
        texts = change.original, apply_edits(change.original, change.edits)
        old, new = (io.BytesIO(text.encode("latin-1")).readlines() for text in texts)
        name = os.fsencode(os.path.relpath(change.path)) + b"\t" * (" " in str(change.path))
        for line in difflib.diff_bytes(difflib.unified_diff, old, new, b"a/" + name, b"b/" + name):
            lines.append(
                line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"
            )
    return b"".join(lines)


def _as_text(results: Results) -> str:
    places = Places(results.texts)
    return "".join(described(finding, places) for finding in results.findings)


def _as_json(results: Results) -> str:
    places = Places(results.texts)

    def located(span: Span) -> dict[str, object]:
        keys = ("line", "column", "end_line", "end_column")
        return {
            "file": _shown(span.path),
            **dict(zip(keys, places.region(span).values(), strict=True)),
        }

    def noted(note: Note | str) -> dict[str, object]:
        return (
            {"message": note}
            if isinstance(note, str)
            else {"message": note.message, **located(note.span)}
        )

    findings = [
        {
            "code": finding.code,
            "message": finding.message,
            "certain": finding.is_certain,
            **located(finding.span),
            "notes": list(map(noted, finding.notes)),
            "fix": finding.fix
            and {
                "title": finding.fix.title,
                "edits": [{**located(span), "text": text} for span, text in _replacements(finding)],
            },
        }
        for finding in results.findings
    ]
    return (
        json.dumps({"findings": findings, "errors": list(map(noted, results.errors))}, indent=2)
        + "\n"
    )


def _as_sarif(results: Results) -> str:
    places = Places(results.texts)

    def artifact(path: str) -> dict[str, str]:
        shown = _shown(path)
        return {"uri": Path(shown).as_uri() if os.path.isabs(shown) else quote(os.fsencode(shown))}

    def location(span: Span) -> dict[str, object]:
        return {
            "physicalLocation": {
                "artifactLocation": artifact(span.path),
                "region": places.region(span),
            }
        }

    def message(text: str) -> dict[str, str]:
        """Brackets would make a link, and braces a placeholder."""
        return {"text": re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[][\\]", r"\\\g<0>", text))}

    def result(finding: Finding) -> dict[str, object]:
        related = [
            {"id": number, "message": message(note.message), **location(note.span)}
            for number, note in enumerate(finding.notes)
        ]
        replacements = [
            {"deletedRegion": places.region(span), "insertedContent": {"text": text}}
            for span, text in _replacements(finding)
        ]
        fixes = [
            {
                "description": message(fix.title),
                "artifactChanges": [
                    {"artifactLocation": artifact(fix.path), "replacements": replacements}
                ],
            }
            for fix in filter(None, [finding.fix])
        ]
        return {
            "ruleId": finding.code,
            "level": _level(finding).replace("remark", "note"),
            "message": message(finding.message),
            "locations": [location(finding.span)],
            "relatedLocations": related,
            "fixes": fixes,
        }

    rules = [{"id": code, "shortDescription": message(text)} for code, text in _RULES.items()]
    notifications = [
        {"level": "error", "message": message(error)}
        if isinstance(error, str)
        else {
            "level": "error",
            "message": message(error.message),
            "locations": [location(error.span)],
        }
        for error in results.errors
    ]
    run = {
        "tool": {"driver": {"name": "yalla", "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "invocations": [
            {"executionSuccessful": not results.errors, "toolExecutionNotifications": notifications}
        ],
        "results": list(map(result, results.findings)),
    }
    return json.dumps({"version": "2.1.0", "runs": [run]}, indent=2) + "\n"


FORMATS = {"text": _as_text, "json": _as_json, "sarif": _as_sarif}


def _replacements(finding: Finding) -> list[tuple[Span, str]]:
    merged: dict[str, tuple[Edit, ...]] = merge(filter(None, [finding.fix]))
    return [
        (Span(path, edit.start, edit.end), decoded(edit.replacement))
        for path, edits in merged.items()
        for edit in edits
    ]


def _level(finding: Finding) -> str:
    if finding.code == STALE:
        return "error"
    return "warning" if finding.is_certain else "remark"


def _shown(path: str) -> str:
    relative = os.path.relpath(path)
    return path if relative.startswith(os.pardir + os.sep) else relative


def _printable(text: str) -> str:
    return _CONTROL.sub(" ", decoded(text)).replace("\t", "    ")


def _width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return len(text) + wide - sum(bool(unicodedata.combining(character)) for character in text)
