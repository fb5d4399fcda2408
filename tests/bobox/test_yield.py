"""Where yields go. In a case, `$` marks each place; `HALF;` costs a little under the threshold."""

# ruff: noqa: E501 (a case reads best on one line)
import re

import pytest

from tests.bobox.boxes import analyze, applied, box, fixed, yield_at
from yalla_lsp.project.settings import Settings, YieldSettings

HALF = "void half() { for (int i = 0; i < 45; ++i) work(); }\n"
HOLD = "struct hold { hold() { mutex.lock(); } ~hold() { mutex.unlock(); } };"
PLAIN = Settings(yield_complex=YieldSettings(model="plain"))


def settings(**keys):
    return Settings(yield_complex=YieldSettings(**keys))


def yields(text, given=None):
    return [f for f in analyze(text, given or Settings()).findings if f.code == "bobox-yield"]


def check(body, members="", before="", given=None):
    marked = box(body.replace("HALF", "half()"), members, HALF + before)
    text = marked.replace("$", "")
    result = text
    for finding in reversed(yields(text, given)):
        result = f"{result[: finding.start]}${result[finding.start :]}"
    assert result == marked
    return fixed(text, given or Settings())


@pytest.mark.parametrize(
    "body",
    [
        "HALF; work();",
        "HALF; $HALF;",
        "HALF; $HALF; $HALF; $HALF;",
        "HALF; yield(); HALF;",
        "HALF; wait(); HALF;",
        "HALF; pop(left); HALF;",
        "if (flag()) HALF; else HALF;",
        "if (flag()) { HALF; $HALF; }",
        "HALF; $if (flag()) HALF; else HALF;",
        "if (false) { HALF; HALF; }",
        "switch (number()) { case 1: break; case 2: HALF; $HALF; }",
        "try { HALF; $HALF; } catch (...) { HALF; HALF; }",
        "for (int i = 0; i < 1; ++i) for (int j = 0; j < 1; ++j) HALF;",
        "for (int i = 0; i < 0; ++i) { HALF; HALF; }",
        "$for (int i = 0; i < 1000; ++i) work();",
        "for (int i = 0; i < 1000; ++i) $for (int j = 0; j < 1000; ++j) work();",
        "$for (int i = 0; i < 100; ++i) for (int j = 0; j < 10; ++j) work();",
        "for (int i = 0; i < 1000; ++i) { work(); if (i % 50 == 0) yield(); }",
        "for (int i = 0; i < 1000; ++i) { work(); if (i % 50 == 0) { yield(); } }",
        "for (int i = 0; i < 1000; ++i) { pop(left); work(); }",
        "for (int i = 0; i < number(); ++i) work();",
        "for (int i = 0; i < 60; ++i) work();",
        "$for (int i = 0; i < 25; ++i) send();",
        "auto e = pop(left); $for (unsigned i = 0; i < e->get_size(); ++i) work();",
        "auto n = pop(left)->get_size(); $for (unsigned i = 0; i < n; ++i) work();",
        "int sum = 0; for (unsigned i = 0, n = pop(left)->get_size(); i < n; ++i) sum += i;",
        "$for (;;) { HALF; if (flag()) break; }",
        "$while (flag()) { if (flag()) continue; HALF; }",
        "$do HALF; while (flag());",
        "switch (number()) { case 1: $while (flag()) for (int i = 0; i < 9; ++i) work(); case 2: break; }",
        "if (flag()) goto end; $for (int i = 0; i < 1000; ++i) work(); end: ;",
        "auto f = [] { HALF; }; f(); $f();",
        "auto f = [] { HALF; HALF; }; (void)f;",
        "HALF;\n// yalla: ignore bobox-yield\nHALF;",
        "for (int i = 0; i < 1000; ++i) work(); // yalla: ignore bobox-yield",
    ],
)
def test_detailed_model(body):
    check(body)


VECTOR = "std::vector<int> v; "
ROWS = "auto e = pop(left); unsigned size = 0; size = e->get_size(); "


