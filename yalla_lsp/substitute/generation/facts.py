"""What the launcher will need to know of a file's macros, start-up code and internal state."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

from yalla_lsp.graphs import reachable
from yalla_lsp.objects import names
from yalla_lsp.substitute.analysis.staleness import Node
from yalla_lsp.substitute.generation.census import Census
from yalla_lsp.substitute.reading.model import Entity, Trait
from yalla_lsp.substitute.reading.reading import Reading
from yalla_lsp.substitute.reading.whole import WholeReader, unexpanded_macros
from yalla_lsp.syntax.kinds import Kind

if TYPE_CHECKING:
    from yalla_lsp.substitute.header.slicing import Place
    from yalla_lsp.substitute.store.snapshot import Macros

_DEFINITION = re.compile(r"(?m)^#[ \t]*define[ \t]+(\w+)((?:\\\n|.)*)")
_RESTORED = re.compile(r'p(?:ush|op)_macro\s*\(\s*\\?"(\w+)')
_MARKED = re.compile(r"(?:GCC poison|clang (?:poison|deprecated|final|restrict_expansion))\b(.*)")
_REFERENCE = r"&\s*\w+\s*(?:__attribute__\s*)?.$"
_CONSTANT = re.compile(r"(?:__attribute__\s*\(\(\w+\)\)\s*)?(?:static\s+)?const\s[^*=({;]*[=({;]")


def macros(reader: WholeReader, sources: Iterable[str]) -> Macros:
    """`sources` has the text of every file that was read."""
    reading = reader.reading
    of_editable = {
        number: "".join(reading.blocks[n].macros for n in run.blocks)
        for number, run in enumerate(reading.runs)
        if run.is_editable
    }
    directives = "".join([*(run.macros for run in reading.runs), *of_editable.values()])
    definitions = _DEFINITION.findall(reader.predefined + directives)
    pragmas = "\n".join(
        text for text in sources if "_macro" in text or "poison" in text or "clang" in text
    )
    restored = set(_RESTORED.findall(pragmas)) & {name for name, _ in definitions}
    marked = {word for names in _MARKED.findall(pragmas) for word in re.findall(r"\w+", names)}
    firsts = Counter(run.file for run in reading.runs if run.is_editable and run.first == 1)
    return {
        "predefined": reader.predefined,
        "of_editable_runs": {number: text for number, text in of_editable.items() if text},
        "counted": reader.counted,
        "counting": _reaching({"__COUNTER__"}, definitions),
        "untrusted": _reaching(restored | {"__has_include"}, definitions) | marked,
        "unexpanded": unexpanded_macros(reading, reader.predefined, range(len(reading.blocks))),
        "entangled": {
            *(file for file, count in firsts.items() if count > 1),
            *(run.file for run in reading.runs if len(run.digests) > 1),
            *(
                file
                for file in reading.texts
                if not any(run.file == file and run.is_editable for run in reading.runs)
            ),
            *(
                run.file
                for run in reading.runs
                if not run.is_editable and run.file in reading.texts
            ),
        },
    }


def _reaching(seeds: set[str], definitions: list[tuple[str, str]]) -> set[str]:
    """`seeds`, and every macro whose expansion can hold one of them."""
    if not any(seed in body for _, body in definitions for seed in seeds):
        return seeds
    users: dict[str, set[str]] = {}
    for name, body in definitions:
        for word in re.findall(r"\w+", body):
            users.setdefault(word, set()).add(name)
    return reachable(seeds, lambda word: users.get(word, ()))


def startup_places(reading: Reading, census: Census) -> set[Place]:
    """The declarations that start-up code, or a section of the user's own, may come from."""
    places = {place for node in census.started for place in census.homes[node]}
    for (number, start), entity in census.entities.items():
        block = reading.blocks[number]
        # An initializer can run with no reference to its variable, if that has no data.
        is_initialized = (
            entity.traits & (Trait.INITIALIZED | Trait.TEMPLATE | Trait.MEMBER) == Trait.INITIALIZED
        )
        is_call = entity.kind == Kind.VARIABLE and "(" in block.code[start : entity.end]
        if entity.traits & Trait.STARTUP or (is_initialized and (block.is_writable or is_call)):
            places.add((number, start))
    return places


def started_instances(census: Census) -> list[tuple[int, list[int], list[int], set[str]]]:
    """The variables of templates that start-up code initializes, as `CensusRecord` lists them."""
    found = []
    for node in sorted(census.started):
        symbol = census.symbols[node][0].name
        if symbol.startswith(("_ZG", "_ZZ")) or names.path(symbol) is not None:
            continue
        spelled = census.spelled[symbol]
        while spelled != (spelled := re.sub(r"<[^<>]*>|\[abi:\w+\]", "", spelled)):
            pass
        name = spelled.rpartition(":")[2]
        mentioning = {
            p for p, e in census.entities.items() if name in e.words or name in e.body_words
        }
        users = [n for n in census.referrers[node] if not census.flags[n] & Node.STARTUP]
        candidates = [n for n, homes in enumerate(census.homes) if not mentioning.isdisjoint(homes)]
        words = {name, *(word for p in mentioning for word in census.entities[p].names_in_use)}
        found.append((node, users, candidates, words))
    return found


