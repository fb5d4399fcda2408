"""Control flow, trip counts, frequencies and costs."""

import pytest

from tests.bobox.boxes import PRELUDE, parsed
from yalla_lsp.flow import kinds
from yalla_lsp.flow.cost import DetailedCosts, Prices
from yalla_lsp.flow.frequency import frequencies
from yalla_lsp.flow.program import Program


def function(body, before=""):
    unit = parsed(f"{PRELUDE}{before}\nvoid subject(int x) {{ {body} }}")
    *_, last = unit.cursor.get_children()
    return Program(unit).function(last)


def test_trip_counts():
    heads = {
        "int i = 0; i < 10; ++i": 10,
        "int i = 0; i <= 10; i += 3": 4,
        "int i = 10; i > 0; i--": 10,
        "int i = 0; i != 6; i += 2": 3,
        "int i = 5; i < 5; ++i": 0,
        "int i = 0; i < x; ++i": None,
        "int i = 0; i < 10; --i": None,
        "int i = 0; i < 10;": None,
        "; x < 10; ++x": None,
        ";;": None,
        'char c : "abc"': 4,
    }
    graph = function("".join(f"for ({head}) work();" for head in heads)).graph
    assert [loop.trips for loop in graph.loops] == list(heads.values())


def test_edges():
    graph = function(
        "for (; x; --x) { if (x > 1) continue; if (x > 2) break; first(); } last();"
    ).graph

    def following(step):
        targets = [edge.target for edge in step.edges]
        return [text for t in targets for text in ([t.code.text] if t.code else following(t))]

    assert {step.code.text: following(step) for step in graph.steps if step.code} == {
        "x": ["x > 1", "last()"],
        "x > 1": ["continue", "x > 2"],
        "continue": ["--x"],
        "x > 2": ["break", "first()"],
        "break": ["last()"],
        "first()": ["--x"],
        "--x": ["x"],
        "last()": [],
    }


def test_frequencies():
    subject = function("if (x > 0) [[likely]] first(); for (int i = 0; i < 7; ++i) last();")
    runs = frequencies(subject.program, subject.graph)
    by_text = {step.code.text: count for step, count in runs.items() if step.code}
    assert (by_text["first()"], by_text["last()"]) == pytest.approx((0.9, 7))


def test_cost_looks_into_callees_and_survives_recursion():
    subject = function("twice(); subject(x);", "void twice() { work(); work(); }")
    cost = DetailedCosts(subject.program, Prices()).of_function(subject)
    assert cost == (1 + 2 * 41) + (1 + 40)


def test_captures_run_but_the_body_of_a_lambda_does_not():
    subject = function("auto f = [this_one = number(), &x] { work(); }; last();")
    assert [child.kind for child in subject.body.children] == [kinds.DECLARATION, kinds.CALL]
    assert [call.text for call in subject.body.calls()] == ["number()", "last()"]
