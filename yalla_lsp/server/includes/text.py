"""Put an include's cost, and its file's state, into words."""

from __future__ import annotations

import textwrap

from yalla_lsp.costs.tree import Cost
from yalla_lsp.quantities import count, duration
from yalla_lsp.server.includes.facts import IncludeFacts
from yalla_lsp.server.markdown import code, escaped
from yalla_lsp.server.substitution.views import View
from yalla_lsp.substitute import marking

_SYMBOLS_SHOWN = 20
_LENS_WIDTH = 100


def label(facts: IncludeFacts) -> str:
    parts = [_amount(facts.cost) if facts.cost.headers else "already included"]
    if facts.symbols is not None:
        parts.append(f"{count(len(facts.symbols), 'symbol')} used")
    return " · ".join(parts)


def brief(facts: IncludeFacts) -> str:
    cost = facts.cost
    if not cost.headers:
        return label(facts)
    lines = count(cost.lines, "line") if cost.lines < 1000 else f"{cost.lines / 1000:.0f}k lines"
    used = [] if facts.symbols is None else [f"{len(facts.symbols)} used"]
    return " · ".join([duration(cost.seconds), count(cost.headers, "header"), lines, *used])


def message(facts: IncludeFacts) -> str:
    cost = facts.cost
    return (
        f"This include costs each compile {count(cost.lines, 'line')}, in "
        f"{count(cost.headers, 'header')}: {duration(cost.seconds)} of parsing"
    )


def sentences(view: View) -> list[str]:
    return [line[:1].upper() + line[1:] for line in view.lines]


def shortened(line: str) -> str:
    """For a lens, whose button stands for the command line at the end."""
    return textwrap.shorten(line.partition(". Use: ")[0], _LENS_WIDTH, placeholder="…")


def cost_markdown(facts: IncludeFacts, text: str, is_worth_it: bool) -> list[str]:
    cost = facts.cost
    amount = f"takes {_amount(cost)} to parse" if cost.headers else "is already included"
    blocks = [f"{code(marking.real_header(text, facts.include))} {amount}"]
    if is_worth_it:
        blocks.append(
            f"**Substituting it** should save about {duration(cost.seconds)} on each recompile, "
            "and most of the time spent on its templates."
        )
    if facts.symbols is not None:
        blocks.append(_symbols(facts.symbols))
    if cost.heaviest:
        blocks.append("**Heaviest nested headers**")
        blocks.append("\n".join(f"- {code(name)} {_amount(part)}" for name, part in cost.heaviest))
    return blocks


def state_markdown(view: View) -> list[str]:
    links = [f"[Open the {name}]({path.as_uri()})" for name, path in view.files.items()]
    return [*map(escaped, sentences(view)), *([" · ".join(links)] if links else [])]


def _symbols(names: list[str]) -> str:
    listed = ", ".join(map(code, names[:_SYMBOLS_SHOWN]))
    rest = f", and {len(names) - _SYMBOLS_SHOWN} more" if len(names) > _SYMBOLS_SHOWN else ""
    return f"**{count(len(names), 'symbol')} used** {listed}{rest}"


def _amount(cost: Cost) -> str:
    parts = duration(cost.seconds), count(cost.headers, "header"), count(cost.lines, "line")
    return " · ".join(parts)
