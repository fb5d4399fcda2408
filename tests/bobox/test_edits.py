"""The edits follow the code around them, and broken code gets none."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.bobox.boxes import PRELUDE, analyze, applied, box, expand, fixed, yield_at
from yalla_lsp.flow.tree import MAX_DEPTH

HEAD = PRELUDE + "#define LISTED BOBOX_BOX_INPUTS_LIST(left, 0, right, 1)\n"

# What a fix adds stands between « and ».
CLASSES = [
    """
class a : public bobox::basic_box
{
\tLISTED;
public:
\tvirtual void sync_body() BOBOX_OVERRIDE
\t{
\t\tpop(right); pop(left);
«\t\tunsigned yield_rounds = 0;
»\t\tfor (int i = 0; i < 1000; ++i)
«\t\t{
»\t\t\twork(); // why
«\t\t\tif (++yield_rounds % 50 == 0) yield();
\t\t}
»\t}
private:
\tint last;
«
protected:
\tvirtual void init_impl() BOBOX_OVERRIDE
\t{
\t\tprefetch(left);
\t\tprefetch(right);
\t}
»}
;""",
    """
namespace n {
  struct a : bobox::basic_box {
    LISTED;
   protected:
    void sync_body() override {
      pop(left);
    }

«    void init_impl() override {
      prefetch(left);
    }
»  };
}""",
    """
struct a : bobox::basic_box {
   LISTED;
   void init_impl() override {«
      prefetch(left);
      prefetch(right);
   »}
   void sync_body() override {
      pop(left); pop(right);
   }
};""",
    """
struct a : bobox::basic_box {
    LISTED;
    void init_impl() override {« prefetch(left);» work(); }
    void sync_body() override { pop(left); }
};""",
    """
struct a : bobox::basic_box {
    LISTED;
    void init_impl() override { // caf\xe9, and a } in a comment
«        prefetch(left);
»#ifdef NEVER
        work();
#endif
    }
    void sync_body() override { pop(left); }
};""",
    """
struct a : bobox::basic_box {
    LISTED;
    void init_impl() override;
    void sync_body() override { pop(left); }
};
void a::init_impl() {
«  prefetch(left);
»  work();
}""",
    """
struct a : bobox::basic_box {
    void sync_body() override {
        int yield_rounds = number();
        if (yield_rounds)« {»
«            unsigned yield_rounds2 = 0;
»            for (int i = 0; i < 1000; ++i) {
«                if (++yield_rounds2 % 21 == 0) yield();
»                if (flag() && i) continue;
                work(); number();
            }
«        }
»    }
};""",
]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("marked", CLASSES, ids=range(len(CLASSES)))
def test_style(marked, line_end):
    marked = (HEAD + expand(marked)).replace("\n", line_end)
    assert fixed(re.sub("«[^»]*»", "", marked)) == re.sub("[«»]", "", marked)


def test_fixes_may_be_applied_one_at_a_time():
    text = box("pop(left); pop(right);\nfor (int i = 0; i < 999; ++i)\n    work();")
    for _ in range(3):
        text = applied(text, [analyze(text).findings[-1].fix])
    assert analyze(text).findings == []
    assert text.count("init_impl") == 1


BUSY = box(
    """
auto envelope = pop(left);
{ std::lock_guard<std::mutex> held(mutex); for (int i = 0; i < 999; ++i) first(); }
if (flag()) for (int i = 0; i < 999; ++i) work(); else last();
pop(right);
""",
    "void init_impl() override { prefetch(right); }",
)


@settings(max_examples=40)
@given(st.integers(BUSY.index("class subject"), len(BUSY)), st.sampled_from([1, 4, 30, 999]))
def test_half_typed_code_is_made_no_worse(start, length):
    text = BUSY[:start] + BUSY[start + length :]
    report = analyze(text, is_valid=False)
    cursor = yield_at(text, start)
    for fixes in ([finding.fix for finding in report.findings], [cursor] if cursor else []):
        if fixes:
            assert len(analyze(applied(text, fixes), is_valid=False).errors) <= len(report.errors)


def test_an_error_costs_only_its_own_box():
    sound = box("pop(left);")
    broken = sound[sound.index("class subject") :].replace("subject", "other")
    report = analyze(sound + broken.replace("pop_", "std::lock_gu held; pop_"), is_valid=False)
    assert [finding.message.split()[0] for finding in report.findings] == ["subject"]


def test_deep_nesting():
    def chain(length):
        return box("pop(left);" + " else ".join(["if (flag()) work();"] * length))

    assert "bobox-prefetch" in [finding.code for finding in analyze(chain(300)).findings]
    [refusal] = analyze(chain(MAX_DEPTH), is_valid=False).errors
    assert "nests more than 1,000 levels" in refusal.message
