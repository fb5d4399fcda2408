"""Write the figures into docs/performance.md, between its two markers."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from pathlib import Path
from statistics import geometric_mean

from benchmarks.substitution import Result

DOCS = Path(__file__).parent.parent / "docs"
_GENERATED = re.compile(r"(?s)(?<=<!-- measured -->\n).*(?=<!-- end of measured -->)")


def write(results: list[Result], others: list[tuple[str, float]]) -> None:
    rows = ([name, _ms(seconds)] for name, seconds in others)
    text = (
        tables(results) + "\n" + _table("Start-up, and large inputs (g++ -O0 -g)", "What|ms", rows)
    )
    page = DOCS / "performance.md"
    page.write_text(_GENERATED.sub(lambda _: text, page.read_text()))


def tables(results: list[Result]) -> str:
    builds = dict.fromkeys((r.compiler, r.level) for r in results)
    sections = [_recompiles([r for r in results if (r.compiler, r.level) == b]) for b in builds]
    sections += [
        _cycles([r for r in results if r.run]),
        _in_source([r for r in results if r.in_source]),
    ]
    sections.append(_sizes([r for r in results if (r.compiler, r.level) == next(iter(builds))]))
    return "\n".join(sections)


def _recompiles(results: list[Result]) -> str:
    columns = (
        "Program|Plain|PCH|yalla-cc|x plain|x PCH|Paper|New first line|First time|Repaid after"
    )
    rows = [
        [
            r.program.name,
            *map(_ms, (r.plain, r.precompiled, r.substituted)),
            *(f"{other / r.substituted:.1f}" for other in (r.plain, r.precompiled)),
            str(r.program.paper or ""),
            _ms(r.first_line_added),
            f"{r.first_time / r.plain:.1f} plain",
            f"{math.ceil(r.first_time / (r.plain - r.substituted))} edits",
        ]
        for r in results
    ]
    if papers := [r for r in results if r.program.paper]:
        plain = geometric_mean(r.plain / r.substituted for r in papers)
        precompiled = geometric_mean(r.precompiled / r.substituted for r in papers)
        paper = geometric_mean(r.program.paper or 1 for r in papers)
        means = [f"**{mean:.1f}**" for mean in (plain, precompiled, paper)]
        rows.append(["**Geometric mean of the paper's programs**", "", "", "", *means, "", "", ""])
    first = results[0]
    title = f"{first.compiler} {first.level} -g (an empty file: {_ms(first.floor)} ms)"
    return _table(title, columns, rows)


def _cycles(results: list[Result]) -> str:
    columns = (
        "Program|Compiler|Run, plain|Run, substituted|Ratio|Cycle, plain|Cycle, PCH|Cycle, yalla-cc"
    )
    rows = (
        [
            *(r.program.name, r.compiler, _ms(r.run), _ms(r.substituted_run)),
            f"{r.substituted_run / r.run:.2f}",
            *(_ms(compile + r.link + r.run) for compile in (r.plain, r.precompiled)),
            _ms(r.substituted + r.substituted_link + r.substituted_run),
        ]
        for r in results
    )
    return _table("Run time, and the cycle of compile, link and run, at -O3 -g", columns, rows)


def _in_source(results: list[Result]) -> str:
    rows = (
        [
            r.program.name,
            f"{r.compiler} {r.level}",
            _ms(r.in_source),
            f"{r.plain / r.in_source:.1f}",
        ]
        for r in results
    )
    return _table("In the source, with no launcher", "Program|Build|Compile|x plain", rows)


def _sizes(results: list[Result]) -> str:
    rows = (
        [r.program.name, *(f"{n:,}" for n in (r.real_headers, r.real_lines, r.light_lines))]
        for r in results
    )
    columns = "Program|Real headers|Their lines of code|Lines of the lightweight header"
    return _table(f"What is compiled ({results[0].compiler})", columns, rows)


def _table(title: str, columns: str, rows: Iterable[list[str]]) -> str:
    names = columns.split("|")
    lines = [names, ["---", *["--:"] * (len(names) - 1)], *rows]
    return f"### {title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _ms(seconds: float) -> str:
    return f"{seconds * 1000:,.0f}"
