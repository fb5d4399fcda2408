"""Find the boxes of a translation unit, and look up their members."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Iterable

from clang.cindex import Cursor, SourceLocation

from yalla_lsp.bobox import api
from yalla_lsp.flow import kinds, native
from yalla_lsp.flow.lazy import cached_property
from yalla_lsp.flow.program import Function, Program
from yalla_lsp.flow.tree import Node, Source, read_tree
from yalla_lsp.rewrite.model import Span

# Listing a unit's declarations is slow, so libclang is asked only about these places.
# A leading `\b` would make the search several times slower, and a false match does no harm.
_ANCHOR = re.compile(
    "|".join(
        [*(rf"{key}\b(?=[^;{{}}]{{0,400}}:)" for key in ("class", "struct")), *api.BODIES, api.INIT]
    )
)

_BOBOX_MEMBER = re.compile(rf"^{api.NAMESPACE}::(?:\w+::)*(?:{'|'.join(api.CLASSES)})::[^:]")
_NAME = re.compile(r"[\w\x80-\xff]*")
_PORT_LISTS = (f"::{api.INPUTS}", f"::{api.OUTPUTS}")
_TEMPLATES = (kinds.CLASS_TEMPLATE, kinds.PARTIAL_SPECIALIZATION)


class Box:
    """A class of the user's that derives from `bobox::basic_box`."""

    def __init__(self, program: Program, cursor: Cursor, base: Cursor, parent: Box | None) -> None:
        self.program = program
        self.cursor = cursor
        self.name = native.spelling(native.raw(cursor))
        self.base = base  # the specifier that leads to `basic_box`
        self.parent = parent
        self.lineage: list[Box] = [self, *(parent.lineage if parent else ())]
        self.source = program.source_of(cursor)
        self.members: dict[str, list[Cursor]] = {}
        self.by_kind: dict[int, list[Cursor]] = {}
        for child in native.children(native.raw(cursor)):
            member = native.wrapped(child, program.unit)
            self.members.setdefault(native.spelling(child), []).append(member)
            self.by_kind.setdefault(child.kind, []).append(member)

    @cached_property
    def span(self) -> Span:
        return extent(self.program, self.cursor)

    @cached_property
    def has_dependent_base(self) -> bool:
        """If so, inherited names are found only through `this`."""
        return native.function("getCursorReferenced")(native.raw(self.base)).kind in _TEMPLATES

    @cached_property
    def is_stateless(self) -> bool:
        models = self.members.get(api.MODEL, [])
        named = (node for model in models for node in self.tree(model).walk())
        return any(n.kind == kinds.NAME and native.spelling(n.raw) == api.STATELESS for n in named)

    def tree(self, declaration: Cursor) -> Node:
        return read_tree(declaration, self.program.source_of(declaration))

    def owner(self, name: str) -> Box | None:
        """The nearest class of the lineage that declares `name`."""
        return next((box for box in self.lineage if name in box.members), None)

    def methods(self, name: str) -> list[Function]:
        """The overloads that this class itself declares."""
        declared = self.members.get(name, [])
        return [self.program.function(m) for m in declared if native.raw(m).kind in kinds.FUNCTIONS]

    def override(self, name: str) -> Function | None:
        """This class's own override of one of Bobox's virtual functions."""
        return self._overrides.get(name)

    @cached_property
    def _overrides(self) -> dict[str, Function]:
        return {
            name: method
            for name in self.members.keys() & (*api.BODIES, api.INIT)
            for method in reversed(self.methods(name))
            if name in api.ASYNC_BODIES or not method.parameter_count
        }

    def final_override(self, *names: str) -> tuple[Box | None, Function | None]:
        """Of the first of `names` that the lineage overrides, with the class that does."""
        for name in names:
            for box in self.lineage:
                if name in box._overrides:
                    return box, box._overrides[name]
        return None, None

    @cached_property
    def bodies(self) -> list[Function]:
        """Those that this class defines where the unit sees them."""
        return [body for name in api.BODIES if (body := self.override(name)) and body.definition]

    @cached_property
    def constructors(self) -> list[Function]:
        return [self.program.function(c) for c in self.by_kind.get(kinds.CONSTRUCTOR, [])]

    def spell(self, method: str) -> str:
        """How code in this class calls one of Bobox's methods."""
        qualifier = f"{api.BASE}::" if self.owner(method) else ""
        return f"{'this->' if self.has_dependent_base else ''}{qualifier}{method}"


