"""The greedy search for cuts in an acyclic graph, without listing its paths.

A path runs from the first point or a cut to a last point or a cut. The badness of a placement is
the sum, over all paths, of the distance between the path's cost and the threshold. What a cut
gains depends only on the costs of the paths that arrive at its point and of those that leave it,
so each point keeps these two histograms.
"""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

MAX_BARS = 48  # beyond this many, neighbouring costs are merged into their mean
_LEFT_TO_SEARCH = 3  # thresholds


class Arc(NamedTuple):
    point: int
    cost: int
    weight: float  # a chance, or else a number of paths: an `int`, which never overflows


@dataclass(eq=False, slots=True)
class Point:
    arcs: list[Arc] = field(default_factory=list)  # to later points
    is_cut: bool = False


class Costs(NamedTuple):
    """A histogram. The paths in a bar cost `shift` more than it says, and weigh `scale` times."""

    bars: list[tuple[int, float]]  # cost and weight, by rising cost
    shift: int
    scale: float
    most: int  # exact even where bars were merged
    is_exact: bool = True

    def items(self) -> list[tuple[int, float]]:
        return [(cost + self.shift, weight * self.scale) for cost, weight in self.bars]

    @property
    def weight(self) -> float:
        return sum(weight for _, weight in self.bars) * self.scale


_FREE: list[tuple[int, float]] = [(0, 1)]
_NOTHING = Costs(_FREE, 0, 1, 0)


class Choice(NamedTuple):
    point: int
    before: int  # the cost of the costliest path through it, up to the point
    after: int
    path: list[int]


