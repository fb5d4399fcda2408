"""How often a function's calls run, as far as the jumps in its unoptimized assembly show."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from yalla_lsp.graphs import reachable

FEW_ROUNDS = 256  # loops that make no more, nested ones multiplied, count as straight-line code


class CallSite(NamedTuple):
    callee: str
    loop: int  # tells the function's innermost loops apart; 0 outside any
    loop_depth: int
    is_certain: bool  # it runs on each round of that loop, or on each entry to the function


@dataclass(slots=True)
class Block:
    """Straight-line code. Only its last instruction may jump."""

    label: str = ""
    work: int = 0
    calls: list[str] = field(default_factory=list)
    target: str = ""  # of the jump
    falls_through: bool = True
    jumps_below: int = 0  # if positive, it jumps when some value is below this constant
    jumps_above: int = 0
    fails: bool = False  # it ends by throwing or aborting


def normal_run(blocks: list[Block]) -> tuple[int, list[CallSite]]:
    """The work and the calls of a function, less what only an exception or a failure runs."""
    numbers = {block.label: number for number, block in enumerate(blocks)}
    live = _live_blocks(blocks, numbers)
    jumps = [(n, numbers[blocks[n].target]) for n in live if _jumps_inside(blocks[n], numbers)]
    loops = {start: end for end, start in jumps if start <= end}
    sites: list[CallSite] = []
    for number in (n for n in live if blocks[n].calls):
        around = [start for start, end in loops.items() if start <= number <= end]
        start = max(around, default=0)
        end = loops[start] if around else len(blocks)
        is_certain = not any(start <= source < number < target <= end for source, target in jumps)
        bounds = {s: _bound(blocks, s, loops[s], numbers) for s in around}
        if math.prod(filter(None, bounds.values())) <= FEW_ROUNDS:
            around = [s for s in around if not bounds[s]]
        loop = max(around, default=-1) + 1
        sites += (CallSite(name, loop, len(around), is_certain) for name in blocks[number].calls)
    return sum(blocks[number].work for number in live), sites


def _bound(blocks: list[Block], start: int, end: int, numbers: dict[str, int]) -> int:
    """What a loop counts up to, or 0. GCC tests at its end, and clang at its start."""
    leaves = numbers.get(blocks[start].target, 0) > end
    return blocks[end].jumps_below or blocks[start].jumps_above * leaves


def _live_blocks(blocks: list[Block], numbers: dict[str, int]) -> list[int]:
    def successors(number: int) -> Iterable[int]:
        block = blocks[number]
        following = [number + 1] if block.falls_through and number + 1 < len(blocks) else []
        if _jumps_inside(block, numbers):
            return [*following, numbers[block.target]]
        return range(len(blocks)) if block.target else following  # a table may lead anywhere

    return sorted(number for number in reachable([0], successors) if not blocks[number].fails)


def _jumps_inside(block: Block, numbers: dict[str, int]) -> bool:
    return bool(block.target) and block.target in numbers
