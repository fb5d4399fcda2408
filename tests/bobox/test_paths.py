"""The search for cuts, against one that lists every path."""

from fractions import Fraction

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from yalla_lsp.bobox.yields.paths import Arc, Paths, Point

pytestmark = pytest.mark.quick


@st.composite
def bodies(draw):
    """Each point but the last leads to one or two later ones; some hold a yield already."""
    size = draw(st.integers(3, 9))
    points = []
    for index in range(size - 1):
        later = st.integers(index + 1, min(index + 3, size - 1))
        targets = draw(st.lists(later, min_size=1, max_size=2))
        arcs = [Arc(target, draw(st.integers(0, 40)), 1) for target in targets]
        points.append(Point(arcs, is_cut=index > 0 and draw(st.integers(0, 7)) == 0))
    return [*points, Point()]


def listed(points, cuts, by_chance):
    """The cost, the weight and the points of each path."""
    chance = dict.fromkeys(range(len(points)), 0) | {0: 1}
    for index, point in enumerate(points):
        for arc in point.arcs:
            chance[arc.point] += chance[index] * arc.weight

    def onward(index, cost, weight, visited):
        for arc in points[index].arcs:
            path = cost + arc.cost, weight * arc.weight, [*visited, arc.point]
            is_end = arc.point in cuts or not points[arc.point].arcs
            yield from [path] if is_end else onward(arc.point, *path)

    for start in {0} | {cut for cut in cuts if chance[cut]}:
        yield from onward(start, 0, chance[start] if by_chance else 1, [start])


def badness(points, cuts, threshold, by_chance):
    return sum(
        abs(cost - threshold) * weight for cost, weight, _ in listed(points, cuts, by_chance)
    )


@settings(max_examples=400)
@given(bodies(), st.integers(5, 60), st.booleans(), st.integers(0, 8))
def test_each_cut_is_a_best_one_and_none_is_left(points, threshold, by_chance, forbidden):
    if by_chance:
        for point in points:
            point.arcs = [arc._replace(weight=Fraction(1, len(point.arcs))) for arc in point.arcs]
    cuts = {index for index, point in enumerate(points) if point.is_cut}

    assume(not by_chance or max(c for c, _, _ in listed(points, cuts, True)) <= 4 * threshold)

    def options():
        long = [on for cost, _, on in listed(points, cuts, by_chance) if cost > threshold]
        candidates = {index for on in long for index in on[1:-1]} - {forbidden}
        return {
            index: badness(points, cuts | {index}, threshold, by_chance) for index in candidates
        }

    for choice in Paths(points, threshold, by_chance).choose(lambda index: index != forbidden):
        outcomes = options()
        assert outcomes[choice.point] == min(outcomes.values())
        assert outcomes[choice.point] < badness(points, cuts, threshold, by_chance)
        through = [cost for cost, _, on in listed(points, cuts, by_chance) if choice.point in on]
        assert choice.before + choice.after == max(through)
        cuts.add(choice.point)
    assert all(after >= badness(points, cuts, threshold, by_chance) for after in options().values())


def test_a_long_stretch_is_cut_in_one_pass_but_not_inside_a_branch():
    points = []
    for n in range(0, 3000, 3):
        points += [Point([Arc(n + 1, 0, 0.5), Arc(n + 2, 0, 0.5)])]
        points += [Point([Arc(n + 3, 8, 1)]), Point([Arc(n + 3, 12, 1)])]
    cuts = sorted(c.point for c in Paths([*points, Point()], 100, True).choose(lambda _: True))
    assert cuts[:96] == list(range(30, 2881, 30))


def test_more_paths_than_a_float_can_count():
    points = [Point([Arc(n + 1, 1, 1), Arc(n + 1, 2 + n % 7, 1)]) for n in range(1200)] + [Point()]
    cuts = sorted(choice.point for choice in Paths(points, 2000, False).choose(lambda _: True))
    assert len(cuts) == 3
    assert all(abs(cut - even) < 10 for cut, even in zip(cuts, (300, 600, 900), strict=True))
