"""Plan the yields of one body.

One round of each loop is planned on its own, innermost first. The loop then stands in the code
around it for the paths of that round, multiplied. A loop that stays too long as a whole gets a
yield every so many rounds.
"""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from yalla_lsp.bobox.reading.effects import Frame, Kind
from yalla_lsp.bobox.yields.paths import Arc, Choice, Costs, Paths, Point
from yalla_lsp.flow import kinds
from yalla_lsp.flow.cost import PlainCosts
from yalla_lsp.flow.frequency import edge_chances
from yalla_lsp.flow.graph import Loop, Step
from yalla_lsp.flow.statements import branch_parts
from yalla_lsp.project.settings import YieldSettings

COUNTER = "yield_rounds"

# Halving a path lowers the badness only if it is this many times the threshold.
WORTH_SPLITTING = 1.5
_COSTLY_PARTS_SHOWN = 3

_Bars = list[tuple[int, float]]


@dataclass(frozen=True)
class Split:
    """A yield before `step`, on a path that costs `before` up to there and `after` from there."""

    step: Step
    before: int
    after: int
    start: Step
    end: Step
    costly_parts: list[tuple[Step, int]]


@dataclass(frozen=True)
class Pace:
    """A yield at `step`, which starts or ends a round, in one of `every` rounds."""

    loop: Loop
    step: Step
    every: int
    rounds: int
    round_cost: int
    weight: int  # which `round_cost` includes


class _Round(NamedTuple):
    """The paths of one round of a loop."""

    through: _Bars
    into_cut: _Bars
    out_of_cut: _Bars
    most: int
    repeats: int


@dataclass
class _Region:
    """A body, or one round of a loop. Its last two points are the early and the normal exit."""

    points: list[Point] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    sites: set[int] = field(default_factory=set)

    def add(self, step: Step, is_cut: bool = False) -> int:
        self.points.append(Point([], is_cut))
        self.steps.append(step)
        return len(self.points) - 1


