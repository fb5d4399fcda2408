import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from yalla_lsp.errors import YallaError
from yalla_lsp.flow.inlining import naive, passes, rules
from yalla_lsp.flow.inlining.model import (
    Algorithm,
    Call,
    Function,
    Graph,
    Linkage,
    Options,
    Reason,
)
from yalla_lsp.flow.inlining.planner import plan
from yalla_lsp.flow.inlining.unit import Unit

pytestmark = pytest.mark.quick

LOOP = 8.0909
both = pytest.mark.parametrize("algorithm", Algorithm)


def function(name, size, linkage=Linkage.EXPORTED, time=None, **marks):
    marks.setdefault("declared_inline", linkage is Linkage.SHARED)
    return Function(name, size, time or 10 * size, linkage, **marks)


def call(caller, callee, frequency=1.0, **marks):
    return Call(caller, callee, frequency, size=3, time=12, **marks)


def graph(*parts):
    return Graph(*(tuple(p for p in parts if isinstance(p, kind)) for kind in (Function, Call)))


def reasons(made):
    return [decision.reason for decision in made.decisions]


@pytest.mark.parametrize(
    ("callee", "callers", "frequency", "caller_size", "expected"),
    [  # as g++ 12 prints them under -fdump-ipa-inline-details
        (function("g", 11), 1, LOOP, 15, (5, 5, -0.045309)),
        (function("g", 51, Linkage.LOCAL), 1, 1, 14, (45, -6, -0.021092)),
        (function("g", 16, Linkage.SHARED), 2, 1, 8, (10, 7, -0.012698)),
    ],
)
def test_growth_and_badness_are_gccs(callee, callers, frequency, caller_size, expected):
    parts = [callee]
    for name in "ab"[:callers]:
        parts += [function(name, caller_size), call(name, "g", frequency)]
    edge = Unit(graph(*parts), Options()).sites[0]
    overall = rules.overall_growth(edge.callee)
    assert (edge.growth, overall, rules.badness(edge, overall)) == pytest.approx(expected, abs=1e-6)


@both
@pytest.mark.parametrize(
    ("callee", "caller_marks", "call_marks", "reason"),
    [
        (function("g", 6), {}, {}, Reason.SHRINKS),
        (function("g", 20), {}, {}, Reason.EARLY),
        (function("g", 35), {}, {}, Reason.PROFITABLE),
        (function("g", 36), {}, {}, Reason.TOO_LARGE),
        (function("g", 150), {}, {"hinted": True}, Reason.PROFITABLE),
        (function("g", 150, time=20), {}, {"frequency": 99}, Reason.PROFITABLE),
        (function("g", 150, declared_inline=True), {}, {}, Reason.PROFITABLE),
        (function("g", 900, Linkage.LOCAL), {}, {}, Reason.BODY_VANISHES),
        (function("g", 900, Linkage.LOCAL, address_taken=True), {}, {}, Reason.TOO_LARGE),
        (function("g", 900, always_inline=True), {}, {}, Reason.ALWAYS_INLINE),
        (function("g", 900), {"flatten": True}, {}, Reason.FLATTEN),
        (function("g", 4, noinline=True), {"flatten": True}, {}, Reason.NOINLINE),
        (function("g", 4, Linkage.INTERPOSABLE), {}, {}, Reason.INTERPOSABLE),
        (function("other", 4), {}, {}, Reason.NO_BODY),
        (function("g", 35), {"runs_once": True}, {}, Reason.COLD),
        (function("g", 35), {"runs_once": True}, {"frequency": LOOP}, Reason.PROFITABLE),
        (function("g", 35), {}, {"frequency": 0.0004}, Reason.COLD),
        (function("g", 35, cold=True), {}, {}, Reason.COLD),
    ],
)
def test_one_call(algorithm, callee, caller_marks, call_marks, reason):
    parts = function("f", 20, **caller_marks), callee, call("f", "g", **call_marks)
    assert reasons(plan(graph(*parts), Options(algorithm))) == [reason]


def test_without_optimization_only_always_inline_counts():
    parts = [function("f", 20), function("g", 4), function("h", 90, always_inline=True)]
    made = plan(graph(*parts, call("f", "g"), call("f", "h")), Options(only_forced=True))
    assert reasons(made) == [Reason.NOT_OPTIMIZED, Reason.ALWAYS_INLINE]


@both
def test_the_estimates_follow_the_plan(algorithm):
    parts = function("f", 20, time=200), function("g", 30, Linkage.LOCAL, time=50)
    made = plan(graph(*parts, call("f", "g", 10)), Options(algorithm))
    assert (made.before.size, made.before.time) == (50, 200 + 10 * 50)
    assert (made.after.size, made.after.time) == (20 + 24, 700 - 10 * 14)
    assert made.removed == made.inlined == {"g"}


@both
def test_a_tight_budget_goes_to_the_hottest_call(algorithm):
    parts = [function("f", 100), function("g", 35), function("h", 35)]
    options = Options(algorithm, unit_growth=20, unit_floor=0)
    made = plan(graph(*parts, call("f", "g"), call("f", "h", LOOP)), options)
    assert reasons(made) == [Reason.UNIT_CAP, Reason.PROFITABLE]


@both
def test_a_borrowed_body_counts_only_where_it_is_inlined(algorithm):
    parts = function("f", 20), function("g", 30, Linkage.BORROWED), call("f", "g")
    made = plan(graph(*parts), Options(algorithm))
    assert (made.before.size, made.after.size) == (20, 44)