@pytest.mark.parametrize(
    "body",
    [
        ROWS + "auto n = std::min(size, 100000u); $for (unsigned i = 0; i < n; ++i) work();",
        ROWS + "for (unsigned i = 0; i < std::min(size, 8u); ++i) work();",
        ROWS + "$for (unsigned i = 0; i < (size < 500 ? size : 500); ++i) work();",
        ROWS + "unsigned i = 0, left = size - i; $while (left--) work();",
        ROWS + "for (unsigned i = 0; i + 4 <= size; i += 4) work();",
        ROWS + "for (unsigned i = 0; i < size % 4; ++i) work();",
        "$for (int i = 0; i < std::min(number(), 100000); ++i) work();",
        "$for (int i = 0; i < std::min(500, 900); ++i) work();",
        "int n = 5000; $while (n > 0) { work(); --n; }",
        "while (number() != 5000) work();",
        VECTOR + "$for (int value : v) send();",
        VECTOR + "$for (std::size_t i = 0; i < v.size(); ++i) send();",
        VECTOR + "$for (auto at = v.begin(); at != v.end(); ++at) work();",
        VECTOR + "$while (!v.empty()) { work(); v.pop_back(); }",
        VECTOR + "for (int value : v) { send(); wait(); }",
        "for (int value : {1, 2, 3}) send();",
        "$for (int i = 0; i < number(); ++i) send();",
    ],
)
def test_loops_over_data(body):
    check(body)


def test_a_bound_that_is_kept_in_a_field():
    members = "unsigned rows; void fetch() { rows = pop(left)->get_size(); }"
    check("fetch(); $for (unsigned i = 0; i < rows; ++i) work();", members)


@pytest.mark.parametrize(
    "step",
    [
        "a[i] = 0",
        "v[i] = v.at(i) + std::max(v[0], 1)",
        "v.push_back(std::toupper(a[i]))",
        "std::memcpy(a + i, a, 4)",
        "e->get_data<int>(column_index_type(0))[i] = 0",
        "a[i] = twice(i)",
        "a[i] = s < s + 'x' || e != nullptr",
    ],
)
def test_light_loops_are_left_alone(step):
    before = "#include <cstring>\nint twice(int n) { return 2 * n; }"
    members = "int a[1024]; std::vector<int> v; std::string s; bobox::envelope_ptr_type e;"
    check(f"for (int i = 0; i < 1024; ++i) {step};", members, before)
    check(
        f"$for (int n = 0; n < 2048; ++n) for (int i = 0; i < 1024; ++i) {step};", members, before
    )


def test_light_loops_in_a_template_are_left_alone():
    loop = "for (int i = 0; i < 1024; ++i) v.at(i) = std::max(T(), T(1));"
    text = "template <class T> struct a : bobox::basic_box { std::vector<T> v; void sync_body() { LOOP } };"
    assert yields(box("") + text.replace("LOOP", loop)) == []
    assert yields(box("") + text.replace("LOOP", loop.replace("std::max", "T::slow"))) != []


@pytest.mark.parametrize(
    ("step", "is_certain"),
    [
        ("a[i] = 0", False),
        ("x += a[i] * 3", False),
        ("x = x * 31 + a[i]", False),
        ("y = y * 31 + a[i]", True),
        ("work()", True),
    ],
)
def test_a_counter_is_not_certain_where_it_may_slow_the_loop(step, is_certain):
    [finding] = yields(
        box(f"unsigned y = 0; for (int i = 0; i < 9000000; ++i) {step};", "unsigned x, *a;")
    )
    assert finding.is_certain == is_certain


@pytest.mark.parametrize("step", ["std::sort(v.begin(), v.end())", "std::cout << i", "hook()"])
def test_heavy_calls_into_the_library(step):
    check(f"$for (int i = 0; i < 1024; ++i) {step};", VECTOR + "std::function<void()> hook;")


LONG = "for (int i = 0; i < 1000; ++i) work();"
HEAVY, MARKED = f"void heavy() {{ {LONG} }}", f"void heavy() {{ ${LONG} }}"


