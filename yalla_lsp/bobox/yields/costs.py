"""The two cost models for a box's body: the thesis's plain one, and a detailed one."""

from __future__ import annotations

import re

from clang.cindex import TypeKind

from yalla_lsp.bobox import api
from yalla_lsp.bobox.reading import calls
from yalla_lsp.bobox.reading.boxes import is_bobox, is_port
from yalla_lsp.bobox.yields.estimates import Estimates
from yalla_lsp.bobox.yields.recurrences import recurrences
from yalla_lsp.flow import kinds
from yalla_lsp.flow.cost import DetailedCosts, PlainCosts, Prices
from yalla_lsp.flow.graph import Loop, Step
from yalla_lsp.flow.program import Function, Program
from yalla_lsp.flow.tree import Node
from yalla_lsp.project.settings import YieldSettings

_LANES = 16
_LONG_ROUND = 100 * _LANES  # beside that much light work, a counter is not felt
_HEAVY_OPERATOR = re.compile(r"\bfunction::operator\(\)|operator(?:<<|>>) .*stream")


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
    return BoxCosts(program, prices, settings)


class BoxCosts(DetailedCosts):
    """A yield takes as long as thousands of plain statements, so those count for little.

    A call that we cannot read counts `scale` times, as does the threshold. What is *light* counts
    `_LANES` times: statements, and calls that only fetch or compute a value. It counts once in a
    loop that the compiler may vectorise.
    """

    def __init__(self, program: Program, prices: Prices, settings: YieldSettings) -> None:
        super().__init__(program, prices)
        self.scale = settings.light_work_divisor * _LANES
        self.estimates = Estimates(program, settings.multiplier_envelope)
        self._rounds: dict[Loop, int] = {}
        self._long_round = min(_LONG_ROUND, prices.default_call * self.scale)
        self._vectorisable: dict[Loop, bool] = {}
        self._unread: dict[Function, int] = {}

    def of_step(self, step: Step) -> int:
        cost = _LANES + sum(map(self.of_call, step.calls)) if step.code else 0
        return cost // _LANES if step.loop and self._may_vectorise(step.loop) else cost

    def counter_pays(self, loop: Loop, round_cost: int) -> bool:
        """In a short round, a possible yield prevents vectorising, and keeps fields in memory."""
        if round_cost >= self._long_round:
            return True
        waiting = set(recurrences(loop, self.program))
        return bool(waiting) and not any(isinstance(variable, str) for variable in waiting)

    def _may_vectorise(self, loop: Loop) -> bool:
        if loop not in self._vectorisable:
            body = loop.parts.body
            # Not a yield, or adding one would change the costs that it was planned for.
            made = (
                c for c in body.calls() if calls.called_name(c, self.program.callee(c)) != api.YIELD
            )
            self._vectorisable[loop] = (
                sum(map(self.of_call, made)) < self._long_round
                and not any(node.kind in kinds.LOOPS for node in body.walk())
                and not any(recurrences(loop, self.program))
            )
        return self._vectorisable[loop]

    def of_call(self, call: Node) -> int:
        if not (callee := self.program.callee(call)):
            return self.of_unread(call, None)
        if callee in self._unread:
            return self._unread[callee]
        if is_port(callee):
            return 0
        if is_bobox(callee):
            return self.of_unread(call, callee)
        self.estimates.note_call(call, callee)
        return super().of_call(call)

    def of_unread(self, call: Node, callee: Function | None) -> int:
        if not callee:
            is_light = _is_light_in_template(call)
            return (
                self.prices.inline_call * _LANES
                if is_light
                else self.prices.default_call * self.scale
            )
        if not (is_bobox(callee) or callee.is_in_system_header):
            is_generated = callee.is_empty or callee.name.startswith("__builtin")
            return self.price(callee) * (_LANES if is_generated else self.scale)
        is_heavy = _is_heavy_in_library(callee)
        self._unread[callee] = (
            self.prices.default_call * self.scale if is_heavy else self.price(callee) * _LANES
        )
        return self._unread[callee]

    def rounds(self, loop: Loop) -> int:
        if loop.trips is not None:
            return loop.trips
        if loop not in self._rounds:
            self._rounds[loop] = max(self.estimates.rounds(loop), super().rounds(loop))
        return self._rounds[loop]


def _is_heavy_in_library(callee: Function) -> bool:
    """Bobox's services, a call of who knows what, output, and the algorithms over a range."""
    if is_bobox(callee):
        return callee.name in api.METHODS and callee.name != api.TO_ARC
    if callee.name.startswith("operator"):
        return bool(
            _HEAVY_OPERATOR.search(f"{callee.qualified_name} {callee.cursor.type.spelling}")
        )
    given = [kind.get_canonical() for kind in callee.cursor.type.argument_types()][:2]
    is_range = callee.is_from_template and len(given) == 2 and given[0] == given[1]
    return is_range and given[0].kind in (TypeKind.POINTER, TypeKind.RECORD)


def _is_light_in_template(call: Node) -> bool:
    """Making a value, or using the standard library on a type that is not known yet."""
    if calls.is_construction(call, None):
        return True
    called = call.children[0]
    if called.kind == kinds.MEMBER and called.operands:
        declared = called.operands[0].cursor.type.get_canonical().get_declaration()
        return bool(declared.location.is_in_system_header)
    return called.text.startswith("std::")