@both
def test_a_caller_stops_growing_at_its_cap(algorithm):
    parts = [function("f", 100), function("g", 196, declared_inline=True), *[call("f", "g")] * 20]
    made = plan(graph(*parts), Options(algorithm))
    assert reasons(made).count(Reason.PROFITABLE) == (2700 - 100) // 190
    assert set(reasons(made)) == {Reason.PROFITABLE, Reason.CALLER_CAP}


@both
def test_a_cold_call_is_weighed_again_where_its_copy_is_hot(algorithm):
    parts = [function("f", 20), function("g", 30), function("h", 35)]
    made = plan(graph(*parts, call("f", "g", 99), call("g", "h", 0.0004)), Options(algorithm))
    assert (made.decisions[1].inline, made.decisions[1].left) == (True, 1)


@both
def test_recursion_ends(algorithm):
    small = plan(graph(function("f", 20), *[call("f", "f", 0.5)] * 2), Options(algorithm))
    assert reasons(small) == [Reason.UNROLLED] * 2
    assert 400 < small.after.size <= 450
    large = plan(graph(function("f", 500), call("f", "f")), Options(algorithm))
    assert reasons(large) == [Reason.RECURSIVE]
    parts = [function(name, 6, always_inline=True, flatten=True) for name in "fgh"]
    mutual = plan(graph(*parts, call("f", "g"), call("g", "h"), call("h", "g")), Options(algorithm))
    assert any(decision.left for decision in mutual.decisions)


def test_nested_attributes_cannot_ask_for_endless_copies(monkeypatch):
    monkeypatch.setattr(passes, "MAX_FORCED_COPIES", 1000)
    parts = [function(f"f{n}", 9, Linkage.LOCAL, always_inline=True) for n in range(60)]
    parts += [call(f"f{n}", f"f{n + 1}") for n in range(60)] * 2
    assert sum(decision.left for decision in plan(graph(*parts), Options()).decisions) < 100_000


@both
def test_a_deep_chain_needs_no_deep_stack(algorithm):
    parts = [function(f"f{n}", 6, Linkage.LOCAL) for n in range(5001)]
    parts += [call(f"f{n}", f"f{n + 1}", LOOP) for n in range(5000)]
    made = plan(graph(*parts), Options(algorithm))
    assert len(made.removed) == 5000
    assert made.after.time < float("inf")


def test_a_malformed_graph_is_refused():
    with pytest.raises(YallaError, match="same name"):
        plan(graph(function("f", 4), function("f", 5)), Options())
    with pytest.raises(YallaError, match="no such function"):
        plan(graph(call("f", "g")), Options())


def random_problem(seed, algorithm=Algorithm.NAIVE):
    """Mostly acyclic, with a budget tight enough that calls compete for it."""
    chance = random.Random(seed)
    count = chance.randint(2, 40)
    functions, calls = [], []
    for caller in range(count):
        callees = [chance.randint(caller + 1, count) for _ in range(chance.randint(0, 4))]
        callees += [chance.randint(0, caller)] * (chance.random() < 0.1)
        calls += [call(f"f{caller}", f"f{n}", chance.choice([0, 0.5, 1, LOOP])) for n in callees]
        size = 3 + 3 * len(callees) + chance.choice([0, 10, 20, 60])
        linkage = chance.choice([Linkage.EXPORTED, Linkage.LOCAL, Linkage.SHARED, Linkage.BORROWED])
        functions.append(function(f"f{caller}", size, linkage, noinline=chance.random() < 0.1))
    options = Options(algorithm, chance.randint(1, 10), chance.choice([0, 10, 40, 200]), 0)
    return graph(*functions, *calls), options


def any_callees_first_order(cycles, chance):
    waiting = {members[0].cycle: members for members in cycles}
    while waiting:
        ready = [
            number
            for number, members in waiting.items()
            if not {e.callee.cycle for body in members for e in body.calls}
            & (waiting.keys() - {number})
        ]
        yield waiting.pop(chance.choice(ready))


@settings(max_examples=150)
@given(st.integers(0, 2**32))
def test_naive_does_not_depend_on_the_order_of_independent_visits(seed):
    problem, options = random_problem(seed)
    outcomes = []
    for order in range(3):
        unit = Unit(problem, options)
        unit.cycles = list(any_callees_first_order(unit.cycles, random.Random(order)))
        passes.inline_early(unit)
        naive.run(unit)
        bodies = {
            body.function.name: (body.size, body.time, [edge.site for edge in body.calls])
            for body in unit.callees_first()
        }
        outcomes.append((unit.inlined, bodies))
    assert outcomes[0] == outcomes[1] == outcomes[2]


@both
@pytest.mark.parametrize("spread", [0, 0.1])
def test_a_tight_budget_is_still_spent(algorithm, spread):
    callers = [function(f"c{i}", 10, time=2000) for i in range(500)]
    calls = [call(f"c{i}", "f", 10 + spread * i) for i in range(500)]
    options = Options(algorithm, unit_growth=10, unit_floor=0)
    made = plan(graph(function("f", 26, time=30), *callers, *calls), options)
    assert made.after.size - made.before.size == 500


@given(st.integers(0, 2**32), st.sampled_from(Algorithm))
def test_a_plan_keeps_its_promises(seed, algorithm):
    problem, options = random_problem(seed, algorithm)
    made = plan(problem, options)
    early = Unit(problem, options)
    passes.inline_early(early)
    assert made.after.size <= early.cap(early.size)
    assert made.after.time <= made.before.time * (1 + 1e-9)
    assert not made.inlined & {f.name for f in problem.functions if f.noinline}
    assert not any(d.left for d in made.decisions if d.call.callee in made.removed)
    assert made == plan(problem, options)
