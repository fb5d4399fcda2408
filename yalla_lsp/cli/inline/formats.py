"""Inlining plans as a table, as JSON and as a Graphviz graph."""

from __future__ import annotations

import dataclasses
import json
import os
from collections import Counter
from collections.abc import Iterator

from yalla_lsp.inline.model import FilePlan, PlannedCall

_WIDEST_NAME = 44


def _table(plans: list[FilePlan]) -> str:
    return "\n\n".join("\n".join(_table_of(plan)) for plan in plans)


def _table_of(plan: FilePlan) -> Iterator[str]:
    request, before, after = plan.request, plan.before, plan.after
    level = request.level + " (assumed: the command has no -O flag)" * request.is_level_assumed
    yield f"{os.path.relpath(plan.path)}: {request.options.algorithm} plan for {level}"
    if plan.calls:
        rows = [("line", "caller", "callee", "runs", "growth", "inline", "why")]
        rows += (_row(plan, call) for call in plan.calls)
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            cells = zip(row, "<<<>><<", widths, strict=True)
            yield "  ".join(f"{cell:{side}{width}}" for cell, side, width in cells).rstrip()
    if request.lists_only_missed:
        count = f"Hot calls in loops that stay out of line: {len(plan.calls)}"
    else:
        count = f"{sum(call.inline for call in plan.calls)} of {len(plan.calls)} calls inlined"
    yield (
        f"{count}. Estimated size {_change(before.size, after.size)}, "
        f"time {_change(before.time, after.time)}."
    )


def _row(plan: FilePlan, call: PlannedCall) -> tuple[str, str, str, str, str, str, str]:
    place = call.place
    file = "" if place.path == plan.path else f"{os.path.relpath(place.path)}:"
    return (
        f"{file}{place.line}:{place.column}",
        _shortened(call.caller.qualified),
        _shortened(call.callee.qualified),
        f"{call.frequency:.3g}",
        "" if call.growth is None else f"{call.growth:+}",
        "yes" if call.inline else "no",
        call.reason,
    )


def _shortened(name: str) -> str:
    return name if len(name) <= _WIDEST_NAME else "..." + name[3 - _WIDEST_NAME :]


def _change(before: float, after: float) -> str:
    shown = [f"{value:,.0f}" if value < 1e12 else f"{value:.2g}" for value in (before, after)]
    return f"{shown[0]} -> {shown[1]} ({after / before - 1 if before else 0:+.0%})"


def _json(plans: list[FilePlan]) -> str:
    calls = [
        {
            "caller": call.caller.qualified,
            "callee": call.callee.qualified,
            "line": call.place.line,
            "inline": call.inline,
            "file": call.place.path,
            "column": call.place.column,
            "code": call.code,
            "reason": call.reason,
            "hot": call.hot,
            "frequency": round(call.frequency, 4),
            "loop_depth": call.loop_depth,
            "growth": call.growth,
            "caller_signature": call.caller.signature,
            "callee_signature": call.callee.signature,
        }
        for plan in plans
        for call in plan.calls
    ]
    files = [
        {
            "file": plan.path,
            "algorithm": plan.request.options.algorithm,
            "level": plan.request.level,
            "before": dataclasses.asdict(plan.before),
            "after": dataclasses.asdict(plan.after),
        }
        for plan in plans
    ]
    return json.dumps({"calls": calls, "files": files}, indent=2)


def _dot(plans: list[FilePlan]) -> str:
    lines = ["digraph inlining {", "  rankdir=LR;", "  node [shape=box];"]
    for number, plan in enumerate(plans):
        lines += [
            f"  subgraph cluster_{number} {{",
            *(f"    {s};" for s in _cluster(number, plan)),
            "  }",
        ]
    return "\n".join([*lines, "}"])


def _cluster(number: int, plan: FilePlan) -> Iterator[str]:
    """The calls between two functions that share a decision are one arrow."""
    yield f"label={_quoted(os.path.relpath(plan.path))}"
    names = {name.symbol: name for call in plan.calls for name in (call.caller, call.callee)}
    nodes = {symbol: f"f{number}_{index}" for index, symbol in enumerate(names)}
    for symbol, name in names.items():
        label, tooltip = _quoted(name.qualified), _quoted(name.signature)
        yield f"{nodes[symbol]} [label={label}, tooltip={tooltip}]"
    arrows = Counter((c.caller.symbol, c.callee.symbol, c.code, _style(c)) for c in plan.calls)
    for (caller, callee, code, style), count in arrows.items():
        label = code.replace("_", " ") + f" x{count}" * (count > 1)
        yield f"{nodes[caller]} -> {nodes[callee]} [label={_quoted(label)}, {style}]"


def _style(call: PlannedCall) -> str:
    if call.inline:
        return "color=darkgreen"
    return f"style=dashed, color={'red' if call.is_missed else 'gray40'}"


def _quoted(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
    return f'"{escaped}"'


FORMATS = {"table": _table, "json": _json, "dot": _dot}
