import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.substitute.logic.readings import library
from yalla_lsp.substitute.header.slicing import Slice, index_names

pytestmark = pytest.mark.quick


def sliced(text, *uses, bodies=()):
    """The lines that are kept, from 0, after each list of words has come into use."""
    blocks = library(text)
    index = index_names(blocks, range(len(blocks)))
    chosen = Slice(blocks, lambda name: index.get(name, ()), lambda _, e: e.names[0] in bodies, ())
    for words in uses:
        chosen.use(words.split())
    return {
        blocks[number].line + entity.first - 1
        for number in range(len(blocks))
        for entity in blocks[number].walk()
        if entity in chosen.selected
    }


def test_name_brings_every_declaration_of_it_and_what_they_mention():
    text = "typedef int Id;\nId find(int);\nnamespace n {\nvoid find(char);\nvoid lose();\n}"
    assert sliced(text, "find") == {0, 1, 2, 3, 5}


def test_only_a_kept_body_brings_what_it_calls():
    text = "int helper();\ninline int api() { return helper(); }"
    assert sliced(text, "api") == {1}
    assert sliced(text, "api", bodies=["api"]) == {0, 1}
    assert sliced(text, "", bodies=["api"]) == set()


def test_body_that_callers_need_always_stays():
    assert sliced("int helper();\nconstexpr int api() { return helper(); }", "api") == {0, 1}


MEMBERS = "struct S {\nint field;\nS();\nvirtual void hook();\nvoid used();\nvoid unused();\n};"


def test_class_keeps_what_takes_effect_unnamed():
    assert sliced(MEMBERS, "S used") == {0, 1, 2, 3, 4}


def test_class_template_stays_whole():
    assert sliced(f"template <class T> {MEMBERS}", "S") == {0, 1, 2, 3, 4, 5}


def test_operator_waits_for_its_class_unless_something_converts_to_that():
    text = """\
struct First {};
struct Strict {};
struct Loose { Loose(int); };
bool operator==(First, First);
bool operator==(Strict, Strict);
bool operator==(Loose, Loose);"""
    assert sliced(text, "") == {0, 2, 3, 5}  # the first hides those of outer namespaces
    assert sliced(text, "", "Strict") == {0, 1, 2, 3, 4, 5}


def test_overload_that_deduction_rules_out_returns_with_explicit_arguments():
    text = "template <class T> struct Box {};\nvoid put(int);\ntemplate <class T> void put(Box<T>);"
    assert sliced(text, "put") == {1}
    assert sliced(text, "put", "put<") == {0, 1, 2}


def test_names_that_the_language_looks_up_stay():
    assert sliced("int* begin(int);\nint* middle(int);", "") == {0}


@given(st.lists(st.sets(st.integers(0, 7), max_size=2), min_size=8, max_size=8), st.data())
def test_slice_is_what_the_uses_reach_in_any_order(calls, data):
    text = "\n".join(
        f"inline void f{n}() {{ {' '.join(f'f{callee}();' for callee in callees)} }}"
        for n, callees in enumerate(calls)
    )
    roots, kept = data.draw(st.lists(st.integers(0, 7))), data.draw(st.sets(st.integers(0, 7)))
    reached = set(roots)
    for _ in calls:
        reached |= {callee for n in reached & kept for callee in calls[n]}
    assert sliced(text, *(f"f{n}" for n in roots), bodies={f"f{n}" for n in kept}) == reached
