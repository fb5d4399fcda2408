import pytest
from hypothesis import given
from hypothesis import strategies as st

from yalla_lsp.errors import YallaError
from yalla_lsp.rewrite.apply import apply_edits
from yalla_lsp.rewrite.model import Edit
from yalla_lsp.substitute import marking
from yalla_lsp.syntax.declarations import BUILT_IN_TEMPLATES, NestingError, scan_flat
from yalla_lsp.syntax.directives import includes, preamble_end
from yalla_lsp.syntax.kinds import Kind
from yalla_lsp.syntax.lexer import UnbalancedError, group_end

pytestmark = pytest.mark.quick

DECLARATIONS = [
    ("int f(int a = g(1)) { return '}'; }", Kind.FUNCTION, "f"),
    ("A::A() : b{1}, c(2), d<int>{3} {}", Kind.FUNCTION, "A"),
    ("template <class T, bool = (1 > 2)> A<T>::~A() noexcept(true) {}", Kind.FUNCTION, "~A"),
    ("bool operator<(A, A) { return 1 < 2; }", Kind.FUNCTION, "operator<"),
    ("auto operator()[[nodiscard]](int) -> int { return 0; }", Kind.FUNCTION, "operator()"),
    ("static T (max)() { return {}; }", Kind.FUNCTION, "max"),
    ("template <class T> requires requires(T t) { t; } void g(T) {}", Kind.FUNCTION, "g"),
    ("void h() try { } catch (int) { } catch (...) { }", Kind.FUNCTION, "h"),
    ("struct alignas(8) S final : B<int> { int x; };", Kind.CLASS, "S"),
    ("enum class E : unsigned char;", Kind.ENUM, "E"),
    ("typedef void (*Callback)(int);", Kind.ALIAS, "Callback"),
    ('const char* s = R"x(}";)x";', Kind.VARIABLE, "s"),
    ("auto l = [] { return 1'000; };", Kind.VARIABLE, "l"),
    ("template <class A> if_<A::n>=2, A>::type f(A) {}", Kind.FUNCTION, "f"),
    ("char (&array_of(int))[2] { throw 0; }", Kind.OTHER, None),
    ("namespace n {", Kind.NAMESPACE, "n"),
    ('extern "C" {', Kind.NAMESPACE, None),
    ("}", Kind.CLOSING, None),
]
GAPS = st.sampled_from([" ", "\n", "\r\n", "/* { */", "// }'\n", '\n# 4 "a{.h" 3\n'])


def scan(text):
    return scan_flat(text, set(BUILT_IN_TEMPLATES))


@given(st.lists(st.tuples(st.sampled_from(DECLARATIONS), GAPS)))
def test_declarations_are_found_whatever_their_neighbours(parts):
    text = "".join(declaration[0] + gap for declaration, gap in parts)
    found = [(text[d.start : d.end], d.kind, d.names[0] if d.names else None) for d in scan(text)]
    assert found == [declaration for declaration, _ in parts]


@given(
    st.lists(st.sampled_from("{ } ( ) < > ; : :: = , a class enum template operator try".split()))
)
def test_nonsense_is_scanned_or_refused(tokens):
    text = " ".join(tokens)
    try:
        found = scan(text)
    except UnbalancedError:
        return
    assert all(0 <= d.start <= d.end <= len(text) for d in found)


def test_nesting_has_a_limit():
    with pytest.raises(NestingError):
        scan("struct a {" * 10_000)


def test_brackets_in_comments_and_literals_do_not_count():
    body = "{ f('{', \"}\\\"\"); /* } */ // }\n 1'0; }"
    assert group_end(body + " }", 0) == len(body)


def test_preamble_runs_to_the_end_of_an_enclosing_conditional():
    preamble = "#include <a>\n#if X\n#include <b>\n#endif\n"
    assert preamble_end(f"{preamble}#define Y\n// #include <c>") == len(preamble)


@given(
    st.sampled_from(["#include <a>", '  #  include"b c.h"', "#include /* x */ <a/b.h>"]),
    st.sampled_from(["", " ", "\t// caf\xe9", " /* one\ntwo */"]),
    st.sampled_from(["", "\n", "\r\nint x;"]),
    st.booleans(),
)
def test_restoring_undoes_substituting(tmp_path_factory, include, comment, rest, in_source):
    text = include + comment + rest
    (found,) = includes(text)
    header = tmp_path_factory.getbasetemp() / "a.yalla.hpp"
    edits = marking.replace(text, found, header) if in_source else marking.mark(text, found)
    edited = apply_edits(text, edits)
    (found,) = includes(edited)
    assert marking.is_substituted(edited, found)
    assert apply_edits(edited, marking.restore(edited, found)) == text


def test_overlapping_edits_are_refused():
    with pytest.raises(YallaError, match="overlap"):
        apply_edits("abcdef", [Edit(0, 3, "x"), Edit(2, 4, "y")])


def outline(text, found):
    return [(d.kind, text[d.start : d.end]) for d in found]


PLAIN_DECLARATIONS = [text for text, kind, _ in DECLARATIONS if kind != Kind.NAMESPACE]
OPENINGS = ["namespace a {", "namespace {", "inline namespace v1 {", 'extern "C" {']


@given(st.lists(st.tuples(st.sampled_from([*PLAIN_DECLARATIONS, *OPENINGS, "}"]), GAPS)))
def test_flat_scan_takes_openings_and_closings_that_do_not_pair_up(parts):
    text = "".join(piece + gap for piece, gap in parts)
    kinds = {text: kind for text, kind, _ in DECLARATIONS} | {"}": Kind.CLOSING}
    expected = [(kinds.get(piece, Kind.NAMESPACE), piece) for piece, _ in parts]
    assert outline(text, scan_flat(text, set())) == expected


def test_flat_scan_keeps_a_classs_members():
    (_, found, _) = scan_flat("namespace n { struct S { int a; void f() {} }; }", set())
    assert [member.names for member in found.members] == [("a",), ("f",)]


def test_flat_scan_remembers_templates_for_the_next_stretch():
    templates = set()
    scan_flat("template <int, int> int sum = 0;", templates)
    assert "sum" in templates
    assert scan_flat("int a = sum<1, b>, c;", templates)[0].names == ("a", "c")


@pytest.mark.parametrize("text", ["int f() {", "struct S { int a;", "int a", "template <class T>"])
def test_flat_scan_refuses_text_that_ends_inside_a_declaration(text):
    with pytest.raises(UnbalancedError):
        scan_flat(text, set())