@pytest.mark.parametrize(
    ("members", "body"),
    [
        (MARKED, "heavy(); HALF; heavy(); // heavy"),
        (MARKED + " void outer() { if (flag()) this->heavy(); }", "outer(); outer();"),
        ("virtual " + MARKED, "heavy();"),
        ("void heavy() { pop(left); half(); $half(); }", "heavy();"),
        (
            "void heavy(int n) { $for (int i = 0; i < n; ++i) work(); }",
            "heavy(pop(left)->get_size());",
        ),
        ("void heavy(int n) { for (int i = 0; i < n; ++i) work(); }", "heavy(3);"),
        (MARKED + " struct other { void heavy() {} ~other() { heavy(); } };", "heavy();"),
        # Some caller may not yield
        (HEAVY + " ~subject() { heavy(); }", "heavy();"),
        (HEAVY + " void outer() { heavy(); } void init_impl() override { outer(); }", "outer();"),
        (HEAVY, "heavy(); yield(); std::lock_guard<std::mutex> held(mutex); heavy();"),
        (HEAVY, "std::unique_lock<std::mutex>{mutex}, heavy();"),
        (HEAVY, "bool done = (std::unique_lock<std::mutex>{mutex}, heavy(), true);"),
        (HEAVY + " void outer() { suspend(); heavy(); resume(); }", "outer();"),
        (HEAVY, "heavy(); auto pointer = &subject::heavy;"),
        (HEAVY, "heavy(); std::function<void()> later = [this] { heavy(); };"),
        (HEAVY + "\n#ifdef OTHER\nvoid other() { heavy(); }\n#endif", "heavy();"),
        (HEAVY + "\n#define RUN heavy()\n~subject() { RUN; }", "heavy();"),
        ("void heavy() { std::lock_guard<std::mutex> held(mutex); " + LONG + " }", "heavy();"),
    ],
)
def test_helpers(members, body):
    check(body, members)


def test_a_helper_of_a_body_that_a_base_defines():
    base = "struct b : bobox::basic_box { virtual void step() = 0; void sync_body() { step(); } };"
    heir = f"struct a : b {{ void step() override; }}; void a::step() {{ {LONG} }}"
    assert "yield();" in fixed(box("") + base + heir)
    assert yields(box("") + base + heir + "void outside(b& box) { box.step(); }") == []


@pytest.mark.parametrize(
    ("members", "before"), [("", HEAVY), (HEAVY.replace("()", "() const", 1), "")]
)
def test_a_helper_that_cannot_yield_is_reported_without_a_fix(members, before):
    [finding] = yields(box("heavy();", members, before))
    assert not finding.fix and "make heavy a non-const method" in finding.message
    assert yields(box("heavy(); // yalla: ignore bobox-yield", members, before)) == []


def test_a_long_lambda_is_reported_without_a_fix():
    [finding] = yields(box(f"auto heavy = [] {{ {LONG} }}; heavy();"))
    assert not finding.fix and "make the lambda a" in finding.message


def test_a_bound_that_is_a_template_argument():
    loop = "for (int i = 0; i < N; ++i) work();"
    text = f"template <int N> struct a : bobox::basic_box {{ void sync_body() {{ {loop} }} }};"
    assert "yield();" in fixed(box("") + text)


NEST = "for (int i = 0; i < 1; ++i) for (int j = 0; j < 1; ++j) { work(); work(); work(); work(); work(); }"


@pytest.mark.parametrize(
    "body",
    [
        f"pop(left); {NEST} ${NEST}",  # the worker of the thesis's benchmark
        NEST,
        "HALF; HALF;",
        "for (int i = 0; i < 1000; ++i) work();",
        f"$while (flag()) {{ {NEST} }}",
        f"{NEST} yield(); {NEST}",
        f"{NEST} ${NEST.replace('{ ', '{ wait(); ')}",
    ],
)
def test_plain_model(body):
    check(body, given=PLAIN)


@pytest.mark.parametrize(("arm", "cost"), [("x = 1;", 16), ("{ x = 1; x = 2; }", 21)])
def test_worked_example_of_the_thesis(arm, cost):
    """A path of 5 enters a `for` whose head costs 1 and whose body has paths of 2 and 3."""
    loop = f"for (; x;) if (x) {arm} else x = 3;"
    text = box(f"int x = 0; x++; x++; x++; x++; {loop} work();")
    [finding] = yields(text, settings(model="plain", threshold=20, call_default_complexity=19))
    assert f"splits it into {cost} and 20" in finding.message


