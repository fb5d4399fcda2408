"""The two cost models for a box's body: the thesis's plain one, and a detailed one."""

from __future__ import annotations

from yalla_lsp.bobox import api
from yalla_lsp.bobox.reading import calls
from yalla_lsp.bobox.reading.boxes import is_bobox, is_port
from yalla_lsp.flow import kinds, native
from yalla_lsp.flow.cost import DetailedCosts, PlainCosts, Prices
from yalla_lsp.flow.graph import Loop
from yalla_lsp.flow.program import Function, Program
from yalla_lsp.flow.tree import Node, read_tree
from yalla_lsp.project.settings import YieldSettings


def cost_model(program: Program, settings: YieldSettings) -> PlainCosts:
    prices = Prices(
        trivial_call=settings.call_trivial_complexity,
        constexpr_call=settings.call_constexpr_complexity,
        inline_call=settings.call_inline_complexity,
        default_call=settings.call_default_complexity,
        for_rounds=settings.multiplier_for,
        while_rounds=settings.multiplier_while,
    )
    if settings.model == "plain":
        return PlainCosts(program, prices)
    return _BoxCosts(program, prices, settings.multiplier_envelope)


class _BoxCosts(DetailedCosts):
    def __init__(self, program: Program, prices: Prices, envelope_rows: int) -> None:
        super().__init__(program, prices)
        self._envelope_rows = envelope_rows
        self._rounds: dict[Loop, int] = {}

    def of_call(self, call: Node) -> int:
        callee = self.program.callee(call)
        return 0 if callee and is_port(callee) else super().of_call(call)

    def of_function(self, function: Function) -> int | None:
        return None if is_bobox(function) else super().of_function(function)

    def rounds(self, loop: Loop) -> int:
        if loop not in self._rounds:
            bound = loop.parts.condition if loop.trips is None else None
            is_over_rows = bound and self._is_envelope_size(bound)
            self._rounds[loop] = self._envelope_rows if is_over_rows else super().rounds(loop)
        return self._rounds[loop]

    def _is_envelope_size(self, condition: Node) -> bool:
        """Whether it asks for an envelope's size, or names a variable initialised with one."""
        names = (node.referenced for node in condition.walk() if node.kind == kinds.NAME)
        variables = (
            native.wrapped(n, self.program.unit) for n in names if n.kind == kinds.VARIABLE
        )
        trees = [condition, *(read_tree(variable, condition.source) for variable in variables)]
        callees = ((call, self.program.callee(call)) for tree in trees for call in tree.calls())
        return any(
            calls.called_name(call, callee) == api.ENVELOPE_SIZE
            and (not callee or is_bobox(callee))
            for call, callee in callees
        )
