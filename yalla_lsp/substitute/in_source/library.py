"""Tell the library's text in a unit from the user's, and find what may move to the wrappers."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator

from yalla_lsp.graphs import reachable
from yalla_lsp.project.files import project_root, read_text
from yalla_lsp.substitute import cpp
from yalla_lsp.substitute.census import Census
from yalla_lsp.substitute.unit import Unit, UnsupportedError
from yalla_lsp.syntax.declarations import Declaration, Kind, walk
from yalla_lsp.syntax.directives import includes
from yalla_lsp.syntax.lexer import LineIndex, words
from yalla_lsp.syntax.preprocessed import Inclusion, Place


class Library:
    """Every header outside the project, those in `named`, and all that these include."""

    def __init__(self, unit: Unit, named: Collection[str]) -> None:
        self._unit = unit
        self._root = project_root(os.path.dirname(unit.command.source_path)) + os.sep
        self._files: set[str] = set()
        self.entry_points: list[tuple[Inclusion, str]] = []  # where user's files include it
        for inclusion in unit.preprocessed.inclusions:
            if inclusion.includer.file in self._files:
                self._files.add(inclusion.included.file)
            elif not inclusion.included.file.startswith("<"):
                operand = self._operand(inclusion)
                is_named = operand[1:-1] in named and operand != ""
                if is_named or not self._path(inclusion.included).startswith(self._root):
                    self._files.add(inclusion.included.file)
                    self.entry_points += [(inclusion, operand)] if operand else []
        self.user_declarations = [d for d in unit.declarations if not self.declares(d)]
        declared = (d for d in walk(self.user_declarations) if d.kind in (Kind.CLASS, Kind.ENUM))
        self.user_types = {d.names[0] for d in declared if d.names and not d.is_specialization}

    def has(self, place: Place) -> bool:
        return place.file in self._files

    def declares(self, declaration: Declaration) -> bool:
        return self.has(self._unit.preprocessed.place(declaration.start))

    def user_words(self) -> list[str]:
        text = self._unit.text
        return [word for d in self.user_declarations for word in words(text[d.start : d.end])]

    def configuration(self) -> Iterator[cpp.Item]:
        """The user's macros and includes, in order, as far as they set the library up."""
        last = self.entry_points[-1][0].offset
        steps: list[tuple[int, cpp.Item]] = [
            (inclusion.offset, cpp.Include(self._seen_from_source(inclusion, operand)))
            for inclusion, operand in self.entry_points
        ]
        for name, definition, offset, place in self._unit.preprocessed.macros:
            if offset < last and not self.has(place) and not place.file.startswith("<"):
                item = cpp.Undefine(name) if definition is None else cpp.Define(name, definition)
                steps.append((offset, item))
        return (item for _, item in sorted(steps, key=lambda step: step[0]))

    def check_unextended(self) -> None:
        """The wrappers see no user code, so none may change what the library does by itself."""
        outermost = (d for d in self._unit.declarations if d.kind is Kind.NAMESPACE)
        namespaces = {d.names[:1] for d in outermost if d.names and self.declares(d)}
        for found in walk(self.user_declarations):
            is_inside = found.parent is not None and found.parent.names[:1] in namespaces
            if found.is_specialization or (is_inside and found.kind is Kind.FUNCTION):
                head = words(self._unit.text[found.start : found.body or found.end])
                if self.user_types.isdisjoint(head):
                    where = self._unit.preprocessed.place(found.start)
                    raise UnsupportedError(
                        f"{where} extends the library for the library's own types"
                    )

    def bound_to_this_file(self, census: Census) -> set[str]:
        """Symbols that would behave differently if another file defined them."""
        started = census.initialized_on_use
        bound = [
            name
            for name, node in census.nodes.items()
            if (node.is_writable and (node.is_local or name in started) and name[0] != ".")
            or (name in census.definition and not self.declares(census.definition[name]))
            or not self.user_types.isdisjoint(re.findall(r"\w+", census.spelling[name]))
        ]
        return reachable(bound, lambda name: census.referrers.get(name, ()))

    def _path(self, place: Place) -> str:
        return os.path.realpath(self._unit.command.resolve(place.path))

    def _operand(self, inclusion: Inclusion) -> str:
        if inclusion.includer.file.startswith("<"):
            return ""
        text = read_text(self._path(inclusion.includer))
        lines = LineIndex(text)
        spelled = (
            i
            for i in includes(text)
            if inclusion.included.file.endswith(os.path.basename(i.header))
        )
        nearest = min(
            spelled, key=lambda i: abs(lines.line(i.start) - inclusion.includer.line), default=None
        )
        return nearest.operand if nearest else ""

    def _seen_from_source(self, inclusion: Inclusion, operand: str) -> str:
        path = self._path(inclusion.included)
        if not path.startswith(self._root):
            return operand
        beside = os.path.realpath(os.path.dirname(self._unit.command.source_path))
        return '"' + os.fsencode(os.path.relpath(path, beside)).decode("latin-1") + '"'