class Paths:
    """With `by_chance`, a path counts as often as it is expected to run; otherwise once."""

    def __init__(self, points: list[Point], threshold: int, by_chance: bool) -> None:
        self._points = points
        self._threshold = threshold
        self._by_chance = by_chance
        self._sources: list[list[Arc]] = [[] for _ in points]
        self._restarts: list[float] = [1, *(0 for _ in points[1:])]  # a path's weight from a cut
        for index, point in enumerate(points):
            for target, cost, weight in point.arcs:
                self._sources[target].append(Arc(index, cost, weight))
                reach = self._restarts[index]
                if reach:
                    self._restarts[target] = (
                        self._restarts[target] + reach * weight if by_chance else 1
                    )
        self._arriving: list[Costs | None] = []
        self._leaving: list[Costs | None] = []
        self._estimates: dict[tuple[float, int], float] = {}

    def arrivals(self, from_start: bool = True, from_cuts: bool = True) -> list[Costs | None]:
        """For each point, the paths that have got that far."""
        found: list[Costs | None] = [_NOTHING if from_start else None]
        for index in range(1, len(self._points)):
            found.append(self._arrival(index, found, from_cuts))
        return found

    def choose(self, may_cut: Callable[[int], bool]) -> Iterator[Choice]:
        """Cut where that lowers the badness most, until no cut lowers it."""
        everywhere = range(len(self._points))
        seeds = self._cut_long_stretches(may_cut) if self._by_chance else []
        self._arriving = self.arrivals()
        if not seeds and all(
            not costs or costs.most <= self._threshold for costs in self._arriving
        ):
            return
        self._leaving = [None for _ in everywhere]
        for index in reversed(everywhere):
            self._leaving[index] = self._departure(index)
        yield from map(self._describe, seeds)
        queue: list[tuple[float, int, int]] = []
        current: dict[int, tuple[float, int, int] | None] = {}
        changed: Iterable[int] = everywhere
        while True:
            self._estimates.clear()
            for index in changed:
                current[index] = rank = self._rank(index)
                if rank:
                    heapq.heappush(queue, rank)
            while queue and (current[queue[0][2]] is not queue[0] or not may_cut(queue[0][2])):
                heapq.heappop(queue)
            if not queue:
                return
            best = heapq.heappop(queue)[2]
            yield self._describe(best)
            self._points[best].is_cut = True
            changed = self._spread_forward(best) | self._spread_backward(best)

    def _cut_long_stretches(self, may_cut: Callable[[int], bool]) -> list[int]:
        """Halving a long stretch again and again would take more than linear time.

        So a first pass cuts it once per threshold of mean cost, at points that no path goes
        around, and leaves its end to the search.
        """
        points, limit = self._points, self._threshold
        if sum(arc.cost for point in points for arc in point.arcs) <= _LEFT_TO_SEARCH * limit:
            return []
        ahead = [0.0] * len(points)  # the mean cost up to the next cut
        for index in reversed(range(len(points))):
            for target, cost, weight in points[index].arcs:
                ahead[index] += weight * (cost if points[target].is_cut else cost + ahead[target])
        seeds: list[int] = []
        behind = [0.0] * len(points)  # likewise since the last cut, times the point's chance
        furthest = 0
        for index, point in enumerate(points):
            chance = self._restarts[index]
            is_due = behind[index] >= chance * limit > 0 and ahead[index] > _LEFT_TO_SEARCH * limit
            if is_due and furthest <= index and not point.is_cut and may_cut(index):
                point.is_cut = True
                seeds.append(index)
            for target, cost, weight in point.arcs:
                behind[target] += weight * (chance * cost + (0 if point.is_cut else behind[index]))
                if chance and ahead[target]:  # not an early exit
                    furthest = max(furthest, target)
        return seeds

    def _rank(self, index: int) -> tuple[float, int, int] | None:
        """Of equal gains the most even split wins, which also halves the work that remains."""
        arriving, leaving, limit = self._arriving[index], self._leaving[index], self._threshold
        if self._points[index].is_cut or not arriving or not leaving:
            return None
        if arriving.most + leaving.most <= limit:
            return None
        apart = _distance(arriving, limit) + self._restarts[index] * _distance(leaving, limit)
        gain = round(self._uncut_distance(arriving, leaving) - apart, 7)
        if self._by_chance and gain > limit / 20 and not (arriving.is_exact and leaving.is_exact):
            gain = round(gain * 50 / limit) * limit / 50  # an estimate's error must not break a tie
        return (-gain, abs(arriving.most - leaving.most), index) if gain > 0 else None

    def _uncut_distance(self, arriving: Costs, leaving: Costs) -> float:
        """Points on the same paths share an estimate, or its error would decide between them."""
        if arriving.is_exact and leaving.is_exact:
            return _joint_distance(arriving, leaving, self._threshold)
        paths = round(arriving.weight * leaving.weight, 9), arriving.most + leaving.most
        if paths not in self._estimates:
            self._estimates[paths] = _joint_distance(arriving, leaving, self._threshold)
        return self._estimates[paths]

    def _arrival(self, index: int, known: list[Costs | None], from_cuts: bool) -> Costs | None:
        parts = []
        for arc in self._sources[index]:
            costs = known[arc.point]
            if self._points[arc.point].is_cut:
                weight = self._restarts[arc.point]
                costs = Costs(_FREE, 0, weight, 0) if from_cuts and weight else None
            if costs:
                parts.append(_extended(costs, arc))
        return _combined(parts, self._threshold)

    def _departure(self, index: int) -> Costs | None:
        parts = []
        for arc in self._points[index].arcs:
            costs = self._leaving[arc.point]
            is_end = self._points[arc.point].is_cut or not costs
            parts.append(_extended(costs if costs and not is_end else _NOTHING, arc))
        return _combined(parts, self._threshold)

    def _spread_forward(self, cut: int) -> set[int]:
        reached = self._reach(cut, lambda index: self._points[index].arcs)
        for index in sorted(reached):
            self._arriving[index] = self._arrival(index, self._arriving, True)
        return reached

    def _spread_backward(self, cut: int) -> set[int]:
        reached = self._reach(cut, self._sources.__getitem__)
        for index in sorted(reached, reverse=True):
            self._leaving[index] = self._departure(index)
        return reached

    def _reach(self, start: int, arcs: Callable[[int], list[Arc]]) -> set[int]:
        reached: set[int] = set()
        pending = [start]
        while pending:
            fresh = {arc.point for arc in arcs(pending.pop())} - reached
            reached |= fresh
            pending += [index for index in fresh if not self._points[index].is_cut]
        return reached

    def _describe(self, index: int) -> Choice:
        earlier = self._costliest(index, self._sources.__getitem__, self._arriving)
        later = self._costliest(index, lambda at: self._points[at].arcs, self._leaving)
        arriving, leaving = self._arriving[index], self._leaving[index]
        assert arriving and leaving
        return Choice(index, arriving.most, leaving.most, [*earlier[::-1], index, *later])

    def _costliest(
        self, index: int, arcs: Callable[[int], list[Arc]], beyond: list[Costs | None]
    ) -> list[int]:
        def cost(arc: Arc) -> int:
            rest = None if self._points[arc.point].is_cut else beyond[arc.point]
            return arc.cost + (rest.most if rest else 0)

        path = []
        while options := [arc for arc in arcs(index) if self._restarts[arc.point]]:
            path.append(index := max(options, key=cost).point)
            if self._points[index].is_cut:
                break
        return path


