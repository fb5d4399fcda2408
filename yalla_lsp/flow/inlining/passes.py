"""The passes that run before and after either algorithm."""

from __future__ import annotations

from collections import deque

from yalla_lsp.flow.inlining import rules
from yalla_lsp.flow.inlining.model import FRAME_SIZE, Options, Reason
from yalla_lsp.flow.inlining.unit import Body, Edge, Unit

# Attributes override the caps, and a few nested ones can ask for exponentially many copies.
MAX_FORCED_COPIES = 500_000

_MAX_UNROLLED_SIZE = 450
_MAX_MERGED_SIZE = 4000
_MAX_MERGED_LOOP_DEPTH = 6


def inline_early(unit: Unit) -> None:
    """Obey the attributes, and dissolve the wrappers that would distort every later estimate."""
    for body in unit.callees_first():
        pending = deque(body.calls)
        while pending:
            edge = pending.popleft()
            if rules.obstacle(edge):
                continue
            if forced := _forcing(edge, unit.options):
                if unit.copies < MAX_FORCED_COPIES:
                    pending += unit.inline(edge, forced)
            elif not edge.is_copy and _is_tiny(edge, unit.options):
                unit.inline(edge, Reason.SHRINKS if edge.growth <= 0 else Reason.EARLY)
    unit.remove_unused(unit.bodies.values())


def unroll_recursion(unit: Unit, cap: int) -> None:
    recursive = [body for body in unit.callees_first() if body.self_calls]
    for body in sorted(recursive, key=lambda body: body.function.name):
        _unroll(unit, body, cap)


def inline_vanishing(unit: Unit) -> None:
    """Inline all the calls to a function, however large, where that does not grow the unit."""
    # Callers first, so that a long chain's calls are each copied once.
    for body in reversed(list(unit.callees_first())):
        if body.is_entry or body.is_removed or rules.overall_growth(body) > 0:
            continue
        if all(map(_can_merge, body.callers)):
            for edge in list(body.callers):
                unit.inline(edge, Reason.BODY_VANISHES)
            unit.remove_unused([body])


def _forcing(edge: Edge, options: Options) -> Reason | None:
    if edge.callee.function.always_inline:
        return Reason.ALWAYS_INLINE
    return Reason.FLATTEN if edge.caller.function.flatten and not options.only_forced else None


def _is_tiny(edge: Edge, options: Options) -> bool:
    if options.only_forced or edge.callee.cycle == edge.caller.cycle:
        return False
    weight = edge.growth * (len(edge.callee.calls) + 1)
    return weight <= 0 or (weight <= options.limits.early and rules.is_hot(edge, options))


def _unroll(unit: Unit, body: Body, cap: int) -> None:
    """Each level is a copy of the body as it was, so the size grows by a constant."""
    size, calls = body.size, list(body.calls)
    pending = deque(
        edge
        for edge in calls
        if edge.callee is body
        and rules.obstacle(edge) is Reason.RECURSIVE
        and not rules.objection(edge, size, unit.options)
    )
    sites = {edge.site for edge in pending}
    while pending:
        edge = pending.popleft()
        growth = size - FRAME_SIZE - edge.call.size
        fits = body.size + growth <= _MAX_UNROLLED_SIZE and unit.size + growth <= cap
        if fits and len(edge.unrolled) < rules.MAX_RECURSION_DEPTH:
            copies = unit.splice(edge, Reason.UNROLLED, growth, calls)
            pending += (copy for copy in copies if copy.site in sites)


def _can_merge(edge: Edge) -> bool:
    return not (
        rules.obstacle(edge)
        or rules.exceeds_caller_cap(edge)
        or edge.caller.size + edge.growth > _MAX_MERGED_SIZE
        or edge.loop_depth > _MAX_MERGED_LOOP_DEPTH
    )
