"""Draw the replayed edits, each by how many times faster than a plain compile it was built."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path


def draw(precompiled: Sequence[float], substituted: Sequence[float], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 3.6), layout="constrained")
    axes = figure.subplots()
    series = {"yalla-cc": (substituted, "#d9730d"), "precompiled header": (precompiled, "#5b8db8")}
    for label, (gains, colour) in series.items():
        shares = [100 * (number + 1) / len(gains) for number in range(len(gains))]
        axes.plot(shares, sorted(gains, reverse=True), ".-", color=colour, label=label)
    axes.axhline(1, color="#9aa5b1", linewidth=1)
    axes.set_yscale("log")
    axes.set_yticks(ticks := [1, 2, 5, 10, 20, 50], [f"{tick}x" for tick in ticks])
    axes.minorticks_off()
    axes.set_ylabel("faster than a plain compile")
    axes.set_xlabel(f"% of {len(substituted)} real edits that gain at least this much")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(path, dpi=110, metadata={"Software": None})
