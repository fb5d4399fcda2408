"""Analyse the boxes of a parsed unit. Runs in the worker process."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterable, Iterator

from clang.cindex import TranslationUnit

from yalla_lsp.bobox import api
from yalla_lsp.bobox.errors import Errors
from yalla_lsp.bobox.prefetch.findings import Prefetches
from yalla_lsp.bobox.reading.boxes import Box, BoxFinder, contains, extent, name_span
from yalla_lsp.bobox.reading.effects import Frame, Tracer
from yalla_lsp.bobox.report import Report
from yalla_lsp.bobox.yields.callers import Callers
from yalla_lsp.bobox.yields.hazards import Hazards
from yalla_lsp.bobox.yields.places import Places
from yalla_lsp.flow import kinds, native
from yalla_lsp.flow.program import Program
from yalla_lsp.flow.tree import TooDeepError
from yalla_lsp.project.settings import Settings
from yalla_lsp.rewrite.model import Fix, Note, Span
from yalla_lsp.syntax.lexer import words


def analyze(unit: TranslationUnit, paths: Iterable[str], settings: Settings) -> Report:
    """Of the boxes that are written, at least in part, in `paths`."""
    boxes = _Boxes(Program(unit), paths, settings)
    report = Report(errors=boxes.errors.notes)
    yields = Callers(boxes.program, boxes.hazards, settings.yield_complex)
    for box, own in boxes.bodies.items():
        with boxes.refusing_deep_code(box):
            yields.add(box, filter(boxes.may_yield, own), boxes.runs[box])
    for box in boxes.sound:
        with boxes.refusing_deep_code(box):
            for body in (*boxes.bodies[box], *yields.helpers_of(box)):
                report.bodies.append(body.span)
                report.findings += yields.findings(body)
            if prefetches := boxes.prefetches.get(box):
                report.findings += prefetches.findings()
                report.offers += filter(None, [prefetches.repetition])
                report.unseen_inits += filter(None, [prefetches.unseen_init])
    report.findings.sort(key=lambda finding: (finding.path, finding.start))
    report.texts = boxes.program.texts()
    return report


def yield_at(unit: TranslationUnit, path: str, offset: int) -> Fix | None:
    boxes = _Boxes(Program(unit), [path], Settings(), around=offset)
    for body in (places for box in boxes.sound for places in boxes.bodies[box]):
        if contains(body.span, path, offset) and boxes.may_yield(body):
            return body.at(offset)
    return None


class _Boxes:
    """With `around`, only the boxes that bear on the body at that offset of the first path."""

    def __init__(
        self, program: Program, paths: Iterable[str], settings: Settings, around: int | None = None
    ) -> None:
        self.program = program
        self.errors = Errors(program)
        self.bodies: dict[Box, list[Places]] = {}
        self.runs: dict[Box, list[Frame]] = {}  # the bodies that it runs, inherited ones too
        self.hazards = Hazards(program)
        self.prefetches: dict[Box, Prefetches] = {}
        sources = [program.source(path) for path in paths]
        found = BoxFinder(program).boxes_in(sources)
        if around is not None:
            found = [box for box in found if _has_body_at(box, sources[0].path, around)]
        everyone = dict.fromkeys(member for box in found for member in box.lineage)
        for box in everyone:
            with self.refusing_deep_code(box):
                self._read(box, settings)
        for box in everyone.keys() - self.bodies.keys():  # what it inherits may not suit it
            for base in box.lineage:
                self.prefetches.pop(base, None)
        for box, own in self.prefetches.items():
            own.base = self.prefetches.get(box.parent) if box.parent else None
            for base in self.prefetches.keys() & box.lineage[1:]:
                self.prefetches[base].heirs.append(own)
        self.sound = [box for box in found if box in self.bodies]

    def may_yield(self, body: Places) -> bool:
        return body.span not in self._called_unsafely

    @contextlib.contextmanager
    def refusing_deep_code(self, box: Box) -> Iterator[None]:
        try:
            yield
        except TooDeepError as error:
            place = name_span(self.program, box.cursor)
            self.errors.notes.append(Note(place, f"in {box.name}, {error}"))

    def _read(self, box: Box, settings: Settings) -> None:
        tracer = Tracer(box)
        prefetches = Prefetches(tracer, settings)
        frames = [frame for body in box.bodies if (frame := tracer.frame(body))]
        inherited = (body for base in box.lineage[1:] for body in base.bodies)
        finals = (body for body in inherited if box.final_override(body.name)[1] is body)
        runs = [*frames, *filter(None, map(tracer.frame, finals))]
        if not self.errors.touch(box, tracer.functions):
            self.prefetches[box] = prefetches
            self.bodies[box] = [Places(box, frame, self.hazards) for frame in frames]
            self.runs[box] = runs

    @functools.cached_property
    def _called_unsafely(self) -> set[Span]:
        """A body may call another one, such as its base's, while it holds a lock."""
        callers = (own for box, own in self.bodies.items() if box.parent or len(own) > 1)
        spans = {span for own in callers for body in own for span in body.unsafe_callees()}
        for box in self.bodies:
            if _calls_body_from_elsewhere(box):
                spans |= {body.span for base in box.lineage for body in self.bodies.get(base, ())}
        return spans


def _calls_body_from_elsewhere(box: Box) -> bool:
    """As from a destructor, or from a method whose callers we do not know."""
    others = (
        box.program.function(member)
        for name, members in box.members.items()
        for member in members
        if name not in api.BODIES and native.raw(member).kind in kinds.FUNCTIONS
    )
    spans = (extent(box.program, other.definition) for other in others if other.definition)
    texts = (box.program.source(path).text[start:end] for path, start, end in spans)
    return any(name in text and name in words(text) for text in texts for name in api.BODIES)


def _has_body_at(box: Box, path: str, offset: int) -> bool:
    bodies = (body.definition for member in box.lineage for body in member.bodies)
    return any(contains(extent(box.program, body), path, offset) for body in bodies if body)
