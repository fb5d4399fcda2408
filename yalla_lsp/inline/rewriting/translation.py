"""The callee's code in the caller's terms: how it is written there, and what it must mean."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping

from yalla_lsp.flow.tree import Node
from yalla_lsp.inline.rewriting import shapes
from yalla_lsp.inline.rewriting.model import Shape
from yalla_lsp.inline.rewriting.passing import Code, Passed
from yalla_lsp.inline.rewriting.printer import Expression, Variable
from yalla_lsp.inline.rewriting.spelling import Receiver, Speller
from yalla_lsp.inline.rewriting.tokens import Excerpt


class Translation:
    """Each of `substituted` stands wherever its parameter did. Each of `bound` gets a variable."""

    def __init__(
        self,
        speller: Speller,
        substituted: list[tuple[Passed, Code]],
        bound: list[Passed],
        renamed: Mapping[str, str],
    ) -> None:
        written = {old: Expression(new) for old, new in renamed.items()}
        meant: dict[int, Shape] = {}
        receiver, this = None, shapes.THIS
        for passed, code in substituted:
            if passed.parameter:
                written[passed.name] = code.written
                meant[passed.parameter.raw.declaration] = code.shape
            elif passed.node:
                receiver = Receiver(code.written, passed.is_pointer)
                this = code.shape if passed.is_pointer else shapes.address(code.shape)

        self.variables: list[tuple[Variable, Passed]] = []
        for passed in bound:
            name = renamed.get(passed.name, passed.name)
            self.variables.append((Variable(passed.type, name, passed.initial.written), passed))
            if not passed.parameter:
                receiver = Receiver(Expression(name), is_pointer=False)
                this = shapes.address(shapes.local(name))
        self.speller = dataclasses.replace(speller, values=written, receiver=receiver)
        self._shaper = shapes.Shaper(values=meant, renamed=renamed, this=this)

    def text(self, node: Node, start: int, end: int) -> str:
        return self.speller.code(Excerpt(node, start, end))

    def shape(self, node: Node) -> Shape:
        return self._shaper.of(node)
