import pytest
from hypothesis import given
from hypothesis import strategies as st

from yalla_lsp.syntax.written import BYTE_ORDER_MARK, Written

pytestmark = pytest.mark.quick

CODE = ["int a;", '"// text"', '"\\"/*"', "'\"'", "u8'/'", "1'000", 'R"x(/*)")x"', "a / b"]
COMMENTS = ["/**/", '/* " */', "/* ' // */", "/* one\n two */", "// it's\n"]
PIECES = st.lists(st.sampled_from([*CODE, *COMMENTS, "\n"]))


@given(PIECES)
def test_comments_go_and_code_keeps_its_line_and_column(pieces):
    def blank(piece):
        return "".join(c if c == "\n" or piece in CODE else " " for c in piece)

    expected = " ".join(map(blank, pieces)).split("\n")
    assert Written(" ".join(pieces)).lines[1:] == [line.rstrip() for line in expected]


@given(PIECES)
def test_line_ends_and_a_byte_order_mark_make_no_difference(pieces):
    text = " ".join(pieces)
    assert Written(BYTE_ORDER_MARK + text.replace("\n", "\r\n")).lines == Written(text).lines


@pytest.mark.parametrize(
    "comment",
    ["// fall through", "/* FALLTHRU */", "/* a /* b */", "// goes on \\\nhere", "// \xe2\x80\xae"],
)
def test_comment_that_a_compiler_reads_or_warns_of_stays(comment):
    written = Written(f"f(); {comment}\n")
    assert written.text(1, len(written.lines)) == f"f(); {comment}\n"


@pytest.mark.parametrize(
    ("text", "directives"),
    [
        ("#if A\n  #  else\n#\n", [(1, 1, "if"), (2, 2, "else"), (3, 3, "")]),
        ("#define A \\\n#b \\\n  c\n#undef A", [(1, 3, "define"), (4, 4, "undef")]),
        ("#define A /* one\n two */ 1\nint a;", [(1, 2, "define")]),
        ("/* note */ #include <a>", [(1, 1, "include")]),
        ("/*\n#define A\n*/\n// #undef A", []),
        ('auto s = R"(\n#define A\n)";', []),
        ('auto s = "a\\\n#b";', []),
        ("#define A \\", [(1, 1, "define")]),
    ],
)
def test_directives(text, directives):
    assert Written(text).directives == directives


def test_ranges_of_lines():
    written = Written("#if A\n\nint a; // one\n// two\n#endif\n#undef A\n")
    assert written.significant(2, 6) == [3, 5, 6]
    assert written.directives_in(2, 5) == [(5, 5, "endif")]
    assert written.directives_before(6) == 2


@pytest.mark.parametrize(
    ("text", "is_closed"),
    [("f(a)", True), ("f(a,", False), ("f(\"(\", '(') // (", True), ("#define A (\nf()", True)],
)
def test_only_the_parentheses_of_code_count(text, is_closed):
    assert Written(text).closes_its_parentheses(1, 2) == is_closed


def test_standalone_lines_read_no_file():
    written = Written("#pragma once\n#include \\\n<a>\n#pragma pack()\nint a;")
    assert written.standalone(1, 5) == (0, "\n\n\n#pragma pack()\nint a;", 0)


@given(st.lists(st.sampled_from(["#if A", "#ifdef B", "#elif C", "#else", "#endif", "int a;"])))
def test_standalone_lines_open_and_close_just_enough_conditionals(lines):
    opened, text, to_close = Written("\n".join(lines)).standalone(1, len(lines))
    depth, spare = opened, opened
    for line in text.splitlines():
        if line.startswith("#e"):
            spare = min(spare, depth - 1)
        depth += line.startswith("#if") - (line == "#endif")
    assert (spare, depth) == (0, to_close)