class Planner:
    """`pausing_calls` are the steps whose callees are about to get a yield."""

    def __init__(
        self,
        frame: Frame,
        costs: PlainCosts,
        settings: YieldSettings,
        may_split: Callable[[Step], bool],
        pacing_step: Callable[[Loop], Step | None],
        pausing_calls: set[Step],
    ) -> None:
        self._frame = frame
        self._graph = frame.graph
        self._costs = costs
        self._settings = settings
        self._threshold = settings.threshold * costs.scale
        self._is_detailed = settings.model == "detailed"
        self._may_split = may_split
        self._pacing_step = pacing_step
        self._pauses = {step for step in frame.effects if self._is_pause(step)} | pausing_calls
        self.step_costs = [self._cost(step) for step in self._graph.steps]
        self._splits: set[Step] = set()
        self._bounds: dict[Loop | None, int] = {}
        self._rounds: dict[Loop, _Round] = {}
        self._sending = {
            step.loop
            for step in frame.effects
            if self._is_detailed and Kind.SEND in frame.kinds_at(step)
        }

    def plan(self, splits: set[Step], paced: set[Loop]) -> list[Split | Pace]:
        """`splits` and `paced` are where a yield is taken to be already."""
        if self._upper_bound(None) <= self._threshold:
            return []
        self._splits = set(splits)
        self._pauses |= {loop.latch for loop in paced}
        if self._is_detailed:
            self._pauses |= (tests := self._counted_yields())
            for step in (*tests, *filter(_declares_counter, self._graph.steps if tests else ())):
                self.step_costs[step.index] = 0  # as when they were planned
        return list(self._plan(None))

    def _plan(self, loop: Loop | None) -> Iterator[Split | Pace]:
        inner = [step.loop for step in self._steps(loop) if step.loop and step.loop is not loop]
        for nested in inner:
            inside = list(self._plan(nested))
            yield from inside if self._costs.rounds(nested) else ()
            self._rounds[nested] = self._summarize(nested)
        yield from self._split(loop)
        if paces := [pace for nested in inner if (pace := self._pace(nested))]:
            yield from paces
            yield from self._split(loop)

    def _split(self, loop: Loop | None) -> Iterator[Split]:
        if self._upper_bound(loop) <= self._threshold:
            return
        region = self._region(loop)
        paths = Paths(region.points, self._threshold, self._is_detailed)
        for choice in paths.choose(
            lambda i: i in region.sites and self._may_split(region.steps[i])
        ):
            self._splits.add(region.steps[choice.point])
            yield _described(choice, region)

    def _pace(self, loop: Loop) -> Pace | None:
        found, threshold = self._rounds[loop], self._threshold
        if not found.through or found.repeats < 2:
            return None
        if self._is_detailed:
            cost = max(_mean(found.through) * self._weight(loop), 1)
            every = max(round(threshold / cost), 1)
            is_long = cost * found.repeats > WORTH_SPLITTING * threshold
        else:
            cost, every, is_long = found.most, 1, found.most > threshold
        if not is_long or not (step := self._pacing_step(loop)):
            return None
        (self._pauses if step is loop.latch else self._splits).add(step)
        self._rounds[loop] = self._summarize(loop)
        return Pace(loop, step, every, found.repeats, cost, self._weight(loop))

    def _summarize(self, loop: Loop) -> _Round:
        if (cost := self._cost_of_only_path(loop)) is not None:
            return _Round([(cost, 1)], [], [(0, 1)], cost, self._costs.rounds(loop))
        points = self._region(loop).points
        paths = Paths(points, self._threshold, self._is_detailed)
        uncut = paths.arrivals(from_cuts=False)
        cuts = [index for index, point in enumerate(points) if point.is_cut]
        resumed = paths.arrivals(from_start=False) if cuts else uncut
        goes_round = uncut[-1] or resumed[-1]
        end = -1 if goes_round else -2
        through = uncut[end]
        into_cut = [bar for index in cuts for bar in _bars(uncut[index])]
        repeats = self._costs.rounds(loop) if goes_round else 1
        if self._is_detailed and through and (pausing := _weight(into_cut)):
            repeats = min(repeats, round(1 + through.weight / pausing))  # until a round pauses
        out_of_cut = _bars(resumed[end]) or [(0, 1)]
        return _Round(_bars(through), into_cut, out_of_cut, through.most if through else 0, repeats)

    def _cost_of_only_path(self, loop: Loop) -> int | None:
        """Most rounds run straight through, and need no histogram."""
        steps = self._graph.steps_of(loop)
        for step, following in pairwise(steps):
            edges = step.edges[:1] if step is loop.head else step.edges
            if len(edges) != 1 or edges[0].target is not following or following.loop is not loop:
                return None
        if not (self._pauses.isdisjoint(steps) and self._splits.isdisjoint(steps[1:])):
            return None
        return sum(self.step_costs[step.index] for step in steps[not self._is_detailed :])

    def _steps(self, loop: Loop | None) -> Iterator[Step]:
        """Of a region. Each loop in it gives only its head."""
        steps = self._graph.steps
        index, last = (loop.head.index, loop.latch.index) if loop else (0, len(steps) - 1)
        while index <= last:
            yield (step := steps[index])
            index = step.loop.end.index if step.loop and step.loop is not loop else index + 1

    def _region(self, loop: Loop | None) -> _Region:
        region = _Region()
        starts: dict[Step, int] = {}
        links: list[tuple[int, Step | None, int, float]] = []  # to a step, or to the normal exit
        seen = {loop.statement if loop else self._graph.entry.statement}
        for step in self._steps(loop):
            is_first = step.statement not in seen
            seen.add(step.statement)
            is_nested = step.loop is not loop
            is_cut = (is_first and step in self._splits) or (not is_nested and step in self._pauses)
            starts[step] = point = region.add(step, is_cut)
            if is_first:
                region.sites.add(point)
            cost = self.step_costs[step.index]
            if is_nested and step.loop:
                links += self._add_loop(region, step.loop)
            elif step is (loop.latch if loop else self._graph.exit):
                links.append((point, None, cost, 1))
            else:
                cost *= self._is_detailed or not (loop and step is loop.head)
                links += [(point, target, cost, weight) for target, weight in self._edges(step)]
        last = loop.latch if loop else self._graph.exit
        early, normal = region.add(last), region.add(last)
        for origin, target, cost, weight in links:
            end = starts.get(target, early) if target else normal
            region.points[origin].arcs.append(Arc(end if end > origin else early, cost, weight))
        return region

    def _add_loop(self, region: _Region, loop: Loop) -> list[tuple[int, Step | None, int, float]]:
        """Paths that meet a yield are not repeated. The plain model pays for the head once."""
        found, head = self._rounds[loop], len(region.points) - 1
        through, into, out = found.through, found.into_cut, found.out_of_cut
        if not found.repeats:
            return [(head, loop.end, 0, 1)]
        once = self.step_costs[loop.head.index]
        if self._is_detailed:
            once, total = 0, _weight(through + into) or 1
            through = [(_mean(through), _weight(through) / total)] if through else []
            into = [(cost, weight / total) for cost, weight in into]
            out = [(cost, weight / (_weight(out) or 1)) for cost, weight in out]
        times = found.repeats * self._weight(loop)
        links = [(head, loop.end, once + times * cost, weight) for cost, weight in through]
        if into:
            cut = region.add(loop.head, is_cut=True)
            region.points[head].arcs += [Arc(cut, once + cost, weight) for cost, weight in into]
            links += [(cut, loop.end, cost, weight) for cost, weight in out]
        return list(links)

    def _edges(self, step: Step) -> list[tuple[Step, float]]:
        """The path that skips a loop is left out."""
        if step.loop and step is step.loop.head:
            return [(edge.target, 1) for edge in step.edges if edge.when is not False]
        if not self._is_detailed or len(step.edges) == 1:
            return [(edge.target, 1) for edge in step.edges]
        chances = zip(step.edges, edge_chances(self._costs.program, step), strict=True)
        return [(edge.target, chance) for edge, chance in chances if chance]

    def _weight(self, loop: Loop) -> int:
        return self._settings.multiplier_send if loop in self._sending else 1

    def _cost(self, step: Step) -> int:
        """A yield is free. A callee that pauses has no cost that belongs to one path."""
        for effect in self._frame.effects.get(step, ()):
            if effect.kind is Kind.YIELD or (effect.frame and step in self._pauses):
                return 0
        return self._costs.of_step(step)

    def _is_pause(self, step: Step) -> bool:
        if self._is_detailed:
            return not self._frame.kinds_at(step).isdisjoint((Kind.YIELD, Kind.WAIT, Kind.POP))
        return any(effect.kind is Kind.YIELD for effect in self._frame.effects[step])

    def _counted_yields(self) -> set[Step]:
        """The tests of each `if (...) yield();` in a loop, whose author has set the pace."""
        found = set()
        for step in self._graph.steps:
            if step.loop and step.statement.kind == kinds.IF and len(step.edges) == 2:
                arm = branch_parts(step.statement).then
                following = self._graph.steps[step.index + 1 : step.index + 3]
                yields = any(
                    Kind.YIELD in self._frame.kinds_at(s)
                    and arm in (s.statement, s.statement.parent)
                    for s in following
                )
                if yields and len(arm.calls()) == 1:
                    found.add(step)
        return found

    def _upper_bound(self, loop: Loop | None) -> int:
        """The cost of all the steps of a body, or of one round."""
        if loop not in self._bounds:
            self._bounds[loop] = sum(
                self._upper_bound(inner) * max(self._costs.rounds(inner), 1) * self._weight(inner)
                if (inner := step.loop) and inner is not loop
                else self.step_costs[step.index]
                for step in self._steps(loop)
            )
        return self._bounds[loop]


def _declares_counter(step: Step) -> bool:
    code = step.code
    return bool(code and code.kind == kinds.DECLARATION and COUNTER in code.text)


def _described(choice: Choice, region: _Region) -> Split:
    parts = [
        (max(arc.cost for arc in region.points[origin].arcs if arc.point == target), -origin)
        for origin, target in zip(choice.path, choice.path[1:], strict=False)
    ]
    costliest = sorted((-place, cost) for cost, place in heapq.nlargest(_COSTLY_PARTS_SHOWN, parts))
    total = choice.before + choice.after
    return Split(
        region.steps[choice.point],
        choice.before,
        choice.after,
        start=region.steps[choice.path[0]],
        end=region.steps[choice.path[-1]],
        costly_parts=[(region.steps[at], cost) for at, cost in costliest if 10 * cost >= total],
    )


def _bars(costs: Costs | None) -> _Bars:
    return costs.items() if costs else []


def _weight(bars: _Bars) -> float:
    return sum(weight for _, weight in bars)


def _mean(bars: _Bars) -> int:
    return round(sum(cost * weight for cost, weight in bars) / (_weight(bars) or 1))
