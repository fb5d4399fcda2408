"""Inlining plans for a person to read, with what they can act on first."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence

from yalla_lsp.inline.model import FilePlan, Listing, PlannedCall

_WIDEST_NAME = 44
_MOST_ROWS = 12  # in each part of an overview
_REMEDIES = {
    "no_body": "define it in a header, or link with -flto",
    "virtual": "mark the method or its class final, or call it on the concrete type",
    "indirect": "pass the function as a lambda or a template argument",
    "noinline": "remove the attribute, unless it is meant",
    "interposable": "make it static or inline, or use -fno-semantic-interposition",
    "not_optimized": "measure an optimized build",
    "recursive": "turn the recursion into a loop",
    "too_large": "move its rare paths to another function, or declare it inline",
    "caller_cap": "move the loop to a function of its own",
    "unit_cap": "split the file, or raise --param inline-unit-growth",
}


def table(plans: list[FilePlan]) -> str:
    return "\n\n".join("\n".join(_lines(plan)) for plan in plans)


def _lines(plan: FilePlan) -> Iterator[str]:
    request, before, after = plan.request, plan.before, plan.after
    level = request.level
    level += " (assumed: the command has no -O flag)" if request.is_level_assumed else ""
    yield f"{os.path.relpath(plan.path)}: {request.options.algorithm} plan for {level}"
    missed = sorted((call for call in plan.calls if call.is_missed), key=lambda c: -c.frequency)
    count = f"{sum(call.inline for call in plan.calls)} of {len(plan.calls)} calls inlined"
    if request.listing is Listing.ALL:
        yield from _calls(plan, plan.calls)
    elif request.listing is Listing.MISSED:
        yield from (*_calls(plan, missed), *_remedies(missed))
        count = f"Hot calls in loops that stay out of line: {len(missed)}"
    else:
        yield from _overview(plan, missed)
    yield (
        f"{count}. Estimated size {_change(before.size, after.size)}, "
        f"time {_change(before.time, after.time)}."
    )


def _overview(plan: FilePlan, missed: list[PlannedCall]) -> Iterator[str]:
    shown = missed[:_MOST_ROWS]
    yield f"\nHot calls in loops that stay out of line: {len(missed) or 'none'}"
    yield from _calls(plan, shown)
    yield from _rest(len(missed), "--missed")
    yield from _remedies(shown)
    groups: dict[tuple[str, bool, str], list[PlannedCall]] = defaultdict(list)
    for call in plan.calls:
        if not (call.is_missed or call.is_library):
            groups[call.callee.qualified, call.inline, call.reason].append(call)
    ranked = sorted(groups.values(), key=lambda calls: -sum(call.frequency for call in calls))
    if ranked:
        yield "\nOther calls to the project's functions, most run first:"
        rows = [
            (
                _callers(calls),
                _shortened(calls[0].callee.qualified),
                str(len(calls)),
                *_verdict(calls[0]),
            )
            for calls in ranked[:_MOST_ROWS]
        ]
        yield from _aligned([("callers", "callee", "calls", "inline", "why"), *rows], "<<><<")
        yield from _rest(len(ranked), "--all")
    yield ""


def _callers(calls: list[PlannedCall]) -> str:
    callers = list(dict.fromkeys(call.caller.qualified for call in calls))
    listed = ", ".join(callers)
    return listed if len(listed) <= _WIDEST_NAME else f"{_shortened(callers[0])}, ..."


def _rest(count: int, option: str) -> list[str]:
    return [f"... and {count - _MOST_ROWS} more: use {option}"] if count > _MOST_ROWS else []


def _remedies(missed: list[PlannedCall]) -> Iterator[str]:
    for code in dict.fromkeys(call.code for call in missed if call.code in _REMEDIES):
        first, *others = dict.fromkeys(c.callee.qualified for c in missed if c.code == code)
        more = f" and {len(others)} more" if others else ""
        yield f"To inline {_shortened(first)}{more}: {_REMEDIES[code]}."


def _calls(plan: FilePlan, calls: Sequence[PlannedCall]) -> Iterator[str]:
    if calls:
        heading = ("line", "caller", "callee", "runs", "growth", "inline", "why")
        yield from _aligned([heading, *(_row(plan, call) for call in calls)], "<<<>><<")


def _aligned(rows: list[tuple[str, ...]], sides: str) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = zip(row, sides, widths, strict=True)
        yield "  ".join(f"{cell:{side}{width}}" for cell, side, width in cells).rstrip()


def _row(plan: FilePlan, call: PlannedCall) -> tuple[str, ...]:
    place = call.place
    file = "" if place.path == plan.path else f"{os.path.relpath(place.path)}:"
    return (
        f"{file}{place.line}:{place.column}",
        _shortened(call.caller.qualified),
        _shortened(call.callee.qualified),
        f"{call.frequency:.3g}",
        "" if call.growth is None else f"{call.growth:+}",
        *_verdict(call),
    )


def _verdict(call: PlannedCall) -> tuple[str, str]:
    return "yes" if call.inline else "no", call.reason


def _shortened(name: str) -> str:
    return name if len(name) <= _WIDEST_NAME else "..." + name[3 - _WIDEST_NAME :]


def _change(before: float, after: float) -> str:
    shown = [f"{value:,.0f}" if value < 1e12 else f"{value:.2g}" for value in (before, after)]
    return f"{shown[0]} -> {shown[1]} ({after / before - 1 if before else 0:+.0%})"
