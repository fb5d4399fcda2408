"""Inlining plans as JSON and as a Graphviz graph, and the choice of format."""

from __future__ import annotations

import dataclasses
import json
import os
from collections import Counter
from collections.abc import Iterator

from yalla_lsp.cli.inline.table import table
from yalla_lsp.inline.model import FilePlan, PlannedCall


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


FORMATS = {"table": table, "json": _json, "dot": _dot}