@pytest.mark.parametrize(
    ("declaration", "cost"),
    [
        ("void f() {}", 3),
        ("constexpr int f() { return 1; }", 5),
        ("inline void f() { work(); }", 7),
        ("void f() { work(); }", 100),
    ],
)
def test_prices_of_calls(declaration, cost):
    prices = {
        "call_trivial_complexity": 3,
        "call_constexpr_complexity": 5,
        "call_inline_complexity": 7,
    }
    given = settings(model="plain", threshold=100, call_default_complexity=100, **prices)
    finding = yields(box("f(), work(); work();", before=declaration), given)[0]
    assert f"into {101 + cost} and 101" in finding.message


def test_a_rare_long_path_costs_the_usual_one_no_yield():
    check("if (number() > 0) [[likely]] { HALF; } $HALF;")
    check("if (number() > 0) [[unlikely]] { HALF; } HALF;")


@pytest.mark.parametrize(
    ("before", "body"),
    [
        ("", "std::lock_guard<std::mutex> held(mutex); HALF; HALF;"),
        ("", "{ std::unique_lock<std::mutex> held(mutex); HALF; HALF; } $HALF;"),
        ("", "std::scoped_lock held{mutex}; for (int i = 0; i < 1000; ++i) work();"),
        ("", "if (std::lock_guard<std::mutex> held{mutex}; flag()) { HALF; HALF; }"),
        ("", "auto held = std::make_unique<std::lock_guard<std::mutex>>(mutex); HALF; HALF;"),
        ("", "mutex.lock(); HALF; HALF; mutex.unlock(); $HALF;"),
        ("", "if (mutex.try_lock()) { HALF; HALF; mutex.unlock(); }"),
        ("", "mutex.lock(); if (flag()) mutex.unlock(); HALF; HALF;"),
        ("", "HALF; HALF; mutex.unlock();"),
        (
            "std::mutex other;",
            "std::lock(mutex, other); mutex.unlock(); HALF; HALF; other.unlock();",
        ),
        ("pthread_mutex_t m;", "pthread_mutex_lock(&m); HALF; HALF; pthread_mutex_unlock(&m);"),
        (
            "void enter() { mutex.lock(); } void leave() { mutex.unlock(); }",
            "enter(); HALF; HALF; leave(); $HALF;",
        ),
        (
            "struct hold { hold() { mutex.lock(); } ~hold() { mutex.unlock(); } };",
            "hold h; HALF; HALF;",
        ),
        ("struct hold { explicit hold(std::mutex&); ~hold(); };", "hold h(mutex); HALF; HALF;"),
        (
            "struct view { std::unique_lock<std::mutex> l; }; view open();",
            "auto v = open(); HALF; HALF;",
        ),
        ("#define LOCKED std::lock_guard<std::mutex> held(mutex)", "LOCKED; HALF; HALF;"),
        ("", "auto take = [] { mutex.lock(); }; take(); HALF; HALF;"),
        ("", "suspend(); HALF; HALF; resume(); $HALF;"),
        ("thread_local int scratch;", "scratch = 1; HALF; HALF; ++scratch;"),
        (
            "int& scratch() { thread_local int n; return n; }",
            "int& n = scratch(); HALF; HALF; ++n;",
        ),
        ("", "HALF; HALF; if (errno) return; $HALF;"),
        ("#define TWICE half(); half()", "TWICE;"),
        ("#define BLOCK(code) do { code } while (0)", "BLOCK(HALF; HALF;);"),
        ("#define REPEAT(code) for (int i = 0; i < 1000; ++i) code", "REPEAT(work(););"),
        ("", "\n#pragma omp parallel for\nfor (int i = 0; i < 1000; ++i) { HALF; HALF; }"),
        (HOLD, "hold h[1]; HALF; HALF;"),
        (HOLD, "const auto& h = hold(); HALF; HALF;"),
        (HOLD, "auto h = std::make_unique<hold>(); HALF; HALF;"),
        (HOLD + "std::pair<hold, int> open();", "auto [h, n] = open(); HALF; HALF;"),
        (
            HOLD + "struct rows : hold { int *begin(), *end(); };",
            "for (int n : rows()) { HALF; HALF; }",
        ),
        (HOLD + "std::unique_ptr<hold> h; void enter();", "enter(); HALF; HALF; h.reset();"),
        ("", "mutex.lock(); mutex.lock(); mutex.unlock(); HALF; HALF; mutex.unlock(); $HALF;"),
        (
            "struct gate { void in() { m.lock(); } void out() { m.unlock(); } std::mutex m; } a, b;",
            "a.in(); b.in(); a.out(); HALF; HALF; b.out(); $HALF;",
        ),
        (
            "#include <atomic>\nstd::atomic<bool> busy;",
            "while (busy.exchange(true)) {} HALF; HALF; busy = false;",
        ),
        (
            "#include <atomic>\nstd::atomic<int> busy;",
            "for (int n = 0; !busy.compare_exchange_weak(n, 1); n = 0) {} HALF; HALF;",
        ),
        ("struct { void resume() {} } timer;", "suspend(); timer.resume(); HALF; HALF; resume();"),
        ("", "auto self = pthread_self(); HALF; HALF; (void)self;"),
        ("void report() { if (errno) work(); }", "HALF; HALF; report();"),
        ("", "\n#pragma omp parallel for\n/* why */\nfor (int i = 0; i < 1000; ++i) work();"),
        (
            '#define SPREAD _Pragma("omp parallel for")',
            "SPREAD for (int i = 0; i < 9; ++i) { HALF; HALF; }",
        ),
        # Not locks
        ("", "{ std::unique_lock<std::mutex> held(mutex, std::defer_lock); } HALF; $HALF;"),
        (
            "#include <atomic>\nstd::atomic<int> sum;",
            "int n = sum; sum.compare_exchange_weak(n, n + 1); HALF; $HALF;",
        ),
        ("struct block { int clock; };", "block b{}; (void)b; HALF; $HALF;"),
        ("std::weak_ptr<int> weak;", "auto strong = weak.lock(); HALF; $HALF;"),
        ("void counted() { std::lock_guard<std::mutex> held(mutex); }", "counted(); HALF; $HALF;"),
        (
            "",
            "$for (int i = 0; i < 1000; ++i) { std::lock_guard<std::mutex> held(mutex); work(); }",
        ),
    ],
)
def test_safety(before, body):
    result = check(body, before=before + "\n")
    assert not re.search(r"held\(mutex\); work\(\); if", result)


