import pytest
from hypothesis import given
from hypothesis import strategies as st

from yalla_lsp.substitute.analysis.indentation import suspects


def may_mislead(code):
    return any(suspects(code))


pytestmark = pytest.mark.quick

GUARDS = ["if (f(a))", "if constexpr (a)", "for (a; b; c)", "while (a)"]


@pytest.mark.parametrize("guard", [*GUARDS, "if (a) {} else"])
@pytest.mark.parametrize(
    "rest",
    ["\n  one();\n  two();", " one(); two();", "\n\tone();\n        two();", ";\n{ two(); }"],
)
def test_statement_that_looks_guarded(guard, rest):
    assert may_mislead(guard + rest)


@pytest.mark.parametrize(
    "code",
    [
        "if (a)\n  one();\nelse if (b)\n  two();\nelse\n  three();\nfour();",
        "do {\n  one();\n} while (a); two();",
        "{ if (a) one(); }",
        "if (a)\n  run([] { one(); two(); });\nthree();",
    ],
)
def test_clear_code(code):
    assert not may_mislead(code)


def guarded(inner):
    def write(guard, statements, has_braces):
        body = [f"  {line}" for s in statements[: None if has_braces else 1] for line in s]
        return [f"{guard} {{", *body, "}"] if has_braces else [guard, *body]

    return st.builds(write, st.sampled_from(GUARDS), st.lists(inner, min_size=1), st.booleans())


@given(st.lists(st.recursive(st.just(["call();"]), guarded, max_leaves=6), max_size=4))
def test_conventional_indentation_never_misleads(statements):
    assert not may_mislead("\n".join(line for statement in statements for line in statement))


@given(st.lists(st.sampled_from([*"if else for while constexpr a ( ) { } ;".split(), "\n"])))
def test_half_typed_code_gets_an_answer(tokens):
    assert may_mislead(" ".join(tokens)) in (True, False)
