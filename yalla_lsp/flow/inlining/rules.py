"""Whether a call may be inlined, whether that is wanted, and how it ranks. GCC's heuristics."""

from __future__ import annotations

from yalla_lsp.flow.inlining.model import FRAME_SIZE, Linkage, Options, Reason
from yalla_lsp.flow.inlining.unit import Body, Edge

MAX_RECURSION_DEPTH = 8

_LARGE_FUNCTION = 2700
_SHARED_PERCENT = 20  # the chance that another unit needs an inline function's body anyway
_RARE = 1 / 1000
_REPEATED = 1.5
_SHRINKING = -1e200  # below the badness of any call that grows its caller


def obstacle(edge: Edge) -> Reason | None:
    """What rules out inlining the call, at any price."""
    callee = edge.callee
    function = callee.function
    if function.linkage is Linkage.UNDEFINED:
        return Reason.NO_BODY
    if function.noinline:
        return Reason.NOINLINE
    if function.linkage is Linkage.INTERPOSABLE:
        return Reason.INTERPOSABLE
    unrolled = edge.unrolled
    if callee is edge.caller or callee in unrolled or len(unrolled) >= MAX_RECURSION_DEPTH:
        return Reason.RECURSIVE
    return None


def refusal(edge: Edge, overall: int, room: int, options: Options) -> Reason | None:
    """`overall` is the callee's overall growth, and `room` what the unit may still grow by."""
    if reason := obstacle(edge):
        return reason
    growth = edge.growth
    if growth <= 0:
        return None
    if reason := objection(edge, overall, options):
        return reason
    if exceeds_caller_cap(edge):
        return Reason.CALLER_CAP
    return Reason.UNIT_CAP if growth > room else None


def objection(edge: Edge, overall: int, options: Options) -> Reason | None:
    """Why a call that grows its caller is not worth it."""
    limits, growth = options.limits, edge.growth
    is_declared = edge.callee.function.declared_inline
    limit = limits.declared_inline if is_declared else limits.other
    pays_for_itself = growth < limits.declared_inline and overall <= 0
    if growth >= limit and not pays_for_itself:
        is_promising = edge.call.hinted or _is_big_speedup(edge, limits.big_speedup_percent)
        if not is_promising or growth >= limit * limits.hint_percent // 100:
            return Reason.TOO_LARGE
    return None if pays_for_itself or is_hot(edge, options) else Reason.COLD


def exceeds_caller_cap(edge: Edge) -> bool:
    original = max(edge.caller.function.size, edge.callee.function.size)
    return edge.caller.size + edge.growth > max(_LARGE_FUNCTION, 2 * original, edge.callee.size)


def is_hot(edge: Edge, options: Options) -> bool:
    if options.for_size or edge.caller.function.cold or edge.callee.function.cold:
        return False
    return edge.frequency >= (_REPEATED if edge.caller.runs_once else _RARE)


def overall_growth(body: Body) -> int:
    """How much the unit would grow if every call to `body` were inlined."""
    growth = len(body.callers) * (body.size - FRAME_SIZE) - body.callers_size
    if body.self_calls:
        return max(growth, body.size)
    if body.is_entry or not body.is_emitted:
        return growth
    if body.function.linkage is Linkage.SHARED:
        return growth - (body.size * (100 - _SHARED_PERCENT) + 50) // 100
    return growth - body.size


def badness(edge: Edge, overall: int) -> float:
    """Time saved for each unit of growth, negated: the lowest is inlined first."""
    growth = edge.growth
    if growth <= 0:
        return _SHRINKING * (1 - growth)
    # Squaring favours callees with few callers, up to where the count stops mattering.
    spread = 1 if overall <= 0 else overall**2 if overall < 256 else overall + 255 * 256
    rank = -(edge.time_saved or 1 / 256) / (growth * spread * max(edge.caller.size + growth, 1))
    if edge.callee.function.declared_inline:
        rank *= 8
    if overall <= 0 or edge.call.hinted:
        rank *= 4
    if edge.callee.cycle == edge.caller.cycle:
        rank /= 8
    elif edge.callee.self_calls:
        rank /= 4
    return rank


def merit(edge: Edge) -> Reason:
    """The reason to give for a call that has passed `refusal`."""
    return Reason.SHRINKS if edge.growth <= 0 else Reason.PROFITABLE


def _is_big_speedup(edge: Edge, percent: int) -> bool:
    return 100 * edge.time_saved > percent * (edge.caller.time + edge.frequency * edge.callee.time)