@pytest.mark.parametrize(
    ("members", "body"),
    [
        (
            "std::unique_ptr<std::lock_guard<std::mutex>> held; void enter();",
            "enter(); HALF; HALF;",
        ),
        ("std::unique_lock<std::mutex> held, open();", "held = open(); HALF; HALF; held = {};"),
        ("void init_impl() override { mutex.lock(); }", "HALF; HALF;"),
        ("~subject() { sync_body(); }", "HALF; HALF;"),
        ("void drive() { std::lock_guard<std::mutex> held(mutex); sync_body(); }", "HALF; HALF;"),
        (
            "bool async_body(inarc_index_type) override { half(); half(); return true; }",
            "[&] { std::lock_guard<std::mutex> held(mutex); async_body(inarc_index_type(0)); }();",
        ),
        ("struct guard_band { int width; } band;", "HALF; $HALF;"),
        ("std::mutex own; struct spin_lock { void lock(); void unlock(); } spin;", "HALF; $HALF;"),
    ],
)
def test_locks_held_by_the_rest_of_the_box(members, body):
    check(body, members)


def test_a_counter_hides_no_name_that_a_macro_uses():
    before = "int yield_rounds;\n#define ADD yield_rounds += number()\n"
    assert "yield_rounds2" in check("$for (int i = 0; i < 1000; ++i) ADD;", before=before)


@pytest.mark.parametrize("base", ["task", "fiber_holder"])
def test_any_of_bobox_s_bases_may_declare_its_methods(base, tmp_path):
    header = tmp_path / "bobox_other.hpp"
    header.write_text(
        f"namespace bobox {{ struct {base} {{ void yield(), suspend(), resume(); }};"
        f"struct basic_box : {base} {{ virtual void sync_body(); }}; }}"
    )
    body = "half(); yield(); half(); suspend(); half(); half(); resume(); half();"
    text = f'#include "{header}"\nvoid work();\n{HALF}struct a : bobox::basic_box {{ void sync_body() {{ {body} }} }};'
    expected = (
        "half(); yield(); half(); yield(); suspend(); half(); half(); resume(); yield(); half();"
    )
    assert expected in fixed(text)


