"""Choose what the generated header declares, what it defines, and what it traps."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from yalla_lsp.graphs import reachable
from yalla_lsp.objects.assembly import read_graph
from yalla_lsp.substitute.analysis.staleness import Node
from yalla_lsp.substitute.compiler.driver import Driver
from yalla_lsp.substitute.errors import Miss
from yalla_lsp.substitute.generation import facts
from yalla_lsp.substitute.generation.census import Census
from yalla_lsp.substitute.generation.library_names import UNQUALIFIED_CALL
from yalla_lsp.substitute.generation.plan import Plan
from yalla_lsp.substitute.header import cpp
from yalla_lsp.substitute.header.assembly import Assembly
from yalla_lsp.substitute.header.slicing import Slice, index_names
from yalla_lsp.substitute.in_source import traps
from yalla_lsp.substitute.in_source.copying import Copy
from yalla_lsp.substitute.in_source.library import Library
from yalla_lsp.substitute.in_source.tidying import tidied
from yalla_lsp.substitute.in_source.uses import use_of
from yalla_lsp.substitute.reading.model import Entity, Trait
from yalla_lsp.substitute.reading.reading import Reading
from yalla_lsp.substitute.reading.vocabulary import ANY_CONVERSION, Vocabulary
from yalla_lsp.syntax.kinds import Kind
from yalla_lsp.syntax.lexer import words
from yalla_lsp.syntax.markers import path_of

# With these, a program can change what a library's templates do with the library's own types.
_EXTENDING_KEYWORDS = ("template", "namespace")


class Contents:
    """`written` has the words of the project's files, in every branch of their conditions."""

    def __init__(
        self,
        reading: Reading,
        vocabulary: Vocabulary,
        library: Library,
        copy: Copy,
        census: Census,
        listing: str | None,
        written: set[str],
    ) -> None:
        self._reading, self._vocabulary, self._census = reading, vocabulary, census
        self._library, self._copy = library, copy
        self._mentioned = written | copy.words_read
        self._copied = {number for run in copy.runs for number in run.blocks}
        self._index = index_names(reading.blocks, sorted(self._copied))
        own = (e for e in library.entities(library.own) if e.kind in (Kind.CLASS, Kind.ENUM))
        declared = (e for e in own if e.names and not e.traits & Trait.SPECIALIZATION)
        self._own_types = {entity.names[0] for entity in declared}
        self._check_unextended()
        self._bound = self._bound_to_this_file()
        real = [n for n in range(len(census.flags)) if self._is_root(n)]
        self._plan = Plan(census, real, None if listing is None else read_graph(listing))
        for node in real:
            self._plan.keep(node)

    def uses(self) -> dict[str, cpp.Use]:
        """A call of each function that the wrappers must define, by its symbol."""
        census = self._census
        while True:
            found = {symbol: self._use(symbol) for symbol in self._plan.wrapped}
            uses = {symbol: use for symbol, use in found.items() if use}
            if len(uses) == len(found):
                return uses
            for symbol in found.keys() - uses.keys():
                self._plan.keep(census.node_of[symbol])

    def keep(self, symbols: Iterable[str]) -> bool:
        """Give those functions their bodies. False if they all had them."""
        before = len(self._plan.kept)
        for symbol in symbols:
            self._plan.keep(self._census.node_of[symbol])
        return len(self._plan.kept) > before

    def keep_at(self, places: set[tuple[str, int]]) -> bool:
        """The same for the functions at those files and lines.

        The census misses what is instantiated but never emitted, such as a call in a dead branch.
        """
        blocks, entities, kept = self._reading.blocks, self._census.entities, self._plan.kept
        files, before = {file for file, _ in places}, len(kept)
        blamed = {
            (entity.names, entity.owner)
            for (number, _), entity in entities.items()
            if entity.kind == Kind.FUNCTION and (file := path_of(blocks[number].file)) in files
            for line in range(entity.first, entity.last + 1)
            if (file, blocks[number].line + line) in places
        }
        kept.update(place for place, e in entities.items() if (e.names, e.owner) in blamed)
        return len(kept) > before

    def items(
        self, driver: Driver, unexpanded: set[str], advice: str
    ) -> tuple[list[cpp.Item], list[cpp.Item]]:
        """The declarations, and the traps for all the rest."""
        chosen = self._slice()
        items = Assembly(driver, self._reading, chosen, unexpanded).items(self._copy.runs, False)
        for item in items:
            if isinstance(item, cpp.WithoutMacros):
                item.items = tidied(item.items)
        spared = {*self._mentioned, *self._copy.macro_names, *self._copy.settings}
        spared.update(self._copy.predefined)
        names, calls = set(self._unsafe_names(chosen)), set(self._without_code(chosen))
        return items, traps.items(names - spared, calls - spared, advice) if items else []

    def _slice(self) -> Slice:
        reading, kept = self._reading, self._plan.kept
        chosen = Slice(
            reading.blocks,
            lambda name: self._index.get(name, ()),
            lambda number, function: (number, function.start) in kept,
            stubbed=(),
            whole_classes=True,
        )
        chosen.write(n for run in reading.runs for n in run.blocks if n not in self._copied)
        # An edit can give any name that is there template arguments, or a template conversion.
        chosen.use([*self._mentioned, *(f"{name}<" for name in self._mentioned)])
        chosen.use([ANY_CONVERSION] if "template" in self._mentioned else [])
        # The wrappers start the libraries' variables too, but maybe after the project's own.
        startup = facts.startup_places(reading, self._census)
        own = {number for run in self._library.own for number in run.blocks}
        if own.isdisjoint(number for number, _ in startup):
            startup = {p for p in startup if "std" in words(self._census.entities[p].scope)}
        chosen.define(place for place in startup if place[0] in self._copied)
        return chosen

    def _unsafe_names(self, chosen: Slice) -> Iterator[str]:
        """Those whose use, or declaration, could mean something else with the real headers."""
        yield from _EXTENDING_KEYWORDS
        yield from (name[:-1] for name in chosen.waiting if name.endswith("<"))
        may_specialize = "template" in self._mentioned
        for block in self._library.blocks(self._copy.runs):
            for entity in block.entities:
                if entity.traits & Trait.QUALIFIED or entity.kind == Kind.NAMESPACE:
                    continue
                if entity not in chosen.selected:
                    yield from (name for name in entity.names if name not in chosen.live)
                elif may_specialize and entity.traits & Trait.TEMPLATE:
                    yield from entity.names
        yield from self._hooks() - chosen.live

    def _hooks(self) -> set[str]:
        """What the wrappers' templates call by a name that a later overload could take."""
        census = self._census
        wrapped = [census.node_of[symbol] for symbol in self._plan.wrapped]
        nodes = reachable(wrapped, census.references.__getitem__)
        places = {p for n in nodes if "<" in self._spelling(n) for p in census.homes[n]}
        bodies = (
            self._reading.blocks[p[0]].code[census.entities[p].head : census.entities[p].end]
            for p in places
        )
        called = {name for body in bodies for name in UNQUALIFIED_CALL.findall(body)}
        return called & {word for p in places for word in census.entities[p].body_words}

    def _without_code(self, chosen: Slice) -> Iterator[str]:
        """Functions that are declared, and that neither file defines."""
        census = self._census
        wrapped = {p for s in self._plan.wrapped for p in census.homes[census.node_of[s]]}
        for place, entity in census.entities.items():
            is_missing = entity not in chosen.with_body and place not in wrapped
            if is_missing and place[0] in self._copied and entity.traits & Trait.DROPPABLE:
                is_qualified = entity.traits & Trait.QUALIFIED
                if entity in chosen.selected or (is_qualified and entity.owner in chosen.live):
                    yield from entity.names

    def _is_root(self, node: int) -> bool:
        homes = self._census.homes[node]
        if not homes:
            return bool(self._census.symbols[node]) and not self._census.referrers[node]
        return any(number not in self._copied for number, _ in homes)

    def _use(self, symbol: str) -> cpp.Use | None:
        census = self._census
        if (node := census.node_of[symbol]) in self._bound:
            return None
        for function in map(census.entities.__getitem__, census.homes[node]):
            is_method = bool(function.traits & Trait.MEMBER)
            is_method |= function.owner in self._vocabulary.classes
            if function.is_definition_of_function and (
                use := use_of(census.spelled[symbol], function, is_method)
            ):
                return use
        return None

    def _spelling(self, node: int) -> str:
        symbols = self._census.symbols[node]
        return self._census.spelled[symbols[0].name] if symbols else ""

    def _bound_to_this_file(self) -> set[int]:
        """The nodes that would behave differently if another file defined them."""
        census = self._census
        in_wrappers = {n for e in self._library.entries for run in e.runs for n in run.blocks}
        bound = [
            node
            for node, flags in enumerate(census.flags)
            if (flags & Node.WRITABLE and flags & (Node.INTERNAL | Node.STARTED))
            or any(number not in in_wrappers for number, _ in census.homes[node])
            or not self._own_types.isdisjoint(re.findall(r"\w+", self._spelling(node)))
        ]
        return reachable(bound, census.referrers.__getitem__)

    def _check_unextended(self) -> None:
        """The wrappers see no project code, so none may change what the library does by itself."""
        library = self._library
        scopes = {_outermost(entity) for entity in library.entities(self._copy.runs)} - {""}
        for block in library.blocks(library.own) if self._copy.runs else ():
            for entity in block.entities:
                is_inside = entity.kind == Kind.FUNCTION and _outermost(entity) in scopes
                is_special = entity.traits & Trait.SPECIALIZATION and entity.names
                extends = is_inside or (is_special and entity.names[0] in self._index)
                head = block.code[entity.start : entity.head]
                if extends and self._own_types.isdisjoint(words(head)):
                    where = f"{path_of(block.file)}:{block.line}"
                    raise Miss(f"{where} extends the library for the library's own types")


def _outermost(entity: Entity) -> str:
    """The name of the outermost namespace around it."""
    found = re.search(r"namespace (\w+)", entity.scope)
    return found[1] if found else ""