def _extended(costs: Costs, arc: Arc) -> Costs:
    bars, shift, scale, most, is_exact = costs
    _, cost, weight = arc
    if not cost and weight == 1:
        return costs
    return Costs(bars, shift + cost, scale * weight, most + cost, is_exact)


def _combined(parts: list[Costs], threshold: int) -> Costs | None:
    if len(parts) < 2:
        return parts[0] if parts else None
    weights: dict[int, float] = {}
    for bars, shift, scale, *_ in parts:
        for cost, weight in bars:
            weights[cost + shift] = weights.get(cost + shift, 0) + weight * scale
    bars = sorted(weights.items())
    most = max(part.most for part in parts)
    if len(bars) > MAX_BARS:
        return Costs(_coarser(bars, threshold), 0, 1, most, is_exact=False)
    return Costs(bars, 0, 1, most, all(part.is_exact for part in parts))


def _coarser(bars: list[tuple[int, float]], threshold: int) -> list[tuple[int, float]]:
    """Above the threshold only the mean matters, so one bar holds all of that."""
    least = bars[0][0]
    width = max(min(bars[-1][0], threshold) - least, 0) // (MAX_BARS // 3) + 1
    groups: dict[int, tuple[float, float]] = {}
    for cost, weight in bars:
        key = (cost - least) // width if cost < threshold else -1
        total, sum_of_weights = groups.get(key, (0, 0))
        groups[key] = total + cost * weight, sum_of_weights + weight
    return [(round(total / weight), weight) for total, weight in groups.values() if weight]


def _distance(costs: Costs, threshold: int) -> float:
    target = threshold - costs.shift
    if costs.bars is _FREE:
        return abs(target) * costs.scale
    return sum(abs(cost - target) * weight for cost, weight in costs.bars) * costs.scale


def _joint_distance(first: Costs, second: Costs, threshold: int) -> float:
    """As `_distance`, over each path of `first` followed by each of `second`."""
    target = threshold - first.shift - second.shift
    if first.bars is _FREE and second.bars is _FREE:
        return abs(target) * first.scale * second.scale
    # Sums over `second`, in which the bars that end up under the threshold count negatively.
    weights: float = sum(weight for _, weight in second.bars)
    totals: float = sum(cost * weight for cost, weight in second.bars)
    under = 0
    result: float = 0
    for cost, weight in reversed(first.bars):
        while under < len(second.bars) and cost + second.bars[under][0] < target:
            other_cost, other_weight = second.bars[under]
            weights -= 2 * other_weight
            totals -= 2 * other_cost * other_weight
            under += 1
        result += weight * ((cost - target) * weights + totals)
    return result * first.scale * second.scale