class BoxFinder:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._classes: dict[int, Box | None] = {}

    def boxes_in(self, sources: Iterable[Source]) -> list[Box]:
        """Those whose class, body or `init_impl` is written in one of `sources`."""
        found: dict[Box, None] = {}
        for source in sources:
            for anchor in _ANCHOR.finditer(source.text):
                latest = next(reversed(found), None)
                is_inside = (
                    latest and latest.source is source and anchor.start() in range(*latest.span[1:])
                )
                if is_inside and anchor[0] not in ("class", "struct"):
                    continue
                if (scope := self._class_at(source, anchor.start())) and (box := self._box(scope)):
                    found[box] = None
        return list(found)

    def _class_at(self, source: Source, offset: int) -> Cursor | None:
        scope = cursor_at(source, offset)
        if scope and native.raw(scope).kind == kinds.METHOD:
            scope = scope.semantic_parent
        if not scope or (raw := native.raw(scope)).kind not in kinds.CLASSES:
            return None
        return (
            None
            if native.is_in_system_header(raw) or _is_built_in(self._program, raw, source)
            else scope
        )

    def _box(self, cursor: Cursor) -> Box | None:
        if not (definition := _written_definition(self._program, cursor)):
            return None
        key = native.raw(definition).declaration
        if key not in self._classes:
            self._classes[key] = None  # a template may derive from itself
            self._classes[key] = self._read(definition)
        return self._classes[key]

    def _read(self, cursor: Cursor) -> Box | None:
        bases = (c for c in native.children(native.raw(cursor)) if c.kind == kinds.BASE)
        for child in (native.wrapped(specifier, self._program.unit) for specifier in bases):
            base = native.type_declaration(native.raw(child))
            if base.kind not in kinds.CLASSES:
                continue
            if self._program.name_of(base) == api.BASE:
                return Box(self._program, cursor, child, None)
            if parent := self._box(native.wrapped(base, self._program.unit)):
                return Box(self._program, cursor, child, parent)
        return None


def _is_built_in(program: Program, declaration: native.RawCursor, source: Source) -> bool:
    """Whether it comes with Bobox. Users put their own boxes in its namespace too."""
    is_in_its_header = os.path.basename(source.path).startswith(f"{api.NAMESPACE}_")
    return is_in_its_header and program.name_of(declaration).startswith(f"{api.NAMESPACE}::")


def _written_definition(program: Program, cursor: Cursor) -> Cursor | None:
    """libclang lists no members for an instance of a template, so the template stands for it."""
    definition = native.definition(native.raw(cursor))
    if definition:
        pattern = native.function("getSpecializedCursorTemplate")(definition)
        if pattern.kind in kinds.CLASSES and not native.children(definition):
            definition = native.definition(pattern)
    return native.wrapped(definition, program.unit) if definition else None


def is_bobox(function: Function) -> bool:
    """Whether it is Bobox's own, or made by one of its list macros."""
    if _names_bobox_member(function.qualified_name):
        return True
    # Which of a box's bases declares each method is not public.
    program = function.program
    return function.name in api.METHODS and _is_built_in(
        program, function.raw, program.source_of(function.cursor)
    )


def is_port(function: Function) -> bool:
    """Whether it gives an index, as `inputs::left()` does."""
    return _names_port(function.qualified_name)


@functools.lru_cache(maxsize=4096)
def _names_bobox_member(name: str) -> bool:
    return bool(_BOBOX_MEMBER.search(name)) or _names_port(name)


def _names_port(name: str) -> bool:
    return name.rpartition("::")[0].endswith(_PORT_LISTS)


def extent(program: Program, cursor: Cursor) -> Span:
    source = program.source_of(cursor)
    return Span(source.path, *Node(native.raw(cursor), source, None).span)


def cursor_at(source: Source, offset: int) -> Cursor | None:
    place = SourceLocation.from_offset(source.unit, source.unit.get_file(source.path), offset)
    found: Cursor | None = Cursor.from_location(source.unit, place)
    return found


def contains(span: Span, path: str, offset: int) -> bool:
    return span.path == path and span.start <= offset <= span.end


def name_span(program: Program, cursor: Cursor) -> Span:
    """Where a declaration's name is written, which may be among a macro's arguments."""
    source = program.source_of(cursor)
    start = native.offset(
        native.function("getCursorLocation")(native.raw(cursor)), "getFileLocation"
    )
    word = _NAME.match(source.text, start)
    return Span(source.path, start, word.end() if word else start)


def span_of(node: Node) -> Span:
    """The node's first line, or the name of the macro that it comes from."""
    text = node.source.text
    start, end = node.written_span
    if end <= start:
        end = len(text)
    first_line = text[start : min(end, start + 400)].partition("\n")[0].rstrip()
    return Span(node.source.path, start, start + len(first_line))
