"""Put an include's cost into words."""

from __future__ import annotations

import re

from yalla_lsp.costs.includes import Cost
from yalla_lsp.server.includes.facts import IncludeFacts
from yalla_lsp.substitute import marking

_SYMBOLS_SHOWN = 20


def label(facts: IncludeFacts) -> str:
    """One line, for a lens."""
    if facts.substitution:
        return facts.substitution.summary.partition("\n")[0]
    parts = [_amount(facts.cost) if facts.cost.headers else "already included"]
    if facts.symbols is not None:
        parts.append(f"{_count(len(facts.symbols), 'symbol')} used")
    return " · ".join(parts)


def brief(facts: IncludeFacts) -> str:
    """For a hint, which VS Code cuts at 43 characters."""
    cost = facts.cost
    if facts.substitution or not cost.headers:
        return label(facts).removeprefix("substituted: ")
    lines = _count(cost.lines, "line") if cost.lines < 1000 else f"{cost.lines / 1000:.0f}k lines"
    used = [] if facts.symbols is None else [f"{len(facts.symbols)} used"]
    return " · ".join([_time(cost), _count(cost.headers, "header"), lines, *used])


def markdown(facts: IncludeFacts, text: str) -> str:
    cost = facts.cost
    amount = f"takes {_amount(cost)} to parse" if cost.headers else "is already included"
    blocks = [f"{_code(marking.real_header(text, facts.include))} {amount}"]
    if substitution := facts.substitution:
        blocks += [
            _escaped(line[:1].upper() + line[1:]) for line in substitution.summary.split("\n")
        ]
        links = (f"[Open the {name}]({path.as_uri()})" for name, path in substitution.files.items())
        blocks.append(" · ".join(links))
    elif facts.is_worth_substituting:
        blocks.append(
            f"**Substituting it** should save about {_time(cost)} on each recompile, "
            "and most of the time spent on its templates."
        )
    if facts.symbols is not None:
        blocks.append(_symbols(facts.symbols))
    if cost.heaviest:
        blocks.append("**Heaviest nested headers**")
        blocks.append("\n".join(f"- {_code(name)} {_amount(part)}" for name, part in cost.heaviest))
    return "\n\n".join(filter(None, blocks))


def _symbols(names: list[str]) -> str:
    listed = ", ".join(map(_code, names[:_SYMBOLS_SHOWN]))
    rest = f", and {len(names) - _SYMBOLS_SHOWN} more" if len(names) > _SYMBOLS_SHOWN else ""
    return f"**{_count(len(names), 'symbol')} used** {listed}{rest}"


def _amount(cost: Cost) -> str:
    return f"{_time(cost)} · {_count(cost.headers, 'header')} · {_count(cost.lines, 'line')}"


def _time(cost: Cost) -> str:
    return f"{cost.seconds * 1000:.0f} ms" if cost.seconds < 1 else f"{cost.seconds:.1f} s"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _code(text: str) -> str:
    """A code span, with a fence longer than any run of backticks in `text`."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _escaped(text: str) -> str:
    return re.sub(r"[][\\`*_<>#!&|~]", r"\\\g<0>", text)
