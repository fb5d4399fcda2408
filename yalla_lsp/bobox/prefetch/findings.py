"""The inputs that a box needs at its start but does not prefetch.

void sync_body() override {              void init_impl() override {
    pop_envelope(inputs::left());   =>       prefetch_envelope(inputs::left());
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from clang.cindex import AccessSpecifier

from yalla_lsp.bobox import api
from yalla_lsp.bobox.prefetch.first_use import Assumption, assumptions_for
from yalla_lsp.bobox.reading import values
from yalla_lsp.bobox.reading.boxes import extent, name_span, span_of
from yalla_lsp.bobox.reading.effects import READS, Frame, Kind, Tracer
from yalla_lsp.bobox.reading.inputs import Input, Naming
from yalla_lsp.bobox.report import PREFETCH, Offer
from yalla_lsp.bobox.sites import Sites
from yalla_lsp.flow import kinds, native
from yalla_lsp.flow.lazy import cached_property
from yalla_lsp.flow.tree import Node
from yalla_lsp.project.command import SOURCE_SUFFIXES
from yalla_lsp.project.settings import Settings
from yalla_lsp.project.sources import index_project
from yalla_lsp.rewrite.layout import Layout, Method
from yalla_lsp.rewrite.model import Edit, Finding, Fix, Note, Span, encoded
from yalla_lsp.rewrite.silence import is_silenced
from yalla_lsp.syntax.lexer import words

REPEAT = "Repeat the prefetches at the end of the body"

_FOLD = re.compile(r"\)\s*,\s*\.\.\.\s*\)")
_BASES = re.compile(r"\b(?:class|struct)\s[^;{}():]{0,200}:([^;{}]{0,400})\{")


class Prefetches:
    def __init__(self, tracer: Tracer, settings: Settings) -> None:
        self.box = tracer.box
        self.base: Prefetches | None = None
        self.heirs: list[Prefetches] = []  # of the boxes that derive from this one
        self._tracer = tracer
        self._settings = settings
        self._body_owner, self._body = self.box.final_override(*api.SYNC_BODIES)
        self._frame = tracer.frame(self._body) if self._body else None
        self._init_owner, self._init = self.box.final_override(api.INIT)
        starts = [
            self._init,
            *(c for box in self.box.lineage for c in box.constructors if not c.is_empty),
        ]
        self._setup = [frame for start in starts if start and (frame := tracer.frame(start))]

    @property
    def unseen_init(self) -> str | None:
        """The class whose `init_impl` must be read before anything can be said."""
        is_unseen = self._reads and self._init and not self._init.definition
        return self._init_owner.name if is_unseen and self._init_owner else None

    def findings(self) -> Iterator[Finding]:
        for wanted, assumptions in self._missing.items():
            if not (naming := self._tracer.inputs.naming(wanted, self.box.override(api.INIT))):
                continue
            insertion = self._insert(self._statement(wanted, naming))
            place, subject = (
                self._place(wanted),
                naming.name.removeprefix("input ").replace(" ", ""),
            )
            if not insertion or self._is_silenced(place, subject):
                continue
            message = f"{self.box.name} reads {naming.name} but does not prefetch it"
            if assumptions:
                message = (
                    f"{self.box.name} probably reads {naming.name} but does not prefetch it. "
                    f"A prefetch assumes that {', and that '.join(a.text for a in assumptions)}"
                )
            notes = [Note(name_span(self.box.program, self.box.cursor), "the box")]
            if naming.declaration:
                notes.append(Note(naming.declaration, f"the input {naming.name}"))
            notes += [
                Note(span_of(call), f"{naming.name} is read here") for call in self._reads[wanted]
            ]
            notes += [Note(a.place, f"assuming that {a.text}") for a in assumptions]
            fix = Fix(f"Insert prefetch for {naming.name}", *insertion, is_safe=not assumptions)
            yield Finding(PREFETCH, message, *place[1:], place.path, tuple(notes), fix, subject)
        if self._settings.prefetch.call_after_execution and (offer := self.repetition):
            place = offer.places[0]
            if not self._is_silenced(place, ""):
                message = f"{self.box.name} is stateless, so its prefetches help only its first run"
                yield Finding(PREFETCH, message, *place[1:], place.path, (), offer.fix)

    @cached_property
    def repetition(self) -> Offer | None:
        """Only of inputs that each run is sure to read: for those, the box would wait anyway."""
        body, frame, program = self._body, self._frame, self.box.program
        if not (body and body.definition and body.body and frame and self._body_owner is self.box):
            return None
        if not self.box.is_stateless or not _runs_off_its_end(frame):
            return None
        if self.heirs or self._unseen_heirs:  # they may run this body, and read other inputs
            return None
        sites = Sites(self.box, body.body)
        edits = [
            edit
            for wanted in self._reads
            if not self._is_among(wanted, _prefetched_in([frame]))
            and self._assumptions(wanted, {}) == []
            if (naming := self._tracer.inputs.naming(wanted, body))
            for edit in sites.last_in(body.body, self._statement(wanted, naming)) or ()
        ]
        places = name_span(program, body.definition), extent(program, body.definition)
        fix = Fix(REPEAT, body.body.source.path, tuple(edits))
        return Offer(fix, (*places, name_span(program, self.box.cursor))) if edits else None

    @cached_property
    def _reads(self) -> dict[Input, list[Node]]:
        reads: dict[Input, dict[Node, None]] = {}
        for effect in self._frame.all_effects() if self._frame else ():
            if effect.kind in READS and effect.input:
                reads.setdefault(effect.input, {})[effect.call] = None
        return {wanted: list(calls) for wanted, calls in reads.items()}

    @cached_property
    def _missing(self) -> dict[Input, list[Assumption]]:
        prefetched = _prefetched_in(self._setup)
        if self.unseen_init:
            return {}
        missing = {}
        for wanted in (read for read in self._reads if not self._is_among(read, prefetched)):
            needs = [prefetches._needs(wanted) for prefetches in (self, *self._inheriting)]
            if all(need is not None for need in needs):
                distinct = {a.text: a for need in needs for a in need or ()}
                missing[wanted] = [*distinct.values(), *self._unseen_heirs]
        own = {wanted: found for wanted, found in missing.items() if not self._base_lacks(wanted)}
        # An override added here would not call one that is yet to be added to the base.
        return missing if own and self._init_owner is not self.box else own

    @cached_property
    def _unseen_heirs(self) -> list[Assumption]:
        """A box in a header may have derived boxes elsewhere, which would inherit a prefetch."""
        box = self.box
        if box.source.path.endswith(SOURCE_SUFFIXES):
            return []
        family = [other.box for other in (self, *self.heirs)]
        deriving = index_project(box.source.path, _BASES)
        paths = {path for member in family for path in deriving.get(member.name, ())}
        if not (unseen := paths - {os.path.realpath(member.source.path) for member in family}):
            return []
        text = f"what derives from {box.name} in {os.path.basename(min(unseen))} reads it too"
        return [Assumption(text, name_span(box.program, box.cursor))]

    def _base_lacks(self, wanted: Input) -> bool:
        """If so, the prefetch there will do for this box too."""
        base = self.base
        if not base or self not in base._inheriting:
            return False
        return (wanted in base._missing and bool(base._insert(""))) or base._base_lacks(wanted)

    @cached_property
    def _inheriting(self) -> list[Prefetches]:
        """The derived boxes that would run a prefetch added to this one."""
        own_init = self.box.override(api.INIT)
        return [
            heir
            for heir in self.heirs
            if heir._init is self._init
            or (own_init and (own_init in heir._tracer.functions or heir.unseen_init))
        ]

    def _needs(self, wanted: Input) -> list[Assumption] | None:
        found = self._assumptions(wanted, {})
        if found != [] and (known := self._tracer.fields.first_values):
            found = self._assumptions(wanted, known)
        _, listener = self.box.final_override(*api.ASYNC_BODIES)
        if found is not None and listener:
            place = name_span(self.box.program, listener.cursor)
            return [*found, Assumption(f"{listener.name} does not have to run first", place)]
        return found

    def _assumptions(self, wanted: Input, known: values.Values) -> list[Assumption] | None:
        search_loop_body = self._settings.control_flow_search.search_loop_body
        if not self._frame or wanted not in self._reads:
            return None
        return assumptions_for(wanted, self._frame, known, search_loop_body)

    def _place(self, wanted: Input) -> Span:
        """The first call in the box's own body that leads to a read."""
        if self._frame and self._body_owner is self.box:
            for effect in (e for effects in self._frame.effects.values() for e in effects):
                if effect.reads(wanted):
                    return span_of(effect.call)
        return name_span(self.box.program, self.box.cursor)

    def _is_silenced(self, place: Span, subject: str) -> bool:
        return is_silenced(self.box.program.source(place.path).text, place.start, PREFETCH, subject)

    def _is_among(self, wanted: Input, prefetched: set[Input | None]) -> bool:
        own = self._tracer.inputs.own
        known = {own(each) or each for each in prefetched if each}
        return None in prefetched or (own(wanted) or wanted) in known

    def _statement(self, wanted: Input, naming: Naming) -> str:
        call = encoded(f"{self.box.spell(api.PREFETCH)}({naming.expression})")
        if not wanted.is_pack:
            return f"{call};"
        if _FOLD.search(self.box.source.text, *self.box.span[1:]):  # or it may be C++11
            return f"({call}, ...);"
        return f"{{ const int each[] = {{0, ({call}, 0)...}}; (void)each; }}"

    def _insert(self, statement: str) -> tuple[str, tuple[Edit, ...]] | None:
        """It goes first, since a later prefetch of an input replaces an earlier one."""
        if self._init_owner is not self.box:
            edits = self._add_override(statement)
            return (self.box.source.path, tuple(edits)) if edits else None
        if not self._init or not (body := self._init.body):
            return None
        block = body.children[0] if body.kind == kinds.TRY else body
        edits = Sites(self.box, body).first_in(block, statement)
        return (body.source.path, tuple(edits)) if edits else None

    def _add_override(self, statement: str) -> list[Edit] | None:
        box, text = self.box, self.box.source.text
        if text[box.span.end - 1] != "}" or not self._can_override_init():
            return None
        labels = box.by_kind.get(kinds.ACCESS_LABEL, [])
        is_protected = labels and labels[-1].access_specifier == AccessSpecifier.PROTECTED
        written = text[box.span.start : box.span.end]
        virtual = "virtual " if "virtual void" in written else ""
        override = "BOBOX_OVERRIDE" if "BOBOX_OVERRIDE" in written else "override"
        method = Method(
            access=None if is_protected else "protected",
            signature=f"{virtual}void {api.INIT}() {override}",
            # Bobox's own `init_impl` is never called, and may be private.
            last_statement=encoded(f"{box.base.type.spelling}::{api.INIT}();")
            if self._init
            else None,
        )
        sibling = box.by_kind.get(kinds.METHOD, [box.base])[-1]
        return Layout(text, *box.span[1:]).add_method(
            extent(box.program, sibling).start,
            extent(box.program, labels[-1]).start if labels else None,
            method,
            statement,
        )

    def _can_override_init(self) -> bool:
        written = self.box.source.text[self.box.span.start : self.box.span.end]
        if api.INIT in written and api.INIT in words(written):  # as under another `#if`
            return False
        if not self._init or not self._init_owner:
            return True
        between = self.box.lineage[1 : self.box.lineage.index(self._init_owner)]
        parts = [self._init.cursor, *(box.base for box in between)]
        is_final = any(native.raw(c).kind == kinds.FINAL for c in self._init.cursor.get_children())
        return not is_final and all(p.access_specifier != AccessSpecifier.PRIVATE for p in parts)


def _prefetched_in(frames: list[Frame]) -> set[Input | None]:
    """None stands for an input that only the running program knows."""
    return {e.input for frame in frames for e in frame.all_effects() if e.kind is Kind.PREFETCH}


def _runs_off_its_end(frame: Frame) -> bool:
    """Or reaches a `return` that is its last statement."""
    graph = frame.graph
    reached = {graph.entry}
    for step in graph.steps:
        is_early = (
            step.statement.kind in (kinds.RETURN, kinds.THROW) and step is not graph.steps[-2]
        )
        if step in reached and not is_early:
            reached.update(edge.target for edge in step.edges)
    return graph.exit in reached
