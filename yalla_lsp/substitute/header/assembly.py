"""Put a slice in order, as text that stands for the file and its headers.

Blocks that are being compiled are as the user wrote them, so messages, columns and macros are
the real ones. All else is preprocessed text.
"""

from __future__ import annotations

import re

from yalla_lsp.substitute.compiler.driver import Driver
from yalla_lsp.substitute.header import cpp, pragmas
from yalla_lsp.substitute.header.slicing import Slice
from yalla_lsp.substitute.reading.model import Block, Entity, Run, Trait
from yalla_lsp.substitute.reading.reading import Reading
from yalla_lsp.syntax.kinds import Kind
from yalla_lsp.syntax.markers import Places, marker

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


def opening(
    driver: Driver, reading: Reading, predefined: str, precompiled: str | None
) -> list[cpp.Item]:
    """What a text must begin with, to be compiled as the main file."""
    items: list[cpp.Item] = [cpp.Marker(1, reading.main)]
    if pragma := driver.light_opening(precompiled):
        items.append(cpp.Pragma(pragma))
    elif driver.needs_predefined_macros:
        items.append(cpp.Macros(predefined))
    return [*items, cpp.StubDeclaration()]


class Assembly:
    """`unexpanded` are the names of macros that also stand, as words, in preprocessed text."""

    def __init__(
        self, driver: Driver, reading: Reading, chosen: Slice, unexpanded: set[str]
    ) -> None:
        self._driver = driver
        self._reading, self._slice, self._unexpanded = reading, chosen, unexpanded
        self._items: list[cpp.Item] = []
        self._code: list[cpp.Item] = []
        self._macros: list[tuple[Run | None, cpp.Item]] = []
        self._entered: list[tuple[str, int, str]] = []  # includer, line, included

    def items(self, runs: Iterable[Run], ends_with_macros: bool) -> list[cpp.Item]:
        blocks, chosen = self._reading.blocks, self._slice
        for run in runs:
            if run.macros:
                self._macros.append((None, cpp.Macros(run.macros)))
            for number in (
                run.blocks if run.is_editable else sorted(chosen.visited.intersection(run.blocks))
            ):
                block = blocks[number]
                if number in chosen.written and block.is_writable:
                    self._write(run, block)
                    continue
                if number in chosen.visited:
                    self._number = number
                    self._excerpts(block, number in chosen.written)
                if block.macros:
                    self._macros.append((run, cpp.Macros(block.placed(block.macros))))
        if not ends_with_macros:
            self._macros.clear()
        self._flush()
        self._enter([])
        return self._items

    def _write(self, run: Run, block: Block) -> None:
        self._flush()
        self._enter(_chain(run))
        lines = self._reading.written(block.file).standalone(block.line, block.last_line)
        self._items.append(cpp.WrittenLines(block.file, block.line, *lines))

    def _flush(self) -> None:
        """Preprocessed code goes ahead of the directives that stood in it, as it needs none."""
        if self._code:
            excerpts = (item.head if isinstance(item, cpp.Stub) else item for item in self._code)
            text = "\n".join(item.text for item in excerpts if isinstance(item, cpp.Excerpt))
            self._items.append(
                cpp.WithoutMacros((n for n in self._unexpanded if n in text), self._code)
            )
        for run, macros in self._macros:
            if run:
                self._enter(_chain(run))
            self._items.append(macros)
        self._code, self._macros = [], []

    def _enter(self, chain: list[tuple[str, int, str]]) -> None:
        """So that a message says which includes led to its file."""
        while self._entered != chain[: len(self._entered)]:
            includer, line, _ = self._entered.pop()
            self._items.append(cpp.Marker(line + 1, includer, " 2"))
        for link in chain[len(self._entered) :]:
            self._items += [cpp.Marker(max(link[1], 1), link[0]), cpp.Marker(1, link[2], " 1")]
            self._entered.append(link)

    def _excerpts(self, block: Block, is_whole: bool) -> None:
        self._block = block
        self._places = None
        if not block.is_writable and '" 1\n' in block.code:  # it runs through included files
            self._opening = marker(block.line, block.file)
            self._places = Places(self._opening + block.code)
        if is_whole:
            self._code.append(cpp.Excerpt(block.code, block.file, block.line, block.is_system))
            return
        for entity in block.entities:
            self._entity(entity, False)

    def _entity(self, entity: Entity, in_template: bool) -> None:
        code = self._block.code
        if entity not in self._slice.selected:
            self._pragmas(code[entity.start : entity.end])
            return
        in_template = in_template or bool(entity.traits & Trait.GENERIC)
        if entity.kind == Kind.CLASS and entity.members:
            self._add(entity, entity.start, code[entity.start : entity.head], in_template)
            for member in entity.members:
                self._entity(member, in_template)
            self._add(entity, entity.tail, code[entity.tail : entity.end], False)
        elif entity.traits & Trait.DROPPABLE and entity not in self._slice.with_body:
            is_stubbed = (self._number, entity.start) in self._slice.stubbed
            head = code[entity.start : entity.head] if is_stubbed else prototype(code, entity)
            self._add(entity, entity.start, head, False)
            if is_stubbed and isinstance(excerpt := self._code.pop(), cpp.Excerpt):
                self._code.append(cpp.Stub(excerpt, self._driver.command.optimizes))
            self._pragmas(code[entity.head : entity.end])
        else:
            is_prototype = entity.kind == Kind.FUNCTION and entity.head == entity.end
            text = code[entity.start : entity.end]
            self._add(entity, entity.start, text, in_template and not is_prototype)

    def _add(self, entity: Entity, offset: int, text: str, may_warn: bool) -> None:
        """Little but a template can have something new to warn of: the rest was compiled before."""
        block = self._block
        if self._driver.warns_at_special_members and block.is_writable:
            may_warn |= entity.kind == Kind.FUNCTION and bool(entity.traits & Trait.NAMELESS)
        file, line = block.file, block.line + entity.first
        if self._places:
            offset += len(self._opening)
            file, line = self._places.file(offset), self._places.line(offset)
        elif offset == entity.start and text[:1] != "#":
            text = " " * min(offset - block.code.rfind("\n", 0, offset) - 1, 200) + text
        is_system = block.is_system or not may_warn
        self._code.append(cpp.Excerpt(block.placed(text), file, line, is_system))

    def _pragmas(self, dropped: str) -> None:
        self._code += map(cpp.Pragma, pragmas.lasting(dropped))


def _chain(run: Run) -> list[tuple[str, int, str]]:
    links = [(file, line) for file, line in run.chain if not file.startswith("<")]
    included = [*(file for file, _ in links[1:]), run.file]
    return [(*link, file) for link, file in zip(links, included, strict=False)]


def prototype(code: str, function: Entity) -> str:
    """A function's definition as a declaration."""
    head = code[function.start : function.specifiers]
    rest = code[function.specifiers : function.head].rstrip()
    if function.traits & Trait.FRIEND:  # only a friend's definition can have attributes
        head = re.sub(r"\[\[.*?\]\]", "", head)
    # A member defined in its class is inline, which decides where the vtable is emitted.
    if function.traits & Trait.MEMBER and not ("inline" in rest and re.search(_INLINE, rest)):
        head += " inline "
    return f"{head}{rest}\n;" if "\n#" in rest else f"{head}{rest};"


_INLINE = r"\b(?:__)?inline(?:__)?\b"
