"""Which code, types and functions may be other than the parse shows."""

from __future__ import annotations

import os

from clang.cindex import Cursor

from yalla_lsp.flow import kinds
from yalla_lsp.flow.program import Function, Program
from yalla_lsp.flow.tree import Node, Source
from yalla_lsp.inline import declarations
from yalla_lsp.inline.rewriting import expressions
from yalla_lsp.inline.rewriting.configurations import widths
from yalla_lsp.inline.rewriting.configurations.files import File, Presence, project_files
from yalla_lsp.inline.rewriting.configurations.macros import Macros
from yalla_lsp.inline.rewriting.model import Dialect
from yalla_lsp.inline.rewriting.spelling import declared_names
from yalla_lsp.inline.rewriting.tokens import Excerpt, as_written
from yalla_lsp.syntax.lexer import UnbalancedError, group_end, words

_AROUND = "the #if around "  # counts as a name, for a declaration that has no varying word
_DEDUCING = frozenset({"auto", "decltype"})


class Variance:
    """Over the configurations in which the code at `offset` is compiled at all."""

    def __init__(self, program: Program, dialect: Dialect, offset: int) -> None:
        self._program = program
        self.files = project_files(program, dialect, offset)
        self.macros = Macros(self.files.values(), dialect.definitions)
        self.conditional = [
            (file, declared)
            for file in self.files.values()
            for declared in file.outline.declared
            if file.is_conditional(declared.offset)
        ]
        self._declared = {declared.name for _, declared in self.conditional}
        self._names = self._with_dependents(self._declared | self.macros.conditional)
        self._doubtful: dict[Node, list[Excerpt]] = {}

    def is_declared_conditionally(self, name: str) -> bool:
        """Anything of this name, in any scope."""
        return as_written(name) in self._declared

    def is_declared_optionally(self, name: str) -> bool:
        """By a header that some configurations do not include."""
        optional = (file for file in self.files.values() if file.presence is Presence.OPTIONAL)
        return any(d.name == as_written(name) for file in optional for d in file.outline.declared)

    def head(self, declaration: Cursor) -> str:
        """All that is written of a function but its body."""
        source, extent = self._program.source_of(declaration), declaration.extent
        file, offset = self._file(source), declaration.location.offset
        spans = (d.head for d in (file.outline.declared if file else ()) if d.offset == offset)
        return source.text[slice(*next(spans, (extent.start.offset, extent.end.offset)))]

    def is_always_defined(self, definition: Node) -> bool:
        file = self._file(definition.source)
        is_certain = file and file.presence is Presence.CERTAIN
        return bool(file and is_certain and not file.is_conditional(definition.span[1] - 1))

    def changing_macros(self, code: Excerpt, definition: Cursor) -> list[tuple[Excerpt, str]]:
        """Each use with its arguments, and the macro that may expand otherwise."""
        expanded = {*words(as_written(declarations.printed(definition))), *_parameters(definition)}
        written = code.tokens
        found = []
        for index, cause in self.macros.changing([token.text for token in written], expanded):
            end = written[index].end
            if opening := [token for token in written[index + 1 : index + 2] if token.text == "("]:
                try:
                    end = group_end(code.node.source.text, opening[0].start)
                except UnbalancedError:
                    end = code.end
            found.append((Excerpt(code.node, written[index].start, end), cause))
        return found

    def doubtful_code(self, definition: Node) -> list[Excerpt]:
        """The parts of a function's body that another configuration may drop or replace."""
        if definition not in self._doubtful:
            self._doubtful[definition] = self._find_doubtful_code(definition)
        return self._doubtful[definition]

    def words_in(self, code: str) -> set[str]:
        """With those that its macros may expand to."""
        found = set(words(code))
        while more := {word for name in found for word in self.macros.words_of(name)} - found:
            found |= more
        return found

    def may_act_otherwise(self, function: Function) -> bool:
        if declarations.is_library(function) or not function.tree:
            return False
        is_sure = self.is_always_defined(function.tree) and not self.doubtful_code(function.tree)
        return not is_sure or self.is_declared_conditionally(function.name)

    def may_destroy_otherwise(self, made: Node) -> bool:
        """Whether another configuration may give an object a destructor."""
        named = words(as_written(made.cursor.type.get_canonical().spelling))
        if any(f"~{name}" in self._declared for name in named):
            return True
        if made.kind == kinds.VARIABLE:
            return bool(self.influences_on(made.cursor))
        return bool(self._names.intersection(words(as_written(made.cursor.type.spelling))))

    def influences(self, code: Node) -> set[str]:
        """The varying names that may bear on the types and the constants in `code`."""
        *_, root = code, *code.ancestors()
        found = self._words_behind(code)
        if not _DEDUCING.isdisjoint(found):
            found = self._words_behind(root)
        return self._varying(found) - declared_names(root.walk())

    def influences_on(self, declaration: Cursor) -> set[str]:
        """As `influences`, for a variable's type or a function's result."""
        return self._varying(self._type_words(declaration))

    def keeps_type(self, value: Node, declaration: Cursor) -> bool:
        """Whether `value`, which has the type of `declaration` now, has it in any configuration."""
        is_function = declaration.kind.value in kinds.FUNCTIONS
        owner = declaration if is_function else declaration.semantic_parent
        is_deduced = not self._type_words(declaration).isdisjoint(_parameters(owner))
        declared = declaration.result_type if is_function else declaration.type
        if not is_deduced and widths.may_differ(value.cursor.type, declared):
            return False
        wanted = self.influences_on(declaration)
        if not wanted and expressions.is_test(value):
            return True
        if value.kind in (kinds.NAME, kinds.MEMBER) and value.cursor.referenced:
            named = value.cursor.referenced
            is_written = _DEDUCING.isdisjoint(self._type_words(named))
            if is_written and not self.is_declared_conditionally(named.spelling):
                return self.influences_on(named) == wanted
        return not (wanted or self.influences(value))

    def _varying(self, found: set[str]) -> set[str]:
        return {word for word in found if word in self._names or word.startswith(_AROUND)}

    def _is_conditional(self, declaration: Cursor) -> bool:
        file = self._file(self._program.source_of(declaration))
        return bool(file and file.is_conditional(declaration.location.offset))

    def _file(self, source: Source) -> File | None:
        return self.files.get(os.path.realpath(source.path))

    def _find_doubtful_code(self, definition: Node) -> list[Excerpt]:
        if not (file := self._file(definition.source)):
            return []
        bodies = (node for node in definition.children if node.kind in (kinds.COMPOUND, kinds.TRY))
        start, end = next(bodies, definition).span
        groups = (group for group in file.open_groups() if definition.span[0] < group.start < end)
        macros = self.changing_macros(Excerpt(definition, start, end), definition.cursor)
        return [*(Excerpt(definition, g.start, g.end) for g in groups), *(use for use, _ in macros)]

    def _words_behind(self, code: Node) -> set[str]:
        found = set(words(code.text))
        for node in code.walk():
            if node.kind in (kinds.NAME, kinds.MEMBER) and (named := node.cursor.referenced):
                found |= self._type_words(named)
        return found

    def _type_words(self, declaration: Cursor) -> set[str]:
        if declarations.is_in_library(declaration.location):
            return set()
        text, extent = self._program.source_of(declaration).text, declaration.extent
        found = set(words(text[extent.start.offset : declaration.location.offset]))
        named = (c.referenced for c in declaration.get_children() if c.kind.is_reference())
        parts = (part for part in (declaration, *named) if part and self._is_conditional(part))
        found.update(_AROUND + part.spelling for part in parts)
        if declaration.kind.value in kinds.FUNCTIONS and _DEDUCING.isdisjoint(found):
            return found
        if declaration.kind.value == kinds.PARAMETER:
            return found
        # The rest holds an array's size, a constant's value, or what a type is deduced from.
        is_derived = "[" in declaration.type.spelling or found & {"constexpr", "const", *_DEDUCING}
        rest = text[declaration.location.offset : extent.end.offset]
        return found.union(words(rest)[1:]) if is_derived else found

    def _with_dependents(self, names: set[str]) -> set[str]:
        made_of = [(name, self.macros.words_of(name)) for name in self.macros.definitions]
        for file in self.files.values():
            made_of += ((d.name, set(d.aliased)) for d in file.outline.declared if d.aliased)
        decorations = set(filter(self._is_decoration, self.macros.definitions))
        names = names - decorations
        while more := {name for name, parts in made_of if parts & names} - names:
            names |= more
        return names

    def _is_decoration(self, name: str) -> bool:
        return bool(self.macros.words_of(name)) and self.macros.only_decorates(name)


def _parameters(function: Cursor) -> list[str]:
    """Those of the templates around it, which an instance no longer spells."""
    return [parameter.spelling for _, _, parameter in declarations.template_parameters(function)]