def internal_constants(reading: Reading, census: Census) -> set[str]:
    """Internal variables that only their initializers write: either compile's copy will do."""
    changeable: set[str] = set()  # types with a mutable field, however deep
    for block in map(reading.blocks.__getitem__, range(len(reading.blocks))):
        for entity in (e for e in block.entities if e.kind in (Kind.CLASS, Kind.ALIAS)):
            fields = [entity, *filter(_is_field, entity.walk())]
            if any("mutable" in e.words or not changeable.isdisjoint(e.words) for e in fields):
                changeable.update(entity.names)
    constants = set()
    for node in census.started:
        homes = ((reading.blocks[p[0]], census.entities[p]) for p in census.homes[node])
        heads = [block.code[entity.specifiers : entity.end] for block, entity in homes]
        words = (word for place in census.homes[node] for word in census.entities[place].words)
        is_plain = changeable.isdisjoint(words) and not any("auto" in head for head in heads)
        declared = [re.match(_CONSTANT, head) for head in heads]
        if declared and all(d and (is_plain or re.search(_REFERENCE, d[0])) for d in declared):
            constants.add(census.symbols[node][0].name)
    return constants


def _is_field(member: Entity) -> bool:
    return member.kind != Kind.FUNCTION and bool(member.traits & Trait.NAMELESS)


def internal_state(
    census: Census, kept: set[Place], is_addressed: set[str], constants: set[str]
) -> list[tuple[int, set[str]]]:
    """What an optimizer believes that it sees every use of, each with the names that lead to it.

    `is_addressed` has the functions whose address is taken.
    """
    users: dict[str, set[str]] = {}
    for place, entity in census.entities.items():
        if entity.kind in (Kind.FUNCTION, Kind.VARIABLE):
            for word in (*entity.words, *(entity.body_words if place in kept else ())):
                users.setdefault(word, set()).update(entity.names_in_use)
    state = []
    for node, flags in enumerate(census.flags):
        if not flags & Node.INTERNAL or flags & Node.STARTUP:
            continue
        symbol = census.symbols[node][0].name
        if symbol in constants:
            continue
        if not (flags & Node.WRITABLE or (flags & Node.FUNCTION and symbol in is_addressed)):
            continue
        compiled_along = reachable(
            [node],
            lambda n: [
                r
                for r in census.referrers[n]
                if all(
                    p in kept or not census.entities[p].traits & Trait.DROPPABLE
                    for p in census.homes[r]
                )
            ],
        )
        seeds = {
            name
            for n in compiled_along
            for p in census.homes[n]
            for name in census.entities[p].names_in_use
        }
        own = set((names.path(symbol) or [])[-1:]) - {""}
        state.append((node, seeds | reachable(own, lambda word: users.get(word, ()))))
    return state


def unmerged_literals(reading: Reading, census: Census) -> list[tuple[int, set[str]]]:
    """Those with a zero inside, which each compile copies, and the constants that point to them."""
    holders = {
        name
        for (number, start), entity in census.entities.items()
        if entity.may_define_variable
        and re.search(r'"[^"]*\\(?:0|x0)', reading.blocks[number].code[start : entity.end])
        for name in entity.names
    }
    users = {
        place
        for place, entity in (census.entities.items() if holders else ())
        if not holders.isdisjoint(entity.words + entity.body_words)
    }
    return [
        (target, holders)
        for node, homes in enumerate(census.homes)
        if not users.isdisjoint(homes)
        for target in census.references[node]
        if census.flags[target] & Node.UNNAMED
    ]


def hidden_callees(reading: Reading, census: Census) -> set[Place]:
    """The project's functions that an optimizer may inline, though the census has no call of them.

    They are virtual, or destructors, or of a template that is instantiated elsewhere, or in a
    branch that is taken only for constants; or called by those.
    """
    unemitted, entities = census.never_emitted(), census.entities
    roots = {place for place in unemitted if entities[place].traits & Trait.VIRTUAL}
    roots.update(place for place in unemitted if entities[place].names[0].startswith("~"))
    extern, called = set[str](), set[str]()
    for entity in entities.values():
        extern.update(entity.words if entity.kind == Kind.INSTANTIATION else ())
        called.update(entity.body_words if "__builtin_constant_p" in entity.body_words else ())
    by_name: dict[str, list[Place]] = {}
    for place, entity in entities.items():
        if entity.traits & Trait.DROPPABLE and reading.blocks[place[0]].is_writable:
            if not extern.isdisjoint((entity.owner, *entity.names)):
                roots.add(place)
            for name in entity.names_in_use if place in unemitted else ():
                by_name.setdefault(name, []).append(place)

    def callees(words: Iterable[str]) -> list[Place]:
        return [place for word in words for place in by_name.get(word, ())]

    return reachable([*roots, *callees(called)], lambda place: callees(entities[place].body_words))
