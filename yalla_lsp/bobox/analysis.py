"""Analyse the boxes of a parsed unit. Runs in the worker process."""

from __future__ import annotations

from collections.abc import Iterable

from clang.cindex import Diagnostic, TranslationUnit

from yalla_lsp.bobox.boxes import Box, BoxFinder, extent, name_span
from yalla_lsp.bobox.effects import Tracer
from yalla_lsp.bobox.prefetch import Prefetches
from yalla_lsp.bobox.report import Report
from yalla_lsp.bobox.yields.costs import cost_model
from yalla_lsp.bobox.yields.findings import Yields
from yalla_lsp.bobox.yields.safety import Hazards
from yalla_lsp.flow.program import Function, Program
from yalla_lsp.flow.tree import TooDeepError
from yalla_lsp.project.settings import Settings
from yalla_lsp.rewrite.model import Fix, Note, Span
from yalla_lsp.syntax.lexer import TOKEN


def analyze(unit: TranslationUnit, paths: Iterable[str], settings: Settings) -> Report:
    """Of the boxes that are written, at least in part, in `paths`."""
    program = Program(unit)
    errors = _Errors(program)
    report = Report(errors=errors.notes)
    costs, hazards = cost_model(program, settings.yield_complex), Hazards(program)
    prefetches: dict[Box, Prefetches] = {}
    withheld: set[Box] = set()
    found = BoxFinder(program).boxes_in(map(program.source, paths))
    for box in dict.fromkeys(member for heir in found for member in heir.lineage):
        try:
            tracer = Tracer(box)
            prefetches[box] = Prefetches(tracer, settings)
            frames = {body: frame for body in box.bodies if (frame := tracer.frame(body))}
            if errors.touch(box, tracer.functions):
                withheld.update(box.lineage)
            elif box in found:
                for body, frame in frames.items():
                    report.findings += Yields(box, frame, hazards).findings(
                        costs, settings.yield_complex
                    )
                    report.bodies.append(extent(program, body.definition or body.cursor))
        except TooDeepError as error:
            withheld.update(box.lineage)
            report.errors.append(Note(name_span(program, box.cursor), f"in {box.name}, {error}"))
    for box, own in prefetches.items():
        own.base = prefetches.get(box.parent) if box.parent else None
        for ancestor in prefetches.keys() & box.lineage[1:]:
            prefetches[ancestor].heirs.append(own)
    for box in [candidate for candidate in found if candidate not in withheld]:
        report.findings += prefetches[box].findings()
        report.offers += filter(None, [prefetches[box].repetition])
        report.unseen_inits += filter(None, [prefetches[box].unseen_init])
    report.findings.sort(key=lambda finding: (finding.path, finding.start))
    report.texts = program.texts()
    return report


def yield_at(unit: TranslationUnit, path: str, offset: int) -> Fix | None:
    program = Program(unit)
    for box in BoxFinder(program).boxes_in([source := program.source(path)]):
        for body in box.bodies:
            place = extent(program, body.definition or body.cursor)
            if place.path == source.path and place.start <= offset < place.end:
                tracer = Tracer(box)
                frame = tracer.frame(body)
                if frame and not _Errors(program).touch(box, tracer.functions):
                    return Yields(box, frame, Hazards(program)).at(offset)
    return None


class _Errors:
    """libclang drops what it cannot parse, which may be the very lock or prefetch that matters."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self.notes: list[Note] = []
        diagnostics = program.unit.diagnostics
        for diagnostic in (diagnostics[index] for index in range(len(diagnostics))):
            place = diagnostic.location
            # A system header may use builtins that only its own compiler has.
            if (
                diagnostic.severity >= Diagnostic.Error
                and place.file
                and not place.is_in_system_header
            ):
                span = Span(program.source(place.file.name).path, place.offset, place.offset)
                self.notes.append(Note(span, diagnostic.spelling))
        paths = {note.span.path for note in self.notes}
        self._unbalanced = {path for path in paths if not _is_balanced(program.source(path).text)}

    def touch(self, box: Box, functions: Iterable[Function]) -> bool:
        if not self.notes:
            return False
        spans = [member.span for member in box.lineage]
        spans += [extent(self._program, f.definition) for f in functions if f.definition]
        return any(span.path in self._unbalanced for span in spans) or any(
            span.path == error.path and span.start <= error.start <= span.end
            for span in spans
            for error, _ in self.notes
        )


def _is_balanced(text: str) -> bool:
    """If not, a class or a function may end elsewhere than the user means it to."""
    symbols = [token["symbol"] for token in TOKEN.finditer(text)]
    return symbols.count("{") == symbols.count("}")