def test_only_bodies_get_yields():
    long = "{ half(); half(); }"
    check(
        "", f"~subject() {long} void init_impl() override {long} void push_envelope_impl() {long}"
    )
    check("", "bool async_body(inarc_index_type) override { half(); $half(); return true; }")


def test_a_member_named_yield_is_not_called():
    assert "bobox::basic_box::yield();" in check("HALF; $HALF;", "double yield = 0;")
    assert "this->yield();" in check("double yield{}; (void)yield; HALF; $HALF;")


def test_yields_before_envelope_accessors():
    column = "e->get_column(column_index_type(0));"
    body = f"bobox::envelope_ptr_type e; ${column} yield(); {column}"
    check(body, given=settings(yield_predefined=True))


def test_two_hundred_branches():
    arms = "".join(f"if (flag()) {{ {'work(); ' * (n % 3 + 1)} }}\n" for n in range(200))
    for given in (Settings(), PLAIN):
        assert 3 <= fixed(box(arms), given).count("yield();") <= 40


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("first();\nla|st();", "first();\nyield();\nlast();"),
        ("first();\n|    last();", "first();\n    yield();\n    last();"),
        ("first(); last(|);", "first(); yield(); last();"),
        ("first();|\nlast();", "first();\nyield();\nlast();"),
        ("first();\n|\nlast();", "first();\n\nyield();\nlast();"),
        ("first();\n// why\n|last();", "first();\nyield();\n// why\nlast();"),
        ("while (flag()) {\n    first();\n|}", "while (flag()) {\n    first();\n    yield();\n}"),
        ("while (fl|ag()) work();", "yield();\nwhile (flag()) work();"),
        ("if (flag()) |work(); else last();", "if (flag()) { yield(); work(); } else last();"),
        (
            "if (flag()) // why\n    |work(); // how",
            "if (flag()) { // why\n    yield();\n    work(); // how\n}",
        ),
        (
            "if (flag())\n    |return;\nelse\n    last();",
            "if (flag()) {\n    yield();\n    return;\n}\nelse\n    last();",
        ),
        ("do |work(); while (flag());", "do { yield(); work(); } while (flag());"),
        (
            "switch (number()) {\n|case 1:\n    work();\n}",
            "switch (number()) {\ncase 1:\n    yield();\n    work();\n}",
        ),
        ("if (flag()) |BOBOX_ASSERT(flag());", "if (flag()) { yield(); BOBOX_ASSERT(flag()); }"),
        ("first();\nBOBOX_ASSERT(fl|ag());", "first();\nyield();\nBOBOX_ASSERT(flag());"),
        ("yield();\n|work();", None),
        ("try { work(); } catch (...) { |work(); }", None),
        ("auto f = [] { |work(); }; f();", None),
        ("mutex.lock();\n|mutex.unlock();", None),
        ("#pragma GCC unroll 2\n|while (flag()) work();", None),
        ("#define TWO first(); last()\nif (flag()) |TWO;", None),
        ("if (flag())\n#ifdef X\nfirst();\n#else\n|last();\n#endif", None),
    ],
)
def test_at_the_cursor(before, after):
    marked = box(before).replace("        |\n", "|\n")
    text = marked.replace("|", "")
    fix = yield_at(text, marked.index("|"))
    assert (fix and applied(text, [fix])) == (after and box(after))


def test_a_body_that_is_called_under_a_lock_gets_none():
    base = box("half(); half();", before=HALF)
    heir = "struct heir : subject { void sync_body() override { GUARD subject::sync_body(); } };"
    assert (
        len(yields(base + heir.replace("GUARD", "").replace("subject::", "if (false) subject::")))
        == 1
    )
    assert yields(base + heir.replace("GUARD", "std::lock_guard<std::mutex> held(mutex);")) == []


def test_a_lock_taken_in_a_dependent_base_counts():
    text = (
        box("", before=HALF)
        + """
        template <class T> struct base : bobox::basic_box { void enter() { mutex.lock(); } };
        template <class T> struct heir : base<T> { void sync_body() { ENTER half(); half(); } };
    """
    )
    assert len(yields(text.replace("ENTER", ""))) == 1
    assert yields(text.replace("ENTER", "this->enter();")) == []
    assert yields(text.replace("ENTER", "T held(mutex);")) == []
